#pragma once

#include <possibility/domain.hpp>

#include <algorithm>
#include <vector>

namespace possibility {

/// One or more disjoint closed intervals, such as the cut of a function with several peaks. As an
/// `Interval` it is their hull: `lower` and `upper` are the outermost ends.
template <Real T>
class IntervalUnion : public Interval<T> {
 public:
  IntervalUnion(const Interval<T>& interval = {}) : Interval<T>(interval) {}

  /// Adds an interval, and joins the pieces that it touches.
  void insert(const Interval<T>& interval) {
    interval.check("IntervalUnion");
    std::vector<Interval<T>> gaps;
    const auto keep = [&gaps](const T& from, const T& to) {
      if (from < to) gaps.push_back({from, to});
    };
    keep(interval.upper, this->lower);
    for (const Interval<T>& gap : gaps_) {
      keep(gap.lower, std::min(gap.upper, interval.lower));
      keep(std::max(gap.lower, interval.upper), gap.upper);
    }
    keep(this->upper, interval.lower);
    gaps_ = std::move(gaps);
    this->lower = std::min(this->lower, interval.lower);
    this->upper = std::max(this->upper, interval.upper);
  }

  /// From left to right.
  [[nodiscard]] std::vector<Interval<T>> pieces() const {
    std::vector<Interval<T>> result{*this};
    for (const Interval<T>& gap : gaps_) {
      result.back().upper = gap.lower;
      result.push_back({gap.upper, this->upper});
    }
    return result;
  }

  /// Whether x is in one of the pieces.
  [[nodiscard]] bool contains(const T& x) const {
    return Interval<T>::contains(x) &&
           std::none_of(gaps_.begin(), gaps_.end(),
                        [&](const auto& gap) { return x > gap.lower && x < gap.upper; });
  }

  /// For `auto [lower, upper] = cut(f, level)`.
  template <std::size_t End>
  [[nodiscard]] T get() const {
    return End == 0 ? this->lower : this->upper;
  }

 private:
  std::vector<Interval<T>> gaps_;  ///< open, and from left to right
};

}  // namespace possibility

template <class T>
struct std::tuple_size<possibility::IntervalUnion<T>> : std::integral_constant<std::size_t, 2> {};

template <std::size_t End, class T>
struct std::tuple_element<End, possibility::IntervalUnion<T>> {
  using type = T;
};
