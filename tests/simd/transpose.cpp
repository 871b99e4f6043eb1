#include <possibility/simd/transpose.hpp>

#include "support/testing.hpp"

#include <numeric>
#include <vector>

TEST_CASE_TEMPLATE("groups transpose at every width, and back", T, float, double) {
  constexpr Index w = ps::simd::lanes<T>, groups = 2;
  for (Index width = 1; width <= 4 * w + 1; ++width) {
    std::vector<T> rows(groups * w * width), columns = rows, spare = rows, back = rows,
                                             expected = rows;
    std::iota(rows.begin(), rows.end(), T(0));
    for (Index row = 0; row < groups * w; ++row) {
      for (Index k = 0; k < width; ++k)
        expected[(row / w * width + k) * w + row % w] = rows[row * width + k];
    }
    using ps::simd::Towards;
    ps::simd::transpose_groups(Towards::columns, rows.data(), columns.data(), spare.data(), groups,
                               width);
    ps::simd::transpose_groups(Towards::rows, columns.data(), back.data(), spare.data(), groups,
                               width);
    CHECK(columns == expected);
    CHECK(back == rows);
  }
}
