#pragma once

// Arithmetic on functions of one variable, cut by cut. This is the change of variable for the joint
// function min(f(x), g(y)); so the widths of a sum add, where for independent normals the variances
// would. Each operand counts as a new unknown, and f - f is not 0: for a formula that uses an input
// twice, see propagate.hpp. Needs Boost.Math (possibility::special).

#include <possibility/nested_cuts.hpp>
#include <possibility/search/interval_number.hpp>

namespace possibility {
namespace detail {

/// Two functions of one variable, or one and a number.
template <class F, class G>
concept OperandWith = (ScalarFunction<F> && (ScalarFunction<G> || std::is_arithmetic_v<G> ||
                                             std::same_as<G, typename F::Scalar>)) ||
                      (ScalarFunction<G> &&
                       (std::is_arithmetic_v<F> || std::same_as<F, typename G::Scalar>));

template <class F, class G>
using ScalarOfPair = typename std::conditional_t<ScalarFunction<F>, F, G>::Scalar;

template <Real T>
IntervalNumber<T, Rounding::nearest> as_number(const Interval<T>& x) {
  return {x.lower, x.upper};
}

template <Real T>
Interval<T> positive_half() {
  return {.lower = T(0)};
}

/// Calls `operation` on an interval number for each of `Count` operands.
template <std::size_t Count, Real T, class Operation>
HillCuts<T> cut_by_cut(const char* where, const std::vector<HillCuts<T>>& operands,
                       Operation operation) {
  const auto rule = [operation](const T& /*log_level*/, auto cuts) -> Interval<T> {
    if constexpr (Count == 1) {
      const auto y = operation(as_number(cuts[0]));
      return {y.lower, y.upper};
    } else {
      const auto y = operation(as_number(cuts[0]), as_number(cuts[1]));
      // Infinity less infinity may be anything. Adding 0 turns -0 into 0.
      return y.is_empty() ? Interval<T>{} : Interval<T>{y.lower + T(0), y.upper + T(0)};
    }
  };
  return for_each_choice(where, operands, [&](const HillCuts<T>& chosen, const T& log_height) {
    return CutGraph<T>(rule, log_height, chosen);
  });
}

template <class F, class G, class Operation, class T = ScalarOfPair<F, G>>
NestedCuts<T> on_cut_pairs(const char* where, const F& f, const G& g, Operation operation) {
  return NestedCuts<T>(joined_hills(
      where, cut_by_cut<2, T>(where, {hill_cuts<T>(where, f), hill_cuts<T>(where, g)}, operation)));
}

/// The parts of the hills that are on a half-line, each with the height that it has there.
template <Real T>
HillCuts<T> parts_on(const Interval<T>& half, const HillCuts<T>& hills) {
  const auto clamp = [half](const T& /*log_level*/, auto cuts) {
    return Interval<T>{half.clamp(cuts[0].lower), half.clamp(cuts[0].upper)};
  };
  HillCuts<T> parts;
  for (const CutGraph<T>& hill : hills) {
    const T best = half.clamp(hill(hill.log_height()).centre());
    if (!hill(-infinity<T>()).contains(best)) continue;
    const T log_height = log_from_cuts(hill, best);
    if (is_finite(log_height)) parts.emplace_back(clamp, log_height, HillCuts<T>{hill});
  }
  return parts;
}

/// A function of one operand, which has values where the operand is in `range`.
template <class F, class Operation, class T = typename F::Scalar>
NestedCuts<T> on_cuts(const char* where, const F& f, Operation operation,
                      const Interval<T>& range = {}) {
  return NestedCuts<T>(joined_hills(
      where, cut_by_cut<1, T>(where, {parts_on(range, hill_cuts<T>(where, f))}, operation)));
}

/// The hills of 1 / x. Each side of 0 gives its own, so that the gap between them is kept.
template <Real T>
HillCuts<T> reciprocals(const HillCuts<T>& hills) {
  HillCuts<T> results;
  for (const T sign : {T(1), T(-1)}) {
    const auto invert = [sign](const T& /*log_level*/, auto cuts) {
      return spanning<T>(sign / abs_of(cuts[0].lower), sign / abs_of(cuts[0].upper));
    };
    for (const CutGraph<T>& part : parts_on(spanning<T>(T(0), sign * infinity<T>()), hills)) {
      const Interval<T> support = part(-infinity<T>());
      if (support.lower == T(0) && support.upper == T(0)) continue;
      results.emplace_back(invert, part.log_height(), HillCuts<T>{part});
    }
  }
  return results;
}

}  // namespace detail

// Either operand may be a number.

template <class G, detail::OperandWith<G> F>
auto add(const F& f, const G& g) {
  return detail::on_cut_pairs("add", f, g, std::plus{});
}

template <class G, detail::OperandWith<G> F>
auto subtract(const F& f, const G& g) {
  return detail::on_cut_pairs("subtract", f, g, std::minus{});
}

template <class G, detail::OperandWith<G> F>
auto multiply(const F& f, const G& g) {
  return detail::on_cut_pairs("multiply", f, g, std::multiplies{});
}

/// At the levels where the divisor's cut holds 0, the quotient's cut runs to infinity.
template <class G, detail::OperandWith<G> F, class T = detail::ScalarOfPair<F, G>>
NestedCuts<T> divide(const F& f, const G& g) {
  const detail::HillCuts<T> inverse = detail::reciprocals(detail::hill_cuts<T>("divide", g));
  if (inverse.empty())
    detail::bad_value("divide", "the divisor is exactly 0; expected other values");
  return NestedCuts<T>(detail::joined_hills(
      "divide", detail::cut_by_cut<2, T>("divide", {detail::hill_cuts<T>("divide", f), inverse},
                                         std::multiplies{})));
}

template <ScalarFunction F>
NestedCuts<typename F::Scalar> image(const F& f, Reciprocal /*map*/) {
  return divide(1, f);
}

template <class G, detail::OperandWith<G> F>
auto operator+(const F& f, const G& g) {
  return add(f, g);
}

template <class G, detail::OperandWith<G> F>
auto operator-(const F& f, const G& g) {
  return subtract(f, g);
}

template <class G, detail::OperandWith<G> F>
auto operator*(const F& f, const G& g) {
  return multiply(f, g);
}

template <class G, detail::OperandWith<G> F>
auto operator/(const F& f, const G& g) {
  return divide(f, g);
}

template <Real T, class G>
NestedCuts<T>& operator+=(NestedCuts<T>& f, const G& g) {
  return f = f + g;
}

template <Real T, class G>
NestedCuts<T>& operator-=(NestedCuts<T>& f, const G& g) {
  return f = f - g;
}

template <Real T, class G>
NestedCuts<T>& operator*=(NestedCuts<T>& f, const G& g) {
  return f = f * g;
}

template <Real T, class G>
NestedCuts<T>& operator/=(NestedCuts<T>& f, const G& g) {
  return f = f / g;
}

template <ScalarFunction F>
auto operator-(const F& f) {
  return subtract(0, f);
}

// The images under the usual functions. Values for which one is undefined, such as the negative
// ones for `log`, are left out; it is an error if that leaves none that is fully possible.

template <ScalarFunction F>
auto abs(const F& f) {
  return detail::on_cuts("abs", f, [](const auto& x) { return abs(x); });
}

template <ScalarFunction F>
auto exp(const F& f) {
  return detail::on_cuts("exp", f, [](const auto& x) { return exp(x); });
}

template <ScalarFunction F>
auto log(const F& f) {
  return detail::on_cuts(
      "log", f, [](const auto& x) { return log(x); }, detail::positive_half<typename F::Scalar>());
}

template <ScalarFunction F>
auto sqrt(const F& f) {
  return detail::on_cuts(
      "sqrt", f, [](const auto& x) { return sqrt(x); },
      detail::positive_half<typename F::Scalar>());
}

template <ScalarFunction F>
auto sin(const F& f) {
  return detail::on_cuts("sin", f, [](const auto& x) { return sin(x); });
}

template <ScalarFunction F>
auto cos(const F& f) {
  return detail::on_cuts("cos", f, [](const auto& x) { return cos(x); });
}

template <ScalarFunction F>
auto tanh(const F& f) {
  return detail::on_cuts("tanh", f, [](const auto& x) { return tanh(x); });
}

template <ScalarFunction F>
auto atan(const F& f) {
  return detail::on_cuts("atan", f, [](const auto& x) { return atan(x); });
}

template <ScalarFunction F, class T = typename F::Scalar>
NestedCuts<T> pow(const F& f, const std::type_identity_t<T>& exponent) {
  using std::floor;
  detail::check_finite("pow", "exponent", exponent);
  if (exponent < T(0)) return divide(1, pow(f, -exponent));
  return detail::on_cuts(
      "pow", f, [exponent](const auto& x) { return pow(x, decltype(+x)(exponent)); },
      floor(exponent) == exponent ? Interval<T>{} : detail::positive_half<T>());
}

}  // namespace possibility
