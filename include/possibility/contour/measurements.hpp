#pragma once

// Valid contours for normal and exponential data. Needs Boost.Math (possibility::special).

#include <possibility/bayes.hpp>
#include <possibility/contour/pivotal.hpp>
#include <possibility/contour/tails.hpp>
#include <possibility/transform.hpp>

namespace possibility {
namespace detail {

/// The relative likelihood of a mean and a variance. One value, or several equal ones, show nothing
/// of the noise's size, and give total ignorance.
template <class Batch>
NormalInverseGamma<double> normal_likelihood(const Batch& values) {
  const auto ignorance = NormalInverseGamma<double>::ignorance();
  if (std::begin(values) == std::end(values)) return ignorance;
  if (summarise_finite<double>("valid_contour", values).half_scatter == 0) return ignorance;
  return update(ignorance, GaussianUnknownVariance{}, values).function;
}

/// Of a variance, by the likelihood of the residuals alone, which peaks at the unbiased estimate.
inline PivotalContour<InverseGamma<double>> variance_contour(double half_scatter,
                                                             double degrees_of_freedom) {
  const double shape = half_scatter > 0 ? degrees_of_freedom / 2 : 0;
  return {{shape, half_scatter}, GammaTail{shape}};
}

}  // namespace detail

/// Of the rate. As for `update`, `times` is one observation or a container, and not all are 0.
template <class Data>
PivotalContour<Gamma<double>> valid_contour(const Exponential& model, const Data& times) {
  const Gamma<double> f = update(Gamma<double>::ignorance(), model, times).function;
  return {f, detail::GammaTail{f.shape()}};
}

/// Of the mean, when the variance is known: the two-sided z test's p-value.
template <Real T, class Data>
PivotalContour<Normal<T>> valid_contour(const Gaussian<T>& model, const Data& values) {
  return {update(Normal<T>::ignorance(), model, values).function, detail::NormalTail{}};
}

/// Of the mean, when the variance is unknown: the two-sided t test's p-value.
template <class Batch>
PivotalContour<Normal<double>> valid_contour(const GaussianUnknownVariance& /*model*/,
                                             const Batch& values, Mean /*parameter*/) {
  const NormalInverseGamma<double> f = detail::normal_likelihood(values);
  const double count = f.nu();
  const double precision = f.is_ignorant() ? 0 : count * (count - 1) / (2 * f.beta());
  return {{f.gamma(), precision},
          detail::NormalTail{.degrees_of_freedom = static_cast<Index>(count) - 1}};
}

/// Of the variance, when the mean is unknown.
template <class Batch>
PivotalContour<InverseGamma<double>> valid_contour(const GaussianUnknownVariance& /*model*/,
                                                   const Batch& values, Variance /*parameter*/) {
  const NormalInverseGamma<double> f = detail::normal_likelihood(values);
  return detail::variance_contour(f.beta(), f.nu() - 1);
}

/// Of the pair (mean, variance).
template <class Batch>
PivotalContour<NormalInverseGamma<double>> valid_contour(const GaussianUnknownVariance& /*model*/,
                                                         const Batch& values) {
  const NormalInverseGamma<double> f = detail::normal_likelihood(values);
  return {f, detail::MeanAndVarianceTail{f.nu()}};
}

/// The supremum over the other parameter. The two marginals' cuts hold the mean and the variance at
/// once, so each is wider than that of the parameter's own contour.
template <Real T>
PivotalContour<Student<T>> marginal(const PivotalContour<NormalInverseGamma<T>>& f, Mean mean) {
  return {marginal(f.relative(), mean), f.log_tail()};
}

template <Real T>
PivotalContour<InverseGamma<T>> marginal(const PivotalContour<NormalInverseGamma<T>>& f,
                                         Variance variance) {
  return {marginal(f.relative(), variance), f.log_tail()};
}

/// The same by position, as a cut's `bounds()` asks for it.
template <Real T>
Custom<Interval<T>> marginal(const PivotalContour<NormalInverseGamma<T>>& f, Index k) {
  detail::check_index("marginal", "the coordinate", k, 2);
  const auto erased = [](const auto& g) -> Custom<Interval<T>> {
    return {g.domain(), [g](const T& x) { return g.log(x); }, g.mode(), Modality::unimodal};
  };
  return k == 0 ? erased(marginal(f, Mean{})) : erased(marginal(f, Variance{}));
}

}  // namespace possibility
