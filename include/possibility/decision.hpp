#pragma once

// Bounds on an expected utility. Needs Boost.Math (possibility::special).

#include <possibility/cut.hpp>

namespace possibility {
namespace detail {

/// The least expected regret over a cut, for regrets from 0 to 1 of which one is 0.
///
/// The best p is proportional to alpha_k / (t + regret_k), for the t at which it meets the edge of
/// the cut. If even t = 0 stays inside, the class of no regret has next to no evidence, and takes
/// the probability that the level still allows.
template <Real T, int Size>
T least_regret(const Dirichlet<T, Size>& f, const Vector<T, Size>& regret, const T& log_level) {
  if (f.is_ignorant() || !is_finite(log_level)) return T(0);
  const Vector<T, Size> mode = f.mode();
  if (log_level == T(0)) return mode.dot(regret);
  Vector<T, Size> p = mode;
  const auto margin = [&](const T& log_t) -> T {
    p = mode.array() / (regret.array() + exp_of(log_t));
    p /= p.sum();
    return f.log(p) - log_level;
  };
  // Beyond these, p is the mode, or the regret is 0, to working precision.
  const T highest = -log_of(epsilon<T>()), lowest = T(-2) * highest;
  const T log_t = last_inside<T>(margin, highest, lowest), spare = margin(log_t);
  return p.dot(regret) * (log_t == lowest ? exp_of<T>(-spare / f.total()) : T(1));
}

}  // namespace detail

/// The least and the greatest of `utility` . p over the cut of f at `level`. An action whose least
/// value beats another's greatest is better under every probability that the evidence allows.
template <Real T, int Size, class Derived>
Interval<T> expected_utility(const Dirichlet<T, Size>& f, const Eigen::MatrixBase<Derived>& utility,
                             const std::type_identity_t<T>& level) {
  const T log_level = detail::log_of_level("expected_utility", level);
  detail::check_size("expected_utility", "utility", utility.size(), f.size());
  const Vector<T, Size> u = utility;
  detail::check_each_finite("expected_utility", "utility", u);
  const T worst = u.minCoeff(), best = u.maxCoeff(), range = best - worst;
  if (range == T(0)) return {worst, best};
  const auto regret = [&](const T& ideal) -> T {
    return range * detail::least_regret<T, Size>(f, (u.array() - ideal).abs() / range, log_level);
  };
  return detail::spanning<T>(worst + regret(worst), best - regret(best));
}

}  // namespace possibility
