#pragma once

#include <possibility/detail/spread.hpp>
#include <possibility/detail/wide.hpp>

namespace possibility::detail {

/// Quantities that are linear in independent sources: a row for each quantity, and a column for
/// each source. An entry carries its magnitude, the size of the largest term that went into it.
///
/// The entries are wide, so that they keep the digits of T when they cancel.
///
/// It lives in its caller's storage, so that it is compiled once for all sizes.
template <Real T>
class SourceArray {
 public:
  using W = Wide<T>;

  static constexpr Index storage_size(Index rows, Index cols) { return (rows + 1) * cols; }
  static constexpr Index wide_storage_size(Index rows, Index cols) { return rows * cols; }

  SourceArray(T* storage, W* wide_storage, Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        weights_(storage),
        entries_(wide_storage),
        magnitudes_(weights_ + cols) {
    std::fill_n(wide_storage, wide_storage_size(rows, cols), W(0));
    std::fill_n(storage, storage_size(rows, cols), T(0));
  }

  /// Puts the basis of a spread at (row, col), and gives its variances to those columns.
  template <Real Given, int Size>
  void place(Index row, Index col, const Spread<Given, Size>& spread) {
    for (Index k = 0; k < spread.size(); ++k) {
      weights_[col + k] = static_cast<T>(spread.variances[k]);
      for (Index i = 0; i < spread.size(); ++i) {
        entry(row + i, col + k) = spread.basis(i, k);
        magnitude(row + i, col + k) = size_of<T>(spread.basis(i, k));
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
        if (std::floating_point<T> && size == T(0)) continue;
        for (Index i = 0; i < a.rows(); ++i) {
          entry(row + i, col + k) += W(a(i, j)) * spread.basis(j, k);
          raise(row + i, col + k, abs_of(a(i, j)) * size);
        }
      }
    }
  }

  /// Makes unknown any of the first `count` sources that could overflow the variance of a row.
  void forget_overflowing_sources(Index count) {
    const T limit = T((std::numeric_limits<T>::max)()) / from_count<T>(cols_);
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i < rows_ && is_proper(k); ++i) {
        if (entry(i, k) * weights_[k] * entry(i, k) > limit) weights_[k] = infinity<T>();
      }
    }
  }

  /// For entries that were rounded in proportion to their whole row, as a Cholesky factor's are.
  void widen_magnitudes() {
    for (Index i = 0; i < rows_; ++i) {
      const T deviation = sqrt_of(static_cast<T>(finite_variance(i)));
      for (Index k = 0; k < cols_; ++k) {
        if (is_proper(k)) raise(i, k, deviation / sqrt_of(weights_[k]));
      }
    }
  }

  /// Subtracts `scale` times row `source` from row i, given that the columns before `col` cancel.
  void subtract_row(Index i, Index source, const W& scale, Index col) {
    for (Index k = 0; k < col; ++k) clear(i, k);
    for (Index k = col; k < cols_; ++k) {
      subtract(i, k, scale * entry(source, k));
      raise(i, k, size_of<T>(scale) * magnitude(source, k));
    }
  }

 protected:
  W& entry(Index i, Index k) { return entries_[i * cols_ + k]; }
  T& magnitude(Index i, Index k) { return magnitudes_[i * cols_ + k]; }
  void clear(Index i, Index k) { entry(i, k) = magnitude(i, k) = T(0); }
  void raise(Index i, Index k, const T& size) { magnitude(i, k) = larger(magnitude(i, k), size); }
  [[nodiscard]] bool is_unknown(Index k) const { return weights_[k] == infinity<T>(); }
  [[nodiscard]] bool is_proper(Index k) const { return weights_[k] > T(0) && !is_unknown(k); }

  /// A difference within the rounding of its terms is 0. Otherwise that error, times the variance
  /// of a vague source, could swamp what is known well.
  void subtract(Index i, Index k, const W& term) {
    const W rest = entry(i, k) - term;
    const bool is_noise = std::floating_point<T> && abs_of(rest) <= epsilon<W>() * abs_of(term);
    entry(i, k) = is_noise ? W(0) : rest;
  }

  template <Real Value>
  Value weighted_squares(const Value* row) const {
    Value sum(0);
    for (Index k = 0; k < cols_; ++k) {
      if (!is_unknown(k)) sum += row[k] * weights_[k] * row[k];
    }
    return sum;
  }

  W finite_variance(Index i) {
    W sum = weighted_squares(&entry(i, 0));
    if (!is_finite(static_cast<T>(sum))) normal_overflow();
    return sum;
  }

  Index rows_;
  Index cols_;
  T* weights_;  ///< the variances of the sources

 private:
  W* entries_;  ///< row by row, as are the magnitudes
  T* magnitudes_;
};

}  // namespace possibility::detail
