#pragma once

// Where the relative likelihood R at the truth has a distribution that does not depend on the
// truth, it is a pivot, and the valid contour is that distribution function applied to R.

#include <possibility/concepts.hpp>

#include <functional>

namespace possibility {

/// f(x) = P{D >= -log R(x)}, where D is distributed as -log R is at the truth. It has the cuts of
/// R, at other levels.
template <PossibilityFunction F>
class PivotalContour {
 public:
  using Scalar = typename F::Scalar;
  using Point = typename F::Point;
  /// d -> log P{D >= d}, for a finite d > 0.
  using LogTail = std::function<double(double)>;

  PivotalContour(F relative, LogTail log_tail)
      : relative_(std::move(relative)), log_tail_(std::move(log_tail)) {}

  [[nodiscard]] const F& relative() const { return relative_; }
  [[nodiscard]] const LogTail& log_tail() const { return log_tail_; }
  [[nodiscard]] bool is_ignorant() const { return relative_.is_ignorant(); }
  static bool is_unimodal() requires ScalarFunction<F> { return F::is_unimodal(); }
  [[nodiscard]] auto domain() const { return relative_.domain(); }
  [[nodiscard]] Point mode() const { return relative_.mode(); }

  [[nodiscard]] Scalar operator()(const Point& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] Scalar log(const Point& x) const {
    const auto depth = -static_cast<double>(relative_.log(x));
    if (depth <= 0) return Scalar(0);
    return static_cast<Scalar>(detail::is_finite(depth) ? log_tail_(depth) : -depth);
  }

 private:
  F relative_;
  LogTail log_tail_;
};

}  // namespace possibility
