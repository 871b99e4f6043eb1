#pragma once

#include <possibility/inverse_gamma.hpp>
#include <possibility/normal.hpp>
#include <possibility/student.hpp>

namespace possibility {

/// The parameters of a normal-inverse-gamma *density*, as in Amini et al.
template <Real T>
struct NigDensity {
  T gamma;
  T nu;
  T alpha;
  T beta;
};

/// The normal-inverse-gamma possibility function of a mean mu and a variance s:
///
///     log f = -A - alpha log s - (beta + nu (mu - gamma)^2 / 2) / s,
///     A = alpha log(alpha / beta) - alpha.
///
/// A point is (mu, s), with s in [0, infinity]. The density with the same shape has alpha - 3/2.
/// Invariant: all are finite; nu, alpha and beta are >= 0; and beta > 0 if alpha > 0.
template <Real T>
class NormalInverseGamma {
 public:
  using Scalar = T;
  using Point = Vector<T, 2>;
  static constexpr const char* family_name = "NormalInverseGamma";
  static constexpr std::array parameter_names{"gamma", "nu", "alpha", "beta"};

  NormalInverseGamma(const T& gamma, const T& nu, const T& alpha, const T& beta)
      : NormalInverseGamma(validated(gamma, nu, alpha, beta)) {}

  static NormalInverseGamma ignorance() { return {T(0), T(0), T(0), T(0)}; }

  /// A density divided by its maximum: alpha grows by 3/2.
  static NormalInverseGamma from_density(const NigDensity<T>& density) {
    check_proper("NormalInverseGamma::from_density", density);
    return {density.gamma, density.nu, density.alpha + T(1.5), density.beta};
  }

  /// The density that is proportional to f. It exists for nu > 0 and alpha > 3/2.
  [[nodiscard]] NigDensity<T> to_density() const {
    const NigDensity<T> density{gamma(), nu(), alpha() - T(1.5), beta()};
    check_proper("NormalInverseGamma::to_density", density);
    return density;
  }

  [[nodiscard]] const T& gamma() const { return mean_.mean(); }
  [[nodiscard]] const T& nu() const { return mean_.precision(); }
  [[nodiscard]] const T& alpha() const { return variance_.shape(); }
  [[nodiscard]] const T& beta() const { return variance_.scale(); }
  [[nodiscard]] auto parameters() const { return std::tuple(gamma(), nu(), alpha(), beta()); }
  [[nodiscard]] bool is_ignorant() const { return mean_.is_ignorant() && variance_.is_ignorant(); }

  static Box<T, 2> domain() {
    auto box = Box<T, 2>::everywhere();
    box.lower[1] = T(0);
    return box;
  }

  /// (gamma, beta / alpha).
  [[nodiscard]] Point mode() const { return {gamma(), variance_.mode()}; }

  /// The supremum over mu.
  [[nodiscard]] const InverseGamma<T>& variance_marginal() const { return variance_; }
  /// The supremum over s: (1 + nu (mu - gamma)^2 / (2 beta))^-alpha.
  [[nodiscard]] Student<T> mean_marginal() const { return student(nu()); }
  /// Of a new observation, whose noise is the normal possibility function of variance s.
  [[nodiscard]] Student<T> predictive() const { return student(nu() / (T(1) + nu())); }

  [[nodiscard]] T operator()(const Point& x) const { return detail::exp_of(log(x)); }
  [[nodiscard]] T operator()(const T& mean, const T& variance) const {
    return detail::exp_of(log(mean, variance));
  }

  [[nodiscard]] T log(const Point& x) const { return log(x[0], x[1]); }
  [[nodiscard]] T log(const T& mean, const T& variance) const {
    detail::check_finite(family_name, "the mean", mean);
    detail::check_point(family_name, "the variance", variance, variance_.domain());
    const T spread = mean_.log(mean);
    const bool vanishes = (spread == T(0) && variance == T(0)) || !detail::is_finite(variance);
    return variance_.log(variance) + (vanishes ? T(0) : T(spread / detail::abs_of(variance)));
  }

  /// In mu and s.
  [[nodiscard]] Point log_gradient(const Point& x) const {
    check_interior(x);
    return {T(mean_.log_gradient(x[0]) / x[1]),
            T(variance_.log_gradient(x[1]) - mean_.log(x[0]) / x[1] / x[1])};
  }

  /// In gamma, nu, alpha and beta.
  [[nodiscard]] Vector<T, 4> log_parameter_gradient(const Point& x) const {
    check_interior(x);
    const Point normal = mean_.log_parameter_gradient(x[0]);
    const Point marginal = variance_.log_parameter_gradient(x[1]);
    return {T(normal[0] / x[1]), T(normal[1] / x[1]), marginal[0], marginal[1]};
  }

  [[nodiscard]] NormalInverseGamma power(const T& weight) const {
    return {mean_.power(weight), variance_.power(weight)};
  }

  /// Disagreement about the mean counts as evidence of a larger variance.
  [[nodiscard]] Normalised<NormalInverseGamma> times(const NormalInverseGamma& g) const {
    const auto mean = mean_.times(g.mean_);
    const auto pooled = variance_.times(g.variance_);
    const auto variance = pooled.function.times({T(0), -mean.log_normaliser});
    return {{mean.function, variance.function}, pooled.log_normaliser + variance.log_normaliser};
  }

  /// The supremum over mu is c / s, where c is the divergence of the normals. So c comes off the
  /// beta of the quotient f / g, and adds to the divergence of the variance marginals.
  [[nodiscard]] Supremum<T, Point> max_log_ratio(const NormalInverseGamma& g) const {
    const auto mean = mean_.max_log_ratio(g.mean_);
    if (!mean.maximiser) return {};
    const T rest_alpha = alpha() - g.alpha(), rest_beta = (beta() - g.beta()) - mean.value;
    if (!detail::is_bounded_gamma(rest_alpha, rest_beta)) return {};
    return {variance_.max_log_ratio(g.variance_).value -
                detail::gamma_agreement<T>({rest_alpha, rest_beta}, {T(0), mean.value}),
            Point(*mean.maximiser, InverseGamma<T>(rest_alpha, rest_beta).mode())};
  }

 private:
  NormalInverseGamma(const Normal<T>& mean, const InverseGamma<T>& variance)
      : mean_(mean), variance_(variance) {}

  static NormalInverseGamma validated(const T& gamma, const T& nu, const T& alpha, const T& beta) {
    detail::check_finite(family_name, "gamma", gamma);
    detail::check_nonnegative(family_name, "nu", nu);
    detail::check_gamma(family_name, "alpha", alpha, "beta", beta);
    return {Normal<T>(gamma, nu), InverseGamma<T>(alpha, beta)};
  }

  static void check_proper(const char* where, const NigDensity<T>& density) {
    detail::check_positive(where, "nu", density.nu);
    detail::check_positive(where, "the density's alpha", density.alpha);
  }

  static void check_interior(const Point& x) {
    detail::check_finite(family_name, "the mean", x[0]);
    detail::check_positive(family_name, "the variance", x[1]);
  }

  [[nodiscard]] Student<T> student(const T& weight) const {
    return {gamma(), variance_.is_ignorant() ? T(0) : T(weight / (T(2) * beta())), alpha()};
  }

  Normal<T> mean_;  ///< of mu, at s = 1
  InverseGamma<T> variance_;
};

}  // namespace possibility
