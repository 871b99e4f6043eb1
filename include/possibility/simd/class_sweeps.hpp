#pragma once

// Runs a formula over the classes of each row of a tile, in two sweeps. The first adds up what
// the formula asks for; the formula turns those sums into a few numbers for the row, with a row
// in each lane; the second writes the gradient.

#include <possibility/simd/class_formula.hpp>
#include <possibility/simd/row_sums.hpp>

#include <limits>
#include <memory>

namespace possibility::simd {

/// The classes are counted in the kernel's own scalar, and float counts no further.
inline constexpr Index max_classes = Index{1} << 24;

template <KernelScalar T>
struct ClassBatch {
  MatrixView<const T> logits;
  MatrixView<const T> soft_labels{};  ///< without them, `Anchor::soft` makes one-hot targets
  T smoothing = 0;
  T tolerance = 0;  ///< how far from 1 soft labels may sum
};

/// A tile is swept in blocks of at most this many steps, and this many entries.
inline constexpr Index block_steps = 64;
template <class T>
inline constexpr Index block_entries = 2 * staged_entries<T>;

/// The elements of a tile that is larger than a block. At 84 KiB they are too large for a small
/// thread's stack. A tile that is larger still keeps only its first blocks here.
template <KernelScalar T>
struct LargeElements {
  static constexpr Index last_place = 4 * block_entries<T> + 16 * lanes<T>;
  static constexpr Index size = last_place + block_entries<T> + 2 * lanes<T>;
  alignas(cache_line) std::array<T, 2 * size> values;

  /// Allocated when a thread first needs them.
  static T* of_this_thread() {
    thread_local const auto own = std::make_unique<LargeElements>();
    return own->values.data();
  }
};

template <KernelScalar T>
Plan plan_classes(MatrixView<const T> logits) {
  Plan plan = plan_walk(logits);
  if (plan.direction == Direction::across) {
    // Long rows that do not fill a pack get a tile of their own.
    const bool long_rows = logits.cols() * lanes<T> > staged_entries<T>;
    if (long_rows && logits.rows() > lanes<T>)
      plan.tile_rows = std::min(plan.tile_rows, logits.rows() / lanes<T> * lanes<T>);
    return plan;
  }
  if (logits.cols() > block_steps * lanes<T>) plan.tile_rows = 1;
  if (plan.tile_rows > lanes<T>) plan.tile_rows -= plan.tile_rows % lanes<T>;
  return plan;
}

template <KernelScalar T, ClassFormula<T> Formula, Direction D>
class ClassSweeps {
  using P = Pack<T>;
  using Element = Packs<T, 2>;
  using Reader = Walk<const T, D>;
  static constexpr bool along = D == Direction::along;
  static constexpr bool soft = Formula::anchor == Anchor::soft;
  using Tally = TallyOf<Formula, T>;
  using RowAnchor = std::conditional_t<soft, P, Anchored<T>>;
  using Outcome = OutcomeOf<Formula, T>;

 public:
  static constexpr std::size_t results = std::tuple_size_v<decltype(Outcome::results)>;

  /// `anchors` holds the tile's labels, padded to whole packs; for `Anchor::peak` it receives the
  /// classes of the largest logits.
  ClassSweeps(const ClassBatch<T>& batch, Tile<T, results>& tile, PerRow<T>& anchors)
      : logits_(rows_of(batch.logits, tile)),
        labels_(rows_of(batch.soft_labels, tile)),
        gradient_(tile.gradient()),
        batch_(batch),
        tile_(tile),
        anchors_(anchors) {}

