#pragma once

// Softmax cross-entropy, -sum_k y_k log softmax(z)_k: the baseline that DAPPr replaces.

#include <possibility/loss/classification.hpp>
#include <possibility/loss/value.hpp>
#include <possibility/simd/math.hpp>

namespace possibility {
namespace detail {

template <KernelScalar T>
struct Softmax {
  static constexpr bool centred = true;

  static simd::Pack<T> start(simd::Pack<T> z) { return simd::exp_nonpositive(z); }
  static simd::Packs<T, 2> element(simd::Pack<T> z, simd::Pack<T> start) { return {start, z}; }
  static simd::Packs<T, 2> restore(simd::Pack<T> mass) { return {mass, mass}; }
};

template <KernelScalar T>
struct CrossEntropyHard : Softmax<T> {
  using P = simd::Pack<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::label;

  static simd::Packs<T, 1> tally(const simd::Packs<T, 2>& element) { return {element[0]}; }

  static simd::RowOutcome<T, 1, 1> row(const simd::Packs<T, 1>& sums,
                                       const simd::Anchored<T>& label, P scale) {
    const P own = label.element[0], total = sums[0] + own, unit = scale / total;
    // When the label is the peak, the total less 1 is the others' sum, however small.
    const P log_total = simd::log_near_one(sums[0] + (own - T(1)), total);
    return {
        .shared = {unit}, .results = {log_total - label.logit}, .anchor_slope = -sums[0] * unit};
  }

  static P slope(const simd::Packs<T, 1>& shared, const simd::Packs<T, 2>& element) {
    return element[0] * shared[0];
  }
};

template <KernelScalar T>
struct CrossEntropySoft : Softmax<T> {
  using P = simd::Pack<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::soft;

  static simd::Packs<T, 1> tally(const simd::Packs<T, 2>& element) { return {element[0]}; }

  static simd::RowOutcome<T, 2, 1> row(const simd::Packs<T, 1>& sums, P mass, P scale) {
    return {.shared = {mass / sums[0], scale}, .results = {mass * simd::log_positive(sums[0])}};
  }

  static simd::ClassShare<T, 1> slope(const simd::Packs<T, 2>& shared,
                                      const simd::Packs<T, 2>& element,
                                      const simd::SoftTarget<T>& target, P z) {
    const P zero(T(0));
    return {.slope = (element[0] * shared[0] - target.y) * shared[1],
            .results = {simd::select(target.y > zero, -target.y * z, zero)}};
  }
};

template <KernelScalar T>
Loss<T> cross_entropy_loss(MatrixView<const T> logits, const LabelView<T>& labels,
                           std::optional<MatrixView<T>> gradient,
                           const ClassificationOptions<T>& options) {
  const ClassificationCall<T> call("cross_entropy_loss", logits, labels, gradient, options);
  return {static_cast<T>(call.run(CrossEntropyHard<T>{}, CrossEntropySoft<T>{})[0])};
}

}  // namespace detail

/// Arguments and errors are those of `dappr_loss`. A logit of minus infinity rules its class out,
/// and throws if the label does not.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ClassificationOptions, T> Options = ClassificationOptions<T, Lifetime::call>>
Loss<T> cross_entropy_loss(const Logits& logits, const LabelsArgument<T>& labels,
                           MatrixView<std::type_identity_t<T>> gradient,
                           const Options& options = {}) {
  return detail::cross_entropy_loss<T>(logits, labels, gradient,
                                       ClassificationOptions<T>::of(options));
}

/// The loss alone.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ClassificationOptions, T> Options = ClassificationOptions<T, Lifetime::call>>
Loss<T> cross_entropy_loss(const Logits& logits, const LabelsArgument<T>& labels,
                           const Options& options = {}) {
  return detail::cross_entropy_loss<T>(logits, labels, std::nullopt,
                                       ClassificationOptions<T>::of(options));
}

}  // namespace possibility
