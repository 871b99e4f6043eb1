#pragma once

#include <possibility/concepts.hpp>
#include <possibility/detail/normal_divergence.hpp>
#include <possibility/detail/normal_update.hpp>

namespace possibility {

/// The normal possibility function of a vector: f(x) = exp(-(x - m)^T P (x - m) / 2), and its
/// limits. Along some directions nothing may be known, which no probability density can express.
/// Across others x may be known exactly, so that f is 0 off an affine subspace.
///
/// Invariant: the mean is finite. Neither the precision P nor the covariance is stored, but a
/// triangular factor with variances from 0 to infinity, so vague and sharp knowledge can lie side
/// by side.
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

  /// Nothing is known along the null space of the precision. A direction whose precision is within
  /// rounding of 0, relative to the diagonal, counts as null.
  template <class Centre, class Precision>
  MultivariateNormal(const Eigen::MatrixBase<Centre>& mean,
                     const Eigen::EigenBase<Precision>& precision)
      : mean_(validated(mean)),
        spread_(detail::spread_of_precision(
            name, "precision",
            detail::checked_symmetric<T, Size>(name, "precision", precision, mean.size()))) {}

  /// For the library's operations, which have checked both parts.
  MultivariateNormal(Point mean, detail::Spread<T, Size> spread)
      : mean_(std::move(mean)), spread_(std::move(spread)) {}

  /// x is known exactly across the null space of the covariance.
  template <class Centre, class Covariance>
  static MultivariateNormal from_covariance(const Eigen::MatrixBase<Centre>& mean,
                                            const Eigen::EigenBase<Covariance>& covariance) {
    Point centre = validated(mean);
    return {std::move(centre),
            detail::spread_of_covariance(
                name, "covariance",
                detail::checked_symmetric<T, Size>(name, "covariance", covariance, mean.size()))};
  }

  /// Of the covariance S S^T, without forming it. S may have any number of columns.
  template <class Centre, class Root>
  static MultivariateNormal from_covariance_root(const Eigen::MatrixBase<Centre>& mean,
                                                 const Eigen::MatrixBase<Root>& root) {
    constexpr int cols = Root::ColsAtCompileTime;
    Point centre = validated(mean);
    detail::check_shape(name, "root", root, mean.size(), root.cols());
    return {std::move(centre), detail::spread_of_sources<T, Size, cols>(
                                   detail::checked_matrix<T, Size, cols>(name, "root", root),
                                   Vector<T, cols>::Ones(root.cols()))};
  }

  static MultivariateNormal ignorance(Index size = Size) {
    detail::check_dimension<Size>(name, "the dimension", size);
    return {Point::Zero(size), Spread::uniform(size, detail::infinity<T>())};
  }

  [[nodiscard]] const Point& mean() const { return mean_; }
  [[nodiscard]] const detail::Spread<T, Size>& spread() const { return spread_; }
  [[nodiscard]] Index size() const { return mean_.size(); }
  /// The number of independent directions about which something is known, exactly or not.
  [[nodiscard]] Index rank() const { return spread_.rank(); }
  [[nodiscard]] bool is_ignorant() const { return rank() == 0; }
  /// Whether f is 0 off an affine subspace.
  [[nodiscard]] bool has_exact_directions() const { return spread_.has_exact(); }
  [[nodiscard]] Box<T, Size> domain() const { return Box<T, Size>::everywhere(size()); }
  [[nodiscard]] const Point& mode() const { return mean_; }

  /// S, such that the possible points are m + S z + N w, and there log f = -|z|^2 / 2. The columns
  /// of S and N are independent, but for those that are 0.
  [[nodiscard]] Square covariance_root() const {
    return scaled(spread_.basis, [&](Index j) {
      return spread_.is_proper(j) ? detail::sqrt_of(spread_.variances[j]) : T(0);
    });
  }

  /// N, whose columns span the directions along which f is constant.
  [[nodiscard]] Square unknown_directions() const {
    return scaled(spread_.basis, [&](Index j) { return T(spread_.is_unknown(j) ? 1 : 0); });
  }

  /// Throws if some direction is unknown.
  [[nodiscard]] Square covariance() const {
    if (rank() < size()) {
      detail::bad_value("MultivariateNormal::covariance", "precision has rank ", rank(),
                        "; expected ", size());
    }
    return weighted_gram(spread_.basis, spread_.variances);
  }

  /// Throws if some direction is known exactly, as do its root and the gradients.
  [[nodiscard]] Square precision() const {
    return weighted_gram(dual_basis(), source_precisions());
  }

  /// R with P = R R^T, so that log f = -|R^T (x - m)|^2 / 2.
  [[nodiscard]] Square precision_root() const {
    const Point precisions = source_precisions();
    return scaled(dual_basis(), [&](Index j) {
      return spread_.is_proper(j) ? detail::sqrt_of(precisions[j]) : T(0);
    });
  }