  void run(const Formula& formula) {
    const Index steps = logits_.steps(), lines = divide_up(tile_.count, Reader::line_rows);
    const Index stride = along && lines * batch_.logits.cols() <= block_entries<T>
                             ? block_steps
                             : std::min(block_steps, block_entries<T> / (lines * w));
    const bool small = lines * (along ? batch_.logits.cols() : steps * w) <= block_entries<T>;
    T* const first = small ? small_elements_.data() : LargeElements<T>::of_this_thread();
    T* const second = first + (small ? small_entries : LargeElements<T>::size);
    const auto for_each_block = [&](const auto& visit) {
      for (Index begin = 0, place = 0; begin < steps; begin += stride) {
        const Index end = std::min(steps, begin + stride);
        const Index pitch = (along ? std::min(end * w, batch_.logits.cols()) : end * w) - begin * w;
        const Index room = lines * pitch / w * w + 2 * w;
        // A block that would reach into the last place goes there, and is not kept.
        const bool kept = place + room <= last_place;
        visit(Block{begin, end, pitch, lines * pitch, kept ? place : last_place, first, second},
              kept);
        place += room;
      }
    };
    if constexpr (Formula::centred || Formula::anchor == Anchor::peak) {
      for_each_block([&](const Block& block, bool /*kept*/) { find_peaks(block); });
    }
    // A block that is not kept leaves half of its elements in the gradient, unless the second sweep
    // needs its logits anyway, or partial packs would stall on each other's stores.
    const bool spills = !soft && writes() && (along || tile_.count % w == 0);
    for_each_block([&](const Block& block, bool kept) {
      compute_elements(formula, block, kept || spills);
      add_tallies(formula, block);
      if (!kept && spills) spill(block);
    });
    finish_rows(formula);
    if (!soft && !writes()) return;
    for_each_block([&](const Block& block, bool kept) {
      if (!kept && spills) return write_slopes<!soft>(formula, block);
      if (!kept) compute_elements(formula, block, true);
      write_slopes<false>(formula, block);
    });
    finish_tile();
  }

 private:
  static constexpr Index w = lanes<T>;
  static constexpr std::size_t tallies = std::tuple_size_v<Tally>;
  static constexpr std::size_t shared = std::tuple_size_v<decltype(Outcome::shared)>;
  static constexpr Index last_place = LargeElements<T>::last_place;
  /// A tile with no more entries than a block keeps its elements on the stack, in about 18 KiB.
  /// It may still be cut into several blocks, which each take two spare packs.
  static constexpr Index small_entries =
      block_entries<T> + 2 * w * divide_up(block_entries<T>, block_steps* w);
  static constexpr T minus_infinity = -std::numeric_limits<T>::infinity();

  /// Steps `begin` to `end` of every line. Its elements lie from `place`, lines `pitch` apart.
  /// Each sweep takes one by reference and copies it into registers: passed by value, it is copied
  /// through the stack by loads that wait for every store before them.
  struct Block {
    Index begin, end, pitch, size, place;
    T* first;  ///< the first halves of all the tile's elements
    T* second;

    [[nodiscard]] Element element_at(Index i) const { return {load(first + i), load(second + i)}; }
    void put_element(Index i, const Element& element) const {
      store(first + i, element[0]);
      store(second + i, element[1]);
    }

    /// Where step 0 of the line at `row` would be.
    [[nodiscard]] Index origin(Index row) const {
      return place + row / Reader::line_rows * pitch - begin * w;
    }
  };

  template <class U>
  static MatrixView<U> rows_of(MatrixView<U> matrix, const Tile<T, results>& tile) {
    return matrix.cols() > 0 ? matrix.middle_rows(tile.first, tile.count) : matrix;
  }

  [[nodiscard]] bool writes() const { return tile_.gradient().cols() > 0; }
  [[nodiscard]] bool has_soft_labels() const { return batch_.soft_labels.cols() > 0; }
  [[nodiscard]] T classes() const { return static_cast<T>(batch_.logits.cols()); }
  P centred(P z, Index row) { return Formula::centred ? z - Reader::spread(peaks_, row) : z; }

  /// Calls `visit(step, column, whole)` for each step of a block. `whole` is a compile-time true
  /// for the steps below `whole_steps`, which need no tests for tails and strides.
  template <class Visit>
  POSSIBILITY_ALWAYS_INLINE static void for_each_step(const Block block, Index whole_steps,
                                                      const Visit& visit) {
    P column = Reader::columns(block.begin);
    Index step = block.begin;
    for (const Index end = std::min(block.end, whole_steps); step < end; ++step) {
      visit(step, column, std::true_type{});
      column += Reader::columns_per_step;
    }
    for (; step < block.end; ++step, column += Reader::columns_per_step)
      visit(step, column, std::false_type{});
  }

