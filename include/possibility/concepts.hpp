#pragma once

// What a type needs to join the operations, and what its closed forms return.

#include <possibility/domain.hpp>

#include <optional>

namespace possibility {

/// A function f from its domain to [0, 1] with supremum 1:
///
///     Scalar, Point   the types of its values and of its argument
///     log(x)          log f(x), for x in the domain
///     mode()          a point where f is 1
///     domain()        an Interval, Box, Simplex or Outcomes, outside which f counts as 0
template <class F>
concept PossibilityFunction = Real<typename F::Scalar> &&
    requires(const F& f, const typename F::Point& x) {
  { f.log(x) } -> std::convertible_to<typename F::Scalar>;
  { f.mode() } -> std::convertible_to<typename F::Point>;
  { f.domain().contains(x) } -> std::same_as<bool>;
};

/// A function of one real number. Its cuts and interval events are exact if it also has an
/// `is_unimodal()` that says it rises to its mode and then falls, taking the higher value at any
/// jump. Otherwise its peaks are searched for.
template <class F>
concept ScalarFunction =
    PossibilityFunction<F> && std::same_as<typename F::Point, typename F::Scalar>;

/// A function that has been divided by its supremum Z, and log Z.
template <class F>
struct Normalised {
  F function;
  typename F::Scalar log_normaliser;

  [[nodiscard]] typename F::Scalar normaliser() const { return detail::exp_of(log_normaliser); }
};

/// One term of a maximum: `function` times exp(`log_weight`).
template <class F>
struct Weighted {
  F function;
  typename F::Scalar log_weight{0};
};

/// How the degrees of two things that both hold are joined.
enum class Conjunction {
  product,  ///< for likelihoods, and independent sources
  minimum   ///< for degrees whose order alone has a meaning
};

/// Thrown when two sources leave no point possible, so that their normaliser is 0.
class TotalConflict : public std::domain_error {
 public:
  using std::domain_error::domain_error;
};

/// An exact supremum, by default infinite. A finite one has a maximiser: a point where it is
/// attained or, on the edge of the domain or at infinity, approached.
template <Real T, class Point>
struct Supremum {
  T value = detail::infinity<T>();
  std::optional<Point> maximiser{};
};

// Three optional members make an operation exact, where it would otherwise search or wrap.

/// `f.power(w)` is f^w, for a finite w >= 0 that `temper` has checked.
template <class F>
concept ClosedPower = PossibilityFunction<F> && requires(const F& f, const typename F::Scalar& w) {
  { f.power(w) } -> std::same_as<F>;
};

/// `f.times(g)` is f g, normalised.
template <class F, class G = F>
concept ClosedProduct = PossibilityFunction<F> && requires(const F& f, const G& g) {
  { f.times(g) } -> std::same_as<Normalised<F>>;
};

/// `f.max_log_ratio(g)` is the supremum of log(f / g) where f > 0.
template <class F, class G = F>
concept ClosedDivergence = PossibilityFunction<F> && requires(const F& f, const G& g) {
  { f.max_log_ratio(g) } -> std::same_as<Supremum<typename F::Scalar, typename F::Point>>;
};

namespace detail {

template <class F>
using DomainOf = std::remove_cvref_t<decltype(std::declval<const F&>().domain())>;

/// A function on a continuum, as opposed to finitely many outcomes.
template <class F>
concept Continuous = PossibilityFunction<F> && requires(const F& f) {
  f.domain().centre();
};

template <class F, class G>
concept ContinuousPair = Continuous<F> && Continuous<G> && std::same_as<DomainOf<F>, DomainOf<G>>;

/// A type whose `is_unimodal()` is static: each of its values is one hill, and has plain cuts.
template <class F>
concept AlwaysUnimodal = ScalarFunction<F> && requires {
  F::is_unimodal();
};

/// Stands in for an operation that has no overload for its arguments, so that the compiler prints
/// one line about the cause and no list of candidates.
template <class F>
constexpr void explain_missing_operation() {
  static_assert(PossibilityFunction<F>,
                "a possibility function needs the types Scalar and Point, and the const members "
                "log(point), mode() and domain()");
  static_assert(!PossibilityFunction<F>,
                "these arguments have no closed form: to search for the result, give functions of "
                "the same kind of domain and include <possibility/numerical.hpp>");
}

/// log f(x) for any x: minus infinity outside the domain.
template <PossibilityFunction F>
typename F::Scalar log_anywhere(const F& f, const typename F::Point& x) {
  using T = typename F::Scalar;
  return f.domain().contains(x) ? T(f.log(x)) : T(-infinity<T>());
}

template <class F>
bool is_unimodal(const F& f) {
  if constexpr (requires { f.is_unimodal(); }) {
    return f.is_unimodal();
  } else {
    return false;
  }
}

template <class F>
void check_unimodal(const char* where, const F& f) {
  if (!is_unimodal(f)) {
    bad_value(where, "the function is not known to be unimodal; expected is_unimodal() to be true");
  }
}

[[noreturn, gnu::cold]] inline void total_conflict(const char* where) {
  throw TotalConflict(concatenate(
      where, ": total conflict: the normaliser is 0, as no point is possible under both"));
}

/// Runs one term's share of an operation. A term in total conflict adds nothing to a maximum.
template <class Action>
void unless_in_conflict(const Action& action) {
  try {
    action();
  } catch (const TotalConflict&) {
    return;
  }
}

[[noreturn, gnu::cold]] inline void unbounded_likelihood(const char* where) {
  bad_value(where, "the likelihood is unbounded; expected more data, or a prior that bounds it");
}

}  // namespace detail
}  // namespace possibility
