#include <possibility/combine.hpp>
#include <possibility/confidence.hpp>
#include <possibility/decision.hpp>
#include <possibility/event.hpp>
#include <possibility/numerical.hpp>
#include <possibility/probability.hpp>

#include "calculus/families.hpp"

#include <functional>

using testing::inf;
using testing::matrix_error;
using testing::relative_error;
using testing::vector_of;

TEST_CASE("events: intervals, where the function jumps") {
  const auto unit = ps::Trapezoid<double>::interval(0, 1);
  CHECK(ps::necessity_of(unit, {0, 1}) == 1);
  CHECK(ps::necessity_of(unit, {0, 0.99}) == 0);
  CHECK(ps::necessity_of(ps::Trapezoid<double>::interval(2, 2), {0, 1}) == 0);
  CHECK(ps::possibility_of(unit, {1, 2}) == 1);
  CHECK(ps::possibility_of(ps::Gamma(0.0, 1.0), {-2, -1}) == 0);
  CHECK(ps::necessity_of(ps::Gamma(0.0, 1.0), {0, inf}) == 1);
  CHECK(relative_error(ps::necessity_of(ps::Normal(0.0, 2.0), {-1e-10, 1}), 1e-20) < 1e-15);
  CHECK_ERROR(std::domain_error, "lower <= upper", ps::possibility_of(unit, {1, 0}));
  CHECK_ERROR(std::domain_error, "level is 2", ps::cut(unit, 2));
}

TEST_CASE("events: that a class is the most probable") {
  for (const auto& alpha : {vector_of({5, 3, 2.5, 1.5}), vector_of({9, 0, 0.5, 4})}) {
    const ps::Dirichlet f(alpha);
    for (Index k = 0; k < 4; ++k) {
      const std::function lead = [k](const Eigen::VectorXd& p) -> Eigen::VectorXd {
        return p[k] - p.array();
      };
      const ps::Preimage leads{
          lead, ps::Box<double>{vector_of({0, 0, 0, 0}), vector_of({inf, inf, inf, inf})}};
      const ps::MostProbable event{k};
      CHECK(relative_error(ps::possibility_of(f, leads, {.samples = 10}).lower_bound,
                           ps::possibility_of(f, event)) < 1e-7);
      if (k < 2)
        CHECK(std::abs(ps::necessity_of(f, leads, {.samples = 10}).upper_bound -
                       ps::necessity_of(f, event)) < 1e-7);
    }
  }
  // Of two classes with a difference of d in n, log possibility is -d^2 / (2 n) + O(d^4 / n^3).
  CHECK(relative_error(ps::possibility_of(ps::Dirichlet(vector_of({1e12 + 1e6, 1e12 - 1e6})),
                                          ps::MostProbable{1}),
                       std::exp(-1)) < 1e-12);
  CHECK(ps::possibility_of(ps::Dirichlet<double>::ignorance(1000), ps::MostProbable{7}) == 1);
  CHECK(ps::necessity_of(ps::Dirichlet<double>::ignorance(1000), ps::MostProbable{7}) == 0);
}

TEST_CASE("the level for a confidence") {
  CHECK(relative_error(ps::level_for_confidence(0.95),
                       std::exp(-std::pow(1.959963984540054, 2) / 2)) < 1e-14);
  CHECK(relative_error(ps::level_for_confidence(0.9, 2), 0.1) < 1e-14);
  CHECK(relative_error(ps::confidence_of_level(ps::level_for_confidence(0.8, 9), 9), 0.8) < 1e-14);
  CHECK(ps::level_for_confidence(1.0) == 0);
  CHECK(ps::level_for_confidence(0.0) == 1);
  CHECK_ERROR(std::domain_error, "confidence is 95", ps::level_for_confidence(95.0));
}