  [[gnu::flatten, gnu::noinline]] void find_peaks(const Block& given) {
    const Block block = given;
    constexpr bool placed = Formula::anchor == Anchor::peak;
    for (Index row = 0; row < tile_.count; row += Reader::line_rows) {
      const auto line = logits_.line(row);
      P best = block.begin == 0 ? P(minus_infinity) : Reader::spread(peaks_, row);
      P place = block.begin == 0 || !placed ? P(T(0)) : Reader::spread(anchors_, row);
      for_each_step(block, line.whole_steps(), [&](Index step, P column, auto whole) {
        const P z = line.load(step, minus_infinity, whole);
        place = select(z > best, column, place);
        best = at_least(best, z);
      });
      if constexpr (along) {
        peaks_[row] = max_lane(best);
        // A NaN equals nothing: the last class then stands in, and the sums report it.
        if (placed)
          anchors_[row] = -max_lane(-select(best == P(peaks_[row]), place, P(classes() - 1)));
      } else {
        store(&peaks_[row], best);
        if (placed) store(&anchors_[row], place);
      }
    }
  }

  /// The block's logits as one run: where they lie if they are one, or else copied.
  const T* gather(const Block block) {
    const T* run = logits_.run();
    if (run != nullptr && !Formula::centred &&
        ((along && tile_.count == 1) || block.end - block.begin == logits_.steps())) {
      return run + block.begin * w;
    }
    for (Index row = 0; row < tile_.count; row += Reader::line_rows) {
      const auto line = logits_.line(row);
      const P peak = Formula::centred ? Reader::spread(peaks_, row) : P(T(0));
      T* out = block.second;
      const Index origin = block.origin(row);
      for_each_step(block, line.whole_steps(), [&](Index step, P /*column*/, auto whole) {
        store(out + (origin + step * w), line.load(step, 0, whole) - peak);
      });
    }
    return &block.second[block.place];
  }

  /// Where the memory that follows the block in the tile's `matrix` starts, `skip` entries on; or,
  /// if that is not one run, a place that it does no harm to prefetch.
  template <class U>
  [[nodiscard]] std::uintptr_t upcoming(MatrixView<U> matrix, const Block& block,
                                        Index skip) const {
    if (matrix.cols() == 0 || matrix.colStride() != 1)
      return reinterpret_cast<std::uintptr_t>(&block.first[block.place]);
    return reinterpret_cast<std::uintptr_t>(matrix.data()) + (block.begin * w + skip) * sizeof(T);
  }

  /// While it computes, it fetches the next logits and, if asked, the gradient's memory.
  [[gnu::flatten, gnu::noinline]] void compute_elements(const Formula formula, const Block& given,
                                                        bool fetch_gradient) {
    const Block block = given;
    const T* z = gather(block);
    T* first = &block.first[block.place];

    const Index whole = block.size / w * w;
    std::uintptr_t next = upcoming(rows_of(batch_.logits, tile_), block, block.size);
    std::uintptr_t written =
        upcoming(fetch_gradient ? tile_.gradient() : MatrixView<T>{}, block, 0);
    const auto fetch = [&] {  // Half in each loop, so that memory is never idle.
      prefetch(next += sizeof(P) / 2);
      prefetch(written += sizeof(P) / 2);
    };
    const auto finish = [&](Index i, P logit, P start) {
      block.put_element(block.place + i, formula.element(logit, start));
    };
    for (Index i = 0; i < whole; i += w) {
      fetch();
      store(first + i, formula.start(load(z + i)));
    }
    const P tail = load(z + whole, block.size - whole);
    finish(whole, tail, formula.start(tail));
    // The last line's last step reads past its end.
    block.put_element(block.place + whole + w, {tail, tail});
    for (Index i = 0; i < whole; i += w) {
      fetch();
      finish(i, load(z + i), load(first + i));
    }
  }

