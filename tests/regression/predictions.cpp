#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/metrics/regression.hpp>

#include "support/reference.hpp"
#include "support/testing.hpp"

namespace {

/// Student-t with this many degrees of freedom, at the location 1 and the scale 2.
ps::Prediction student_prediction(double dof) {
  return ps::Prediction(ps::NigDensity<double>{1, 1, dof / 2, dof});
}

}  // namespace

TEST_CASE("a prediction's density, cdf, quantile and CRPS are Student's") {
  const auto reference = testing::reference("regression.json");
  for (const auto& row : reference["student"]) {
    const ps::Prediction p = student_prediction(row["dof"]);
    const double y = 1 + 2 * row["t"].get<double>();
    INFO(row.dump());
    CHECK(std::abs(p.log_density(y) + std::log(2) - row["log_density"].get<double>()) < 1e-12);
    CHECK(testing::relative_error(p.cdf(y), row["cdf"].get<double>()) < 1e-9);
    CHECK(testing::relative_error(p.quantile(row["cdf"]), y) < 1e-8);
    CHECK(testing::relative_error(p.crps(y) / 2, row["crps"].get<double>()) < 1e-9);
  }
  const ps::Prediction p = student_prediction(4);
  CHECK(p.interval().upper == doctest::Approx(1 + 2 * 2.7764451051977934).epsilon(1e-12));
  CHECK(p.interval(0).lower == 1);
  CHECK(p.interval(1).lower == -testing::inf);
  CHECK(p.cdf(testing::inf) == 1);
  CHECK(p.density(-testing::inf) == 0);
  CHECK_ERROR(std::domain_error, "the level is 95", p.interval(95));
  CHECK_ERROR(std::domain_error, "y is nan", p.cdf(testing::not_a_number));
  CHECK_ERROR(std::domain_error, "alpha", student_prediction(2));
}

TEST_CASE("quantiles hold to the end of the tail") {
  // Degrees of freedom, probability and t, from mpmath's incomplete beta function at 60 digits.
  for (const auto& [dof, probability, t] : std::vector<std::array<double, 3>>{
           {2.5, 1e-99, -3.489583673976926e+39},   {2.5, 1e-101, -2.201778448273918e+40},
           {2.5, 1e-200, -8.765437882279992e+79},  {2.5, 1e-300, -8.765437882279992e+119},
           {2.5, 1e-320, -8.765476916191641e+127}, {10, 1e-99, -20370751872.37141},
           {10, 1e-101, -32285465967.83593},       {10, 1e-200, -2.564525718948198e+20},
           {10, 1e-300, -2.564525718948198e+30},   {10, 1e-320, -2.564528574005313e+32},
           {30.5, 1e-99, -8923.127215677483},      {30.5, 1e-101, -10377.45541560352},
           {30.5, 1e-200, -18280689.62603721},     {30.5, 1e-300, -34728106106.01553},
           {30.5, 1e-320, -157187846176.6493},     {1000, 1e-99, -23.77942869537305},
           {1000, 1e-101, -24.08154966331774},     {1000, 1e-200, -38.61719445322675},
           {1000, 1e-300, -54.29138855305174},     {1000, 1e-320, -57.69125580598965},
       }) {
    CHECK(testing::relative_error(student_prediction(dof).quantile(probability), 1 + 2 * t) <
          1e-12);
  }
  CHECK(testing::relative_error(ps::Prediction::normal(0, 1).quantile(1e-300), -37.0470962993612) <
        1e-12);
}

TEST_CASE("endless evidence gives the normal distribution") {
  const auto p = ps::Prediction::normal(1, 4);
  CHECK(p.total_variance() == 4);
  CHECK(p.interval().upper == doctest::Approx(1 + 2 * 1.959963984540054).epsilon(1e-12));
  CHECK(p.cdf(3) == doctest::Approx(std::erfc(-std::sqrt(0.5)) / 2).epsilon(1e-12));
  CHECK(p.crps(1) == doctest::Approx(2 * (std::sqrt(2) - 1) * std::numbers::inv_sqrtpi));
}

TEST_CASE("the two readings give their own variances and possibility functions") {
  const ps::Prediction evidential(ps::NigDensity<double>{1, 4, 3, 8});
  CHECK(evidential.aleatoric_variance() == 4);
  CHECK(evidential.epistemic_variance() == 1);
  CHECK(evidential.total_variance() == 5);
  CHECK(evidential.possibility_function().alpha() == 4.5);

  const ps::Prediction possibilistic(ps::NormalInverseGamma<double>(1, 4, 2, 8));
  CHECK(possibilistic.possibility_function()(1, possibilistic.aleatoric_variance()) == 1);
  CHECK(possibilistic.log_density(2) == evidential.log_density(2));

  const ps::Prediction tempered = evidential.tempered(0.25), moved = evidential.rescaled(-3, 2);
  CHECK(tempered.aleatoric_variance() == 4);
  CHECK(tempered.epistemic_variance() == 4);
  CHECK(tempered.possibility_function().log(2, 3) ==
        doctest::Approx(evidential.possibility_function().log(2, 3) / 4));
  CHECK(moved.cdf(-3 * 2.5 + 2) == doctest::Approx(1 - evidential.cdf(2.5)));
}

