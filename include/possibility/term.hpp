#pragma once

// The one form in which the operations see any function that has no closed form: a maximum of
// terms, each the image of an objective on a box,
//
//     f(x) = max over terms of sup { exp(objective(u)) : u in the box, point(u) = x }.
//
// Bayes' rule adds to the objective, and a map is composed with `point`. So the form is closed
// under the operations, and a search of a result is one search, not one inside another.

#include <possibility/concepts.hpp>
#include <possibility/cut_graph.hpp>
#include <possibility/search/chart.hpp>

namespace possibility::detail {

template <class Domain, class T = typename Domain::Scalar>
struct Source {
  Box<T> box;
  Objective<T> objective;
  /// The term's log is the objective plus this. Kept apart, it leaves the size of the objective's
  /// rounding errors in view.
  T offset{0};
  /// Highest first. Their values and frames may not have been measured.
  std::vector<Peak<T>> peaks{};
  /// Empty if the coordinates are those of the domain's own chart.
  std::function<typename Domain::Point(const Vector<T>&)> latent_point{};

  [[nodiscard]] typename Domain::Point point(const Vector<T>& u) const {
    return latent_point ? latent_point(u) : typename Domain::Point(Chart<Domain>::point(u));
  }
};

template <class Domain, class T = typename Domain::Scalar>
struct Term {
  using Point = typename Domain::Point;
  Domain domain;
  std::function<T(const Point&)> log;  ///< for a point of the domain
  Point peak;
  T log_height{0};  ///< at the peak
  bool unimodal = false;
  /// Whether the domain is only where the term is above 0, and not all that the unknown could be.
  bool domain_is_support = false;
  CutGraph<T> cuts{};  ///< optional, for a unimodal term of one variable
  /// Optional: without one, searches work on `log`.
  std::shared_ptr<const Source<Domain>> source{};

  /// Whether it is the image of a source that has other coordinates than its own.
  [[nodiscard]] bool is_image() const { return source && source->latent_point; }

