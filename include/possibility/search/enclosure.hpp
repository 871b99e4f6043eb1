#pragma once

#include <possibility/detail/check.hpp>

#include <algorithm>

namespace possibility {

enum class EnclosureStatus {
  converged,        ///< the bounds are within the tolerance of each other
  out_of_budget,    ///< `max_boxes` ran out first
  out_of_precision  ///< the boxes that keep the bounds apart cannot be split any further
};

/// Proved bounds on a quantity. They hold whatever the status, which says only why they are no
/// closer.
template <Real T, class Point>
struct Enclosure {
  T lower;
  T upper;
  Point point;  ///< the best point found; on the edge of an event it may lie just outside
  EnclosureStatus status;
  Index boxes;  ///< how many were examined

  [[nodiscard]] bool converged() const { return status == EnclosureStatus::converged; }
  [[nodiscard]] bool contains(const T& x) const { return lower <= x && x <= upper; }
};

/// The bounds are close enough when they meet either tolerance.
struct EnclosureOptions {
  double relative_tolerance = 1e-6;
  double absolute_tolerance = 1e-12;
  Index max_boxes = 100'000;

  void check(const char* where) const {
    detail::check_nonnegative(where, "relative_tolerance", relative_tolerance);
    detail::check_nonnegative(where, "absolute_tolerance", absolute_tolerance);
    detail::check_at_least(where, "max_boxes", max_boxes, 1);
  }

  template <std::floating_point T>
  [[nodiscard]] bool accepts(T lower, T upper) const {
    const T size = std::min(std::abs(lower), std::abs(upper));
    return upper <= lower ||
           (std::isfinite(size) &&
            upper - lower <= std::max<T>(absolute_tolerance, relative_tolerance * size));
  }
};

}  // namespace possibility
