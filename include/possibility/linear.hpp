#pragma once

// Linear maps of a multivariate normal function, and its marginals.

#include <possibility/multivariate_normal.hpp>
#include <possibility/normal.hpp>

namespace possibility {

/// x -> A x + offset + noise, for a matrix A of any shape and rank. The offset is 0 and there is
/// no noise until they are given.
template <Real T, int Rows = Eigen::Dynamic, int Cols = Eigen::Dynamic>
class Linear {
 public:
  template <class Derived>
  explicit Linear(const Eigen::MatrixBase<Derived>& matrix)
      : matrix_(detail::checked_matrix<T, Rows, Cols>("Linear", "matrix", matrix)),
        offset_(Vector<T, Rows>::Zero(matrix.rows())),
        noise_(Matrix<T, Rows>::Zero(matrix.rows(), matrix.rows())),
        noise_spread_(detail::Spread<T, Rows>::uniform(matrix.rows(), T(0))) {}

  template <class Derived>
  [[nodiscard]] Linear with_offset(const Eigen::MatrixBase<Derived>& offset) const {
    detail::check_shape("Linear", "offset", offset, matrix_.rows(), 1);
    Linear result = *this;
    result.offset_ = detail::checked_matrix<T, Rows, 1>("Linear", "offset", offset);
    return result;
  }

  /// The noise is an independent normal possibility function. Its covariance may be singular.
  template <class Derived>
  [[nodiscard]] Linear with_noise(const Eigen::EigenBase<Derived>& covariance) const {
    Linear result = *this;
    result.noise_ =
        detail::checked_symmetric<T, Rows>("Linear", "noise", covariance, matrix_.rows());
    result.noise_spread_ = detail::spread_of_covariance("Linear", "noise", result.noise_);
    return result;
  }

  /// The same offset and noise with another matrix, which saves factorising the noise again.
  template <class Derived>
  [[nodiscard]] auto with_matrix(const Eigen::MatrixBase<Derived>& matrix) const {
    detail::check_shape("Linear", "matrix", matrix, matrix_.rows(), matrix.cols());
    Linear<T, Rows, Derived::ColsAtCompileTime> result(matrix);
    result.offset_ = offset_;
    result.noise_ = noise_;
    result.noise_spread_ = noise_spread_;
    return result;
  }

  [[nodiscard]] const Matrix<T, Rows, Cols>& matrix() const { return matrix_; }
  [[nodiscard]] const Vector<T, Rows>& offset() const { return offset_; }
  [[nodiscard]] const Matrix<T, Rows>& noise() const { return noise_; }
  [[nodiscard]] const detail::Spread<T, Rows>& noise_spread() const { return noise_spread_; }

 private:
  template <Real, int, int>
  friend class Linear;

  Matrix<T, Rows, Cols> matrix_;
  Vector<T, Rows> offset_;
  Matrix<T, Rows> noise_;
  detail::Spread<T, Rows> noise_spread_;
};

template <class Derived>
Linear(const Eigen::MatrixBase<Derived>&)
    -> Linear<typename Derived::Scalar, Derived::RowsAtCompileTime, Derived::ColsAtCompileTime>;

/// The Kalman filter's prediction. What was unknown stays unknown wherever the map takes it, and
/// the image is known exactly across any direction that neither the map nor the noise reaches.
template <Real T, int Size, int Rows, int Cols>
MultivariateNormal<T, Rows> image(const MultivariateNormal<T, Size>& f,
                                  const Linear<T, Rows, Cols>& map) {
  detail::check_size("image", "the mean", f.size(), map.matrix().cols());
  const Matrix<T, Rows, Size>& a = map.matrix();
  Vector<T, Rows> mean = detail::affine<T>(a, f.mean(), map.offset());
  if (detail::has_overflowed(mean)) [[unlikely]] {
    mean = detail::affine<T>(a, f.spread().without_unknown(f.mean()), map.offset());
    detail::check_no_overflow(mean);
  }
  return {std::move(mean), detail::image_spread(a, f.spread(), map.noise_spread())};
}

/// Of some coordinates, in the order given.
template <Real T, int Size, int Count>
MultivariateNormal<T, Count> marginal(const MultivariateNormal<T, Size>& f,
                                      const Vector<int, Count>& coordinates) {
  Matrix<T, Count, Size> pick = Matrix<T, Count, Size>::Zero(coordinates.size(), f.size());
  for (Index i = 0; i < coordinates.size(); ++i) {
    detail::check_index("marginal", "a coordinate", coordinates[i], f.size());
    pick(i, coordinates[i]) = T(1);
  }
  return image(f, Linear<T, Count, Size>(pick));
}

/// Of coordinate k. A `Normal` has a finite precision, so a coordinate that is known exactly gets
/// the least variance that T holds in full: 2.2e-308 in double.
template <Real T, int Size>
Normal<T> marginal(const MultivariateNormal<T, Size>& f, Index k) {
  detail::check_index("marginal", "the coordinate", k, f.size());
  const T variance = detail::larger(f.spread().variance(k), detail::least_variance<T>());
  return {f.mean()[k], detail::is_finite(variance) ? T(T(1) / variance) : T(0)};
}

}  // namespace possibility
