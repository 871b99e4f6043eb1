#pragma once

// A maximum of weighted members of one family: possibility theory's mixture. Suprema commute with
// maxima, so whatever is exact for the family is exact here, term by term.

#include <possibility/posterior.hpp>
#include <possibility/transform.hpp>

#include <algorithm>
#include <vector>

namespace possibility {

/// f = max_i w_i f_i. Invariant: there is a term, no weight is 0, and the largest is 1.
template <PossibilityFunction F>
class Maximum {
 public:
  using Scalar = typename F::Scalar;
  using Point = typename F::Point;
  using Terms = std::vector<Weighted<F>>;

  /// Terms of weight 0 are dropped, and the others keep their order.
  explicit Maximum(Terms terms) : terms_(std::move(terms)) {
    detail::check_at_least("Maximum", "the number of terms", std::ssize(terms_), 1);
    if (const Scalar largest = rescale("Maximum"); largest != Scalar(0)) {
      detail::bad_value("Maximum", "the largest log weight is ", largest,
                        "; expected 0, or Maximum::from_terms, which subtracts it");
    }
  }

  template <std::same_as<F>... Others>
  explicit Maximum(const F& first, const Others&... others)
      : Maximum(Terms{{first, Scalar(0)}, {others, Scalar(0)}...}) {}

  /// Terms of any weights, divided by the largest. Throws, in the name of `where`, if all are 0.
  static Normalised<Maximum> from_terms(Terms terms, const char* where = "Maximum") {
    Maximum result;
    result.terms_ = std::move(terms);
    const Scalar largest = result.rescale(where);
    return {std::move(result), largest};
  }

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const detail::DomainOf<F>& domain() const { return domain_; }
  [[nodiscard]] Point mode() const { return heaviest().function.mode(); }

  [[nodiscard]] Scalar operator()(const Point& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] Scalar log(const Point& x) const {
    if (detail::has_nan(x)) detail::bad_value("Maximum", "the point has a NaN; expected numbers");
    Scalar best = -detail::infinity<Scalar>();
    for (const auto& [f, log_weight] : terms_) {
      if (log_weight > best) best = std::max<Scalar>(best, log_weight + detail::log_anywhere(f, x));
    }
    return best;
  }

  [[nodiscard]] Maximum power(const Scalar& weight) const requires ClosedPower<F> {
    Terms terms;
    terms.reserve(terms_.size());
    for (const auto& [f, log_weight] : terms_) {
      terms.push_back({f.power(weight), log_weight * weight});
    }
    return Maximum(std::move(terms));
  }

  /// Has a term for each pair that is not in total conflict.
  [[nodiscard]] Normalised<Maximum> times(const Maximum& g) const requires ClosedProduct<F> {
    Terms terms;
    for (const Weighted<F>& a : terms_) {
      for (const Weighted<F>& b : g.terms_) {
        detail::unless_in_conflict([&] {
          auto both = a.function.times(b.function);
          terms.push_back(
              {std::move(both.function), a.log_weight + b.log_weight + both.log_normaliser});
        });
      }
    }
    return from_terms(std::move(terms), "product");
  }

  [[nodiscard]] Normalised<Maximum> times(const F& g) const requires ClosedProduct<F> {
    return times(Maximum(g));
  }

 private:
  Maximum() = default;

  [[nodiscard]] const Weighted<F>& heaviest() const {
    return *std::max_element(terms_.begin(), terms_.end(), [](const auto& a, const auto& b) {
      return a.log_weight < b.log_weight;
    });
  }

  /// Establishes the invariant, and gives the log of the weight that it divided by.
  Scalar rescale(const char* where) {
    for (const Weighted<F>& term : terms_) {
      if (!(term.log_weight < detail::infinity<Scalar>())) {
        detail::bad_value(where, "a log weight is ", term.log_weight, "; expected less than inf");
      }
    }
    std::erase_if(terms_, [](const auto& term) { return !detail::is_finite(term.log_weight); });
    if (terms_.empty()) detail::total_conflict(where);
    const Scalar largest = heaviest().log_weight;
    domain_ = terms_.front().function.domain();
    for (Weighted<F>& term : terms_) {
      term.log_weight -= largest;
      domain_ = detail::joined(detail::Join::hull, std::move(domain_), term.function.domain());
    }
    return largest;
  }

  Terms terms_;
  detail::DomainOf<F> domain_;
};

template <PossibilityFunction F, class... Others>
Maximum(F, F, Others...) -> Maximum<F>;

/// Bayes' rule for a conjugate model. A term that the data rule out is dropped.
template <class F, detail::ConjugateTo<F> Model, class Data>
Posterior<Maximum<F>> update(const Maximum<F>& prior, const Model& model, const Data& data) {
  using T = typename F::Scalar;
  typename Maximum<F>::Terms terms;
  terms.reserve(prior.terms().size());
  std::optional<T> log_agreement;
  for (const Weighted<F>& term : prior.terms()) {
    detail::unless_in_conflict([&] {
      Posterior<F> one = update(term.function, model, data);
      terms.push_back({std::move(one.function), term.log_weight + one.log_normaliser});
      if (!one.log_agreement) return;
      const T agreement = term.log_weight + *one.log_agreement;
      if (!log_agreement || agreement > *log_agreement) log_agreement = agreement;
    });
  }
  auto all = Maximum<F>::from_terms(std::move(terms), "update");
  return {std::move(all.function), all.log_normaliser, log_agreement};
}

namespace detail {

template <class F, class Operation>
auto term_by_term(const Maximum<F>& f, const Operation& operation) {
  using Result = Maximum<std::invoke_result_t<const Operation&, const F&>>;
  typename Result::Terms terms;
  terms.reserve(f.terms().size());
  for (const auto& [term, log_weight] : f.terms()) terms.push_back({operation(term), log_weight});
  return Result(std::move(terms));
}

}  // namespace detail

template <Real T, int Size, int Rows, int Cols>
auto image(const Maximum<MultivariateNormal<T, Size>>& f, const Linear<T, Rows, Cols>& map) {
  return detail::term_by_term(f, [&](const auto& term) { return image(term, map); });
}

template <class F, Real T>
auto image(const Maximum<F>& f, const Affine<T>& map) {
  return detail::term_by_term(f, [&](const F& term) { return image(term, map); });
}

/// Of a coordinate, of several, or of the `Mean` or the `Variance`.
template <class F>
auto marginal(const Maximum<F>& f, Index k) {
  return detail::term_by_term(f, [k](const F& term) { return marginal(term, k); });
}

template <class F, int Count>
auto marginal(const Maximum<F>& f, const Vector<int, Count>& coordinates) {
  return detail::term_by_term(f, [&](const F& term) { return marginal(term, coordinates); });
}

template <class F, detail::NigCoordinate Which>
auto marginal(const Maximum<F>& f, Which which) {
  return detail::term_by_term(f, [which](const F& term) { return marginal(term, which); });
}

}  // namespace possibility
