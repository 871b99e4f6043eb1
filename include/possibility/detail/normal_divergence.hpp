#pragma once

// The supremum of log(f / g) for two normal functions.

#include <possibility/detail/semidefinite.hpp>
#include <possibility/detail/spread.hpp>

#include <optional>

namespace possibility::detail {

/// In the standardised sources z of f, log(f / g) is (|A z + gap|^2 - |z|^2) / 2.
template <Real T, int Size>
class NormalRatio {
 public:
  using Point = Vector<T, Size>;
  using Square = Matrix<T, Size>;

  struct Peak {
    T value;
    Point point;
  };

  /// Empty if the ratio is unbounded: g must allow all that f allows, I - A^T A must be positive
  /// semi-definite, and the ratio must not slope along its null space, each to within rounding.
  static std::optional<Peak> peak(const Point& f_mean, const Spread<T, Size>& f,
                                  const Point& g_mean, const Spread<T, Size>& g) {
    const T distance = g.squared_distance(f_mean, g_mean);
    NormalRatio ratio(f.size());
    if (distance == infinity<T>() || !ratio.standardise(f, g)) return {};
    const Index size = f.size();
    const Factors rest(Square::Identity(size, size) - gram(Square(ratio.a_.transpose())),
                       ratio.scale_, Factors::rounding(size));
    if (!rest.is_semidefinite(Factors::rounding(size))) return {};

    const Point offset = f_mean - g_mean;
    const Point offset_error = offset.cwiseAbs() * Factors::derived_rounding(size) +
                               f_mean.cwiseAbs() * Factors::rounding(size);
    const Point slope = ratio.a_.transpose().lazyProduct(standardised(g, g.sources(offset)));
    const Point slope_error = ratio.a_.cwiseAbs().transpose().lazyProduct(
        standardised(g, g.source_magnitudes(offset_error)));
    const Square dual = rest.dual_basis();
    T twice_value = distance;
    Point z = Point::Zero(size);
    for (Index k = 0; k < size; ++k) {
      const T along = dual.col(k).dot(slope);
      if (rest.weights[k] > T(0)) {
        twice_value += along / rest.weights[k] * along;
        z += dual.col(k) * T(along / rest.weights[k]);
      } else if (abs_of(along) > dual.col(k).cwiseAbs().dot(slope_error)) {
        return {};
      }
    }
    Point point = f_mean;
    for (Index j = 0; j < size; ++j) {
      if (f.is_proper(j)) point += f.basis.col(j) * T(sqrt_of(f.variances[j]) * z[j]);
    }
    return Peak{twice_value / T(2), point};
  }

 private:
  using Factors = Semidefinite<T, Size>;

  explicit NormalRatio(Index size) : a_(Square::Zero(size, size)), scale_(Point::Ones(size)) {}

  static Point standardised(const Spread<T, Size>& g, Point sources) {
    for (Index i = 0; i < g.size(); ++i)
      sources[i] = g.is_proper(i) ? T(sources[i] / sqrt_of(g.variances[i])) : T(0);
    return sources;
  }

  /// Fills A. False if f is unknown where g is not, or f varies where g is exact.
  bool standardise(const Spread<T, Size>& f, const Spread<T, Size>& g) {
    for (Index j = 0; j < f.size(); ++j) {
      if (f.is_exact(j)) continue;
      Point sources = g.sources(f.basis.col(j)), sizes = f.basis.col(j).cwiseAbs();
      const Point magnitudes = g.source_magnitudes(sizes);
      for (Index i = j + 1; f.is_proper(j) && i < f.size(); ++i) sizes[i] = f.entry_magnitude(i, j);
      const Point errors = g.source_magnitudes(sizes) * rank_tolerance<T>();
      for (Index i = 0; i < f.size(); ++i) {
        const bool must_vanish = g.is_exact(i) || (g.is_proper(i) && f.is_unknown(j));
        if (must_vanish && abs_of(sources[i]) > errors[i]) return false;
        drop_if_within<T>(sources[i], Factors::rounding(f.size()) * magnitudes[i]);
      }
      if (f.is_unknown(j)) continue;
      const T deviation = sqrt_of(f.variances[j]);
      a_.col(j) = standardised(g, sources) * deviation;
      // Matrices that a user gives are rounded to this scale. The cap keeps a real excess visible
      // in functions that are too ill-conditioned to have come from matrices.
      const T terms = (standardised(g, magnitudes) * deviation).squaredNorm();
      scale_[j] += std::min<T>(terms, T(1) / matrix_slack<T>());
    }
    return true;
  }

  Square a_;
  Point scale_;
};

}  // namespace possibility::detail
