#pragma once

// Deep evidential regression (Amini, Schwarting, Soleimany and Rus, NeurIPS 2020): minus the log
// of the Student-t predictive, plus lambda |r| (2 nu + alpha). With r = y - gamma and
// q = nu / Omega = nu / (2 beta (1 + nu)), the first part is, in a form in which nothing cancels,
//
//     log(pi / (q alpha)) / 2 + (alpha + 1/2) log(1 + q r^2) + g(alpha),
//     g(alpha) = lgamma(alpha) - lgamma(alpha + 1/2) + log(alpha) / 2.

#include <possibility/loss/heads.hpp>
#include <possibility/loss/regression.hpp>
#include <possibility/simd/gamma_ratio.hpp>

namespace possibility {

/// `lambda`, `floor`, and the options that `RegressionOptions` describes.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct EvidentialOptions {
  double lambda = 0.01;                    ///< the weight of the penalty on evidence that misses
  double floor = heads::evidential_floor;  ///< the least nu, alpha - 1 and beta
  Reduction reduction = Reduction::mean;
  Borrowed<MatrixView<const bool>, L> mask{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};
};

namespace detail {

template <KernelScalar T>
struct Evidential {
  using P = simd::Pack<T>;
  static constexpr const char* name = "evidential_loss";
  static constexpr std::size_t blocks = 4;
  NigSettings<T> settings;

  template <Lifetime L>
  explicit Evidential(const EvidentialOptions<T, L>& options) : settings(name, options) {}

  simd::TargetShare<T, 4> operator()(P r, const simd::Packs<T, 3>& softpluses) const {
    const auto [lambda, floor] = settings;
    const P nu = softpluses[0] + floor, alpha = softpluses[1] + (1 + floor);
    const P beta = softpluses[2] + floor, half(T(0.5)), power = alpha + half;
    const P per_nu = T(1) / nu, per_alpha = T(1) / alpha;
    const P per_q = (beta + beta) * (per_nu + T(1)), q = T(1) / per_q, spread = q * r * r;
    const P log_spread = simd::log_one_plus(spread), pull = power / (spread + T(1));
    const P log_q_slope = simd::mul_add(pull, spread, -half);
    const P log_width = simd::log_positive(per_q * per_alpha * std::numbers::pi_v<T>);
    const simd::HalfGammaRatio<T> g(per_alpha);
    const EvidencePenalty<T> penalty(lambda, r, nu, alpha);
    // 2 q / nu = 1 / (beta (1 + nu)), a factor of the derivatives in nu and beta.
    const P shared = log_q_slope * (q + q) * per_nu;
    return {
        simd::mul_add(power, log_spread, simd::mul_add(half, log_width, g.value + penalty.value)),
        {simd::mul_add(pull * q, r * T(-2), penalty.gamma_slope),
         simd::mul_add(shared * beta, per_nu, penalty.alpha_slope * T(2)),
         log_spread + penalty.alpha_slope + (g.slope - half * per_alpha), -shared * (nu + T(1))}};
  }
};

}  // namespace detail

/// The evidential loss of N x 4D raw `outputs` for N x D `targets`, and in `gradient` (N x 4D) its
/// derivative. The outputs are four blocks of D columns, for gamma, nu, alpha and beta; see
/// heads.hpp. Nothing is copied or allocated. A negative loss is normal.
///
/// Throws `std::invalid_argument` for mismatched shapes, and `std::domain_error`, naming the row,
/// for a target or output that counts and is not finite; the results are then unspecified.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<EvidentialOptions, T> Options = EvidentialOptions<T, Lifetime::call>>
Loss<T> evidential_loss(const Outputs& outputs, TargetsArgument<T> targets,
                        MatrixView<std::type_identity_t<T>> gradient, const Options& options = {}) {
  return detail::regression_loss<detail::Evidential<T>, T>(outputs, targets, gradient, options);
}

/// The loss alone.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<EvidentialOptions, T> Options = EvidentialOptions<T, Lifetime::call>>
Loss<T> evidential_loss(const Outputs& outputs, TargetsArgument<T> targets,
                        const Options& options = {}) {
  return detail::regression_loss<detail::Evidential<T>, T>(outputs, targets, std::nullopt, options);
}

}  // namespace possibility
