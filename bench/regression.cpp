// The regression losses with their gradients, in float. Names read LOSS/ROWSxTARGETS for row-major
// matrices, with /by_column after for column-major ones. Items are raw outputs.

#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/loss/squared_error.hpp>

#include "support.hpp"

namespace {

namespace ps = possibility;
using ps::Index;

template <class Matrix, class Loss>
void add_layout(const std::string& name, Index blocks, const char* layout, Loss loss) {
  for (const auto& shape : {std::pair{32, 1}, {1024, 1}, {65536, 1}, {4096, 3}, {4096, 16}}) {
    const Index rows = shape.first, width = shape.second, cols = blocks * width;
    bench::add(name + '/' + bench::shape(rows, width) + layout, 1, rows * cols, [=] {
      const auto draws = bench::normal<Matrix>(rows, cols + width);
      return [loss, outputs = Matrix(draws.leftCols(cols)),
              targets = Matrix(draws.rightCols(width)), gradient = Matrix(rows, cols)]() mutable {
        benchmark::DoNotOptimize(loss(outputs, targets, gradient).value);
      };
    });
  }
}

template <class Loss>
void add(const std::string& name, Index blocks, Loss loss) {
  add_layout<ps::RowMatrix<float>>(name, blocks, "", loss);
  add_layout<Eigen::MatrixXf>(name, blocks, "/by_column", loss);
}

[[maybe_unused]] const bool registered = [] {
  add("evidential", 4, [](auto&... matrices) { return ps::evidential_loss(matrices...); });
  add("possibilistic", 4, [](auto&... matrices) { return ps::possibilistic_loss(matrices...); });
  add("gaussian", 2, [](auto&... matrices) { return ps::gaussian_loss(matrices...); });
  add("squared_error", 1, [](auto&... matrices) { return ps::squared_error_loss(matrices...); });
  return true;
}();

}  // namespace
