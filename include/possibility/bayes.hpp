#pragma once

// Bayes' rule (Ni et al., Eq. 2): f(theta | y) = exp(-loss(theta, y)) f(theta) / Z, where Z is the
// supremum of the numerator. Here the loss is the negative log-likelihood of a conjugate model,
// constants included; numerical.hpp takes any other loss.

#include <possibility/beta.hpp>
#include <possibility/detail/sample.hpp>
#include <possibility/finite.hpp>
#include <possibility/linear_gaussian.hpp>
#include <possibility/nig.hpp>

namespace possibility {

/// Updates finitely many hypotheses by any `loss(outcome)`, which may be infinite.
template <Real T, int Size, std::invocable<Index> Loss>
Posterior<Finite<T, Size>> update(const Finite<T, Size>& prior, const Loss& loss) {
  Vector<T, Size> logs = prior.logs();
  for (Index k = 0; k < logs.size(); ++k) logs[k] = -T(loss(k));
  const auto likelihood = Finite<T, Size>::from_logs(logs, "update");
  return Posterior<Finite<T, Size>>::of(prior, likelihood.function, likelihood.log_normaliser);
}

/// Class labels from 0 to K - 1, for a `Dirichlet`. To add counts or soft labels instead, take the
/// product with `Dirichlet(counts)`.
struct Categorical {
  using Observation = Index;

  template <Real T, int Size, class Batch>
  static Posterior<Dirichlet<T, Size>> update(const Dirichlet<T, Size>& prior,
                                              const Batch& labels) {
    Vector<Index, Size> counts = Vector<Index, Size>::Zero(prior.size());
    for (const auto& label : labels) {
      detail::check_index("Categorical", "a label", detail::as_count(label), prior.size());
      ++counts[label];
    }
    const Dirichlet<T, Size> relative(
        Vector<T, Size>(counts.unaryExpr([](Index n) { return detail::from_count<T>(n); })));
    T log_peak(0);
    for (const T& count : relative.alpha()) {
      if (count > T(0))
        log_peak -= count * detail::log_one_plus<T>((relative.total() - count) / count);
    }
    return Posterior<Dirichlet<T, Size>>::of(prior, relative, log_peak);
  }
};

/// Successes (1 or true) and failures (0 or false), for a `Beta`.
struct Bernoulli {
  using Observation = Index;

  template <Real T, class Batch>
  static Posterior<Beta<T>> update(const Beta<T>& prior, const Batch& trials) {
    const auto swapped = [](const Beta<T>& f) { return Beta<T>(f.failures(), f.successes()); };
    const auto result = Categorical::update(swapped(prior).as_dirichlet(), trials);
    return {swapped(Beta<T>(result.function)), result.log_normaliser, result.log_agreement};
  }
};

/// Counts of events, each over the same `exposure`, for a `Gamma` over their rate.
struct Poisson {
  using Observation = Index;
  double exposure = 1;

  template <Real T, class Batch>
  [[nodiscard]] Posterior<Gamma<T>> update(const Gamma<T>& prior, const Batch& counts) const {
    detail::check_positive("Poisson", "exposure", exposure);
    const auto sample = detail::summarise<T>(counts, [](const auto& count) {
      if (detail::as_count(count) < 0) {
        detail::bad_value("Poisson", "a count is ", count, "; expected at least 0");
      }
      return detail::from_count<T>(detail::as_count(count));
    });
    const T total = sample.total(), mean = total / sample.count;
    T log_peak(0);
    for (const auto& count : counts) {
      const T y = detail::from_count<T>(detail::as_count(count));
      log_peak += detail::log_gamma_kernel<T>(y, mean, sample.mean_offset - (y - sample.origin)) +
                  detail::log_poisson_peak<T>(detail::as_count(count));
    }
    return Posterior<Gamma<T>>::of(prior, {total, sample.count * T(exposure)}, log_peak);
  }
};

/// Waiting times, for a `Gamma` over their rate. From ignorance, times that are all 0 throw.
struct Exponential {
  using Observation = double;

  template <Real T, class Batch>
  static Posterior<Gamma<T>> update(const Gamma<T>& prior, const Batch& times) {
    const auto sample = detail::summarise<T>(times, [](const auto& time) {
      detail::check_nonnegative("Exponential", "a time", T(time));
      return T(time);
    });
    const T n = sample.count, total = sample.total();
    if (total > T(0)) {
      return Posterior<Gamma<T>>::of(prior, {n, total}, detail::log_gamma_peak(n, total));
    }
    if (prior.is_ignorant()) detail::unbounded_likelihood("Exponential");
    const Gamma<T> posterior(prior.shape() + n, prior.rate());
    const T rate = posterior.mode();
    return {posterior, prior.log(rate) + n * detail::log_of(rate), std::nullopt};
  }
};

/// Measurements with normal noise of a known `variance`, for a `Normal` over their mean.
template <Real T>
struct Gaussian {
  using Observation = T;
  T variance;

  template <class Batch>
  [[nodiscard]] Posterior<Normal<T>> update(const Normal<T>& prior, const Batch& values) const {
    detail::check_positive("Gaussian", "variance", variance);
    const auto sample = detail::summarise_finite<T>("Gaussian", values);
    const T log_peak =
        sample.count * detail::log_normal_peak(variance) - sample.half_scatter / variance;
    auto result = Posterior<Normal<T>>::of({prior.mean() - sample.origin, prior.precision()},
                                           {sample.mean_offset, sample.count / variance}, log_peak);
    result.function = {result.function.mean() + sample.origin, result.function.precision()};
    return result;
  }
};

template <Real T>
Gaussian(T) -> Gaussian<T>;

/// Normal measurements of unknown mean and variance, for a `NormalInverseGamma`. From ignorance it
/// takes two distinct values to bound the likelihood, so give those as a batch.
struct GaussianUnknownVariance {
  using Observation = double;

  template <Real T, class Batch>
  static Posterior<NormalInverseGamma<T>> update(const NormalInverseGamma<T>& prior,
                                                 const Batch& values) {
    using Nig = NormalInverseGamma<T>;
    const auto sample = detail::summarise_finite<T>("GaussianUnknownVariance", values);
    const auto shifted = [](const Nig& f, const T& by) {
      return Nig(f.gamma() + by, f.nu(), f.alpha(), f.beta());
    };
    const T n = sample.count, half = n / T(2), constant = n * detail::log_normal_peak(T(1));
    const Nig centred = shifted(prior, -sample.origin);
    if (sample.half_scatter > T(0)) {
      auto result =
          Posterior<Nig>::of(centred, {sample.mean_offset, n, half, sample.half_scatter},
                             constant + detail::log_gamma_peak(half, sample.half_scatter));
      result.function = shifted(result.function, sample.origin);
      return result;
    }
    // Equal values: the factor s^(-n/2) is unbounded alone, so it joins after the rest.
    const auto rest = centred.times({T(0), n, T(0), T(0)});
    const Nig& h = rest.function;
    if (h.beta() == T(0)) detail::unbounded_likelihood("GaussianUnknownVariance");
    const Nig posterior(h.gamma() + sample.origin, h.nu(), h.alpha() + half, h.beta());
    const T variance = posterior.mode()[1];
    return {posterior,
            rest.log_normaliser + h.variance_marginal().log(variance) + constant -
                half * detail::log_of(variance),
            std::nullopt};
  }
};

}  // namespace possibility
