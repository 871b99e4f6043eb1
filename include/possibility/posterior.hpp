#pragma once

// What Bayes' rule returns for a conjugate model, and what such a model must provide.

#include <possibility/concepts.hpp>

#include <span>

namespace possibility {

template <class F>
struct Posterior {
  using Scalar = typename F::Scalar;
  F function;
  /// log Z. Over a sequence of updates it adds up to that of the whole batch.
  Scalar log_normaliser;
  /// log Z less the greatest log-likelihood: 0 if the prior allows the best fit in full, and
  /// otherwise negative. Empty if the likelihood alone has no maximum.
  std::optional<Scalar> log_agreement;

  [[nodiscard]] Scalar normaliser() const { return detail::exp_of(log_normaliser); }

  /// How far the data contradict the prior, from 0 to 1. Throws if `log_agreement` is empty.
  [[nodiscard]] Scalar conflict() const {
    if (!log_agreement) detail::unbounded_likelihood("conflict");
    return Scalar(0) - detail::exp_minus_one(*log_agreement);
  }

  /// The update by a likelihood that is exp(`log_peak`) times the possibility function `relative`.
  static Posterior of(const F& prior, const F& relative, const Scalar& log_peak) {
    auto product = prior.times(relative);
    return {std::move(product.function), product.log_normaliser + log_peak, product.log_normaliser};
  }
};

/// A model names the type of one `Observation`, and has an `update(prior, batch)` that returns a
/// `Posterior` for a batch that is not empty.
template <class Model>
concept ObservationModel = requires {
  typename Model::Observation;
};

namespace detail {

template <class Model, class F>
concept ConjugateTo = ObservationModel<Model> &&
    requires(const Model& model, const F& prior,
             std::span<const typename Model::Observation> batch) {
  { model.update(prior, batch) } -> std::convertible_to<Posterior<F>>;
};

}  // namespace detail

/// Updates `prior` by `data`, which is one observation of `model` or a container of them.
template <PossibilityFunction F, detail::ConjugateTo<F> Model, class Data>
Posterior<F> update(const F& prior, const Model& model, const Data& data) {
  if constexpr (std::convertible_to<Data, typename Model::Observation> ||
                !requires { std::begin(data); }) {
    return model.update(prior, std::span(&data, 1));
  } else {
    using T = typename F::Scalar;
    if (std::begin(data) == std::end(data)) return {prior, T(0), T(0)};
    return model.update(prior, data);
  }
}

template <class F, class... Others>
auto update(const F& /*prior*/, const Others&... /*others*/) {
  return detail::explain_missing_operation<F>();
}

}  // namespace possibility
