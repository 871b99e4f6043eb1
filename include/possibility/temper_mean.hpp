#pragma once

#include <possibility/combine.hpp>
#include <possibility/nig.hpp>

namespace possibility {

/// Tempers only what f says about its mean. A NIG function is the product of a function of the
/// variance s and a normal function of the mean given s; this raises the second to the power
/// `weight` >= 0. The mode and the variance's marginal stay, and 0 is ignorance of the mean.
template <Real T>
NormalInverseGamma<T> temper_mean(const NormalInverseGamma<T>& f,
                                  const std::type_identity_t<T>& weight) {
  const Normal<T> mean = temper(Normal<T>(f.gamma(), f.nu()), weight);
  return {mean.mean(), mean.precision(), f.alpha(), f.beta()};
}

namespace detail {

/// The tempering weight that takes a normal function's variance to `variance` + `extra`.
inline double weight_that_adds(double extra, double variance) {
  return extra == 0 ? 1 : variance / (variance + extra);
}

}  // namespace detail
}  // namespace possibility
