#pragma once

// GCC 12.0 to 12.2 see uninitialised values inside their own AVX-512 intrinsics (GCC bug 105593).
// The warnings can be silenced only where those are first included.
#if defined(__AVX512F__) && !defined(__clang__) && __GNUC__ == 12
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "possibility relies on infinities, NaN and exact rounding: compile without -ffast-math"
#endif

#include <Eigen/Core>

namespace possibility {

using Index = Eigen::Index;

template <class Scalar, int Size = Eigen::Dynamic>
using Vector = Eigen::Matrix<Scalar, Size, 1>;

/// A batch of samples, one to a row.
template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace possibility
