#pragma once

// The cut of f at a level t is the set where f >= t. Needs Boost.Math (possibility::special).

#include <possibility/detail/root.hpp>
#include <possibility/transform.hpp>

#include <vector>

namespace possibility {
namespace detail {

/// The cut of a unimodal function at exp(`log_level`): by its own `log_cut`, or from two roots.
template <ScalarFunction F, class T = typename F::Scalar>
Interval<T> log_cut(const F& f, const T& log_level) {
  if (!is_finite(log_level)) return f.domain();
  if constexpr (requires { f.log_cut(log_level); }) {
    return f.log_cut(log_level);
  } else if constexpr (std::same_as<F, InverseGamma<T>>) {  // Its mode may be infinite.
    const Interval<T> inverse = log_cut(f.reciprocal(), log_level);
    return {T(1) / inverse.upper, T(1) / inverse.lower};
  } else {
    check_finite<T>("cut", "the mode", f.mode());
    const auto margin = [&](const T& x) -> T { return f.log(x) - log_level; };
    return {last_inside<T>(margin, f.mode(), f.domain().lower),
            last_inside<T>(margin, f.mode(), f.domain().upper)};
  }
}

template <class F>
concept VectorFunction = PossibilityFunction<F> &&(F::Point::IsVectorAtCompileTime != 0);

template <Real T>
T log_of_level(const char* where, const T& level) {
  check_unit_interval(where, "level", level);
  return log_of(level);
}

}  // namespace detail

/// The cut of a unimodal function of one variable. Level 0 gives its whole domain.
template <ScalarFunction F>
Interval<typename F::Scalar> cut(const F& f, const typename F::Scalar& level) {
  detail::check_unimodal("cut", f);
  return detail::log_cut(f, detail::log_of_level("cut", level));
}

/// The outcomes in the cut, in order.
template <Real T, int Size>
std::vector<Index> cut(const Finite<T, Size>& f, const std::type_identity_t<T>& level) {
  detail::check_unit_interval("cut", "level", level);
  std::vector<Index> outcomes;
  for (Index k = 0; k < f.size(); ++k) {
    if (f(k) >= level) outcomes.push_back(k);
  }
  return outcomes;
}

/// The cut of a function of a vector.
template <PossibilityFunction F>
class Region {
 public:
  using Scalar = typename F::Scalar;
  using Point = typename F::Point;

  Region(F f, const Scalar& level)
      : f_(std::move(f)), log_level_(detail::log_of_level("cut", level)) {}

  [[nodiscard]] bool contains(const Point& x) const {
    return f_.domain().contains(x) && f_.log(x) >= log_level_;
  }

  /// The least box around it, for a family with marginals: each side is the cut of one.
  [[nodiscard]] Box<Scalar, Point::SizeAtCompileTime> bounds() const {
    Box<Scalar, Point::SizeAtCompileTime> box{f_.mode(), f_.mode()};
    const auto set_side = [&](Index k, const auto& coordinate) {
      const Interval<Scalar> side = detail::log_cut(marginal(f_, coordinate), log_level_);
      box.lower[k] = side.lower;
      box.upper[k] = side.upper;
    };
    if constexpr (std::same_as<F, NormalInverseGamma<Scalar>>) {
      set_side(0, Mean{});
      set_side(1, Variance{});
    } else {
      for (Index k = 0; k < box.size(); ++k) set_side(k, k);
    }
    return box;
  }

 private:
  F f_;
  Scalar log_level_;
};

template <detail::VectorFunction F>
Region<F> cut(const F& f, const typename F::Scalar& level) {
  return {f, level};
}

template <class F, class Level>
auto cut(const F& /*f*/, const Level& /*level*/) requires(!PossibilityFunction<F>) {
  return detail::explain_missing_operation<F>();
}

}  // namespace possibility
