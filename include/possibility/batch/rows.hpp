#pragma once

// What the batched families share. Vector code takes ordinary rows, and marks any other with NaN;
// the family's own scalar code then gives that row its value or its error. So the two agree at
// every edge, and checking costs no second pass.

#include <possibility/detail/check.hpp>
#include <possibility/simd/deficit.hpp>
#include <possibility/simd/walk.hpp>

namespace possibility {

/// The parameters of many functions of one `Family`, a function to a row: alpha for a `Dirichlet`,
/// and gamma, nu, alpha, beta for a `NormalInverseGamma`. It borrows the matrix.
template <class Family>
struct Rows {
  using Scalar = typename Family::Scalar;
  MatrixView<const Scalar> parameters;
};

namespace detail {

template <KernelScalar T>
simd::Pack<T> valid_or_nan(simd::Mask<T> valid, simd::Pack<T> value) {
  return simd::select(valid, value, simd::Pack<T>(std::numeric_limits<T>::quiet_NaN()));
}

/// Two matrices, whose rows are paired, and a result for each pair. A single row pairs with all.
template <KernelScalar T>
class PairedRows {
 public:
  using View = MatrixView<const T>;

  PairedRows(const char* where, View first, View second, VectorView<T> out)
      : where_(where), first_(repeated(first, out)), second_(repeated(second, out)), out_(out) {
    if (first_.rows() != out.size() || second_.rows() != out.size()) {
      bad_shape(where, "the arguments have ", first.rows(), " and ", second.rows(),
                " rows; expected 1 or ", out.size(), ", the size of out");
    }
  }

  /// `kernel(first, second, results)` takes a tile of each matrix. `exact(first, second)` takes a
  /// row of each, where the kernel gave NaN.
  void run(Index tile_rows, FunctionRef<void(View, View, simd::PerRow<T>&)> kernel,
           FunctionRef<T(const Vector<T>&, const Vector<T>&)> exact) const {
    const simd::RowJob<T> job{.rows = out_.size(), .tile_rows = tile_rows, .work_per_row = first_.cols()};
    const auto totals = simd::drive_rows<T, 1>(job, [&](simd::Tile<T, 1>& tile) {
      simd::PerRow<T>& results = tile.results[0];
      kernel(first_.middle_rows(tile.first, tile.count), second_.middle_rows(tile.first, tile.count), results);
      // An infinite value is an answer here, so the driver sees only whether each is NaN.
      for (Index i = 0; i < tile.count; i += simd::lanes<T>) {
        const simd::Pack<T> value = simd::load(&results[i], tile.count - i);
        simd::store(&out_[tile.first + i], value, tile.count - i, out_.innerStride());
        simd::store(&results[i], simd::at_most(simd::abs(value), simd::Pack<T>(T(0))));
      }
    });
    for (Index i = totals.failed_row; i >= 0 && i < out_.size(); ++i) {
      if (std::isnan(out_[i])) settle(i, exact);
    }
  }

 private:
  static View repeated(View m, VectorView<T> out) {
    return m.rows() == 1 ? View(m.data(), out.size(), m.cols(), 0, m.colStride()) : m;
  }

  static Vector<T> row_of(View m, Index row) {
    return Vector<T>::NullaryExpr(m.cols(), [&](Index k) { return m(row, k); });
  }

  void settle(Index row, FunctionRef<T(const Vector<T>&, const Vector<T>&)> exact) const {
    try {
      out_[row] = exact(row_of(first_, row), row_of(second_, row));
    } catch (const std::domain_error& error) {
      bad_value(where_, "in row ", row, ", ", error.what());
    }
  }

  const char* where_;
  View first_;
  View second_;
  VectorView<T> out_;
};

}  // namespace detail
}  // namespace possibility
