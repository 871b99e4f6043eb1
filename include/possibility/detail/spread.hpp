#pragma once

// The factored form of a normal function, and the tolerances that go with it.

#include <possibility/detail/check.hpp>

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

namespace possibility::detail {

/// The sum of sizes, of which any may be dynamic.
constexpr int size_sum(int a, int b) {
  return a == Eigen::Dynamic || b == Eigen::Dynamic ? Eigen::Dynamic : a + b;
}

constexpr int size_product(int a, int b) {
  return a == Eigen::Dynamic || b == Eigen::Dynamic ? Eigen::Dynamic : a * b;
}

/// Uninitialised storage, which is on the stack if its size is fixed.
template <class Value, int Size>
class Buffer {
 public:
  explicit Buffer([[maybe_unused]] Index size) {
    if constexpr (Size == Eigen::Dynamic) values_.resize(static_cast<std::size_t>(size));
  }

  [[nodiscard]] Value* data() { return values_.data(); }
  Value& operator[](Index i) { return values_[static_cast<std::size_t>(i)]; }
  const Value& operator[](Index i) const { return values_[static_cast<std::size_t>(i)]; }

 private:
  std::conditional_t<Size == Eigen::Dynamic, std::vector<Value>,
                     std::array<Value, Size == Eigen::Dynamic ? 0 : Size>>
      values_;
};

/// std::max, for arguments that may be expression templates.
template <Real T>
T larger(const T& a, const T& b) {
  return a < b ? b : a;
}

/// A smaller variance has underflowed, and counts as 0.
template <Real T>
T least_variance() {
  return T((std::numeric_limits<T>::min)());
}

/// A coefficient that cancels to this share of its terms is a rounding error: epsilon^(3/4).
template <Real T>
T rank_tolerance() {
  const T root = sqrt_of(epsilon<T>());
  return root * sqrt_of(root);
}

/// The same for the gap between a value and one that is known exactly: epsilon^(5/8). It is wider,
/// because a mean keeps the errors of all the steps that led to it.
template <Real T>
T agreement_tolerance() {
  const T root = sqrt_of(epsilon<T>());
  return root * sqrt_of(sqrt_of(root));
}

/// A reading sees an unknown source only faintly if its coefficient cancels to this share of its
/// terms: epsilon^(3/8).
template <Real T>
T faint_share() {
  return sqrt_of(rank_tolerance<T>());
}

/// A subtraction that shrinks a variance by more than this loses over three bits of its deviation.
inline constexpr double cancellation_ratio = 64;

/// Sets `value` to 0 if it is at most `error`. An exact 0 keeps its derivative under autodiff.
template <Real T>
void drop_if_within(T& value, const T& error) {
  if (value != T(0) && abs_of(value) <= error) value = T(0);
}

[[noreturn, gnu::cold]] inline void normal_overflow() {
  bad_value("MultivariateNormal", "a mean or a variance has overflowed; expected finite values");
}

/// The offset of a normal function from its mean, as `basis` times a vector of independent sources.
/// A source's variance is 0 if it is known exactly, and infinite if it is unknown.
///
/// Invariant: the diagonal of `basis` is 1. The row of an unknown source is otherwise 0, and the
/// rows and columns of the others form a lower triangle. With nothing unknown, this is the L D L^T
/// factorisation of the covariance.
template <Real T, int Size>
struct Spread {
  using Point = Vector<T, Size>;
  using Square = Matrix<T, Size>;
  Square basis;
  Point variances;

  static Spread diagonal(const Point& variances) {
    return {Square::Identity(variances.size(), variances.size()), variances};
  }

  static Spread uniform(Index size, const T& variance) {
    return diagonal(Point::Constant(size, variance));
  }

  [[nodiscard]] Index size() const { return variances.size(); }
  [[nodiscard]] bool is_unknown(Index j) const { return variances[j] == infinity<T>(); }
  [[nodiscard]] bool is_exact(Index j) const { return variances[j] == T(0); }
  /// Neither unknown nor exact.
  [[nodiscard]] bool is_proper(Index j) const { return !is_unknown(j) && !is_exact(j); }
  [[nodiscard]] bool has_unknown() const { return variances.maxCoeff() == infinity<T>(); }
  [[nodiscard]] bool has_exact() const { return variances.minCoeff() == T(0); }

  [[nodiscard]] Index rank() const { return (variances.array() < infinity<T>()).count(); }
  [[nodiscard]] Index exact_count() const { return (variances.array() == T(0)).count(); }

