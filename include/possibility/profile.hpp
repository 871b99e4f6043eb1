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

/// The hill that peak i of a source gives to a number. `end(level, sign)` is the end of its cut at
/// a level of the objective, upwards for a sign of 1 and downwards for -1.
template <class Domain, class End, class T = typename Domain::Scalar>
ScalarTerm<T> hill_of_peak(const Source<Domain>& source, std::size_t i, T log_height,
                           const Interval<T>& range, T place, const End& end) {
  const T top = source.peaks[i].value, height = log_height + (top - source.peaks.front().value);
  const auto cut = [=](T log_level, auto /*operands*/) {
    if (!is_finite(log_level)) return range;
    const T level = top + (log_level - height);
    return Interval<T>{std::min(place, end(level, T(-1))), std::max(place, end(level, T(1)))};
  };
  return {range, {}, place, height, true, false, {cut, height}};
}

/// The end of the cut of any function of a source's coordinates, over the points that are nearer to
/// peak i than to another in the cut. That keeps the gaps between the peaks' parts.
template <class Domain, class T = typename Domain::Scalar>
T end_of_cut(const Source<Domain>& source, std::size_t i, T level, T sign,
             std::type_identity_t<FunctionRef<T(const Vector<T>&)>> number,
             const SearchOptions& options) {
  Evaluator<T> f(source.objective, source.box, options);
  Peak<T> peak = source.peaks[i];
  peak.frame = widths_along(f, peak, peak.frame);
  const Vector<T> widths = source.peaks.front().frame.rowwise().norm();
  const Objective<T> own_part{[&](const Vector<T>& u) {
    const auto distance = [&](const Peak<T>& to) {
      return (u - to.x).cwiseQuotient(widths).squaredNorm();
    };
    for (std::size_t j = 0; j < source.peaks.size() && source.peaks[j].value >= level; ++j) {
      if (j != i && distance(source.peaks[j]) < distance(peak)) return -infinity<T>();
    }
    return source.objective.value(u);
  }};
  const auto signed_number = [&](const Vector<T>& u) { return sign * number(u); };
  return sign * greatest_in_cut<T>(own_part, source.box, peak, level, signed_number, options);
}

/// The log of the image of a source at one point, as a bare number.
template <class Domain, class T = typename Domain::Scalar>
T log_of_image(const Source<Domain>& source, const MapOn<Domain>& map, const Vector<T>& y,
               const SearchOptions& options) {
  if (!y.allFinite()) return -infinity<T>();
  const VectorMap<T> composed = [&](const Vector<T>& u) { return map(source.point(u)); };
  return log_supremum_in<Domain>("image", source, composed, {y, y}, Faces::included, options);
}

/// Makes `hill` the image of a source, so that its values, its events and further images of it each
/// take one search of that.
template <class Domain, class T = typename Domain::Scalar>
ScalarTerm<T> as_image_of(const std::shared_ptr<const Source<Domain>>& source,
                          const MapOn<Domain>& map, const SearchOptions& options,
                          ScalarTerm<T> hill) {
  hill.log = [source, map, options](T y) {
    return log_of_image(*source, map, Chart<Interval<T>>::coordinates(y), options);
  };
  const auto number = [source, map](const Vector<T>& u) { return map(source->point(u))[0]; };
  hill.source = shared(
      Source<Interval<T>>{source->box, source->objective, source->offset, source->peaks, number});
  return hill;
}

/// A term without the points where `map` is NaN, for a map that is NaN at its peak.
template <class Domain, class T = typename Domain::Scalar>
Term<Domain> where_defined(Term<Domain> term, const MapOn<Domain>& map,
                           const SearchOptions& options) {
  const auto whole = shared(source_of(term));
  Source<Domain> source = *whole;
  source.objective = {[whole, map](const Vector<T>& u) {
    return map(whole->point(u)).hasNaN() ? -infinity<T>() : whole->objective.value(u);
  }};
  Evaluator<T> f(source.objective, source.box, options);
  source.peaks = find_peaks<T>(f, {{whole->peaks.front().x}},
                               {.widths = widths_of(*whole), .persistent = true});
  const T height = source.peaks.front().value + source.offset;
  if (!is_finite(height))
    bad_value("image", "the map is nan at every point tried; expected numbers");
  if (height < term.log_height - f.visible(source.peaks.front())) term.log_height = height;
  term.source = shared(std::move(source));
  return term;
}

/// The image of a term under a map to numbers, with a hill for each of its peaks.
template <class Domain, class T = typename Domain::Scalar>
void append_image(const Term<Domain>& given, const MapOn<Domain>& map, const SearchOptions& options,
                  Terms<Interval<T>>& terms) {
  const T top = map(given.peak)[0];
  if constexpr (Real<typename Domain::Point>) {
    if (!std::isnan(top)) {
      // The cuts of the argument are known, so the image's are plain ranges.
      const Formula<T> formula{[map](const Vector<T>& x) { return map(x[0])[0]; }};
      ScalarTerm<T> hill =
          hill_with(ranges<T>("image", formula, {{cuts_of(given)}}, options).front());
      hill.peak = top;
      return terms.push_back(
          as_image_of<Domain>(shared(source_of(given)), map, options, std::move(hill)));
    }
  }
  const Term<Domain> term = std::isnan(top) ? where_defined(given, map, options) : given;
  const auto source = measured_source(term, options);
  const auto number = [source, map](const Vector<T>& u) { return map(source->point(u))[0]; };
  for (std::size_t i = 0; i < source->peaks.size(); ++i) {
    const T place = number(source->peaks[i].x);
    if (std::isnan(place)) continue;
    const auto end = [=](T level, T sign) {
      return end_of_cut<Domain>(*source, i, level, sign, number, options);
    };
    Source<Domain> part = *source;
    part.peaks = {source->peaks[i]};
    terms.push_back(
        as_image_of<Domain>(shared(std::move(part)), map, options,
                            hill_of_peak(*source, i, term.log_height, Interval<T>{}, place, end)));
  }
}

/// The marginal of coordinate k of a box, by following the ridges of a term on that box itself.
template <class Domain, class T = typename Domain::Scalar>
void append_marginal(const Term<Domain>& term, Index k, const SearchOptions& options,
                     Terms<Interval<T>>& terms) {
  const auto source = measured_source(term, options);
  for (std::size_t i = 0; i < source->peaks.size(); ++i) {
    const auto ridge = [=] {
      return Ridge<T>(source->objective, source->box, source->peaks[i], k, options);
    };
    const auto end = [=](T level, T sign) {
      if (const std::optional<T> found = ridge().end(level, sign)) return *found;
      return end_of_cut<Domain>(
          *source, i, level, sign, [k](const Vector<T>& u) { return u[k]; }, options);
    };
    terms.push_back(
        hill_of_peak(*source, i, term.log_height, source->box.side(k), source->peaks[i].x[k], end));
    terms.back().log = [ridge, offset = source->offset](T y) {
      return ridge().value(std::clamp(y, -Evaluator<T>::far, Evaluator<T>::far)) + offset;
    };
  }
}

}  // namespace possibility::detail
