#pragma once

// What interval arithmetic says about a generic callable over a box.

#include <possibility/search/chart.hpp>
#include <possibility/search/dual.hpp>
#include <possibility/search/interval_number.hpp>

#include <functional>

namespace possibility::detail {

template <class T, int Size>
using IntervalVector = Vector<IntervalNumber<T>, Size>;

/// The interval in an interval number, or in a dual of one.
template <class Number>
auto& range_of(Number& x) {
  if constexpr (HasEnds<std::remove_const_t<Number>>) {
    return x;
  } else {
    return x.value;
  }
}

/// The hull of `evaluate()` over the outcomes of its undecided comparisons. A function may jump
/// where it branches or has no value, so there its slopes are unknown.
template <class Number, class Evaluate>
Number over_all_branches(const Evaluate& evaluate) {
  Branches branches;
  Number result = evaluate();
  auto& range = range_of(result);
  while (branches.next_path()) {
    const Number other = evaluate();
    range = hull(range, range_of(other));
  }
  const auto everything = range.everything();
  if (branches.abandoned()) range = {everything.lower, everything.upper, false};
  if constexpr (!HasEnds<Number>) {
    if (branches.any() || !range.defined) result.partials.fill(everything);
  }
  return result;
}

/// A function of `Size` variables, with its type erased so that one search serves all.
template <class T, int Size>
class IntervalExtension {
 public:
  using Number = IntervalNumber<T>;
  using Sides = IntervalVector<T, Size>;
  using Slopes = ValueAndGradient<Number, Size>;

  /// `function` takes an Eigen vector of any number type.
  template <class Function>
  explicit IntervalExtension(const Function& function)
      : range_([function](const Sides& x) {
          return over_all_branches<Number>([&]() -> Number { return function(x); });
        }),
        dual_([function](const Vector<Pass, Size>& x) {
          return over_all_branches<Pass>([&]() -> Pass { return function(x); });
        }) {}

  [[nodiscard]] Number range(const Sides& x) const { return range_(x); }
  [[nodiscard]] Slopes slopes(const Sides& x) const { return value_and_gradient_of(dual_, x); }

 private:
  using Pass = Dual<Number, partials_per_pass<Size>>;

  std::function<Number(const Sides&)> range_;
  std::function<Pass(const Vector<Pass, Size>&)> dual_;
};

template <class T>
Interval<T> ends_of(const IntervalNumber<T>& x) {
  return {x.lower, x.upper};
}

/// The mean-value form: a function over a box, from its value at a `centre` in the box and its
/// slopes. What it overstates falls with the square of the box's width.
template <class T, int Size>
IntervalNumber<T> mean_value_form(IntervalNumber<T> value, const IntervalVector<T, Size>& gradient,
                                  const IntervalVector<T, Size>& box,
                                  const IntervalVector<T, Size>& centre) {
  if (!value.defined || !is_finite(ends_of(value).centre())) return value.everything();
  for (Index k = 0; k < box.size(); ++k) value += gradient[k] * (box[k] - centre[k]);
  return value.is_empty() ? value.everything() : IntervalNumber<T>(value.lower, value.upper);
}

/// As `Chart`, but for any number type, and of a fixed size where the domain's is.
template <class Domain>
struct Coordinates;

template <class T>
struct Coordinates<Interval<T>> {
  static constexpr int size = 1;
  static Box<T, 1> box(const Interval<T>& x) { return {vector(x.lower), vector(x.upper)}; }
  static Vector<T, 1> vector(const T& x) { return Vector<T, 1>::Constant(x); }
  static const auto& point(const auto& x) { return x.coeffRef(0); }
};

template <class T, int Size>
struct Coordinates<Box<T, Size>> {
  static constexpr int size = Size;
  static const Box<T, Size>& box(const Box<T, Size>& x) { return x; }
  static const Vector<T, Size>& vector(const Vector<T, Size>& x) { return x; }
  static const auto& point(const auto& x) { return x; }
};

template <class T, int Size>
struct Coordinates<Simplex<T, Size>> {
  static constexpr int size = Eigen::Dynamic;
  static Box<T> box(const Simplex<T, Size>& x) { return Chart<Simplex<T, Size>>::box(x); }
  static Vector<T> vector(const Vector<T, Size>& p) {
    return Chart<Simplex<T, Size>>::coordinates(p);
  }
  template <class Number>
  static Vector<Number, Size> point(const Vector<Number>& u) {
    return Chart<Simplex<Number, Size>>::point(u);
  }
};

template <class Domain>
using ExtensionOn = IntervalExtension<typename Domain::Scalar, Coordinates<Domain>::size>;

/// Of a callable that takes the domain's points, in any number type.
template <class Domain, class Function>
ExtensionOn<Domain> extension_on(const Function& function) {
  return ExtensionOn<Domain>([function](const auto& x) {
    using Number = typename std::remove_cvref_t<decltype(x)>::Scalar;
    return Number(function(Coordinates<Domain>::point(x)));
  });
}

}  // namespace possibility::detail
