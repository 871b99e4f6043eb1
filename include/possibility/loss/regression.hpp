#pragma once

// What all regression losses share: masks, weights, argument checks and error messages.

#include <possibility/detail/overlap.hpp>
#include <possibility/loss/value.hpp>
#include <possibility/simd/target_sweep.hpp>

namespace possibility {

/// The options of every regression loss; each loss's own options repeat these names.
/// A row's loss is the sum over its targets. `Reduction::mean` is the weighted mean over all the
/// targets that count. A masked target, its outputs, and a row of weight 0 may hold anything.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct RegressionOptions {
  Reduction reduction = Reduction::mean;
  Borrowed<MatrixView<const bool>, L> mask{};  ///< N x D; a target counts where it is true
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};  ///< receives each row's weighted loss

  template <class Options>
  static RegressionOptions of(const Options& options) {
    return {options.reduction, options.mask, options.sample_weights, options.per_row};
  }
};

/// N x D targets as the argument of a loss, where they may be a temporary.
template <class T>
using TargetsArgument = std::type_identity_t<Argument<MatrixView<const T>>>;

namespace detail {

/// The checked options of a loss on a normal-inverse-gamma head.
template <KernelScalar T>
struct NigSettings {
  T lambda;
  T floor;

  template <class Options>
  NigSettings(const char* where, const Options& options)
      : lambda(static_cast<T>(options.lambda)), floor(static_cast<T>(options.floor)) {
    check_nonnegative(where, "lambda", lambda);
    check_positive(where, "floor", floor);
  }
};

/// Amini's penalty on evidence that misses, lambda |r| (2 nu + alpha), with r = y - gamma.
template <KernelScalar T>
struct EvidencePenalty {
  using P = simd::Pack<T>;
  P value;
  P gamma_slope;  ///< 0 where r is
  P alpha_slope;  ///< and twice this in nu

  EvidencePenalty(T lambda, P r, P nu, P alpha) : alpha_slope(simd::abs(r) * lambda) {
    const P evidence = simd::mul_add(nu, P(T(2)), alpha), zero(T(0));
    value = alpha_slope * evidence;
    gamma_slope = simd::select(r == zero, zero, (evidence * -lambda) ^ (r & P(T(-0.0))));
  }
};

/// One call of a regression loss, checked on construction. Its options must outlive it.
template <KernelScalar T>
class RegressionCall {
 public:
  RegressionCall(const char* where, Index blocks, const MatrixView<const T>& outputs,
                 const MatrixView<const T>& targets, const std::optional<MatrixView<T>>& gradient,
                 const RegressionOptions<T>& options)
      : where_(where),
        options_(options),
        batch_{outputs, targets, gradient.value_or(MatrixView<T>{}), options.mask} {
    const Index rows = targets.rows();
    if (rows > 0) check_at_least(where, "the number of target columns", width(), 1);
    check_shape(where, "outputs", outputs, rows, blocks * width());
    if (gradient) check_shape(where, "gradient", *gradient, rows, blocks * width());
    if (options.mask.given()) check_shape(where, "mask", options.mask, rows, width());
    if (options.per_row.given()) check_size(where, "per_row", options.per_row.size(), rows);
    if (options.sample_weights.given()) {
      check_size(where, "sample_weights", options.sample_weights.size(), rows);
      check_each_nonnegative(where, "sample_weights", options.sample_weights);
    }
    const bool in_place = same_entries(outputs, batch_.gradient);
    check_apart(where, {{"gradient", batch_.gradient}, {"per_row", options.per_row}},
                {{"outputs", in_place ? MatrixView<const T>{} : outputs},
                 {"targets", targets},
                 {"mask", options.mask},
                 {"sample_weights", options.sample_weights}});
  }

