#include <possibility/contour/counts.hpp>
#include <possibility/contour/measurements.hpp>
#include <possibility/contour/simulated.hpp>
#include <possibility/cut.hpp>
#include <possibility/event.hpp>

#include "coverage.hpp"

namespace contour_tests {

using namespace testing::coverage;

namespace {

using Pair = std::array<double, 2>;

/// Two values, uniform from 0 to x. Wilks' theorem fails here; the exact contour is (max / x)^2.
struct UniformPair {
  static ps::Interval<double> domain() { return {.lower = 0}; }
  static double estimate(const Pair& y) { return std::max(y[0], y[1]); }
  static double log_likelihood(const Pair& y, double x) {
    return x < estimate(y) ? -testing::inf : -2 * std::log(x);
  }
  static Pair simulate(double x, std::mt19937_64& random) {
    std::uniform_real_distribution<double> uniform(0, x);
    return {uniform(random), uniform(random)};
  }
};

/// Two Cauchy values about x. When they are far apart, the likelihood has a narrow peak at each.
struct CauchyPair {
  static ps::Interval<double> domain() { return {}; }
  static double estimate(const Pair& y) {
    const double half = (y[1] - y[0]) / 2;
    return y[0] + half - std::sqrt(std::max(0.0, half * half - 1));
  }
  static double log_likelihood(const Pair& y, double x) {
    return -std::log((1 + (y[0] - x) * (y[0] - x)) * (1 + (y[1] - x) * (y[1] - x)));
  }
  static Pair simulate(double x, std::mt19937_64& random) {
    std::cauchy_distribution cauchy(x);
    return {cauchy(random), cauchy(random)};
  }
};

struct Tosses {
  Index trials;

  static ps::Interval<double> domain() { return {0, 1}; }
  [[nodiscard]] double estimate(Index heads) const { return double(heads) / double(trials); }
  [[nodiscard]] double log_likelihood(Index heads, double p) const {
    return std::log(std::pow(p, heads) * std::pow(1 - p, trials - heads));
  }
  Index simulate(double p, std::mt19937_64& random) const {
    Index heads = 0;
    for (Index i = 0; i < trials; ++i) heads += std::bernoulli_distribution(p)(random) ? 1 : 0;
    return heads;
  }
};

/// Two normal values, of unknown mean and variance.
struct NormalPair {
  using Point = Eigen::Vector2d;

  static ps::Box<double, 2> domain() { return ps::NormalInverseGamma<double>::domain(); }
  static Point estimate(const Pair& y) { return {(y[0] + y[1]) / 2, std::pow(y[1] - y[0], 2) / 4}; }
  static double log_likelihood(const Pair& y, const Point& x) {
    return -std::log(x[1]) - (std::pow(y[0] - x[0], 2) + std::pow(y[1] - x[0], 2)) / (2 * x[1]);
  }
  static Pair simulate(const Point& x, std::mt19937_64& random) {
    std::normal_distribution normal(x[0], std::sqrt(x[1]));
    return {normal(random), normal(random)};
  }
};

struct Faulty : UniformPair {
  bool throws = true;

