#pragma once

// The extension principle: the function of map(x_1, ..., x_n), given a function of each input. Its
// cut is the range of the map over the box of the inputs' cuts. An input that the map uses twice is
// still one unknown, so x - x is 0. Needs Boost.Math (possibility::special).

#include <possibility/arithmetic.hpp>
#include <possibility/enclose.hpp>
#include <possibility/event.hpp>
#include <possibility/search/extent.hpp>

namespace possibility {

/// How the inputs' functions make a joint one. With m the least of their n values, it is:
enum class Joint {
  minimum,        ///< m, for fixed unknowns of which each is known separately
  independent,    ///< 1 - (1 - m)^n, which bounds independent random variables that each bounds
  any_dependence  ///< min(1, n m), which bounds them however they depend on each other
};

struct PropagationOptions {
  Joint joint = Joint::minimum;
  SearchOptions search{};
};

namespace detail {

/// The log of the joint function, from the log of m.
template <std::floating_point T>
T joint_log_level(Joint joint, T inputs, T log_least) {
  if (joint == Joint::minimum) return log_least;
  if (joint == Joint::any_dependence || log_least < std::log(epsilon<T>() / inputs)) {
    return std::min(T(0), log_least + std::log(inputs));
  }
  return std::log(-std::expm1(inputs * std::log1p(-std::exp(log_least))));
}

/// Its inverse: the level at which the inputs are cut.
template <std::floating_point T>
T input_log_level(Joint joint, T inputs, T log_level) {
  if (joint == Joint::minimum) return log_level;
  if (joint == Joint::any_dependence || log_level < std::log(epsilon<T>())) {
    return log_level - std::log(inputs);
  }
  const T log_rest =
      log_level > -1 ? std::log(-std::expm1(log_level)) : std::log1p(-std::exp(log_level));
  return std::log(-std::expm1(log_rest / inputs));
}

/// Bounds on the supremum of `sign` times a map over a box, by interval arithmetic.
template <std::floating_point T>
using Prover =
    std::function<Enclosure<T, Vector<T>>(const Box<T>&, T sign, const EnclosureOptions&)>;

/// A map from a vector of inputs to a number.
template <std::floating_point T>
struct Formula {
  std::function<T(const Vector<T>&)> value;
  Prover<T> prove{};  ///< empty unless the map is generic
};

/// A climb stops short of a limit, such as that of exp at minus infinity, so this tries the ends of
/// the box too.
template <std::floating_point T>
T at_limits(Evaluator<T>& f, Peak<T> peak) {
  for (Index i = 0; i < 2 * f.size() && std::isfinite(peak.value); ++i) {
    Vector<T> x = peak.x;
    x[i / 2] = (i % 2 == 0 ? f.box().lower : f.box().upper)[i / 2];
    keep_higher(peak, f.at(x));
  }
  return peak.value;
}

/// The supremum of `sign` times the map over a box. `typical` is where the inputs are most
/// possible, which guides the search of a box that is unbounded.
///
/// A short proof settles most generic maps, since they are monotone in most inputs. Otherwise it
/// gives the search one more start. A map that shows several peaks may have many, and gets a
/// second, much longer round.
template <std::floating_point T>
T greatest_over(const Formula<T>& map, const Box<T>& box, const Box<T>& typical, T sign,
                SearchOptions options) {
  if (box.lower == box.upper) return sign * map.value(box.lower);
  constexpr Index first_boxes_per_input = 8, few_peaks = 2, second_round = 16;
  const Objective<T> objective{.value = [&](const Vector<T>& x) { return sign * map.value(x); },
                               .scale = 0};
  EnclosureOptions proof{.relative_tolerance = std::pow(static_cast<double>(epsilon<T>()), 0.75),
                         .absolute_tolerance = 0,
                         .max_boxes = first_boxes_per_input * box.size()};
  Exploration<T> exploration;
  if (const Vector<T> widths = typical.upper - typical.lower; widths.allFinite())
    exploration.widths = widths;
  std::vector<Peak<T>> starts{
      {is_finite((box.upper - box.lower).sum()) ? box.centre() : typical.centre()}};
  for (bool last = false;; last = true) {
    if (map.prove && box.centre().allFinite()) {
      const auto bounds = map.prove(box, sign, proof);
      if (bounds.converged() && is_finite(bounds.lower)) return sign * map.value(bounds.point);
      starts.push_back({bounds.point});
    }
    Evaluator<T> f(objective, box, options);
    const std::vector<Peak<T>> peaks = find_peaks(f, starts, exploration);
    Peak<T> peak = peaks.front();
    if (peak.status == SearchStatus::unbounded) return f.inf;
    if (!last) check_budget("propagate", f);
    if (last || std::ssize(peaks) <= few_peaks) return at_limits(f, std::move(peak));
    starts.push_back({peak.x});
    options.samples *= 2 * second_round;
    options.restarts *= second_round;
    proof.max_boxes *= 2 * second_round * second_round;
  }
}

template <std::floating_point T>
Box<T> box_of(std::span<const Interval<T>> sides) {
  Box<T> box = Box<T>::everywhere(std::ssize(sides));
  for (Index k = 0; k < box.size(); ++k) {
    box.lower[k] = sides[static_cast<std::size_t>(k)].lower;
    box.upper[k] = sides[static_cast<std::size_t>(k)].upper;
  }
  return box;
}

/// The cuts of the inputs' hills, at the levels of the joint function.
template <std::floating_point T>
std::vector<HillCuts<T>> under_joint(Joint joint, T count, std::vector<HillCuts<T>> inputs) {
  if (joint == Joint::minimum || count < 2) return inputs;
  for (HillCuts<T>& hills : inputs) {
    for (CutGraph<T>& hill : hills) {
      const auto own_level = [joint, count](T log_level) {
        return input_log_level(joint, count, log_level);
      };
      hill = hill.relevelled(own_level, joint_log_level(joint, count, hill.log_height()));
    }
  }
  return inputs;
}

/// The hills of the map's image, for each choice of the inputs' hills.
template <std::floating_point T>
HillCuts<T> ranges(const char* where, const Formula<T>& map, const std::vector<HillCuts<T>>& inputs,
                   const SearchOptions& options) {
  const auto copy = shared(map);
  return for_each_choice(where, inputs, [&](const HillCuts<T>& chosen, T log_height) {
    std::vector<Interval<T>> sides;
    sides.reserve(chosen.size());
    for (const CutGraph<T>& input : chosen) {
      const Interval<T> support = input(-infinity<T>());
      sides.push_back(is_finite(support.upper - support.lower) ? support
                                                               : input(input.log_height() - 1));
    }
    const auto range = [copy, options, typical = box_of<T>(sides)](T /*log_level*/, auto cuts) {
      const Box<T> box = box_of<T>(cuts);
      return Interval<T>{-greatest_over(*copy, box, typical, T(-1), options),
                         greatest_over(*copy, box, typical, T(1), options)};
    };
    return CutGraph<T>(range, log_height, chosen);
  });
}

/// For a map of a vector. It is proved only if it takes vectors of interval numbers.
template <std::floating_point T, bool Generic, class Map>
Formula<T> formula_of(const Map& map) {
  Formula<T> formula{[map](const Vector<T>& x) { return static_cast<T>(map(x)); }};
  if constexpr (Generic) {
    formula.prove = [map](const Box<T>& box, T sign, const EnclosureOptions& options) {
      const auto objective = [&](const auto& x) {
        const typename std::decay_t<decltype(x)>::Scalar y = map(x);
        return sign > 0 ? y : -y;
      };
      return enclose_supremum(box, objective, options);
    };
  }
  return formula;
}

template <class... Inputs>
struct FirstScalar {};

template <class First, class... Others>
struct FirstScalar<First, Others...> : FirstScalar<Others...> {};

template <ScalarFunction First, class... Others>
struct FirstScalar<First, Others...> {
  using Type = typename First::Scalar;
};

template <class Input>
concept FunctionOrNumber = ScalarFunction<Input> || std::is_arithmetic_v<Input>;

template <class Ignored, class Type>
using Each = Type;

}  // namespace detail

/// The result of `propagate`: a function by its cuts, which remembers how they come about.
template <std::floating_point T>
class Propagated : public NestedCuts<T> {
 public:
  /// For `propagate`. `unknowns` of the inputs are functions, and the others are numbers.
  Propagated(detail::Formula<T> map, std::vector<detail::HillCuts<T>> inputs, Index unknowns,
             const PropagationOptions& options)
      : Propagated(std::move(map),
                   detail::under_joint(options.joint, static_cast<T>(unknowns), std::move(inputs)),
                   options.search) {}

