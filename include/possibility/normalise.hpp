#pragma once

// Bayes' rule, products and minima by search. Each is applied to every term of its arguments, and
// then every term is searched for its peaks.

#include <possibility/bayes.hpp>
#include <possibility/combine.hpp>
#include <possibility/hills.hpp>

namespace possibility {

/// A function divided by the greatest value that a search found.
template <class Domain>
struct Searched {
  using Scalar = typename Domain::Scalar;
  Custom<Domain> function;
  detail::EstimateOn<Domain> log_normaliser;
  /// Finds the greatest log-likelihood. It is 0 where both sources are possibility functions.
  std::function<Scalar()> log_likelihood_peak = [] { return Scalar(0); };

  /// How far the second source contradicts the first, from 0 to 1. For a loss, each call searches
  /// for the likelihood's own maximum, and throws if there is none.
  [[nodiscard]] Scalar conflict() const {
    return 0 - std::expm1(std::min(log_normaliser.lower_bound - log_likelihood_peak(), Scalar(0)));
  }
};

namespace detail {

template <class Domain>
using Starts = std::vector<typename Domain::Point>;

/// The source on which a term is weighed. In one variable that is its own values, whose hills the
/// result needs.
template <class Domain>
Source<Domain> source_to_weigh(Term<Domain> term) {
  if (Real<typename Domain::Point> && term.is_image()) term.source.reset();
  return source_of(term);
}

/// A term whose peaks and height are still to be found, from the peaks of its source.
template <class Domain>
struct Unsearched {
  Term<Domain> term;
  Source<Domain> source;
  Vector<typename Domain::Scalar> widths{};
};

/// Appends the searched term to `terms`: in one variable, as one term for each hill.
template <class Domain, class T = typename Domain::Scalar>
EstimateOn<Domain> search_term(Unsearched<Domain> job, Modality modality,
                               const SearchOptions& options, Terms<Domain>& terms) {
  Source<Domain>& source = job.source;
  for (Peak<T>& start : source.peaks) start.frame.resize(0, 0);
  Evaluator<T> f(source.objective, source.box, options);
  const Exploration<T> exploration{.widths = job.widths, .persistent = true};
  std::vector<Peak<T>> peaks;
  job.term.log = [log = shared(std::move(job.term.log))](const typename Domain::Point& x) {
    const T value = (*log)(x);
    return std::isnan(value) ? -infinity<T>() : value;
  };
  if constexpr (Real<typename Domain::Point>) {
    std::vector<Hill<T>> hills = find_hills(f, source.peaks, exploration);
    for (const Hill<T>& hill : hills) peaks.push_back(hill.peak);
    sort_by_value(peaks);
    if (modality == Modality::unimodal) hills = {{job.term.domain, peaks.front()}};
    for (const Hill<T>& hill : hills) terms.push_back(part_over(hill, job.term, source.offset));
  } else {
    source.peaks = peaks = find_peaks(f, source.peaks, exploration);
    terms.push_back({job.term.domain, job.term.log, source.point(peaks.front().x),
                     peaks.front().value + source.offset, modality == Modality::unimodal});
    terms.back().source = shared(source);
  }
  const auto estimate = [&](const Peak<T>& peak, Index evaluations) -> EstimateOn<Domain> {
    return {peak.value + source.offset, source.point(peak.x), peak.status, evaluations};
  };
  EstimateOn<Domain> best = estimate(peaks.front(), f.evaluations());
  for (const Peak<T>& peak : peaks) best = higher(best, estimate(peak, 0));
  return best;
}

template <class Domain, class T = typename Domain::Scalar>
Searched<Domain> normalise(const char* where, std::vector<Unsearched<Domain>> jobs,
                           Modality modality, const SearchOptions& options) {
  Terms<Domain> terms;
  std::optional<EstimateOn<Domain>> best;
  bool proved_empty = true;  // Only a domain of one point can be searched in full.
  for (Unsearched<Domain>& job : jobs) {
    proved_empty = proved_empty && job.source.box.lower == job.source.box.upper;
    const EstimateOn<Domain> found = search_term(std::move(job), modality, options, terms);
    if (found.status == SearchStatus::unbounded) unbounded_likelihood(where);
    best = best ? higher(*best, found) : found;
  }
  std::erase_if(terms, [](const Term<Domain>& term) { return !is_finite(term.log_height); });
  if (terms.empty() && proved_empty) total_conflict(where);
  if (terms.empty() || !best) {
    bad_value(where,
              "the search found no possible point, which does not prove that there is none; "
              "expected a starting point at which the result is above 0");
  }
  for (Term<Domain>& term : terms) term = rescaled(std::move(term), T(1), -best->lower_bound);
  return {Custom<Domain>(std::move(terms)), *best};
}

/// A value of an image takes a search of its own, and far out a long one. This leaves out of the
/// objective the points where the other factor, `bound`, shows that the result underflows beside
/// its value at a start.
template <class Domain, class T = typename Domain::Scalar>
void skip_negligible(Source<Domain>& source, std::function<T(const Vector<T>&)> bound) {
  Evaluator<T> f(source.objective, source.box, {});
  T floor = -infinity<T>();
  for (const Peak<T>& start : source.peaks) floor = std::max(floor, f.at(start.x).value);
  floor += source.offset + std::log((std::numeric_limits<T>::min)());
  source.objective.value = [value = source.objective.value, bound = std::move(bound),
                            floor](const Vector<T>& u) {
    return bound(u) < floor ? -infinity<T>() : value(u);
  };
}

/// A term of one source with a term of the other. Empty if their domains do not meet.
template <class Domain, class T = typename Domain::Scalar>
std::optional<Unsearched<Domain>> conjoined(Conjunction conjunction, const Term<Domain>& first,
                                            const Term<Domain>& second) {
  const Domain domain = joined(Join::intersection, first.domain, second.domain);
  const Box<T> box = Chart<Domain>::box(domain);
  if ((box.lower.array() > box.upper.array()).any()) return std::nullopt;
  auto a = shared(first), b = shared(second);
  const auto log = [conjunction, a, b](const typename Domain::Point& x) {
    return conjunction == Conjunction::product ? a->log(x) + b->log(x)
                                               : std::min(a->log(x), b->log(x));
  };
  // An image is searched in its own coordinates, where the other term is one more function of them.
  if (b->is_image()) std::swap(a, b);
  Source<Domain> source = source_to_weigh(*a), other = source_to_weigh(*b);
  const Vector<T> widths = widths_of(source);
  if (source.latent_point) {
    const auto value = [a, b](const Vector<T>& u) { return b->log_anywhere(a->source->point(u)); };
    other = {source.box, {value}};
  } else {
    source.box = box;
    source.peaks.insert(source.peaks.end(), other.peaks.begin(), other.peaks.end());
  }
  if (conjunction == Conjunction::product) {
    source.objective = sum_of(std::move(source.objective), std::move(other.objective));
    source.offset += other.offset;
  } else {
    const auto lower = [f = shared(source), g = shared(other)](const Vector<T>& u) {
      return std::min(f->objective.value(u) + f->offset, g->objective.value(u) + g->offset);
    };
    source.objective = {.value = lower,
                        .concave = source.objective.concave && other.objective.concave};
    source.offset = 0;
  }
  if constexpr (Real<typename Domain::Point>) {
    if (a->is_image()) skip_negligible(source, {[b](const Vector<T>& u) { return b->log(u[0]); }});
  }
  const bool is_support = first.domain_is_support || second.domain_is_support;
  return Unsearched<Domain>{{domain, log, first.peak, T(0), false, is_support}, source, widths};
}

template <class Domain>
Searched<Domain> conjoin(const char* where, Conjunction conjunction, const Terms<Domain>& f,
                         const Terms<Domain>& g, const SearchOptions& options) {
  std::vector<Unsearched<Domain>> jobs;
  for (const Term<Domain>& a : f) {
    for (const Term<Domain>& b : g) {
      if (auto job = conjoined(conjunction, a, b)) jobs.push_back(std::move(*job));
    }
  }
  return normalise(where, std::move(jobs), Modality::any, options);
}

/// The greatest log-likelihood: over all that the unknown could be, whatever the prior rules out.
template <class Domain, class T = typename Domain::Scalar>
T likelihood_peak(const Custom<Domain>& posterior, const Objective<T>& log_likelihood,
                  const SearchOptions& options) {
  using C = Chart<Domain>;
  Box<T> box = C::box(posterior.domain());
  std::vector<Peak<T>> starts;
  for (const Term<Domain>& term : posterior.terms()) {
    if (term.domain_is_support) box = Box<T>::everywhere(box.size());
    starts.push_back({C::coordinates(term.peak)});
  }
  Evaluator<T> f(log_likelihood, box, options);
  const Peak<T> peak = find_peaks(f, starts).front();
  if (peak.status == SearchStatus::unbounded) unbounded_likelihood("conflict");
  check_budget("conflict", f);
  return peak.value;
}

/// The coordinates of an image's source that best give the point with these chart `coordinates`.
template <class Domain, class T = typename Domain::Scalar>
Vector<T> best_preimage(const Source<Domain>& source, const Vector<T>& coordinates,
                        const SearchOptions& options) {
  const VectorMap<T> map = [&](const Vector<T>& u) {
    return Chart<Domain>::coordinates(source.point(u));
  };
  return search_preimage<T>(source.objective, source.box, source.peaks, map,
                            {coordinates, coordinates}, Faces::included, options)
      .point;
}

template <class Domain, class T = typename Domain::Scalar>
Searched<Domain> weigh_terms(const char* where, const Terms<Domain>& prior,
                             const Objective<T>& log_likelihood,
                             const typename Custom<Domain>::LogFunction& at_point,
                             const std::vector<Peak<T>>& starts, Modality modality,
                             const SearchOptions& options) {
  std::vector<Unsearched<Domain>> jobs;
  for (const Term<Domain>& term : prior) {
    const auto old = shared(term);
    Unsearched<Domain> job{term, source_to_weigh(term)};
    job.term.log = [old, at_point](const typename Domain::Point& x) {
      const T before = old->log(x);
      return before > -infinity<T>() ? before + at_point(x) : before;
    };
    Source<Domain>& source = job.source;
    if (!source.objective.concave || !log_likelihood.concave) job.widths = widths_of(source);
    Objective<T> added = log_likelihood;
    if (source.latent_point) {
      added = {[old, at_point](const Vector<T>& u) { return at_point(old->source->point(u)); }};
      for (const Peak<T>& start : starts)
        source.peaks.push_back({best_preimage(*old->source, start.x, options)});
    } else {
      source.peaks.insert(source.peaks.begin(), starts.begin(), starts.end());
    }
    source.objective = sum_of(std::move(source.objective), std::move(added));
    if (Real<typename Domain::Point> && term.is_image())
      skip_negligible(source, log_likelihood.value);
    jobs.push_back(std::move(job));
  }
  Searched<Domain> result = normalise(where, std::move(jobs), modality, options);
  result.log_likelihood_peak = [f = result.function, log_likelihood, options] {
    return likelihood_peak(f, log_likelihood, options);
  };
  return result;
}

/// Bayes' rule with exp(`sign` `function`) as the likelihood.
template <class F, class Function, class Domain = DomainOf<F>, class T = typename F::Scalar>
Searched<Domain> weigh(const char* where, const F& prior, const Function& function, T sign,
                       const Starts<Domain>& starts, Modality modality,
                       const SearchOptions& options) {
  const auto copy = shared<std::decay_t<Function>>(function);
  Objective<T> log_likelihood = scaled(objective_on<Domain>(copy), sign);
  if constexpr (requires { function.is_convex(); })
    log_likelihood.concave = sign < 0 && function.is_convex();
  const auto at_point = [copy, sign](const typename F::Point& x) {
    return sign * static_cast<T>((*copy)(x));
  };
  return weigh_terms<Domain>(where, terms_of(prior), log_likelihood, at_point,
                             starts_on(where, Domain(prior.domain()), starts), modality, options);
}

/// A prior that adds nothing to the data, from the family on `domain` that `Model` is conjugate to.
template <class Model, class Domain, class T = typename Domain::Scalar>
auto vague_prior(const Domain& domain) {
  if constexpr (Real<typename Domain::Point>) {
    using Otherwise = std::conditional_t<ConjugateTo<Model, Gamma<T>>, Gamma<T>, Normal<T>>;
    return std::conditional_t<ConjugateTo<Model, Beta<T>>, Beta<T>, Otherwise>::ignorance();
  } else if constexpr (!Chart<Domain>::linear) {
    return Dirichlet<T, Domain::Point::SizeAtCompileTime>::ignorance(domain.classes);
  } else if constexpr (ConjugateTo<Model, NormalInverseGamma<T>>) {
    // This differs from 1 only at variances that underflow, and bounds one value's likelihood.
    return NormalInverseGamma<T>(0, 0, 0, std::sqrt((std::numeric_limits<T>::min)()));
  } else {
    return MultivariateNormal<T, Domain::Point::SizeAtCompileTime>::ignorance(domain.size());
  }
}

}  // namespace detail

/// Bayes' rule (Eq. 2) for any `loss(point)`, such as a negative log-likelihood. The search starts
/// from `starts` and from the prior's peaks. It uses the loss's members `gradient(x)`, `hessian(x)`
/// and `is_convex()` if it has them. The result keeps copies of the prior and the loss. Throws
/// `std::domain_error` if the likelihood is unbounded, or no possible point is found.
template <detail::Continuous F, std::invocable<typename F::Point> Loss>
Searched<detail::DomainOf<F>> update(const F& prior, const Loss& loss,
                                     const detail::Starts<detail::DomainOf<F>>& starts,
                                     const SearchOptions& options = {}) {
  return detail::weigh("update", prior, loss, typename F::Scalar(-1), starts, Modality::any,
                       options);
}

/// The same from one starting point.
template <detail::Continuous F, std::invocable<typename F::Point> Loss,
          std::same_as<typename F::Point> Start>
auto update(const F& prior, const Loss& loss, const Start& start) {
  return update(prior, loss, std::vector{start});
}

template <detail::Continuous F, std::invocable<typename F::Point> Loss>
Searched<detail::DomainOf<F>> update(const F& prior, const Loss& loss,
                                     Modality modality = Modality::any,
                                     const SearchOptions& options = {}) {
  return detail::weigh("update", prior, loss, typename F::Scalar(-1), {}, modality, options);
}

/// The possibility function that is proportional to exp(`log_function`) on `domain`: the posterior
/// from ignorance. Throws as `update`.
template <class Domain, std::invocable<typename Domain::Point> LogFunction>
Searched<Domain> normalise(const Domain& domain, const LogFunction& log_function,
                           const detail::Starts<Domain>& starts,
                           const SearchOptions& options = {}) {
  return detail::weigh("normalise", Custom<Domain>::ignorance(domain), log_function,
                       typename Domain::Scalar(1), starts, Modality::any, options);
}

template <class Domain, std::invocable<typename Domain::Point> LogFunction>
Searched<Domain> normalise(const Domain& domain, const LogFunction& log_function,
                           Modality modality = Modality::any, const SearchOptions& options = {}) {
  return detail::weigh("normalise", Custom<Domain>::ignorance(domain), log_function,
                       typename Domain::Scalar(1), {}, modality, options);
}

template <class G, detail::ContinuousPair<G> F>
Searched<detail::DomainOf<F>> product(const F& f, const G& g, const SearchOptions& options) {
  return detail::conjoin("product", Conjunction::product, detail::terms_of(f), detail::terms_of(g),
                         options);
}

template <class G, detail::ContinuousPair<G> F>
auto product(const F& f, const G& g) requires(!ClosedProduct<F, G>) {
  return product(f, g, SearchOptions{});
}

template <class G, detail::ContinuousPair<G> F>
Searched<detail::DomainOf<F>> minimum(const F& f, const G& g, const SearchOptions& options = {}) {
  return detail::conjoin("minimum", Conjunction::minimum, detail::terms_of(f), detail::terms_of(g),
                         options);
}

/// Bayes' rule for a conjugate model and a prior that is not of its family.
template <detail::Continuous F, ObservationModel Model, class Data>
Searched<detail::DomainOf<F>> update(const F& prior, const Model& model,
                                     const Data& data) requires(!detail::ConjugateTo<Model, F>) {
  using Domain = detail::DomainOf<F>;
  const auto likelihood = update(detail::vague_prior<Model>(Domain(prior.domain())), model, data);
  Searched<Domain> result = detail::conjoin("update", Conjunction::product, detail::terms_of(prior),
                                            detail::terms_of(likelihood.function), {});
  result.log_normaliser.lower_bound += likelihood.log_normaliser;
  result.log_likelihood_peak = [peak = likelihood.log_normaliser,
                                bounded = likelihood.log_agreement.has_value()] {
    if (!bounded) detail::unbounded_likelihood("conflict");
    return peak;
  };
  return result;
}

}  // namespace possibility
