#pragma once

// How well a score ranks positives above negatives. Equal scores form one threshold, as in
// scikit-learn. A larger score must mean "more likely positive": negate an uncertainty to rank
// correct or in-distribution samples as the positives.

#include <possibility/detail/check.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace possibility {
namespace detail {

/// An integer that falls as x rises; 0 and -0 get the same.
template <std::floating_point T>
auto descending_key(T x) {
  using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const auto bits = std::bit_cast<Key>(x + T(0));
  return static_cast<Key>(bits ^ (((bits >> (8 * sizeof(Key) - 1)) - 1) >> 1));
}

/// A radix sort, which on a million keys is several times as fast as comparing them.
template <class Key>
void sort_keys(Key* keys, std::size_t size) {
  constexpr std::size_t bits = 11, buckets = 1 << bits;
  if (size < buckets / 4) return std::sort(keys, keys + size);
  std::vector<Key> spare(size);
  Key* from = keys;
  Key* to = spare.data();
  for (std::size_t shift = 0; shift < 8 * sizeof(Key); shift += bits) {
    const auto digit = [shift](Key key) { return (key >> shift) % buckets; };
    std::array<std::size_t, buckets> next{};
    for (std::size_t i = 0; i < size; ++i) ++next[digit(from[i])];
    if (next[digit(from[0])] == size) continue;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (std::size_t i = 0; i < size; ++i) to[next[digit(from[i])]++] = from[i];
    std::swap(from, to);
  }
  if (from != keys) std::copy_n(from, size, keys);
}

/// The positives that share one score, and where they rank.
struct Threshold {
  double positives;
  double positives_reached;  ///< with at least this score
  double negatives_above;
  double negatives_reached;
};

/// Calls `visit` for each distinct score of a positive, best first. Returns the numbers of
/// positives and negatives.
template <class Scores, class Flags, class Visit>
std::array<double, 2> for_each_threshold(const char* where, const Eigen::DenseBase<Scores>& scores,
                                         const Eigen::DenseBase<Flags>& is_positive,
                                         const Visit& visit) {
  using T = std::conditional_t<std::same_as<typename Scores::Scalar, float>, float, double>;
  check_size(where, "is_positive", is_positive.size(), scores.size());
  std::vector<decltype(descending_key(T{}))> keys(scores.size());
  std::size_t positives = 0, back = keys.size();
  for (Index i = 0; i < scores.size(); ++i) {
    const auto score = static_cast<T>(scores[i]);
    const auto flag = static_cast<double>(is_positive[i]);
    if (std::isnan(score)) bad_value(where, "scores[", i, "] is nan; expected a number");
    if (!(flag * flag == flag && flag < 2))
      bad_value(where, "is_positive[", i, "] is ", flag, "; expected 0 or 1");
    // Written to both free ends, so that no branch depends on the flag.
    keys[positives] = keys[back - 1] = descending_key(score);
    positives += static_cast<std::size_t>(flag);
    back -= 1 - static_cast<std::size_t>(flag);
  }
  if (positives == 0) bad_value(where, "no sample is positive; expected at least one");
  sort_keys(keys.data(), positives);
  sort_keys(keys.data() + positives, keys.size() - positives);
  for (std::size_t first = 0, end = 0, negative = positives; first < positives; first = end) {
    while (end < positives && keys[end] == keys[first]) ++end;
    while (negative < keys.size() && keys[negative] < keys[first]) ++negative;
    const std::size_t above = negative;
    while (negative < keys.size() && keys[negative] == keys[first]) ++negative;
    visit(Threshold{static_cast<double>(end - first), static_cast<double>(end),
                    static_cast<double>(above - positives),
                    static_cast<double>(negative - positives)});
  }
  return {static_cast<double>(positives), static_cast<double>(keys.size() - positives)};
}

}  // namespace detail

/// The area under the precision-recall steps (AUPR), from 0 to 1. The positive class is the
/// samples where `is_positive` is true or 1. Throws `std::domain_error` for a NaN or no positives.
template <class Scores, class Flags>
double average_precision(const Eigen::DenseBase<Scores>& scores,
                         const Eigen::DenseBase<Flags>& is_positive) {
  double sum = 0;
  const auto counts = detail::for_each_threshold(
      "average_precision", scores, is_positive, [&](const detail::Threshold& t) {
        sum += t.positives * t.positives_reached / (t.positives_reached + t.negatives_reached);
      });
  return sum / counts[0];
}

/// The area under the ROC curve: the chance that a positive outscores a negative, with a tie
/// counting half. It needs a negative as well.
template <class Scores, class Flags>
double auroc(const Eigen::DenseBase<Scores>& scores, const Eigen::DenseBase<Flags>& is_positive) {
  double lost = 0;
  const auto counts =
      detail::for_each_threshold("auroc", scores, is_positive, [&](const detail::Threshold& t) {
        lost += t.positives * (t.negatives_above + t.negatives_reached) / 2;
      });
  if (counts[1] == 0) detail::bad_value("auroc", "no sample is negative; expected at least one");
  return 1 - lost / (counts[0] * counts[1]);
}

/// The share of negatives that pass the highest threshold which `true_positive_rate` of the
/// positives pass. It needs a negative as well.
template <class Scores, class Flags>
double fpr_at_tpr(const Eigen::DenseBase<Scores>& scores,
                  const Eigen::DenseBase<Flags>& is_positive, double true_positive_rate = 0.95) {
  constexpr const char* where = "fpr_at_tpr";
  detail::check_unit_interval(where, "true_positive_rate", true_positive_rate);
  const auto positives = static_cast<double>(is_positive.count());
  double passed = 0;
  const auto counts =
      detail::for_each_threshold(where, scores, is_positive, [&](const detail::Threshold& t) {
        const double above = t.positives_reached - t.positives;
        if (above / positives < true_positive_rate) passed = t.negatives_reached;
      });
  if (counts[1] == 0) detail::bad_value(where, "no sample is negative; expected at least one");
  return passed / counts[1];
}

}  // namespace possibility
