#pragma once

// The standard transforms between a probability vector and a finite possibility function. Each
// keeps the order of the outcomes, and each pair of functions here is a pair of inverses.

#include <possibility/finite.hpp>

#include <algorithm>
#include <numeric>

namespace possibility {

enum class Conversion {
  /// f_i is the sum of the p_j <= p_i (Dubois and Prade): the least f, in the same order as p,
  /// under which every event is at least as possible as it is probable.
  most_specific,
  /// f_i = sum_j min(p_i, p_j). Its inverse shares each cut's weight equally among its outcomes.
  pignistic,
  /// f = p / max p, as for a likelihood. An event can come out less possible than probable.
  ratio
};

namespace detail {

/// Calls `convert(value, ties, larger)` for each distinct value in rising order, with the number
/// of entries equal to it and above it, and gives its result to those entries.
template <Real T, int Size, class Convert>
Vector<T, Size> convert_by_rank(const Vector<T, Size>& values, Convert convert) {
  const Index size = values.size();
  Vector<Index, Size> order = Vector<Index, Size>::Zero(size);
  std::iota(order.data(), order.data() + size, 0);
  std::sort(order.data(), order.data() + size,
            [&](Index i, Index j) { return values[i] < values[j]; });
  Vector<T, Size> result = values;
  for (Index first = 0, last = 0; first < size; first = last) {
    const T& value = values[order[first]];
    while (last < size && values[order[last]] == value) ++last;
    const T converted = convert(value, from_count<T>(last - first), from_count<T>(size - last));
    for (Index i = first; i < last; ++i) result[order[i]] = converted;
  }
  return result;
}

}  // namespace detail

template <class Derived, class T = typename Derived::Scalar, int Size = Derived::SizeAtCompileTime>
Finite<T, Size> to_possibility(const Eigen::MatrixBase<Derived>& probabilities,
                               Conversion conversion = Conversion::most_specific) {
  const Vector<T, Size> p = probabilities;
  Simplex<T, Size>{p.size()}.check_point("to_possibility", p);
  if (conversion == Conversion::ratio) return Finite<T, Size>::from_weights(p);
  T below(0);
  return Finite<T, Size>::from_weights(
      detail::convert_by_rank(p, [&](const T& value, const T& ties, const T& larger) {
        below += value * ties;
        return conversion == Conversion::pignistic ? T(below + value * larger) : below;
      }));
}

template <Real T, int Size>
Vector<T, Size> to_probability(const Finite<T, Size>& f,
                               Conversion conversion = Conversion::pignistic) {
  if (conversion == Conversion::ratio) return f.degrees() / f.degrees().sum();
  T previous(0), share(0);
  return detail::convert_by_rank(f.degrees(), [&](const T& value, const T& ties, const T& larger) {
    const T step = value - previous;
    previous = value;
    share =
        conversion == Conversion::pignistic ? T(share + step / (ties + larger)) : T(step / ties);
    return share;
  });
}

}  // namespace possibility
