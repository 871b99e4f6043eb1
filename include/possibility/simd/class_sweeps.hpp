#pragma once

// Runs a formula over the classes of each row of a tile, in two sweeps. The first adds up what
// the formula asks for; the formula turns those sums into a few numbers for the row, with a row
// in each lane; the second writes the gradient. A formula sees only packs:
//
//   Packs<T, 2> element(Pack z)           the costly part of one class, kept between the sweeps
//   Packs<T, A> tally(element)            summed over the row
//   RowOutcome  row(sums, anchor, scale)
//   Pack        slope(shared, element)                  with `Anchor::label` or `Anchor::peak`
//   ClassShare  slope(shared, element, SoftTarget, z)   with `Anchor::soft`
//
// and its `anchor` says which class or target the row is measured against. With `centred`, the
// row's largest logit is subtracted first.

#include <possibility/simd/walk.hpp>

#include <limits>

namespace possibility::simd {

enum class Anchor {
  /// `row` gets the labelled class's logit, and gives its gradient. The sweeps see that class, as
  /// they see padding, with a logit of minus infinity, where `tally` must be 0.
  label,
  /// Likewise, for the first class with the largest logit.
  peak,
  /// Every class has a target; `row` gets their sum.
  soft,
};

template <class T, std::size_t Shared, std::size_t Results>
struct RowOutcome {
  Packs<T, Shared> shared;    ///< handed to `slope`
  Packs<T, Results> results;  ///< the first is the loss
  Pack<T> anchor_slope = Pack<T>(T(0));
};

template <class T>
struct SoftTarget {
  Pack<T> y;
  Pack<T> complement;  ///< 1 - y, accurate under smoothing too
};

template <class T, std::size_t Results>
struct ClassShare {
  Pack<T> slope;
  Packs<T, Results> results;  ///< added to the row's
};

/// The classes are counted in the kernel's own scalar, and float counts no further.
inline constexpr Index max_classes = Index{1} << 24;

template <KernelScalar T>
struct ClassBatch {
  MatrixView<const T> logits;
  MatrixView<T> gradient{};           ///< optional
  MatrixView<const T> soft_labels{};  ///< without them, `Anchor::soft` makes one-hot targets
  T smoothing = 0;
  T tolerance = 0;  ///< how far from 1 soft labels may sum
};

/// Sums of many steps for each row of a tile. Steps are added plainly within a block, and the
/// blocks with Kahan's compensation, so that the error does not grow with the number of classes.
template <KernelScalar T, Direction D, std::size_t N>
class RowSums {
 public:
  std::array<PerRow<T>, N> totals;

  void add(Index row, bool first_block, const Packs<T, N>& block) {
    unrolled<N>([&](auto n) {
      if constexpr (D == Direction::along) {
        const T term = sum_lanes(block[n]);
        if (first_block) {
          totals[n][row] = term;
          lost_[n][row] = 0;
        } else {
          compensate(totals[n][row], lost_[n][row], term);
        }
      } else {
        Pack<T> total = block[n], lost(T(0));
        if (!first_block) {
          total = load(&totals[n][row]);
          lost = load(&lost_[n][row]);
          compensate(total, lost, block[n]);
        }
        store(&totals[n][row], total);
        store(&lost_[n][row], lost);
      }
    });
  }

 private:
  // An infinite sum stays infinite.
  static T finite_part(T x) { return std::isfinite(x) ? x : 0; }
  static Pack<T> finite_part(Pack<T> x) { return select(is_finite(x), x, Pack<T>(T(0))); }

  template <class Number>
  static void compensate(Number& total, Number& lost, Number term) {
    term += lost;
    const Number sum = total + term;
    lost = finite_part(term - (sum - total));
    total = sum;
  }

  std::array<PerRow<T>, N> lost_;
};

template <KernelScalar T, class Formula, Direction D>
class ClassSweeps {
  using P = Pack<T>;
  using Element = Packs<T, 2>;
  using Tally = decltype(std::declval<Formula>().tally(Element{}));
  using Outcome = decltype(std::declval<Formula>().row(Tally{}, P{}, P{}));
  using Reader = Walk<const T, D>;

 public:
  static constexpr std::size_t results = std::tuple_size_v<decltype(Outcome::results)>;

  /// `anchors` holds the tile's labels, padded to whole packs; for `Anchor::peak` it receives the
  /// classes of the largest logits.
  ClassSweeps(const ClassBatch<T>& batch, Tile<T, results>& tile, PerRow<T>& anchors)
      : logits_(rows_of(batch.logits, tile)),
        labels_(rows_of(batch.soft_labels, tile)),
        gradient_(rows_of(batch.gradient, tile)),
        batch_(batch),
        tile_(tile),
        anchors_(anchors) {}

  void run(const Formula& formula) {
    if constexpr (Formula::centred || Formula::anchor == Anchor::peak) find_peaks();
    first_sweep(formula);
    finish_rows(formula);
    if (soft || writes()) second_sweep(formula);
    if (writes()) gradient_.flush();
  }

