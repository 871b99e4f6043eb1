#pragma once

// What all classification losses share: labels, weights, argument checks and error messages.

#include <possibility/loss/labels.hpp>
#include <possibility/simd/class_sweeps.hpp>

#include <cstdint>
#include <optional>

namespace possibility {

/// The options of every classification loss; each loss's own options repeat these names.
/// A row's weight is its sample weight times its class's weight, which for a soft label is the
/// label's average of the class weights. A row of weight 0 may hold anything.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct ClassificationOptions {
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;                  ///< s: the target becomes (1 - s) y + s / K
  std::optional<std::int64_t> ignore_label{};  ///< rows with this integer label get weight 0
  Borrowed<VectorView<const T>, L> class_weights{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};  ///< receives each row's weighted loss

  template <class Options>
  static ClassificationOptions of(const Options& options) {
    return {options.reduction,     options.label_smoothing, options.ignore_label,
            options.class_weights, options.sample_weights,  options.per_row};
  }
};

namespace detail {

template <KernelScalar T>
void check_logits_shape(const char* where, MatrixView<const T> logits) {
  if (logits.rows() > 0 && (logits.cols() < 2 || logits.cols() > simd::max_classes)) {
    bad_shape(where, "logits is ", logits.rows(), " x ", logits.cols(),
              "; expected a column for each class, from 2 to ", simd::max_classes);
  }
}

/// Throws for a row whose result was not finite although its label is valid.
template <KernelScalar T>
[[noreturn, gnu::cold]] void throw_for_logits(const char* where, MatrixView<const T> logits,
                                              Index row, bool softmax) {
  for (Index k = 0; k < logits.cols(); ++k) {
    if (!(logits(row, k) < infinity<T>())) {
      bad_value(where, "row ", row, ": the logit of class ", k, " is ", logits(row, k),
                "; expected a finite value or -inf");
    }
  }
  for (Index k = 0; softmax && k < logits.cols(); ++k) {
    if (logits(row, k) == -infinity<T>()) {
      bad_value(where, "row ", row,
                ": a class whose logit is -inf has a positive target, or every logit is -inf; "
                "expected a finite logit there");
    }
  }
  bad_value(where, "row ", row, ": the result overflows; expected logits of smaller size");
}

/// One call of a classification loss, checked on construction. Its labels must outlive it.
template <KernelScalar T>
class ClassificationCall {
 public:
  ClassificationCall(const char* where, const MatrixView<const T>& logits,
                     const LabelView<T>& labels, const std::optional<MatrixView<T>>& gradient,
                     const ClassificationOptions<T>& options,
                     double label_tolerance = simplex_tolerance)
      : where_(where),
        labels_(labels),
        options_(options),
        gradient_(gradient.value_or(MatrixView<T>{})),
        batch_{logits, labels.soft(), static_cast<T>(options.label_smoothing),
               static_cast<T>(label_tolerance)} {
    const Index rows = logits.rows(), classes = logits.cols();
    check_logits_shape(where, logits);
    if (labels.is_soft()) {
      check_shape(where, "the matrix of soft labels", labels.soft(), rows, classes);
    } else {
      check_size(where, "labels", labels.size(), rows);
    }
    if (gradient) check_shape(where, "gradient", *gradient, rows, classes);
    if (options.per_row.given()) check_size(where, "per_row", options.per_row.size(), rows);
    check_unit_interval(where, "label_smoothing", options.label_smoothing);
    check_weights("class_weights", options.class_weights, classes);
    check_weights("sample_weights", options.sample_weights, rows);
    const bool in_place = same_entries(logits, gradient_);
    check_apart(where, {{"gradient", gradient_}, {"per_row", options.per_row}},
                {{"logits", in_place ? MatrixView<const T>{} : logits},
                 labels.footprint(),
                 {"class_weights", options.class_weights},
                 {"sample_weights", options.sample_weights}});
  }

  template <simd::ClassFormula<T> Formula>
  [[nodiscard]] auto run(const Formula& formula) const {
    constexpr std::size_t results = simd::result_count<T, Formula>;
    const simd::Plan plan = simd::plan_classes(batch_.logits);
    return for_each_tile<results>(
        plan.tile_rows, Formula::centred, [&](auto& tile, simd::PerRow<T>& labels) {
          simd::sweep_classes(formula, plan.direction, batch_, tile, labels);
        });
  }