  [[gnu::flatten, gnu::noinline]] void add_tallies(const Formula formula, const Block& given) {
    const Block block = given;
    const P zero(T(0)), all_classes(classes());
    const bool opening = block.begin == 0, labelled = soft && has_soft_labels();
    for (Index row = 0, rows = tile_.count; row < rows; row += Reader::line_rows) {
      const auto line = labelled ? labels_.line(row) : logits_.line(row);
      const P anchor = soft ? zero : Reader::spread(anchors_, row);
      const Index origin = block.origin(row);
      Packs<T, tallies + (soft ? 2 : 0)> sums;
      sums.fill(zero);
      Tally previous;  // Two sums take turns, so that a step need not wait for the one before.
      previous.fill(zero);
      Packs<T, 3> own;
      unrolled<3>([&](auto n) {
        own[n] = soft || along || opening ? zero : load(&anchor_values_[n][row]);
      });
      const Index whole_steps = along && !soft ? line.length / w : line.whole_steps();
      for_each_step(block, whole_steps, [&](Index step, P column, auto whole) {
        Element element = block.element_at(origin + step * w);
        Tally tally = formula.tally(element);
        unrolled<tallies>([&](auto n) {
          const P term = along && !whole ? select(column < all_classes, tally[n], zero) : tally[n];
          const P sum =
              soft ? previous[n] + term : select(column != anchor, previous[n] + term, previous[n]);
          previous[n] = std::exchange(sums[n], sum);
        });
        if constexpr (soft) {
          const P y = labelled ? line.load(step, 0, whole) : zero;
          sums[tallies] += y;
          sums[tallies + 1] = at_most(sums[tallies + 1], y);
        } else if constexpr (!along) {
          Packs<T, 3> seen{element[0], element[1], line.load(step, 0, whole)};
          unrolled<3>([&](auto n) { own[n] = select(column != anchor, own[n], seen[n]); });
        }
      });
      unrolled<tallies>([&](auto n) { sums[n] += previous[n]; });
      sums_.add(row, opening, sums);
      if constexpr (!soft && !along)
        unrolled<3>([&](auto n) { store(&anchor_values_[n][row], own[n]); });
      if constexpr (!soft && along) {
        const auto k = static_cast<Index>(anchors_[row]);
        if (k < block.begin * w || k >= block.end * w) continue;
        anchor_values_[0][row] = block.first[origin + k];
        anchor_values_[1][row] = block.second[origin + k];
        anchor_values_[2][row] = line.data[k * line.lane_stride];
      }
    }
  }

  [[gnu::flatten, gnu::noinline]] void spill(const Block& given) {
    const Block block = given;
    for (Index row = 0; row < tile_.count; row += Reader::line_rows) {
      const auto line = gradient_.line(row);
      const Index origin = block.origin(row);
      for_each_step(block, line.whole_steps(), [&](Index step, P /*column*/, auto whole) {
        line.store(step, load(&block.first[origin + step * w]), whole);
      });
    }
  }

  /// The sum of the row's smoothed targets, or NaN if its soft labels are off the simplex.
  P target_mass(Index row, Index left) {
    if (!has_soft_labels()) return P(T(1));
    const P total = load(&sums_.totals[tallies][row], left, 1, T(1));
    const P negative = load(&sums_.totals[tallies + 1][row], left);
    const Mask<T> valid = (abs(total - T(1)) <= P(batch_.tolerance)) & (negative == P(T(0)));
    return select(valid, mul_add(total, P(1 - batch_.smoothing), P(batch_.smoothing)),
                  P(std::numeric_limits<T>::quiet_NaN()));
  }

  [[gnu::flatten, gnu::noinline]] void finish_rows(const Formula formula) {
    for (Index row = 0, rows = tile_.count; row < rows; row += w) {
      const Index left = along ? rows - row : w;
      Tally tally;
      unrolled<tallies>([&](auto n) { tally[n] = load(&sums_.totals[n][row], left); });
      RowAnchor anchor;
      if constexpr (soft) {
        anchor = target_mass(row, left);
      } else {
        anchor = {{load(&anchor_values_[0][row], left), load(&anchor_values_[1][row], left)},
                  load(&anchor_values_[2][row], left)};
        if (Formula::centred) anchor.logit -= load(&peaks_[row], left);
      }
      Outcome outcome = formula.row(tally, anchor, load(&tile_.scale[row]));
      unrolled<shared>([&](auto n) { store(&shared_[n][row], outcome.shared[n]); });
      unrolled<results>([&](auto n) { store(&tile_.results[n][row], outcome.results[n]); });
      store(&anchor_values_[0][row], outcome.anchor_slope);
    }
  }

