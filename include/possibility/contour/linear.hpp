#pragma once

// Valid contours for the coefficients of y = H x + normal noise. Needs Boost.Math
// (possibility::special).

#include <possibility/contour/measurements.hpp>
#include <possibility/linear_gaussian.hpp>

#include <Eigen/QR>

namespace possibility {

/// Linear regression: a vector y = H x + noise, whose entries are independent and normal, with one
/// unknown variance. The design H may have any shape and rank.
class LinearGaussianUnknownVariance {
 public:
  struct LeastSquares {
    /// Of x, as if the variance were its unbiased estimate.
    MultivariateNormal<double> function;
    Index degrees_of_freedom;
    /// Half the sum of squared residuals. It is 0, and `function` is total ignorance, if y is
    /// fitted to within rounding, and so shows nothing of the noise's size.
    double half_scatter;
  };

  explicit LinearGaussianUnknownVariance(Matrix<double> design) : design_(std::move(design)) {
    detail::check_at_least(name, "the number of rows", design_.rows(), 1);
    detail::check_at_least(name, "the number of columns", design_.cols(), 1);
    detail::check_each_finite(name, "H", design_);
    // With columns of length 1, the rank does not depend on their units.
    lengths_ = design_.colwise().stableNorm();
    lengths_ = (lengths_.array() > 0).select(lengths_, 1);
    qr_.setThreshold(detail::epsilon<double>() * static_cast<double>(design_.size()));
    qr_.compute(design_ * lengths_.cwiseInverse().asDiagonal());
  }

  [[nodiscard]] LeastSquares least_squares(const Vector<double>& y) const {
    detail::check_size(name, "y", y.size(), design_.rows());
    detail::check_each_finite(name, "y", y);
    const Index rank = qr_.rank(), freedom = y.size() - rank;
    const auto ignorance = MultivariateNormal<double>::ignorance(design_.cols());

    // Rotating the residuals of a first solution, and not y itself, spares the digits of small
    // noise on a large signal.
    const Vector<double> x = basic_solution(y), residuals = rotated(y - design_.lazyProduct(x));
    const double misfit = residuals.tail(freedom).stableNorm();
    const Vector<double> signal = design_.cwiseAbs().lazyProduct(x.cwiseAbs());
    if (misfit <= 2 * detail::epsilon<double>() * signal.stableNorm()) {
      return {ignorance, freedom, 0};
    }
    if (rank == 0) return {ignorance, freedom, misfit * misfit / 2};

    // The first `rank` rotated observations say all that y does about the independent columns.
    const double deviation = misfit / std::sqrt(static_cast<double>(freedom));
    const Index size = design_.cols();
    Matrix<double> h = Matrix<double>::Zero(rank, size);
    h.leftCols(rank) = qr_.matrixQR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>();
    const LinearGaussian<double> reduced(h / deviation, Matrix<double>::Identity(rank, rank));
    const auto change =
        update(ignorance, reduced, Vector<double>(residuals.head(rank) / deviation));
    return {image(change.function, Linear<double>(to_coefficients()).with_offset(x)), freedom,
            misfit * misfit / 2};
  }

 private:
  static constexpr const char* name = "LinearGaussianUnknownVariance";

  /// Q^T v
  [[nodiscard]] Vector<double> rotated(Vector<double> v) const {
    double workspace = 0;
    for (Index k = 0; k < qr_.rank(); ++k) {
      const Index rows = v.size() - k;
      v.tail(rows).applyHouseholderOnTheLeft(qr_.matrixQR().col(k).tail(rows - 1), qr_.hCoeffs()[k],
                                             &workspace);
    }
    return v;
  }

  /// The map to x from the coefficients of the independent columns, followed by those of the
  /// others, which are unknown. Each of those is offset by the columns that it is a combination of.
  [[nodiscard]] Matrix<double> to_coefficients() const {
    const Index rank = qr_.rank(), size = design_.cols();
    Matrix<double> map = Matrix<double>::Identity(size, size);
    for (Index j = rank; j < size; ++j) {
      Vector<double> shares = qr_.matrixQR().col(j).head(rank);
      qr_.matrixQR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solveInPlace(shares);
      // A share that is only rounding would make an estimable coefficient look unknown.
      const double rounding =
          qr_.threshold() * shares.cwiseAbs().sum() / std::abs(qr_.matrixQR()(rank - 1, rank - 1));
      map.col(j).head(rank) = (shares.array().abs() > rounding).select(-shares, 0);
    }
    return lengths_.cwiseInverse().asDiagonal() * (qr_.colsPermutation() * map);
  }

