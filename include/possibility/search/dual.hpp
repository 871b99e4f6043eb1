#pragma once

// Forward automatic differentiation.

#include <possibility/search/number_traits.hpp>
#include <possibility/search/slopes.hpp>

#include <algorithm>
#include <array>
#include <iosfwd>
#include <utility>

namespace possibility {

/// A value and its partial derivatives in `N` variables. `T` is a built-in real type, or an
/// `IntervalNumber`, whose partials then hold the slope of every chord along their variable.
///
/// Every operation returns a plain value, so `auto` is safe. Call functions unqualified, as in
/// `using std::exp; exp(x)`. Comparisons read the values alone. At a kink the derivative is that of
/// one side, or lies between the two.
template <class T, int N>
struct Dual {
  T value{};
  std::array<T, N> partials{};

  Dual() = default;
  template <detail::ConstantFor<T> U>
  Dual(const U& constant) : value(static_cast<T>(constant)) {}

  /// Variable number `k`, from 0 to N - 1.
  static Dual variable(const T& at, int k) {
    Dual x(at);
    x.partials[k] = T(1);
    return x;
  }

  friend Dual operator+(const Dual& a) { return a; }
  friend Dual operator-(const Dual& a) {
    return build(-a.value, [&](int k) { return -a.partials[k]; });
  }
  friend Dual operator+(const Dual& a, const Dual& b) {
    return build(a.value + b.value, [&](int k) { return a.partials[k] + b.partials[k]; });
  }
  friend Dual operator-(const Dual& a, const Dual& b) {
    return build(a.value - b.value, [&](int k) { return a.partials[k] - b.partials[k]; });
  }
  friend Dual operator*(const Dual& a, const Dual& b) {
    return build(a.value * b.value,
                 [&](int k) { return a.partials[k] * b.value + b.partials[k] * a.value; });
  }
  friend Dual operator/(const Dual& a, const Dual& b) {
    const T quotient = a.value / b.value;
    return build(quotient,
                 [&](int k) { return (a.partials[k] - b.partials[k] * quotient) / b.value; });
  }

