#pragma once

// Evidential deep learning, DAPPr's nearest baselines. With alpha = softplus(z) + b, S its sum, c
// the label and r = S - alpha_c, all three variants are
//
//     [ sum_{k != c} w_k alpha_k (alpha_k + v) + w_c r (r + v) ] / (S (S + v))
//         + kl_weight KL(Dirichlet(alpha, with alpha_c reset to b) || Dirichlet(b)) - f D
//
//   EDL     b = 1       v = 1   w = 1                  f = 0   the squared error plus the variance
//   I-EDL   b = 1       v = 1   w = trigamma(alpha)    D = log det of the Fisher information
//   R-EDL   b = prior   v = 0   w = 1                  f = 0
//
// Here Dirichlet is the density, not the possibility function.

#include <possibility/loss/dappr.hpp>
#include <possibility/loss/value.hpp>
#include <possibility/simd/polygamma.hpp>

namespace possibility {

enum class Edl { original, fisher, relaxed };

/// These, and the options that `ClassificationOptions` describes. Labels are integers.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct EdlOptions {
  Edl variant = Edl::original;
  double kl_weight = 1;          ///< usually warmed up from 0 over ten epochs
  double fisher_weight = 0.005;  ///< f, for `Edl::fisher`
  double prior = 0.1;            ///< b, for `Edl::relaxed`
  Reduction reduction = Reduction::mean;
  std::optional<std::int64_t> ignore_label{};
  Borrowed<VectorView<const T>, L> class_weights{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};
};

namespace detail {

/// h(e) = e digamma(b + e) - lgamma(b + e) + lgamma(b) - e, whose derivative is
/// e trigamma(b + e) - 1. The KL term is the sum of h over the other classes, less h of their
/// summed evidence with K b for b; its large parts cancel before anything is computed.
template <KernelScalar T>
class KlShare {
 public:
  using P = simd::Pack<T>;

  explicit KlShare(T prior)
      : prior_(prior),
        per_shifted_(1 / (prior + T(simd::Polygamma<T>::shift))),
        at_zero_(simd::first_lane(simd::Polygamma<T>(P(prior)).log_gamma_tail)) {}

  /// `at` is taken at b + e.
  P operator()(P e, const simd::Polygamma<T>& at) const {
    return e * at.digamma_tail - simd::log_one_plus(e * per_shifted_) * (prior_ - T(0.5)) +
           (at_zero_ - at.log_gamma_tail);
  }

 private:
  T prior_;
  T per_shifted_;
  T at_zero_;
};

template <KernelScalar T, bool Fisher>
struct EdlFormula : SoftplusEvidence<T> {
  using P = simd::Pack<T>;
  using Polygamma = simd::Polygamma<T>;
  using Sums = simd::Packs<T, Fisher ? 5 : 3>;
  using Shared = simd::Packs<T, 5>;
  static constexpr simd::Anchor anchor = simd::Anchor::label;
  T classes, b, v, kl_weight, f;
  KlShare<T> class_share, total_share;

  template <Lifetime L>
  EdlFormula(Index count, const EdlOptions<T, L>& options)
      : classes(static_cast<T>(count)),
        b(options.variant == Edl::relaxed ? static_cast<T>(options.prior) : 1),
        v(options.variant == Edl::relaxed ? 0 : 1),
        kl_weight(static_cast<T>(options.kl_weight)),
        f(static_cast<T>(options.fisher_weight)),
        class_share(b),
        total_share(classes * b) {}

  static P weight(const Polygamma& at) { return Fisher ? at.trigamma : P(T(1)); }

  [[nodiscard]] Sums tally(const simd::Packs<T, 2>& element) const {
    const P alpha = element[0] + b;
    Polygamma at(alpha);
    Sums terms{element[0], weight(at) * alpha * (alpha + v), class_share(element[0], at)};
    if constexpr (Fisher) {
      terms[3] = simd::log_positive(at.trigamma);
      terms[4] = at.trigamma_gap;
    }
    return terms;
  }

