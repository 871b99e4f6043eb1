#pragma once

// A normal function, given readings y = H x + noise.

#include <possibility/detail/normal_image.hpp>

namespace possibility::detail {

template <Real T, int Rows, int Size>
struct Conditioned {
  Vector<T, Size> mean;
  Spread<T, Size> spread;
  /// Each reading less its prediction from the prior and the readings before it.
  Vector<T, Rows> residuals;
  /// Of the residuals: infinite where nothing was known, and 0 where all was.
  Vector<T, Rows> variances;
  /// -2 log sup (prior times relative likelihood). Infinite if exact knowledge is contradicted.
  T squared_distance;
};

/// Makes h . x equal to `target`, if it is so to within rounding, by the least relative changes to
/// x. Errors in a relation then do not build up while readings keep confirming it.
template <Real T, class Row, class Point>
void restore_relation(const Row& h, const T& target, Point&& x) {
  T gap = target, largest(0), squares(0);
  for (Index j = 0; j < x.size(); ++j) {
    gap -= h[j] * x[j];
    largest = larger(largest, abs_of<T>(h[j] * x[j]));
  }
  if (!(abs_of(gap) < T(2) * agreement_tolerance<T>() * largest)) return;
  const auto share = [&](Index j) -> T { return h[j] * x[j] / largest; };
  for (Index j = 0; j < x.size(); ++j) squares += share(j) * share(j);
  for (Index j = 0; j < x.size(); ++j) x[j] += x[j] * (gap / largest * share(j) / squares);
}

/// What is still unknown is not seen by the readings. Without this, an unobservable direction that
/// decays faster than the rest would drift into view.
template <Real T, int Rows, int Size>
void restore_unseen(const Matrix<T, Rows, Size>& h, Spread<T, Size>& x) {
  for (Index j = 0; j < x.size(); ++j) {
    if (!x.is_unknown(j)) continue;
    for (Index i = 0; i < h.rows(); ++i) restore_relation(h.row(i), T(0), x.basis.col(j));
    x.basis.col(j) /= T(x.basis(j, j));
  }
}

/// Moves `mean` along the unknown directions to its nearest point to `anchor`, and returns the move
/// as values of the sources. The elimination leaves it at an arbitrary point, which would wander
/// off geometrically from step to step, and take all the digits with it when the rank became full.
template <Real T, int Size>
Vector<T, Size> move_towards(const Vector<T, Size>& anchor, const Spread<T, Size>& x,
                             Vector<T, Size>& mean) {
  using Square = Matrix<T, Size>;
  Vector<T, Size> move = Vector<T, Size>::Zero(x.size());
  if (!x.has_unknown()) return move;
  Square directions = x.basis.transpose();
  for (Index j = 0; j < x.size(); ++j) {
    if (!x.is_unknown(j)) directions.row(j).setZero();
  }
  const Square products = gram(directions);
  const Semidefinite<T, Size> factors(products, products.diagonal(), matrix_slack<T>());
  const Square dual = factors.dual_basis();
  const Vector<T, Size> pull = directions.lazyProduct(anchor - mean);
  for (Index k = 0; k < x.size(); ++k) {
    if (factors.weights[k] > T(0))
      move += dual.col(k) * T(dual.col(k).dot(pull) / factors.weights[k]);
  }
  if (has_overflowed(move)) move.setZero();
  mean = affine<T>(Square(directions.transpose()), move, mean);
  return move;
}

/// Puts [[H B, B_noise], [B, 0]] at the top of `array` and eliminates the readings. Returns all of
/// the result but its spread, which is the next block of the array.
template <Real T, int Rows, int Size>
Conditioned<T, Rows, Size> eliminate_readings(Elimination<T>& array, const Vector<T, Size>& mean,
                                              const Spread<T, Size>& x,
                                              const Matrix<T, Rows, Size>& h,
                                              const Spread<T, Rows>& noise,
                                              const Vector<T, Rows>& y) {
  const Index size = x.size(), rows = noise.size();
  array.place(0, 0, h, x);
  array.place(0, size, noise);
  array.place(rows, 0, x);
  array.allow_exact(x.exact_count() + noise.exact_count(), rows + size);
  using W = Wide<T>;
  Vector<W, Size> centre = mean.template cast<W>();
  Vector<W, Rows> residuals = affine<W>(h, -centre, y);
  const DirectReadings direct(x, h, noise);
  for (Index k = 0; k < size; ++k) {
    const Index i = direct.sharpest[k];
    if (i < 0) continue;
    array.subtract_row(rows + k, i, W(1) / h(i, k), size);
    centre[k] = W(y[i]) / h(i, k);
  }
  for (Index i = rows - 1; i >= 0; --i) {
    const Index earlier = direct.earlier[i];
    if (earlier < 0) continue;
    const W multiple = direct.template multiple<W>(h, i);
    array.subtract_row(i, earlier, multiple, size);
    residuals[i] = y[i] - multiple * y[earlier];
  }
  // Enough readings to fix the state are a regression, whose solution is wanted as it is.
  Vector<bool, Rows> is_faint = Vector<bool, Rows>::Constant(rows, false);
  for (Index i = 0; i < rows; ++i) {
    if (rows < size) {
      is_faint[i] = array.eliminate_bounding_faint(i, y[i]);
    } else {
      array.eliminate(i, 1);
    }
  }

  const auto apply_gains = [&](Vector<W, Rows>& gaps) {
    for (Index i = 0; i < rows; ++i) {
      for (Index k = i + 1; k < rows; ++k) gaps[k] -= array.factor(k, i) * gaps[i];
      for (Index j = 0; j < size; ++j) centre[j] += array.factor(rows + j, i) * gaps[i];
    }
  };
  apply_gains(residuals);
  // A second pass meets exact readings to the rounding of the new mean, and not of the old.
  Vector<W, Rows> misses = affine<W>(h, -centre, y);
  for (Index i = 0; i < rows; ++i) {
    if (noise.variance(i) != T(0)) misses[i] = W(0);
  }
  apply_gains(misses);

  Conditioned<T, Rows, Size> result{
      centre.template cast<T>(), {}, residuals.template cast<T>(), y, T(0)};
  Vector<T, Rows> magnitudes =
      noise.mean_magnitudes(y) + h.cwiseAbs().lazyProduct(x.mean_magnitudes(mean));
  for (Index i = 0; i < rows; ++i) {
    const T &residual = result.residuals[i],
            variance = is_faint[i] ? infinity<T>() : static_cast<T>(array.variance(i));
    result.variances[i] = variance;
    for (Index k = i + 1; k < rows; ++k) {
      const T slope = static_cast<T>(array.factor(k, i));
      magnitudes[k] = larger<T>(magnitudes[k], abs_of(slope) * magnitudes[i]);
    }
    if (variance == T(0)) {
      if (abs_of(residual) > agreement_tolerance<T>() * magnitudes[i])
        result.squared_distance = infinity<T>();
      if (noise.variance(i) == T(0)) restore_relation(h.row(i), y[i], result.mean);
    } else if (variance != infinity<T>()) {
      result.squared_distance += residual / variance * residual;
    }
  }
  return result;
}

template <Real T, int Rows, int Size>
[[gnu::noinline]] Conditioned<T, Rows, Size> degenerate_condition(const Vector<T, Size>& mean,
                                                                  const Spread<T, Size>& x,
                                                                  const Matrix<T, Rows, Size>& h,
                                                                  const Spread<T, Rows>& noise,
                                                                  const Vector<T, Rows>& y) {
  const Index total = h.rows() + h.cols();
  EliminationOf<T, size_sum(Rows, Size), size_sum(Rows, Size)> array(total, total);
  auto result = eliminate_readings(*array, mean, x, h, noise, y);
  result.spread = array->template spread<Size>(h.rows(), h.cols());
  restore_unseen(h, result.spread);
  move_towards(mean, result.spread, result.mean);
  check_no_overflow(result.mean);
  return result;
}

/// A coordinate whose variance shrinks by more than this loses over four bits of its deviation.
inline constexpr double greatest_shrinkage = 256;

/// The greatest share of its variance that a direction has kept through `rows` readings, roughly.
template <Real T, int Size>
T most_kept(const Spread<T, Size>& prior, const Spread<T, Size>& posterior, Index rows) {
  if (rows < prior.size()) return T(1);
  T share(0);
  for (Index j = 0; j < prior.size(); ++j) {
    if (prior.is_proper(j)) share = larger<T>(share, posterior.variances[j] / prior.variances[j]);
  }
  return share;
}

/// Whether a coordinate has shrunk far more than some direction has. Its covariance with that
/// direction then has errors in proportion to its old deviation, unless it was read directly.
template <Real T, int Rows, int Size>
bool update_has_cancelled(const Spread<T, Size>& prior, const Spread<T, Size>& posterior,
                          const DirectReadings<Rows, Size>& direct) {
  const Vector<T, Size> excess =
      variances_of(prior.basis, prior.variances) *
          most_kept(prior, posterior, direct.earlier.size()) -
      variances_of(posterior.basis, posterior.variances) * T(greatest_shrinkage);
  for (Index k = 0; k < prior.size(); ++k) {
    if (excess[k] > T(0) && direct.sharpest[k] < 0) return true;
  }
  return false;
}

template <Real T, int Rows, int Size>
Conditioned<T, Rows, Size> regular_condition(const Vector<T, Size>& mean, const Spread<T, Size>& x,
                                             const Matrix<T, Rows, Size>& h,
                                             const Spread<T, Rows>& noise,
                                             const Vector<T, Rows>& y) {
  Conditioned<T, Rows, Size> result{mean, x, affine<T>(h, -mean, y), y, T(0)};
  const auto direct =
      rotate_readings(h, noise, y, result.mean, result.spread, result.residuals, result.variances);
  check_no_overflow(result.variances);
  check_no_overflow(result.mean);
  result.squared_distance = result.residuals.cwiseQuotient(result.variances).dot(result.residuals);
  if (direct && update_has_cancelled(x, result.spread, *direct))
    result = degenerate_condition(mean, x, h, noise, y);
  return result;
}

template <Real T, int Rows, int Size>
Conditioned<T, Rows, Size> condition_at_once(const Vector<T, Size>& mean, const Spread<T, Size>& x,
                                             const Matrix<T, Rows, Size>& h,
                                             const Spread<T, Rows>& noise,
                                             const Vector<T, Rows>& y) {
  if (x.has_unknown() || noise.has_unknown() || noise.has_exact())
    return degenerate_condition(mean, x, h, noise, y);
  return regular_condition(mean, x, h, noise, y);
}

/// Readings taken at once cost the cube of their number, so a long design matrix with independent
/// noise is taken in blocks of this many.
inline constexpr Index readings_per_block = 32;

template <Real T, int Rows>
bool splits_into_blocks(const Spread<T, Rows>& noise, Index size) {
  // Under autodiff, a correlation of 0 may still have a derivative.
  return Rows == Eigen::Dynamic && std::floating_point<T> &&
         noise.size() > 2 * size + readings_per_block && !noise.has_unknown() &&
         noise.basis.isIdentity(T(0));
}

template <Real T, int Size>
Conditioned<T, Eigen::Dynamic, Size> condition_in_blocks(const Vector<T, Size>& mean,
                                                         const Spread<T, Size>& x,
                                                         const Matrix<T, Eigen::Dynamic, Size>& h,
                                                         const Vector<T>& variances,
                                                         const Vector<T>& y) {
  Conditioned<T, Eigen::Dynamic, Size> result{mean, x, y, y, T(0)};
  for (Index first = 0; first < y.size(); first += readings_per_block) {
    const Index count = std::min(readings_per_block, y.size() - first);
    auto block = condition_at_once<T, Eigen::Dynamic, Size>(
        result.mean, result.spread, h.middleRows(first, count),
        Spread<T, Eigen::Dynamic>::diagonal(variances.segment(first, count)),
        y.segment(first, count));
    result.mean = std::move(block.mean);
    result.spread = std::move(block.spread);
    result.residuals.segment(first, count) = block.residuals;
    result.variances.segment(first, count) = block.variances;
    result.squared_distance += block.squared_distance;
  }
  return result;
}

template <Real T, int Rows, int Size>
Conditioned<T, Rows, Size> condition(const Vector<T, Size>& mean, const Spread<T, Size>& x,
                                     const Matrix<T, Rows, Size>& h, const Spread<T, Rows>& noise,
                                     const Vector<T, Rows>& y) {
  if constexpr (Rows == Eigen::Dynamic) {
    if (splits_into_blocks(noise, x.size()))
      return condition_in_blocks(mean, x, h, noise.variances, y);
  }
  return condition_at_once(mean, x, h, noise, y);
}

}  // namespace possibility::detail
