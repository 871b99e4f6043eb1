#pragma once

#include <possibility/detail/check.hpp>

namespace possibility::detail {

/// Cholesky's factorisation with complete pivoting and no square roots, of a symmetric matrix M
/// that may be singular. Eigen's LDLT does not reveal the rank, as it picks pivots before updating
/// them. Here they are also measured against a scale for each variable, so that the rank does not
/// depend on units.
template <Real T, int Size>
class Semidefinite {
 public:
  using Square = Matrix<T, Size>;
  Square basis;             ///< M = basis diag(weights) basis^T; unit triangular, up to its order
  Vector<T, Size> weights;  ///< positive, or 0 for a variable that was not a pivot
  Index rank = 0;

  /// A bound on the rounding errors of scaled pivots.
  static T rounding(Index size) { return from_count<T>(8 * size) * epsilon<T>(); }
  /// The same for what is computed from the factors, whose errors are larger.
  static T derived_rounding(Index size) { return T(16) * rounding(size); }

  /// `scale` bounds the terms that were summed to make M's diagonal. A pivot counts as 0 unless it
  /// exceeds `tolerance` times its scale.
  Semidefinite(Square m, Vector<T, Size> scale, const T& tolerance)
      : basis(Square::Identity(m.rows(), m.rows())),
        weights(Vector<T, Size>::Zero(m.rows())),
        rest_(std::move(m)),
        scale_(std::move(scale)),
        order_(Vector<Index, Size>::Zero(scale_.size())) {
    for (Index p = 0; (p = next_pivot(tolerance)) >= 0;) eliminate(p);
  }

  /// Whether all that the pivots left of M is within `tolerance` of 0, relative to the scale.
  [[nodiscard]] bool is_semidefinite(const T& tolerance) const {
    for (Index j = 0; j < size(); ++j) {
      if (weights[j] > T(0)) continue;
      for (Index i = j; i < size(); ++i) {
        if (!(abs_of(rest_(i, j)) <= tolerance * unit(i) * unit(j))) return false;
      }
    }
    return true;
  }

  /// The transposed inverse of `basis`. Its columns of weight 0 span the null space of M.
  [[nodiscard]] Square dual_basis() const {
    Square dual = Square::Identity(size(), size());
    for (Index step = 0; step < rank; ++step) {
      const Index p = order_[step];
      for (Index j = 0; j < size(); ++j) {
        if (j != p && !is_plain_zero(basis(j, p))) dual.col(j) -= dual.col(p) * basis(j, p);
      }
    }
    for (Index j = 0; j < size(); ++j) {
      if (weights[j] > T(0)) continue;
      // A rounding error here would make a known direction look free.
      for (Index i = 0; i < size(); ++i) {
        if (abs_of(dual(i, j)) * unit(i) < derived_rounding(size()) * unit(j)) dual(i, j) = T(0);
      }
    }
    return dual;
  }

 private:
  [[nodiscard]] Index size() const { return weights.size(); }
  [[nodiscard]] T unit(Index i) const { return sqrt_of(scale_[i]); }
  /// An autodiff scalar of value 0 may still have a derivative.
  static bool is_plain_zero(const T& x) { return std::floating_point<T> && x == T(0); }

  [[nodiscard]] Index next_pivot(T best) const {
    Index pivot = -1;
    for (Index i = 0; i < size(); ++i) {
      if (!(rest_(i, i) > best * scale_[i])) continue;
      best = rest_(i, i) / scale_[i];
      pivot = i;
    }
    return pivot;
  }

  void eliminate(Index p) {
    const Vector<T, Size> column = rest_.col(p);
    weights[p] = column[p];
    order_[rank++] = p;
    basis.col(p) = column / column[p];  // Its 1 clears row p of the rest.
    for (Index j = 0; j < size(); ++j) {
      if (!is_plain_zero(column[j])) rest_.col(j) -= basis.col(p) * column[j];
    }
    rest_.col(p).setZero();
  }

  Square rest_;
  Vector<T, Size> scale_;
  Vector<Index, Size> order_;
};

/// a a^T
template <Real T, int Rows, int Cols>
Matrix<T, Rows> gram(const Matrix<T, Rows, Cols>& a) {
  return a.lazyProduct(a.transpose());
}

/// A quick test, which is false if in doubt.
template <Real T, int Rows, int Cols>
bool has_independent_rows(const Matrix<T, Rows, Cols>& a) {
  const Index rows = a.rows();
  if (rows > a.cols()) return false;
  Matrix<T, Rows> m = gram(a);
  const Vector<T, Rows> least_pivots = m.diagonal() * sqrt_of(sqrt_of(epsilon<T>()));
  for (Index p = 0; p < rows; ++p) {
    if (!(m(p, p) > least_pivots[p])) return false;
    for (Index j = p + 1; j < rows; ++j) {
      const T slope = m(j, p) / m(p, p);
      for (Index i = j; i < rows; ++i) m(i, j) -= slope * m(i, p);
    }
  }
  return true;
}

/// A user's matrix, checked for its shape and for finite entries.
template <Real T, int Rows, int Cols, class Derived>
Matrix<T, Rows, Cols> checked_matrix(const char* where, const char* name,
                                     const Eigen::EigenBase<Derived>& given) {
  check_dimension<Rows>(where, "the number of rows", given.rows());
  check_dimension<Cols>(where, "the number of columns", given.cols());
  Matrix<T, Rows, Cols> m = given.derived();
  check_each_finite(where, name, m);
  return m;
}

/// How far a user's matrix may be from symmetric and semi-definite, relative to its diagonal. It
/// leaves room for a matrix that was itself computed, such as an inverse.
template <Real T>
T matrix_slack() {
  return sqrt_of(epsilon<T>());
}

/// A user's precision or covariance, checked and made exactly symmetric.
template <Real T, int Size, class Derived>
Matrix<T, Size> checked_symmetric(const char* where, const char* name,
                                  const Eigen::EigenBase<Derived>& given, Index size) {
  check_shape(where, name, given, size, size);
  Matrix<T, Size> m = checked_matrix<T, Size, Size>(where, name, given);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < j; ++i) {
      const T gap = m(j, i) - m(i, j);
      if (gap != T(0) &&
          abs_of(gap) > matrix_slack<T>() * sqrt_of(abs_of(m(i, i))) * sqrt_of(abs_of(m(j, j)))) {
        bad_value(where, name, '[', i, ", ", j, "] is ", m(i, j), " and its mirror is ", m(j, i),
                  "; expected a symmetric matrix");
      }
      m(j, i) = m(i, j) += gap / T(2);
    }
  }
  return m;
}

/// The factors of a user's symmetric matrix, checked to be semi-definite.
template <Real T, int Size>
Semidefinite<T, Size> checked_factors(const char* where, const char* name, const Matrix<T, Size>& m,
                                      const T& tolerance) {
  Semidefinite<T, Size> factors(m, m.diagonal().cwiseAbs(), tolerance);
  if (!factors.is_semidefinite(matrix_slack<T>())) {
    bad_value(where, name, " has a negative eigenvalue; expected it positive semi-definite");
  }
  return factors;
}

}  // namespace possibility::detail
