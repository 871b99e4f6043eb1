#pragma once

// What runs when a network does. An operation is immutable: its tensors belong to the network and
// its buffers to a workspace, so one network can serve many threads.

#include <possibility/nn/tensor.hpp>

#include <cstdint>

namespace possibility::nn {

/// Memory that grows on demand and is kept, so that only a first step allocates.
template <class T>
class Buffer {
 public:
  /// Room for `size` numbers. What was there is lost if it has to grow.
  T* reserve(Index size) {
    if (size > values_.size()) values_.setZero(size);
    return values_.data();
  }
  T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }

 private:
  Vector<T> values_;
};

/// What one operation keeps from its forward pass.
template <class T>
struct Memory {
  Buffer<T> output;
  Buffer<T> gradient;  ///< of the loss in the output
  Buffer<T> saved;     ///< the operation's own: whatever its backward pass needs
  Buffer<T> prepared;  ///< weights in the form that prediction uses
  std::uint64_t prepared_version = 0;
};

/// One operation's view of one batch.
template <class T>
struct Pass {
  Index rows;
  Index threads;
  bool training;          ///< whether to use the batch's statistics, and to track them
  bool drops;             ///< whether dropout is active
  bool differentiates;    ///< whether a backward pass may follow
  bool learns;            ///< if not, the gradient in the operation's parameters may be left out
  std::uint64_t seed;     ///< of this operation in this step
  std::uint64_t version;  ///< changes whenever the parameters do
  const T* parameters;    ///< the whole network's; `TensorInfo::vector_in` finds a tensor there
  const T* statistics;
  T* new_statistics;  ///< in training, the same memory
  T* gradient;        ///< laid out like the parameters
  Memory<T>& memory;
  /// One for each thread, so that its memory stays in that core's cache from layer to layer.
  Buffer<T>* scratch;
};

template <KernelScalar T>
class Operation {
 public:
  /// A sample in each row.
  using In = Eigen::Map<const RowMatrix<T>>;
  using Out = Eigen::Map<RowMatrix<T>>;

  virtual ~Operation() = default;

  /// The fewest rows in a batch that it can train on.
  [[nodiscard]] virtual Index least_rows() const { return 1; }

  /// Called once for a new network, after every tensor has been given its `Start`.
  virtual void initialise(Weights<T>& /*weights*/) const {}

  virtual void forward(const Pass<T>& pass, const In& input, Out& output) const = 0;

  /// From the `gradient` in its output, overwrites the gradients in its parameters and in its
  /// input. `input_gradient` has no rows if it is not wanted.
  virtual void backward(const Pass<T>& pass, const In& input, const In& gradient,
                        Out& input_gradient) const = 0;
};

namespace layers {

template <KernelScalar T>
simd::Pack<T> rectified(simd::Pack<T> x, bool rectify) {
  return rectify ? simd::at_least(x, simd::Pack<T>(T(0))) : x;
}

}  // namespace layers
}  // namespace possibility::nn
