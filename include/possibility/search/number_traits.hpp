#pragma once

// What the standard library and Eigen ask of a number type that is built on another.

#include <possibility/core/matrix.hpp>

#include <concepts>
#include <limits>

namespace possibility::detail {

/// What mixes with a number that is built on `T`: a `T`, or any built-in number.
template <class U, class T>
concept ConstantFor = std::is_arithmetic_v<U> || std::same_as<U, T>;

template <class Number, class T>
class LimitsLike : public std::numeric_limits<T> {
  using Base = std::numeric_limits<T>;

 public:
  static Number(min)() { return (Base::min)(); }
  static Number(max)() { return (Base::max)(); }
  static Number lowest() { return Base::lowest(); }
  static Number epsilon() { return Base::epsilon(); }
  static Number round_error() { return Base::round_error(); }
  static Number infinity() { return Base::infinity(); }
  static Number quiet_NaN() { return Base::quiet_NaN(); }
  static Number signaling_NaN() { return Base::signaling_NaN(); }
  static Number denorm_min() { return Base::denorm_min(); }
};

/// A `Number` holds `Parts` values of type `T`.
template <class Number, class T, int Parts>
struct NumTraitsLike : Eigen::GenericNumTraits<Number> {
  using Literal = typename Eigen::NumTraits<T>::Literal;
  enum {
    ReadCost = Parts * Eigen::NumTraits<T>::ReadCost,
    AddCost = Parts * Eigen::NumTraits<T>::AddCost,
    MulCost = 2 * Parts * Eigen::NumTraits<T>::MulCost
  };
  static Number dummy_precision() { return Eigen::NumTraits<T>::dummy_precision(); }
};

}  // namespace possibility::detail