 private:
  static constexpr bool along = D == Direction::along;
  static constexpr bool soft = Formula::anchor == Anchor::soft;
  static constexpr Index w = lanes<T>;
  static constexpr std::size_t tallies = std::tuple_size_v<Tally>;
  static constexpr std::size_t shared = std::tuple_size_v<decltype(Outcome::shared)>;
  /// After the formula's sums come the soft labels' sum and their negative part.
  static constexpr std::size_t sums = tallies + (soft ? 2 : 0);
  static constexpr Index block_steps = along ? 32 : 16;
  /// Elements beyond 64 KiB of stack are computed again in the second sweep.
  static constexpr Index kept_steps = 65536 / sizeof(Element);
  static constexpr T nothing = -std::numeric_limits<T>::infinity();

  template <class U>
  static MatrixView<U> rows_of(MatrixView<U> matrix, const Tile<T, results>& tile) {
    return matrix.cols() > 0 ? matrix.middle_rows(tile.first, tile.count) : matrix;
  }

  [[nodiscard]] bool writes() const { return batch_.gradient.cols() > 0; }
  [[nodiscard]] bool has_soft_labels() const { return batch_.soft_labels.cols() > 0; }
  [[nodiscard]] T classes() const { return static_cast<T>(batch_.logits.cols()); }

  /// Calls `visit(row, begin, end, kept)` for each block of steps of each line, in memory order.
  /// `kept` is the place for the block's elements, or null.
  template <class Visit>
  void for_each_block(const Visit& visit) {
    const Index steps = logits_.steps(), rows = tile_.count;
    const Index inner_steps = along ? steps : block_steps;
    Index used = 0;
    for (Index outer = 0; outer < steps; outer += inner_steps) {
      for (Index row = 0; row < rows; row += Reader::line_rows) {
        for (Index begin = outer; begin < std::min(steps, outer + inner_steps);
             begin += block_steps) {
          const Index end = std::min(steps, begin + block_steps);
          visit(row, begin, end, used + end - begin <= kept_steps ? &kept_[used * 2 * w] : nullptr);
          used += end - begin;
        }
      }
    }
  }

  [[gnu::flatten]] void find_peaks() {
    for_each_block([&](Index row, Index begin, Index end, T* /*kept*/) {
      const auto line = logits_.line(row);
      P best = begin == 0 ? P(nothing) : Reader::spread(peaks_, row);
      P place =
          begin == 0 || Formula::anchor != Anchor::peak ? P(T(0)) : Reader::spread(anchors_, row);
      P column = Reader::columns(begin);
      for (Index step = begin; step < end; ++step, column += Reader::columns_per_step) {
        const P z = line.load(step, nothing);
        place = select(z > best, column, place);
        best = at_least(best, z);
      }
      if constexpr (along) {
        peaks_[row] = max_lane(best);
        if constexpr (Formula::anchor == Anchor::peak) {
          // A NaN equals nothing: the last class then stands in, and the sums report it.
          anchors_[row] = -max_lane(-select(best == P(peaks_[row]), place, P(classes() - 1)));
        }
      } else {
        store(&peaks_[row], best);
        if constexpr (Formula::anchor == Anchor::peak) store(&anchors_[row], place);
      }
    });
  }

  P centre(Index row) { return Formula::centred ? Reader::spread(peaks_, row) : P(T(0)); }
  static P centred(P z, P peak) { return Formula::centred ? z - peak : z; }

  [[gnu::flatten]] void first_sweep(const Formula formula) {
    const P zero(T(0));
    const bool labelled = soft && has_soft_labels(), prefetch = along && writes();
    for_each_block([&](Index row, Index begin, Index end, T* kept) {
      const auto line = logits_.line(row);
      const auto labels = labelled ? labels_.line(row) : line;
      const auto gradient = prefetch ? gradient_.line(row) : Line<T, D>{};
      const P anchor = soft ? P(classes()) : Reader::spread(anchors_, row), peak = centre(row);
      P column = Reader::columns(begin);
      Packs<T, sums> block;
      block.fill(zero);
      P anchor_logit = soft || along || begin == 0 ? zero : load(&anchor_values_[row]);
      for (Index step = begin; step < end; ++step, column += Reader::columns_per_step) {
        if (prefetch) gradient.prefetch_for_write(step);
        P z = centred(line.load(step, nothing), peak);
        if constexpr (!soft) {
          anchor_logit = select(column == anchor, z, anchor_logit);
          z = select(column == anchor, P(nothing), z);
        } else if (labelled) {
          const P y = labels.load(step, 0);
          block[tallies] += y;
          block[tallies + 1] = at_most(block[tallies + 1], y);
        }
        const Element element = formula.element(z);
        if (kept != nullptr) {
          store(kept + (step - begin) * 2 * w, element[0]);
          store(kept + ((step - begin) * 2 + 1) * w, element[1]);
        }
        const Tally tally = formula.tally(element);
        unrolled<tallies>([&](auto n) { block[n] += tally[n]; });
      }
      if constexpr (!soft && !along) store(&anchor_values_[row], anchor_logit);
      sums_.add(row, begin == 0, block);
    });
  }