  /// As `enclose_cut`.
  [[nodiscard]] CutEnclosure<T, Vector<T>> enclose(T level, const EnclosureOptions& options) const {
    const T log_level = detail::log_of_level("enclose_cut", level);
    if (!map_.prove) {
      detail::bad_value("enclose_cut",
                        "the map takes only plain numbers; expected a generic lambda");
    }
    std::array<std::optional<Enclosure<T, Vector<T>>>, 2> ends;
    detail::for_each_choice(
        "enclose_cut", inputs_, [&](const detail::HillCuts<T>& chosen, T log_height) {
          if (log_height < log_level) return chosen.front();
          std::vector<Interval<T>> sides;
          for (const auto& cuts : chosen) sides.push_back(cuts(log_level));
          for (const std::size_t end : {0U, 1U}) {
            const auto found =
                map_.prove(detail::box_of<T>(sides), end == 0 ? T(-1) : T(1), options);
            ends[end] = ends[end] ? detail::enclose_higher(*ends[end], found, options) : found;
          }
          return chosen.front();
        });
    return {detail::subtracted_from(0, ends[0].value()), ends[1].value()};
  }

 private:
  Propagated(detail::Formula<T> map, std::vector<detail::HillCuts<T>> inputs,
             const SearchOptions& options)
      : NestedCuts<T>(
            detail::joined_hills("propagate", detail::ranges("propagate", map, inputs, options))),
        map_(std::move(map)),
        inputs_(std::move(inputs)) {}

