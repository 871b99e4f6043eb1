#pragma once

#include <possibility/core/matrix.hpp>
#include <possibility/core/real.hpp>

#include <cmath>
#include <limits>

namespace possibility::detail {

template <Real T>
T infinity() {
  return T(std::numeric_limits<double>::infinity());
}

template <Real T>
T epsilon() {
  return T(std::numeric_limits<T>::epsilon());
}

template <Real T>
bool is_finite(const T& x) {
  return x < infinity<T>() && x > -infinity<T>();
}

/// Of a scalar or an Eigen matrix.
template <class Value>
bool has_nan(const Value& x) {
  if constexpr (requires { x.hasNaN(); }) {
    return x.hasNaN();
  } else {
    return !(x <= infinity<Value>());
  }
}

// These four find the function for any scalar, and evaluate its expression templates.
template <Real T>
T exp_of(const T& x) {
  using std::exp;
  return exp(x);
}

template <Real T>
T log_of(const T& x) {
  using std::log;
  return log(x);
}

template <Real T>
T sqrt_of(const T& x) {
  using std::sqrt;
  return sqrt(x);
}

template <Real T>
T abs_of(const T& x) {
  using std::abs;
  return abs(x);
}

template <Real T>
T from_count(Index count) {
  return T(static_cast<double>(count));
}

/// a b - c, rounded once where the type allows.
template <Real T>
T product_minus(const T& a, const T& b, const T& c) {
  if constexpr (std::floating_point<T>) {
    return std::fma(a, b, -c);
  } else {
    return a * b - c;
  }
}

/// log(1 + x) - x for x > -1, to full relative accuracy near 0.
template <Real T>
T log1p_minus_identity(const T& x) {
  using std::abs, std::log;
  if (!(abs(x) < T(0.5))) return log(T(T(1) + x)) - x;
  // With s = x / (2 + x): log(1 + x) = 2 (s + s^3/3 + s^5/5 + ...), and 2 s - x = -x s.
  const T s = x / (T(2) + x);
  const T square = s * s;
  T power = T(2) * s * square;
  T sum = power / T(3) - x * s;
  for (int n = 5; abs(power) > epsilon<T>() * abs(sum); n += 2) {
    power *= square;
    sum += power / T(n);
  }
  return sum;
}

/// log(1 + x) for x > -1.
template <Real T>
T log_one_plus(const T& x) {
  if constexpr (std::floating_point<T>) {
    return std::log1p(x);
  } else {
    return abs_of(x) < T(0.5) ? T(x + log1p_minus_identity(x)) : log_of<T>(T(1) + x);
  }
}

/// exp(x) - 1, to full relative accuracy near 0.
template <Real T>
T exp_minus_one(const T& x) {
  if constexpr (std::floating_point<T>) {
    return std::expm1(x);
  } else {
    if (!(abs_of(x) < T(0.5))) return exp_of(x) - T(1);
    T term = x, sum = x;
    for (int n = 2; abs_of(term) > epsilon<T>() * abs_of(sum); ++n) {
      term *= x / T(n);
      sum += term;
    }
    return sum;
  }
}

/// log(a / b) for a, b > 0, even where the quotient overflows or underflows.
template <Real T>
T log_quotient(const T& a, const T& b) {
  using std::log;
  const T quotient = a / b;
  if (quotient > T((std::numeric_limits<T>::min)()) && is_finite(quotient)) return log(quotient);
  return log(a) - log(b);
}

/// a log(m / a) - (m - a) for a, m >= 0: at most 0, and 0 at m = a. It is the log of a gamma
/// possibility function and one class's share of a Dirichlet's. The caller supplies
/// `excess` = m - a, which it can often compute better than by subtracting.
template <Real T>
T log_gamma_kernel(const T& a, const T& m, const T& excess) {
  using std::abs;
  if (a == T(0)) return -m;
  if (m == T(0) || !is_finite(m)) return -infinity<T>();
  if (abs(excess) < T(0.5) * a) return a * log1p_minus_identity<T>(excess / a);
  return a * log_quotient(m, a) - excess;
}

/// The derivative of `log_gamma_kernel` in a: log(m / a), with its limits at the boundary.
template <Real T>
T log_gamma_kernel_slope(const T& a, const T& m, const T& excess) {
  if (m == T(0)) return -infinity<T>();
  if (a == T(0)) return infinity<T>();
  if (abs_of(excess) < T(0.5) * a) return log_one_plus<T>(excess / a);
  return log_quotient(m, a);
}

}  // namespace possibility::detail
