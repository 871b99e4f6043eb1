#pragma once

#include <possibility/simd/math.hpp>

namespace possibility::simd {

/// The derivatives of lgamma at x > 0: Stirling's series at y = x + `shift`, brought back to x by
/// the recurrence. Whatever a caller does not use is not computed.
template <KernelScalar T>
struct Polygamma {
  static constexpr std::size_t shift = std::same_as<T, float> ? 4 : 9;

  Pack<T> log_gamma_tail;  ///< lgamma(x) - ((x - 1/2) log y - y + log(2 pi) / 2)
  Pack<T> digamma_tail;    ///< digamma(x) - log y
  Pack<T> trigamma;
  Pack<T> tetragamma;
  Pack<T> trigamma_gap;  ///< x - 1 / trigamma(x), which tends to 1/2

  explicit Polygamma(Pack<T> x) {
    using P = Pack<T>;
    const P q = T(1) / (x + T(shift)), q2 = q * q;
    P product(T(1)), first(T(0)), second(T(0)), third(T(0));
    unrolled<shift>([&](auto j) {
      const P term = x + T(j), inverse = T(1) / term;
      product *= term * q;
      first += inverse;
      second = mul_add(inverse, inverse, second);
      third = mul_add(inverse * inverse, inverse, third);
    });
    log_gamma_tail = q * polynomial(q2, series<0>) - log_positive(product);
    digamma_tail = -(first + q * mul_add(q, polynomial(q2, series<1>), P(T(0.5))));
    const P beyond_q = mul_add(q2, mul_add(q, polynomial(q2, series<2>), P(T(0.5))), second);
    trigamma = q + beyond_q;
    tetragamma = -(third + third + q2 * (T(1) + mul_add(q2, polynomial(q2, series<3>), q)));
    trigamma_gap = (x * beyond_q - q * T(shift)) / trigamma;
  }

 private:
  /// B_2k (2k + Order - 2)! / (2k)! for k = 1, 2, ..., with B the Bernoulli numbers.
  template <int Order>
  static constexpr auto series = [] {
    constexpr std::array bernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
    std::array<T, std::same_as<T, float> ? 4 : 8> terms{};
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const auto n = static_cast<double>(2 * k + 2);
      terms[k] =
          static_cast<T>(bernoulli[k] * std::array{1 / (n * (n - 1)), 1 / n, 1.0, n + 1}[Order]);
    }
    return terms;
  }();
};

}  // namespace possibility::simd
