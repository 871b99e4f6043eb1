#pragma once

// The Gaussian negative log-likelihood, log(2 pi v) / 2 + (y - mean)^2 / (2 v): the baseline that
// has aleatoric uncertainty and no epistemic.

#include <possibility/loss/heads.hpp>
#include <possibility/loss/regression.hpp>

namespace possibility {

/// `floor`, and the options that `RegressionOptions` describes.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct GaussianOptions {
  double floor = heads::variance_floor;  ///< the least variance
  Reduction reduction = Reduction::mean;
  Borrowed<MatrixView<const bool>, L> mask{};
  Borrowed<VectorView<const T>, L> sample_weights{};
  Borrowed<VectorView<T>, L> per_row{};
};

namespace detail {

template <KernelScalar T>
struct Gaussian {
  using P = simd::Pack<T>;
  static constexpr const char* name = "gaussian_loss";
  static constexpr std::size_t blocks = 2;
  T floor;

  template <Lifetime L>
  explicit Gaussian(const GaussianOptions<T, L>& options) : floor(static_cast<T>(options.floor)) {
    check_positive(name, "floor", floor);
  }

  simd::TargetShare<T, 2> operator()(P r, const simd::Packs<T, 1>& softpluses) const {
    const P v = softpluses[0] + floor, per_v = T(1) / v, pull = r * per_v;
    const P square = pull * r, half(T(0.5));
    return {half * (simd::log_positive(v * (2 * std::numbers::pi_v<T>)) + square),
            {-pull, per_v * (half - half * square)}};
  }
};

}  // namespace detail

/// The Gaussian loss of N x 2D raw `outputs`: D means, then D variances; see heads.hpp. The other
/// arguments and the errors are `evidential_loss`'s.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<GaussianOptions, T> Options = GaussianOptions<T, Lifetime::call>>
Loss<T> gaussian_loss(const Outputs& outputs, TargetsArgument<T> targets,
                      MatrixView<std::type_identity_t<T>> gradient, const Options& options = {}) {
  return detail::regression_loss<detail::Gaussian<T>, T>(outputs, targets, gradient, options);
}

/// The loss alone.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<GaussianOptions, T> Options = GaussianOptions<T, Lifetime::call>>
Loss<T> gaussian_loss(const Outputs& outputs, TargetsArgument<T> targets,
                      const Options& options = {}) {
  return detail::regression_loss<detail::Gaussian<T>, T>(outputs, targets, std::nullopt, options);
}

}  // namespace possibility
