#pragma once

// DAPPr (Ni, Houssineau, Ong and Koniusz, arXiv:2605.00600). With alpha = softplus(z) + 1:
//
//     value     = Dmax(Dirichlet(alpha) || Dirichlet(y)) + lambda sum_k ((1 - y_k) alpha_k)^2
//     surrogate = log f(p*; alpha) + the same penalty,   p* = (alpha - y) / (alpha_0 - 1)
//
// docs/dappr.md derives the forms used here, in which nothing cancels. They work with the
// evidence e = alpha - 1 = softplus(z) itself.

#include <possibility/loss/classification.hpp>
#include <possibility/simd/math.hpp>

namespace possibility {

/// `lambda`, and the options that `ClassificationOptions` describes.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct DapprOptions {
  double lambda = 2e-3;  ///< the weight of the penalty on evidence for wrong classes
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
  std::optional<std::int64_t> ignore_label{};
  Borrowed<VectorView<const T>, L> class_weights{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};
};

template <KernelScalar T>
struct DapprLoss {
  /// The loss whose gradient is returned: train, log and stop on this.
  T value;
  /// The paper's Eq. 17, for comparison with its code. It falls as predictions get worse.
  T surrogate;
};

namespace detail {

/// The head that the Dirichlet methods share: each class's evidence and its derivative.
template <KernelScalar T>
struct SoftplusEvidence {
  static constexpr bool centred = false;
  /// Evidence is taken to be at least this wherever it divides; below, its log is the logit.
  static constexpr T least = std::same_as<T, float> ? T(0x1p-100) : T(0x1p-600);
  static constexpr T log_least = (std::same_as<T, float> ? -100 : -600) * std::numbers::ln2_v<T>;

  static simd::Pack<T> start(simd::Pack<T> z) { return simd::decay(z); }

  static simd::Packs<T, 2> element(simd::Pack<T> z, simd::Pack<T> start) {
    auto [evidence, slope] = simd::softplus(z, start);
    return {evidence, slope};
  }

  /// sigmoid(z) = 1 - exp(-softplus(z)).
  static simd::Packs<T, 2> restore(simd::Pack<T> evidence) {
    return {evidence, -simd::expm1_nonpositive(-evidence)};
  }
};

template <KernelScalar T>
struct DapprHard : SoftplusEvidence<T> {
  using P = simd::Pack<T>;
  using Base = SoftplusEvidence<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::label;
  T other_classes;
  T lambda;

  DapprHard(Index classes, T weight) : other_classes(static_cast<T>(classes - 1)), lambda(weight) {}

  static simd::Packs<T, 2> tally(const simd::Packs<T, 2>& element) {
    return {element[0], element[0] * element[0]};
  }

  [[nodiscard]] simd::RowOutcome<T, 2, 2> row(const simd::Packs<T, 2>& sums,
                                              const simd::Anchored<T>& own, P scale) const {
    auto [evidence, sigmoid] = own.element;
    const P rest = sums[0] + other_classes;  // alpha_0 - alpha_c
    const P penalty = (rest + sums[0] + sums[1]) * lambda;
    const P e = simd::at_least(evidence, P(Base::least));
    const P push = simd::log_one_plus(T(1) / (e + rest));
    const P pull = simd::log_one_plus(rest / (e + rest + T(1)) / e);
    const P shared = simd::mul_add(rest, push, penalty) - evidence * pull;
    const P underflow = simd::at_most(own.logit - Base::log_least, P(T(0)));
    return {.shared = {(push + 2 * lambda) * scale, scale * (2 * lambda)},
            .results = {shared + simd::log_one_plus(rest / (e + T(1))), shared - pull + underflow},
            .anchor_slope = -sigmoid * pull * scale};
  }

  static P slope(const simd::Packs<T, 2>& shared, const simd::Packs<T, 2>& element) {
    return element[1] * simd::mul_add(element[0], shared[1], shared[0]);
  }
};

/// With q = alpha / alpha_0 and Y = sum y, the divergence is the sum over the classes of
/// y log(y / (Y q)) + (alpha - y) log(p* / q). Both logarithms come from the one gap y - Y q.
template <KernelScalar T>
struct DapprSoft : SoftplusEvidence<T> {
  using P = simd::Pack<T>;
  using Base = SoftplusEvidence<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::soft;
  T classes;
  T lambda;