  [[nodiscard]] T log_anywhere(const Point& x) const {
    return domain.contains(x) ? log(x) : T(-infinity<T>());
  }
};

template <class Domain>
using Terms = std::vector<Term<Domain>>;

/// For a closure to hold: copies of it are then cheap, however long the chain behind it.
template <class Value>
std::shared_ptr<const Value> shared(Value value) {
  return std::make_shared<const Value>(std::move(value));
}

template <class Domain, class T = typename Domain::Scalar>
Source<Domain> source_of(const Term<Domain>& term) {
  using C = Chart<Domain>;
  if (term.source) return *term.source;
  return {C::box(term.domain),
          objective_on<Domain>(shared(term.log)),
          T(0),
          {{C::coordinates(term.peak)}}};
}

/// exp(`log_weight`) term^`power`, for a power above 0.
template <class Domain, class T = typename Domain::Scalar>
Term<Domain> rescaled(Term<Domain> term, const T& power, const T& log_weight) {
  if (power == T(1) && log_weight == T(0)) return term;
  const auto old = shared(term);
  term.log = [old, power, log_weight](const typename Domain::Point& x) -> T {
    return power * old->log(x) + log_weight;
  };
  term.log_height = power * term.log_height + log_weight;
  if (term.cuts) {
    const auto old_level = [power, log_weight](const T& log_level) -> T {
      return (log_level - log_weight) / power;
    };
    term.cuts = term.cuts.relevelled(old_level, term.log_height);
  }
  if (term.source) {
    Source<Domain> source = *term.source;
    if (power != T(1)) source.objective = scaled(std::move(source.objective), power);
    source.offset = power * source.offset + log_weight;
    for (Peak<T>& peak : source.peaks) {
      peak.value *= power;
      peak.frame /= sqrt_of(power);
    }
    term.source = shared(std::move(source));
  }
  return term;
}

/// A normal function that is 0 off a subspace has no point that a search could stumble on, so its
/// coordinates are those of the subspace: x = mean + S z + N w, where log f = -|z|^2 / 2.
template <class F, class Domain = DomainOf<F>, class T = typename F::Scalar>
Source<Domain> source_on_subspace(const F& f) {
  Matrix<T> basis(f.size(), 2 * f.size());
  Index used = 0;
  const auto append = [&](const auto& columns) {
    for (Index j = 0; j < columns.cols(); ++j) {
      if ((columns.col(j).array() != T(0)).any()) basis.col(used++) = columns.col(j);
    }
    return used;
  };
  const Index proper = append(f.covariance_root()), size = append(f.unknown_directions());
  basis.conservativeResize(Eigen::NoChange, size);
  Objective<T> objective{
      [proper](const Vector<T>& u) -> T { return -u.head(proper).squaredNorm() / T(2); }};
  objective.concave = true;
  return {Box<T>::everywhere(size),
          objective,
          T(0),
          {{Vector<T>::Zero(size)}},
          [basis, mean = f.mean()](const Vector<T>& u) ->
          typename F::Point { return mean + basis.lazyProduct(u); }};
}

/// Adds to the plain source of a family's `term` the derivatives that the family has.
template <class F, class Domain, class T = typename F::Scalar>
Source<Domain> source_with_derivatives(const std::shared_ptr<const F>& f,
                                       const Term<Domain>& term) {
  using C = Chart<Domain>;
  Source<Domain> source = source_of(term);
  source.objective.gradient = [f, box = source.box](const Vector<T>& u) -> Vector<T> {
    // On the edge of its domain, a family may have no slope, and may refuse to be asked for one.
    const bool interior = (u.array() > box.lower.array() && u.array() < box.upper.array()).all();
    return interior ? C::coordinates(f->log_gradient(C::point(u)))
                    : Vector<T>::Constant(u.size(), infinity<T>());
  };
  if constexpr (requires { f->has_exact_directions(); }) {
    if (f->has_exact_directions()) return source_on_subspace(*f);
    const Index size = f->size();
    const Matrix<T> hessian =
        f->is_ignorant() ? Matrix<T>::Zero(size, size) : Matrix<T>(-f->precision());
    source.objective.hessian = [copy = shared(hessian)](const Vector<T>& /*u*/) { return *copy; };
    if (f->is_ignorant()) {
      source.objective.value = [](const Vector<T>& /*u*/) { return T(0); };
      source.objective.gradient = [size](const Vector<T>& /*u*/) {
        return Vector<T>::Zero(size).eval();
      };
    }
    source.objective.concave = true;
  }
  return source;
}

template <Continuous F>
Term<DomainOf<F>> single_term(const F& function) {
  using T = typename F::Scalar;
  using Point = typename F::Point;
  const auto f = shared(function);
  Term<DomainOf<F>> term{f->domain(), [f](const Point& x) -> T { return f->log(x); }, f->mode(),
                         T(0), is_unimodal(*f)};
  if constexpr (ScalarFunction<F> && requires { F::ignorance().domain(); }) {
    const Interval<T> all = F::ignorance().domain();
    term.domain_is_support = !is_finite(all.lower) && !is_finite(all.upper);
  }
  if constexpr (requires { f->log_cut(T(0)); }) {
    const auto cut = [f](const T& log_level, auto /*operands*/) -> Interval<T> {
      return is_finite(log_level) ? Interval<T>(f->log_cut(log_level)) : Interval<T>(f->domain());
    };
    if (term.unimodal) term.cuts = {cut, T(0)};
  }
  if constexpr (std::floating_point<T> && Chart<DomainOf<F>>::linear &&
                requires(const Point& x) { f->log_gradient(x); }) {
    term.source = shared(source_with_derivatives(f, term));
  }
  return term;
}

/// The terms of any function. A type lists its own through a member `terms()` or `hills()`.
template <Continuous F>
Terms<DomainOf<F>> terms_of(const F& f) {
  using T = typename F::Scalar;
  Terms<DomainOf<F>> terms;
  if constexpr (requires { terms = f.terms(); }) {
    terms = f.terms();
  } else if constexpr (requires { f.terms().front().log_weight; }) {
    for (const auto& [part, log_weight] : f.terms()) {
      for (auto& term : terms_of(part))
        terms.push_back(rescaled(std::move(term), T(1), log_weight));
    }
  } else if constexpr (requires { f.hills().front().log_weight; }) {
    for (const auto& [part, log_weight] : f.hills()) {
      terms.push_back(rescaled(single_term(part), T(1), log_weight));
    }
  } else {
    terms.push_back(single_term(f));
  }
  return terms;
}

}  // namespace possibility::detail
