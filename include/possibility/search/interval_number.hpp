#pragma once

#include <possibility/search/branches.hpp>
#include <possibility/search/interval_functions.hpp>
#include <possibility/search/number_traits.hpp>

#include <iosfwd>

namespace possibility {

/// An unknown real number from `lower` to `upper`. The result of an operation holds its exact value
/// at every point of the arguments where it has one. An infinite end is a limit, so 0 times it is
/// 0.
///
/// Where an operation has no value, as for sqrt(-1) or 1 / 0, the point is left out and `defined`
/// turns false. If no point is left the interval is empty, and its ends are NaN.
///
/// A comparison that is true at some points and false at others throws `std::domain_error`, except
/// within an enclosure, which follows both outcomes. Functions are called unqualified, as in
/// `using std::exp; exp(x)`; interval_functions.hpp has them.
template <Real T, Rounding Mode = Rounding::outward>
struct IntervalNumber : detail::IntervalFunctions<IntervalNumber<T, Mode>, T, Mode> {
  static_assert(Mode == Rounding::nearest || std::floating_point<T>,
                "outward rounding needs float, double or long double");

  T lower{0};
  T upper{0};
  bool defined = true;  ///< every operation so far had a value at every point

  IntervalNumber() = default;

  template <detail::ConstantFor<T> U>
  IntervalNumber(const U& x) : IntervalNumber(Below::conversion(x, 1), -Below::conversion(x, -1)) {}

  /// Empty unless `least` <= `greatest`.
  IntervalNumber(const T& least, const T& greatest, bool is_defined = true)
      : lower(least), upper(greatest), defined(is_defined) {
    if (is_empty()) {
      lower = upper = T(std::numeric_limits<double>::quiet_NaN());
      defined = false;
    }
  }

  static IntervalNumber everything() { return {-detail::infinity<T>(), detail::infinity<T>()}; }
  static IntervalNumber empty() { return {T(1), T(0)}; }

  [[nodiscard]] bool is_empty() const { return !(lower <= upper); }
  [[nodiscard]] bool contains(const T& x) const { return lower <= x && x <= upper; }

  friend IntervalNumber hull(const IntervalNumber& a, const IntervalNumber& b) {
    if (a.is_empty()) return {b.lower, b.upper, false};
    // These give their first argument if the second is NaN.
    return {std::min(a.lower, b.lower), std::max(a.upper, b.upper), a.defined && b.defined};
  }

  friend IntervalNumber intersection(const IntervalNumber& a, const IntervalNumber& b) {
    if (b.is_empty()) return b;
    return {std::max(a.lower, b.lower), std::min(a.upper, b.upper), a.defined && b.defined};
  }

  friend IntervalNumber operator+(const IntervalNumber& a) { return a; }
  friend IntervalNumber operator-(const IntervalNumber& a) {
    return {-a.upper, -a.lower, a.defined};
  }

  friend IntervalNumber operator+(const IntervalNumber& a, const IntervalNumber& b) {
    return from_limits(Below::sum(a.lower, b.lower), -Below::sum(-a.upper, -b.upper),
                       a.defined && b.defined);
  }
  friend IntervalNumber operator-(const IntervalNumber& a, const IntervalNumber& b) {
    return a + -b;
  }

  /// With outward rounding, `x * x` of one and the same object is its square, and never negative.
  friend IntervalNumber operator*(const IntervalNumber& a, const IntervalNumber& b) {
    if (Mode == Rounding::outward && &a == &b) return product(abs(a), abs(a));
    return product(a, b);
  }

  /// A divisor that ends at 0 gives a half-line, and one with 0 inside gives everything.
  friend IntervalNumber operator/(const IntervalNumber& a, const IntervalNumber& b) {
    if (a.is_empty() || b.is_empty() || b.is_zero()) return empty();
    if (b.lower >= T(0)) return quotient(a, b);
    if (b.upper <= T(0)) return quotient(-a, -b);
    return hull(quotient(a, {T(0), b.upper}), quotient(-a, {T(0), -b.lower}));
  }

  IntervalNumber& operator+=(const IntervalNumber& b) { return *this = *this + b; }
  IntervalNumber& operator-=(const IntervalNumber& b) { return *this = *this - b; }
  IntervalNumber& operator*=(const IntervalNumber& b) { return *this = *this * b; }
  IntervalNumber& operator/=(const IntervalNumber& b) { return *this = *this / b; }

