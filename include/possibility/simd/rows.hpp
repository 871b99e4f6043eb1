#pragma once

// The row driver: cuts a batch into tiles of rows, runs a kernel on each, and owns the weights,
// the reduction and the threads. The cuts depend on the shape alone, so the bits do not depend on
// the number of threads.

#include <possibility/detail/overlap.hpp>
#include <possibility/simd/streams.hpp>

#include <optional>

namespace possibility {

/// An Eigen matrix, map or block of float or double, with a sample in each row.
template <class Matrix>
concept KernelMatrix = KernelScalar<typename Matrix::Scalar> &&
    detail::Exposes<const Matrix, const typename Matrix::Scalar>;

/// How the rows' weighted losses become one number. `mean` divides by the sum of the weights.
enum class Reduction { mean, sum };

namespace simd {

inline constexpr Index max_tile_rows = 256;

/// One number for each row of a tile, padded to whole packs.
template <class T>
struct alignas(cache_line) PerRow : std::array<T, max_tile_rows> {};

template <KernelScalar T>
struct RowJob {
  Index rows = 0;
  Index tile_rows = max_tile_rows;  ///< at most `max_tile_rows`
  Index work_per_row = 1;           ///< in logits, or the like; decides whether threads pay
  Reduction reduction = Reduction::sum;
  /// Writes the weights of `count` rows from `first`, all finite and >= 0. Without it, all are 1.
  std::optional<detail::FunctionRef<void(Index first, Index count, T* weights)>> weigh{};
  VectorView<T> per_row{};  ///< if given, receives each row's weighted result 0
  MatrixView<const T> input{};
  /// If given, its rows of weight 0 are cleared of NaN. It may be `input` itself.
  MatrixView<T> gradient{};
};

template <std::size_t Results>
struct RowTotals {
  std::array<double, Results> values{};
  /// The first row of positive weight whose result 0 is not finite, or -1.
  Index failed_row = -1;

  void add(const RowTotals& later) {
    for (std::size_t r = 0; r < Results; ++r) values[r] += later.values[r];
    if (failed_row < 0) failed_row = later.failed_row;
  }
};

/// What a kernel is given, and gives back, for one tile.
template <KernelScalar T, std::size_t Results>
struct Tile {
  Index first;
  Index count;
  const MatrixView<T>* whole_gradient;     ///< in: an empty view if it is not wanted
  PerRow<T> scale;                         ///< in: what to multiply each row's gradient by
  std::array<PerRow<T>, Results> results;  ///< out: unweighted; result 0 is NaN for bad input

