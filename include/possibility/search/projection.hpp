#pragma once

#include <possibility/search/frame.hpp>

#include <optional>

namespace possibility::detail {

template <std::floating_point T>
using VectorMap = std::function<Vector<T>(const Vector<T>&)>;

/// Moves a point of a box until its image is in another box, by Newton's least steps. Distances are
/// measured in the inputs' widths, through the map's slopes at the point, so the map's own units
/// and its size elsewhere do not matter.
template <std::floating_point T>
class Projection {
 public:
  /// Borrows the map.
  Projection(const VectorMap<T>& map, Box<T> box, Vector<T> widths)
      : map_(map), box_(std::move(box)), widths_(std::move(widths)) {}

  /// For each output, a change that is well above its rounding error at x, and is still negligible.
  [[nodiscard]] Vector<T> margins(const Vector<T>& x) const {
    const Vector<T> y = map_(x);
    return allowance(tangent_at(x, y), x, y, std::pow(epsilon<T>(), T(0.75)));
  }

  /// The steps go on while they gain. Empty if they end over sqrt(epsilon) widths from the target.
  [[nodiscard]] std::optional<Vector<T>> operator()(Vector<T> x, const Box<T>& target) const {
    constexpr int most_steps = 100, most_slow_steps = 4, most_shortenings = 16;
    Vector<T> y = map_(x);
    if (target.contains(y)) return x;
    if (!y.allFinite()) return std::nullopt;
    Tangent tangent;
    const auto miss_of = [&](const Vector<T>& image) {
      return residual(image, target).cwiseQuotient(tangent.units).stableNorm();
    };
    const auto is_within = [&](T distance) {
      return (residual(y, target).array().abs() <= allowance(tangent, x, y, distance).array())
          .all();
    };
    bool fresh = true;  // A tangent is kept for as long as its steps gain a digit.
    for (int steps = 0, slow = 0; steps < most_steps && slow < most_slow_steps; ++steps) {
      if (fresh) tangent = tangent_at(x, y);
      const T before = miss_of(y);
      if (before <= epsilon<T>()) break;
      Vector<T> step = newton_step(tangent, x, y, target);
      T miss = before;
      const T size = y.stableNorm();
      for (int i = 0; i < (fresh ? most_shortenings : 1) && miss == before; ++i, step /= 4) {
        Vector<T> next = (x + step).cwiseMax(box_.lower).cwiseMin(box_.upper);
        if (next == x || !next.allFinite()) break;
        Vector<T> image = map_(next);
        if (const T distance = miss_of(image); distance < miss) {
          x = std::move(next);
          y = std::move(image);
          miss = distance;
        }
      }
      if (miss == before && (fresh || is_within(16 * epsilon<T>()))) break;
      // On the way to a far value, the miss hardly falls while the image is still doubling.
      if (fresh && miss > T(0.9) * before && y.stableNorm() < T(1.1) * size) ++slow;
      fresh = miss > before / 10;
    }
    return is_within(std::sqrt(epsilon<T>())) ? std::optional(std::move(x)) : std::nullopt;
  }

 private:
  struct Tangent {
    Matrix<T> slopes;  ///< in `units`, over one width of each input
    Vector<T> units;   ///< how far each output moves when all the inputs move by a width
    Vector<T>
        spans;  ///< the lesser of that and the same by long differences, which a pole leaves small
  };

  static Vector<T> residual(const Vector<T>& y, const Box<T>& target) {
    return y.cwiseMax(target.lower).cwiseMin(target.upper) - y;
  }

  /// How far each output moves over `distance` widths, plus the effect of rounding x and y.
  [[nodiscard]] Vector<T> allowance(const Tangent& tangent, const Vector<T>& x, const Vector<T>& y,
                                    T distance) const {
    const Vector<T> sizes = (widths_.array() > 0).select(x.cwiseAbs().cwiseQuotient(widths_), T(0));
    const Vector<T> rounding = 4 * epsilon<T>() * tangent.slopes.cwiseAbs().lazyProduct(sizes);
    return distance * tangent.spans + tangent.units.cwiseProduct(rounding) +
           4 * epsilon<T>() * y.cwiseAbs();
  }

  /// By central differences, whose step is shortened where the map bends within it, as by a pole.
  [[nodiscard]] Tangent tangent_at(Vector<T> x, const Vector<T>& y) const {
    constexpr int most_shortenings = 6;
    Tangent tangent{Matrix<T>::Zero(y.size(), x.size()), {}, Vector<T>::Zero(y.size())};
    for (Index k = 0; k < x.size(); ++k) {
      const T here = x[k], least = 1024 * resolution(here);
      T step = std::cbrt(epsilon<T>()) * widths_[k];
      for (int i = 0; i < most_shortenings; ++i, step /= 256) {
        const T ahead = x[k] = box_.side(k).clamp(here + std::max(step, least));
        const Vector<T> up = map_(x) - y;
        const T behind = x[k] = box_.side(k).clamp(here - std::max(step, least));
        const Vector<T> down = y - map_(x);
        x[k] = here;
        const bool finite = (up + down).allFinite();
        if (ahead > behind && finite)
          tangent.slopes.col(k) = (up + down) * (widths_[k] / (ahead - behind));
        if (i == 0) tangent.spans += tangent.slopes.col(k).cwiseAbs();
        const auto straight =
            (up - down).array().abs() <=
            (up + down).array().abs() / 64 + 1024 * epsilon<T>() * y.array().abs();
        if (step <= least || (finite && (ahead == here || behind == here || straight.all()))) break;
      }
    }
    tangent.units =
        tangent.slopes.cwiseAbs().rowwise().sum().cwiseMax((std::numeric_limits<T>::min)());
    tangent.spans = tangent.spans.cwiseMin(tangent.units);
    tangent.slopes.array().colwise() /= tangent.units.array();
    return tangent;
  }

  /// Outputs that are well inside the target are free, and inputs stay on bounds that they press
  /// on.
  [[nodiscard]] Vector<T> newton_step(const Tangent& tangent, const Vector<T>& x,
                                      const Vector<T>& y, const Box<T>& target) const {
    Matrix<T> slopes = tangent.slopes;
    const Vector<T> gaps = residual(y, target).cwiseQuotient(tangent.units);
    for (Index k = 0; k < y.size(); ++k) {
      const T depth = std::min(y[k] - target.lower[k], target.upper[k] - y[k]);
      if (depth > std::sqrt(epsilon<T>()) * tangent.units[k]) slopes.row(k).setZero();
    }
    while (true) {
      Matrix<T> gram = slopes.lazyProduct(slopes.transpose());
      for (Index k = 0; k < y.size(); ++k) {
        gram(k, k) = gram(k, k) > 0 ? gram(k, k) * (1 + 1024 * epsilon<T>()) : 1;
      }
      const Vector<T> weights = Eigen::LLT<Eigen::Ref<Matrix<T>>>(gram).solve(gaps);
      Vector<T> step = slopes.transpose().lazyProduct(weights).cwiseProduct(widths_);
      const auto presses = (step.array() > 0 && x.array() == box_.upper.array()) ||
                           (step.array() < 0 && x.array() == box_.lower.array());
      if (!presses.any()) return step;
      for (Index k = 0; k < x.size(); ++k) {
        if (presses[k]) slopes.col(k).setZero();
      }
    }
  }

  const VectorMap<T>& map_;
  Box<T> box_;
  Vector<T> widths_;
};

}  // namespace possibility::detail
