#pragma once

// What a search is told, and what it answers. A search sees only values that the function takes,
// so it bounds a supremum from below: it can miss a narrow or distant peak, whatever its status.

#include <possibility/domain.hpp>

#include <cstdint>

namespace possibility {

struct SearchOptions {
  Index samples = 200;  ///< random points that look for other hills
  Index restarts = 4;   ///< the most of those hills to climb
  Index max_evaluations = 1000000;
  std::uint64_t seed = 0;
};

enum class SearchStatus {
  converged,      ///< the point is a local maximum; a higher hill may still have been missed
  out_of_budget,  ///< `max_evaluations` ran out first
  unbounded,      ///< the value is infinite, or still rising where the numbers end
  nothing_found,  ///< every point that was tried is impossible, or outside the event
  stalled         ///< no step improves the point, but it could not be confirmed as a maximum
};

/// The outcome of a search for a supremum.
template <Real T, class Point>
struct Estimate {
  T lower_bound;  ///< the value at `point`; the supremum is at least this
  Point point;
  SearchStatus status;
  Index evaluations;

  [[nodiscard]] bool converged() const { return status == SearchStatus::converged; }
};

namespace detail {

template <class Domain>
using EstimateOn = Estimate<typename Domain::Scalar, typename Domain::Point>;

inline bool is_unfinished(SearchStatus status) {
  return status == SearchStatus::out_of_budget || status == SearchStatus::stalled;
}

/// The supremum over two sets. A search that did not finish leaves the whole in doubt.
template <Real T, class Point>
Estimate<T, Point> higher(const Estimate<T, Point>& a, const Estimate<T, Point>& b) {
  const bool second = b.status == SearchStatus::unbounded ||
                      (a.status != SearchStatus::unbounded && b.lower_bound > a.lower_bound);
  Estimate<T, Point> result = second ? b : a;
  const SearchStatus other = (second ? a : b).status;
  if (is_unfinished(other) && result.status != SearchStatus::unbounded) result.status = other;
  result.evaluations = a.evaluations + b.evaluations;
  return result;
}

}  // namespace detail
}  // namespace possibility
