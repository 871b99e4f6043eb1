#pragma once

// A classification loss of your own, with the labels, weights, reduction and threads of the others.

#include <possibility/loss/classification.hpp>
#include <possibility/loss/value.hpp>
#include <possibility/simd/math.hpp>

#include <exception>
#include <mutex>

namespace possibility {

/// One row's logits or targets, and its gradient.
template <class T>
using RowIn = Eigen::Map<const Eigen::ArrayX<T>>;
template <class T>
using RowOut = Eigen::Map<Eigen::ArrayX<T>>;

/// `function(logits, targets, gradient)` returns one row's loss, and writes its derivative in the
/// logits. A hard label arrives one-hot, and any smoothing has been applied. Several threads may
/// call it at once.
template <class F, class T>
concept RowLoss = std::is_invocable_r_v < T,
        const F&, const RowIn<T>
&, const RowIn<T>&, RowOut<T>& > ;

namespace detail {

/// Hands a tile to such a function, a row at a time.
template <KernelScalar T, RowLoss<T> Function>
class RowKernel {
 public:
  RowKernel(const Function& function, MatrixView<const T> logits, const LabelView<T>& labels,
            double smoothing)
      : function_(function),
        logits_(logits),
        labels_(labels),
        smoothing_(static_cast<T>(smoothing)) {}

  /// No exception may leave a thread, so a row that throws counts as failed, and the first is kept.
  void operator()(simd::Tile<T, 1>& tile, const simd::PerRow<T>& hard_labels) const {
    const Index classes = logits_.cols();
    Eigen::ArrayX<T> rows;
    for (Index i = 0; i < tile.count; ++i) {
      T& result = tile.results[0][i] = std::numeric_limits<T>::quiet_NaN();
      try {
        rows.resize(3 * classes);
        T *z = rows.data(), *y = z + classes;
        if (!read_row(tile.first + i, labels_.is_soft() ? 0 : static_cast<Index>(hard_labels[i]), z,
                      y))
          continue;
        RowOut<T> gradient(y + classes, classes);
        gradient.setZero();
        const T value = function_(RowIn<T>(z, classes), RowIn<T>(y, classes), gradient);
        if (simd::all_finite(gradient.data(), classes)) result = value;
        for (Index k = 0; k < tile.gradient().cols(); ++k)
          tile.gradient()(i, k) = gradient[k] * tile.scale[i];
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (tile.scale[i] > 0 && (!error_ || tile.first + i < failed_row_)) {
          error_ = std::current_exception();
          failed_row_ = tile.first + i;
        }
      }
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  /// False for a row that no loss accepts.
  bool read_row(Index row, Index label, T* z, T* y) const {
    const Index classes = logits_.cols();
    bool valid = true;
    double total = 0;
    for (Index k = 0; k < classes; ++k) {
      z[k] = logits_(row, k);
      const T share = labels_.is_soft() ? labels_.soft()(row, k) : static_cast<T>(k == label);
      y[k] = share * (1 - smoothing_) + smoothing_ / static_cast<T>(classes);
      valid &= z[k] < infinity<T>() && share >= 0;
      total += share;
    }
    return valid && std::abs(total - 1) <= simplex_tolerance;
  }

  const Function& function_;
  MatrixView<const T> logits_;
  const LabelView<T>& labels_;
  T smoothing_;
  mutable std::mutex mutex_;
  mutable std::exception_ptr error_;
  mutable Index failed_row_ = 0;
};

template <KernelScalar T, class Definition>
Loss<T> custom_loss(const Definition& definition, MatrixView<const T> logits,
                    const LabelView<T>& labels, std::optional<MatrixView<T>> gradient,
                    const ClassificationOptions<T>& options) {
  constexpr const char* where = "custom_loss";
  const ClassificationCall<T> call(where, logits, labels, gradient, options);
  if constexpr (simd::ClassFormula<Definition, T>) {
    static_assert(Definition::anchor != simd::Anchor::peak,
                  "a loss is anchored on its label, or is soft");
    if (Definition::anchor == simd::Anchor::label &&
        (labels.is_soft() || options.label_smoothing > 0))
      bad_shape(where,
                "the labels are soft or smoothed; expected integers, for a formula anchored on its "
                "label");
    return {static_cast<T>(call.run(definition)[0])};
  } else if constexpr (RowLoss<Definition, T>) {
    constexpr Index tile_rows =
        16;  // Few, since a plain function is slow enough for threads to pay early.
    const RowKernel<T, Definition> kernel(definition, logits, labels, options.label_smoothing);
    try {
      return {static_cast<T>(call.template for_each_tile<1>(tile_rows, true, kernel)[0])};
    } catch (const std::domain_error&) {
      kernel.rethrow();
      throw;
    }
  } else {
    static_assert(
        RowLoss<Definition, T>,
        "a loss is a function (logits, targets, gradient) of one row, or a simd::ClassFormula");
    return {};
  }
}

}  // namespace detail

/// The loss that `definition` gives each row: a `RowLoss` or, to be as fast as the library's own, a
/// `simd::ClassFormula`. The other arguments and the errors are those of `cross_entropy_loss`, and
/// an exception from the function reaches the caller.
template <class Definition, KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ClassificationOptions, T> Options = ClassificationOptions<T, Lifetime::call>>
Loss<T> custom_loss(const Definition& definition, const Logits& logits,
                    const LabelsArgument<T>& labels, MatrixView<std::type_identity_t<T>> gradient,
                    const Options& options = {}) {
  return detail::custom_loss<T>(definition, logits, labels, gradient,
                                ClassificationOptions<T>::of(options));
}

/// The loss alone.
template <class Definition, KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ClassificationOptions, T> Options = ClassificationOptions<T, Lifetime::call>>
Loss<T> custom_loss(const Definition& definition, const Logits& logits,
                    const LabelsArgument<T>& labels, const Options& options = {}) {
  return detail::custom_loss<T>(definition, logits, labels, std::nullopt,
                                ClassificationOptions<T>::of(options));
}

}  // namespace possibility
