#pragma once

// Marginals and images by search (Eq. 3). The cuts of a posterior's marginal are its profile
// intervals. Needs Boost.Math (possibility::special).

#include <possibility/profile.hpp>

namespace possibility {
namespace detail {

/// The image under a map into `codomain`, a box or a simplex.
template <class From, class To, class T = typename From::Scalar>
Terms<To> vector_image(const Terms<From>& f, const MapOn<From>& map, const To& codomain,
                       const SearchOptions& options) {
  using Flat = Chart<Box<T, To::Point::SizeAtCompileTime>>;
  Terms<To> terms;
  for (const Term<From>& term : f) {
    const auto from = shared(source_of(term));
    const auto log = [from, map, options](const typename To::Point& y) {
      return log_of_image(*from, map, Flat::coordinates(y), options);
    };
    const auto point = [from, map](const Vector<T>& u) ->
        typename To::Point { return Flat::point(map(from->point(u))); };
    terms.push_back({codomain, log, Flat::point(map(term.peak)), term.log_height});
    terms.back().source =
        shared(Source<To>{from->box, from->objective, from->offset, from->peaks, point});
  }
  return terms;
}

/// The domain of a map's values: an interval for numbers, and a box for vectors.
template <class T, class Value>
struct Codomain {
  using Type = Interval<T>;
};

template <class T, class Value>
requires requires { Value::SizeAtCompileTime; }
struct Codomain<T, Value> {
  using Type = Box<T, Value::SizeAtCompileTime>;
};

template <class F, class Map>
using CodomainOf = typename Codomain<
    typename F::Scalar,
    std::decay_t<std::invoke_result_t<const Map&, const typename F::Point&>>>::Type;

template <class To, class From, class T = typename From::Scalar>
Custom<To> image_in(const Custom<From>& f, const MapOn<From>& map, const SearchOptions& options) {
  if constexpr (Real<typename To::Point>) {
    Terms<To> terms;
    const auto append = [&](const Term<From>& term) { append_image(term, map, options, terms); };
    if constexpr (Real<typename From::Point>) {
      for_each_hill("image", f, append);
    } else {
      std::for_each(f.terms().begin(), f.terms().end(), append);
    }
    return Custom<To>(std::move(terms));
  } else {
    return Custom<To>(vector_image(f.terms(), map, To::everywhere(map(f.mode()).size()), options));
  }
}

/// A plain callable, as opposed to a coordinate or one of the maps in transform.hpp.
template <class Map, class F>
concept GeneralMap = !std::derived_from<Map, Eigen::EigenBase<Map>> &&
                     std::invocable<const Map&, const typename F::Point&> && !requires {
  &Map::inverse;
};

template <class F>
concept OfVectors = Continuous<F> && !ScalarFunction<F>;

}  // namespace detail

/// The image of f under any map to numbers or vectors. It is a possibility function like any other,
/// but that calling it gives the whole outcome of the search for that value.
template <class F, class Map>
class SearchedImage : public Custom<detail::CodomainOf<F, Map>> {
 public:
  using Value = typename detail::CodomainOf<F, Map>::Point;

  SearchedImage(const F& f, const Map& map, const SearchOptions& options)
      : SearchedImage(Custom<From>(f), detail::to_vectors<From>(map), options, 0) {}

  /// A lower bound on the value at y, with the best point of its pre-image: 0, with
  /// `nothing_found`, if that seems empty.
  [[nodiscard]] detail::EstimateOf<F> operator()(const Value& y) const {
    if (detail::has_nan(y)) detail::bad_value("image", "the point has a NaN; expected numbers");
    const auto target = detail::Chart<To>::coordinates(y);
    return detail::possibility_where<From>(f_.terms(), map_, {target, target},
                                           detail::Faces::included, options_);
  }

 private:
  using From = detail::DomainOf<F>;
  using To = detail::CodomainOf<F, Map>;

  SearchedImage(const Custom<From>& f, const detail::MapOn<From>& map, const SearchOptions& options,
                int)
      : Custom<To>(detail::image_in<To>(f, map, options)), f_(f), map_(map), options_(options) {}

  Custom<From> f_;
  detail::MapOn<From> map_;
  SearchOptions options_;
};

template <detail::Continuous F, detail::GeneralMap<F> Map>
SearchedImage<F, std::decay_t<Map>> image(const F& f, const Map& map,
                                          const SearchOptions& options = {}) {
  return {f, map, options};
}

/// Of any function of the point, such as a contrast or a ratio of parameters.
template <detail::Continuous F, detail::GeneralMap<F> Map>
Custom<detail::CodomainOf<F, Map>> marginal(const F& f, const Map& map,
                                            const SearchOptions& options = {}) {
  using From = detail::DomainOf<F>;
  return detail::image_in<detail::CodomainOf<F, Map>, From>(f, detail::to_vectors<From>(map),
                                                            options);
}

/// Of coordinate k.
template <detail::OfVectors F, class T = typename F::Scalar>
Custom<Interval<T>> marginal(const F& f, Index k, const SearchOptions& options = {}) {
  using From = detail::DomainOf<F>;
  detail::check_index("marginal", "the coordinate", k, f.mode().size());
  const auto pick = detail::to_vectors<From>([k](const typename F::Point& x) { return x[k]; });
  detail::Terms<Interval<T>> terms;
  for (const detail::Term<From>& term : detail::terms_of(f)) {
    if (detail::Chart<From>::linear && !term.is_image()) {
      detail::append_marginal(term, k, options, terms);
    } else {
      detail::append_image(term, pick, options, terms);
    }
  }
  return Custom<Interval<T>>(std::move(terms));
}

/// Of some coordinates, in the order given.
template <detail::OfVectors F, int Count, class T = typename F::Scalar>
Custom<Box<T, Count>> marginal(const F& f, const Vector<int, Count>& coordinates,
                               const SearchOptions& options = {}) {
  detail::check_at_least("marginal", "the number of coordinates", coordinates.size(), 1);
  for (const int k : coordinates)
    detail::check_index("marginal", "a coordinate", k, f.mode().size());
  const auto pick = [coordinates](const typename F::Point& x) -> Vector<T, Count> {
    return x(coordinates);
  };
  return marginal(f, pick, options);
}

template <detail::OfVectors F>
auto marginal(const F& f, const std::vector<int>& coordinates) {
  return marginal(
      f, Eigen::VectorXi(Eigen::VectorXi::Map(coordinates.data(), std::ssize(coordinates))));
}

/// Of a function of a mean and a variance, such as the posterior of a `NormalInverseGamma`.
template <Real T, detail::NigCoordinate Which>
auto marginal(const Custom<Box<T, 2>>& f, Which /*coordinate*/) {
  return marginal(f, std::same_as<Which, Mean> ? 0 : 1);
}

}  // namespace possibility
