#pragma once

// The value and the Jacobian of a user's function of a vector, by forward autodiff.

#include <possibility/detail/check.hpp>
#include <possibility/search/dual.hpp>

namespace possibility::detail {

template <std::floating_point T, int Rows, int Size>
struct Linearisation {
  Vector<T, Rows> value;
  Matrix<T, Rows, Size> jacobian;

  [[nodiscard]] bool is_finite() const { return value.allFinite() && jacobian.allFinite(); }

  void check_finite(const char* where) const {
    check_each_finite(where, "the function's value", value);
    check_each_finite(where, "the function's Jacobian", jacobian);
  }
};

/// `function` takes an Eigen vector of any scalar. It returns `rows` values of that scalar: an
/// Eigen vector, a `std::array`, or one number alone.
template <int Rows, class Function, std::floating_point T, int Size>
Linearisation<T, Rows, Size> linearise(const char* where, const Function& function,
                                       const Vector<T, Size>& x, Index rows) {
  constexpr int width = partials_per_pass<Size>;
  using Number = Dual<T, width>;
  Vector<Number, Size> duals;
  duals.resize(x.size());
  for (Index k = 0; k < x.size(); ++k) duals[k].value = x[k];
  Linearisation<T, Rows, Size> result;
  result.value.resize(rows);
  result.jacobian.resize(rows, x.size());
  for (Index first = 0; first < x.size(); first += width) {
    const Index count = std::min<Index>(width, x.size() - first);
    const auto record = [&](const auto& values) {
      check_size(where, "the function's value", std::ssize(values), rows);
      for (Index i = 0; i < rows; ++i) {
        const Number& y = values[i];
        result.value[i] = y.value;
        for (Index k = 0; k < count; ++k) result.jacobian(i, first + k) = y.partials[k];
      }
    };
    for (Index k = 0; k < count; ++k) duals[first + k].partials[k] = T(1);
    if constexpr (std::same_as<std::decay_t<decltype(function(std::as_const(duals)))>, Number>) {
      record(std::array{function(std::as_const(duals))});
    } else {
      record(function(std::as_const(duals)));
    }
    for (Index k = 0; k < count; ++k) duals[first + k].partials[k] = T(0);
  }
  return result;
}

}  // namespace possibility::detail
