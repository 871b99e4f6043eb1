#pragma once

// The squared error, (output - y)^2: the baseline with no uncertainty.

#include <possibility/loss/regression.hpp>

namespace possibility {
namespace detail {

template <KernelScalar T>
struct SquaredError {
  static constexpr const char* name = "squared_error_loss";
  static constexpr std::size_t blocks = 1;

  template <Lifetime L>
  explicit SquaredError(const RegressionOptions<T, L>& /*options*/) {}

  simd::TargetShare<T, 1> operator()(simd::Pack<T> r, const simd::Packs<T, 0>& /*none*/) const {
    return {r * r, {r * T(-2)}};
  }
};

}  // namespace detail

/// The squared error of N x D `outputs`. The other arguments and the errors are
/// `evidential_loss`'s.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<RegressionOptions, T> Options = RegressionOptions<T, Lifetime::call>>
Loss<T> squared_error_loss(const Outputs& outputs, TargetsArgument<T> targets,
                           MatrixView<std::type_identity_t<T>> gradient,
                           const Options& options = {}) {
  return detail::regression_loss<detail::SquaredError<T>, T>(outputs, targets, gradient, options);
}

/// The loss alone.
template <KernelMatrix Outputs, class T = typename Outputs::Scalar,
          OptionsOf<RegressionOptions, T> Options = RegressionOptions<T, Lifetime::call>>
Loss<T> squared_error_loss(const Outputs& outputs, TargetsArgument<T> targets,
                           const Options& options = {}) {
  return detail::regression_loss<detail::SquaredError<T>, T>(outputs, targets, std::nullopt,
                                                             options);
}

}  // namespace possibility