  [[nodiscard]] simd::RowOutcome<T, 5, 1> row(const Sums& sums, const simd::Anchored<T>& label,
                                              P scale) const {
    const P own = label.element[0] + b, rest = sums[0] + (classes - 1) * b, total = own + rest;
    Polygamma at_own(own), at_reset(sums[0] + classes * b);
    const P unit = T(1) / (total * (total + v)), miss = rest * (rest + v);
    const P fit = simd::mul_add(weight(at_own), miss, sums[1]) * unit;
    // An infinite alpha_c would fit perfectly: 0 times it makes that a NaN, which is reported.
    P value = fit + own * T(0) + (sums[2] - total_share(sums[0], at_reset)) * kl_weight;
    P common = -fit * (total + total + v) * unit, own_slope(T(0)), per_margin(T(0));
    if constexpr (Fisher) {
      // 1 - trigamma(S) sum 1 / trigamma(alpha) = trigamma(S) margin, which does not cancel.
      Polygamma at_total(total);
      const P margin = sums[4] + at_own.trigamma_gap - at_total.trigamma_gap;
      per_margin = T(1) / margin;
      value -= (sums[3] + simd::log_positive(at_own.trigamma * margin) +
                simd::log_positive(at_total.trigamma)) *
               f;
      common -= information_slope(at_total, -per_margin) * f;
      own_slope = at_own.tetragamma * miss * unit - information_slope(at_own, per_margin) * f;
    }
    const P others = common + weight(at_own) * (rest + rest + v) * unit;
    return {.shared = {others, unit, sums[0] * at_reset.trigamma, per_margin, scale},
            .results = {value},
            .anchor_slope = (common + own_slope) * label.element[1] * scale};
  }

  [[nodiscard]] P slope(const Shared& shared, const simd::Packs<T, 2>& element) const {
    const auto& [others, unit, reset_slope, per_margin, scale] = shared;
    const P alpha = element[0] + b;
    Polygamma at(alpha);
    P sum = others + weight(at) * (alpha + alpha + v) * unit +
            (element[0] * at.trigamma - reset_slope) * kl_weight;
    if constexpr (Fisher)
      sum += at.tetragamma * alpha * (alpha + v) * unit - information_slope(at, per_margin) * f;
    return sum * element[1] * scale;
  }

  /// The derivative of log trigamma, plus that of `trigamma_gap` times `per_margin`.
  static P information_slope(const Polygamma& at, P per_margin) {
    const P inverse = T(1) / at.trigamma, ratio = at.tetragamma * inverse;
    return simd::mul_add(simd::mul_add(ratio, inverse, P(T(1))), per_margin, ratio);
  }
};

template <KernelScalar T, Lifetime L>
Loss<T> edl_loss(MatrixView<const T> logits, const LabelView<T>& labels,
                 std::optional<MatrixView<T>> gradient, const EdlOptions<T, L>& options) {
  constexpr const char* where = "edl_loss";
  if (labels.is_soft()) bad_shape(where, "the labels are soft; expected an integer for each row");
  check_nonnegative(where, "kl_weight", options.kl_weight);
  check_nonnegative(where, "fisher_weight", options.fisher_weight);
  check_positive(where, "prior", static_cast<T>(options.prior));
  const ClassificationCall<T> call(
      where, logits, labels, gradient,
      {options.reduction, 0, options.ignore_label, options.class_weights, options.sample_weights,
       options.per_row});
  const auto totals = options.variant == Edl::fisher
                          ? call.run(EdlFormula<T, true>(logits.cols(), options))
                          : call.run(EdlFormula<T, false>(logits.cols(), options));
  return {static_cast<T>(totals[0])};
}

}  // namespace detail

/// The EDL, I-EDL or R-EDL loss, for integer labels. Arguments and errors are those of
/// `dappr_loss`.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<EdlOptions, T> Options = EdlOptions<T, Lifetime::call>>
Loss<T> edl_loss(const Logits& logits, const LabelsArgument<T>& labels,
                 MatrixView<std::type_identity_t<T>> gradient, const Options& options = {}) {
  return detail::edl_loss<T>(logits, labels, gradient, options);
}

/// The loss alone.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<EdlOptions, T> Options = EdlOptions<T, Lifetime::call>>
Loss<T> edl_loss(const Logits& logits, const LabelsArgument<T>& labels,
                 const Options& options = {}) {
  return detail::edl_loss<T>(logits, labels, std::nullopt, options);
}

}  // namespace possibility
