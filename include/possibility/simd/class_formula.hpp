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

template <class F, class T>
using TallyOf = decltype(std::declval<const F&>().tally(Packs<T, 2>{}));

template <class F, class T>
using OutcomeOf = decltype(std::declval<const F&>().row(
    TallyOf<F, T>{}, std::conditional_t<F::anchor == Anchor::soft, Pack<T>, Anchored<T>>{},
    Pack<T>{}));

template <class Given, class T>
concept SomePacks = std::same_as<Given, Packs<T, std::tuple_size_v<Given>>>;

template <class F, class T>
concept HasAnchoredSlope = requires(const F& f, Pack<T> z, OutcomeOf<F, T> outcome,
                                    Packs<T, 2> element) {
  { f.restore(z) } -> std::same_as<Packs<T, 2>>;
  { f.slope(outcome.shared, element) } -> std::same_as<Pack<T>>;
};

template <class F, class T>
concept HasSoftSlope = requires(const F& f, Pack<T> z, OutcomeOf<F, T> outcome, Packs<T, 2> element,
                                SoftTarget<T> target) {
  {
    f.slope(outcome.shared, element, target, z)
    } -> std::same_as<ClassShare<T, std::tuple_size_v<decltype(outcome.results)>>>;
};

/// The list at the top of this file, for the compiler to check.
template <class F, class T>
concept ClassFormula = std::copy_constructible<F> &&
    requires(const F& f, Pack<T> z, Packs<T, 2> element) {
  { F::anchor } -> std::convertible_to<Anchor>;
  { F::centred } -> std::convertible_to<bool>;
  { f.start(z) } -> std::same_as<Pack<T>>;
  { f.element(z, z) } -> std::same_as<Packs<T, 2>>;
  { f.tally(element) } -> SomePacks<T>;
  std::declval<OutcomeOf<F, T>>().results;
} &&((F::anchor == Anchor::soft && HasSoftSlope<F, T>) ||
     (F::anchor != Anchor::soft && HasAnchoredSlope<F, T>));

}  // namespace possibility::simd
