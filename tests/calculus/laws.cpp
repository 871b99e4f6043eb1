// The laws of the calculus, on seeded random members and on hard members of every family.

#include <possibility/cut.hpp>
#include <possibility/event.hpp>
#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

namespace {

using testing::inf;
using testing::Parameters;
using testing::relative_error;

template <class Case>
class Laws {
 public:
  using F = decltype(Case::ignorance());
  using Point = typename F::Point;
  static constexpr bool continuous = ps::detail::Continuous<F>;

  void the_mode_attains_the_supremum() {
    for (const F& f : members()) CHECK(f(f.mode()) >= 1 - 1e-7);
    for (int i = 0; i < 4; ++i) {
      const F f = draw();
      CHECK(f(point()) <= 1);
      CHECK(std::abs(search(f, [&](const Point& x) { return f.log(x); })) < 1e-9);
    }
    CHECK(Case::ignorance()(point()) == 1);
  }

  void tempering_scales_the_log() {
    const F f = draw();
    const Point x = point();
    for (const double weight : {0.0, 0.3, 1.0, 7.0}) {
      const double expected = weight == 0 ? 0 : weight * f.log(x);
      CHECK(relative_error(ps::temper(f, weight).log(x), expected, 1) < 1e-14);
    }
    CHECK_ERROR(std::domain_error, "weight is -1", ps::temper(f, -1));
  }

  void products_multiply() {
    for (int i = 0; i < 4; ++i) {
      const F f = draw(), g = draw(), h = draw();
      const auto fg = ps::product(f, g), gf = ps::product(g, f), gh = ps::product(g, h);
      const auto left = ps::product(fg.function, h), right = ps::product(f, gh.function);
      const auto same = ps::product(Case::ignorance(), f);
      const Point x = point();
      CHECK(relative_error(fg.function.log(x) + fg.log_normaliser, f.log(x) + g.log(x), 1) < 1e-13);
      CHECK(relative_error(gf.function.log(x), fg.function.log(x), 1) < 1e-13);
      CHECK(relative_error(left.function.log(x), right.function.log(x), 1) < 1e-13);
      CHECK(relative_error(left.log_normaliser + fg.log_normaliser,
                           right.log_normaliser + gh.log_normaliser, 1) < 1e-13);
      CHECK(same.function.log(x) == f.log(x));
      CHECK(same.log_normaliser == 0);
      CHECK(std::abs(search(f, [&](const Point& y) { return f.log(y) + g.log(y); }) -
                     fg.log_normaliser) < 1e-9);
    }
    for (const F& f : members()) CHECK(std::abs(ps::product(f, f).log_normaliser) < 1e-15);
  }

  void the_divergence_measures_the_order() {
    for (const F& f : members()) {
      CHECK(ps::max_divergence(f, f) == 0);
      if constexpr (ps::ClosedPower<F>) {
        CHECK(ps::max_divergence(f, ps::temper(f, 0.5)) == 0);
        CHECK(ps::precedes(f, ps::temper(f, 0.3)));
      }
    }
    int finite = 0, infinite = 0;
    for (int i = 0; i < 12; ++i) {
      const F f = draw(i % 3 == 0 ? 0.5 : 4), g = draw(), h = draw(0.25);
      const double divergence = ps::max_divergence(f, g);
      const double found = search(f, [&](const Point& x) { return f.log(x) - g.log(x); });
      INFO("pair ", i, ": ", divergence, " against ", found);
      CHECK(divergence >= 0);
      CHECK(relative_error(found, divergence, 1) < 1e-7);
      CHECK(ps::precedes(f, g) == (found < 1e-12));
      CHECK(ps::max_divergence(f, h) <= (divergence + ps::max_divergence(g, h)) * (1 + 1e-14));
      CHECK(ps::max_divergence(f, Case::ignorance()) == 0);
      const auto x = ps::divergence_maximiser(f, g);
      REQUIRE(x.has_value() == (divergence < inf));
      if (x) CHECK(relative_error(f.log(*x) - g.log(*x), divergence, 1) < 1e-12);
      ++(x ? finite : infinite);
    }
    CHECK(finite > 0);
    CHECK(infinite > 0);
  }

  void cuts_nest() {
    for (const F& f : members()) {
      const auto wide = ps::cut(f, 0.1), narrow = ps::cut(f, 0.7);
      if constexpr (!continuous) {
        CHECK(std::includes(wide.begin(), wide.end(), narrow.begin(), narrow.end()));
        CHECK(std::count(narrow.begin(), narrow.end(), f.mode()) == 1);
      } else if constexpr (ps::ScalarFunction<F>) {
        CHECK((wide.contains(narrow.lower) && wide.contains(narrow.upper)));
        CHECK(narrow.contains(f.mode()));
        check_edge(f, 0.1, wide.lower, -1);
        check_edge(f, 0.1, wide.upper, 1);
      } else {
        const auto outer = wide.bounds(), inner = narrow.bounds();
        CHECK((outer.contains(inner.lower) && outer.contains(inner.upper)));
        CHECK((narrow.contains(f.mode()) && inner.contains(f.mode())));
      }
    }
  }

  void necessity_is_dual() {
    for (int i = 0; i < 3; ++i) {
      const F f = draw(2);
      if constexpr (!continuous) {
        CHECK(ps::necessity_of(f, {0, 2}) == 1 - ps::possibility_of(f, {1, 3}));
        CHECK(ps::possibility_of(f, {1, 3}) == std::max(f(1), f(3)));
      } else if constexpr (ps::ScalarFunction<F>) {
        check_half_lines(
            f, f, [](double x) { return x; }, point());
      } else if constexpr (std::same_as<Case, testing::NigCase>) {
        check_half_lines(
            f, ps::marginal(f, ps::Mean{}), [](const Point& x) { return x[0]; }, point()[0]);
        check_half_lines(
            f, ps::marginal(f, ps::Variance{}), [](const Point& x) { return x[1]; }, point()[1]);
      } else {
        check_half_lines(
            f, ps::marginal(f, 1), [](const Point& x) { return x[1]; }, point()[1]);
      }
    }
  }

