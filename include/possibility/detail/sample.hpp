#pragma once

// Sufficient statistics, and the constants of the likelihoods.

#include <possibility/detail/check.hpp>

#include <iterator>

namespace possibility::detail {

/// The moments of a batch, about its first value: a mean of 1e9 then costs the spread no digits.
template <Real T>
struct Sample {
  T origin{0};
  T count{0};
  T offset_sum{0};
  T mean_offset{0};   ///< the mean less the origin
  T half_scatter{0};  ///< half the sum of squared deviations from the mean

  [[nodiscard]] T total() const { return count * origin + offset_sum; }
};

/// A sum whose error does not grow with the number of its terms (Kahan).
template <Real T>
struct CompensatedSum {
  T value{0};
  T excess{0};

  void add(const T& term) {
    const T corrected = term - excess, next = value + corrected;
    excess = (next - value) - corrected;
    value = next;
  }
};

/// `read` checks an observation and gives it as a T. The batch is not empty.
template <Real T, class Batch, class Read>
Sample<T> summarise(const Batch& batch, const Read& read) {
  const T origin = read(*std::begin(batch));
  CompensatedSum<T> offsets, squares;
  Index count = 0;
  for (const auto& y : batch) {
    offsets.add(read(y) - origin);
    ++count;
  }
  const T mean_offset = offsets.value / from_count<T>(count);
  for (const auto& y : batch) {
    const T deviation = (read(y) - origin) - mean_offset;
    squares.add(deviation * deviation);
  }
  return {origin, from_count<T>(count), offsets.value, mean_offset, squares.value / T(2)};
}

template <Real T, class Batch>
Sample<T> summarise_finite(const char* where, const Batch& batch) {
  return summarise<T>(batch, [where](const auto& y) {
    check_finite(where, "an observation", T(y));
    return T(y);
  });
}

template <class Count>
Index as_count(const Count& count) {
  static_assert(std::integral<Count>, "labels and counts are integers");
  return static_cast<Index>(count);
}

/// The greatest value of log(x^shape exp(-rate x)), for shape, rate > 0.
template <Real T>
T log_gamma_peak(const T& shape, const T& rate) {
  return shape * log_quotient(shape, rate) - shape;
}

/// The log of the normal density at its mean.
template <Real T>
T log_normal_peak(const T& variance) {
  using std::acos;
  return log_of<T>(T(4) * T(acos(T(0))) * variance) / T(-2);  // 2 pi, at any precision
}

/// log(y^y exp(-y) / y!), the log of the greatest probability that a Poisson gives to y.
template <Real T>
T log_poisson_peak(Index count) {
  if (count == 0) return T(0);
  if constexpr (std::numeric_limits<T>::digits10 > std::numeric_limits<long double>::digits10) {
    const T y = from_count<T>(count);
    return log_gamma_peak(y, T(1)) - lgamma(T(y + T(1)));
  } else {
    const auto y = static_cast<long double>(count), inverse_square = 1 / (y * y);
    long double value = 0;
    if (count < 32) {
      long double probability = std::exp(-y);
      for (Index k = 1; k <= count; ++k) probability *= y / static_cast<long double>(k);
      value = std::log(probability);
    } else {  // Stirling's series, where the three terms would cancel.
      for (const long double c : {1.0L / 1188, -1.0L / 1680, 1.0L / 1260, -1.0L / 360, 1.0L / 12}) {
        value = value * inverse_square + c;
      }
      value = log_normal_peak(y) - value / y;
    }
    return T(static_cast<std::conditional_t<std::floating_point<T>, T, double>>(value));
  }
}

}  // namespace possibility::detail
