#pragma once

// The spread of a linear map of a normal function, and the spreads of a user's matrices.

#include <possibility/detail/elimination.hpp>
#include <possibility/detail/panels.hpp>
#include <possibility/detail/semidefinite.hpp>

namespace possibility::detail {

template <Real T, int Size>
bool has_overflowed(const Vector<T, Size>& values) {
  return !((values * T(0)).sum() == T(0));  // Only 0 times a finite number is 0.
}

template <Real T, int Size>
void check_no_overflow(const Vector<T, Size>& values) {
  if (has_overflowed(values)) normal_overflow();
}

/// Of the entries of a z, if those of z are independent and have finite `variances`.
template <Real T, int Rows, int Size>
[[gnu::always_inline]] inline Vector<T, Rows> variances_of(const Matrix<T, Rows, Size>& a,
                                                           const Vector<T, Size>& variances) {
  Vector<T, Rows> sums = Vector<T, Rows>::Zero(a.rows());
  const Index size = a.cols();
#pragma GCC unroll 4
  for (Index j = 0; j < size; ++j) sums += a.col(j).cwiseProduct(a.col(j) * variances[j]);
  return sums;
}

/// Whether a variance of `image` has cancelled so far that it has lost much of its accuracy, and
/// may even be a rounding error.
template <Real T, int Rows, int Size>
bool image_has_cancelled(const Matrix<T, Rows, Size>& a, const Spread<T, Size>& x,
                         const Spread<T, Rows>& noise, const Spread<T, Rows>& image) {
  const Vector<T, Rows> terms = variances_of(a, variances_of(x.basis, x.variances)) +
                                variances_of(noise.basis, noise.variances);
  for (Index j = 0; j < noise.size(); ++j) {
    if (image.variances[j] <= sqrt_of(epsilon<T>()) * terms[j] && !image.is_exact(j)) return true;
  }
  return false;
}

/// The number of independent combinations of the rows of A that are 0, to within rounding.
template <Real T, int Rows, int Size>
Index dependent_rows(const Matrix<T, Rows, Size>& a) {
  if (has_independent_rows(a)) return 0;
  EliminationOf<T, Rows, Size> array(a.rows(), a.cols());
  array->place(0, 0, a, Spread<T, Size>::uniform(a.cols(), infinity<T>()));
  return array->template spread<Rows>(0, a.rows()).exact_count();
}

/// Puts [A B, B_noise] at the top of `array`.
template <Real T, int Rows, int Size>
void place_image(Elimination<T>& array, const Matrix<T, Rows, Size>& a, const Spread<T, Size>& x,
                 const Spread<T, Rows>& noise) {
  array.place(0, 0, a, x);
  array.place(0, a.cols(), noise);
  array.forget_overflowing_sources(a.cols());
  if (noise.has_exact())
    array.allow_exact(std::min(noise.exact_count(), x.exact_count() + dependent_rows(a)), a.rows());
}

template <Real T, int Rows, int Size>
[[gnu::noinline]] Spread<T, Rows> degenerate_image(const Matrix<T, Rows, Size>& a,
                                                   const Spread<T, Size>& x,
                                                   const Spread<T, Rows>& noise) {
  EliminationOf<T, Rows, size_sum(Size, Rows)> array(a.rows(), a.cols() + a.rows());
  place_image(*array, a, x, noise);
  return array->template spread<Rows>(0, a.rows());
}

/// The spread of A x + noise.
template <Real T, int Rows, int Size>
Spread<T, Rows> image_spread(const Matrix<T, Rows, Size>& a, const Spread<T, Size>& x,
                             const Spread<T, Rows>& noise) {
  Spread<T, Rows> image;
  const bool is_finite = !x.has_unknown() && !noise.has_unknown();
  if (is_finite) orthogonalise(a, x, noise, image);
  if (!is_finite || has_overflowed(image.variances) || image_has_cancelled(a, x, noise, image))
    image = degenerate_image(a, x, noise);
  return image;
}

/// The spread of A times independent sources, of variances from 0 to infinity.
template <Real T, int Rows, int Size>
Spread<T, Rows> spread_of_sources(const Matrix<T, Rows, Size>& a,
                                  const Vector<T, Size>& variances) {
  return image_spread(a, Spread<T, Size>::diagonal(variances),
                      Spread<T, Rows>::uniform(a.rows(), T(0)));
}

/// To drop a variance is to claim knowledge, so this is below the bound on the rounding of a pivot.
template <Real T, int Size>
T covariance_tolerance(Index size) {
  return Semidefinite<T, Size>::rounding(size) / T(4);
}

/// Of a semi-definite matrix that is singular, or nearly so.
template <Real T, int Size>
[[gnu::noinline]] Spread<T, Size> degenerate_covariance(const Matrix<T, Size>& covariance) {
  using W = Wide<T>;
  const Index size = covariance.rows();
  const W tolerance = covariance_tolerance<T, Size>(size);
  const Vector<W, Size> scale = covariance.diagonal().cwiseAbs().template cast<W>();
  Semidefinite<W, Size> factors(covariance.template cast<W>(), scale, tolerance);
  // In a singular matrix, a rounding error would later pass for a break in an exact relation.
  for (Index j = 0; j < size && factors.rank < size; ++j) {
    if (factors.weights[j] == W(0)) continue;
    const W error = tolerance / sqrt_of(factors.weights[j]);
    for (Index i = 0; i < size; ++i)
      drop_if_within<W>(factors.basis(i, j), error * sqrt_of(scale[i]));
  }
  EliminationOf<T, Size, Size> array(size, size);
  array->place(0, 0, Spread<W, Size>{factors.basis, factors.weights});
  array->widen_magnitudes();
  array->allow_exact(size - factors.rank, size);
  return array->template spread<Size>(0, size);
}

/// Of a symmetric matrix, which is checked to be semi-definite.
template <Real T, int Size>
Spread<T, Size> spread_of_covariance(const char* where, const char* name,
                                     const Matrix<T, Size>& covariance) {
  auto factors =
      checked_factors(where, name, covariance, covariance_tolerance<T, Size>(covariance.rows()));
  if ((covariance.diagonal().array() > factors.weights.array() * T(cancellation_ratio)).any())
    return degenerate_covariance(covariance);
  if (std::floating_point<T> && factors.basis.isLowerTriangular(T(0)))
    return {std::move(factors.basis), std::move(factors.weights)};
  return spread_of_sources(factors.basis, factors.weights);
}

/// Of a symmetric matrix, which is checked to be semi-definite.
template <Real T, int Size>
Spread<T, Size> spread_of_precision(const char* where, const char* name,
                                    const Matrix<T, Size>& precision) {
  auto factors =
      checked_factors(where, name, precision, Semidefinite<T, Size>::rounding(precision.rows()));
  const Matrix<T, Size> dual = factors.dual_basis();
  for (T& weight : factors.weights) weight = weight > T(0) ? T(T(1) / weight) : infinity<T>();
  return spread_of_sources(dual, factors.weights);
}

}  // namespace possibility::detail
