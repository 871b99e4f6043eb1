#pragma once

// Runs a formula over the targets of each row of a tile. The outputs are B blocks of D columns: the
// D means, and then B - 1 parameters that a softplus keeps positive. A formula sees only packs:
//
//   static constexpr std::size_t blocks                           B
//   TargetShare operator()(Pack r, Packs<T, B - 1> softpluses)    with r = target - mean

#include <possibility/simd/math.hpp>
#include <possibility/simd/walk.hpp>

namespace possibility::simd {

template <class T, std::size_t Blocks>
struct TargetShare {
  Pack<T> value;
  Packs<T, Blocks> slopes;  ///< in the mean, and then in each softplus
};

template <KernelScalar T>
struct TargetBatch {
  MatrixView<const T> outputs;
  MatrixView<const T> targets;
  MatrixView<T> gradient{};       ///< optional
  MatrixView<const bool> mask{};  ///< optional; a target counts where it is true
};

/// Unlike `plan_walk`, it weighs how well one block of a row fills the lanes.
template <KernelScalar T>
Plan plan_targets(const TargetBatch<T>& batch) {
  constexpr Index w = lanes<T>;
  const MatrixView<const T> outputs = batch.outputs;
  const Index rows = outputs.rows(), targets = batch.targets.cols();
  const Index fitting = staged_entries<T> / std::max<Index>(outputs.cols(), 1) / w * w;
  const bool by_column = outputs.rowStride() == 1;
  // Costs in quarters of a step.
  const Index along = rows * divide_up(targets, w) * (outputs.colStride() == 1 ? 5 : 4 + w);
  const Index across = divide_up(rows, w) * targets * (by_column ? 4 : fitting > 0 ? 7 : 4 + w);
  if (along <= across) {
    return {Direction::along,
            std::clamp<Index>(4096 / std::max<Index>(targets, 1), 1, max_tile_rows)};
  }
  // A tile is kept small enough to transpose if any of its matrices needs that.
  const bool direct =
      by_column && batch.targets.rowStride() == 1 && batch.gradient.rowStride() <= 1;
  return {Direction::across,
          direct || fitting == 0 ? max_tile_rows : std::min(fitting, max_tile_rows)};
}

/// A matrix as the sweep meets it. `lane` counts the way that a pack lies, and `line` the other
/// way: along rows they are a target and a row, and across rows a row and a target.
template <class T>
struct SweptMatrix {
  T* data;
  Index line_step;
  Index lane_step;
  Index block_step;
  Index lane_stride;  ///< within a pack, which differs from `lane_step` once transposed

  static SweptMatrix of(MatrixView<T> tile, Direction direction, Index width) {
    const MatrixView<T> lines = direction == Direction::along ? tile : tile.transposed();
    return {tile.data(), lines.rowStride(), lines.colStride(), width * tile.colStride(),
            lines.colStride()};
  }

  static SweptMatrix of(MatrixView<T> tile, Walk<T, Direction::across>& walk, Index width) {
    constexpr Index w = lanes<std::remove_const_t<T>>;
    if (walk.run() == nullptr) return of(tile, Direction::across, width);
    return {walk.run(), w, tile.cols(), width * w, 1};
  }

  [[nodiscard]] T* at(Index line, Index lane, Index block = 0) const {
    return data + line * line_step + lane * lane_step + block * block_step;
  }
};

template <KernelScalar T>
struct SweptMatrices {
  SweptMatrix<const T> outputs;
  SweptMatrix<const T> targets;
  SweptMatrix<T> gradient;       ///< null if not wanted
  SweptMatrix<const bool> mask;  ///< null if all count
  Index lines;
  Index length;  ///< of a line
  bool along;
};

/// `Plain` promises whole packs of neighbouring entries and no mask, and spares the tests for them.
template <KernelScalar T, class Formula, bool Plain>
class TargetSweep {
 public:
  /// Leaves each row's summed loss in `sums`, and writes its gradient times `scale`. Packs go in
  /// groups through three short loops, which keep the processor busier than one long one.
  [[gnu::flatten, gnu::noinline]] static void run(const Formula formula, const SweptMatrices<T> in,
                                                  const PerRow<T>& scale, PerRow<T>& sums) {
    constexpr Index group = 32;
    std::array<Softplus<T>, group * positives> heads;
    Pack<T> sum(T(0));
    Cursor ahead, at;
    for (Index left = in.lines * divide_up(in.length, w); left > 0; left -= group) {
      const Index steps = std::min(left, group);
      if constexpr (positives > 0) {
        for (Index s = 0; s < steps; ++s, ahead.advance(in)) {
          unrolled<positives>([&](auto b) {
            const Pack<T> z = read(in.outputs, ahead, in.length, b + 1);
            heads[s * positives + b] = {z, decay(z)};
          });
        }
        for (Index i = 0; i < steps * Index{positives}; ++i) {
          heads[i] = softplus(heads[i].value, heads[i].slope);
        }
      }
      for (Index s = 0; s < steps; ++s, at.advance(in)) {
        const Pack<T> factor = in.along ? Pack<T>(scale[at.line]) : load(&scale[at.lane]);
        const Pack<T> value = step(formula, in, at, heads.data() + s * positives, factor);
        if (in.along) {
          sum = at.lane == 0 ? value : sum + value;
          if (at.lane + w >= in.length) sums[at.line] = sum_lanes(sum);
        } else {
          store(&sums[at.lane], at.line == 0 ? value : value + load(&sums[at.lane]));
        }
      }
    }
  }

