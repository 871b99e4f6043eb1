#pragma once

// Where to cut a box in two, and about which point to expand a function in it.

#include <possibility/search/interval_extension.hpp>

#include <optional>

namespace possibility::detail {

/// The middle of a side, or a geometric step along one that is unbounded or spans many decades.
/// It is an end of the side if no number lies between them.
template <class T>
T split_point(const IntervalNumber<T>& side) {
  constexpr T many_decades = 0x1p20;
  const IntervalNumber<T> size = abs(side);
  const T near = std::max<T>(size.lower, 1);
  if (size.upper / many_decades <= near)
    return ends_of(side).clamp(side.lower / 2 + side.upper / 2);
  if (side.lower < 0 && side.upper > 0) return 0;
  const T step = is_finite(size.upper) ? std::sqrt(near) * std::sqrt(size.upper)
                                       : std::min(4 * near * near, (std::numeric_limits<T>::max)());
  return side.upper > 0 ? step : -step;
}

template <class T>
bool can_split(const IntervalNumber<T>& side) {
  const T point = split_point(side);
  return side.lower < point && point < side.upper;
}

/// The side along which a function with these slopes can change most. Where that is unknown, it is
/// the next after `previous` along which it can change at all, and unbounded sides come first.
template <class T, int Size>
std::optional<Index> side_to_split(const IntervalVector<T, Size>& box,
                                   const IntervalVector<T, Size>& gradient, Index previous) {
  std::optional<Index> next, steepest;
  T greatest = 0;
  for (Index step = 1; step <= box.size(); ++step) {
    const Index k = (previous + step) % box.size();
    const T slope = abs(gradient[k]).upper;
    if (slope == 0 || !can_split(box[k])) continue;
    if (!is_finite(abs(box[k]).upper)) return k;
    if (!next) next = k;
    const T change = slope * (box[k].upper - box[k].lower);
    if (!(change <= greatest)) {
      greatest = has_nan(change) ? infinity<T>() : change;
      steepest = k;
    }
  }
  return steepest && is_finite(greatest) ? steepest : next;
}

/// The centre that makes the mean-value form's upper bound least: the chord of greatest slope to
/// the upper end then rises as much as that of least slope to the lower. It leans uphill, so it is
/// also a good point to try.
template <class T>
T uphill_centre(const IntervalNumber<T>& side, const IntervalNumber<T>& slope) {
  const T share = std::clamp<T>(slope.upper / (slope.upper - slope.lower), 0, 1);
  const T centre = side.lower + share * (side.upper - side.lower);
  const bool is_known = is_finite(centre) && is_finite(slope.lower);
  return is_known ? ends_of(side).clamp(centre) : ends_of(side).centre();
}

}  // namespace possibility::detail
