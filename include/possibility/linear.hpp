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
        noise_(Matrix<T, Rows>::Zero(matrix.rows(), matrix.rows())) {}

  template <class Derived>
  [[nodiscard]] Linear with_offset(const Eigen::MatrixBase<Derived>& offset) const {
    detail::check_shape("Linear", "offset", offset, matrix_.rows(), 1);
    Linear result = *this;
    result.offset_ = detail::checked_matrix<T, Rows, 1>("Linear", "offset", offset);
    return result;
  }

  /// The noise is an independent normal possibility function. Its covariance may be singular.
  template <class Derived>
  [[nodiscard]] Linear with_noise(const Eigen::MatrixBase<Derived>& covariance) const {
    Linear result = *this;
    result.noise_ =
        detail::CheckedSemidefinite<T, Rows>("Linear", "noise", covariance, matrix_.rows()).matrix;
    return result;
  }

  [[nodiscard]] const Matrix<T, Rows, Cols>& matrix() const { return matrix_; }
  [[nodiscard]] const Vector<T, Rows>& offset() const { return offset_; }
  [[nodiscard]] const Matrix<T, Rows>& noise() const { return noise_; }

 private:
  Matrix<T, Rows, Cols> matrix_;
  Vector<T, Rows> offset_;
  Matrix<T, Rows> noise_;
};

template <class Derived>
Linear(const Eigen::MatrixBase<Derived>&)
    -> Linear<typename Derived::Scalar, Derived::RowsAtCompileTime, Derived::ColsAtCompileTime>;

/// The Kalman filter's prediction. What was unknown stays unknown wherever the map takes it. Throws
/// if the image is 0 off a subspace, which would take an infinite precision.
template <Real T, int Size, int Rows, int Cols>
MultivariateNormal<T, Rows> image(const MultivariateNormal<T, Size>& f,
                                  const Linear<T, Rows, Cols>& map) {
  using Square = Matrix<T, Rows>;
  using Wide = Matrix<T, Rows, Size>;
  const auto& a = map.matrix();
  detail::check_size("image", "the mean", f.size(), a.cols());
  const Square covariance =
      detail::gram(Wide(a.lazyProduct(f.factors().inverse_root))) + map.noise();

  // The columns of `known` span the combinations of outputs that no unknown direction reaches.
  const Wide reach = a.cwiseAbs().lazyProduct(f.factors().null.cwiseAbs());
  const detail::Semidefinite<T, Rows> unknown(detail::gram(Wide(a.lazyProduct(f.factors().null))),
                                              detail::gram(reach).diagonal());
  const Square& known = unknown.null;
  const auto congruent = [](const Square& m, const Square& basis) -> Square {
    return basis.transpose().lazyProduct(Square(m.lazyProduct(basis)));
  };
  const detail::Semidefinite<T, Rows> spread(
      congruent(covariance, known), congruent(covariance.cwiseAbs(), known.cwiseAbs()).diagonal());
  if (unknown.rank + spread.rank < a.rows()) {
    detail::bad_value("image", "the map reaches ", unknown.rank + spread.rank, " of ", a.rows(),
                      " dimensions; expected independent rows, or noise in the others");
  }
  return {Vector<T, Rows>(a.lazyProduct(f.mean()) + map.offset()),
          detail::gram(Square(known.lazyProduct(spread.inverse_root)))};
}

/// Of some distinct coordinates, in the order given.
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

/// Of coordinate k.
template <Real T, int Size>
Normal<T> marginal(const MultivariateNormal<T, Size>& f, Index k) {
  detail::check_index("marginal", "the coordinate", k, f.size());
  const auto& factors = f.factors();
  const bool known = (factors.null.row(k).array() == T(0)).all();
  return {f.mean()[k], known ? T(T(1) / factors.inverse_root.row(k).squaredNorm()) : T(0)};
}

}  // namespace possibility
