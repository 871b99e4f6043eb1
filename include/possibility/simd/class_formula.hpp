#pragma once

// What a formula over a row's classes supplies to class_sweeps.hpp. It sees only packs:
//
//   Pack        start(Pack z)                the costly part of one class, in two halves;
//   Packs<T, 2> element(Pack z, Pack start)  it is kept between the sweeps
//   Packs<T, 2> restore(Pack first)          what `slope` needs of an element, from its first half
//   Packs<T, A> tally(element)               summed over the row
//   RowOutcome  row(sums, Anchored or the targets' sum, scale)
//   Pack        slope(shared, element)                  with `Anchor::label` or `Anchor::peak`
//   ClassShare  slope(shared, element, SoftTarget, z)   with `Anchor::soft`
//
// and its `anchor` says which class or target the row is measured against. With `centred`, the
// row's largest logit is subtracted first.

#include <possibility/simd/pack.hpp>

namespace possibility::simd {

enum class Anchor {
  /// The labelled class is left out of the sums: `row` gets it apart, and gives its gradient.
  label,
  /// Likewise, for the first class with the largest logit.
  peak,
  /// Every class has a target; `row` gets their sum.
  soft,
};

template <class T, std::size_t Shared, std::size_t Results>
struct RowOutcome {
  Packs<T, Shared> shared;    ///< handed to `slope`
  Packs<T, Results> results;  ///< the first is the loss
  Pack<T> anchor_slope = Pack<T>(T(0));
};

template <class T>
struct Anchored {
  Packs<T, 2> element;
  Pack<T> logit;
};

template <class T>
struct SoftTarget {
  Pack<T> y;
  Pack<T> complement;  ///< 1 - y, accurate under smoothing too
};

template <class T, std::size_t Results>
struct ClassShare {
  Pack<T> slope;
  Packs<T, Results> results;  ///< added to the row's
};

}  // namespace possibility::simd
