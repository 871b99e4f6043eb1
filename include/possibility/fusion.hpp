#pragma once

// Fusion of many sources, of which some may be wrong. Needs Boost.Math (possibility::special).

#include <possibility/normalise.hpp>
#include <possibility/order_statistic.hpp>
#include <possibility/search/supremum.hpp>

namespace possibility {

struct FusionOptions {
  /// How many sources are taken to be right. By default it is the most that are consistent.
  std::optional<Index> at_least{};
  /// Sources are consistent if their cuts at this level have a point in common.
  double least_agreement = 0.1;
};

/// The result of `fuse`. Its normaliser is the highest level at which `at_least` sources agree.
template <class F>
struct Fused : Normalised<F> {
  Index at_least;
};

namespace detail {

// Each of these gives a callable from k to the k-th largest of the sources, normalised, which is
// empty in total conflict.

template <Real T, int Size>
auto fuser_of(const std::vector<Finite<T, Size>>& sources) {
  for (const auto& source : sources)
    check_size("fuse", "a source", source.size(), sources[0].size());
  return [&sources](Index k) -> std::optional<Normalised<Finite<T, Size>>> {
    Vector<T, Size> logs = sources[0].logs();
    std::vector<T> values;
    for (Index outcome = 0; outcome < logs.size(); ++outcome) {
      values.clear();
      for (const auto& source : sources) values.push_back(source.log(outcome));
      logs[outcome] = kth_largest(values, k);
    }
    if (!is_finite<T>(logs.maxCoeff())) return {};
    return Finite<T, Size>::from_logs(logs);
  };
}

template <ScalarFunction F, class T = typename F::Scalar>
auto fuser_of(const std::vector<F>& sources) {
  typename OrderStatistic<T>::Sources hills;
  for (const F& source : sources) hills.emplace_back(with_known_hills("fuse", source));
  return
      [all = shared(std::move(hills))](Index k) -> std::optional<Normalised<Custom<Interval<T>>>> {
        Terms<Interval<T>> terms = OrderStatistic<T>(all, k).hills();
        if (terms.empty()) return {};
        T height = -infinity<T>();
        for (const auto& term : terms) height = std::max(height, term.log_height);
        for (auto& term : terms) term = rescaled(std::move(term), T(1), -height);
        return {{Custom<Interval<T>>(std::move(terms)), height}};
      };
}

/// By a search from the sources' modes.
template <VectorFunction F, class T = typename F::Scalar>
auto fuser_of(const std::vector<F>& sources) {
  DomainOf<F> domain = sources[0].domain();
  std::vector<typename F::Point> modes;
  for (const F& source : sources) {
    domain = joined(Join::hull, domain, source.domain());
    modes.push_back(source.mode());
  }
  return [all = shared(sources), domain,
          modes](Index k) -> std::optional<Normalised<Custom<DomainOf<F>>>> {
    const auto log = [all, k](const typename F::Point& x) {
      std::vector<T> values;
      for (const F& source : *all) values.push_back(log_anywhere(source, x));
      return kth_largest(values, k);
    };
    // Sources of bounded support may overlap far from their modes.
    std::vector<typename F::Point> starts = modes;
    const auto is_possible = [&](const auto& x) { return is_finite(log(x)); };
    if (std::none_of(modes.begin(), modes.end(), is_possible)) {
      const auto found = supremum(domain, log, modes);
      if (!is_finite(found.lower_bound)) return {};
      starts = {found.point};
    }
    const auto fused = possibility::normalise(domain, log, starts);
    return {{fused.function, fused.log_normaliser.lower_bound}};
  };
}

}  // namespace detail

/// What follows if at least k of the sources are right, whichever they are: at each point, the k-th
/// largest of their degrees, normalised. k = 1 is their maximum, and k = n their minimum. Before it
/// is normalised, its cut is the set of points that lie in k of their cuts.
///
/// It is exact for finite functions and for those of one variable, and is searched for those of a
/// vector. To mix families, give a vector of `Custom`. Throws `TotalConflict` if no point is
/// possible under as many sources as `at_least` asks for.
template <PossibilityFunction F>
auto fuse(const std::vector<F>& sources, const FusionOptions& options = {}) {
  const Index count = std::ssize(sources);
  detail::check_at_least("fuse", "the number of sources", count, 1);
  detail::check_unit_interval("fuse", "least_agreement", options.least_agreement);
  Index k = options.at_least.value_or(1);
  if (k < 1 || k > count) detail::bad_value("fuse", "at_least is ", k, "; expected 1 to ", count);
  const auto fuser = detail::fuser_of(sources);
  auto best = fuser(k);
  if (!best) detail::total_conflict("fuse");
  // Agreement only falls as more sources must be right.
  for (Index too_many = options.at_least ? k + 1 : count + 1; k + 1 < too_many;) {
    const Index middle = (k + too_many) / 2;
    auto fused = fuser(middle);
    if (fused && fused->log_normaliser >= std::log(options.least_agreement)) {
      k = middle;
      best = std::move(fused);
    } else {
      too_many = middle;
    }
  }
  return Fused<decltype(best->function)>{std::move(best.value()), k};
}

}  // namespace possibility
