#pragma once

// The two steps of a square-root filter for the usual case, in which no rank needs deciding. Both
// are sums of multiples of columns, so they run on short vectors with no sum across one.

#include <possibility/detail/direct_readings.hpp>

#include <bit>
#include <optional>

namespace possibility::detail {

/// The least power of two that holds the rows, up to the doubles in the widest register.
constexpr int panel_height(int rows) {
  constexpr int widest = 8;
  if (rows == Eigen::Dynamic || rows > widest) return widest;
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(rows)));
}

/// A matrix that is cut into panels of a few rows, the last padded with zeros. A column of a panel
/// is a `Lane`, which fits in vector registers.
template <Real T, int Rows, int Cols>
class Panels {
 public:
  static constexpr bool has_vectors = std::same_as<T, float> || std::same_as<T, double>;
  static constexpr int height = has_vectors ? panel_height(Rows) : 1;
  using Lane = Vector<T, height>;

  Panels(Index rows, Index cols) : rows_(rows), cols_(cols), lanes_(count() * cols) {}

  [[nodiscard]] Index rows() const { return Rows == Eigen::Dynamic ? rows_ : Rows; }
  [[nodiscard]] Index cols() const { return Cols == Eigen::Dynamic ? cols_ : Cols; }
  [[nodiscard]] Index count() const { return (rows() + height - 1) / height; }
  Lane& lane(Index panel, Index k) { return lanes_[panel * cols() + k]; }
  T& operator()(Index i, Index k) { return lane(i / height, k)[i % height]; }

  /// The part of a column that lies in a panel.
  [[nodiscard]] Lane load(Index panel, const T* column) const {
    const Index first = panel * height;
    if (first + height <= rows()) return Eigen::Map<const Lane>(column + first);
    Lane part = Lane::Zero();
    for (Index i = first; i < rows(); ++i) part[i - first] = column[i];
    return part;
  }

  void store(Index panel, const Lane& part, T* column) const {
    const Index first = panel * height;
    if (first + height <= rows()) {
      Eigen::Map<Lane>(column + first) = part;
    } else {
      for (Index i = first; i < rows(); ++i) column[i] = part[i - first];
    }
  }

  void set_zero() {
    for (Index i = 0; i < count() * cols(); ++i) lanes_[i].setZero();
  }

  /// Sets the columns from `first` on.
  template <int Count>
  [[gnu::always_inline]] void set(Index first, const Matrix<T, Rows, Count>& a) {
    const Index size = a.cols();
    for (Index p = 0; p < count(); ++p) {
#pragma GCC unroll 4
      for (Index k = 0; k < size; ++k) lane(p, first + k) = load(p, &a(0, k));
    }
  }

  /// Sets the first columns to a l, for a unit lower triangle l.
  template <int Size>
  [[gnu::always_inline]] void set_product(const Matrix<T, Rows, Size>& a,
                                          const Matrix<T, Size>& l) {
    const Index size = l.cols();
    set(0, a);
    for (Index p = 0; p < count(); ++p) {
#pragma GCC unroll 4
      for (Index k = 0; k < size; ++k) lane(p, k) += combination(p, k + 1, size, &l(0, k));
    }
  }

  /// The sum of lane(panel, k) weights[k] for k from `first` up to `end`.
  [[gnu::always_inline]] Lane combination(Index panel, Index first, Index end, const T* weights) {
    Lane even = Lane::Zero(), odd = Lane::Zero();  // Two sums halve the wait for each addition.
    Index k = first;
#pragma GCC unroll 4
    for (; k + 1 < end; k += 2) {
      even += lane(panel, k) * weights[k];
      odd += lane(panel, k + 1) * weights[k + 1];
    }
    if (k < end) even += lane(panel, k) * weights[k];
    return even + odd;
  }

 private:
  static constexpr int fixed_count = Rows == Eigen::Dynamic ? Rows : (Rows + height - 1) / height;
  Index rows_;
  Index cols_;
  Buffer<Lane, size_product(fixed_count, Cols)> lanes_;
};

/// The spread of A x + noise, by Thornton's weighted Gram-Schmidt on the rows of [A L, L_noise].
/// No source may be unknown.
template <Real T, int Rows, int Size>
[[gnu::flatten]] void orthogonalise(const Matrix<T, Rows, Size>& a, const Spread<T, Size>& x,
                                    const Spread<T, Rows>& noise, Spread<T, Rows>& result) {
  constexpr int width = size_sum(Size, Rows);
  using Array = Panels<T, Rows, width>;
  using Lane = typename Array::Lane;
  const Index size = x.size(), rows = noise.size();
  Array array(rows, size + rows);
  array.set_product(a, x.basis);
  array.set(size, noise.basis);
  result.basis.setZero(rows, rows);
  result.variances.resize(rows);

  Buffer<T, width> row(size + rows), weighted(size + rows);
#pragma GCC unroll 4
  for (Index j = 0; j < rows; ++j) {
    const Index used = size + j + 1, own = j / Array::height;
#pragma GCC unroll 8
    for (Index k = 0; k < used; ++k) {
      row[k] = array(j, k);
      weighted[k] = row[k] * (k < size ? x.variances[k] : noise.variances[k - size]);
    }
    for (Index p = own; p < array.count(); ++p) {
      Lane slopes = array.combination(p, 0, used, weighted.data());
      if (p == own) result.variances[j] = slopes[j % Array::height];
      if (result.variances[j] < least_variance<T>()) [[unlikely]] {
        result.variances[j] = T(0);
        slopes = Lane::Unit(j % Array::height) * T(p == own ? 1 : 0);
      } else {
        slopes /= result.variances[j];
      }
      // Row j has a slope of exactly 1, so it clears itself, and the result is a triangle.
#pragma GCC unroll 8
      for (Index k = 0; k < used; ++k) array.lane(p, k) -= slopes * row[k];
      array.store(p, slopes, &result.basis(0, j));
    }
  }
}

