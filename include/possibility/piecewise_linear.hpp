#pragma once

#include <possibility/print.hpp>

#include <algorithm>
#include <vector>

namespace possibility {

/// A corner of a piecewise-linear function.
template <Real T>
struct Knot {
  T x;
  T degree;
};

/// Linear between its knots, and 0 outside them. It may have several peaks. Knots at the same x
/// make a vertical edge, where the highest counts.
///
/// Invariant: the knots are in order of x, and their degrees are from 0 to 1 with 1 among them.
/// Only the first and the last may be infinite, and such a knot has its neighbour's degree. Of a
/// run of zeros at either end, only the innermost is kept.
template <Real T>
class PiecewiseLinear {
 public:
  using Scalar = T;
  using Point = T;
  using Knots = std::vector<Knot<T>>;
  static constexpr const char* family_name = "PiecewiseLinear";
  static constexpr std::array parameter_names{"x", "degrees"};

  explicit PiecewiseLinear(Knots knots) : knots_(std::move(knots)) {
    check_knots();
    const auto is_possible = [](const Knot<T>& knot) { return knot.degree > T(0); };
    const auto last = std::find_if(knots_.rbegin(), knots_.rend(), is_possible).base();
    if (last != knots_.end()) knots_.erase(last + 1, knots_.end());
    const auto first = std::find_if(knots_.begin(), knots_.end(), is_possible);
    if (first != knots_.begin()) knots_.erase(knots_.begin(), first - 1);
    is_unimodal_ = next_valley(0) == size() - 1;
    const Index top = highest(0, size() - 1);
    const bool is_flat = top + 1 < size() && at(top + 1).degree == T(1);
    mode_ = Interval<T>{at(top).x, at(is_flat ? top + 1 : top).x}.centre();
  }

  template <class Points, class Degrees>
  PiecewiseLinear(const Eigen::DenseBase<Points>& x, const Eigen::DenseBase<Degrees>& degrees)
      : PiecewiseLinear(zipped(x, degrees)) {}

  static PiecewiseLinear ignorance() {
    return PiecewiseLinear(Knots{{-detail::infinity<T>(), T(1)}, {detail::infinity<T>(), T(1)}});
  }

  [[nodiscard]] const Knots& knots() const { return knots_; }
  [[nodiscard]] auto parameters() const {
    Vector<T> x(size()), degrees(size());
    for (Index k = 0; k < size(); ++k) {
      x[k] = at(k).x;
      degrees[k] = at(k).degree;
    }
    return std::tuple(x, degrees);
  }
  [[nodiscard]] bool is_unimodal() const { return is_unimodal_; }
  /// The hull of the support.
  [[nodiscard]] Interval<T> domain() const { return {knots_.front().x, knots_.back().x}; }
  [[nodiscard]] const T& mode() const { return mode_; }

  [[nodiscard]] T operator()(const T& x) const {
    if (detail::has_nan(x)) detail::bad_value(family_name, "x is ", x, "; expected a number");
    if (!domain().contains(x)) return T(0);
    auto right = std::partition_point(knots_.begin(), knots_.end(),
                                      [&](const Knot<T>& knot) { return knot.x < x; });
    if (right->x == x) {
      T degree(0);
      for (; right != knots_.end() && right->x == x; ++right)
        degree = std::max(degree, right->degree);
      return degree;
    }
    const auto [low, high] = by_degree(*(right - 1), *right);
    if (low.degree == high.degree) return low.degree;
    return std::min<T>(high.degree,
                       low.degree + (x - low.x) / (high.x - low.x) * (high.degree - low.degree));
  }

  [[nodiscard]] T log(const T& x) const { return detail::log_of((*this)(x)); }

