#pragma once

#include <possibility/simd/math.hpp>

namespace possibility::simd {

/// g(a) = lgamma(a) - lgamma(a + 1/2) + log(a) / 2 and its derivative, for a >= 1. The lgammas
/// grow as a log a and cancel, while g is about 1 / (8 a), so g is fitted directly, in x = 1 / a.
/// The absolute errors are below 1e-6 in float and 1e-13 in double.
template <KernelScalar T>
struct HalfGammaRatio {
  Pack<T> value;
  Pack<T> slope;

  explicit HalfGammaRatio(Pack<T> x)
      : value(x * polynomial(x, integral)), slope(-x * x * polynomial(x, derivative)) {}

 private:
  /// dg/dx, from tests/reference/fit_polynomials.py.
  static constexpr auto derivative = [] {
    if constexpr (std::same_as<T, float>) {
      return std::array<T, 6>{0.124999058F,   6.74270204e-05F, -0.0163874925F,
                              0.00295773291F, 0.00383545423F,  -0.00176723048F};
    } else {
      return std::array<T, 18>{
          0.1250000000000831,      -5.3763198962397948e-11, -0.01562499425489753,
          -2.4147646849142344e-07, 0.0078177936379264582,   -6.9348683137474459e-05,
          -0.007717764700116053,   -0.0032339917218901226,  0.026676181655223521,
          -0.022162296167863312,   -0.048370309612284154,   0.16414034412434922,
          -0.2453575787261339,     0.23181417470025759,     -0.14664624058005743,
          0.06076209907436228,     -0.015001681023799181,   0.001679492688360608};
    }
  }();

  /// g / x.
  static constexpr auto integral = [] {
    auto terms = derivative;
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] /= static_cast<T>(k + 1);
    return terms;
  }();
};

}  // namespace possibility::simd
