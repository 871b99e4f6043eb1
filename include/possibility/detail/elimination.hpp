#pragma once

#include <possibility/detail/source_array.hpp>

namespace possibility::detail {

/// Brings a `SourceArray` to the form of a `Spread`, whatever the variances of its sources.
///
/// Unknown sources are removed by Gauss-Jordan elimination, and the others by weighted
/// Gram-Schmidt. Ranks are decided by comparing entries with their magnitudes, so they depend
/// neither on units nor on how vague a source is.
template <Real T>
class Elimination : public SourceArray<T> {
  using Array = SourceArray<T>;

 public:
  static constexpr Index storage_size(Index rows, Index cols) {
    return Array::storage_size(rows, cols) + rows * (rows + 3) + cols;
  }

  Elimination(T* storage, Index rows, Index cols)
      : Array(storage, rows, cols),
        factor_(storage + Array::storage_size(rows, cols)),
        variances_(factor_ + rows * rows),
        scales_(variances_ + rows),
        is_settled_(scales_ + rows),
        pivots_(is_settled_ + rows) {
    std::fill(factor_, pivots_ + cols, T(0));
  }

  /// At most `count` combinations of the first `rows` rows can be exact, as the caller knows from
  /// the ranks of its matrices. No more are taken for exact, however far they cancel.
  void allow_exact(Index count, Index rows) {
    exact_rows_left_ = count;
    judged_rows_ = rows;
  }

  /// Gives each of `count` rows a new source, and expresses all later rows in those. Blocks are
  /// taken from the top down, and each is then a `Spread`, given the blocks above it.
  void eliminate(Index first, Index count) {
    const Index end = first + count;
    const auto reassess = [&] {
      measure_scales(first);
      drop_rounding_errors(first);
    };
    if (first == 0) reassess();
    while (eliminate_unknown(first, end)) reassess();
    for (Index i = first; i < end; ++i) {
      if (variances_[i] != infinity<T>()) eliminate_finite(i);
    }
  }

  /// The coefficient of new source j in row i.
  [[nodiscard]] const T& factor(Index i, Index j) const { return factor_[i + j * rows_]; }
  [[nodiscard]] const T& variance(Index j) const { return variances_[j]; }