  /// The hull of the set where log f >= `log_level`, which is finite and at most 0.
  [[nodiscard]] Interval<T> log_cut(const T& log_level) const {
    // exp(log t) may round to just above t, which must not lose a plateau or a peak at t.
    const T level = detail::exp_of(log_level);
    const T near = level * (T(1) + T(2) * detail::epsilon<T>() * (log_level - T(1)));
    const auto reaches = [&](const Knot<T>& knot) {
      if (knot.degree >= level) return knot.degree > T(0);
      return knot.degree >= near && detail::log_of(knot.degree) >= log_level;
    };
    const auto edge = [&](auto begin, auto end) -> T {
      const auto inside = std::find_if(begin, end, reaches);
      if (inside == begin || inside->degree <= level) return inside->x;
      const Knot<T>& outside = *(inside - 1);
      const T share = (level - outside.degree) / (inside->degree - outside.degree);
      return detail::spanning(outside.x, inside->x)
          .clamp(outside.x + share * (inside->x - outside.x));
    };
    return {edge(knots_.begin(), knots_.end()), edge(knots_.rbegin(), knots_.rend())};
  }

  /// The unimodal parts between its valleys, from left to right, each divided by its height. Their
  /// weighted maximum is f.
  [[nodiscard]] std::vector<Weighted<PiecewiseLinear>> hills() const {
    std::vector<Weighted<PiecewiseLinear>> result;
    Index first = 0;
    do {
      const Index last = next_valley(first);
      const T height = at(highest(first, last)).degree;
      Knots part(knots_.begin() + first, knots_.begin() + last + 1);
      for (Knot<T>& knot : part) knot.degree /= height;
      result.push_back({PiecewiseLinear(std::move(part)), detail::log_of(height)});
      first = last;
    } while (first < size() - 1);
    return result;
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(knots_); }
  [[nodiscard]] const Knot<T>& at(Index k) const { return knots_[static_cast<std::size_t>(k)]; }

  static std::pair<const Knot<T>&, const Knot<T>&> by_degree(const Knot<T>& a, const Knot<T>& b) {
    return std::minmax(a, b, [](const auto& p, const auto& q) { return p.degree < q.degree; });
  }

  /// The last knot, from `k` on, before the function rises for a second time.
  [[nodiscard]] Index next_valley(Index k) const {
    while (k + 1 < size() && at(k + 1).degree >= at(k).degree) ++k;
    while (k + 1 < size() && at(k + 1).degree <= at(k).degree) ++k;
    return k;
  }

  /// The first of the highest knots in a range.
  [[nodiscard]] Index highest(Index first, Index last) const {
    Index best = first;
    for (Index k = first; k <= last; ++k) best = at(k).degree > at(best).degree ? k : best;
    return best;
  }

  template <class Points, class Degrees>
  static Knots zipped(const Points& x, const Degrees& degrees) {
    detail::check_size(family_name, "degrees", degrees.size(), x.size());
    Knots knots;
    for (Index k = 0; k < x.size(); ++k) knots.push_back({x(k), degrees(k)});
    return knots;
  }

  void check_knots() const {
    detail::check_at_least(family_name, "the number of knots", size(), 1);
    for (Index k = 0; k < size(); ++k) {
      detail::check_unit_interval(family_name, "a degree", at(k).degree);
      if (k == 0) continue;
      const Knot<T>&left = at(k - 1), &right = at(k);
      const bool is_bounded = detail::is_finite<T>(right.x - left.x);
      if (is_bounded ? left.x > right.x : !(left.x < right.x && left.degree == right.degree)) {
        detail::bad_value(family_name, "knots ", k - 1, " and ", k, " are at ", left.x, " and ",
                          right.x,
                          "; expected them in order, and of one degree if either is infinite");
      }
    }
    if (size() == 1) detail::check_finite(family_name, "x", at(0).x);
    if (const T top = at(highest(0, size() - 1)).degree; top != T(1)) {
      detail::bad_value(family_name, "the largest degree is ", top, "; expected 1");
    }
  }

  Knots knots_;
  T mode_;
  bool is_unimodal_;
};

template <class Points, class Degrees>
PiecewiseLinear(const Eigen::DenseBase<Points>&, const Eigen::DenseBase<Degrees>&)
    -> PiecewiseLinear<typename Points::Scalar>;

}  // namespace possibility