  // As with NaN, a comparison is false where an argument has no value.
  friend bool operator<(const IntervalNumber& a, const IntervalNumber& b) {
    return detail::Branches::outcome(a.lower < b.upper,
                                     a.upper >= b.lower || !a.defined || !b.defined);
  }
  friend bool operator<=(const IntervalNumber& a, const IntervalNumber& b) {
    return detail::Branches::outcome(a.lower <= b.upper,
                                     a.upper > b.lower || !a.defined || !b.defined);
  }
  friend bool operator==(const IntervalNumber& a, const IntervalNumber& b) {
    return detail::Branches::outcome(
        a.lower <= b.upper && b.lower <= a.upper,
        a.upper > b.lower || b.upper > a.lower || !a.defined || !b.defined);
  }
  friend bool operator>(const IntervalNumber& a, const IntervalNumber& b) { return b < a; }
  friend bool operator>=(const IntervalNumber& a, const IntervalNumber& b) { return b <= a; }

  friend bool isnan(const IntervalNumber& x) { return detail::has_nan(x); }
  friend bool isfinite(const IntervalNumber& x) { return detail::is_finite(x); }
  friend bool isinf(const IntervalNumber& x) { return !isfinite(x) && !isnan(x); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const IntervalNumber& x) {
    return x.is_empty() ? out << "empty" : out << '[' << x.lower << ", " << x.upper << ']';
  }

 private:
  using Below = detail::Below<T, Mode>;

  [[nodiscard]] bool is_zero() const { return lower == T(0) && upper == T(0); }

  /// An end is NaN where an infinite constant has met an infinite limit. The constant prevails.
  static IntervalNumber from_limits(const T& least, const T& greatest, bool is_defined) {
    return {detail::has_nan(least) ? greatest : least, detail::has_nan(greatest) ? least : greatest,
            is_defined};
  }

  static IntervalNumber product(const IntervalNumber& a, const IntervalNumber& b) {
    if (a.is_empty() || b.is_empty()) return empty();
    if (a.lower >= T(0)) return product_with_positive(a, b);
    if (b.lower >= T(0)) return product_with_positive(b, a);
    if (a.upper <= T(0)) return product_with_positive(-a, -b);
    return hull(product_with_positive({T(0), a.upper, a.defined}, b),
                product_with_positive({T(0), -a.lower}, -b));
  }

  /// For a >= 0.
  static IntervalNumber product_with_positive(const IntervalNumber& a, const IntervalNumber& b) {
    return {Below::product(b.lower >= T(0) ? a.lower : a.upper, b.lower),
            -Below::product(b.upper >= T(0) ? a.upper : a.lower, -b.upper), a.defined && b.defined};
  }

  /// For b >= 0.
  static IntervalNumber quotient(const IntervalNumber& a, const IntervalNumber& b) {
    return from_limits(Below::quotient(a.lower, a.lower >= T(0) ? b.upper : b.lower),
                       -Below::quotient(-a.upper, a.upper >= T(0) ? b.lower : b.upper),
                       a.defined && b.defined && b.lower > T(0));
  }
};

}  // namespace possibility

template <class T, possibility::Rounding Mode>
class std::numeric_limits<possibility::IntervalNumber<T, Mode>>
    : public possibility::detail::LimitsLike<possibility::IntervalNumber<T, Mode>, T> {};

template <class T, possibility::Rounding Mode>
struct Eigen::NumTraits<possibility::IntervalNumber<T, Mode>>
    : possibility::detail::NumTraitsLike<possibility::IntervalNumber<T, Mode>, T, 2> {};

template <class T, possibility::Rounding Mode, possibility::detail::ConstantFor<T> U,
          class Operation>
struct Eigen::ScalarBinaryOpTraits<possibility::IntervalNumber<T, Mode>, U, Operation> {
  using ReturnType = possibility::IntervalNumber<T, Mode>;
};

template <class T, possibility::Rounding Mode, possibility::detail::ConstantFor<T> U,
          class Operation>
struct Eigen::ScalarBinaryOpTraits<U, possibility::IntervalNumber<T, Mode>, Operation> {
  using ReturnType = possibility::IntervalNumber<T, Mode>;
};
