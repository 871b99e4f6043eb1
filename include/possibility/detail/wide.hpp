#pragma once

// Extra digits for sums that cancel.

#include <possibility/detail/scalar.hpp>

#include <type_traits>

namespace possibility::detail {

/// Whether long double is the 80-bit type. Any other is either double, or emulated and far slower.
inline constexpr bool has_extended_hardware = std::numeric_limits<long double>::digits == 64;

/// The next wider type that the processor computes in, or T if there is none.
template <Real T>
using Wide = std::conditional_t<
    std::same_as<T, float>, double,
    std::conditional_t<std::same_as<T, double> && has_extended_hardware, long double, T>>;

/// |x|, to the digits of T.
template <Real T>
T size_of(const Wide<T>& x) {
  return abs_of(static_cast<T>(x));
}

/// a x + b, summed in the wide type and then rounded to `Result`.
template <Real Result, Real T, int Rows, int Size, class Point>
Vector<Result, Rows> affine(const Matrix<T, Rows, Size>& a, const Point& x,
                            const Vector<T, Rows>& b) {
  Vector<Result, Rows> result;
  result.resize(b.size());
  const Index size = a.cols();
  for (Index i = 0; i < b.size(); ++i) {
    Wide<T> sum = b[i];
#pragma GCC unroll 4
    for (Index j = 0; j < size; ++j) sum += Wide<T>(a(i, j)) * x[j];
    result[i] = static_cast<Result>(sum);
  }
  return result;
}

}  // namespace possibility::detail
