#pragma once

// Loops over long arrays, which own their tails and threads.

#include <possibility/core/view.hpp>
#include <possibility/simd/pack.hpp>
#include <possibility/simd/threads.hpp>

#include <atomic>

namespace possibility::simd {

/// How many of `threads` are worth waking for a pass over `size` numbers.
inline Index threads_for_stream(Index size, Index threads) {
  return std::clamp<Index>(size / 16384, 1, threads);
}

/// Calls `body(i, left)` for i = 0, W, 2 W, ... below `size`; `left` = size - i is the count to
/// load and store with.
template <KernelScalar T, class Body>
void for_each_pack(Index size, Index threads, const Body& body) {
  const Index parts = threads_for_stream(size, threads);
  parallel_for(
      parts, parts, [&](Index part, int /*worker*/) __attribute__((flatten)) {
        const Range range = share(size, part, parts, lanes<T>);
        const Body local = body;  // Its captures can then stay in registers across the stores.
        for (Index i = range.first, end = i + range.count; i < end; i += lanes<T>)
          local(i, end - i);
      });
}

/// Calls `body(i, column, left)` for each pack of each row of a dense `rows` x `cols` matrix, at
/// its index i.
template <KernelScalar T, class Body>
void for_each_row_pack(Index rows, Index cols, Index threads, const Body& body) {
  const Index parts = threads_for_stream(rows * cols, threads);
  parallel_for(
      parts, parts, [&](Index part, int /*worker*/) __attribute__((flatten)) {
        const Range range = share(rows, part, parts);
        const Body local = body;
        const Index width = cols;
        for (Index i = range.first * width, end = i + range.count * width; i < end; i += width) {
          for (Index col = 0; col < width; col += lanes<T>) local(i + col, col, width - col);
        }
      });
}

/// Sums the N packs that `terms(i, column, left)` returns down the columns of a dense matrix. Sum n
/// of column c lands in `sums[n * cols + c]`; `sums` needs room for N x cols x `threads` numbers.
template <KernelScalar T, std::size_t N, class Terms>
void sum_columns(Index rows, Index cols, Index threads, T* sums, const Terms& terms) {
  constexpr Index block_rows = 32;
  const Index parts = threads_for_stream(rows * cols, threads), size = Index{N} * cols;
  parallel_for(
      parts, parts, [&](Index part, int /*worker*/) __attribute__((flatten)) {
        const Range range = share(rows, part, parts);
        const Terms local = terms;
        const Index width = cols;
        T* own = sums + part * size;
        std::fill_n(own, size, T(0));
        for (Index row = range.first, last = row + range.count; row < last; row += block_rows) {
          const Index end = std::min(last, row + block_rows) * width;
          for (Index col = 0; col < width; col += lanes<T>) {
            const Index left = width - col;
            Packs<T, N> block;
            block.fill(Pack<T>(T(0)));
            for (Index i = row * width; i < end; i += width) {
              Packs<T, N> term = local(i + col, col, left);
              unrolled<N>([&](auto n) { block[n] += term[n]; });
            }
            unrolled<N>([&](auto n) {
              T* total = own + Index{n} * width + col;
              store(total, load(total, left) + block[n], left);
            });
          }
        }
      });
  for (Index i = size; i < parts * size; ++i) sums[i % size] += sums[i];
}

/// Whether every number times `scale` is finite.
template <KernelScalar T>
[[gnu::flatten]] bool all_finite(const T* values, Index size, Index stride = 1, T scale = 1) {
  constexpr Index w = lanes<T>;
  const Pack<T> zero(T(0)), factor(scale);
  const auto nan_unless_finite = [&](Pack<T> x) { return x * factor * zero; };
  Pack<T> worst = zero;
  Index i = 0;
  // Four packs at a time, since each use of `worst` waits for the one before.
  for (; stride == 1 && i + 4 * w <= size; i += 4 * w) {
    const auto pack = [&](Index k) { return nan_unless_finite(load(values + i + k * w)); };
    worst |= (pack(0) | pack(1)) | (pack(2) | pack(3));
  }
  for (; i < size; i += w) worst |= nan_unless_finite(load(values + i * stride, size - i, stride));
  return all(worst == zero);
}

/// Whether every number is smaller in size than `bound`, which NaN is not.
template <KernelScalar T>
bool all_below(const T* values, Index size, T bound, Index threads) {
  const Index parts = threads_for_stream(size, threads);
  std::atomic<bool> below = true;
  const T scale = std::numeric_limits<T>::max() / bound;  // What passes the bound overflows.
  parallel_for(parts, parts, [&](Index part, int /*worker*/) {
    const Range range = share(size, part, parts, lanes<T>);
    if (!all_finite(values + range.first, range.count, 1, scale)) below = false;
  });
  return below;
}

template <KernelScalar T>
bool all_finite(MatrixView<const T> m) {
  if (m.colStride() != 1) m = m.transposed();
  if (m.colStride() == 1 && m.rowStride() == m.cols())
    return all_finite(m.data(), m.rows() * m.cols());
  for (Index i = 0; i < m.rows(); ++i) {
    if (!all_finite(&m(i, 0), m.cols(), m.colStride())) return false;
  }
  return true;
}

}  // namespace possibility::simd