  DapprSoft(Index count, T weight) : classes(static_cast<T>(count)), lambda(weight) {}

  static simd::Packs<T, 1> tally(const simd::Packs<T, 2>& element) { return {element[0]}; }

  [[nodiscard]] simd::RowOutcome<T, 4, 2> row(const simd::Packs<T, 1>& sums, P mass,
                                              P scale) const {
    const P total = sums[0] + classes, remainder = sums[0] + (classes - mass), zero(T(0));
    return {.shared = {mass / total, total / mass, total / remainder, scale},
            .results = {zero, zero}};
  }

  [[nodiscard]] POSSIBILITY_ALWAYS_INLINE simd::ClassShare<T, 2> slope(
      const simd::Packs<T, 4>& shared, const simd::Packs<T, 2>& element,
      const simd::SoftTarget<T>& target, P z) const {
    const auto& [label_share, per_label_share, per_rest_share, scale] = shared;
    const P floor(Base::least);
    const P alpha = element[0] + T(1), rest = element[0] + target.complement;
    const P per_alpha = T(1) / alpha;
    const P gap = simd::mul_add(-alpha, label_share, target.y);
    const P label_unit = per_alpha * per_label_share, rest_unit = per_alpha * per_rest_share;
    const P label_log =
        simd::log_near_one(gap * label_unit, simd::mul_add(target.y, label_unit, floor));
    // This one is also the gradient in alpha.
    const P rest_log =
        simd::log_near_one(-gap * rest_unit, simd::at_least(rest, floor) * rest_unit);

    const P wrong = target.complement * alpha, weighted = wrong * lambda;
    const P common = simd::mul_add(rest, rest_log, weighted * wrong);
    const P unfloored = simd::select(rest < floor, rest_log + (z - Base::log_least), rest_log);
    return {.slope = element[1] * scale *
                     simd::mul_add(weighted + weighted, target.complement, rest_log),
            .results = {simd::mul_add(target.y, label_log, common),
                        simd::mul_add(target.y, unfloored, common)}};
  }
};

template <KernelScalar T, Lifetime L>
DapprLoss<T> dappr_loss(MatrixView<const T> logits, const LabelView<T>& labels,
                        std::optional<MatrixView<T>> gradient, const DapprOptions<T, L>& options,
                        double label_tolerance = simplex_tolerance) {
  const auto lambda = static_cast<T>(options.lambda);
  check_nonnegative("dappr_loss", "lambda", lambda);
  const ClassificationCall<T> call("dappr_loss", logits, labels, gradient,
                                   ClassificationOptions<T>::of(options), label_tolerance);
  const auto [value, surrogate] =
      call.run(DapprHard<T>(logits.cols(), lambda), DapprSoft<T>(logits.cols(), lambda));
  return {static_cast<T>(value), static_cast<T>(surrogate)};
}

}  // namespace detail

/// The DAPPr loss of N x K `logits`, and in `gradient` (N x K) the derivative of its value.
/// `labels` is N integers or N x K soft labels. `gradient` may be `logits` itself. A logit of minus
/// infinity means no evidence.
///
/// Throws `std::invalid_argument` for mismatched shapes or arguments that otherwise overlap, and
/// `std::domain_error`, naming the row, for a logit of NaN or plus infinity or a bad label; the
/// outputs are then unspecified.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<DapprOptions, T> Options = DapprOptions<T, Lifetime::call>>
DapprLoss<T> dappr_loss(const Logits& logits, const LabelsArgument<T>& labels,
                        MatrixView<std::type_identity_t<T>> gradient, const Options& options = {}) {
  return detail::dappr_loss<T>(logits, labels, gradient, options);
}

/// The loss alone.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<DapprOptions, T> Options = DapprOptions<T, Lifetime::call>>
DapprLoss<T> dappr_loss(const Logits& logits, const LabelsArgument<T>& labels,
                        const Options& options = {}) {
  return detail::dappr_loss<T>(logits, labels, std::nullopt, options);
}

}  // namespace possibility
