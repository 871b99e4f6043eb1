#pragma once

#include <possibility/core/view.hpp>

#include "testing.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace testing {

/// A misaligned matrix with gaps, inside a buffer of NaN that shows any stray read or write.
template <class T>
struct Guarded {
  std::vector<T> buffer;
  ps::MatrixView<T> view;

  Guarded(const ps::RowMatrix<T>& values, int layout) {
    const Index n = values.rows(), k = values.cols();
    const std::array<std::array<Index, 2>, 5> strides{
        {{k, 1}, {1, n}, {k + 3, 1}, {1, n + 1}, {2 * k + 1, 2}}};
    const auto [row_stride, col_stride] = strides[layout];
    buffer.assign(n * row_stride + k * col_stride + 2, static_cast<T>(not_a_number));
    view = {buffer.data() + 1, n, k, row_stride, col_stride};
    for (Index i = 0; i < n * k; ++i) view(i / k, i % k) = values(i / k, i % k);
  }

  [[nodiscard]] bool intact() const {
    return std::count_if(buffer.begin(), buffer.end(), [](T x) { return !std::isnan(x); }) ==
           view.rows() * view.cols();
  }
};

}  // namespace testing
