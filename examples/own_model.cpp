// A valid contour by simulation, for a model that has no formula for it.

#include <possibility/contour/simulated.hpp>
#include <possibility/cut.hpp>

#include <iostream>

namespace ps = possibility;

namespace {

/// The failure rate of three parts, in a test that stops at time 10.
struct LifeTest {
  using Times = std::array<double, 3>;
  static constexpr double stop = 10;

  static ps::Interval<double> domain() { return {.lower = 0}; }

  static Times simulate(double rate, std::mt19937_64& random) {
    Times times{};
    for (double& time : times) time = std::min(stop, std::exponential_distribution(rate)(random));
    return times;
  }

  static double log_likelihood(const Times& times, double rate) {
    double sum = 0;
    for (const double time : times) sum += (time < stop ? std::log(rate) : 0) - rate * time;
    return sum;
  }

  static double estimate(const Times& times) {
    double failures = 0;
    for (const double time : times) failures += time < stop ? 1 : 0;
    return failures / (times[0] + times[1] + times[2]);
  }
};

}  // namespace

int main() {
  const auto rate = ps::valid_contour(LifeTest{}, LifeTest::Times{2.5, 7.1, 10}, {.seed = 1});
  const auto range = ps::cut(rate, 0.05);  // about 0.02 to 0.35

  std::cout << "rate " << rate.mode() << ", 95% cut " << range.lower << " to " << range.upper
            << '\n';
  const bool right =
      range.lower > 0.005 && range.lower < 0.03 && range.upper > 0.3 && range.upper < 0.45;
  return right ? 0 : 1;
}