  detail::Formula<T> map_;
  std::vector<detail::HillCuts<T>> inputs_;
};

/// Proved bounds on the range of a generic map over the inputs' cuts, as those are computed.
template <std::floating_point T>
CutEnclosure<T, Vector<T>> enclose_cut(const Propagated<T>& f,
                                       const typename Propagated<T>::Scalar& level,
                                       const EnclosureOptions& options = {}) {
  return f.enclose(level, options);
}

/// The function of `map(inputs...)`. Each input is a function of one variable, or a number. The
/// map should be continuous; if it jumps, a cut is the hull of the true one. Points where it is NaN
/// are left out. A generic lambda is also called with interval numbers, so it must call functions
/// unqualified, as in `using std::sin; sin(x)`.
template <class Map, detail::FunctionOrNumber... Inputs,
          class T = typename detail::FirstScalar<Inputs...>::Type>
Propagated<T> propagate(const PropagationOptions& options, const Map& map,
                        const Inputs&... inputs) {
  static_assert(std::invocable<const Map&, detail::Each<Inputs, T>...>,
                "propagate needs a map that takes one number for each input");
  const auto of_vector = [copy = detail::shared<std::decay_t<Map>>(map)](const auto& x) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) { return (*copy)(x[K]...); }
    (std::index_sequence_for<Inputs...>{});
  };
  constexpr bool generic = std::invocable<const Map&, detail::Each<Inputs, IntervalNumber<T>>...>;
  return {detail::formula_of<T, generic>(of_vector),
          {detail::hill_cuts<T>("propagate", inputs)...},
          (Index{ScalarFunction<Inputs>} + ...),
          options};
}

/// The same for any number of inputs of one type, and a map of an Eigen vector.
template <class Map, ScalarFunction F, class T = typename F::Scalar>
Propagated<T> propagate(const PropagationOptions& options, const Map& map,
                        const std::vector<F>& inputs) {
  detail::check_at_least("propagate", "the number of inputs", std::ssize(inputs), 1);
  std::vector<detail::HillCuts<T>> cuts;
  cuts.reserve(inputs.size());
  for (const F& input : inputs) cuts.push_back(detail::hill_cuts<T>("propagate", input));
  // Eigen's vectors claim to convert from any other, so only the signature can tell.
  constexpr bool generic = std::is_class_v<Map> && !requires { &Map::operator(); };
  return {detail::formula_of<T, generic, std::decay_t<Map>>(map), std::move(cuts),
          std::ssize(inputs), options};
}

template <class Map, class... Inputs>
auto propagate(Joint joint, const Map& map, const Inputs&... inputs) {
  return propagate(PropagationOptions{.joint = joint}, map, inputs...);
}

template <class Map, class... Inputs>
auto propagate(const Map& map,
               const Inputs&... inputs) requires(!std::same_as<Map, PropagationOptions> &&
                                                 !std::same_as<Map, Joint>) {
  return propagate(PropagationOptions{}, map, inputs...);
}

}  // namespace possibility
