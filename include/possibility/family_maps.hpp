#pragma once

// The maps and decisions that have a closed form for one family, by search for any other function
// on the same kind of domain. Needs Boost.Math (possibility::special).

#include <possibility/marginal.hpp>

namespace possibility {

namespace detail {

/// The term of (x, z), for a point x of `term` and `count` independent standard normal values z. It
/// is only for taking an image of, and has no `log`.
template <class Domain, class T = typename Domain::Scalar>
Term<Box<T>> with_normal_noise(const Term<Domain>& term, Index count) {
  const auto from = shared(source_of(term));
  const Index size = from->box.size();
  const auto stacked = [](const auto& head, const Vector<T>& tail) -> Vector<T> {
    return Vector<T>::NullaryExpr(head.size() + tail.size(), [&](Index k) {
      return k < head.size() ? head[k] : tail[k - head.size()];
    });
  };
  const auto value = [from, size, count](const Vector<T>& u) {
    return from->objective.value(u.head(size)) - u.tail(count).squaredNorm() / 2;
  };
  const auto point = [from, size, count, stacked](const Vector<T>& u) {
    return stacked(from->point(u.head(size)), u.tail(count));
  };
  const Box<T> noise = Box<T>::everywhere(count);
  Source<Box<T>> source{
      {stacked(from->box.lower, noise.lower), stacked(from->box.upper, noise.upper)},
      {.value = value, .concave = from->objective.concave},
      from->offset,
      {},
      point};
  for (const Peak<T>& peak : from->peaks) source.peaks.push_back({stacked(peak.x, noise.centre())});
  const Vector<T> peak = stacked(term.peak, noise.centre());
  Term<Box<T>> result{Box<T>::everywhere(peak.size()), {}, peak, term.log_height};
  result.source = shared(std::move(source));
  return result;
}

/// The event that a class leads every other by at least 0.
template <Real T, int Size>
auto leads_of(const Custom<Simplex<T, Size>>& f, MostProbable event) {
  const Index classes = f.domain().classes;
  check_index("MostProbable", "the class", event.label, classes);
  const auto leads = [k = event.label](const Vector<T, Size>& p) -> Vector<T, Size> {
    return p[k] - p.array();
  };
  return Preimage{leads,
                  Box<T>{Vector<T>::Zero(classes), Vector<T>::Constant(classes, infinity<T>())}};
}

}  // namespace detail

template <Real T, int Size>
auto possibility_of(const Custom<Simplex<T, Size>>& f, MostProbable event) {
  return possibility_of(f, detail::leads_of(f, event));
}

template <Real T, int Size>
auto necessity_of(const Custom<Simplex<T, Size>>& f, MostProbable event) {
  return necessity_of(f, detail::leads_of(f, event));
}

template <detail::OfVectors F, Real T, int Rows, int Cols>
Custom<Box<T, Rows>> image(const F& f, const Linear<T, Rows, Cols>& map) {
  const Matrix<T> matrix = map.matrix();
  detail::check_size("image", "the point", f.mode().size(), matrix.cols());
  const Vector<T> offset = detail::Chart<Box<T, Rows>>::coordinates(map.offset());
  const Matrix<T> root =
      MultivariateNormal<T, Rows>::from_covariance(map.offset(), map.noise()).covariance_root();
  const Index noises = root.isZero(0) ? 0 : root.cols();
  detail::Terms<Box<T>> terms;
  for (const auto& term : detail::terms_of(f))
    terms.push_back(detail::with_normal_noise(term, noises));
  const auto apply = [=](const Vector<T>& x) -> Vector<T> {
    return matrix.lazyProduct(x.head(matrix.cols())) + offset +
           root.leftCols(noises).lazyProduct(x.tail(noises));
  };
  return Custom<Box<T, Rows>>(
      detail::vector_image<Box<T>>(terms, apply, Box<T, Rows>::everywhere(offset.size()), {}));
}

template <Real T, int Size, int MapSize, int Count>
Custom<Simplex<T, Count>> image(const Custom<Simplex<T, Size>>& f,
                                const FiniteMap<MapSize, Count>& map) {
  map.check(f.domain().classes);
  const auto merge = [map](const Vector<T, Size>& p) {
    Vector<T> merged = Vector<T>::Zero(map.count);
    for (Index k = 0; k < p.size(); ++k) merged[map.targets[k]] += p[k];
    return merged;
  };
  return Custom<Simplex<T, Count>>(
      detail::vector_image<Simplex<T, Size>>(f.terms(), merge, Simplex<T, Count>{map.count}, {}));
}

/// The least and the greatest of `utility` . p over a cut, as for a `Dirichlet` in decision.hpp.
template <Real T, int Size, class Derived>
Interval<T> expected_utility(const Custom<Simplex<T, Size>>& f,
                             const Eigen::MatrixBase<Derived>& utility,
                             const std::type_identity_t<T>& level) {
  detail::check_size("expected_utility", "utility", utility.size(), f.domain().classes);
  const Vector<T, Size> u = utility;
  detail::check_each_finite("expected_utility", "utility", u);
  const Interval<T> found =
      cut(marginal(f, [u](const Vector<T, Size>& p) { return u.dot(p); }), level);
  return detail::joined(detail::Join::intersection, found, {u.minCoeff(), u.maxCoeff()});
}

}  // namespace possibility
