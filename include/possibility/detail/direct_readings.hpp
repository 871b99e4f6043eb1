#pragma once

#include <possibility/detail/spread.hpp>

namespace possibility::detail {

/// The readings y_i = h x_k + v_i that involve one coordinate, and are sharper than the prior.
///
/// Given y_i, x_k varies as -v_i / h does. Taking x_k from the noise keeps the digits that
/// subtracting from the prior would lose, so a sharply read coordinate has accurate correlations
/// however vague it was.
template <int Rows, int Size>
struct DirectReadings {
  static constexpr Index none = -1;
  Vector<Index, Size> sharpest;    ///< for each coordinate, its sharpest direct reading
  Vector<Index, Rows> coordinate;  ///< for each reading, the only coordinate that it involves
  Vector<Index, Rows> earlier;     ///< for each reading, the sharpest of that coordinate before it

  template <Real T>
  DirectReadings(const Spread<T, Size>& x, const Matrix<T, Rows, Size>& h,
                 const Spread<T, Rows>& noise)
      : sharpest(Vector<Index, Size>::Constant(h.cols(), none)),
        coordinate(Vector<Index, Rows>::Constant(h.rows(), none)),
        earlier(coordinate) {
    // Under autodiff, an entry of H that is 0 may still have a derivative.
    for (Index i = 0; std::floating_point<T> && i < h.rows(); ++i) {
      if ((h.row(i).array() != T(0)).count() != 1) continue;
      Index& k = coordinate[i];
      for (k = 0; h(i, k) == T(0);) ++k;
      const auto variance_from = [&](Index reading) -> T {
        if (reading == none) return x.variance(k);
        return noise.variance(reading) / h(reading, k) / h(reading, k);
      };
      earlier[i] = sharpest[k];
      if (variance_from(i) < variance_from(sharpest[k])) sharpest[k] = i;
    }
  }

  /// The multiple of its earlier reading that reading i is, but for their noise.
  template <Real Result, Real T>
  [[nodiscard]] Result multiple(const Matrix<T, Rows, Size>& h, Index i) const {
    return Result(h(i, coordinate[i])) / h(earlier[i], coordinate[i]);
  }
};

}  // namespace possibility::detail
