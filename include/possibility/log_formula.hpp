#pragma once

// Possibility functions as formulas that interval arithmetic can follow, for enclose.hpp.

#include <possibility/beta.hpp>
#include <possibility/maximum.hpp>
#include <possibility/multivariate_normal.hpp>
#include <possibility/nig.hpp>
#include <possibility/piecewise_linear.hpp>
#include <possibility/search/interval_extension.hpp>
#include <possibility/trapezoid.hpp>

namespace possibility {

/// The possibility function exp(`log`) on `domain`, divided by its supremum. `log` is generic, as
/// for `enclose_supremum`, and the function is 0 where it has no value.
template <class Domain, class Log>
struct LogFormula {
  using Scalar = typename Domain::Scalar;
  using Point = typename Domain::Point;
  Domain domain;
  Log log;
};

template <class Domain, class Log>
LogFormula(Domain, Log) -> LogFormula<Domain, Log>;

namespace detail {

// Below, `X` is an interval number or a dual of one. The parameters of a family are taken as exact.

/// A function of x, given as its `range` and its `slope` over an interval.
template <class X, class Range, class Slope>
X composed(X x, const Range& range, const Slope& slope) {
  if constexpr (!HasEnds<X>) {
    const auto outer = slope(x.value);
    for (auto& partial : x.partials) partial = chain_rule(partial, outer);
  }
  range_of(x) = range(range_of(x));
  return x;
}

/// `log_f`, with minus infinity wherever it has no value.
template <class X>
X or_impossible(X log_f) {
  auto& range = range_of(log_f);
  if (range.defined) return log_f;
  const auto everything = range.everything();
  if constexpr (!HasEnds<X>) log_f.partials.fill(everything);
  range = {everything.lower, range.is_empty() ? everything.lower : range.upper};
  return log_f;
}

/// `log_f`, with no value where x is outside the domain.
template <class T, class X>
X only_within(const Interval<T>& domain, const X& x, X log_f) {
  const IntervalNumber<T> inside(domain.lower, domain.upper), &side = range_of(x);
  if (side.lower < inside.lower || side.upper > inside.upper) range_of(log_f).defined = false;
  if (intersection(side, inside).is_empty()) range_of(log_f) = inside.empty();
  return log_f;
}

template <class T, int Size, class Point, class X>
X only_within(const Box<T, Size>& domain, const Point& x, X log_f) {
  for (Index k = 0; k < x.size(); ++k) log_f = only_within(domain.side(k), x[k], log_f);
  return log_f;
}

template <class T, int Size, class X>
X only_within(const Simplex<T, Size>& /*domain*/, const Vector<X, Size>& /*p*/, X log_f) {
  return log_f;
}

/// a log(m / a) - (m - a), which rises to 0 at m = a and then falls without end.
template <class T, class X>
X gamma_formula(const T& a, const X& m) {
  using Number = IntervalNumber<T>;
  if (a == 0) return -m;
  const auto at = [&](const T& end) {
    return is_finite(end) ? a * log(Number(end) / a) - (Number(end) - a) : Number(-infinity<T>());
  };
  const auto range = [&](const Number& argument) {
    const Number x = intersection(argument, Number(0, infinity<T>(), argument.lower > 0));
    if (x.is_empty()) return x;
    const Number ends = hull(at(x.lower), at(x.upper));
    return Number(ends.lower, x.contains(a) ? 0 : std::min<T>(ends.upper, 0), x.defined);
  };
  return composed(m, range, [&](const Number& x) { return a / x - 1; });
}

template <class Domain, class Log, class Point>
auto formula_at(const LogFormula<Domain, Log>& f, const Point& x) {
  if constexpr (Real<typename Domain::Point>) {
    return Point(f.log(x));
  } else {
    return typename Point::Scalar(f.log(x));
  }
}

template <class T, class X>
X formula_at(const Normal<T>& f, const X& x) {
  return pow(x - f.mean(), 2) * f.precision() / -2;
}

template <class T, class X>
X formula_at(const Student<T>& f, const X& x) {
  using Number = IntervalNumber<T>;
  // The slope of log(1 + u^2) is 2 / (u + 1 / u), which stays bounded in the tails.
  const auto slope = [](const Number& u) {
    return intersection(u.contains(0) ? 2 * u / (1 + u * u) : 2 / (u + 1 / u), Number(-1, 1));
  };
  const X u = (x - f.location()) * sqrt(Number(f.steepness()));
  return -f.exponent() * composed(
                             u, [](const Number& v) { return log1p(v * v); }, slope);
}

template <class T, class X>
X formula_at(const Gamma<T>& f, const X& x) {
  return gamma_formula(f.shape(), f.rate() * x);
}

template <class T, class X>
X formula_at(const InverseGamma<T>& f, const X& x) {
  return f.is_ignorant() ? X(0) : gamma_formula(f.shape(), f.scale() / x);
}

template <class T, class X>
X formula_at(const Beta<T>& f, const X& x) {
  const IntervalNumber<T> total = IntervalNumber<T>(f.successes()) + f.failures();
  return gamma_formula(f.successes(), total * x) + gamma_formula(f.failures(), total * (1 - x));
}

template <class T, class X>
X formula_at(const Trapezoid<T>& f, const X& x) {
  X degree(1);
  const auto edge = [&](const T& foot, const T& top) {
    if (foot != top) degree = min(degree, (x - foot) / (IntervalNumber<T>(top) - foot));
  };
  edge(f.domain().lower, f.core().lower);
  edge(f.domain().upper, f.core().upper);
  return log(degree);
}

template <class T, class X>
X formula_at(const PiecewiseLinear<T>& f, const X& x) {
  using Number = IntervalNumber<T>;
  const Number side = range_of(x);
  Number degrees = Number::empty(), slopes = Number::empty();
  const auto& knots = f.knots();
  auto knot = std::partition_point(knots.begin() + 1, knots.end(),
                                   [&](const Knot<T>& next) { return next.x < side.lower; });
  for (--knot; knot != knots.end() && knot->x <= side.upper; ++knot) {
    if (side.contains(knot->x) && is_finite(knot->x)) degrees = hull(degrees, Number(f(knot->x)));
    const auto next = knot + 1;
    if (next == knots.end() || (knot->x == next->x && side.lower == side.upper)) continue;
    const Number rise = Number(next->degree) - knot->degree, run = Number(next->x) - knot->x;
    const Number slope = knot->x == next->x ? Number::everything() : rise / run;
    slopes = hull(slopes, slope);
    if (knot->x >= side.upper || next->x <= side.lower || knot->x == next->x) continue;
    degrees = hull(degrees,
                   knot->degree + slope * (intersection(side, Number(knot->x, next->x)) - knot->x));
  }
  degrees.defined = side.defined && !degrees.is_empty();
  return log(composed(
      x, [&](const Number&) { return degrees; }, [&](const Number&) { return slopes; }));
}

template <class T, int Size, class X>
X formula_at(const Dirichlet<T, Size>& f, const Vector<X, Size>& p) {
  IntervalNumber<T> total;
  for (const T& alpha : f.alpha()) total += alpha;
  X sum(0);
  for (Index k = 0; k < f.size(); ++k) sum += gamma_formula(f.alpha()[k], total * p[k]);
  return sum;
}

template <class T, class X>
X formula_at(const NormalInverseGamma<T>& f, const Vector<X, 2>& x) {
  const X variance = formula_at(f.variance_marginal(), x[1]);
  return f.nu() == 0 ? variance : variance + formula_at(Normal(f.gamma(), f.nu()), x[0]) / x[1];
}

template <class T, int Size, class X>
X formula_at(const MultivariateNormal<T, Size>& f, const Vector<X, Size>& x) {
  if (f.has_exact_directions()) {
    bad_value("an enclosure", "a direction is known exactly; expected a finite precision");
  }
  // x - mean is the basis times independent sources. The unknown ones are solved for first.
  const auto& spread = f.spread();
  Vector<X, Size> sources = x;
  for (Index k = 0; k < f.size(); ++k) sources[k] -= f.mean()[k];
  X sum(0);
  for (const bool unknown : {true, false}) {
    for (Index j = 0; j < f.size(); ++j) {
      if (spread.is_unknown(j) != unknown) continue;
      for (Index i = 0; i < f.size(); ++i) {
        if (i != j && spread.basis(i, j) != 0) sources[i] -= spread.basis(i, j) * sources[j];
      }
      if (!unknown) sum += pow(sources[j], 2) / spread.variances[j];
    }
  }
  return sum / -2;
}

template <class F, class Point>
auto formula_at(const Maximum<F>& f, const Point& x) {
  const auto term_at = [&](const Weighted<F>& term) {
    const F& g = term.function;
    return or_impossible(only_within(g.domain(), x, formula_at(g, x) + term.log_weight));
  };
  auto best = term_at(f.terms().front());
  for (std::size_t k = 1; k < f.terms().size(); ++k) best = max(best, term_at(f.terms()[k]));
  return best;
}

}  // namespace detail
}  // namespace possibility
