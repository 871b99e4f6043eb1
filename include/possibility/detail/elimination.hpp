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
  using W = Wide<T>;

  static constexpr Index storage_size(Index rows, Index cols) {
    return Array::storage_size(rows, cols) + 2 * (rows + cols);
  }
  static constexpr Index wide_storage_size(Index rows, Index cols) {
    return Array::wide_storage_size(rows, cols) + rows * (rows + 1) + cols;
  }

  Elimination(T* storage, W* wide_storage, Index rows, Index cols)
      : Array(storage, wide_storage, rows, cols),
        factor_(wide_storage + Array::wide_storage_size(rows, cols)),
        variances_(factor_ + rows * rows),
        pivots_(variances_ + rows),
        scales_(storage + Array::storage_size(rows, cols)),
        is_settled_(scales_ + rows),
        row_sizes_(is_settled_ + rows),
        pivot_sizes_(row_sizes_ + cols) {
    std::fill(factor_, pivots_ + cols, W(0));
    std::fill(scales_, pivot_sizes_ + cols, T(0));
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
    if (first == 0) reassess(first);
    while (eliminate_unknown(first, end)) reassess(first);
    for (Index i = first; i < end; ++i) {
      if (variances_[i] != infinity<T>()) eliminate_finite(i);
    }
  }

  /// Eliminates row p, a reading of the value `reading`, and returns whether it met a faint source.
  ///
  /// To solve for an unknown source that is seen only faintly gives it so vast a mean and deviation
  /// that their rounding errors swamp all later readings. It gets a vague finite variance instead,
  /// whose terms in the row dwarf both the rest of the row and the reading.
  bool eliminate_bounding_faint(Index p, const T& reading) {
    if (p == 0) reassess(p);
    const bool is_faint = bound_faint_source(p, reading);
    if (is_faint) reassess(p);
    eliminate(p, 1);
    return is_faint;
  }

  /// The coefficient of new source j in row i.
  [[nodiscard]] const W& factor(Index i, Index j) const { return factor_[i + j * rows_]; }
  [[nodiscard]] const W& variance(Index j) const { return variances_[j]; }

  template <int Rows, int Cols>
  [[nodiscard]] Matrix<T, Rows, Cols> factors(Index row, Index col, Index rows, Index cols) const {
    Matrix<T, Rows, Cols> block;
    block.resize(rows, cols);
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) block(i, j) = static_cast<T>(factor(row + i, col + j));
    }
    return block;
  }

  /// Eliminates a block, and returns it.
  template <int Size>
  [[nodiscard]] Spread<T, Size> spread(Index first, Index count) {
    eliminate(first, count);
    return {factors<Size, Size>(first, first, count, count),
            Eigen::Map<const Vector<W, Size>>(variances_ + first, count).template cast<T>()};
  }

 private:
  using Array::clear, Array::entry, Array::magnitude, Array::raise, Array::subtract;
  using Array::cols_, Array::rows_, Array::weights_;
  using Array::finite_variance, Array::is_proper, Array::is_unknown, Array::weighted_squares;

  W& new_factor(Index i, Index j) { return factor_[i + j * rows_]; }

  /// Any trace of an unknown source makes a row unknown, so those entries are judged one by one.
  /// The others are judged together: a row is exact if all of them have cancelled.
  void drop_rounding_errors(Index first) {
    for (Index k = 0; k < cols_; ++k) {
      for (Index i = first; is_unknown(k) && i < rows_; ++i)
        drop_if_within<W>(entry(i, k), tolerance_ * magnitude(i, k));
    }
    for (Index i = first; i < judged_rows_ && exact_rows_left_ > 0; ++i) {
      if (is_settled_[i] != T(0) || !has_cancelled(i)) continue;
      for (Index k = 0; k < cols_; ++k) {
        if (is_proper(k)) drop_if_within(entry(i, k), infinity<W>());
        magnitude(i, k) = T(0);
      }
      is_settled_[i] = T(1);
      --exact_rows_left_;
    }
  }

  void reassess(Index first) {
    for (Index i = first; i < judged_rows_ && exact_rows_left_ > 0; ++i)
      scales_[i] = weighted_squares(&magnitude(i, 0));
    drop_rounding_errors(first);
  }

  /// After a pivot that has itself nearly cancelled, the magnitudes allow almost anything. So the
  /// row's variance must also be too small to show beside its terms.
  bool has_cancelled(Index i) {
    for (Index k = 0; k < cols_; ++k) {
      if (weights_[k] > T(0) && size_of<T>(entry(i, k)) > tolerance_ * magnitude(i, k))
        return false;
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
        if (!is_unknown(k) || !(size_of<T>(entry(i, k)) > size)) continue;
        size = size_of<T>(entry(i, k));
        col = k;
      }
      if (col < 0) continue;
      const T ratio = sqrt_of(static_cast<T>(finite_variance(i))) / size;
      if (ratio < best_ratio || (ratio == best_ratio && size > best_size)) {
        best = {i, col};
        best_ratio = ratio;
        best_size = size;
      }
    }
    return best;
  }

  bool bound_faint_source(Index p, const T& reading) {
    constexpr double margin = 100;
    const auto [row, c] = unknown_pivot(p, p + 1);
    if (row < 0) return false;
    const W pivot = entry(p, c);
    const T deviation = sqrt_of(static_cast<T>(finite_variance(p)));
    const T bound =
        larger<T>(deviation / faint_share<T>(), T(margin) * abs_of(reading)) / magnitude(p, c);
    if (!(deviation > bound * size_of<T>(pivot)) || !is_finite<T>(bound * bound)) return false;
    // Source c becomes the one combination of unknown sources that the row sees.
    for (Index k = 0; k < cols_; ++k) {
      if (k == c || !is_unknown(k)) continue;
      const W share = entry(p, k) / pivot;
      for (Index i = p + 1; i < rows_; ++i) {
        subtract(i, k, share * entry(i, c));
        raise(i, k, size_of<T>(share) * magnitude(i, c));
      }
      clear(p, k);
    }
    weights_[c] = bound * bound;
    return true;
  }

  /// Makes one row of the block an unknown source, if any depends on one.
  bool eliminate_unknown(Index first, Index end) {
    const auto [p, c] = unknown_pivot(first, end);
    if (p < 0) return false;
    const W pivot = entry(p, c);
    for (Index i = first; i < rows_; ++i) {
      if (i == p) continue;
      const W slope = entry(i, c) / pivot;
      if (!is_finite(static_cast<T>(slope))) normal_overflow();
      const T slope_magnitude =
          larger<T>(magnitude(i, c), size_of<T>(slope) * magnitude(p, c)) / size_of<T>(pivot);
      for (Index k = 0; k < cols_; ++k) {
        subtract(i, k, slope * entry(p, k));
        raise(i, k,
              larger<T>(size_of<T>(slope) * magnitude(p, k),
                        slope_magnitude * size_of<T>(entry(p, k))));
      }
      entry(i, c) = T(0);
      new_factor(i, p) = slope;
    }
    new_factor(p, p) = T(1);
    // Clears row p in the block's earlier unknown sources.
    for (Index j = first; j < end; ++j) {
      if (variances_[j] != infinity<T>()) continue;
      const W overlap = factor(p, j);
      for (Index i = first; i < rows_; ++i) {
        const W term = overlap * factor(i, p);
        drop_if_within<W>(new_factor(i, j) -= term, tolerance_ * abs_of(term));
      }
    }
    for (Index k = 0; k < cols_; ++k) clear(p, k);
    variances_[p] = infinity<T>();
    is_settled_[p] = T(1);
    weights_[c] = T(0);
    return true;
  }

  /// What is left of a row that has mostly cancelled still holds rounding errors along the earlier
  /// rows, and with vague sources they can exceed its true variance. A second regression removes
  /// them.
  void reorthogonalise(Index p) {
    const W rest = finite_variance(p);
    for (Index j = 0; j < p; ++j) {
      if (variances_[j] == infinity<T>()) continue;
      const W explained = factor(p, j) * variances_[j] * factor(p, j);
      if (!(explained > T(cancellation_ratio) * rest)) continue;
      W covariance(0);
      for (Index k = 0; k < cols_; ++k) {
        if (!is_unknown(k)) covariance += entry(p, k) * weights_[k] * entry(j, k);
      }
      const W slope = covariance / variances_[j];
      for (Index k = 0; k < cols_; ++k) subtract(p, k, slope * entry(j, k));
      new_factor(p, j) += slope;
    }
  }

  /// Raises the magnitudes of row i for subtracting `slope` times row p, of variance `total`.
  void raise_by_regression(Index i, Index p, Index used, const T& slope, const T& total) {
    T largest_term(0);
    for (Index k = 0; k < used; ++k) {
      raise(i, k, slope * magnitude(p, k));
      largest_term = larger<T>(largest_term, magnitude(i, k) * pivot_sizes_[k]);
    }
    const T slope_magnitude = largest_term / total;
    for (Index k = 0; k < used; ++k) raise(i, k, slope_magnitude * row_sizes_[k]);
  }

  /// Regresses the later rows on row p.
  void eliminate_finite(Index p) {
    new_factor(p, p) = W(1);
    reorthogonalise(p);
    const W total = finite_variance(p);
    if (total < least_variance<T>()) return;
    variances_[p] = total;
    Index used = 0;
    bool has_ranks_to_decide = exact_rows_left_ > 0;
    for (Index k = 0; k < cols_; ++k) {
      pivots_[k] = is_unknown(k) ? W(0) : W(entry(p, k) * weights_[k]);
      pivot_sizes_[k] = size_of<T>(pivots_[k]);
      row_sizes_[k] = size_of<T>(entry(p, k));
      if (!std::floating_point<T> || magnitude(p, k) > T(0) || entry(p, k) != W(0)) used = k + 1;
      if (!is_unknown(k)) continue;
      magnitude(p, k) = T(0);
      has_ranks_to_decide = true;
    }
    for (Index i = p + 1; i < rows_; ++i) {
      W covariance(0);
      for (Index k = 0; k < used; ++k) covariance += entry(i, k) * pivots_[k];
      const W slope = covariance / total;
      if (has_ranks_to_decide)
        raise_by_regression(i, p, used, size_of<T>(slope), static_cast<T>(total));
      for (Index k = 0; k < used; ++k) subtract(i, k, slope * entry(p, k));
      new_factor(i, p) = slope;
    }
    drop_rounding_errors(p + 1);
  }

  W* factor_;      ///< column by column
  W* variances_;   ///< of the new sources
  W* pivots_;      ///< the pivot row times the weights
  T* scales_;      ///< the variance that each row would have if nothing in it cancelled
  T* is_settled_;  ///< 1 for a row that has been found exact or unknown
  T* row_sizes_;   ///< of the pivot row's entries
  T* pivot_sizes_;
  Index judged_rows_ = 0;
  Index exact_rows_left_ = 0;
  T tolerance_ = rank_tolerance<T>();
};

/// An `Elimination` with its storage.
template <Real T, int Rows, int Cols>
class EliminationOf {
  static constexpr int fixed(Index size) {
    return Rows == Eigen::Dynamic || Cols == Eigen::Dynamic ? Eigen::Dynamic
                                                            : static_cast<int>(size);
  }

  Buffer<T, fixed(Elimination<T>::storage_size(Rows, Cols))> storage_;
  Buffer<Wide<T>, fixed(Elimination<T>::wide_storage_size(Rows, Cols))> wide_storage_;
  Elimination<T> elimination_;

 public:
  EliminationOf(Index rows, Index cols)
      : storage_(Elimination<T>::storage_size(rows, cols)),
        wide_storage_(Elimination<T>::wide_storage_size(rows, cols)),
        elimination_(storage_.data(), wide_storage_.data(), rows, cols) {}
  EliminationOf(const EliminationOf&) = delete;
  EliminationOf& operator=(const EliminationOf&) = delete;

  Elimination<T>& operator*() { return elimination_; }
  Elimination<T>* operator->() { return &elimination_; }
};

}  // namespace possibility::detail