 private:
  static constexpr Index w = lanes<T>;
  static constexpr std::size_t blocks = Formula::blocks, positives = blocks - 1;

  struct Cursor {
    Index line = 0;
    Index lane = 0;

    void advance(const SweptMatrices<T>& in) {
      lane += w;
      if (lane < in.length) return;
      lane = 0;
      ++line;
    }
  };

  static Pack<T> read(const SweptMatrix<const T>& from, Cursor at, Index length, Index block = 0) {
    return load(from.at(at.line, at.lane, block), Plain ? w : length - at.lane,
                Plain ? 1 : from.lane_stride);
  }

  static Pack<T> step(const Formula& formula, const SweptMatrices<T>& in, Cursor at,
                      const Softplus<T>* heads, Pack<T> scale) {
    const Pack<T> zero(T(0)), r = read(in.targets, at, in.length) - read(in.outputs, at, in.length);
    const Index count = Plain ? w : in.length - at.lane;
    Packs<T, positives> softpluses;
    unrolled<positives>([&](auto b) { softpluses[b] = heads[b].value; });
    TargetShare<T, blocks> share = formula(r, softpluses);
    unrolled<positives>([&](auto b) { share.slopes[b + 1] *= heads[b].slope; });
    // A gradient that overflows makes the value NaN, so that it is reported.
    unrolled<blocks>([&](auto b) { share.value = mul_add(share.slopes[b], zero, share.value); });
    if (!Plain && (in.mask.data != nullptr || count < w)) {
      const Mask<T> counted = kept(in.mask, at, count);
      share.value = select(counted, share.value, zero);
      unrolled<blocks>([&](auto b) { share.slopes[b] = select(counted, share.slopes[b], zero); });
    }
    if (in.gradient.data == nullptr) return share.value;
    unrolled<blocks>([&](auto b) {
      store(in.gradient.at(at.line, at.lane, b), share.slopes[b] * scale, count,
            Plain ? 1 : in.gradient.lane_stride);
    });
    return share.value;
  }

  static Mask<T> kept(const SweptMatrix<const bool>& mask, Cursor at, Index count) {
    if (mask.data == nullptr) return lane_numbers<T>() < Pack<T>(static_cast<T>(count));
    const auto* bytes = reinterpret_cast<const unsigned char*>(mask.at(at.line, at.lane));
    std::array<T, w> flags{};
    if (mask.lane_stride == 1 && count >= w) {
      for (Index i = 0; i < w; ++i) flags[i] = bytes[i];  // A fixed length, which is vectorised.
    } else {
      for (Index i = 0; i < std::min(count, w); ++i) flags[i] = bytes[i * mask.lane_stride];
    }
    return load(flags.data()) > Pack<T>(T(0));
  }
};

/// Sums the losses of each row of a tile into result 0, and writes its gradient times `scale`.
template <KernelScalar T, class Formula>
void sweep_targets(const Formula& formula, Direction direction, const TargetBatch<T>& batch,
                   const PerRow<T>& scale, Tile<T, 1>& tile) {
  const bool along = direction == Direction::along;
  const Index width = batch.targets.cols();
  const auto rows_of = [&](auto matrix) { return matrix.middle_rows(tile.first, tile.count); };
  const auto outputs = rows_of(batch.outputs), targets = rows_of(batch.targets);
  const MatrixView<T> gradient = tile.gradient();
  const auto sweep = [&](SweptMatrix<const T> z, SweptMatrix<const T> y, SweptMatrix<T> slopes) {
    const auto mask = SweptMatrix<const bool>::of(rows_of(batch.mask), direction, width);
    const Index lines = along ? tile.count : width, length = along ? width : tile.count;
    const bool plain = mask.data == nullptr && length % lanes<T> == 0 && z.lane_stride == 1 &&
                       y.lane_stride == 1 && (slopes.data == nullptr || slopes.lane_stride == 1);
    (plain ? TargetSweep<T, Formula, true>::run : TargetSweep<T, Formula, false>::run)(
        formula, {z, y, slopes, mask, lines, length, along}, scale, tile.results[0]);
  };
  if (along) {
    return sweep(SweptMatrix<const T>::of(outputs, direction, width),
                 SweptMatrix<const T>::of(targets, direction, width),
                 SweptMatrix<T>::of(gradient, direction, width));
  }
  Walk<const T, Direction::across> output_walk(outputs), target_walk(targets);
  Walk<T, Direction::across> gradient_walk(gradient);
  sweep(SweptMatrix<const T>::of(outputs, output_walk, width),
        SweptMatrix<const T>::of(targets, target_walk, width),
        SweptMatrix<T>::of(gradient, gradient_walk, width));
  gradient_walk.flush();
}

}  // namespace possibility::simd
