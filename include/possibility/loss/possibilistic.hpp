#pragma once

// The possibilistic regression loss: DAPPr's construction for a real target. It is the maxitive
// divergence of the network's NIG possibility function from a Gaussian likelihood, plus
// lambda |r| (2 nu + alpha). With r = y - gamma, v = beta / alpha and m = nu r^2 / ((nu - 1) v),
// the divergence is log(2 pi e v) / 2 plus
//
//     (alpha - 1/2) log((2 alpha - 1) / (2 alpha - m))             for m <= alpha + 1/2,
//     (alpha - 1/2) log 2 + (alpha + 1/2) log(m / (alpha + 1/2))   beyond.
//
// The first line alone would be infinite from m = 2 alpha. The second is the exact result of
// allowing that the target may be an outlier; docs/regression.md derives both.

#include <possibility/loss/heads.hpp>
#include <possibility/loss/regression.hpp>

namespace possibility {

/// `lambda`, `floor`, and the options that `RegressionOptions` describes.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct PossibilisticOptions {
  double lambda = 1e-3;                  ///< the weight of the penalty on evidence that misses
  double floor = heads::variance_floor;  ///< the least beta / alpha
  Reduction reduction = Reduction::mean;
  Borrowed<MatrixView<const bool>, L> mask{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};
};

namespace detail {

template <KernelScalar T>
struct Possibilistic {
  using P = simd::Pack<T>;
  static constexpr const char* name = "possibilistic_loss";
  static constexpr std::size_t blocks = 4;
  NigSettings<T> settings;

  template <Lifetime L>
  explicit Possibilistic(const PossibilisticOptions<T, L>& options) : settings(name, options) {}

  simd::TargetShare<T, 4> operator()(P r, const simd::Packs<T, 3>& softpluses) const {
    const auto [lambda, floor] = settings;
    constexpr T two_pi_e = 2 * std::numbers::pi_v<T> * std::numbers::e_v<T>;
    const P one(T(1)), half(T(0.5)), ln2(std::numbers::ln2_v<T>);
    const P spare = softpluses[0] + T(heads::spare_evidence), nu = spare + one;
    const P alpha = softpluses[1] + one, below = alpha - half, above = alpha + half;
    const P v = softpluses[2] + floor, per_v = one / v, per_spare = one / spare;
    const P scaled = r * per_v * per_spare, m = scaled * nu * r;

    // Either line of the formula takes one logarithm, of 1 + excess.
    const simd::Mask<T> outlier = m > above;
    const P room = simd::select(outlier, above, alpha + alpha - m);
    const P excess = (m - simd::select(outlier, above, one)) / room;
    const P log = simd::log_one_plus(excess), doubled = log + ln2;
    const P m_slope = simd::select(outlier, above, below) / simd::select(outlier, m, room);
    const P misfit = simd::select(outlier, simd::mul_add(below, doubled, log), below * log);
    const P alpha_slope = simd::select(outlier, doubled - one, log - excess);

    const P pull = m_slope * scaled;
    const EvidencePenalty<T> penalty(lambda, r, nu, alpha);
    return {simd::mul_add(half, simd::log_positive(v * two_pi_e), misfit + penalty.value),
            {simd::mul_add(pull, nu * T(-2), penalty.gamma_slope),
             penalty.alpha_slope * T(2) - pull * r * per_spare, alpha_slope + penalty.alpha_slope,
             per_v * (half - m_slope * m)}};
  }
};

}  // namespace detail

/// The possibilistic loss of N x 4D raw `outputs`: four blocks of D columns, for gamma, nu, alpha
/// and beta / alpha; see heads.hpp. The other arguments and the errors are `evidential_loss`'s.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<PossibilisticOptions, T> Options = PossibilisticOptions<T, Lifetime::call>>
Loss<T> possibilistic_loss(const Outputs& outputs, TargetsArgument<T> targets,
                           MatrixView<std::type_identity_t<T>> gradient,
                           const Options& options = {}) {
  return detail::regression_loss<detail::Possibilistic<T>, T>(outputs, targets, gradient, options);
}

/// The loss alone.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<PossibilisticOptions, T> Options = PossibilisticOptions<T, Lifetime::call>>
Loss<T> possibilistic_loss(const Outputs& outputs, TargetsArgument<T> targets,
                           const Options& options = {}) {
  return detail::regression_loss<detail::Possibilistic<T>, T>(outputs, targets, std::nullopt,
                                                              options);
}

}  // namespace possibility
