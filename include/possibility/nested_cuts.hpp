#pragma once

// Functions of one variable that are given by their cuts, and how one is made of others, cut by
// cut. Needs Boost.Math (possibility::special).

#include <possibility/cut.hpp>

namespace possibility {
namespace detail {

/// The log of the function that has these cuts: the highest level whose cut holds x.
template <Real T>
T log_from_cuts(const CutGraph<T>& cuts, const T& x) {
  const auto distance = [&](const T& log_level) -> T {
    const Interval<T> cut = cuts(log_level);
    if (!cut.contains(x)) return x < cut.lower ? T(cut.lower - x) : T(x - cut.upper);
    const T depth =
        x == cut.lower || x == cut.upper ? T(0) : std::min<T>(x - cut.lower, cut.upper - x);
    return -std::max<T>(depth, (std::numeric_limits<T>::min)());
  };
  const T top = cuts.log_height(), log_level = last_inside<T>(distance, top, -infinity<T>());
  // The cuts reach the foot of a slope by rounding alone, and the top of a vertical edge outright.
  const Interval<T> support = cuts(-infinity<T>());
  if (is_finite(log_level) && log_level + T(1) < top &&
      (x == support.lower || x == support.upper)) {
    const T size = std::max(abs_of(x), abs_of(cuts(top).clamp(x)));
    if (!is_finite(x) || distance(log_level + T(1)) <= T(64) * epsilon<T>() * size)
      return -infinity<T>();
  }
  return log_level;
}

template <Real T>
ScalarTerm<T> hill_with(const CutGraph<T>& cuts) {
  const Interval<T> core = cuts(cuts.log_height()), support = cuts(-infinity<T>());
  return {joined(Join::hull, core, support),
          [cuts](const T& x) { return log_from_cuts(cuts, x); },
          core.centre(),
          cuts.log_height(),
          true,
          true,
          cuts};
}

template <Real T>
CutGraph<T> cuts_of(const ScalarTerm<T>& hill) {
  if (hill.cuts) return hill.cuts;
  const auto by_roots = [copy = shared(hill)](const T& log_level, auto /*operands*/) {
    return hill_cut(*copy, log_level);
  };
  return {by_roots, hill.log_height};
}

/// The cuts of each of a function's hills.
template <Real T>
using HillCuts = std::vector<CutGraph<T>>;

/// Of a function, or of a number that is known exactly.
template <Real T, class F>
HillCuts<T> hill_cuts(const char* where, const F& f) {
  HillCuts<T> hills;
  if constexpr (ScalarFunction<F>) {
    for_each_hill(where, f, [&](const ScalarTerm<T>& hill) { hills.push_back(cuts_of(hill)); });
  } else {
    const auto x = static_cast<T>(f);
    check_finite(where, "a number", x);
    hills.emplace_back(
        [x](const T& /*log_level*/, auto /*operands*/) {
          return Interval<T>{x, x};
        },
        T(0));
  }
  return hills;
}

/// `make(hills, log_height)` for each way to choose one hill of every operand, with the least of
/// their heights.
template <Real T, class Make>
HillCuts<T> for_each_choice(const char* where, const std::vector<HillCuts<T>>& operands,
                            const Make& make) {
  constexpr std::size_t most_choices = 4096;
  std::size_t choices = 1;
  for (const HillCuts<T>& hills : operands) {
    if ((choices *= hills.size()) > most_choices) {
      bad_value(where, "the peaks of the operands combine in over ", most_choices,
                " ways; expected fewer, or operands that have been replaced by their hulls");
    }
  }
  HillCuts<T> results;
  for (std::size_t choice = 0; choice < choices; ++choice) {
    HillCuts<T> chosen;
    T log_height(0);
    std::size_t rest = choice;
    for (const HillCuts<T>& hills : operands) {
      chosen.push_back(hills[rest % hills.size()]);
      log_height = std::min(log_height, chosen.back().log_height());
      rest /= hills.size();
    }
    results.push_back(make(chosen, log_height));
  }
  return results;
}

/// The terms of a maximum of hills. A hill whose top lies within a higher one's cut joins that, so
/// that a long calculation has only as many terms as its result has peaks.
template <Real T>
Terms<Interval<T>> joined_hills(const char* where, HillCuts<T> hills) {
  std::erase_if(hills, [](const CutGraph<T>& cuts) {
    const Interval<T> core = cuts(cuts.log_height());
    return !(core.lower <= core.upper);
  });
  std::stable_sort(hills.begin(), hills.end(),
                   [](const auto& a, const auto& b) { return a.log_height() > b.log_height(); });
  if (hills.empty() || hills.front().log_height() < T(0)) {
    bad_value(where,
              "the result has no value at the most possible operands; expected a number there");
  }
  const auto hull = [](const T& /*log_level*/, auto cuts) {
    return joined(Join::hull, cuts[0], cuts[1]);
  };
  HillCuts<T> kept;
  for (const CutGraph<T>& hill : hills) {
    const Interval<T> core = hill(hill.log_height());
    const auto host = std::find_if(kept.begin(), kept.end(), [&](const CutGraph<T>& other) {
      const Interval<T> both = joined(Join::intersection, core, other(hill.log_height()));
      return both.lower <= both.upper;
    });
    if (host == kept.end()) {
      kept.push_back(hill);
    } else {
      *host = CutGraph<T>(hull, host->log_height(), {*host, hill});
    }
  }
  Terms<Interval<T>> terms;
  for (const CutGraph<T>& cuts : kept) terms.push_back(hill_with(cuts));
  return terms;
}

}  // namespace detail

/// A function of one variable that is given by its cuts, as the results of arithmetic are. A cut
/// costs what its formula does, and a value takes one root. Any function of one variable converts
/// to it, so it can hold the state of a loop.
template <Real T>
class NestedCuts : public Custom<Interval<T>> {
 public:
  /// `log_cut` takes the log of a level, from minus infinity to 0. Lower levels give wider cuts.
  explicit NestedCuts(std::function<Interval<T>(const T&)> log_cut)
      : NestedCuts(detail::Terms<Interval<T>>{detail::hill_with<T>(
            {[cut = std::move(log_cut)](const T& log_level, auto /*operands*/) {
               const Interval<T> interval = cut(log_level);
               interval.check("NestedCuts");
               return interval;
             },
             T(0)})}) {}

  template <ScalarFunction F>
  NestedCuts(const F& f) : Custom<Interval<T>>(f) {}

  /// For the operations.
  explicit NestedCuts(detail::Terms<Interval<T>> terms) : Custom<Interval<T>>(std::move(terms)) {}
};

}  // namespace possibility
