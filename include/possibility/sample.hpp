#pragma once

// A possibility function for the next draw from an unknown distribution, from the ranks of a
// sample.

#include <possibility/piecewise_linear.hpp>

#include <optional>
#include <ranges>

namespace possibility {

template <Real T>
struct SampleOptions {
  /// Without it, the bound on probability holds on average over samples. With it, the bound holds
  /// for every event at once, in this share of samples.
  std::optional<T> confidence{};
  /// Where a draw can lie. A sample alone rules nothing out, so f has level tails up to these ends.
  Interval<T> domain{};
};

/// A staircase that peaks at the median, whose cut at t misses the next draw X with probability at
/// most t. So no event is more probable than it is possible. With r(x) the number of the n values
/// at or below x, or at or above it, whichever is less:
///
///     f(x) = min(1, 2 (r + 1) / (n + 1))     if X and the sample are exchangeable;
///     f(x) = min(1, 2 (r / n + e))           with a `confidence` c, for independent draws.
///
/// The second has the Dvoretzky-Kiefer-Wolfowitz band e = sqrt(log(2 / (1 - c)) / (2 n)) about the
/// empirical distribution function. Both allow ties.
template <std::ranges::input_range Values, class Value = std::ranges::range_value_t<const Values>,
          class T = std::conditional_t<std::integral<Value>, double, Value>>
PiecewiseLinear<T> sample_to_possibility(
    const Values& sample, const SampleOptions<std::type_identity_t<T>>& options = {}) {
  constexpr const char* where = "sample_to_possibility";
  options.domain.check(where);
  std::vector<T> values(std::ranges::begin(sample), std::ranges::end(sample));
  detail::check_at_least(where, "the number of values", std::ssize(values), 1);
  for (const T& value : values) {
    detail::check_finite(where, "a value", value);
    detail::check_between(where, "a value", value, options.domain.lower, options.domain.upper);
  }
  std::sort(values.begin(), values.end());

  const T n = detail::from_count<T>(std::ssize(values));
  T extra(1), total = n + T(1);
  if (const auto& confidence = options.confidence) {
    if (!(*confidence > T(0) && *confidence < T(1))) {
      detail::bad_value(where, "confidence is ", *confidence,
                        "; expected more than 0 and less than 1");
    }
    extra = detail::sqrt_of<T>(n * detail::log_of<T>(T(2) / (T(1) - *confidence)) / T(2));
    total = n;
  }
  const auto degree = [&](Index below, Index above) {
    return std::min<T>(T(1),
                       T(2) * (detail::from_count<T>(std::min(below, above)) + extra) / total);
  };

  std::vector<Knot<T>> knots{{options.domain.lower, degree(0, 0)}};
  for (auto first = values.begin(), last = first; first != values.end(); first = last) {
    last = std::upper_bound(first, values.end(), *first);
    const Index less = first - values.begin(), more = values.end() - last, ties = last - first;
    const T left = degree(less, ties + more), right = degree(less + ties, more);
    const T top = degree(less + ties, ties + more);
    knots.push_back({*first, left});
    if (top > left && top > right) knots.push_back({*first, top});
    if (top > left || top > right) knots.push_back({*first, right});
  }
  knots.push_back({options.domain.upper, degree(0, 0)});
  return PiecewiseLinear<T>(std::move(knots));
}

}  // namespace possibility
