#pragma once

// How a kernel's packs lie over a tile of a matrix. A tile is a set of lines, and a line is a
// sequence of packs, its steps:
//
//   along rows    a line is one row; a step is W neighbouring columns
//   across rows   a line is W rows; a step is one column
//
// Short rows waste most lanes along them, so they are transposed into a buffer and taken across.

#include <possibility/core/view.hpp>
#include <possibility/simd/rows.hpp>
#include <possibility/simd/transpose.hpp>

namespace possibility::simd {

enum class Direction { along, across };

/// The most entries in a tile that is transposed; with its other buffers it stays in the L1 cache.
template <class T>
inline constexpr Index staged_entries = 4096 / sizeof(T);

/// The direction and tile height that suit a matrix.
struct Plan {
  Direction direction;
  Index tile_rows;
};

template <KernelScalar T>
Plan plan_walk(MatrixView<const T> matrix) {
  constexpr Index w = lanes<T>;
  const Index rows = matrix.rows(), cols = std::max<Index>(matrix.cols(), 1);
  const bool by_column = matrix.rowStride() == 1 && matrix.colStride() != 1;
  const bool stageable = cols * w <= staged_entries<T>;
  // Costs in quarters of a step. A row taken along pays for folding its lanes; shuffles and
  // gathers add to each step.
  const Index along = rows * (divide_up(cols, w) * (matrix.colStride() == 1 ? 4 : 9) + 6);
  const Index across = divide_up(rows, w) * cols * (!by_column ? 7 : rows < w ? 6 : 4);
  const Index fitting = staged_entries<T> / cols;
  if ((by_column || stageable) && across < along) {
    // Columns far apart are each read a few cache lines at a time.
    const Index least = stageable ? w : 256 / Index{sizeof(T)};
    return {Direction::across, std::clamp(fitting / w * w, least, max_tile_rows)};
  }
  return {Direction::along, std::clamp<Index>(2 * fitting, 1, max_tile_rows)};
}

/// One line of a tile. Lanes beyond the matrix read as `fill` and are not written.
template <class T, Direction D>
struct Line {
  using Value = std::remove_const_t<T>;
  T* data;
  Index step_stride;
  Index lane_stride;
  Index length;  ///< along: the row's entries; across: the line's rows

  [[nodiscard]] Index count(Index step) const {
    return D == Direction::along ? length - step * lanes<Value> : length;
  }
  /// `whole` promises a step below `whole_steps`.
  [[nodiscard]] POSSIBILITY_ALWAYS_INLINE Pack<Value> load(Index step, Value fill,
                                                           bool whole = false) const {
    if (whole) return simd::load(data + step * step_stride);
    return simd::load(data + step * step_stride, count(step), lane_stride, fill);
  }
  POSSIBILITY_ALWAYS_INLINE void store(Index step, Pack<Value> value, bool whole = false) const {
    if (whole) return simd::store(data + step * step_stride, value);
    simd::store(data + step * step_stride, value, count(step), lane_stride);
  }
  /// The steps below this are whole packs of neighbouring entries.
  [[nodiscard]] Index whole_steps() const {
    if (lane_stride != 1) return 0;
    if (D == Direction::along) return length / lanes<Value>;
    return length >= lanes<Value> ? std::numeric_limits<Index>::max() : 0;
  }
};

/// A tile of a matrix as lines. It reads a `const T` matrix at once if that needs transposing,
/// and writes a `T` matrix back on `flush`.
template <class T, Direction D>
class Walk {
 public:
  using Value = std::remove_const_t<T>;
  static constexpr Index w = lanes<Value>;
  static constexpr bool along = D == Direction::along;
  /// The rows in each line.
  static constexpr Index line_rows = along ? 1 : w;

  explicit Walk(MatrixView<T> tile)
      : tile_(tile),
        staged_(!along && tile.rowStride() != 1 && tile.cols() > 0 &&
                round_up(tile.rows(), w) * tile.cols() <= staged_entries<Value>) {
    if constexpr (!along && std::is_const_v<T>) {
      if (staged_) read();
    }
  }

  [[nodiscard]] Index steps() const { return along ? divide_up(tile_.cols(), w) : tile_.cols(); }

  /// The tile as one run of memory, line after line with no gaps, or null if it is not that.
  T* run() {
    if constexpr (along) {
      const bool dense = tile_.rows() == 1 || tile_.rowStride() == tile_.cols();
      return dense && tile_.colStride() == 1 ? tile_.data() : nullptr;
    } else {
      return staged_ ? columns_.data() : nullptr;
    }
  }

  /// The line that starts at `row`, a multiple of `line_rows`.
  Line<T, D> line(Index row) {
    if constexpr (along) {
      return {&tile_(row, 0), w * tile_.colStride(), tile_.colStride(), tile_.cols()};
    } else {
      if (staged_) return {&columns_[row * tile_.cols()], w, 1, w};
      return {&tile_(row, 0), tile_.colStride(), tile_.rowStride(), tile_.rows() - row};
    }
  }

  void flush() {
    if constexpr (!along) {
      if (!staged_) return;
      alignas(cache_line) Buffer rows, spare;
      transpose_groups(Towards::rows, columns_.data(), whole() ? tile_.data() : rows.data(),
                       spare.data(), divide_up(tile_.rows(), w), tile_.cols());
      if (!whole()) copy(dense(rows), tile_);
    }
  }

  /// The value of `values` for each lane of the line at `row`.
  static Pack<Value> spread(const PerRow<Value>& values, Index row) {
    return along ? Pack<Value>(values[row]) : load(&values[row]);
  }

  /// The column of each lane at `step`.
  static Pack<Value> columns(Index step) {
    const auto first = static_cast<Value>(along ? step * w : step);
    return along ? lane_numbers<Value>() + first : Pack<Value>(first);
  }
  static constexpr auto columns_per_step = static_cast<Value>(along ? w : 1);

 private:
  using Buffer = std::array<Value, along ? 0 : staged_entries<Value>>;

  /// Whether the tile is whole groups with no gaps, and so needs no copy before its shuffles.
  [[nodiscard]] bool whole() const {
    return tile_.colStride() == 1 && tile_.rowStride() == tile_.cols() && tile_.rows() % w == 0;
  }

  MatrixView<Value> dense(Buffer& buffer) const {
    return {buffer.data(), tile_.rows(), tile_.cols(), tile_.cols()};
  }

  static void copy(MatrixView<const Value> from, MatrixView<Value> to) {
    if (from.colStride() == 1 && to.colStride() == 1 && from.rowStride() == to.rowStride()) {
      std::copy_n(from.data(), from.rows() * from.cols(), to.data());
      return;
    }
    for (Index i = 0; i < from.rows(); ++i) {
      for (Index k = 0; k < from.cols(); k += w) {
        const Index left = from.cols() - k;
        store(&to(i, k), load(&from(i, k), left, from.colStride()), left, to.colStride());
      }
    }
  }

  void read() {
    alignas(cache_line) Buffer rows, spare;
    const Index groups = divide_up(tile_.rows(), w);
    if (!whole()) {
      std::fill_n(&rows[(groups - 1) * w * tile_.cols()], w * tile_.cols(), Value(0));
      copy(tile_, dense(rows));
    }
    transpose_groups(Towards::columns, whole() ? tile_.data() : rows.data(), columns_.data(),
                     spare.data(), groups, tile_.cols());
  }

  MatrixView<T> tile_;
  bool staged_;
  alignas(cache_line) Buffer columns_;
};

}  // namespace possibility::simd
