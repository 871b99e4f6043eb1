#pragma once

// The k-th largest of several functions of one variable, split into hills without a search.
//
// Between two neighbouring peaks, each hill of each function only rises or only falls. As x grows,
// rising functions overtake falling ones, and never the other way. So the number of rising ones
// among the k largest only grows, as does that among the k - 1 largest, and bisection finds every
// point where their sum changes. Between such points the k-th largest is monotone.

#include <possibility/known_hills.hpp>

namespace possibility::detail {

/// The k-th largest of `values`, which it reorders, counting from 1.
template <class Value>
Value kth_largest(std::vector<Value>& values, Index k) {
  std::nth_element(values.begin(), values.begin() + (k - 1), values.end(), std::greater<>{});
  return values[static_cast<std::size_t>(k - 1)];
}

template <std::floating_point T>
class OrderStatistic {
 public:
  /// Each has one term for each of its hills.
  using Sources = std::vector<Custom<Interval<T>>>;

  OrderStatistic(std::shared_ptr<const Sources> sources, Index k)
      : sources_(std::move(sources)), k_(k) {}

  /// Its log at x.
  T operator()(const T& x) const { return read(x, x).log; }

  /// From left to right. There are none if it is 0 everywhere.
  [[nodiscard]] Terms<Interval<T>> hills() const {
    const std::vector<Reading> line = turning_points();
    const Interval<T> support = hull_of_support();
    Terms<Interval<T>> result;
    for (std::size_t first = 0, top = 0, last = 0; last < line.size(); first = top = last) {
      while (top + 1 < line.size() && line[top + 1].log >= line[top].log) ++top;
      last = top;
      while (last + 1 < line.size() && line[last + 1].log <= line[last].log) ++last;
      const bool is_last = last + 1 == line.size();
      const Interval<T> span{first == 0 ? support.lower : line[first].x,
                             is_last ? support.upper : line[last].x};
      if (is_finite(line[top].log)) {
        result.push_back(hill_over(joined(Join::intersection, span, support),
                                   middle_of_plateau(line, top), line[top].log));
      }
      if (is_last) break;
    }
    return result;
  }

 private:
  struct Reading {
    T x;
    T log;
    Index rising;  ///< among the k largest, plus among the k - 1 largest
  };

  [[nodiscard]] ScalarTerm<T> hill_over(const Interval<T>& span, T peak, T log_height) const {
    const auto cut = [self = *this, span, peak](const T& log_level, auto /*operands*/) {
      return is_finite(log_level) ? self.piece_around(peak, span, log_level) : span;
    };
    return {span, *this, peak, log_height, true, is_support(), {cut, log_height}};
  }

  /// The interval of a hill's span that lies in the cuts of k functions.
  [[nodiscard]] Interval<T> piece_around(T peak, const Interval<T>& span, T log_level) const {
    std::vector<std::pair<T, bool>> ends;  // Each says whether a piece closes there.
    for (const auto& source : *sources_) {
      for (const Interval<T>& piece : log_cut(source, log_level).pieces()) {
        ends.insert(ends.end(), {{piece.lower, false}, {piece.upper, true}});
      }
    }
    std::sort(ends.begin(), ends.end());
    // The cuts' ends are rounded, so the piece may just miss the peak, or at the very top be
    // absent.
    Interval<T> nearest{peak, peak};
    T start = peak, least = infinity<T>();
    Index depth = 0;
    for (const auto& [x, closes] : ends) {
      if (!closes && ++depth == k_) start = x;
      if (!closes || depth-- != k_ || start > span.upper || x < span.lower) continue;
      if (const T distance = std::max(start - peak, peak - x); distance < least) {
        least = distance;
        nearest = {std::min(start, peak), std::max(x, peak)};
      }
    }
    return joined(Join::intersection, span, nearest);
  }

  /// A hill rises if its peak is beyond `from`. Of equal values, a rising one is the larger.
  [[nodiscard]] Reading read(T x, T from) const {
    std::vector<std::pair<T, bool>> values;
    values.reserve(sources_->size());
    for (const auto& source : *sources_) {
      std::pair best(-infinity<T>(), false);
      for (const auto& hill : source.terms())
        best = std::max(best, {hill.log_anywhere(x), hill.peak > from});
      values.push_back(best);
    }
    const auto [log, rises] = kth_largest(values, k_);
    const Index above = std::count_if(values.begin(), values.begin() + (k_ - 1),
                                      [](const auto& value) { return value.second; });
    return {x, log, 2 * above + (rises ? 1 : 0)};
  }

  /// Points between which it is monotone. It rises before the first, and falls after the last.
  [[nodiscard]] std::vector<Reading> turning_points() const {
    const T far = (std::numeric_limits<T>::max)() / 4;  // A peak may be a limit at infinity.
    std::vector<T> peaks;
    for (const auto& source : *sources_) {
      for (const auto& hill : source.terms())
        peaks.push_back(Interval<T>{-far, far}.clamp(hill.peak));
    }
    std::sort(peaks.begin(), peaks.end());
    peaks.erase(std::unique(peaks.begin(), peaks.end()), peaks.end());
    std::vector<Reading> line;
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      line.push_back(read(peaks[i], peaks[i]));
      if (i + 1 < peaks.size())
        append_changes(line, line.back(), read(peaks[i + 1], peaks[i]), peaks[i]);
    }
    return line;
  }

  /// Appends the neighbouring numbers on the two sides of each change between `a` and `b`.
  void append_changes(std::vector<Reading>& line, Reading a, Reading b, T from) const {
    if (a.rising == b.rising) return;
    const T x = halfway(a.x, b.x);
    if (a.x < x && x < b.x) {
      const Reading middle = read(x, from);
      append_changes(line, a, middle, from);
      append_changes(line, middle, b, from);
    } else {
      line.insert(line.end(), {a, b});
    }
  }

  /// Of the points up to `last` that are as high as it.
  static T middle_of_plateau(const std::vector<Reading>& line, std::size_t last) {
    std::size_t first = last;
    while (first > 0 && line[first - 1].log == line[last].log) --first;
    return Interval<T>{line[first].x, line[last].x}.centre();
  }

  /// Beyond it, fewer than k functions can be above 0.
  [[nodiscard]] Interval<T> hull_of_support() const {
    std::vector<T> negated_lowers, uppers;
    for (const auto& source : *sources_) {
      negated_lowers.push_back(-source.domain().lower);
      uppers.push_back(source.domain().upper);
    }
    return {-kth_largest(negated_lowers, k_), kth_largest(uppers, k_)};
  }

  [[nodiscard]] bool is_support() const {
    return std::any_of(sources_->begin(), sources_->end(),
                       [](const auto& source) { return source.terms().front().domain_is_support; });
  }

  std::shared_ptr<const Sources> sources_;
  Index k_;
};

}  // namespace possibility::detail
