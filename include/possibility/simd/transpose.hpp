#pragma once

// Turns short rows into columns and back, so that a kernel's lanes can be rows.
//
// A group is W rows of K values, where W is the lane count. Interleaving its two halves (a perfect
// shuffle) moves entry i to 2 i mod (W K - 1). After log2(W) shuffles, entry r K + k is therefore
// at k W + r, whatever K is. Where K is a power of two, log2(K) inverse shuffles do the same.

#include <possibility/core/view.hpp>
#include <possibility/simd/pack.hpp>

#include <bit>

namespace possibility::simd {

/// Interleaves half A (0 low, 1 high) of one pack with half B of another.
template <int Lanes, int A, int B>
struct PickZip {
  constexpr int operator()(int i) const {
    return i / 2 + (i % 2 == 0 ? A * Lanes / 2 : Lanes + B * Lanes / 2);
  }
};

/// The lanes of parity A from one pack, then those of parity B from another.
template <int Lanes, int A, int B>
struct PickUnzip {
  constexpr int operator()(int i) const { return 2 * i + A + i / (Lanes / 2) * (B - A); }
};

/// One perfect shuffle of each of `groups` groups of `width` packs.
template <KernelScalar T>
void zip_groups(const T* in, T* out, Index groups, Index width) {
  constexpr Index w = lanes<T>;
  const Index half = width / 2;
  for (Index g = 0; g < groups; ++g, in += width * w, out += width * w) {
    if (width % 2 == 0) {
      for (Index j = 0; j < half; ++j) {
        const Pack<T> a = load(in + j * w), b = load(in + (j + half) * w);
        store(out + 2 * j * w, shuffle<PickZip<w, 0, 0>>(a, b));
        store(out + (2 * j + 1) * w, shuffle<PickZip<w, 1, 1>>(a, b));
      }
    } else {
      Pack<T> b = load(in + half * w);
      for (Index j = 0;; ++j) {
        const Pack<T> a = load(in + j * w);
        store(out + 2 * j * w, shuffle<PickZip<w, 0, 1>>(a, b));
        if (j == half) break;
        b = load(in + (j + half + 1) * w);
        store(out + (2 * j + 1) * w, shuffle<PickZip<w, 1, 0>>(a, b));
      }
    }
  }
}

/// The inverse of `zip_groups`.
template <KernelScalar T>
void unzip_groups(const T* in, T* out, Index groups, Index width) {
  constexpr Index w = lanes<T>;
  const Index half = width / 2;
  for (Index g = 0; g < groups; ++g, in += width * w, out += width * w) {
    if (width % 2 == 0) {
      for (Index j = 0; j < half; ++j) {
        const Pack<T> a = load(in + 2 * j * w), b = load(in + (2 * j + 1) * w);
        store(out + j * w, shuffle<PickUnzip<w, 0, 0>>(a, b));
        store(out + (j + half) * w, shuffle<PickUnzip<w, 1, 1>>(a, b));
      }
    } else {
      Pack<T> a = load(in);
      store(out + half * w, shuffle<PickUnzip<w, 0, 1>>(load(in + (width - 1) * w), a));
      for (Index j = 0; j < half; ++j) {
        const Pack<T> b = load(in + (2 * j + 1) * w), c = load(in + (2 * j + 2) * w);
        store(out + j * w, shuffle<PickUnzip<w, 0, 0>>(a, b));
        store(out + (j + half + 1) * w, shuffle<PickUnzip<w, 1, 1>>(b, c));
        a = c;
      }
    }
  }
}

enum class Towards { columns, rows };

/// How many shuffles transpose a group of `width` packs, and whether they are zips.
struct Rounds {
  int count;
  bool zip;
};

template <KernelScalar T>
constexpr Rounds transpose_rounds(Towards towards, std::size_t width) {
  const bool shortcut = std::has_single_bit(width) && width < Pack<T>::size;
  return {std::countr_zero(shortcut ? width : Pack<T>::size),
          (towards == Towards::columns) != shortcut};
}

/// Transposes one group in registers, by the same shuffles.
template <KernelScalar T, Towards To, std::size_t K>
inline void transpose_packs(Packs<T, K>& group) {
  constexpr int w = lanes<T>;
  constexpr Rounds rounds = transpose_rounds<T>(To, K);
  unrolled<rounds.count>([&](auto /*round*/) {
    auto in = group;
    unrolled<K>([&](auto j) {
      if constexpr (rounds.zip) {
        group[j] = shuffle<PickZip<w, j % 2, (j + K) % 2>>(in[j / 2], in[(j + K) / 2]);
      } else {
        group[j] =
            shuffle<PickUnzip<w, 2 * j / K, (2 * j + 1) / K>>(in[2 * j % K], in[(2 * j + 1) % K]);
      }
    });
  });
}

template <KernelScalar T, Towards To, std::size_t K>
[[gnu::flatten]] void transpose_narrow_groups(const T* in, T* out, Index groups) {
  constexpr Index w = lanes<T>;
  for (Index g = 0; g < groups; ++g, in += K * w, out += K * w) {
    Packs<T, K> group;
    unrolled<K>([&](auto j) { group[j] = load(in + j * w); });
    transpose_packs<T, To>(group);
    unrolled<K>([&](auto j) { store(out + j * w, group[j]); });
  }
}

/// Transposes each group from `in` to `out`, by way of `spare` if it is too wide for the
/// registers. The three have the same size and do not overlap.
template <KernelScalar T>
void transpose_groups(Towards towards, const T* in, T* out, T* spare, Index groups, Index width) {
  static constexpr auto narrow = []<std::size_t... K>(std::index_sequence<K...>) {
    return std::array{std::array{transpose_narrow_groups<T, Towards::columns, K + 1>...},
                      std::array{transpose_narrow_groups<T, Towards::rows, K + 1>...}};
  }
  (std::make_index_sequence<Pack<T>::size>{});
  if (width <= lanes<T>) return narrow[static_cast<int>(towards)][width - 1](in, out, groups);
  const Rounds rounds = transpose_rounds<T>(towards, width);
  for (int left = rounds.count; left > 0; --left) {
    T* next = left % 2 == 1 ? out : spare;
    (rounds.zip ? zip_groups<T> : unzip_groups<T>)(in, next, groups, width);
    in = next;
  }
}

/// Copies a matrix of either storage order to rows `pitch` apart, each padded with zeros to whole
/// packs.
template <KernelScalar T>
[[gnu::flatten]] void copy_padded(MatrixView<const T> from, T* to, Index pitch) {
  constexpr Index w = lanes<T>;
  if (from.colStride() == 1) {
    for (Index i = 0; i < from.rows(); ++i) {
      for (Index j = 0; j < from.cols(); j += w)
        store(to + i * pitch + j, load(&from(i, j), from.cols() - j));
    }
    return;
  }
  const auto copy_square = [=](Index i, Index j, Index rows, Index cols) {
    Packs<T, w> square;
    unrolled<w>(
        [&](auto n) { square[n] = Index{n} < cols ? load(&from(i, j + n), rows) : Pack<T>(T(0)); });
    transpose_packs<T, Towards::columns>(square);
    unrolled<w>([&](auto n) {
      if (Index{n} < rows) store(to + (i + n) * pitch + j, square[n]);
    });
  };
  for (Index j = 0; j < from.cols(); j += w) {
    Index i = 0;
    // Whole squares come apart, so that they are compiled without tests.
    for (; j + w <= from.cols() && i + w <= from.rows(); i += w) copy_square(i, j, w, w);
    for (; i < from.rows(); i += w) copy_square(i, j, from.rows() - i, from.cols() - j);
  }
}

}  // namespace possibility::simd
