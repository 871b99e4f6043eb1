#pragma once

// The cut of f at a level t is the set where f >= t. Needs Boost.Math (possibility::special).

#include <possibility/detail/root.hpp>
#include <possibility/hills.hpp>
#include <possibility/interval_union.hpp>
#include <possibility/transform.hpp>

#include <vector>

namespace possibility {
namespace detail {

/// Where a unimodal `log` on `domain` is at least `log_level`, from two roots.
template <Real T>
Interval<T> cut_by_roots(FunctionRef<T(const T&)> log, const Interval<T>& domain, const T& peak,
                         const T& log_level) {
  const auto margin = [&](const T& x) -> T { return log(x) - log_level; };
  // A peak may be a limit at infinity.
  const T far = T(1) / (std::numeric_limits<T>::min)() / T(2),
          start = Interval<T>{-far, far}.clamp(peak);
  const auto end = [&](const T& bound) {
    return bound == peak ? bound : last_inside<T>(margin, start, bound);
  };
  return {end(domain.lower), end(domain.upper)};
}

/// The cut of a hill, at a level that is not above it.
template <Real T>
Interval<T> hill_cut(const ScalarTerm<T>& hill, const T& log_level) {
  if (!is_finite(log_level)) return hill.domain;
  return hill.cuts ? hill.cuts(log_level)
                   : cut_by_roots<T>(hill.log, hill.domain, hill.peak, log_level);
}

/// The cut at exp(`log_level`).
template <ScalarFunction F, class T = typename F::Scalar>
IntervalUnion<T> log_cut(const F& f, const T& log_level) {
  if (!is_finite(log_level)) return Interval<T>(f.domain());
  std::optional<IntervalUnion<T>> all;
  for_each_hill("cut", f, [&](const ScalarTerm<T>& hill) {
    if (hill.log_height < log_level) return;
    const Interval<T> piece = hill_cut(hill, log_level);
    all ? all->insert(piece) : void(all.emplace(piece));
  });
  if (!all)
    bad_value("cut", "the function is nowhere as high as ", exp_of(log_level),
              "; expected a map that has a value at the mode");
  return *all;
}

template <AlwaysUnimodal F, class T = typename F::Scalar>
Interval<T> log_cut(const F& f, const T& log_level) {
  check_unimodal("cut", f);
  if (!is_finite(log_level)) return f.domain();
  if constexpr (requires { f.log_cut(log_level); }) {
    return f.log_cut(log_level);
  } else {
    return cut_by_roots<T>([&](const T& x) -> T { return f.log(x); }, f.domain(), f.mode(),
                           log_level);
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

/// The cut of a function of one variable: an `Interval` for a family that is always unimodal, and
/// otherwise an `IntervalUnion`. Level 0 gives its whole domain.
template <ScalarFunction F>
auto cut(const F& f, const typename F::Scalar& level) {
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

  /// The least box around it: each side is the cut of a marginal. For a function whose marginals
  /// have no closed form, include numerical.hpp.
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
