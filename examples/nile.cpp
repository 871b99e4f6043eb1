// The flow of the Nile as a level that drifts, seen through noise. The two noise levels are chosen
// by likelihood, and the level is then smoothed, both from total ignorance.

#include <possibility/filter/smoother.hpp>
#include <possibility/numerical.hpp>

#include <iostream>

namespace ps = possibility;

namespace {

// The yearly flow at Aswan from 1871 to 1970, in 1e8 cubic metres. The series is in the public
// domain. It is taken from statsmodels, which credits its first analysis to Cobb (1978).
constexpr std::array<double, 100> flows{
    1120, 1160, 963, 1210, 1160, 1160, 813,  1230, 1370, 1140, 995,  935,  1110, 994,  1020,
    960,  1180, 799, 958,  1140, 1100, 1210, 1150, 1250, 1260, 1220, 1030, 1100, 774,  840,
    874,  694,  940, 833,  701,  916,  692,  1020, 1050, 969,  831,  726,  456,  824,  702,
    1120, 1100, 832, 764,  821,  768,  845,  864,  862,  698,  845,  744,  796,  1040, 759,
    781,  865,  845, 944,  984,  897,  822,  1010, 771,  676,  649,  846,  812,  742,  801,
    1040, 860,  874, 848,  890,  744,  749,  838,  1050, 918,  986,  797,  923,  975,  815,
    1020, 906,  901, 1170, 912,  746,  919,  718,  714,  740};

using One = ps::Vector<double, 1>;

template <class Filter>
Filter run(double sensor_variance, double drift_variance) {
  const auto drift = ps::Linear(One(1.0)).with_noise(One(drift_variance));
  const ps::LinearGaussian gauge(One{1.0}, One{sensor_variance});
  Filter filter(ps::MultivariateNormal<double, 1>::ignorance());
  for (const double flow : flows) {
    filter.predict(drift);
    filter.update(gauge, One(flow));
  }
  return filter;
}

bool is_near(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance;
}

}  // namespace

int main() {
  const auto likelihood = [](const Eigen::Vector2d& logs) {
    return run<ps::KalmanFilter<double, 1>>(std::exp(logs[0]), std::exp(logs[1])).log_likelihood();
  };
  const ps::Box<double, 2> range{Eigen::Vector2d(0, 0), Eigen::Vector2d(20, 20)};
  const auto best = ps::supremum(range, likelihood, {}, {.samples = 0});  // It has one peak.
  const Eigen::Vector2d variances = best.point.array().exp();
  std::cout << "variances " << variances.transpose() << '\n';  // 15099 and 1469

  const auto smoother = run<ps::KalmanSmoother<double, 1>>(15099, 1469.1);
  const auto levels = smoother.smooth();  // one for each year
  const auto first = ps::marginal(levels.front(), 0), last = ps::marginal(levels.back(), 0);
  std::cout << "1871: " << first.mean() << " +- " << std::sqrt(first.variance()) << '\n'
            << "1970: " << last.mean() << " +- " << std::sqrt(last.variance()) << '\n';

  // The values of statsmodels' exact diffuse filter and smoother.
  const bool matches = is_near(first.mean(), 1111.66831913, 1e-7) &&
                       is_near(first.variance(), 4032.15794181, 1e-7) &&
                       is_near(last.mean(), 798.37029261, 1e-7) &&
                       is_near(smoother.log_likelihood(), -632.54562512, 1e-7);
  return matches && is_near(variances[0], 15099, 1) && is_near(variances[1], 1469, 1) ? 0 : 1;
}
