#pragma once

// A network keeps all its numbers in two long vectors. A tensor is a named run of one of them.

#include <possibility/nn/shape.hpp>
#include <possibility/simd/streams.hpp>

#include <vector>

namespace possibility::nn {

/// How each entry of a tensor starts: at `constant`, plus a random number if one of the others is
/// positive.
struct Start {
  double constant = 0;
  double uniform_bound = 0;
  double normal_deviation = 0;
};

struct TensorInfo {
  std::string name;
  std::vector<Index> shape;  ///< in a file, which is PyTorch's
  /// In memory it is a matrix of `inputs.size()` x `outputs`, while a file has the outputs first
  /// and then the inputs channel by channel. A tensor with one input has one order for both.
  Shape inputs;
  Index outputs;
  Start start{};
  bool transposed = false;  ///< it is such a weight, even if it has just one input
  bool statistic = false;   ///< it is tracked during training, and has no gradient
  Index offset = 0;

  [[nodiscard]] Index size() const { return inputs.size() * outputs; }
  [[nodiscard]] bool is_statistic() const { return statistic; }

  /// Its part of `all`, which is the parameters, their gradient or the statistics.
  template <class T>
  [[nodiscard]] auto vector_in(T* all) const {
    return Vector<std::remove_const_t<T>>::Map(all + offset, size());
  }

  /// The same as a matrix: inputs x outputs for a weight, and otherwise with the last extent of its
  /// shape as the number of columns.
  template <class T>
  [[nodiscard]] auto matrix_in(T* all) const {
    const Index cols = transposed ? outputs : shape.empty() ? 1 : shape.back();
    return RowMatrix<std::remove_const_t<T>>::Map(all + offset, size() / cols, cols);
  }
};

/// All that a network has learned. `Network::tensors` says where each tensor lies; the few entries
/// between tensors are 0.
template <KernelScalar T>
struct Weights {
  Vector<T> parameters;
  Vector<T> statistics;  ///< such as batch norm's running means and variances

  [[nodiscard]] bool all_finite() const {
    return simd::all_finite(parameters.data(), parameters.size()) &&
           simd::all_finite(statistics.data(), statistics.size());
  }

  auto& holding(const TensorInfo& tensor) { return tensor.statistic ? statistics : parameters; }
  [[nodiscard]] const auto& holding(const TensorInfo& tensor) const {
    return tensor.statistic ? statistics : parameters;
  }
};

}  // namespace possibility::nn
