#pragma once

#include <possibility/simd/walk.hpp>

namespace possibility::simd {

/// Sums of many steps for each row of a tile. Steps are added plainly within a block, and the
/// blocks with Kahan's compensation, so that the error does not grow with the number of classes.
template <KernelScalar T, Direction D, std::size_t N>
class RowSums {
 public:
  std::array<PerRow<T>, N> totals;

  [[gnu::flatten]] void add(Index row, bool first_block, const Packs<T, N>& block) {
    unrolled<N>([&](auto n) {
      if constexpr (D == Direction::along) {
        const T term = sum_lanes(block[n]);
        if (first_block) {
          totals[n][row] = term;
          lost_[n][row] = 0;
        } else {
          compensate(totals[n][row], lost_[n][row], term);
        }
      } else {
        Pack<T> total = block[n], lost(T(0));
        if (!first_block) {
          total = load(&totals[n][row]);
          lost = load(&lost_[n][row]);
          compensate(total, lost, block[n]);
        }
        store(&totals[n][row], total);
        store(&lost_[n][row], lost);
      }
    });
  }

 private:
  // An infinite sum stays infinite.
  static T finite_part(T x) { return std::isfinite(x) ? x : 0; }
  static Pack<T> finite_part(Pack<T> x) { return select(is_finite(x), x, Pack<T>(T(0))); }

  template <class Number>
  static void compensate(Number& total, Number& lost, Number term) {
    term += lost;
    const Number sum = total + term;
    lost = finite_part(term - (sum - total));
    total = sum;
  }

  std::array<PerRow<T>, N> lost_;
};

}  // namespace possibility::simd