TEST_CASE("samples follow the cdf and the variances, and repeat with their seed") {
  const ps::Prediction p(ps::NigDensity<double>{1, 2, 6, 10});
  const int count = 20000;
  std::mt19937_64 random(1), again(1);
  CHECK(p.sample(random) == p.sample(again));
  std::vector<double> draws(count);
  double aleatoric = 0, epistemic = 0, distance = 0;
  for (double& y : draws) {
    y = p.sample(random);
    const Eigen::Vector2d drawn = p.sample_parameters(random);
    aleatoric += drawn[1] / count;
    epistemic += (drawn[0] - 1) * (drawn[0] - 1) / count;
  }
  std::sort(draws.begin(), draws.end());
  for (int i = 0; i < count; i += 50) {
    distance = std::max(distance, std::abs(p.cdf(draws[i]) - (i + 0.5) / count));
  }
  CHECK(distance < 1.95 / std::sqrt(count));  // Kolmogorov's bound at the 0.1% level
  CHECK(testing::relative_error(aleatoric, p.aleatoric_variance()) < 0.02);
  CHECK(testing::relative_error(epistemic, p.epistemic_variance()) < 0.05);
}

TEST_CASE("predictions read raw outputs as the losses do") {
  std::mt19937_64 random(2);
  const auto z = testing::uniform_matrix<double>(20, 12, -5, 5, random);
  const auto y = testing::uniform_matrix<double>(20, 3, -5, 5, random);
  CHECK(testing::relative_error(ps::negative_log_likelihood(ps::evidential_predictions(z, 0.1), y),
                                ps::evidential_loss(z, y, {.lambda = 0, .floor = 0.1}).value) <
        1e-12);
  CHECK(testing::relative_error(
            ps::negative_log_likelihood(ps::gaussian_predictions(z.leftCols(6)), y),
            ps::gaussian_loss(z.leftCols(6), y).value) < 1e-12);

  // The likelihood is NIG(y, 1, 1/2, 0) up to a factor, so the loss is log f - log likelihood at
  // the maximiser, which for y = gamma is (gamma, beta / (alpha - 1/2)).
  const Eigen::RowVector4d raw{0.5, -1, 2, 0.25};
  const auto f = ps::possibilistic_predictions(raw)(0).possibility_function();
  const double s = f.beta() / (f.alpha() - 0.5);
  CHECK(testing::relative_error(ps::possibilistic_loss(raw, raw.head<1>()).value,
                                f.log(0.5, s) + std::log(2 * std::numbers::pi * s) / 2) < 1e-12);

  const Eigen::RowVector4f extreme{1e6, -1e4, -1e4, -1e4}, broken{0, 0, std::nanf(""), 0};
  CHECK(std::isfinite(ps::possibilistic_predictions(extreme)(0).interval().upper));
  CHECK_ERROR(std::domain_error, "row 0: output 2 is nan", ps::evidential_predictions(broken));
  CHECK_ERROR(std::invalid_argument, "6 columns", ps::evidential_predictions(z.leftCols(6)));
  CHECK_ERROR(std::domain_error, "the target is 3", ps::evidential_predictions(z)(0, 3));
}

TEST_CASE("regression metrics") {
  const ps::Predictions p(2, 2, [](Index i, Index k) {
    return ps::Prediction::normal(static_cast<double>(i + 2 * k), 1);
  });
  const Eigen::Matrix2d misses{{0, 1}, {-2, 2}}, y = p.mean() + misses;
  CHECK(p.mean() == Eigen::Matrix2d{{0, 2}, {1, 3}});
  CHECK(ps::rmse(p, y) == 1.5);
  CHECK(ps::negative_log_likelihood(p, y) == doctest::Approx(0.9189385332 + 1.125));
  // The normal's CRPS at 0, 1 and 2 standard deviations.
  CHECK(ps::crps(p, y) == doctest::Approx((0.2336949773 + 0.6024413576 + 2 * 1.4527918217) / 4));
  CHECK(ps::interval_coverage(p, y) == 0.5);
  CHECK(ps::interval_coverage(p, y, 0.5) == 0.25);
  CHECK(ps::interval_width(p) == doctest::Approx(2 * 1.959963985));
  CHECK_ERROR(std::invalid_argument, "rmse: targets is 2 x 1", ps::rmse(p, y.col(0)));
  CHECK_ERROR(std::domain_error, "crps: targets[0, 0]", ps::crps(p, misses / 0));
}

TEST_CASE("temper_mean raises only the mean's conditional function to the power") {
  const ps::NormalInverseGamma<double> f(1, 4, 3, 6), g = ps::temper_mean(f, 0.3);
  for (const double s : {0.5, 7.0}) {
    const double of_variance = f.variance_marginal().log(s);
    CHECK(g.log(-2, s) == doctest::Approx(of_variance + 0.3 * (f.log(-2, s) - of_variance)));
  }
  CHECK(ps::temper_mean(f, 0).mean_marginal().is_ignorant());
  CHECK_ERROR(std::domain_error, "weight is -1", ps::temper_mean(f, -1));
}

TEST_CASE("a head's own predictions never abstain") {
  const ps::Predictions p = ps::gaussian_predictions(Eigen::MatrixXd::Ones(3, 4));
  CHECK(p.novelty == Eigen::Vector3f::Zero());
  CHECK((!p.abstain).count() == 3);
}
