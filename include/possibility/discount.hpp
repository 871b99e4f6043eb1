#pragma once

// max(f, 1 - trust): a source that is right to the degree `trust`, from 0 to 1. Unlike tempering it
// lifts zeros, so a discounted source can never be in total conflict with another.

#include <possibility/custom.hpp>
#include <possibility/finite.hpp>

namespace possibility {
namespace detail {

template <Real T>
T log_distrust(const T& trust) {
  check_unit_interval("discount", "trust", trust);
  return trust < T(1) ? log_one_plus<T>(-trust) : T(-infinity<T>());
}

}  // namespace detail

template <Real T, int Size>
Finite<T, Size> discount(const Finite<T, Size>& f, const std::type_identity_t<T>& trust) {
  return Finite<T, Size>::from_logs(f.logs().cwiseMax(detail::log_distrust(trust))).function;
}

/// `domain` is all that the unknown could be, if the source is wrong.
template <detail::Continuous F, class T = typename F::Scalar>
Custom<detail::DomainOf<F>> discount(const F& f, const typename F::Scalar& trust,
                                     const detail::DomainOf<F>& domain) {
  using Result = Custom<detail::DomainOf<F>>;
  const T log_floor = detail::log_distrust(trust);
  auto terms = detail::terms_of(f);
  if (detail::is_finite(log_floor)) {
    terms.push_back(detail::rescaled(Result::ignorance(domain).terms().front(), T(1), log_floor));
  }
  return Result(std::move(terms));
}

/// On f's own domain or, where that is only its support, as for a trapezoid, on the whole line.
template <detail::Continuous F>
Custom<detail::DomainOf<F>> discount(const F& f, const typename F::Scalar& trust) {
  if constexpr (ScalarFunction<F>) {
    for (const auto& term : detail::terms_of(f)) {
      if (term.domain_is_support) return discount(f, trust, {});
    }
  }
  return discount(f, trust, f.domain());
}

}  // namespace possibility
