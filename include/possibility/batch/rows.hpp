#pragma once

// What the batched families share. Vector code takes ordinary rows, and marks any other with NaN;
// the family's own scalar code then gives that row its value or its error. So the two agree at
// every edge, and checking costs no second pass.

#include <possibility/detail/overlap.hpp>
#include <possibility/simd/deficit.hpp>
#include <possibility/simd/streams.hpp>
#include <possibility/simd/walk.hpp>

#include <atomic>

namespace possibility {

/// The parameters of many functions of one `Family`, a function to a row: alpha for a `Dirichlet`,
/// and gamma, nu, alpha, beta for a `NormalInverseGamma`. It borrows the matrix.
template <class Family, Lifetime L = Lifetime::stored>
struct Rows {
  using Scalar = typename Family::Scalar;
  static constexpr Lifetime lifetime = L;
  Borrowed<MatrixView<const Scalar>, L> parameters;
};

namespace detail {

/// The rows of a matrix that is forwarded as `Source`. Those of a temporary last for one call.
template <class Family, class Source>
using RowsOf = Rows<Family, MayDangle<Source> ? Lifetime::call : Lifetime::stored>;

/// For the type that a forwarding reference deduces for a function, or for rows of functions.
template <class F>
using ScalarOf = typename std::remove_cvref_t<F>::Scalar;

template <class F>
concept MayHaveExpired = std::is_lvalue_reference_v<F> &&
    (std::remove_cvref_t<F>::lifetime == Lifetime::call);

template <class... Arguments>
constexpr void check_not_dangling() {
  static_assert(!(... || MayHaveExpired<Arguments>),
                "these rows are stored, and borrow their matrix: make them from a variable, not a "
                "temporary. Give a block a name first: auto block = matrix.topRows(n);");
}

template <KernelScalar T>
simd::Pack<T> valid_or_nan(simd::Mask<T> valid, simd::Pack<T> value) {
  return simd::select(valid, value, simd::Pack<T>(std::numeric_limits<T>::quiet_NaN()));
}

/// Two matrices, whose rows are paired, and a result for each pair. A single row pairs with all.
template <KernelScalar T>
class PairedRows {
 public:
  using View = MatrixView<const T>;
  using Kernel = void (*)(View, View, T*);
  using Exact = T (*)(const Vector<T>&, const Vector<T>&);

  PairedRows(const char* where, View first, View second, VectorView<T> out)
      : where_(where), first_(repeated(first, out)), second_(repeated(second, out)), out_(out) {
    if (first_.rows() != out.size() || second_.rows() != out.size()) {
      bad_shape(where, "the arguments have ", first.rows(), " and ", second.rows(),
                " rows; expected 1 or ", out.size(), ", the size of out");
    }
    check_apart(where, {{"out", out}}, {{"the first argument", first}, {"the second", second}});
  }

  /// `kernel(first, second, results)` takes a tile of each matrix, and writes whole packs.
  /// `exact(first, second)` takes a row of each, where the kernel gave NaN. There are no weights
  /// and no reduction, so the tiles go straight to the threads.
  void run(Index tile_rows, Kernel kernel, Exact exact) const {
    const Index rows = out_.size(), tiles = simd::divide_up(rows, tile_rows);
    const Index parts = simd::threads_for_stream(rows * first_.cols(), simd::available_threads());
    std::atomic<bool> marked = false;
    simd::parallel_for(parts, parts, [&](Index part, int /*worker*/) {
      const simd::Range range = simd::share(tiles, part, parts);
      for (Index tile = range.first; tile < range.first + range.count; ++tile) {
        const Index row = tile * tile_rows;
        if (!run_tile(row, std::min(tile_rows, rows - row), kernel)) marked = true;
      }
    });
    if (!marked) return;
    for (Index i = 0; i < rows; ++i) {
      if (std::isnan(out_[i])) compute_exactly(i, exact);
    }
  }

 private:
  static View repeated(View m, VectorView<T> out) {
    return m.rows() == 1 ? View(m.data(), out.size(), m.cols(), 0, m.colStride()) : m;
  }

  static Vector<T> row_of(View m, Index row) {
    return Vector<T>::NullaryExpr(m.cols(), [&](Index k) { return m(row, k); });
  }

  /// False if any result is NaN.
  bool run_tile(Index row, Index count, Kernel kernel) const {
    simd::PerRow<T> buffer;
    const bool direct = out_.innerStride() == 1 && count % simd::lanes<T> == 0;
    T* results = direct ? &out_[row] : buffer.data();
    kernel(first_.middle_rows(row, count), second_.middle_rows(row, count), results);
    if (!direct) simd::write_rows(buffer, row, count, out_);
    // The results have one sign, so only a NaN among them makes their sum NaN.
    simd::Pack<T> sum(T(0));
    for (Index i = 0; i < count; i += simd::lanes<T>) sum += simd::load(results + i, count - i);
    return !std::isnan(simd::sum_lanes(sum));
  }

  void compute_exactly(Index row, Exact exact) const {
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
