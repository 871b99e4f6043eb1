#pragma once

// Change of variable (Ni et al., Eq. 3): the image of f under a map is, at each point, the
// supremum of f over that point's pre-image. There is no Jacobian. All that is here is exact;
// numerical.hpp takes any other map.

#include <possibility/beta.hpp>
#include <possibility/custom.hpp>
#include <possibility/finite.hpp>
#include <possibility/linear.hpp>
#include <possibility/nig.hpp>
#include <possibility/trapezoid.hpp>

namespace possibility {

/// A map that is continuous and one-to-one on the function's domain, its inverse, and a `codomain`
/// on which that is defined.
template <class Forward, class Inverse, class Domain>
struct Bijection {
  Forward forward;
  Inverse inverse;
  Domain codomain;
};

template <class Forward, class Inverse, class Domain>
Bijection(Forward, Inverse, Domain) -> Bijection<Forward, Inverse, Domain>;

namespace detail {

template <class From, class Forward, class Inverse, class To, class T = typename To::Scalar>
Term<To> moved(const Term<From>& term, const Bijection<Forward, Inverse, To>& bijection) {
  const auto old = shared(term);
  const auto map = shared(bijection);
  const auto log = [old, map](const typename To::Point& y) {
    return old->log_anywhere(map->inverse(y));
  };
  Term<To> result{map->codomain, log, map->forward(term.peak), term.log_height};
  if (!Real<typename To::Point> || (Real<typename From::Point> && term.is_image())) {
    const auto from = shared(source_of(term));
    const auto point = [from, map](const Vector<T>& u) ->
        typename To::Point { return map->forward(from->point(u)); };
    result.source =
        shared(Source<To>{from->box, from->objective, from->offset, from->peaks, point});
  }
  if constexpr (Real<typename From::Point> && Real<typename To::Point>) {
    result.unimodal = term.unimodal;
    result.domain_is_support = term.domain_is_support && !is_finite(map->codomain.lower) &&
                               !is_finite(map->codomain.upper);
    // The term may jump at the ends of its domain, so these must be the ends of the image's too.
    const T a = map->forward(term.domain.lower), b = map->forward(term.domain.upper);
    if (has_nan(a) || has_nan(b) || (a == b && term.domain.lower < term.domain.upper))
      return result;
    result.domain = joined(Join::intersection, result.domain, spanning(a, b));
    result.log = [old, map](const T& y) { return old->log(old->domain.clamp(map->inverse(y))); };
    const auto cut = [map](const T& /*log_level*/, auto cuts) {
      return spanning<T>(map->forward(cuts[0].lower), map->forward(cuts[0].upper));
    };
    if (term.cuts) result.cuts = {cut, term.log_height, {term.cuts}};
  }
  return result;
}

}  // namespace detail

template <detail::Continuous F, class Forward, class Inverse, class Domain>
Custom<Domain> image(const F& f, const Bijection<Forward, Inverse, Domain>& map) {
  map.codomain.check("image");
  detail::Terms<Domain> terms;
  for (const auto& term : detail::terms_of(f)) terms.push_back(detail::moved(term, map));
  Custom<Domain> result(std::move(terms));
  result.check_mode("image");
  return result;
}

/// x -> scale x + offset, for a scale other than 0.
template <Real T>
class Affine {
 public:
  explicit Affine(const T& scale, const T& offset = T(0)) : scale_(scale), offset_(offset) {
    detail::check_positive("Affine", "the size of scale", detail::abs_of(scale));
    detail::check_finite("Affine", "offset", offset);
  }

  [[nodiscard]] const T& scale() const { return scale_; }
  [[nodiscard]] T operator()(const T& x) const { return scale_ * x + offset_; }
  [[nodiscard]] Interval<T> operator()(const Interval<T>& x) const {
    return detail::spanning((*this)(x.lower), (*this)(x.upper));
  }
  [[nodiscard]] T inverse(const T& y) const { return (y - offset_) / scale_; }

