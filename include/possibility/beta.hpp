#pragma once

#include <possibility/dirichlet.hpp>

namespace possibility {

/// The beta possibility function on [0, 1]: x^successes (1 - x)^failures, divided by its maximum.
/// It is the Dirichlet of two classes at (x, 1 - x), and the beta density has 1 more in each.
/// Invariant: both are finite and >= 0.
template <Real T>
class Beta {
 public:
  using Scalar = T;
  using Point = T;
  static constexpr const char* family_name = "Beta";
  static constexpr std::array parameter_names{"successes", "failures"};

  Beta(const T& successes, const T& failures) : pair_(validated(successes, failures)) {}
  explicit Beta(const Dirichlet<T, 2>& pair) : pair_(pair) {}

  static Beta ignorance() { return {T(0), T(0)}; }

  [[nodiscard]] const T& successes() const { return pair_.alpha()[0]; }
  [[nodiscard]] const T& failures() const { return pair_.alpha()[1]; }
  [[nodiscard]] const Dirichlet<T, 2>& as_dirichlet() const { return pair_; }
  [[nodiscard]] auto parameters() const { return std::tuple(successes(), failures()); }
  [[nodiscard]] bool is_ignorant() const { return pair_.is_ignorant(); }
  static bool is_unimodal() { return true; }
  static Interval<T> domain() { return {T(0), T(1)}; }

  /// The share of successes. It is never rounded up to 1, which any failure makes impossible.
  [[nodiscard]] T mode() const {
    const T share = pair_.mode()[0];
    return share == T(1) && failures() > T(0) ? T(share - detail::epsilon<T>() / T(2)) : share;
  }

  [[nodiscard]] T operator()(const T& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] T log(const T& x) const {
    const T gap = excess(x);
    return detail::log_gamma_kernel<T>(successes(), pair_.total() * x, gap) +
           detail::log_gamma_kernel<T>(failures(), pair_.total() * (T(1) - x), -gap);
  }

  [[nodiscard]] T log_gradient(const T& x) const {
    const T gap = excess(x);
    if (x > T(0) && x < T(1)) return -gap / (x * (T(1) - x));
    const Vector<T, 2> slopes = pair_.log_gradient(both(x));
    return slopes[0] - slopes[1];
  }

  /// In the successes and the failures.
  [[nodiscard]] Vector<T, 2> log_parameter_gradient(const T& x) const {
    return pair_.log_parameter_gradient(both(x));
  }

  [[nodiscard]] Beta power(const T& weight) const { return Beta(pair_.power(weight)); }

  [[nodiscard]] Normalised<Beta> times(const Beta& g) const {
    const auto product = pair_.times(g.pair_);
    return {Beta(product.function), product.log_normaliser};
  }

  [[nodiscard]] Supremum<T, T> max_log_ratio(const Beta& g) const {
    const auto supremum = pair_.max_log_ratio(g.pair_);
    if (!supremum.maximiser) return {};
    return {supremum.value, (*supremum.maximiser)[0]};
  }

 private:
  static Vector<T, 2> validated(const T& successes, const T& failures) {
    detail::check_nonnegative("Beta", "successes", successes);
    detail::check_nonnegative("Beta", "failures", failures);
    return {successes, failures};
  }

  static Vector<T, 2> both(const T& x) { return {x, T(T(1) - x)}; }

  /// (successes + failures) x - successes, for a checked x.
  [[nodiscard]] T excess(const T& x) const {
    detail::check_unit_interval("Beta", "x", x);
    return detail::cross_difference<T>(x, failures(), T(1) - x, successes(), T(1));
  }

  Dirichlet<T, 2> pair_;
};

}  // namespace possibility