  void gradients_match_differences() {
    constexpr double h = 1e-6;
    const Parameters parameters = Case::draw(draws_, 2);
    const F f = Case::make(parameters);
    const Point x = point(), step = h * (point() - x);
    const double rise = (f.log(x + step) - f.log(x - step)) / 2;
    if constexpr (ps::ScalarFunction<F>) {
      CHECK(relative_error(f.log_gradient(x) * step, rise) < 1e-6);
    } else {
      CHECK(relative_error(f.log_gradient(x).dot(step), rise) < 1e-6);
    }
    const Parameters gradient = flattened(f.log_parameter_gradient(x));
    REQUIRE(gradient.size() == parameters.size());
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      Parameters up = parameters, down = parameters;
      up[k] += h;
      down[k] -= h;
      CHECK(relative_error(gradient[k], (Case::make(up).log(x) - Case::make(down).log(x)) / (2 * h),
                           1) < 1e-7);
    }
  }

  void non_finite_parameters_throw() {
    const Parameters good = Case::draw(draws_, 1);
    for (std::size_t k = 0; k < good.size(); ++k) {
      for (const double bad : {inf, -inf, testing::not_a_number}) {
        Parameters parameters = good;
        parameters[k] = bad;
        CHECK_THROWS_AS(Case::make(parameters), std::domain_error);
      }
    }
    if constexpr (continuous) {
      CHECK_THROWS_AS((void)draw()(Point(point() * testing::not_a_number)), std::domain_error);
    }
  }

 private:
  F draw(double strength = 1) { return Case::make(Case::draw(draws_, strength)); }
  Point point() { return draw().mode(); }

  std::vector<F> members() {
    std::vector<F> all{Case::ignorance(), draw(), draw(10), draw(0.1)};
    for (const Parameters& parameters : Case::hard()) all.push_back(Case::make(parameters));
    return all;
  }

  /// The supremum over f's domain, by a search that is told nothing about the modes.
  static double search(const F& f, ps::detail::FunctionRef<double(const Point&)> objective) {
    if constexpr (continuous) {
      const auto found = ps::supremum(f.domain(), objective, {}, {.samples = 40});
      return found.status == ps::SearchStatus::unbounded ? inf : found.lower_bound;
    } else {
      double best = -inf;
      for (Index k = 0; k < f.size(); ++k) best = std::fmax(best, objective(k));
      return best;
    }
  }

  /// f crosses `level` within a few roundings of `edge`.
  static void check_edge(const F& f, double level, double edge, double outwards) {
    if (!std::isfinite(edge) || std::abs(edge) < 1e-300) return;
    const double nudge = outwards * 1e-13 * std::abs(edge);
    INFO("edge ", edge);
    const auto domain = f.domain();
    CHECK(f(domain.clamp(edge - nudge)) >= level);
    if (domain.contains(edge + nudge)) CHECK(f(edge + nudge) <= level);
  }

  /// The exact measures of {coordinate <= edge}, from the marginal, against searches of f itself.
  template <class Marginal>
  static void check_half_lines(
      const F& f, const Marginal& marginal,
      double (*coordinate)(std::conditional_t<ps::ScalarFunction<F>, double, const Point&>),
      double edge) {
    const ps::Interval<double> below{.upper = edge}, above{.lower = edge};
    const double necessity = ps::necessity_of(marginal, below);
    const ps::SearchOptions quick{.samples = 10};
    CHECK(std::abs(necessity + ps::possibility_of(marginal, above) - 1) < 1e-15);
    CHECK(std::abs(ps::possibility_of(f, ps::Preimage{coordinate, below}, quick).lower_bound -
                   ps::possibility_of(marginal, below)) < 1e-7);
    CHECK(std::abs(ps::necessity_of(f, ps::Preimage{coordinate, below}, quick).upper_bound -
                   necessity) < 1e-7);
  }

  template <class Gradient>
  static Parameters flattened(const Gradient& g) {
    if constexpr (requires { g.precision; }) {
      return {g.mean[0], g.mean[1], g.precision(0, 0), g.precision(0, 1) + g.precision(1, 0),
              g.precision(1, 1)};
    } else {
      return {g.data(), g.data() + g.size()};
    }
  }

  testing::Draws draws_;
};

}  // namespace

TEST_CASE_TEMPLATE("the laws of the calculus", Case, testing::NormalCase, testing::GammaCase,
                   testing::InverseGammaCase, testing::BetaCase, testing::StudentCase,
                   testing::TrapezoidCase, testing::DirichletCase, testing::NigCase,
                   testing::MultivariateNormalCase, testing::FiniteCase, testing::CustomCase) {
  using F = typename Laws<Case>::F;
  Laws<Case> laws;
  laws.the_mode_attains_the_supremum();
  laws.tempering_scales_the_log();
  laws.cuts_nest();
  laws.necessity_is_dual();
  laws.non_finite_parameters_throw();
  if constexpr (ps::ClosedProduct<F>) laws.products_multiply();
  if constexpr (ps::ClosedDivergence<F>) laws.the_divergence_measures_the_order();
  if constexpr (requires(F f) { f.log_gradient(f.mode()); }) laws.gradients_match_differences();
}