 private:
  T scale_;
  T offset_;
};

template <Real T>
Normal<T> image(const Normal<T>& f, const Affine<T>& map) {
  return {map(f.mean()), f.precision() / map.scale() / map.scale()};
}

template <Real T>
Student<T> image(const Student<T>& f, const Affine<T>& map) {
  return {map(f.location()), f.steepness() / map.scale() / map.scale(), f.exponent()};
}

template <Real T>
Trapezoid<T> image(const Trapezoid<T>& f, const Affine<T>& map) {
  const Interval<T> support = map(f.domain()), core = map(f.core());
  return {support.lower, core.lower, core.upper, support.upper};
}

template <ScalarFunction F, Real T>
Custom<Interval<T>> image(const F& f, const Affine<T>& map) {
  const auto inverse = [map](const T& y) { return map.inverse(y); };
  return image(f, Bijection{map, inverse, Interval<T>{}});
}

/// x -> 1 / x.
struct Reciprocal {};

template <Real T>
InverseGamma<T> image(const Gamma<T>& f, Reciprocal /*map*/) {
  return {f.shape(), f.rate()};
}

template <Real T>
Gamma<T> image(const InverseGamma<T>& f, Reciprocal /*map*/) {
  return f.reciprocal();
}

/// Sends outcome or class k to `targets[k]`, one of 0, ..., count - 1.
template <int Size = Eigen::Dynamic, int Count = Eigen::Dynamic>
struct FiniteMap {
  Vector<int, Size> targets;
  Index count = Count;

  void check(Index sources) const {
    detail::check_size("image", "targets", targets.size(), sources);
    detail::check_dimension<Count>("image", "count", count);
    for (const int target : targets) detail::check_index("image", "a target", target, count);
  }
};

template <int Size>
FiniteMap(Vector<int, Size>, Index) -> FiniteMap<Size>;

/// An outcome that nothing is sent to is impossible.
template <Real T, int Size, int MapSize, int Count>
Finite<T, Count> image(const Finite<T, Size>& f, const FiniteMap<MapSize, Count>& map) {
  map.check(f.size());
  Vector<T, Count> logs = Vector<T, Count>::Constant(map.count, T(-detail::infinity<T>()));
  for (Index k = 0; k < f.size(); ++k) {
    logs[map.targets[k]] = std::max(logs[map.targets[k]], f.log(k));
  }
  return Finite<T, Count>::from_logs(logs).function;
}

/// Merges classes, which adds their alpha. Every merged class needs at least one member.
template <Real T, int Size, int MapSize, int Count>
Dirichlet<T, Count> image(const Dirichlet<T, Size>& f, const FiniteMap<MapSize, Count>& map) {
  map.check(f.size());
  Vector<T, Count> alpha = Vector<T, Count>::Zero(map.count);
  Vector<int, Count> members = Vector<int, Count>::Zero(map.count);
  for (Index k = 0; k < f.size(); ++k) {
    alpha[map.targets[k]] += f.alpha()[k];
    ++members[map.targets[k]];
  }
  if (Index empty = 0; members.minCoeff(&empty) == 0) {
    detail::bad_value("image", "no class is sent to ", empty, "; expected at least one");
  }
  return Dirichlet<T, Count>(alpha);
}

template <class F, class... Others>
auto image(const F& /*f*/, const Others&... /*others*/) {
  return detail::explain_missing_operation<F>();
}

/// Of the probability of class k, among at least two.
template <Real T, int Size>
Beta<T> marginal(const Dirichlet<T, Size>& f, Index k) {
  detail::check_at_least("marginal", "the number of classes", f.size(), 2);
  detail::check_index("marginal", "the class", k, f.size());
  // Summed, because total - alpha_k would lose the others beside a large alpha_k.
  T others(0);
  for (Index j = 0; j < f.size(); ++j) {
    if (j != k) others += f.alpha()[j];
  }
  return {f.alpha()[k], others};
}

/// The two coordinates of a `NormalInverseGamma`.
struct Mean {};
struct Variance {};

namespace detail {

template <class Which>
concept NigCoordinate = std::same_as<Which, Mean> || std::same_as<Which, Variance>;

}  // namespace detail

template <Real T>
Student<T> marginal(const NormalInverseGamma<T>& f, Mean /*coordinate*/) {
  return f.mean_marginal();
}

template <Real T>
InverseGamma<T> marginal(const NormalInverseGamma<T>& f, Variance /*coordinate*/) {
  return f.variance_marginal();
}

}  // namespace possibility