  /// These rows of the gradient, or no columns if it is not wanted.
  [[nodiscard]] MatrixView<T> gradient() const { return whole_gradient->middle_rows(first, count); }
};

/// Copies a tile's values to rows `first` onwards of `out`, if that is given.
template <KernelScalar T>
void write_rows(const PerRow<T>& values, Index first, Index count, VectorView<T> out) {
  for (Index i = 0; out.given() && i < count; i += lanes<T>) {
    store(&out[first + i], load(&values[i], count - i), count - i, out.innerStride());
  }
}

template <KernelScalar T>
double total_weight(const RowJob<T>& job) {
  if (!job.weigh) return static_cast<double>(job.rows);
  double total = 0;
  PerRow<T> weights;
  for (Index first = 0; first < job.rows; first += max_tile_rows) {
    const Index count = std::min(max_tile_rows, job.rows - first);
    (*job.weigh)(first, count, weights.data());
    Pack<T> sum(T(0));
    for (Index i = 0; i < count; i += lanes<T>) sum += load(&weights[i], count - i);
    total += sum_lanes(sum);
  }
  // Within these, a weight that matters and its share of the total are both normal numbers.
  const double most = std::same_as<T, float> ? 1e25 : 1e250;
  if (total != 0 && !(total >= 1 / most && total <= most)) {
    detail::bad_value("loss", "the weights sum to ", total, "; expected them scaled to a sum from ",
                      1 / most, " to ", most);
  }
  return total;
}

/// Weights a tile's results and adds them up. A row of weight 0 counts for nothing, even if NaN.
template <KernelScalar T, std::size_t Results>
[[gnu::flatten]] RowTotals<Results> reduce_tile(const RowJob<T>& job, const Tile<T, Results>& tile,
                                                const PerRow<T>& weights) {
  const Pack<T> zero(T(0));
  Packs<T, Results> sums;
  sums.fill(zero);
  Pack<T> nan_if_failed = zero;
  for (Index i = 0; i < tile.count; i += lanes<T>) {
    const Index left = tile.count - i;
    const Pack<T> weight = load(&weights[i], left);
    unrolled<Results>([&](auto r) {
      const Pack<T> result = load(&tile.results[r][i], left);
      const Pack<T> weighted = select(weight > zero, weight * result, zero);
      sums[r] += weighted;
      if (r != 0) return;
      nan_if_failed = mul_add(result, zero, nan_if_failed);
      if (job.per_row.given()) {
        store(&job.per_row[tile.first + i], weighted, left, job.per_row.innerStride());
      }
    });
  }
  RowTotals<Results> totals;
  unrolled<Results>([&](auto r) { totals.values[r] = sum_lanes(sums[r]); });
  if (all(nan_if_failed == zero)) [[likely]]
    return totals;
  for (Index i = tile.count - 1; i >= 0; --i) {
    if (std::isfinite(tile.results[0][i])) continue;
    if (weights[i] > 0) totals.failed_row = tile.first + i;
    for (Index k = 0; k < tile.gradient().cols(); ++k) tile.gradient()(i, k) = 0;
  }
  return totals;
}

/// Runs `kernel` on every tile and reduces its results. An empty or weightless batch gives 0.
template <KernelScalar T, std::size_t Results>
RowTotals<Results> drive_rows(const RowJob<T>& job,
                              detail::FunctionRef<void(Tile<T, Results>&)> kernel) {
  constexpr Index max_chunks = 64;
  constexpr Index work_per_thread = 8192;  // Below this, waking a thread costs more than it saves.
  const double weight = total_weight(job), divisor = job.reduction == Reduction::mean ? weight : 1;
  const double scale = divisor > 0 ? 1 / divisor : 0;
  const Index tiles = divide_up(job.rows, job.tile_rows);
  const Index threads = job.rows * job.work_per_row / work_per_thread;
  const Index chunks = std::min({tiles, max_chunks, threads > 1 ? max_chunks : 1});
  static constexpr MatrixView<T> no_gradient;
  const bool in_place = detail::same_entries(job.input, job.gradient);

  const auto run_chunk = [&](Index chunk, RowTotals<Results>& totals) {
    Tile<T, Results> tile;
    PerRow<T> weights;
    const Index begin = chunk * tiles / chunks, end = (chunk + 1) * tiles / chunks;
    for (Index t = begin; t < end; ++t) {
      tile.first = t * job.tile_rows;
      tile.count = std::min(job.tile_rows, job.rows - tile.first);
      if (job.weigh) (*job.weigh)(tile.first, tile.count, weights.data());
      for (Index i = 0; i < tile.count && (job.weigh || t == begin); i += lanes<T>) {
        if (!job.weigh) store(&weights[i], Pack<T>(T(1)));
        store(&tile.scale[i], load(&weights[i], tile.count - i) * static_cast<T>(scale));
      }
      // In place, the gradient would erase the entry that an error must name. So a tile that may
      // fail is first tried without its gradient.
      const auto run = [&](const MatrixView<T>& gradient) {
        tile.whole_gradient = &gradient;
        kernel(tile);
        return reduce_tile(job, tile, weights);
      };
      const bool doubtful = in_place && !all_finite(job.input.middle_rows(tile.first, tile.count));
      const bool fails = doubtful && run(no_gradient).failed_row >= 0;
      totals.add(run(fails ? no_gradient : job.gradient));
    }
  };

  RowTotals<Results> totals;
  if (chunks == 1) {  // A small call cannot afford to clear `partial`.
    parallel_for(1, 1, [&](Index chunk, int /*worker*/) { run_chunk(chunk, totals); });
  } else {
    std::array<RowTotals<Results>, max_chunks> partial;
    parallel_for(chunks, threads, [&](Index chunk, int /*worker*/) {
      RowTotals<Results> own;  // Apart from its neighbours, which other threads write.
      run_chunk(chunk, own);
      partial[chunk] = own;
    });
    for (Index chunk = 0; chunk < chunks; ++chunk) totals.add(partial[chunk]);
  }
  for (double& value : totals.values) value *= scale;
  if (totals.failed_row < 0 && !(std::abs(totals.values[0]) <= std::numeric_limits<T>::max())) {
    detail::bad_value("loss",
                      "the sum over the rows overflows; expected smaller outputs or weights");
  }
  return totals;
}

}  // namespace simd
}  // namespace possibility