  [[gnu::flatten]] void finish_rows(const Formula formula) {
    const Index rows = tile_.count;
    if constexpr (along && !soft) {
      for (Index row = 0; row < rows; ++row) {
        const T z = batch_.logits(tile_.first + row, static_cast<Index>(anchors_[row]));
        anchor_values_[row] = Formula::centred ? z - peaks_[row] : z;
      }
    }
    for (Index row = 0; row < rows; row += w) {
      const Index left = rows - row;
      Tally tally;
      unrolled<tallies>([&](auto n) { tally[n] = load(&sums_.totals[n][row], left); });
      P anchor(T(1));
      if constexpr (!soft) {
        anchor = load(&anchor_values_[row], left);
      } else if (has_soft_labels()) {
        const P total = load(&sums_.totals[tallies][row], left, 1, T(1));
        const P negative = load(&sums_.totals[tallies + 1][row], left);
        const Mask<T> valid = (abs(total - T(1)) <= P(batch_.tolerance)) & (negative == P(T(0)));
        anchor = select(valid, mul_add(total, P(1 - batch_.smoothing), P(batch_.smoothing)),
                        P(std::numeric_limits<T>::quiet_NaN()));
      }
      const Outcome outcome = formula.row(tally, anchor, load(&tile_.scale[row]));
      unrolled<shared>([&](auto n) { store(&shared_[n][row], outcome.shared[n]); });
      unrolled<results>([&](auto n) { store(&tile_.results[n][row], outcome.results[n]); });
      store(&anchor_values_[row], outcome.anchor_slope);
    }
  }

  [[gnu::flatten]] void second_sweep(const Formula formula) {
    const P zero(T(0)), one(T(1)), all_classes(classes()), kept_share(1 - batch_.smoothing);
    const P floor(batch_.smoothing / classes()), ceiling_gap(batch_.smoothing - first_lane(floor));
    const bool labelled = soft && has_soft_labels(), write = writes();
    RowSums<T, D, soft ? results : 0> shares;
    for_each_block([&](Index row, Index begin, Index end, const T* kept) {
      const auto line = logits_.line(row);
      const auto labels = labelled ? labels_.line(row) : line;
      const auto gradient = write ? gradient_.line(row) : Line<T, D>{};
      const P anchor = labelled ? zero : Reader::spread(anchors_, row), peak = centre(row);
      const P anchor_slope = Reader::spread(anchor_values_, row);
      Packs<T, shared> constants;
      unrolled<shared>([&](auto n) { constants[n] = Reader::spread(shared_[n], row); });
      P column = Reader::columns(begin);
      Packs<T, soft ? results : 0> block;
      block.fill(zero);
      for (Index step = begin; step < end; ++step, column += Reader::columns_per_step) {
        const Element element = kept != nullptr
                                    ? Element{load(kept + (step - begin) * 2 * w),
                                              load(kept + ((step - begin) * 2 + 1) * w)}
                                    : formula.element(centred(line.load(step, nothing), peak));
        if constexpr (soft) {
          const P y = labelled ? labels.load(step, 0) : select(column == anchor, one, zero);
          const SoftTarget<T> target{mul_add(y, kept_share, floor),
                                     mul_add(at_least(one - y, zero), kept_share, ceiling_gap)};
          const auto share =
              formula.slope(constants, element, target, centred(line.load(step, nothing), peak));
          unrolled<results>([&](auto n) {
            block[n] +=
                along ? select(column < all_classes, share.results[n], zero) : share.results[n];
          });
          if (write) gradient.store(step, share.slope);
        } else {
          gradient.store(step,
                         select(column == anchor, anchor_slope, formula.slope(constants, element)));
        }
      }
      shares.add(row, begin == 0, block);
    });
    for (Index row = 0; soft && row < tile_.count; row += w) {
      unrolled<soft ? results : 0>([&](auto n) {
        T* result = &tile_.results[n][row];
        store(result, load(result) + load(&shares.totals[n][row], tile_.count - row));
      });
    }
  }

  Reader logits_;
  Reader labels_;
  Walk<T, D> gradient_;
  RowSums<T, D, sums> sums_;
  std::array<PerRow<T>, shared> shared_;
  PerRow<T> peaks_;
  PerRow<T> anchor_values_;  ///< the anchor's logit, then its gradient
  alignas(cache_line) std::array<T, kept_steps * 2 * w> kept_;
  const ClassBatch<T>& batch_;
  Tile<T, results>& tile_;
  PerRow<T>& anchors_;
};

template <KernelScalar T, class Formula>
inline constexpr std::size_t result_count = ClassSweeps<T, Formula, Direction::along>::results;

template <KernelScalar T, class Formula>
void sweep_classes(const Formula& formula, Direction direction, const ClassBatch<T>& batch,
                   Tile<T, result_count<T, Formula>>& tile, PerRow<T>& anchors) {
  if (direction == Direction::along) {
    ClassSweeps<T, Formula, Direction::along>(batch, tile, anchors).run(formula);
  } else {
    ClassSweeps<T, Formula, Direction::across>(batch, tile, anchors).run(formula);
  }
}

}  // namespace possibility::simd