  /// Runs `kernel(tile, labels)` with the tile's hard labels, if there are any, and reduces its
  /// results. `softmax` says whether a logit of -inf may be the cause of a failure.
  template <std::size_t results, class Kernel>
  [[nodiscard]] auto for_each_tile(Index tile_rows, bool softmax, const Kernel& kernel) const {
    const auto weigh = [this](Index first, Index count, T* out) {
      write_weights(first, count, out);
    };
    simd::RowJob<T> job{.rows = batch_.logits.rows(),
                        .tile_rows = tile_rows,
                        .work_per_row = classes() + 4,
                        .reduction = options_.reduction,
                        .per_row = options_.per_row,
                        .input = batch_.logits,
                        .gradient = gradient_};
    if (options_.ignore_label || options_.class_weights.given() ||
        options_.sample_weights.given()) {
      job.weigh = weigh;
    }
    const auto totals = simd::drive_rows<T, results>(job, [&](simd::Tile<T, results>& tile) {
      simd::PerRow<T> anchors;
      simd::store(&anchors[(tile.count - 1) / simd::lanes<T> * simd::lanes<T>],
                  simd::Pack<T>(T(0)));
      const bool valid =
          labels_.is_soft() || labels_.read(tile.first, tile.count, classes(), anchors.data());
      kernel(tile, anchors);
      for (Index i = 0; !valid && i < tile.count; ++i) {
        if (!is_class(labels_[tile.first + i])) tile.results[0][i] = infinity<T>();
      }
    });
    if (totals.failed_row >= 0) throw_for_row(totals.failed_row, softmax);
    return totals.values;
  }

  /// Runs `hard` for plain integer labels and `soft` for any others.
  template <class Hard, class Soft>
  auto run(const Hard& hard, const Soft& soft) const {
    return labels_.is_soft() || options_.label_smoothing > 0 ? run(soft) : run(hard);
  }

 private:
  void check_weights(const char* name, VectorView<const T> weights, Index expected) const {
    if (!weights.given()) return;
    check_size(where_, name, weights.size(), expected);
    check_each_nonnegative(where_, name, weights);
  }

  [[nodiscard]] Index classes() const { return batch_.logits.cols(); }
  [[nodiscard]] bool is_class(std::int64_t label) const { return label >= 0 && label < classes(); }

  /// A row with a bad label keeps a positive weight, so that it is reported.
  void write_weights(Index first, Index count, T* out) const {
    for (Index row = first; row < first + count; ++row) {
      const T weight = options_.sample_weights.given() ? options_.sample_weights[row] : 1;
      out[row - first] = weight > 0 ? weight * label_weight(row) : 0;
    }
  }

  [[nodiscard]] T label_weight(Index row) const {
    const VectorView<const T> weights = options_.class_weights;
    if (!labels_.is_soft()) {
      const std::int64_t label = labels_[row];
      if (label == options_.ignore_label) return 0;
      return weights.given() && is_class(label) ? weights[label] : 1;
    }
    if (!weights.given()) return 1;
    double average = 0, total = 0;
    for (Index k = 0; k < classes(); ++k) {
      average += std::abs(batch_.soft_labels(row, k)) * weights[k];
      total += std::abs(batch_.soft_labels(row, k));
    }
    return std::abs(total - 1) <= batch_.tolerance ? static_cast<T>(average) : 1;
  }

  [[noreturn, gnu::cold]] void throw_for_row(Index row, bool softmax) const {
    if (labels_.is_soft()) {
      double total = 0;
      for (Index k = 0; k < classes(); ++k) {
        const T y = batch_.soft_labels(row, k);
        if (!(y >= 0)) {
          bad_value(where_, "row ", row, ": the soft label of class ", k, " is ", y,
                    "; expected a value >= 0");
        }
        total += y;
      }
      // The kernel's own sum is rounded, so it may refuse a row just inside the tolerance.
      if (!(std::abs(total - 1) <= 0.9 * batch_.tolerance)) {
        bad_value(where_, "row ", row, ": the soft labels sum to ", total, "; expected 1");
      }
    } else if (!is_class(labels_[row])) {
      bad_value(where_, "row ", row, ": the label is ", labels_[row], "; expected 0 to ",
                classes() - 1);
    }
    throw_for_logits(where_, batch_.logits, row, softmax);
  }

  const char* where_;
  const LabelView<T>& labels_;
  ClassificationOptions<T> options_;
  MatrixView<T> gradient_;
  simd::ClassBatch<T> batch_;
};

}  // namespace detail
}  // namespace possibility
