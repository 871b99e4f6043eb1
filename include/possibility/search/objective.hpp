#pragma once

#include <possibility/search/estimate.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace possibility::detail {

/// A function to maximise, and what else is known about it.
template <Real T>
struct Objective {
  /// NaN counts as minus infinity.
  std::function<T(const Vector<T>&)> value;
  /// Optional. Where it gives entries that are not finite, differences stand in.
  std::function<Vector<T>(const Vector<T>&)> gradient{};
  /// Optional, and a promise that the function is smooth.
  std::function<Matrix<T>(const Vector<T>&)> hessian{};
  /// A promise that there is no other hill to look for.
  bool concave = false;
  /// A change in the value that counts as large: 1 for a log possibility. 0 has it measured.
  T scale{1};
};

/// A point of a search.
template <Real T>
struct Peak {
  Vector<T> x;
  T value{0};
  /// A basis B in which the function is about |z|^2 / 2 below `value` at x + B z, so that B B^T is
  /// the inverse of the curvature. Empty until it has been measured.
  Matrix<T> frame{};
  SearchStatus status = SearchStatus::converged;
};

/// factor f. The result shares f, so that a long chain of operations takes linear memory.
template <Real T>
Objective<T> scaled(Objective<T> objective, const T& factor) {
  const auto f = std::make_shared<const Objective<T>>(std::move(objective));
  Objective<T> result{[f, factor](const Vector<T>& x) -> T { return factor * f->value(x); }};
  if (f->gradient) {
    result.gradient = [f, factor](const Vector<T>& x) -> Vector<T> {
      return f->gradient(x) * factor;
    };
  }
  if (f->hessian) {
    result.hessian = [f, factor](const Vector<T>& x) -> Matrix<T> {
      return f->hessian(x) * factor;
    };
  }
  result.concave = f->concave && factor > T(0);
  result.scale = f->scale;
  return result;
}

/// f + g, with the derivatives that both have. g is not evaluated where f is minus infinity.
template <Real T>
Objective<T> sum_of(Objective<T> first, Objective<T> second) {
  const auto f = std::make_shared<const Objective<T>>(std::move(first));
  const auto g = std::make_shared<const Objective<T>>(std::move(second));
  Objective<T> result{[f, g](const Vector<T>& x) -> T {
    const T value = f->value(x);
    return value > -infinity<T>() ? T(value + g->value(x)) : value;
  }};
  if (f->gradient && g->gradient) {
    result.gradient = [f, g](const Vector<T>& x) -> Vector<T> {
      return f->gradient(x) + g->gradient(x);
    };
  }
  if (f->hessian && g->hessian) {
    result.hessian = [f, g](const Vector<T>& x) -> Matrix<T> {
      return f->hessian(x) + g->hessian(x);
    };
  }
  result.concave = f->concave && g->concave;
  return result;
}

}  // namespace possibility::detail