  /// To the row driver, a partly masked row is a whole one that weighs less: its weight is
  /// multiplied by the share of its targets that count, and its loss is divided by that.
  template <class Formula>
  [[nodiscard]] Loss<T> run(const Formula& formula) const {
    const simd::Plan plan = simd::plan_targets(batch_);
    const auto weigh = [this](Index first, Index count, T* out) {
      write_shares(first, count, out);
      for (Index i = 0; options_.sample_weights.given() && i < count; ++i) {
        out[i] *= options_.sample_weights[first + i];
      }
    };
    simd::RowJob<T> job{.rows = batch_.outputs.rows(),
                        .tile_rows = plan.tile_rows,
                        .work_per_row = batch_.outputs.cols(),
                        .reduction = options_.reduction,
                        .per_row = options_.per_row,
                        .input = batch_.outputs,
                        .gradient = batch_.gradient};
    if (masked() || options_.sample_weights.given()) job.weigh = weigh;
    const bool mean = options_.reduction == Reduction::mean && width() > 0;
    const double per_target = mean ? 1 / static_cast<double>(width()) : 1;

    const auto totals = simd::drive_rows<T, 1>(job, [&](simd::Tile<T, 1>& tile) {
      simd::PerRow<T> scale, shares;
      if (masked()) write_shares(tile.first, tile.count, shares.data());
      const auto per_share = [&](const simd::PerRow<T>& values, Index i) {
        const simd::Pack<T> value = simd::load(&values[i], tile.count - i);
        if (!masked()) return value;
        const simd::Pack<T> least(std::numeric_limits<T>::min());
        return value / simd::at_least(simd::load(&shares[i], tile.count - i), least);
      };
      for (Index i = 0; i < tile.count; i += simd::lanes<T>) {
        simd::store(&scale[i], per_share(tile.scale, i) * static_cast<T>(per_target));
      }
      simd::sweep_targets(formula, plan.direction, batch_, scale, tile);
      for (Index i = 0; masked() && i < tile.count; i += simd::lanes<T>) {
        simd::store(&tile.results[0][i], per_share(tile.results[0], i));
      }
    });
    if (totals.failed_row >= 0) throw_for_row(totals.failed_row);
    return {static_cast<T>(totals.values[0] * per_target)};
  }

 private:
  [[nodiscard]] Index width() const { return batch_.targets.cols(); }
  [[nodiscard]] bool masked() const { return batch_.mask.cols() > 0; }

  void write_shares(Index first, Index count, T* out) const {
    for (Index i = 0; i < count; ++i) {
      Index kept = 0;
      for (Index k = 0; k < batch_.mask.cols(); ++k) kept += Index{batch_.mask(first + i, k)};
      out[i] = masked() ? static_cast<T>(kept) / static_cast<T>(width()) : 1;
    }
  }

  [[noreturn, gnu::cold]] void throw_for_row(Index row) const {
    for (Index column = 0; column < batch_.outputs.cols(); ++column) {
      const Index k = column % width();
      if (masked() && !batch_.mask(row, k)) continue;
      const T y = batch_.targets(row, k), z = batch_.outputs(row, column);
      if (!is_finite(y)) {
        bad_value(where_, "row ", row, ": target ", k, " is ", y,
                  "; expected a finite value, or a mask that leaves it out");
      }
      // Minus infinity is legal under a softplus.
      if (!is_finite(z) && !(column >= width() && z < 0)) {
        bad_value(where_, "row ", row, ": output ", column, " is ", z, "; expected a finite value");
      }
    }
    bad_value(where_, "row ", row,
              ": the result overflows; expected outputs and targets of smaller size");
  }

  const char* where_;
  const RegressionOptions<T>& options_;
  simd::TargetBatch<T> batch_;
};

/// The loss of a `Formula` that is made from `options`, and that checks its own part of them.
template <class Formula, KernelScalar T, class Options>
Loss<T> regression_loss(const MatrixView<const T>& outputs, const MatrixView<const T>& targets,
                        const std::optional<MatrixView<T>>& gradient, const Options& options) {
  return RegressionCall<T>(Formula::name, Formula::blocks, outputs, targets, gradient,
                           RegressionOptions<T>::of(options))
      .run(Formula(options));
}

}  // namespace detail
}  // namespace possibility