  template <bool Spilled>
  [[gnu::flatten, gnu::noinline]] void write_slopes(const Formula formula, const Block& given) {
    const Block block = given;
    const P zero(T(0)), one(T(1)), all_classes(classes()), kept_share(1 - batch_.smoothing);
    const P floor(batch_.smoothing / classes()), ceiling_gap(batch_.smoothing - first_lane(floor));
    const bool labelled = soft && has_soft_labels(), write = !soft || writes();
    for (Index row = 0, rows = tile_.count; row < rows; row += Reader::line_rows) {
      const auto gradient = write ? gradient_.line(row) : Line<T, D>{};
      const P anchor = labelled ? zero : Reader::spread(anchors_, row);
      const Index origin = block.origin(row);
      Packs<T, shared> constants;
      unrolled<shared>([&](auto n) { constants[n] = Reader::spread(shared_[n], row); });
      if constexpr (soft) {
        const auto line = logits_.line(row), labels = labelled ? labels_.line(row) : line;
        Packs<T, results> sums;
        sums.fill(zero);
        for_each_step(block, 0, [&](Index step, P column, auto /*whole*/) {
          const P y = labelled ? labels.load(step, 0) : select(column == anchor, one, zero);
          SoftTarget<T> target{mul_add(y, kept_share, floor),
                               mul_add(at_least(one - y, zero), kept_share, ceiling_gap)};
          auto share = formula.slope(constants, block.element_at(origin + step * w), target,
                                     centred(line.load(step, minus_infinity), row));
          unrolled<results>([&](auto n) {
            sums[n] +=
                along ? select(column < all_classes, share.results[n], zero) : share.results[n];
          });
          if (write) gradient.store(step, share.slope);
        });
        shares_.add(row, block.begin == 0, sums);
      } else {
        const P anchor_slope = Reader::spread(anchor_values_[0], row);
        for_each_step(block, gradient.whole_steps(), [&](Index step, P column, auto whole) {
          P slope =
              formula.slope(constants, Spilled ? formula.restore(gradient.load(step, 0, whole))
                                               : block.element_at(origin + step * w));
          if (!along) slope = select(column == anchor, anchor_slope, slope);
          gradient.store(step, slope, whole);
        });
      }
    }
  }

  void finish_tile() {
    for (Index row = 0; soft && row < tile_.count; row += w) {
      unrolled<soft ? results : 0>([&](auto n) {
        T* result = &tile_.results[n][row];
        store(result, load(result) + load(&shares_.totals[n][row], tile_.count - row));
      });
    }
    for (Index row = 0; along && !soft && row < tile_.count; ++row) {
      tile_.gradient()(row, static_cast<Index>(anchors_[row])) = anchor_values_[0][row];
    }
    if (writes()) gradient_.flush();
  }

  Reader logits_;
  Reader labels_;
  Walk<T, D> gradient_;
  /// After the formula's sums come the soft labels' sum and their negative part.
  RowSums<T, D, tallies + (soft ? 2 : 0)> sums_;
  RowSums<T, D, soft ? results : 0> shares_;
  std::array<PerRow<T>, shared> shared_;
  PerRow<T> peaks_;
  /// The anchor's element and logit; once the rows are finished, the first is its gradient.
  std::array<PerRow<T>, 3> anchor_values_;
  alignas(cache_line) std::array<T, 2 * small_entries> small_elements_;
  const ClassBatch<T>& batch_;
  Tile<T, results>& tile_;
  PerRow<T>& anchors_;
};

template <KernelScalar T, ClassFormula<T> Formula>
inline constexpr std::size_t result_count = ClassSweeps<T, Formula, Direction::along>::results;

template <KernelScalar T, ClassFormula<T> Formula>
void sweep_classes(const Formula& formula, Direction direction, const ClassBatch<T>& batch,
                   Tile<T, result_count<T, Formula>>& tile, PerRow<T>& anchors) {
  if (direction == Direction::across && tile.count < lanes<T>) {
    direction = plan_walk(batch.logits.middle_rows(tile.first, tile.count)).direction;
  }
  if (direction == Direction::along) {
    ClassSweeps<T, Formula, Direction::along>(batch, tile, anchors).run(formula);
  } else {
    ClassSweeps<T, Formula, Direction::across>(batch, tile, anchors).run(formula);
  }
}

}  // namespace possibility::simd