  // A constant has no partials to work through.
  template <detail::ConstantFor<T> U>
  friend Dual operator+(const Dual& a, const U& b) {
    return build(a.value + T(b), [&](int k) { return a.partials[k]; });
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator+(const U& a, const Dual& b) {
    return b + a;
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator-(const Dual& a, const U& b) {
    return a + -T(b);
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator*(const Dual& a, const U& b) {
    const T factor(b);
    return build(a.value * factor, [&](int k) { return a.partials[k] * factor; });
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator*(const U& a, const Dual& b) {
    return b * a;
  }
  template <detail::ConstantFor<T> U>
  friend Dual operator/(const Dual& a, const U& b) {
    const T divisor(b);
    return build(a.value / divisor, [&](int k) { return a.partials[k] / divisor; });
  }

  Dual& operator+=(const auto& b) { return *this = *this + b; }
  Dual& operator-=(const auto& b) { return *this = *this - b; }
  Dual& operator*=(const auto& b) { return *this = *this * b; }
  Dual& operator/=(const auto& b) { return *this = *this / b; }

  friend bool operator==(const Dual& a, const Dual& b) { return a.value == b.value; }
  friend bool operator<(const Dual& a, const Dual& b) { return a.value < b.value; }
  friend bool operator<=(const Dual& a, const Dual& b) { return a.value <= b.value; }
  friend bool operator>(const Dual& a, const Dual& b) { return b < a; }
  friend bool operator>=(const Dual& a, const Dual& b) { return b <= a; }

  friend bool isnan(const Dual& x) { return detail::has_nan(x.value); }
  friend bool isfinite(const Dual& x) { return detail::is_finite(x.value); }
  friend bool isinf(const Dual& x) { return !isfinite(x) && !isnan(x); }

// The function of x's value v, which is y, and its derivative as a formula in v and y.
#define POSSIBILITY_DUAL_FUNCTION(name, ...)                                          \
  friend Dual name(const Dual& x) {                                                   \
    using namespace detail::standard_functions;                                       \
    const T& v = x.value;                                                             \
    const T y = name(v), slope = __VA_ARGS__;                                         \
    return build(y, [&](int k) { return detail::chain_rule(x.partials[k], slope); }); \
  }

  POSSIBILITY_DUAL_FUNCTION(exp, y)
  POSSIBILITY_DUAL_FUNCTION(expm1, exp(v))
  POSSIBILITY_DUAL_FUNCTION(log, T(1) / v)
  POSSIBILITY_DUAL_FUNCTION(log1p, T(1) / (T(1) + v))
  POSSIBILITY_DUAL_FUNCTION(log2, T(1) / (v * log(T(2))))
  POSSIBILITY_DUAL_FUNCTION(log10, T(1) / (v * log(T(10))))
  POSSIBILITY_DUAL_FUNCTION(sqrt, T(0.5) / y)
  POSSIBILITY_DUAL_FUNCTION(cbrt, T(1) / (T(3) * (y * y)))
  POSSIBILITY_DUAL_FUNCTION(sin, cos(v))
  POSSIBILITY_DUAL_FUNCTION(cos, -sin(v))
  POSSIBILITY_DUAL_FUNCTION(tan, T(1) + y * y)
  POSSIBILITY_DUAL_FUNCTION(asin, T(1) / sqrt((T(1) - v) * (T(1) + v)))
  POSSIBILITY_DUAL_FUNCTION(acos, T(-1) / sqrt((T(1) - v) * (T(1) + v)))
  POSSIBILITY_DUAL_FUNCTION(atan, T(1) / (T(1) + v * v))
  POSSIBILITY_DUAL_FUNCTION(sinh, cosh(v))
  POSSIBILITY_DUAL_FUNCTION(cosh, sinh(v))
  POSSIBILITY_DUAL_FUNCTION(tanh, pow(cosh(v), T(-2)))
  POSSIBILITY_DUAL_FUNCTION(erf, detail::erf_slope(v))
  POSSIBILITY_DUAL_FUNCTION(erfc, -detail::erf_slope(v))
  POSSIBILITY_DUAL_FUNCTION(lgamma, detail::lgamma_slope(v))
  POSSIBILITY_DUAL_FUNCTION(abs, detail::abs_slope(v))
  POSSIBILITY_DUAL_FUNCTION(floor, detail::staircase_slope(y))
  POSSIBILITY_DUAL_FUNCTION(ceil, detail::staircase_slope(y))
  POSSIBILITY_DUAL_FUNCTION(round, detail::staircase_slope(y))

#undef POSSIBILITY_DUAL_FUNCTION

  friend Dual fabs(const Dual& x) { return abs(x); }

  friend Dual pow(const Dual& base, const Dual& exponent) {
    using std::log, std::pow;
    const T y = pow(base.value, exponent.value);
    return chain(y, base, detail::power_slope(base.value, exponent.value), exponent,
                 detail::chain_rule(y, T(log(base.value))));
  }

  template <detail::ConstantFor<T> U>
  friend Dual pow(const Dual& base, const U& exponent) {
    using std::pow;
    const T slope = detail::power_slope(base.value, T(exponent));
    return build(pow(base.value, T(exponent)),
                 [&](int k) { return detail::chain_rule(base.partials[k], slope); });
  }

  friend Dual hypot(const Dual& a, const Dual& b) {
    using std::hypot;
    const T length = hypot(a.value, b.value);
    return chain(length, a, detail::hypot_slope(a.value, length), b,
                 detail::hypot_slope(b.value, length));
  }

  friend Dual atan2(const Dual& y, const Dual& x) {
    using std::atan2;
    const auto [in_y, in_x] = detail::atan2_slopes(y.value, x.value);
    return chain(atan2(y.value, x.value), y, in_y, x, in_x);
  }

  friend Dual max(const Dual& a, const Dual& b) {
    if constexpr (detail::HasEnds<T>) {
      const bool only_a = a.value.lower >= b.value.upper, only_b = b.value.lower >= a.value.upper;
      return build(max(a.value, b.value), [&](int k) {
        return only_a ? a.partials[k] : only_b ? b.partials[k] : hull(a.partials[k], b.partials[k]);
      });
    } else {
      return a < b ? b : a;
    }
  }
  friend Dual min(const Dual& a, const Dual& b) { return -max(-a, -b); }

  /// As `max`, except that a NaN gives way to the other argument.
  friend Dual fmax(const Dual& a, const Dual& b) {
    if constexpr (!detail::HasEnds<T>) {
      if (isnan(a)) return b;
    }
    return max(a, b);
  }
  friend Dual fmin(const Dual& a, const Dual& b) { return -fmax(-a, -b); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Dual& x) {
    return out << x.value;
  }

 private:
  template <class Partial>
  static Dual build(const T& y, const Partial& partial) {
    Dual result(y);
    for (int k = 0; k < N; ++k) result.partials[k] = partial(k);
    return result;
  }

  /// y, a function of a and b with the given derivatives.
  static Dual chain(const T& y, const Dual& a, const T& in_a, const Dual& b, const T& in_b) {
    return build(y, [&](int k) {
      return detail::chain_rule(a.partials[k], in_a) + detail::chain_rule(b.partials[k], in_b);
    });
  }
};

namespace detail {

/// How many partials a dual carries through one call of a function of `Size` variables.
template <int Size>
inline constexpr int partials_per_pass = Size == Eigen::Dynamic || Size > 8 ? 8 : Size;

template <class T, int Size>
struct ValueAndGradient {
  T value;
  Vector<T, Size> gradient;
};

/// Calls `function` with an Eigen vector of duals, once for every `partials_per_pass` variables.
template <class Function, class T, int Size>
ValueAndGradient<T, Size> value_and_gradient_of(const Function& function,
                                                const Vector<T, Size>& x) {
  constexpr int width = partials_per_pass<Size>;
  using Number = Dual<T, width>;
  Vector<Number, Size> duals;
  duals.resize(x.size());
  for (Index k = 0; k < x.size(); ++k) duals[k].value = x[k];
  ValueAndGradient<T, Size> result{T(0), x};
  for (Index first = 0; first < x.size(); first += width) {
    const Index count = std::min<Index>(width, x.size() - first);
    for (Index k = 0; k < count; ++k) duals[first + k].partials[k] = T(1);
    const Number y = function(std::as_const(duals));
    result.value = y.value;
    for (Index k = 0; k < count; ++k) {
      result.gradient[first + k] = y.partials[k];
      duals[first + k].partials[k] = T(0);
    }
  }
  return result;
}

template <class Function, class T, int Size>
Vector<T, Size> gradient_of(const Function& function, const Vector<T, Size>& x) {
  return value_and_gradient_of(function, x).gradient;
}

}  // namespace detail

/// A generic callable together with its exact derivatives. `differentiable` makes one.
template <class Function>
class Differentiable {
 public:
  explicit Differentiable(Function function) : function_(std::move(function)) {}

  template <class... Arguments>
  auto operator()(const Arguments&... x) const
      -> std::invoke_result_t<const Function&, const Arguments&...> {
    return function_(x...);
  }

  template <std::floating_point T>
  [[nodiscard]] T gradient(const T& x) const {
    const Dual<T, 1> y = function_(Dual<T, 1>::variable(x, 0));
    return y.partials[0];
  }

  template <class Derived>
  [[nodiscard]] auto gradient(const Eigen::MatrixBase<Derived>& x) const {
    using Point = Vector<typename Derived::Scalar, Derived::SizeAtCompileTime>;
    return detail::gradient_of(function_, Point(x));
  }

 private:
  Function function_;
};

/// Lets searches differentiate a generic callable of a number or of an Eigen vector. It must call
/// functions unqualified, as in `using std::exp; exp(x)`.
template <class Function>
Differentiable<Function> differentiable(Function function) {
  return Differentiable<Function>(std::move(function));
}

}  // namespace possibility

template <class T, int N>
class std::numeric_limits<possibility::Dual<T, N>>
    : public possibility::detail::LimitsLike<possibility::Dual<T, N>, T> {};

template <class T, int N>
struct Eigen::NumTraits<possibility::Dual<T, N>>
    : possibility::detail::NumTraitsLike<possibility::Dual<T, N>, T, N + 1> {};

template <class T, int N, possibility::detail::ConstantFor<T> U, class Operation>
struct Eigen::ScalarBinaryOpTraits<possibility::Dual<T, N>, U, Operation> {
  using ReturnType = possibility::Dual<T, N>;
};

template <class T, int N, possibility::detail::ConstantFor<T> U, class Operation>
struct Eigen::ScalarBinaryOpTraits<U, possibility::Dual<T, N>, Operation> {
  using ReturnType = possibility::Dual<T, N>;
};
