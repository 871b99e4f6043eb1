#pragma once

#include <possibility/detail/spread.hpp>

namespace possibility::detail {

/// Quantities that are linear in independent sources: a row for each quantity, and a column for
/// each source. An entry carries its magnitude, the size of the largest term that went into it.
///
/// It lives in its caller's storage, so that it is compiled once for all sizes.
template <Real T>
class SourceArray {
 public:
  static constexpr Index storage_size(Index rows, Index cols) { return (2 * rows + 1) * cols; }

  SourceArray(T* storage, Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        weights_(storage),
        entries_(weights_ + cols),
        magnitudes_(entries_ + rows * cols) {
    std::fill_n(storage, storage_size(rows, cols), T(0));
  }

  /// Puts the basis of a spread at (row, col), and gives its variances to those columns.
  template <int Size>
  void place(Index row, Index col, const Spread<T, Size>& spread) {
    for (Index k = 0; k < spread.size(); ++k) {
      weights_[col + k] = spread.variances[k];
      for (Index i = 0; i < spread.size(); ++i) {
        entry(row + i, col + k) = spread.basis(i, k);
        magnitude(row + i, col + k) = abs_of(spread.basis(i, k));
      }
    }
  }

  /// The same for `a` times the basis.
  template <int Rows, int Size>
  void place(Index row, Index col, const Matrix<T, Rows, Size>& a, const Spread<T, Size>& spread) {
    for (Index k = 0; k < spread.size(); ++k) weights_[col + k] = spread.variances[k];
    const bool has_exact = spread.has_exact();
    for (Index j = 0; j < spread.size(); ++j) {
      for (Index k = 0; k < spread.size(); ++k) {
        // The wider magnitudes serve to recognise the spread's own exact relations.
        const bool is_rounded = has_exact && k < j && spread.is_proper(k);
        const T size = is_rounded ? spread.entry_magnitude(j, k) : abs_of(spread.basis(j, k));
        for (Index i = 0; i < a.rows(); ++i) {
          entry(row + i, col + k) += a(i, j) * spread.basis(j, k);
          raise(row + i, col + k, abs_of(a(i, j)) * size);
        }
      }
    }
  }

  /// For entries that were rounded in proportion to their whole row, as a Cholesky factor's are.
  void widen_magnitudes() {
    for (Index i = 0; i < rows_; ++i) {
      const T deviation = sqrt_of(finite_variance(i));
      for (Index k = 0; k < cols_; ++k) {
        if (is_proper(k)) raise(i, k, deviation / sqrt_of(weights_[k]));
      }
    }
  }

  /// Subtracts `scale` times row `source` from row i, given that the columns before `col` cancel.
  void subtract_row(Index i, Index source, const T& scale, Index col) {
    for (Index k = 0; k < col; ++k) entry(i, k) = magnitude(i, k) = T(0);
    for (Index k = col; k < cols_; ++k) {
      subtract(i, k, scale * entry(source, k));
      raise(i, k, abs_of(scale) * magnitude(source, k));
    }
  }

 protected:
  T& entry(Index i, Index k) { return entries_[i * cols_ + k]; }
  T& magnitude(Index i, Index k) { return magnitudes_[i * cols_ + k]; }
  void raise(Index i, Index k, const T& size) { magnitude(i, k) = larger(magnitude(i, k), size); }
  [[nodiscard]] bool is_unknown(Index k) const { return weights_[k] == infinity<T>(); }
  [[nodiscard]] bool is_proper(Index k) const { return weights_[k] > T(0) && !is_unknown(k); }

  /// A difference within the rounding of its terms is 0. Otherwise that error, times the variance
  /// of a vague source, could swamp what is known well.
  void subtract(Index i, Index k, const T& term) {
    entry(i, k) -= term;
    if constexpr (std::floating_point<T>) {
      entry(i, k) = abs_of(entry(i, k)) <= epsilon<T>() * abs_of(term) ? T(0) : entry(i, k);
    }
  }

  T weighted_squares(const T* row) const {
    T sum(0);
    for (Index k = 0; k < cols_; ++k) {
      if (!is_unknown(k)) sum += row[k] * weights_[k] * row[k];
    }
    return sum;
  }

  T finite_variance(Index i) {
    const T sum = weighted_squares(&entry(i, 0));
    if (!is_finite(sum)) normal_overflow();
    return sum;
  }

  Index rows_;
  Index cols_;
  T* weights_;  ///< the variances of the sources

 private:
  T* entries_;  ///< row by row, as are the magnitudes
  T* magnitudes_;
};

}  // namespace possibility::detail