TEST_CASE("expected_utility: each bound is where the image of f crosses the level") {
  const Eigen::VectorXd utility = vector_of({1, -2, 0.5, 4});
  double (*const expected)(const Eigen::VectorXd&) = [](const Eigen::VectorXd& p) {
    return p.dot(vector_of({1, -2, 0.5, 4}));
  };
  for (const auto& alpha : {vector_of({5, 3, 2.5, 1.5}), vector_of({6, 0, 2, 0}),
                            vector_of({6, 1e-12, 0, 1e-12}), vector_of({0.5, 0.5, 0, 0})}) {
    const ps::Dirichlet f(alpha);
    const auto bounds = ps::expected_utility(f, utility, 0.2);
    const auto image = ps::image(f, expected, {.samples = 10});
    CHECK(bounds.contains(expected(f.mode())));
    CHECK(relative_error(image(bounds.lower).lower_bound, 0.2) < 1e-6);
    CHECK(relative_error(image(bounds.upper).lower_bound, 0.2) < 1e-6);
  }
  // The utility of one class alone is that class's probability.
  for (const auto& alpha : testing::DirichletCase::hard()) {
    const auto f = testing::DirichletCase::make(alpha);
    const auto bounds =
        ps::expected_utility(f, Eigen::VectorXd(Eigen::VectorXd::Unit(f.size(), 0)), 0.1);
    const auto cut = ps::cut(ps::marginal(f, 0), 0.1);
    CHECK(std::abs(bounds.lower - cut.lower) < 1e-14);
    CHECK(std::abs(bounds.upper - cut.upper) < 1e-14);
  }
  const ps::Dirichlet f(vector_of({1, 1, 2, 0}));
  CHECK(ps::expected_utility(ps::temper(f, 0), utility, 0.5).upper == 4);
  CHECK(ps::expected_utility(f, utility, 0).lower == -2);
  CHECK(std::abs(ps::expected_utility(f, utility, 1).upper) < 1e-15);
  CHECK_ERROR(std::domain_error, "utility[1] is inf",
              ps::expected_utility(f, vector_of({0, inf, 0, 0}), 0.5));
}

TEST_CASE("between probability and possibility") {
  using ps::Conversion;
  const Eigen::VectorXd p = vector_of({0.2, 0.5, 0.1, 0.2, 0});
  CHECK(matrix_error(ps::to_possibility(p).degrees(), vector_of({0.5, 1, 0.1, 0.5, 0})) < 1e-15);
  CHECK(matrix_error(ps::to_possibility(p, Conversion::pignistic).degrees(),
                     vector_of({0.7, 1, 0.4, 0.7, 0})) < 1e-15);
  CHECK(matrix_error(ps::to_possibility(p, Conversion::ratio).degrees(),
                     vector_of({0.4, 1, 0.2, 0.4, 0})) < 1e-15);
  for (const Conversion conversion :
       {Conversion::most_specific, Conversion::pignistic, Conversion::ratio}) {
    const auto f = ps::to_possibility(p, conversion);
    CHECK(matrix_error(ps::to_probability(f, conversion), p) < 1e-15);
    bool dominates = true;
    for (unsigned subset = 0; subset < 32; ++subset) {
      std::vector<Index> event;
      double probability = 0;
      for (Index k = 0; k < 5; ++k) {
        if ((subset >> k & 1U) == 0) continue;
        event.push_back(k);
        probability += p[k];
      }
      dominates = dominates && probability <= ps::possibility_of(f, event) + 1e-15;
    }
    CHECK(dominates == (conversion != Conversion::ratio));
  }
  CHECK_ERROR(std::domain_error, "p sums to 2", ps::to_possibility(vector_of({1, 1})));
}

TEST_CASE("a cut takes few evaluations, on either side of 0") {
  int evaluations = 0;
  const auto most_evaluations = [&](double mode, const auto& fall, const auto& radius) {
    const auto log = [&](double x) {
      ++evaluations;
      return -fall(x - mode);
    };
    const ps::Custom<ps::Interval<double>> f({}, log, mode, ps::Modality::unimodal);
    int most = 0;
    for (int i = 1; i < 1000; ++i) {
      evaluations = 0;
      const ps::Interval<double> cut = ps::cut(f, i / 1000.0);
      most = std::max(most, evaluations);
      const double reach = radius(-std::log(i / 1000.0));
      CHECK(std::abs(cut.lower - (mode - reach)) + std::abs(cut.upper - (mode + reach)) < 1e-14);
    }
    return most;
  };
  for (const double mode : {0.0, 1.0, -3.0}) {
    CHECK(most_evaluations(
              mode, [](double x) { return x * x / 2; },
              [](double depth) { return std::sqrt(2 * depth); }) < 100);
    // At a jump there is only halving, which takes one evaluation for each bit of each end.
    CHECK(most_evaluations(
              mode, [](double x) { return std::abs(x) <= 1 ? 0 : inf; },
              [](double /*depth*/) { return 1.0; }) < 200);
  }
}
