#pragma once

// Any function of one variable as a maximum of unimodal terms. Cuts, interval events and arithmetic
// are defined on one such hill, and carried over to the maximum.

#include <possibility/custom.hpp>
#include <possibility/search/hills.hpp>
#include <possibility/search/preimage.hpp>

namespace possibility::detail {

template <Real T>
using ScalarTerm = Term<Interval<T>>;

/// The widths of a source at its peak, which say where to look for the peaks of what is made of it.
template <class Domain, class T = typename Domain::Scalar>
Vector<T> widths_of(const Source<Domain>& source) {
  Evaluator<T> f(source.objective, source.box, {});
  return widths_at(f, f.at(source.peaks.front().x));
}

/// The log of the supremum of a source where a `map` of its coordinates is in `target`, as a bare
/// number. A search that is cut short is an error, unless the possibility underflows anyway.
template <class Domain, class T = typename Domain::Scalar>
T log_supremum_in(const char* where, const Source<Domain>& source, const VectorMap<T>& map,
                  const Box<T>& target, Faces faces, const SearchOptions& options) {
  const auto found =
      search_preimage(source.objective, source.box, source.peaks, map, target, faces, options);
  const T value = std::min(found.lower_bound + source.offset, T(0));
  if (found.status == SearchStatus::out_of_budget && std::exp(value) > 0)
    out_of_evaluations(where, options);
  return value;
}

/// The part of `term` that is over a hill of its source.
template <std::floating_point T>
ScalarTerm<T> part_over(const Hill<T>& hill, const ScalarTerm<T>& term, T offset) {
  return {
      hill.span, term.log, hill.peak.x[0], hill.peak.value + offset, true, term.domain_is_support};
}

/// Calls `visit` with each hill of f. A term that is not known to be unimodal is searched.
template <ScalarFunction F, class Visit, class T = typename F::Scalar>
void for_each_hill(const char* where, const F& f, const Visit& visit) {
  const Custom<Interval<T>> whole(f);
  for (const ScalarTerm<T>& term : whole.terms()) {
    if (term.unimodal) {
      visit(term);
    } else if constexpr (std::floating_point<T>) {
      const Source<Interval<T>> source = source_of(term);
      Evaluator<T> evaluator(source.objective, source.box, {});
      for (const Hill<T>& hill : find_hills(evaluator, source.peaks)) {
        ScalarTerm<T> part = part_over(hill, term, source.offset);
        // The stated mode may be known to a few digits only.
        if (part.domain.contains(term.peak)) part.log_height = term.log_height;
        part.log_height = std::min(part.log_height, term.log_height);
        visit(part);
      }
    } else {
      check_unimodal(where, whole);
    }
  }
}

}  // namespace possibility::detail
