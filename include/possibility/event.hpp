#pragma once

// The possibility of an event is the supremum of f over it, and its necessity is 1 less the
// possibility of its complement. All that is here is exact; numerical.hpp takes other events.

#include <possibility/dirichlet.hpp>
#include <possibility/finite.hpp>

namespace possibility {

/// That x is in a closed interval, for a unimodal f.
template <ScalarFunction F, class T = typename F::Scalar>
T possibility_of(const F& f, const Interval<std::type_identity_t<T>>& event) {
  event.check("possibility_of");
  detail::check_unimodal("possibility_of", f);
  return detail::exp_of(detail::log_anywhere(f, event.clamp(f.mode())));
}

template <ScalarFunction F, class T = typename F::Scalar>
T necessity_of(const F& f, const Interval<std::type_identity_t<T>>& event) {
  event.check("necessity_of");
  detail::check_unimodal("necessity_of", f);
  const Interval<T> domain = f.domain();
  T outside = -detail::infinity<T>();
  const auto reach = [&](const T& lower, const T& upper) {
    if (lower < upper) {
      outside =
          std::max<T>(outside, f.log(domain.clamp(Interval<T>{lower, upper}.clamp(f.mode()))));
    }
  };
  reach(domain.lower, event.lower);
  reach(event.upper, domain.upper);
  return T(0) - detail::exp_minus_one(outside);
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
