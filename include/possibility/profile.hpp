#pragma once

// The terms of a function of one number that is read off a point: a coordinate, or any map. For a
// posterior this is the profile likelihood. Needs Boost.Math (possibility::special).

#include <possibility/propagate.hpp>
#include <possibility/search/ridge.hpp>
#include <possibility/suprema.hpp>

namespace possibility::detail {

/// The source of a term, with the values and frames of its peaks measured.
template <class Domain, class T = typename Domain::Scalar>
std::shared_ptr<const Source<Domain>> measured_source(const Term<Domain>& term,
                                                      const SearchOptions& options) {
  Source<Domain> source = source_of(term);
  Evaluator<T> f(source.objective, source.box, options);
  if (source.peaks.front().frame.size() == 0) source.peaks = find_peaks(f, source.peaks);
  return shared(std::move(source));
}

/// A number that is a function of a source's point, and the two ways to ask about it.
template <std::floating_point T>
struct Profile {
  Interval<T> range;
  std::function<T(T)> log;  ///< the term's, maximised where the number has a given value
  /// The end of its cut at a level, from one peak, upwards for a sign of 1 and downwards for -1.
  std::function<T(const Peak<T>&, T level, T sign)> end;
};

/// The hills of a profile. Its peaks are among the `places` of the source's, and it has a valley
/// between two of those if it dips there.
template <class Domain, class T = typename Domain::Scalar>
void append_hills(const std::shared_ptr<const Source<Domain>>& source, T log_height,
                  Profile<T> given, const std::vector<T>& places, const SearchOptions& options,
                  Terms<Interval<T>>& terms) {
  const auto profile = shared(std::move(given));
  const auto log = [profile](const T& y) { return profile->log(y); };
  std::vector<ScalarTerm<T>> tops, hills;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (std::isnan(places[i])) bad_value("image", "the map is nan at a peak; expected a number");
    const T height = log_height + (source->peaks[i].value - source->peaks.front().value);
    tops.push_back({profile->range, log, places[i], height, true});
  }
  std::sort(tops.begin(), tops.end(), [](const auto& a, const auto& b) { return a.peak < b.peak; });
  for (ScalarTerm<T>& top : tops) {
    if (hills.empty()) {
      hills.push_back(top);
      continue;
    }
    ScalarTerm<T>& last = hills.back();
    const Interval<T> between{last.peak, top.peak};
    const Objective<T> objective{[&](const Vector<T>& y) { return log(y[0]); }};
    const Peak<T> valley = find_valley(objective, between, between.centre(), options);
    const T lower = std::min(last.log_height, top.log_height);
    if (valley.value < lower - std::sqrt(epsilon<T>()) * (1 + std::abs(lower - source->offset))) {
      last.domain.upper = top.domain.lower = valley.x[0];
      hills.push_back(top);
    } else if (top.log_height > last.log_height) {
      last.peak = top.peak;
      last.log_height = top.log_height;
    }
  }
  for (ScalarTerm<T>& hill : hills) {
    const auto cut = [source, profile, log_height, plain = hill](T log_level, auto /*operands*/) {
      if (!is_finite(log_level)) return plain.domain;
      const T level = source->peaks.front().value + (log_level - log_height);
      const auto end = [&](T bound, T outermost, T sign) {
        if (bound != outermost) {
          return last_inside<T>([&](T y) { return plain.log(y) - log_level; }, plain.peak, bound);
        }
        T farthest = sign * plain.peak;
        for (const Peak<T>& peak : source->peaks) {
          if (peak.value >= level)
            farthest = std::max(farthest, sign * profile->end(peak, level, sign));
        }
        return sign * farthest;
      };
      return Interval<T>{end(plain.domain.lower, profile->range.lower, -1),
                         end(plain.domain.upper, profile->range.upper, 1)};
    };
    hill.cuts = {cut, hill.log_height};
    terms.push_back(std::move(hill));
  }
}