  template <int Rows, int Cols>
  [[nodiscard]] Matrix<T, Rows, Cols> factors(Index row, Index col, Index rows, Index cols) const {
    Matrix<T, Rows, Cols> block;
    block.resize(rows, cols);
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) block(i, j) = factor(row + i, col + j);
    }
    return block;
  }

  /// Eliminates a block, and returns it.
  template <int Size>
  [[nodiscard]] Spread<T, Size> spread(Index first, Index count) {
    eliminate(first, count);
    return {factors<Size, Size>(first, first, count, count),
            Eigen::Map<const Vector<T, Size>>(variances_ + first, count)};
  }

 private:
  using Array::cols_, Array::rows_, Array::weights_;
  using Array::entry, Array::magnitude, Array::raise, Array::subtract;
  using Array::finite_variance, Array::is_proper, Array::is_unknown, Array::weighted_squares;

  T& new_factor(Index i, Index j) { return factor_[i + j * rows_]; }

  /// Any trace of an unknown source makes a row unknown, so those entries are judged one by one.
  /// The others are judged together: a row is exact if all of them have cancelled.
  void drop_rounding_errors(Index first) {
    for (Index k = 0; k < cols_; ++k) {
      for (Index i = first; is_unknown(k) && i < rows_; ++i)
        drop_if_within<T>(entry(i, k), tolerance_ * magnitude(i, k));
    }
    for (Index i = first; i < judged_rows_ && exact_rows_left_ > 0; ++i) {
      if (is_settled_[i] != T(0) || !has_cancelled(i)) continue;
      for (Index k = 0; k < cols_; ++k) {
        if (is_proper(k)) drop_if_within(entry(i, k), infinity<T>());
        magnitude(i, k) = T(0);
      }
      is_settled_[i] = T(1);
      --exact_rows_left_;
    }
  }

  void measure_scales(Index first) {
    for (Index i = first; i < judged_rows_ && exact_rows_left_ > 0; ++i)
      scales_[i] = weighted_squares(&magnitude(i, 0));
  }

  /// After a pivot that has itself nearly cancelled, the magnitudes allow almost anything. So the
  /// row's variance must also be too small to show beside its terms.
  bool has_cancelled(Index i) {
    for (Index k = 0; k < cols_; ++k) {
      if (weights_[k] > T(0) && abs_of(entry(i, k)) > tolerance_ * magnitude(i, k)) return false;
    }
    return finite_variance(i) <= epsilon<T>() * scales_[i];
  }

  struct Pivot {
    Index row = -1;
    Index col = -1;
  };

  /// The entry of an unknown source that is largest against the deviation of its row, so that
  /// eliminating it at most doubles the deviation of any other.
  Pivot unknown_pivot(Index first, Index end) {
    Pivot best;
    T best_ratio = infinity<T>(), best_size(0);
    for (Index i = first; i < end; ++i) {
      Index col = -1;
      T size(0);
      for (Index k = 0; k < cols_; ++k) {
        if (!is_unknown(k) || !(abs_of(entry(i, k)) > size)) continue;
        size = abs_of(entry(i, k));
        col = k;
      }
      if (col < 0) continue;
      const T ratio = sqrt_of(finite_variance(i)) / size;
      if (ratio < best_ratio || (ratio == best_ratio && size > best_size)) {
        best = {i, col};
        best_ratio = ratio;
        best_size = size;
      }
    }
    return best;
  }

  /// Makes one row of the block an unknown source, if any depends on one.
  bool eliminate_unknown(Index first, Index end) {
    const auto [p, c] = unknown_pivot(first, end);
    if (p < 0) return false;
    const T pivot = entry(p, c);
    for (Index i = first; i < rows_; ++i) {
      if (i == p) continue;
      const T slope = entry(i, c) / pivot;
      if (!is_finite(slope)) normal_overflow();
      const T slope_magnitude =
          larger<T>(magnitude(i, c), abs_of(slope) * magnitude(p, c)) / abs_of(pivot);
      for (Index k = 0; k < cols_; ++k) {
        subtract(i, k, slope * entry(p, k));
        raise(i, k,
              larger<T>(abs_of(slope) * magnitude(p, k), slope_magnitude * abs_of(entry(p, k))));
      }
      entry(i, c) = T(0);
      new_factor(i, p) = slope;
    }
    new_factor(p, p) = T(1);
    // Clears row p in the block's earlier unknown sources.
    for (Index j = first; j < end; ++j) {
      if (variances_[j] != infinity<T>()) continue;
      const T overlap = factor(p, j);
      for (Index i = first; i < rows_; ++i) {
        const T term = overlap * factor(i, p);
        drop_if_within<T>(new_factor(i, j) -= term, tolerance_ * abs_of(term));
      }
    }
    for (Index k = 0; k < cols_; ++k) entry(p, k) = magnitude(p, k) = T(0);
    variances_[p] = infinity<T>();
    is_settled_[p] = T(1);
    weights_[c] = T(0);
    return true;
  }

  /// What is left of a row that has mostly cancelled still holds rounding errors along the earlier
  /// rows, and with vague sources they can exceed its true variance. A second regression removes
  /// them.
  void reorthogonalise(Index p) {
    const T rest = finite_variance(p);
    for (Index j = 0; j < p; ++j) {
      if (variances_[j] == infinity<T>()) continue;
      const T explained = factor(p, j) * variances_[j] * factor(p, j);
      if (!(explained > T(cancellation_ratio) * rest)) continue;
      T covariance(0);
      for (Index k = 0; k < cols_; ++k) {
        if (!is_unknown(k)) covariance += entry(p, k) * weights_[k] * entry(j, k);
      }
      const T slope = covariance / variances_[j];
      for (Index k = 0; k < cols_; ++k) subtract(p, k, slope * entry(j, k));
      new_factor(p, j) += slope;
    }
  }

  /// Regresses the later rows on row p.
  void eliminate_finite(Index p) {
    new_factor(p, p) = T(1);
    reorthogonalise(p);
    const T total = finite_variance(p);
    if (total < least_variance<T>()) return;
    variances_[p] = total;
    Index used = 0;
    for (Index k = 0; k < cols_; ++k) {
      pivots_[k] = is_unknown(k) ? T(0) : T(entry(p, k) * weights_[k]);
      if (!std::floating_point<T> || magnitude(p, k) > T(0)) used = k + 1;
      if (is_unknown(k)) magnitude(p, k) = T(0);
    }
    for (Index i = p + 1; i < rows_; ++i) {
      T covariance(0), largest_term(0);
      for (Index k = 0; k < used; ++k) covariance += entry(i, k) * pivots_[k];
      const T slope = covariance / total;
      for (Index k = 0; k < used; ++k) {
        raise(i, k, abs_of(slope) * magnitude(p, k));
        largest_term = larger<T>(largest_term, magnitude(i, k) * abs_of(pivots_[k]));
      }
      const T slope_magnitude = largest_term / total;
      for (Index k = 0; k < used; ++k) {
        subtract(i, k, slope * entry(p, k));
        raise(i, k, slope_magnitude * abs_of(entry(p, k)));
      }
      new_factor(i, p) = slope;
    }
    drop_rounding_errors(p + 1);
  }

  T* factor_;      ///< column by column
  T* variances_;   ///< of the new sources
  T* scales_;      ///< the variance that each row would have if nothing in it cancelled
  T* is_settled_;  ///< 1 for a row that has been found exact or unknown
  T* pivots_;      ///< the pivot row times the weights
  Index judged_rows_ = 0;
  Index exact_rows_left_ = 0;
  T tolerance_ = rank_tolerance<T>();
};

/// An `Elimination` with its storage.
template <Real T, int Rows, int Cols>
class EliminationOf {
  static constexpr bool is_fixed = Rows != Eigen::Dynamic && Cols != Eigen::Dynamic;
  Buffer<T, is_fixed ? static_cast<int>(Elimination<T>::storage_size(Rows, Cols)) : Eigen::Dynamic>
      storage_;
  Elimination<T> elimination_;

 public:
  EliminationOf(Index rows, Index cols)
      : storage_(Elimination<T>::storage_size(rows, cols)),
        elimination_(storage_.data(), rows, cols) {}
  EliminationOf(const EliminationOf&) = delete;
  EliminationOf& operator=(const EliminationOf&) = delete;

  Elimination<T>& operator*() { return elimination_; }
  Elimination<T>* operator->() { return &elimination_; }
};

}  // namespace possibility::detail
