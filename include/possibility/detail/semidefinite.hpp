#pragma once

#include <possibility/detail/check.hpp>

namespace possibility::detail {

/// Cholesky's factorisation with complete pivoting, of a symmetric matrix M that may be singular.
/// Eigen's LDLT does not reveal the rank, as it picks pivots before updating them. Here they are
/// also measured against a scale for each variable, so that the rank does not depend on units.
///
/// The three factors are square, with columns of zeros to spare, so fixed sizes do not allocate.
template <Real T, int Size>
struct Semidefinite {
  using Square = Matrix<T, Size>;
  Square root;          ///< M = root root^T
  Square inverse_root;  ///< inverse_root inverse_root^T is a generalised inverse of M
  Square null;          ///< its columns span the null space
  Index rank = 0;
  T log_determinant{0};  ///< of the pivoted part, which is all of M at full rank
  T residual{0};         ///< the largest scaled entry that is left: small if M is semi-definite

  /// Scaled pivots up to this are rounding errors.
  static T tolerance(Index size) { return from_count<T>(8 * size) * epsilon<T>(); }
  /// The same for what is computed from the factors, whose errors are larger.
  static T derived_tolerance(Index size) { return T(16) * tolerance(size); }

  explicit Semidefinite(const Square& m) : Semidefinite(m, m.diagonal().cwiseAbs()) {}

  /// `scale` bounds the terms that were summed to make M's diagonal.
  Semidefinite(Square m, const Vector<T, Size>& scale)
      : root(Square::Zero(m.rows(), m.rows())),
        inverse_root(root),
        null(Square::Identity(m.rows(), m.rows())) {
    for (Index p = 0; (p = next_pivot(m, scale)) >= 0;) eliminate(m, p);
    const Index size = m.rows();
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < size; ++i) {
        const T row_unit = sqrt_of(scale[i]), column_unit = sqrt_of(scale[j]);
        const T left = abs_of(m(i, j));
        if (left > residual * row_unit * column_unit) residual = left / (row_unit * column_unit);
        // A rounding error here would make a known direction look free.
        if (abs_of(null(i, j)) * row_unit < derived_tolerance(size) * column_unit)
          null(i, j) = T(0);
      }
    }
  }

  /// An x with M x = b, for b in the range of M.
  [[nodiscard]] Vector<T, Size> solve(const Vector<T, Size>& b) const {
    const Vector<T, Size> half = inverse_root.transpose().lazyProduct(b);
    return inverse_root.lazyProduct(half);
  }

 private:
  static Index next_pivot(const Square& m, const Vector<T, Size>& scale) {
    Index pivot = -1;
    T best = tolerance(m.rows());
    for (Index i = 0; i < m.rows(); ++i) {
      if (!(m(i, i) > best * scale[i])) continue;
      best = m(i, i) / scale[i];
      pivot = i;
    }
    return pivot;
  }

  void eliminate(Square& m, Index p) {
    const T unit = sqrt_of(m(p, p));
    log_determinant += log_of(m(p, p));
    ++rank;
    root.col(p) = m.col(p) / unit;
    inverse_root.col(p) = null.col(p) / unit;
    for (Index j = 0; j < m.cols(); ++j) {
      if (root(j, p) == T(0) && std::floating_point<T>) continue;
      m.col(j) -= root.col(p) * root(j, p);
      null.col(j) -= inverse_root.col(p) * root(j, p);
    }
    m.row(p).setZero();
    m.col(p).setZero();
    null.col(p).setZero();
  }
};

/// a a^T
template <Real T, int Rows, int Cols>
Matrix<T, Rows> gram(const Matrix<T, Rows, Cols>& a) {
  return a.lazyProduct(a.transpose());
}

/// A user's matrix, checked for its shape and for finite entries.
template <Real T, int Rows, int Cols, class Derived>
Matrix<T, Rows, Cols> checked_matrix(const char* where, const char* name,
                                     const Eigen::MatrixBase<Derived>& given) {
  check_dimension<Rows>(where, "the number of rows", given.rows());
  check_dimension<Cols>(where, "the number of columns", given.cols());
  Matrix<T, Rows, Cols> m = given;
  check_each_finite(where, name, m);
  return m;
}

/// A user's precision or covariance, checked and made exactly symmetric. The tolerance leaves
/// room for a matrix that was itself computed, such as an inverse.
template <Real T, int Size>
struct CheckedSemidefinite {
  Matrix<T, Size> matrix;
  Semidefinite<T, Size> factors;

  template <class Derived>
  CheckedSemidefinite(const char* where, const char* name, const Eigen::MatrixBase<Derived>& m,
                      Index size)
      : matrix(symmetric(where, name, m, size)), factors(matrix) {
    if (!(factors.residual <= slack())) {
      bad_value(where, name, " has a negative eigenvalue; expected it positive semi-definite");
    }
  }

  void check_full_rank(const char* where, const char* name) const {
    if (factors.rank < matrix.rows()) {
      bad_value(where, name, " has rank ", factors.rank, "; expected ", matrix.rows());
    }
  }

 private:
  static T slack() { return sqrt_of(epsilon<T>()); }

  template <class Derived>
  static Matrix<T, Size> symmetric(const char* where, const char* name,
                                   const Eigen::MatrixBase<Derived>& given, Index size) {
    check_shape(where, name, given, size, size);
    Matrix<T, Size> m = checked_matrix<T, Size, Size>(where, name, given);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j; ++i) {
        const T gap = m(j, i) - m(i, j);
        if (abs_of(gap) > slack() * sqrt_of(abs_of(m(i, i))) * sqrt_of(abs_of(m(j, j)))) {
          bad_value(where, name, '[', i, ", ", j, "] is ", m(i, j), " and its mirror is ", m(j, i),
                    "; expected a symmetric matrix");
        }
        m(j, i) = m(i, j) += gap / T(2);
      }
    }
    return m;
  }
};

}  // namespace possibility::detail
