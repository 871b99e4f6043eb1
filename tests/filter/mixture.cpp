#include <possibility/filter/mixture.hpp>

#include "support/testing.hpp"

namespace mixture_tests {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;
using Term = ps::MultivariateNormal<double, 2>;
using Mixture = ps::NormalMixture<double, 2>;

Term round_term(double x, double variance) {
  return Term::from_covariance(Vector2d(x, 0), Matrix2d(variance * Matrix2d::Identity()));
}

/// The most that g falls below f, and rises above it, on a grid that is scaled by `unit`.
ps::Interval<double> differences(const Mixture& f, const Mixture& g, const Vector2d& unit) {
  ps::Interval<double> range{0, 0};
  for (int i = -20; i <= 20; ++i) {
    for (int j = -20; j <= 20; ++j) {
      const Vector2d x = Vector2d(i, j).cwiseProduct(unit) / 5;
      const double difference = g(x) - f(x);
      range = {std::min(range.lower, difference), std::max(range.upper, difference)};
    }
  }
  return range;
}

/// Twelve terms in three clusters, whose members differ by about `jitter`.
Mixture clustered(double jitter, const Vector2d& unit, std::mt19937_64& random) {
  const auto uniform = [&](Index cols) {
    return testing::uniform_matrix<double>(2, cols, -1, 1, random);
  };
  Mixture::Terms terms;
  for (int cluster = 0; cluster < 3; ++cluster) {
    const Vector2d centre = 2 * uniform(1);
    const Matrix2d shape = Matrix2d::Identity() + 0.4 * uniform(2);
    for (int member = 0; member < 4; ++member) {
      const Matrix2d root = unit.asDiagonal() * (shape + jitter * uniform(2));
      const Vector2d mean = unit.cwiseProduct(centre + jitter * uniform(1));
      terms.push_back({Term::from_covariance(mean, Matrix2d(root * root.transpose())),
                       uniform(1)(0) * (cluster == 0 ? jitter : 1)});
    }
  }
  return Mixture::from_terms(terms).function;
}

}  // namespace

TEST_CASE("pruning and merging stay within the errors that they report") {
  std::mt19937_64 random(5);
  const Vector2d unit(1e-6, 1e7);
  std::size_t merged_away = 0;
  for (const double jitter : {1e-9, 1e-3, 0.03, 0.2}) {
    for (const double tolerance : {0.0, 0.01, 0.3}) {
      const Mixture f = clustered(jitter, unit, random);
      const auto merged = ps::merge(f, tolerance);
      const auto pruned = ps::prune(f, {.least_weight = tolerance, .most_terms = 7});
      for (const auto* reduced : {&merged, &pruned}) {
        const auto [below, above] = differences(f, reduced->function, unit);
        CHECK(-below <= reduced->deficit + 1e-12);
        CHECK(above <= reduced->excess + 1e-12);
        CHECK(reduced->function.mode() == f.mode());
      }
      CHECK(merged.error() <= tolerance);
      CHECK(pruned.function.terms().size() <= 7);
      if (jitter < 0.01 && tolerance > 0) CHECK(merged.function.terms().size() <= 3);
      merged_away += f.terms().size() - merged.function.terms().size();
    }
  }
  CHECK(merged_away > 60);
}

TEST_CASE("the reported errors are attained") {
  const Mixture apart({{round_term(30, 1), std::log(0.1)}, {round_term(0, 1), 0}});
  const auto pruned = ps::prune(apart, {.most_terms = 1});
  CHECK(pruned.deficit == doctest::Approx(0.1));
  CHECK(apart({30, 0}) - pruned.function({30, 0}) == doctest::Approx(pruned.deficit));
  CHECK(ps::merge(apart, 0.5).function.terms().size() == 2);

  const Mixture close({{round_term(0, 1), 0}, {round_term(0.3, 1), -0.5}});
  const auto merged = ps::merge(close, 0.05);
  REQUIRE(merged.function.terms().size() == 1);
  CHECK(merged.deficit == 0);
  CHECK(merged.excess > 0.01);
  CHECK(differences(close, merged.function, {1, 1}).upper / merged.excess > 0.99);
}

TEST_CASE("a tolerance of 0 removes just the terms that lie under another") {
  // Dmax(N(1, 1) || N(0, 2)) is 1/2.
  const auto count = [](double log_weight) {
    const auto merged =
        ps::merge(Mixture({{round_term(0, 2), 0}, {round_term(1, 1), log_weight}}), 0);
    CHECK(merged.error() == 0);
    return merged.function.terms().size();
  };
  CHECK(count(-0.501) == 1);
  CHECK(count(-0.499) == 2);
  CHECK(ps::merge(Mixture(round_term(1, 3), round_term(1, 3)), 0).function.terms().size() == 1);
}

TEST_CASE("merging respects ignorance and exact knowledge") {
  const Term sharp = round_term(0, 1), exact = round_term(0.5, 0), vague = Term::ignorance();
  const auto count = [](const Term& heavy, const Term& light) {
    return ps::merge(Mixture({{heavy, 0}, {light, -5}}), 0.1).function.terms().size();
  };
  CHECK(count(vague, sharp) == 1);
  CHECK(count(sharp, vague) == 2);
  CHECK(count(sharp, exact) == 1);
  CHECK(count(exact, sharp) == 2);
}

TEST_CASE("reductions refuse bad options") {
  const Mixture f(round_term(0, 1));
  CHECK_ERROR(std::domain_error, "tolerance is 1", ps::merge(f, 1));
  CHECK_ERROR(std::domain_error, "least_weight is 2", ps::prune(f, {.least_weight = 2}));
  CHECK_ERROR(std::invalid_argument, "most_terms is 0", ps::prune(f, {.most_terms = 0}));
}

}  // namespace mixture_tests
