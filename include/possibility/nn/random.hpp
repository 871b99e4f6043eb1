#pragma once

#include <possibility/detail/check.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace possibility::nn {

using Random = std::mt19937_64;

/// A seed for the `index`th use of `seed` (SplitMix64). Every epoch, step and layer draws from a
/// generator of its own, so a resumed run has no generator state to restore.
inline std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// 0, ..., rows - 1 in a seeded order.
inline std::vector<Index> shuffled(Index rows, std::uint64_t seed) {
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), Random(seed));
  return order;
}

struct Split {
  std::vector<Index> training;
  std::vector<Index> held_out;
};

/// Holds out a seeded `fraction` of the rows, rounded to the nearest count.
inline Split split(Index rows, double fraction, std::uint64_t seed) {
  detail::check_at_least("split", "the number of rows", rows, 0);
  detail::check_unit_interval("split", "fraction", fraction);
  const std::vector<Index> order = shuffled(rows, seed);
  const auto cut = order.begin() + std::llround(fraction * static_cast<double>(rows));
  return {{cut, order.end()}, {order.begin(), cut}};
}

/// A copy of the given rows.
template <class Derived>
typename Derived::PlainObject take_rows(const Eigen::DenseBase<Derived>& matrix,
                                        const std::vector<Index>& rows) {
  typename Derived::PlainObject taken;
  taken.resize(static_cast<Index>(rows.size()), matrix.cols());
  for (Index i = 0; i < taken.rows(); ++i) {
    if (rows[i] < 0 || rows[i] >= matrix.rows()) {
      detail::bad_shape("take_rows", "rows[", i, "] is ", rows[i], "; expected 0 to ",
                        matrix.rows() - 1);
    }
    taken.row(i) = matrix.row(rows[i]);
  }
  return taken;
}

}  // namespace possibility::nn
