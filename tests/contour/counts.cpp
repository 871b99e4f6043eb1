#include <possibility/combine.hpp>
#include <possibility/contour/counts.hpp>
#include <possibility/cut.hpp>
#include <possibility/event.hpp>

#include "coverage.hpp"

namespace contour_tests {

using namespace testing::coverage;

namespace {

/// The least coverage of the cuts, one for each count. Coverage is least just outside the end of a
/// cut, since between two ends it is the probability of a fixed run of counts.
template <class Probability>
double least_coverage(const std::vector<ps::Interval<double>>& cuts, double greatest,
                      const Probability& probability) {
  double least = 1;
  for (const auto& edge : cuts) {
    for (const double x : {edge.lower * (1 - 1e-9), edge.upper * (1 + 1e-9)}) {
      if (x > greatest) continue;
      double coverage = 0;
      for (Index k = 0; k < std::ssize(cuts); ++k) {
        if (cuts[k].contains(x)) coverage += probability(k, x);
      }
      least = std::min(least, coverage);
    }
  }
  return least;
}

}  // namespace

TEST_CASE("count contours match direct sums") {
  const auto cases = testing::reference("contours.json");
  for (const auto& c : cases["binomial"]) {
    const ps::BinomialContour f(c["count"], c["size"]);
    CHECK_MESSAGE(testing::relative_error(f(c["x"]), c["value"]) < 1e-7, c.dump());
  }
  for (const auto& c : cases["poisson"]) {
    const ps::PoissonContour f(c["count"], c["size"]);
    CHECK_MESSAGE(testing::relative_error(f(c["x"]), c["value"]) < 1e-7, c.dump());
  }
}

TEST_CASE("a binomial cut covers every bias, and the worst one with nothing to spare") {
  for (const Index n : {1, 2, 3, 5, 10, 37, 100}) {
    for (const double level : {0.01, 0.05, 0.3}) {
      std::vector<ps::Interval<double>> cuts;
      for (Index k = 0; k <= n; ++k) cuts.push_back(ps::cut(ps::BinomialContour(k, n), level));
      const double least =
          least_coverage(cuts, 1, [&](Index k, double p) { return binomial_probability(k, n, p); });
      CAPTURE(n);
      CHECK(least >= 1 - level);
      CHECK(least < 1 - level + 1e-6);
    }
  }
}

TEST_CASE("the short cut for large samples covers a bias as seldom as the manual says") {
  constexpr Index n = 100;
  std::vector<ps::Interval<double>> cuts;
  for (Index k = 0; k <= n; ++k) {
    cuts.push_back(ps::cut(ps::Beta(double(k), double(n - k)), ps::level_for_confidence(0.95)));
  }
  const double least =
      least_coverage(cuts, 1, [&](Index k, double p) { return binomial_probability(k, n, p); });
  CHECK(std::lround(100 * least) == 84);
}

TEST_CASE("a Poisson cut covers every rate") {
  constexpr double exposure = 1e-3, greatest_mean = 40;
  for (const double level : {0.01, 0.05, 0.3}) {
    std::vector<ps::Interval<double>> cuts;
    for (Index k = 0; k <= 100; ++k)
      cuts.push_back(ps::cut(ps::PoissonContour(k, exposure), level));
    const double least = least_coverage(cuts, greatest_mean / exposure, [&](Index k, double rate) {
      const double mean = rate * exposure;
      return std::pow(mean, k) * std::exp(-mean - std::lgamma(k + 1));
    });
    CHECK(least >= 1 - level);
    CHECK(least < 1 - level + 1e-6);
  }
}

TEST_CASE("count contours are unimodal") {
  const auto falls = [](const auto& f, double end) {
    constexpr int steps = 300;
    double before = 0;
    for (int i = 0; i <= steps; ++i) {
      const double value = f.log(std::lerp(f.mode(), end, std::pow(double(i) / steps, 2)));
      if (!(value <= before * (1 - 1e-12))) return false;
      before = value;
    }
    return true;
  };
  for (const Index n : {1, 2, 7, 30, 1000}) {
    for (const Index k : {Index{0}, Index{1}, n / 3, n / 2, n}) {
      CAPTURE(n);
      CAPTURE(k);
      CHECK(falls(ps::BinomialContour(k, n), 0));
      CHECK(falls(ps::BinomialContour(k, n), 1));
      CHECK(falls(ps::PoissonContour(k, 1), 0));
      CHECK(falls(ps::PoissonContour(k, 1), 3 * double(k) + 30));
    }
  }
}

TEST_CASE("a tie counts, so a fair coin gets both tails") {
  const std::vector tosses{1, 1, 0, 1, 1, 1, 0, 1, 1, 1};
  const auto f = ps::valid_contour(ps::Bernoulli{}, tosses);
  CHECK(f(0.5) == doctest::Approx(112.0 / 1024));
  CHECK(ps::possibility_of(f, {0, 0.5}) == doctest::Approx(112.0 / 1024));
  CHECK(ps::necessity_of(f, {0.5, 1}) == doctest::Approx(1 - 112.0 / 1024));
  CHECK(ps::temper(f, 2.0)(0.5) == doctest::Approx(f(0.5) * f(0.5)));
  for (Index k = 0; k < 30; ++k) {
    double tail = 0;
    for (Index j = 0; j <= k; ++j) tail += binomial_probability(j, 61, 0.5);
    CHECK(ps::BinomialContour(k, 61)(0.5) >= 2 * tail * (1 - 1e-10));
  }
}

TEST_CASE("count contours at the extremes") {
  CHECK(ps::cut(ps::BinomialContour(0, 20), 0.05).lower == 0);
  CHECK(ps::cut(ps::BinomialContour(20, 20), 0.05).upper == 1);
  CHECK(ps::BinomialContour(1, 2)(0) == 0);
  CHECK(ps::BinomialContour(1, 2)(1) == 0);
  CHECK(ps::BinomialContour(0, 0)(0.99) == 1);
  CHECK(ps::PoissonContour(0, 1)(0) == 1);
  CHECK(ps::PoissonContour(3, 1)(0) == 0);
  CHECK(ps::PoissonContour(3, 1)(testing::inf) == 0);
  CHECK(ps::valid_contour(ps::Poisson{}, std::vector<int>{})(1e9) == 1);
  CHECK(ps::valid_contour(ps::Poisson{0.5}, std::vector{2, 0, 7}).mode() == 6);

  // Far beyond underflow, the log is still that of the nearer tail's first term.
  CHECK(ps::PoissonContour(0, 1).log(1e4) == doctest::Approx(-1e4).epsilon(1e-4));
  CHECK(ps::BinomialContour(5000, 5000).log(0.1) ==
        doctest::Approx(5000 * std::log(0.1)).epsilon(1e-4));

  // With a huge count, the cut is the normal approximation's.
  constexpr double z = 1.959964;
  const auto share = ps::cut(ps::BinomialContour(1'000'000'000, 2'000'000'000), 0.05);
  CHECK((share.upper - 0.5) / std::sqrt(0.25 / 2e9) == doctest::Approx(z).epsilon(1e-4));
  const auto rate = ps::cut(ps::PoissonContour(100'000'000'000'000, 1), 0.05);
  CHECK((rate.upper - 1e14) / 1e7 == doctest::Approx(z).epsilon(1e-4));
}

TEST_CASE("the expansion for large gamma shapes agrees with Boost's series") {
  constexpr double shape = 1e7;
  for (const double deviations : {-30.0, -2.0, 0.0, 0.5, 30.0}) {
    const double x = shape + deviations * std::sqrt(shape);
    CHECK(testing::relative_error(ps::detail::gamma_tail(shape, x, 1),
                                  boost::math::gamma_q(shape, x)) < 1e-10);
    CHECK(testing::relative_error(ps::detail::gamma_tail(shape, x, -1),
                                  boost::math::gamma_p(shape, x)) < 1e-10);
  }
}

TEST_CASE("the heights before a count contour's drops decrease outwards") {
  // The envelope looks only one drop ahead, and relies on this.
  const auto decrease = [](const auto& counts, Index count, Index side, Index last) {
    double before = 0;
    for (Index rival = count + side; side * rival <= side * last; rival += side) {
      const double low = double(std::min(count, rival)), high = double(std::max(count, rival));
      const double tie = counts.tie(low, high);
      const double height = ps::detail::log_probability_sum(counts.log_at_most(low, tie),
                                                            counts.log_at_least(high, tie));
      if (height > std::exchange(before, height)) return false;
    }
    return true;
  };
  bool all = true;
  for (Index n = 1; n <= 40; ++n) {
    const ps::detail::PoissonCounts poisson(n, 1);
    all = all && decrease(poisson, n, -1, 0) && decrease(poisson, n - 1, 1, 200);
    for (Index k = 0; k < n; ++k) all = all && decrease(ps::detail::BinomialCounts(k, n), k, 1, n);
  }
  CHECK(all);
}

TEST_CASE("count contours refuse bad values") {
  using Error = std::domain_error;
  CHECK_ERROR(Error, "expected at most the 2 trials", ps::BinomialContour(3, 2));
  CHECK_ERROR(Error, "the count is -1", ps::BinomialContour(-1, 2));
  CHECK_ERROR(Error, "exposure is 0", ps::PoissonContour(1, 0));
  CHECK_ERROR(Error, "x is 1.5", ps::BinomialContour(1, 2)(1.5));
  CHECK_ERROR(Error, "x is nan", ps::PoissonContour(1, 2)(testing::not_a_number));
}

}  // namespace contour_tests
