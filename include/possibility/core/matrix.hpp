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

#include <possibility/core/compiler_flags.hpp>

#include <Eigen/Core>

#if defined(_OPENMP) && !defined(_WIN32)
#include <pthread.h>
#endif

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "possibility needs Eigen 3.4 or later");

namespace possibility {

using Index = Eigen::Index;

template <class Scalar, int Size = Eigen::Dynamic>
using Vector = Eigen::Matrix<Scalar, Size, 1>;

template <class Scalar, int Rows = Eigen::Dynamic, int Cols = Rows>
using Matrix = Eigen::Matrix<Scalar, Rows, Cols>;

/// A batch of samples, one to a row.
template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

/// A child of `fork` has none of its parent's threads, but GCC's OpenMP would wait for them for
/// ever. So in a child our kernels, and Eigen's products, keep to one thread.
inline bool in_forked_child = false;

#if defined(_OPENMP) && !defined(_WIN32)
inline const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  in_forked_child = true;
  Eigen::setNbThreads(1);
});
#endif

}  // namespace detail
}  // namespace possibility
