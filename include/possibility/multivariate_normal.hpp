#pragma once

#include <possibility/concepts.hpp>
#include <possibility/detail/semidefinite.hpp>

namespace possibility {

/// The normal possibility function of a vector: f(x) = exp(-(x - m)^T P (x - m) / 2).
///
/// Invariant: the mean m is finite and the precision P is symmetric positive semi-definite.
/// Nothing is known along the null space of P, which no probability density can express. A
/// direction whose precision is within rounding of 0, relative to P's diagonal, counts as null.
template <Real T, int Size = Eigen::Dynamic>
class MultivariateNormal {
 public:
  using Scalar = T;
  using Point = Vector<T, Size>;
  using Square = Matrix<T, Size>;

  struct ParameterGradient {
    Point mean;
    Square precision;  ///< taking its entries as independent
  };

  template <class Centre, class Precision>
  MultivariateNormal(const Eigen::MatrixBase<Centre>& mean,
                     const Eigen::MatrixBase<Precision>& precision)
      : mean_(validated(mean)), precision_(name, "precision", precision, mean.size()) {}

  /// The covariance must have full rank.
  template <class Centre, class Covariance>
  static MultivariateNormal from_covariance(const Eigen::MatrixBase<Centre>& mean,
                                            const Eigen::MatrixBase<Covariance>& covariance) {
    const Point centre = validated(mean);
    const detail::CheckedSemidefinite<T, Size> checked(name, "covariance", covariance, mean.size());
    checked.check_full_rank(name, "covariance");
    return {centre, detail::gram(checked.factors.inverse_root)};
  }

  static MultivariateNormal ignorance(Index size = Size) {
    detail::check_dimension<Size>(name, "the dimension", size);
    return {Point(Point::Zero(size)), Square(Square::Zero(size, size))};
  }

  [[nodiscard]] const Point& mean() const { return mean_; }
  [[nodiscard]] const Square& precision() const { return precision_.matrix; }
  /// R with P = R R^T, so that log f = -|R^T (x - m)|^2 / 2.
  [[nodiscard]] const Square& precision_root() const { return factors().root; }
  [[nodiscard]] const detail::Semidefinite<T, Size>& factors() const { return precision_.factors; }
  [[nodiscard]] Index size() const { return mean_.size(); }
  /// The number of independent directions about which something is known.
  [[nodiscard]] Index rank() const { return factors().rank; }
  [[nodiscard]] bool is_ignorant() const { return rank() == 0; }
  [[nodiscard]] Box<T, Size> domain() const { return Box<T, Size>::everywhere(size()); }
  [[nodiscard]] const Point& mode() const { return mean_; }

  /// The inverse of the precision. Throws if that is singular.
  [[nodiscard]] Square covariance() const {
    precision_.check_full_rank("MultivariateNormal::covariance", "precision");
    return detail::gram(factors().inverse_root);
  }

  template <class Derived>
  [[nodiscard]] T operator()(const Eigen::MatrixBase<Derived>& x) const {
    return detail::exp_of(log(x));
  }

  template <class Derived>
  [[nodiscard]] T log(const Eigen::MatrixBase<Derived>& x) const {
    return log_at_offset(offset_of(x));
  }

  template <class Derived>
  [[nodiscard]] Point log_gradient(const Eigen::MatrixBase<Derived>& x) const {
    return -pull(offset_of(x));
  }

  template <class Derived>
  [[nodiscard]] ParameterGradient log_parameter_gradient(
      const Eigen::MatrixBase<Derived>& x) const {
    const Point offset = offset_of(x);
    return {pull(offset), detail::gram(offset) * T(-0.5)};
  }

  [[nodiscard]] MultivariateNormal power(const T& weight) const {
    return {mean_, Square(precision() * weight)};
  }

  template <int OtherSize>
  [[nodiscard]] Normalised<MultivariateNormal> times(
      const MultivariateNormal<T, OtherSize>& other) const {
    const MultivariateNormal& g = matched("product", other);
    if (is_ignorant()) return {g, T(0)};
    MultivariateNormal result(mean_, Square(precision() + g.precision()));
    const Point gap = g.mean_ - mean_, step = result.factors().solve(g.pull(gap));
    result.mean_ += step;
    return {result, log_at_offset(step) + g.log_at_offset(step - gap)};
  }

  /// Finite when the difference of the precisions is positive semi-definite, and g does not slope
  /// along its null space; both are judged to within rounding.
  template <int OtherSize>
  [[nodiscard]] Supremum<T, Point> max_log_ratio(
      const MultivariateNormal<T, OtherSize>& other) const {
    using Factors = detail::Semidefinite<T, Size>;
    const MultivariateNormal& g = matched("max_divergence", other);
    const Factors rest(precision() - g.precision(), precision().diagonal().cwiseAbs());
    if (!(rest.residual <= Factors::tolerance(size()))) return {};

    const Point gap = mean_ - g.mean_, slope = g.pull(gap);
    const Point gap_error = gap.cwiseAbs() * Factors::derived_tolerance(size()) +
                            mean_.cwiseAbs() * Factors::tolerance(size());
    const Point slope_error = g.precision().cwiseAbs().lazyProduct(gap_error);
    for (Index k = 0; k < size(); ++k) {
      const T along = rest.null.col(k).dot(slope);
      if (detail::abs_of(along) > rest.null.col(k).cwiseAbs().dot(slope_error)) return {};
    }
    return {half_norm(rest.inverse_root, slope) - g.log_at_offset(gap),
            Point(mean_ + rest.solve(slope))};
  }

 private:
  static constexpr const char* name = "MultivariateNormal";

  template <class Derived>
  static Point validated(const Eigen::MatrixBase<Derived>& mean) {
    detail::check_dimension<Size>(name, "the dimension", mean.size());
    Point result = mean;
    detail::check_each_finite(name, "mean", result);
    return result;
  }

  /// g in this type, which it usually has already.
  template <int OtherSize>
  [[nodiscard]] decltype(auto) matched(const char* where,
                                       const MultivariateNormal<T, OtherSize>& g) const {
    detail::check_size(where, "the second mean", g.size(), size());
    if constexpr (OtherSize == Size) {
      return (g);
    } else {
      return MultivariateNormal(g.mean(), g.precision());
    }
  }

  template <class Derived>
  [[nodiscard]] Point offset_of(const Eigen::MatrixBase<Derived>& x) const {
    detail::check_size(name, "x", x.size(), size());
    const Point point = x;
    detail::check_each_finite(name, "x", point);
    return point - mean_;
  }

  /// |root^T v|^2 / 2
  static T half_norm(const Square& root, const Point& v) {
    return Point(root.transpose().lazyProduct(v)).squaredNorm() / T(2);
  }

  [[nodiscard]] T log_at_offset(const Point& offset) const {
    return T(0) - half_norm(precision_root(), offset);
  }

  [[nodiscard]] Point pull(const Point& offset) const { return precision().lazyProduct(offset); }

  Point mean_;
  detail::CheckedSemidefinite<T, Size> precision_;
};

template <class Centre, class Precision>
MultivariateNormal(const Eigen::MatrixBase<Centre>&, const Eigen::MatrixBase<Precision>&)
    -> MultivariateNormal<typename Centre::Scalar, Centre::SizeAtCompileTime>;

}  // namespace possibility