/// Whether a reading shrinks its own variance by more than `cancellation_ratio`.
template <class Readings, Real T, int Rows, int Size>
bool has_sharp_reading(Readings& readings, const Spread<T, Size>& x, const Spread<T, Rows>& noise) {
  const Index size = x.size();
  for (Index p = 0; p < readings.count(); ++p) {
    typename Readings::Lane excess =
        readings.load(p, noise.variances.data()) * T(-cancellation_ratio);
#pragma GCC unroll 4
    for (Index j = 0; j < size; ++j)
      excess += readings.lane(p, j).cwiseProduct(readings.lane(p, j) * x.variances[j]);
    if (excess.maxCoeff() > T(0)) return true;
  }
  return false;
}

/// Conditions x on H x + noise, one reading at a time, by Bierman's update. The later readings are
/// updated along with x, so their noise may be correlated. No source may be unknown, and none of
/// the noise's exact. `residuals` become those given the earlier readings, which have `variances`.
/// Returns the direct readings, if any reading was sharp.
template <Real T, int Rows, int Size>
[[gnu::flatten]] std::optional<DirectReadings<Rows, Size>> rotate_readings(
    const Matrix<T, Rows, Size>& h, const Spread<T, Rows>& noise, const Vector<T, Rows>& y,
    Vector<T, Size>& mean, Spread<T, Size>& x, Vector<T, Rows>& residuals,
    Vector<T, Rows>& variances) {
  constexpr int width = size_sum(Size, 1);  // The last column is the mean.
  using Readings = Panels<T, Rows, width>;
  using State = Panels<T, Size, width>;
  const Index size = x.size(), rows = noise.size();
  Readings readings(rows, size + 1);
  readings.set_product(h, x.basis);
  readings.set(size, Vector<T, Rows>(-residuals));
  State state(size, size + 1);
  state.set(0, x.basis);
  state.set(size, mean);

  // After a sharp reading, `DirectReadings` needs the noise in terms of the state's sources.
  std::optional<DirectReadings<Rows, Size>> direct;
  if (has_sharp_reading(readings, x, noise)) direct.emplace(x, h, noise);
  const bool has_direct = direct && direct->sharpest.maxCoeff() >= 0;
  Readings noises(has_direct ? rows : 0, size + 1);
  if (has_direct) noises.set_zero();

  // partial[j] is the reading's variance from its own noise and the sources from j on.
  Buffer<T, width> row(size + 1), weighted(size + 1), partial(size + 1);
#pragma GCC unroll 2
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; has_direct && direct->earlier[i] >= 0 && j < size; ++j)
      readings(i, j) =
          noises(i, j) - direct->template multiple<T>(h, i) * noises(direct->earlier[i], j);
    partial[size] = noise.variances[i];
#pragma GCC unroll 4
    for (Index j = size - 1; j >= 0; --j) {
      T& variance = x.variances[j];
      row[j] = readings(i, j);
      weighted[j] = row[j] * variance;
      partial[j] = partial[j + 1] + row[j] * weighted[j];
      // variance partial[j + 1] / partial[j], in the order that does not underflow.
      const T low = std::min(variance, partial[j + 1]), high = std::max(variance, partial[j + 1]);
      variance = low * (high / partial[j]);
    }
    residuals[i] = -readings(i, size);
    variances[i] = partial[0];

    // Dividing each entry gives a gain of exactly 1 to a coordinate that is read sharply.
    const auto sweep = [&](auto& array, Index p, Index end, auto covariances) {
#pragma GCC unroll 4
      for (Index j = end - 1; j >= 0; --j) {
        const auto before = array.lane(p, j);
        array.lane(p, j) -= covariances / partial[j + 1] * row[j];
        covariances += before * weighted[j];
      }
      array.lane(p, size) += covariances / partial[0] * residuals[i];
    };
    for (Index p = 0; p < readings.count(); ++p) {
      const typename Readings::Lane own = readings.load(p, &noise.basis(0, i)) * noise.variances[i];
      if (i + 1 < std::min(rows, (p + 1) * Readings::height)) sweep(readings, p, size, own);
      if (has_direct) sweep(noises, p, size, own);
    }
    for (Index p = 0; p < state.count(); ++p) {
      sweep(state, p, std::min(size, (p + 1) * State::height),
            typename State::Lane(State::Lane::Zero()));
    }
  }
  for (Index p = 0; p < state.count(); ++p) {
#pragma GCC unroll 4
    for (Index j = 0; j < size; ++j) state.store(p, state.lane(p, j), &x.basis(0, j));
    state.store(p, state.lane(p, size), mean.data());
  }
  for (Index k = 0; has_direct && k < size; ++k) {
    const Index i = direct->sharpest[k];
    if (i < 0) continue;
    for (Index j = 0; j < k; ++j) x.basis(k, j) = -noises(i, j) / h(i, k);
    mean[k] = (y[i] - noises(i, size)) / h(i, k);
  }
  return direct;
}

}  // namespace possibility::detail