/// The end of the cut of any function of a source's coordinates.
template <class Domain, class T = typename Domain::Scalar>
T end_of_cut(const Source<Domain>& source, Peak<T> peak, T level, T sign,
             std::type_identity_t<FunctionRef<T(const Vector<T>&)>> number,
             const SearchOptions& options) {
  Evaluator<T> f(source.objective, source.box, options);
  peak.frame = widths_along(f, peak, peak.frame);
  const auto signed_number = [&](const Vector<T>& u) { return sign * number(u); };
  return sign *
         greatest_in_cut<T>(source.objective, source.box, peak, level, signed_number, options);
}

/// The log of the image of a source at one point, as a bare number.
template <class Domain, class T = typename Domain::Scalar>
T log_of_image(const Source<Domain>& source, const MapOn<Domain>& map, const Vector<T>& y,
               const SearchOptions& options) {
  if (!y.allFinite()) return -infinity<T>();
  const auto found = log_supremum_where<Domain>(source, map, {y, y}, Faces::included, options);
  if (found.status == SearchStatus::out_of_budget) out_of_evaluations("image", options);
  return found.lower_bound;
}

/// The image under a map to numbers.
template <class Domain, class T = typename Domain::Scalar>
Terms<Interval<T>> scalar_image(const Custom<Domain>& f, const MapOn<Domain>& map,
                                const SearchOptions& options) {
  using Line = Chart<Interval<T>>;
  Terms<Interval<T>> terms;
  const auto log_through = [&](const std::shared_ptr<const Source<Domain>>& source) {
    return [source, map, options](T y) {
      return log_of_image(*source, map, Line::coordinates(y), options);
    };
  };
  if constexpr (Real<typename Domain::Point>) {
    // The cuts of the argument are known, so the image's are plain ranges.
    const Formula<T> formula{[map](const Vector<T>& x) { return map(x[0])[0]; }};
    for_each_hill("image", f, [&](const ScalarTerm<T>& hill) {
      const T top = map(hill.peak)[0];
      if (std::isnan(top)) bad_value("image", "the map is nan at a peak; expected a number");
      terms.push_back(hill_with(ranges<T>("image", formula, {{cuts_of(hill)}}, options).front()));
      terms.back().log = log_through(shared(source_of(hill)));
      terms.back().peak = top;
    });
  } else {
    for (const Term<Domain>& term : f.terms()) {
      const auto source = measured_source(term, options);
      const auto number = [source, map](const Vector<T>& u) { return map(source->point(u))[0]; };
      const auto end = [source, number, options](const Peak<T>& peak, T level, T sign) {
        return end_of_cut<Domain>(*source, peak, level, sign, number, options);
      };
      std::vector<T> places;
      for (const Peak<T>& peak : source->peaks) places.push_back(number(peak.x));
      append_hills<Domain>(source, term.log_height, {{}, log_through(source), end}, places, options,
                           terms);
    }
  }
  return terms;
}

/// The marginal of coordinate k of a box, by following the ridges of a term on that box itself.
template <class Domain, class T = typename Domain::Scalar>
void append_marginal(const Term<Domain>& term, Index k, const SearchOptions& options,
                     Terms<Interval<T>>& terms) {
  const auto source = measured_source(term, options);
  const auto ridge = [source, k, options](const Peak<T>& peak) {
    return Ridge<T>(source->objective, source->box, peak, k, options);
  };
  const auto log = [source, ridge](T y) {
    T best = -infinity<T>();
    for (const Peak<T>& peak : source->peaks) {
      best =
          std::max(best, ridge(peak).value(std::clamp(y, -Evaluator<T>::far, Evaluator<T>::far)));
    }
    return best + source->offset;
  };
  const auto end = [source, ridge, k, options](const Peak<T>& peak, T level, T sign) {
    if (const std::optional<T> found = ridge(peak).end(level, sign)) return *found;
    return end_of_cut<Domain>(
        *source, peak, level, sign, [k](const Vector<T>& u) { return u[k]; }, options);
  };
  std::vector<T> places;
  for (const Peak<T>& peak : source->peaks) places.push_back(peak.x[k]);
  append_hills<Domain>(source, term.log_height, {source->box.side(k), log, end}, places, options,
                       terms);
}

}  // namespace possibility::detail
