#pragma once

// The matrix product of the trainer. Its operands are small and in cache, where Eigen, which
// repacks both, is slower (bench/product.cpp measures both). This kernel reads the left operand
// in place, whatever its strides, copies the right one only if it must, and never allocates.

#include <possibility/core/view.hpp>
#include <possibility/simd/pack.hpp>
#include <possibility/simd/threads.hpp>
#include <possibility/simd/transpose.hpp>

namespace possibility::simd {

/// What happens to a product on its way to memory.
template <KernelScalar T>
struct Epilogue {
  bool accumulate = false;  ///< add what is there
  const T* bias = nullptr;  ///< add this to each row
  bool rectify = false;     ///< then replace negative entries with 0
};

namespace product_kernel {

inline constexpr Index max_rows = 6;
/// With `max_rows`, as many sums as the registers hold beside the operands.
#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr Index max_packs = 4;
#else
inline constexpr Index max_packs = 2;
#endif

template <class T>
inline constexpr Index panel_width = max_packs* lanes<T>;
/// A panel of the right operand takes 32 KiB at most, and stays in the L1 cache.
template <class T>
inline constexpr Index panel_depth = std::min<Index>(256, 32768 / sizeof(T) / panel_width<T>);

/// A column of blocks: `rows` x `cols` of c, from `depth` steps. Rows of b are whole packs.
template <class T>
struct Strip {
  const T* a;
  Index a_row, a_step;
  const T* b;
  Index b_step;
  T* c;
  Index c_row;
  Index rows, cols, depth;
  Epilogue<T> epilogue;
};

/// Computes the strip from row `first` in blocks of `Rows`, as long as `end` allows.
template <KernelScalar T, std::size_t Rows, std::size_t Width>
[[gnu::flatten]] void blocks(const Strip<T>& strip, Index first, Index end) {
  constexpr Index w = lanes<T>;
  const Strip<T> s = strip;
  for (Index row = first; row < end; row += Rows) {
    Packs<T, Rows * Width> sums;
    T* c = s.c + row * s.c_row;
    const auto count = [&](Index j) { return j + 1 < Index{Width} ? w : s.cols - j * w; };

    unrolled<Width>([&](auto j) {
      const Pack<T> start =
          s.epilogue.bias ? load(s.epilogue.bias + j * w, count(j)) : Pack<T>(T(0));
      unrolled<Rows>([&](auto i) { sums[i * Width + j] = start; });
    });
    const T* a = s.a + row * s.a_row;
    const T* b = s.b;
    for (Index k = s.depth; k > 0; --k, a += s.a_step, b += s.b_step) {
      Packs<T, Width> right;
      unrolled<Width>([&](auto j) { right[j] = load(b + j * w); });
      unrolled<Rows>([&](auto i) {
        const Pack<T> left(a[Index{i} * s.a_row]);
        unrolled<Width>(
            [&](auto j) { sums[i * Width + j] = mul_add(left, right[j], sums[i * Width + j]); });
      });
    }
    const auto place = [&](Index n) {
      return c + n / Index{Width} * s.c_row + n % Index{Width} * w;
    };
    if (s.epilogue.accumulate) {
      unrolled<Rows * Width>([&](auto n) { sums[n] += load(place(n), count(n % Width)); });
    }
    if (s.epilogue.rectify) {
      unrolled<Rows * Width>([&](auto n) { sums[n] = at_least(sums[n], Pack<T>(T(0))); });
    }
    unrolled<Rows * Width>([&](auto n) { store(place(n), sums[n], count(n % Width)); });
  }
}

template <KernelScalar T, std::size_t Width = max_packs>
void run(const Strip<T>& strip) {
  if constexpr (Width > 1) {
    if (strip.cols <= Index{Width - 1} * lanes<T>) return run<T, Width - 1>(strip);
  }
  // Blocks of 6 and of 4 keep the multipliers busy, and together cover every even count above 2.
  const Index even = strip.rows / 2 * 2;
  const Index fours = even < 4 ? 0 : (even % 6 == 2 ? 8 : even % 6), sixes = (even - fours) / 6 * 6;
  if (sixes > 0) blocks<T, max_rows, Width>(strip, 0, sixes);
  if (fours > 0) blocks<T, 4, Width>(strip, sixes, sixes + fours);
  if (sixes + fours < strip.rows) blocks<T, 1, Width>(strip, sixes + fours, strip.rows);
}

template <KernelScalar T>
void on_one_thread(MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c,
                   Epilogue<T> epilogue) {
  alignas(cache_line) std::array<T, panel_depth<T> * panel_width<T>> panel;
  const Index depth = divide_up(a.cols(), divide_up(a.cols(), panel_depth<T>));
  for (Index col = 0; col < c.cols(); col += panel_width<T>) {
    const Index cols = std::min(panel_width<T>, c.cols() - col), pitch = round_up(cols, lanes<T>);
    // Rows far apart compete for the same few cache sets, which matters if they are read again.
    const bool in_place = b.colStride() == 1 && cols == pitch &&
                          (b.rowStride() <= panel_width<T> || c.rows() <= max_rows);
    for (Index k = 0; k < a.cols(); k += depth) {
      const Index steps = std::min(depth, a.cols() - k);
      if (!in_place) copy_padded(b.block(k, col, steps, cols), panel.data(), pitch);
      run<T>(
          {&a(0, k),
           a.rowStride(),
           a.colStride(),
           in_place ? &b(k, col) : panel.data(),
           in_place ? b.rowStride() : pitch,
           &c(0, col),
           c.rowStride(),
           c.rows(),
           cols,
           steps,
           {epilogue.accumulate || k > 0, epilogue.bias && k == 0 ? epilogue.bias + col : nullptr,
            epilogue.rectify && k + steps == a.cols()}});
    }
  }
}

}  // namespace product_kernel

/// c = a b, on at most `threads` threads, whose number does not change the bits. The rows of c are
/// contiguous, and so are either the rows or the columns of b. No size is 0.
template <KernelScalar T>
void product(MatrixView<const T> a, MatrixView<const T> b, MatrixView<T> c,
             Epilogue<T> epilogue = {}, Index threads = 1) {
  using namespace product_kernel;
  constexpr Index work_per_thread = 400'000;
  threads = std::min(threads, c.rows() * c.cols() * a.cols() / work_per_thread);
  if (threads <= 1) return on_one_thread(a, b, c, epilogue);
  const Index panels = divide_up(c.cols(), panel_width<T>);
  const bool by_column = panels % threads == 0 && c.rows() <= c.cols();
  parallel_for(threads, threads, [&](Index part, int /*worker*/) {
    const auto [first, count] = by_column ? share(c.cols(), part, threads, panel_width<T>)
                                          : share(c.rows(), part, threads, 2);
    if (count == 0) return;
    if (!by_column)
      return on_one_thread(a.middle_rows(first, count), b, c.middle_rows(first, count), epilogue);
    on_one_thread<T>(
        a, b.block(0, first, b.rows(), count), c.block(0, first, c.rows(), count),
        {epilogue.accumulate, epilogue.bias ? epilogue.bias + first : nullptr, epilogue.rectify});
  });
}

}  // namespace possibility::simd