  /// The least-squares solution that is 0 for each column that depends on others.
  [[nodiscard]] Vector<double> basic_solution(const Vector<double>& y) const {
    const Index rank = qr_.rank();
    Vector<double> x = Vector<double>::Zero(design_.cols());
    x.head(rank) = rotated(y).head(rank);
    qr_.matrixQR()
        .topLeftCorner(rank, rank)
        .triangularView<Eigen::Upper>()
        .solveInPlace(x.head(rank));
    return (qr_.colsPermutation() * x).cwiseQuotient(lengths_);
  }

  Matrix<double> design_;
  Vector<double> lengths_;
  Eigen::ColPivHouseholderQR<Matrix<double>> qr_;
};

namespace detail {

/// A normal relative likelihood, and the degrees of freedom of its variance if that is an estimate.
template <Real T, int Size>
struct LinearFit {
  MultivariateNormal<T, Size> function;
  std::optional<Index> degrees_of_freedom{};

  [[nodiscard]] PivotalContour<MultivariateNormal<T, Size>> contour() const {
    // Neither an unknown direction nor an exact one has noise.
    const Index noisy = (function.covariance_root().array() != T(0)).colwise().any().count();
    return {function, NormalTail{noisy, degrees_of_freedom}};
  }

  [[nodiscard]] PivotalContour<Normal<T>> contour(Index k) const {
    return {marginal(function, k), NormalTail{1, degrees_of_freedom}};
  }

  template <class Derived>
  [[nodiscard]] PivotalContour<Normal<T>> contour(const Eigen::MatrixBase<Derived>& weights) const {
    check_size("valid_contour", "the contrast", weights.size(), function.size());
    const Linear<T, 1, Size> contrast(Matrix<T, 1, Size>(weights.reshaped(1, weights.size())));
    return LinearFit<T, 1>{image(function, contrast), degrees_of_freedom}.contour(0);
  }
};

}  // namespace detail

/// Of the whole vector x, by the chi-squared distribution. With an index k after `y` it is of x_k,
/// and with a vector c it is of the contrast c . x. What the design cannot estimate stays unknown.
/// As for `update`, `y` is one observation or a container.
template <Real T, int Rows, int Cols, class Data, class... Parameter>
auto valid_contour(const LinearGaussian<T, Rows, Cols>& model, const Data& y,
                   const Parameter&... parameter) {
  const auto ignorance = MultivariateNormal<T, Cols>::ignorance(model.matrix().cols());
  return detail::LinearFit<T, Cols>{update(ignorance, model, y).function}.contour(parameter...);
}

/// The same by Fisher's F and Student's t.
template <class... Parameter>
auto valid_contour(const LinearGaussianUnknownVariance& model, const Vector<double>& y,
                   const Parameter&... parameter) {
  const auto fit = model.least_squares(y);
  using Fit = detail::LinearFit<double, Eigen::Dynamic>;
  return Fit{fit.function, fit.degrees_of_freedom}.contour(parameter...);
}

/// Of the noise's variance.
inline PivotalContour<InverseGamma<double>> valid_contour(
    const LinearGaussianUnknownVariance& model, const Vector<double>& y, Variance /*parameter*/) {
  const auto fit = model.least_squares(y);
  return detail::variance_contour(fit.half_scatter, static_cast<double>(fit.degrees_of_freedom));
}

/// The supremum over the other coordinates. The cuts of all these marginals hold their coordinates
/// at once (Scheffe's intervals), so each is wider than that of the coordinate's own contour.
template <Real T, int Size>
PivotalContour<Normal<T>> marginal(const PivotalContour<MultivariateNormal<T, Size>>& f, Index k) {
  return {marginal(f.relative(), k), f.log_tail()};
}

}  // namespace possibility
