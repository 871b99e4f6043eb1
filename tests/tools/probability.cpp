#include <possibility/density.hpp>
#include <possibility/sample.hpp>

#include "../support/testing.hpp"

#include <numbers>

namespace probability_tests {

using testing::inf;
using Density = std::function<double(double)>;
using Polyline = ps::PiecewiseLinear<double>;

constexpr double pi = std::numbers::pi;

double normal_density(double x, double mean, double deviation) {
  return std::exp(-std::pow((x - mean) / deviation, 2) / 2) / deviation / std::sqrt(2 * pi);
}

double both_tails(double z) { return std::erfc(std::abs(z) / std::numbers::sqrt2); }

void check_degrees(const Polyline& f, const Density& exact, double from, double to) {
  double worst = 0;
  for (const double x : Eigen::VectorXd::LinSpaced(400, from, to).eval()) {
    worst = std::max(worst, std::abs(f(x) - exact(x)));
  }
  INFO("from ", from, " to ", to);
  CHECK(worst < 1e-5);
}

TEST_CASE("a density gives the probability of being less dense") {
  for (const double scale : {1e-9, 1e12}) {
    const Density density = [&](double x) { return normal_density(x, 100 * scale, scale); };
    const Polyline f = ps::density_to_possibility(density);
    check_degrees(
        f, [&](double x) { return both_tails(x / scale - 100); }, 95 * scale, 105 * scale);
    CHECK((f.is_unimodal() && f(120 * scale) > 0));
  }
  check_degrees(
      ps::density_to_possibility(Density([](double x) { return 1 / (pi * (1 + x * x)); })),
      [](double x) { return 1 - 2 * std::atan(std::abs(x)) / pi; }, -3, 90);
  // The density x exp(-x) is as high at log(r) / (r - 1) as at r times that.
  const Polyline skewed =
      ps::density_to_possibility(Density([](double x) { return x * std::exp(-x); }), {.lower = 0});
  for (const double r : {1.01, 2.0, 50.0}) {
    const double left = std::log(r) / (r - 1), right = r * left;
    const double outside = 1 - (1 + left) * std::exp(-left) + (1 + right) * std::exp(-right);
    CHECK(std::max(std::abs(skewed(left) - outside), std::abs(skewed(right) - outside)) < 1e-5);
  }
}

TEST_CASE("a density may have two peaks, poles and jumps") {
  const Density two = [](double x) {
    return 0.75 * normal_density(x, 0, 1) + 0.25 * normal_density(x, 30, 1);
  };
  const auto below = [&](double x) {
    const auto share = [&](double weight) {
      const double peak = weight * normal_density(0, 0, 1);
      return weight * both_tails(std::sqrt(std::max(0.0, 2 * std::log(peak / two(x)))));
    };
    return share(0.75) + share(0.25);
  };
  const Polyline f = ps::density_to_possibility(two);
  CHECK(f.hills().size() == 2);
  check_degrees(f, below, -4, 34);

  const Density arcsine = [](double x) { return 1 / (pi * std::sqrt(x * (1 - x))); };
  check_degrees(
      ps::density_to_possibility(arcsine, {0, 1}),
      [](double x) { return 2 * std::asin(std::abs(2 * x - 1)) / pi; }, 0, 1);
  const Density steps = [](double x) { return x < 1 || x > 4 ? 0 : x < 2 ? 6 : 2; };
  check_degrees(
      ps::density_to_possibility(steps, {}, {.normalised = false}),
      [&](double x) { return steps(x) == 6 ? 1 : steps(x) / 5; }, 0, 5);
}

TEST_CASE("a peak that is missed is reported, and a landmark finds it") {
  const Density far = [](double x) {
    return (normal_density(x, 0, 1) + normal_density(x, 12345, 1e-3)) / 2;
  };
  CHECK_ERROR(std::domain_error, "the integral that was found is 0.5",
              ps::density_to_possibility(far));
  CHECK(ps::density_to_possibility(far, {}, {.landmarks = {12345.01}})(12345) > 0.9999);
  CHECK_ERROR(std::domain_error, "the density is -1",
              ps::density_to_possibility(Density([](double) { return -1; })));
  CHECK_ERROR(std::domain_error, "the integral that was found is 0",
              ps::density_to_possibility(far, {2, 2}));
}

TEST_CASE("a sample's function bounds the next draw exactly, with and without ties") {
  // Each value of an exchangeable set is equally likely to be the next, given the others.
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<double> all(2 + random() % 20), degrees;
    const bool has_ties = trial % 2 == 0;
    for (double& value : all) value = static_cast<double>(random() % (has_ties ? 4 : 1U << 30U));
    for (std::size_t k = 0; k < all.size(); ++k) {
      std::vector<double> others = all;
      others.erase(others.begin() + static_cast<Index>(k));
      degrees.push_back(ps::sample_to_possibility(others)(all[k]));
    }
    std::sort(degrees.begin(), degrees.end());
    const auto count = static_cast<double>(all.size());
    double least_slack = inf, most_slack = 0;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const double slack = degrees[k] * count - static_cast<double>(k + 1);
      least_slack = std::min(least_slack, slack), most_slack = std::max(most_slack, slack);
    }
    CHECK(least_slack > -1e-12);
    if (!has_ties) CHECK(most_slack < 1 + 1e-12);
  }
}

TEST_CASE("with a confidence, most samples bound every event") {
  std::mt19937_64 random(2);
  const auto share_that_bound = [&](const ps::SampleOptions<double>& options) {
    constexpr int samples = 300;
    int bounding = 0;
    for (int trial = 0; trial < samples; ++trial) {
      const Eigen::VectorXd uniform = testing::uniform_matrix<double>(40, 1, 0, 1, random);
      const Polyline f = ps::sample_to_possibility(uniform, options);
      bounding += std::all_of(f.knots().begin(), f.knots().end(), [&](const auto& knot) {
        if (knot.degree == 1) return true;
        const auto above = f.log_cut(std::log(knot.degree + 1e-9));
        return 1 - (above.upper - above.lower) <= knot.degree;
      });
    }
    return static_cast<double>(bounding) / samples;
  };
  CHECK(share_that_bound({.confidence = 0.9, .domain = {0, 1}}) >= 0.9);
  CHECK(share_that_bound({.domain = {0, 1}}) < 0.9);
}

TEST_CASE("a sample may be of whole numbers, or constant, and is checked") {
  const Polyline f = ps::sample_to_possibility(std::vector(9, 5));
  CHECK((f(5) == 1 && f(4.999) == 0.2 && f(1e9) == 0.2));
  CHECK_ERROR(std::invalid_argument, "the number of values is 0",
              ps::sample_to_possibility(std::vector<double>{}));
  CHECK_ERROR(std::domain_error, "a value is nan",
              ps::sample_to_possibility(std::vector{testing::not_a_number}));
  CHECK_ERROR(std::domain_error, "a value is 2",
              ps::sample_to_possibility(std::vector{2.0}, {.domain = {0, 1}}));
  CHECK_ERROR(std::domain_error, "confidence is 1",
              ps::sample_to_possibility(std::vector{2.0}, {.confidence = 1}));
}

}  // namespace probability_tests
