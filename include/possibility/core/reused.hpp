#pragma once

#include <possibility/core/matrix.hpp>

#include <new>

namespace possibility {

/// An Eigen matrix or array that keeps its memory when it shrinks, so that results for batches of
/// varying size cost no allocation. It reads as a `Plain` does, and a copy has memory of its own.
template <class Plain>
class Reused : public Eigen::Map<Plain> {
 public:
  using Base = Eigen::Map<Plain>;

  Reused() : Base(nullptr, 0, Plain::IsVectorAtCompileTime ? 1 : 0) {}
  Reused(const Reused& other) : Reused() { *this = other; }

  Reused& operator=(const Reused& other) {
    if (this != &other) reshape(other.rows(), other.cols()) = static_cast<const Base&>(other);
    return *this;
  }

  /// The entries are then unspecified.
  Base& reshape(Index rows, Index cols = 1) {
    if (rows * cols > memory_.size()) memory_.resize(rows * cols);
    return *new (static_cast<Base*>(this)) Base(memory_.data(), rows, cols);
  }

 private:
  Vector<typename Plain::Scalar> memory_;
};

namespace detail {

/// The matrix itself if it lies in memory, and otherwise its values.
template <class Derived>
decltype(auto) in_memory(const Eigen::DenseBase<Derived>& matrix) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return matrix.derived();
  } else {
    return matrix.eval();
  }
}

}  // namespace detail
}  // namespace possibility