  Pair simulate(double x, std::mt19937_64& random) const {
    const Pair y = UniformPair::simulate(x, random);
    if (y[0] > x / 100) return y;
    if (throws) throw std::runtime_error("drew " + std::to_string(y[0]));
    return {testing::not_a_number, 0};
  }
};

}  // namespace

TEST_CASE("a simulated contour matches the exact one") {
  constexpr Index draws = 20'001;
  const auto check = [](double simulated, double exact) {
    CHECK(std::abs(simulated - exact) < 4 * std::sqrt(exact * (1 - exact) / draws));
  };
  const Pair y{1, 3.5};
  const auto both = ps::valid_contour(NormalPair{}, y, {.draws = draws});
  const auto exact = ps::valid_contour(ps::GaussianUnknownVariance{}, y);
  for (const Eigen::Vector2d& x : {Eigen::Vector2d(0, 4), {2, 0.3}, {9, 400}})
    check(both(x), exact(x));
  CHECK(both(both.mode()) == 1);
  CHECK_FALSE(ps::cut(both, 0.05).contains({0, 0.1}));
  CHECK(both({0, -1}) == 0);

  check(ps::SimulatedContour(UniformPair{}, y, {.draws = draws})(7), 0.25);
  check(ps::SimulatedContour(Tosses{10}, Index{8}, {.draws = draws})(0.5), 112.0 / 1024);
}

TEST_CASE("a simulated contour is valid under one seed, even with few draws") {
  std::mt19937_64 random(4);
  Misses pointwise, stairs;
  for (int run = 0; run < 2000; ++run) {
    const Pair y = CauchyPair::simulate(5, random);
    pointwise.add(ps::SimulatedContour(CauchyPair{}, y, {.draws = 59, .threads = 1})(5));
    if (run % 8 != 0) continue;
    stairs.add(
        ps::valid_contour(CauchyPair{}, y, {.draws = 59, .threads = 1, .resolution = 0.2})(5));
  }
  pointwise.check(0.6);
  stairs.check(0.4);
}

TEST_CASE("the staircase lies just above the exact contour, at any scale") {
  for (const double scale : {1e-40, 1.0, 1e12}) {
    const auto f = ps::valid_contour(UniformPair{}, Pair{scale / 2, scale}, {.draws = 5000});
    const auto range = ps::cut(f, 0.05);
    CHECK(range.lower / scale == doctest::Approx(1));
    CHECK(range.upper / scale > 0.9 * std::sqrt(20));
    CHECK(range.upper / scale < 1.2 * std::sqrt(20));
    CHECK(ps::possibility_of(f, {0, 0.99 * scale}) == 0);
    CHECK(ps::necessity_of(f, {0, 2 * scale}) == doctest::Approx(0.73).epsilon(0.03));
  }
}

TEST_CASE("the staircase reaches a distant second peak") {
  const auto f = ps::valid_contour(CauchyPair{}, Pair{0, 1e6}, {.draws = 500});
  const auto range = ps::cut(f, 0.5);
  CHECK((range.lower < 0 && range.lower > -3));
  CHECK((range.upper > 1e6 && range.upper < 1e6 + 3));
}

TEST_CASE("the staircase of discrete data covers, up to the noise of its draws") {
  constexpr Index trials = 6, draws = 2000;
  std::vector<ps::Interval<double>> cuts;
  for (Index k = 0; k <= trials; ++k) {
    cuts.push_back(ps::cut(ps::valid_contour(Tosses{trials}, k, {.draws = draws}), 0.05));
    const auto exact = ps::cut(ps::BinomialContour(k, trials), 0.05);
    CHECK(std::abs(cuts[k].upper - exact.upper) < 0.03);
  }
  double least = 1;
  for (int i = 0; i <= 1000; ++i) {
    double coverage = 0;
    for (Index k = 0; k <= trials; ++k) {
      if (cuts[k].contains(i / 1e3)) coverage += binomial_probability(k, trials, i / 1e3);
    }
    least = std::min(least, coverage);
  }
  CHECK(least > 0.95 - 2 * std::sqrt(0.05 * 0.95 / draws));
}

TEST_CASE("a simulated contour depends on its seed, and not on the threads") {
  const auto value = [](int threads, std::uint64_t seed) {
    return testing::with_threads(threads, [&] {
      return ps::SimulatedContour(CauchyPair{}, Pair{0, 1}, {.draws = 1234, .seed = seed})(1.5);
    });
  };
  CHECK(value(1, 7) == value(3, 7));
  CHECK(value(1, 7) != value(1, 8));
}

TEST_CASE("a model's faults come back to the caller") {
  const auto message = [](int threads) {
    return testing::with_threads(threads, [] {
      return testing::message_of<std::runtime_error>([] {
        ps::valid_contour(Faulty{}, Pair{1, 2});
      });
    });
  };
  CHECK(message(1).starts_with("drew"));
  CHECK(message(3) == message(1));
  CHECK_ERROR(std::domain_error, "a log-likelihood is nan",
              ps::valid_contour(Faulty{{}, false}, Pair{1, 2}));
  CHECK_ERROR(std::domain_error, "outside the domain", ps::valid_contour(Faulty{}, Pair{-1, -2}));
  CHECK_ERROR(std::domain_error, "at the estimate is inf", ps::valid_contour(Faulty{}, Pair{0, 0}));
  CHECK_ERROR(std::invalid_argument, "draws is 0",
              ps::valid_contour(Faulty{}, Pair{1, 2}, {.draws = 0}));
}

}  // namespace contour_tests
