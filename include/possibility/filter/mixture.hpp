#pragma once

// Keeping a max-mixture small. Each reduction says by how much it can have changed the function.

#include <possibility/divergence.hpp>
#include <possibility/maximum.hpp>

#include <numeric>

namespace possibility {

/// max_i w_i f_i, of normal functions f_i.
template <Real T, int Size = Eigen::Dynamic>
using NormalMixture = Maximum<MultivariateNormal<T, Size>>;

/// A simpler function g in place of f, with f - `deficit` <= g <= f + `excess` everywhere. The
/// possibility and the necessity of any event are thus within `error()` of f's.
template <class F>
struct Reduced {
  using Scalar = typename F::Scalar;
  F function;
  Scalar deficit{0};
  Scalar excess{0};

  [[nodiscard]] Scalar error() const { return std::max(deficit, excess); }
};

struct PruningOptions {
  double least_weight = 1e-6;
  Index most_terms = 30;

  void check(const char* where) const {
    detail::check_unit_interval(where, "least_weight", least_weight);
    detail::check_at_least(where, "most_terms", most_terms, 1);
  }
};

namespace detail {

/// Equal weights keep their order. Only indices are sorted, since libstdc++'s `stable_sort` does
/// not align its buffer as Eigen's fixed sizes need.
template <class Term>
std::vector<Term> heaviest_first(const std::vector<Term>& terms) {
  std::vector<std::size_t> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t i, std::size_t j) {
    return terms[i].log_weight > terms[j].log_weight;
  });
  std::vector<Term> sorted;
  sorted.reserve(terms.size());
  for (const std::size_t i : order) sorted.push_back(terms[i]);
  return sorted;
}

/// Keeps the heaviest terms, heaviest first, and gives the greatest weight that it dropped. The
/// greatest of all is 1.
template <class Term, class T = decltype(Term::log_weight)>
T keep_heaviest(std::vector<Term>& terms, const PruningOptions& options) {
  const T least(std::log(options.least_weight));
  T dropped = -infinity<T>();
  std::erase_if(terms, [&](const Term& term) {
    if (term.log_weight >= least) return false;
    dropped = std::max(dropped, term.log_weight);
    return true;
  });
  terms = heaviest_first(terms);
  if (std::ssize(terms) > options.most_terms) {
    dropped = terms[options.most_terms].log_weight;
    terms.erase(terms.begin() + options.most_terms, terms.end());
  }
  return exp_of(dropped);
}

/// sup (f^t - f) for t = 1 - `widening`, which is (1 - t) t^(t / (1 - t)) if f takes every value in
/// (0, 1]. It lies between widening / e and widening.
template <Real T>
T tempering_excess(const T& widening) {
  if (widening == T(0)) return T(0);
  return widening * exp_of<T>((T(1) - widening) / widening * log_one_plus<T>(-widening));
}

/// How a term is made to stand for a lighter one.
template <Real T>
struct Cover {
  T widening;   ///< 1 less the power that the heavier term is raised to
  T shortfall;  ///< the share of the lighter term that may then still stick out

  [[nodiscard]] T error() const { return std::max(tempering_excess(widening), shortfall); }
};

/// Tries a ladder of widenings, from the widest that `tolerance` allows down to none, and gives
/// the one of least error, if that is within the tolerance. v g <= w f^t exactly when
/// Dmax(g || f^t) <= log(w / v).
template <class F, class T = typename F::Scalar>
std::optional<Cover<T>> best_cover(const Weighted<F>& heavy, const Weighted<F>& light,
                                   const T& tolerance) {
  const auto shortfall_of = [&](const T& divergence) {
    return std::max<T>(T(0), -exp_minus_one<T>(heavy.log_weight - light.log_weight - divergence));
  };
  const auto cover_by = [&](const T& widening) -> Cover<T> {
    const F wider = heavy.function.power(T(1) - widening);
    return {widening, shortfall_of(max_divergence(light.function, wider))};
  };
  // This is a little short of the widening whose excess is the tolerance.
  const T widest = -exp_minus_one<T>(-exp_of(T(1)) * tolerance);
  // Most pairs fail already at the lighter term's mode, which is far cheaper than a divergence.
  const T at_mode = (widest - T(1)) * log_anywhere(heavy.function, light.function.mode());
  if (shortfall_of(at_mode) > tolerance) return std::nullopt;
  Cover<T> best = cover_by(widest);
  if (best.shortfall > tolerance) return std::nullopt;

  constexpr int rungs = 5;
  for (int rung = 1; rung <= rungs && best.error() > T(0); ++rung) {
    const Cover<T> milder = cover_by(rung < rungs ? T(best.widening / T(4)) : T(0));
    if (!(milder.error() < best.error())) break;
    best = milder;
  }
  return best;
}

}  // namespace detail

/// Drops the light terms, and sorts the others from the heaviest. The deficit is the greatest
/// weight dropped, and there is no excess.
template <class F>
Reduced<Maximum<F>> prune(const Maximum<F>& f, const PruningOptions& options = {}) {
  options.check("prune");
  auto terms = f.terms();
  const auto deficit = detail::keep_heaviest(terms, options);
  return {Maximum<F>(std::move(terms)), deficit};
}

/// Lets a term absorb the lighter ones that it covers once it is tempered a little. The terms that
/// remain keep their modes and weights, and are sorted from the heaviest. No term changes by more
/// than `tolerance` times its own weight, so a light term far from the others is kept, and a
/// tolerance of 0 removes only terms that lie wholly under another.
template <ClosedPower F>
Reduced<Maximum<F>> merge(const Maximum<F>& f,
                          const typename F::Scalar& tolerance) requires ClosedDivergence<F> {
  using T = typename F::Scalar;
  detail::check_below_one("merge", "tolerance", static_cast<double>(tolerance));
  auto terms = detail::heaviest_first(f.terms());

  typename Maximum<F>::Terms kept;
  T deficit(0), excess(0);
  std::vector<bool> absorbed(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (absorbed[i]) continue;
    T widening(0);
    for (std::size_t j = i + 1; j < terms.size(); ++j) {
      if (absorbed[j]) continue;
      const auto cover = detail::best_cover(terms[i], terms[j], tolerance);
      if (!cover) continue;
      absorbed[j] = true;
      widening = std::max(widening, cover->widening);
      deficit = std::max<T>(deficit, detail::exp_of(terms[j].log_weight) * cover->shortfall);
    }
    auto& term = kept.emplace_back(std::move(terms[i]));
    if (widening == T(0)) continue;
    term.function = term.function.power(T(1) - widening);
    excess =
        std::max<T>(excess, detail::exp_of(term.log_weight) * detail::tempering_excess(widening));
  }
  return {Maximum<F>(std::move(kept)), deficit, excess};
}

}  // namespace possibility