  /// Of coordinate i, from the sources that are not unknown.
  [[nodiscard]] T finite_variance(Index i) const {
    T sum(0);
    for (Index j = 0; j <= i; ++j) {
      if (!is_unknown(j)) sum += basis(i, j) * variances[j] * basis(i, j);
    }
    return sum;
  }

  /// Of coordinate i.
  [[nodiscard]] T variance(Index i) const {
    for (Index j = 0; j < size(); ++j) {
      if (is_unknown(j) && basis(i, j) != T(0)) return infinity<T>();
    }
    return finite_variance(i);
  }

  /// The size against which basis(i, j) was rounded, for a proper source j < i. A regression
  /// coefficient has errors in proportion to the whole of its row, however small it is.
  [[nodiscard]] T entry_magnitude(Index i, Index j) const {
    return sqrt_of(finite_variance(i)) / sqrt_of(variances[j]);
  }

  /// The values of the sources at an offset.
  [[nodiscard]] Point sources(Point offset) const {
    substitute([&](Index j, Index first) {
      const T value = offset[j];
      if constexpr (Size == Eigen::Dynamic) {
        offset.tail(size() - first) -= basis.col(j).tail(size() - first) * value;
      } else {
#pragma GCC unroll 4
        for (Index i = first; i < Size; ++i) offset[i] -= basis(i, j) * value;
      }
      offset[j] = value;
    });
    return offset;
  }

  /// The point that differs from x only along unknown directions, and whose unknown sources are 0.
  [[nodiscard]] Point without_unknown(Point x) const {
    for (Index j = 0; j < size(); ++j) {
      if (is_unknown(j)) x -= basis.col(j) * T(x[j]);
    }
    return x;
  }

  /// The transpose of `sources`, for values that are 0 at the unknown sources.
  [[nodiscard]] Point transposed_sources(Point values) const {
    for (Index j = size() - 1; j >= 0; --j) {
      for (Index i = j + 1; !is_unknown(j) && i < size(); ++i) values[j] -= basis(i, j) * values[i];
    }
    for (Index j = 0; j < size(); ++j) {
      if (is_unknown(j)) values[j] = -basis.col(j).dot(values);
    }
    return values;
  }

  /// The size of the terms that `sources` sums, given those of the offset.
  [[nodiscard]] Point source_magnitudes(Point magnitudes) const {
    substitute([&](Index j, Index first) {
      for (Index i = first; i < size(); ++i)
        magnitudes[i] = larger<T>(magnitudes[i], abs_of(basis(i, j)) * magnitudes[j]);
    });
    return magnitudes;
  }

  /// The size of the terms behind the coordinates of a mean. One that is near 0 by chance still has
  /// the rounding errors of its usual size, which is its standard deviation.
  [[nodiscard]] Point mean_magnitudes(const Point& mean) const {
    const T share = T(4) * epsilon<T>() / agreement_tolerance<T>();
    Point magnitudes = mean;
    for (Index i = 0; i < size(); ++i)
      magnitudes[i] = abs_of(mean[i]) + share * sqrt_of(finite_variance(i));
    return magnitudes;
  }

  /// The sum of source^2 / variance over the proper sources.
  [[nodiscard]] T squared_length(const Point& values) const {
    T sum(0);
    for (Index j = 0; j < size(); ++j) {
      if (is_proper(j)) sum += values[j] / variances[j] * values[j];
    }
    return sum;
  }

  /// -2 log f(x). It is infinite where x differs from exact knowledge by more than rounding.
  [[nodiscard]] T squared_distance(const Point& x, const Point& mean) const {
    const Point values = sources(x - mean);
    if (has_exact()) {
      const Point magnitudes = source_magnitudes(x.cwiseAbs() + mean_magnitudes(mean));
      for (Index j = 0; j < size(); ++j) {
        if (is_exact(j) && abs_of(values[j]) > agreement_tolerance<T>() * magnitudes[j])
          return infinity<T>();
      }
    }
    return squared_length(values);
  }

 private:
  /// Visits each column, with the first row that it affects, in the order of a forward
  /// substitution.
  template <class Visit>
  void substitute(const Visit& visit) const {
    const Index count = size();
    const bool any_unknown = has_unknown();
    for (Index j = 0; any_unknown && j < count; ++j) {
      if (is_unknown(j)) visit(j, 0);
    }
#pragma GCC unroll 4
    for (Index j = 0; j < count; ++j) {
      if (!is_unknown(j)) visit(j, j + 1);
    }
  }
};

}  // namespace possibility::detail
