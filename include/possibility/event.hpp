#pragma once

// The possibility of an event is the supremum of f over it, and its necessity is 1 less the
// possibility of its complement. numerical.hpp takes other events than those here.

#include <possibility/dirichlet.hpp>
#include <possibility/finite.hpp>
#include <possibility/hills.hpp>
#include <possibility/interval_union.hpp>

#include <array>

namespace possibility {

/// The event that `map(x)` is in `target`: an `Interval` for a map to numbers, a `Box` for one to
/// vectors. numerical.hpp searches such events, and enclose.hpp proves bounds on them.
template <class Map, class Target>
struct Preimage {
  Map map;
  Target target;
};

template <class Map, class Target>
Preimage(Map, Target) -> Preimage<Map, Target>;

namespace detail {

/// The log of the supremum of a hill over an interval. That is at the point nearest to its peak,
/// unless it is an image: a map with a pole or a jump leaves gaps, so the source is searched.
template <Real T>
T log_supremum_over(const char* where, const ScalarTerm<T>& hill, Interval<T> interval,
                    Faces faces) {
  if constexpr (std::floating_point<T>) {
    using Line = Chart<Interval<T>>;
    if (hill.is_image()) {
      const VectorMap<T> map = [&](const Vector<T>& u) {
        return Line::coordinates(hill.source->point(u));
      };
      const bool at_peak = interval.lower < hill.peak && hill.peak < interval.upper;
      return at_peak ? hill.log_height
                     : log_supremum_in(where, *hill.source, map, Line::box(interval), faces, {});
    }
    // The hill may jump at an end, so an open interval is read from the next number on.
    if (faces == Faces::excluded) {
      const auto [from, to] = interval;
      interval = {is_finite(from) ? std::nextafter(from, to) : from,
                  is_finite(to) ? std::nextafter(to, from) : to};
    }
  }
  const T x = interval.clamp(hill.peak);
  return x == hill.peak ? hill.log_height : hill.log_anywhere(x);
}

/// The log of the supremum of f over several intervals. For a family, the closure stands for an
/// open one. That is exact unless the family jumps at an end, and then errs towards the possible.
template <ScalarFunction F, class Intervals, class T = typename F::Scalar>
T log_supremum_over(const char* where, const F& f, const Intervals& intervals, Faces faces) {
  T best = -infinity<T>();
  const auto for_each_interval = [&](const Interval<T>& domain, const auto& log_supremum) {
    for (const Interval<T>& x : intervals) {
      const bool meets =
          faces == Faces::included
              ? x.lower <= domain.upper && x.upper >= domain.lower
              : x.lower < x.upper && x.lower < domain.upper && x.upper > domain.lower;
      if (meets) best = std::max<T>(best, log_supremum(x));
    }
  };
  if constexpr (AlwaysUnimodal<F>) {
    check_unimodal(where, f);
    for_each_interval(f.domain(),
                      [&](const Interval<T>& x) { return log_anywhere(f, x.clamp(f.mode())); });
  } else {
    for_each_hill(where, f, [&](const ScalarTerm<T>& hill) {
      if (hill.log_height <= best) return;
      for_each_interval(hill.domain, [&](const Interval<T>& x) {
        return log_supremum_over(where, hill, x, faces);
      });
    });
  }
  return std::min(best, T(0));
}

}  // namespace detail

/// That x is in a closed interval.
template <ScalarFunction F, class T = typename F::Scalar>
T possibility_of(const F& f, const Interval<std::type_identity_t<T>>& event) {
  event.check("possibility_of");
  return detail::exp_of(
      detail::log_supremum_over("possibility_of", f, std::array{event}, detail::Faces::included));
}

template <ScalarFunction F, class T = typename F::Scalar>
T necessity_of(const F& f, const Interval<std::type_identity_t<T>>& event) {
  event.check("necessity_of");
  const std::array outside{Interval<T>{.upper = event.lower}, Interval<T>{.lower = event.upper}};
  return T(0) - detail::exp_minus_one(
                    detail::log_supremum_over("necessity_of", f, outside, detail::Faces::excluded));
}

/// That x is in one of several, such as a cut.
template <ScalarFunction F, Real T>
T possibility_of(const F& f, const IntervalUnion<T>& event) {
  return detail::exp_of(
      detail::log_supremum_over("possibility_of", f, event.pieces(), detail::Faces::included));
}

template <ScalarFunction F, Real T>
T necessity_of(const F& f, const IntervalUnion<T>& event) {
  std::vector<Interval<T>> outside;
  T from = -detail::infinity<T>();
  for (const Interval<T>& piece : event.pieces()) {
    outside.push_back({from, piece.lower});
    from = piece.upper;
  }
  outside.push_back({.lower = from});
  return T(0) - detail::exp_minus_one(
                    detail::log_supremum_over("necessity_of", f, outside, detail::Faces::excluded));
}

/// That the outcome is one of those listed.
template <Real T, int Size, class List = std::initializer_list<Index>>
T possibility_of(const Finite<T, Size>& f, const List& outcomes) {
  T best(0);
  for (const Index outcome : outcomes) best = std::max(best, f(outcome));
  return best;
}

template <Real T, int Size, class List = std::initializer_list<Index>>
T necessity_of(const Finite<T, Size>& f, const List& outcomes) {
  Vector<T, Size> others = f.degrees();
  for (const Index outcome : outcomes) {
    detail::check_index("necessity_of", "an outcome", outcome, f.size());
    others[outcome] = T(0);
  }
  return T(1) - others.maxCoeff();
}

/// The event that no class is more probable than class `label`.
struct MostProbable {
  Index label;
};

/// The best such p levels `label` with the classes whose alpha exceeds the mean of that pool.
template <Real T, int Size>
T possibility_of(const Dirichlet<T, Size>& f, MostProbable event) {
  detail::check_index("possibility_of", "the class", event.label, f.size());
  const T own = f.alpha()[event.label];
  // Each pass raises the mean and drops the classes that it overtakes, so no sort is needed.
  T rise(0);
  while (true) {
    T sum(0);
    Index members = 1;
    for (const T& alpha : f.alpha()) {
      if (!(alpha - own > rise)) continue;
      sum += alpha - own;
      ++members;
    }
    const T next = sum / detail::from_count<T>(members);
    if (!(next > rise)) break;
    rise = next;
  }
  const T mean = own + rise;
  T log_value = detail::log_gamma_kernel(own, mean, rise);
  for (const T& alpha : f.alpha()) {
    if (alpha - own > rise)
      log_value += detail::log_gamma_kernel<T>(alpha, mean, rise - (alpha - own));
  }
  return detail::exp_of(log_value);
}

/// The most possible way to fail is to draw level with the strongest rival.
template <Real T, int Size>
T necessity_of(const Dirichlet<T, Size>& f, MostProbable event) {
  detail::check_index("necessity_of", "the class", event.label, f.size());
  if (f.size() == 1) return T(1);
  const T own = f.alpha()[event.label];
  T rival(0);
  for (Index k = 0; k < f.size(); ++k) {
    if (k != event.label) rival = std::max(rival, f.alpha()[k]);
  }
  if (rival >= own) return T(0);
  return T(0) - detail::exp_minus_one(detail::gamma_agreement<T>({own, T(1)}, {rival, T(1)}));
}

}  // namespace possibility