  template <class Derived>
  [[nodiscard]] T operator()(const Eigen::MatrixBase<Derived>& x) const {
    return detail::exp_of(log(x));
  }

  /// A point that meets exact knowledge to within rounding counts as meeting it.
  template <class Derived>
  [[nodiscard]] T log(const Eigen::MatrixBase<Derived>& x) const {
    return T(0) - spread_.squared_distance(checked(x), mean_) / T(2);
  }

  template <class Derived>
  [[nodiscard]] Point log_gradient(const Eigen::MatrixBase<Derived>& x) const {
    return -pull(checked(x) - mean_);
  }

  template <class Derived>
  [[nodiscard]] ParameterGradient log_parameter_gradient(
      const Eigen::MatrixBase<Derived>& x) const {
    const Point offset = checked(x) - mean_;
    return {pull(offset), detail::gram(offset) * T(-0.5)};
  }

  /// Exact knowledge stays exact at any weight above 0.
  [[nodiscard]] MultivariateNormal power(const T& weight) const {
    if (weight == T(0)) return {mean_, ignorance(size()).spread_};
    Spread result = spread_;
    for (Index j = 0; j < size(); ++j) {
      if (spread_.is_proper(j)) result.variances[j] /= weight;
    }
    // A variance that has overflowed is now an unknown direction.
    if (result.rank() < rank()) result = detail::spread_of_sources(result.basis, result.variances);
    return {mean_, std::move(result)};
  }

  /// Throws if the two have exact knowledge that differs.
  template <int OtherSize>
  [[nodiscard]] Normalised<MultivariateNormal> times(
      const MultivariateNormal<T, OtherSize>& other) const {
    const MultivariateNormal& g = matched("product", other);
    if (is_ignorant()) return {g, T(0)};
    if (g.is_ignorant()) return {*this, T(0)};
    auto both = detail::condition<T, Size, Size>(mean_, spread_, Square::Identity(size(), size()),
                                                 g.spread_, g.mean_);
    if (both.squared_distance == detail::infinity<T>() && g.has_exact_directions())
      detail::total_conflict("product");
    return {{std::move(both.mean), std::move(both.spread)}, T(0) - both.squared_distance / T(2)};
  }

  /// Finite when f is at least as sharp as g in every direction, and g does not slope along those
  /// in which they are equally sharp; both are judged to within rounding.
  template <int OtherSize>
  [[nodiscard]] Supremum<T, Point> max_log_ratio(
      const MultivariateNormal<T, OtherSize>& other) const {
    const MultivariateNormal& g = matched("max_divergence", other);
    const auto peak = detail::NormalRatio<T, Size>::peak(mean_, spread_, g.mean_, g.spread_);
    if (!peak) return {};
    return {peak->value, peak->point};
  }

 private:
  using Spread = detail::Spread<T, Size>;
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
      return MultivariateNormal(g.mean(), Spread{g.spread().basis, g.spread().variances});
    }
  }

  template <class Derived>
  [[nodiscard]] Point checked(const Eigen::MatrixBase<Derived>& x) const {
    detail::check_size(name, "x", x.size(), size());
    Point point = x;
    detail::check_each_finite(name, "x", point);
    return point;
  }

  template <class Factor>
  static Square scaled(Square columns, const Factor& factor) {
    for (Index j = 0; j < columns.cols(); ++j) columns.col(j) *= factor(j);
    return columns;
  }

  /// columns diag(weights) columns^T, exactly symmetric.
  static Square weighted_gram(const Square& columns, const Point& weights) {
    const Square weighted = scaled(columns, [&](Index j) { return weights[j]; });
    Square result = weighted.lazyProduct(columns.transpose());
    for (Index j = 0; j < result.cols(); ++j) {
      for (Index i = 0; i < j; ++i) result(i, j) = result(j, i);
    }
    return result;
  }

  /// Its columns read the sources from x - m.
  [[nodiscard]] Square dual_basis() const {
    Square dual = spread_.basis;
    for (Index i = 0; i < size(); ++i) dual.row(i) = spread_.sources(Point::Unit(size(), i));
    return dual;
  }

  [[nodiscard]] Point source_precisions() const {
    Point precisions = Point::Zero(size());
    for (Index j = 0; j < size(); ++j) {
      if (!spread_.is_unknown(j)) precisions[j] = T(1) / spread_.variances[j];
      if (!detail::is_finite(precisions[j])) {
        detail::bad_value(name, "a direction is known exactly; expected a finite precision");
      }
    }
    return precisions;
  }

  /// P offset
  [[nodiscard]] Point pull(const Point& offset) const {
    return spread_.transposed_sources(spread_.sources(offset).cwiseProduct(source_precisions()));
  }

  Point mean_;
  Spread spread_;
};

template <class Centre, class Precision>
MultivariateNormal(const Eigen::MatrixBase<Centre>&, const Eigen::EigenBase<Precision>&)
    -> MultivariateNormal<typename Centre::Scalar, Centre::SizeAtCompileTime>;

}  // namespace possibility
