#pragma once

// What a layer is to the network that runs it. A layer is immutable: its weights belong to the
// network and its buffers to a workspace, so one network can serve many threads.

#include <possibility/detail/view.hpp>
#include <possibility/nn/architecture.hpp>
#include <possibility/simd/streams.hpp>

#include <cstdint>

namespace possibility::nn::layers {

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

/// What one layer keeps from its forward pass.
template <class T>
struct Memory {
  Buffer<T> output;
  Buffer<T> gradient;  ///< of the loss in the output
  Buffer<T> saved;     ///< whatever else the backward pass needs
  Buffer<T> prepared;  ///< weights in the form that prediction uses
  std::uint64_t prepared_version = 0;
};

/// One layer's view of one batch. Activations are dense, with a sample in each row.
template <class T>
struct Pass {
  Index rows;
  Index threads;
  bool training;
  bool drops;             ///< whether dropout is active
  std::uint64_t seed;     ///< of this layer in this step
  std::uint64_t version;  ///< changes whenever the parameters do
  const T* parameters;    ///< the whole network's; a layer knows its offsets
  const T* statistics;
  T* new_statistics;  ///< in training, the same memory
  T* gradient;        ///< in training, laid out like the parameters
  Memory<T>& memory;
  /// One for each thread, so that its memory stays in that core's cache from layer to layer.
  Buffer<T>* scratch;
};

/// What the layers that follow have been folded into a layer as.
struct Fused {
  bool rectify = false;
  Index pool = 1;
};

/// Where a layer's tensors start among the parameters.
struct Offsets {
  Index weight = 0;
  Index bias = -1;  ///< -1 without one

  template <class T>
  T* bias_in(T* parameters) const {
    return bias < 0 ? nullptr : parameters + bias;
  }
};

template <KernelScalar T>
class Layer {
 public:
  virtual ~Layer() = default;

  /// The fewest rows in a batch that it can learn from.
  [[nodiscard]] virtual Index least_rows() const { return 1; }

  virtual void forward(const Pass<T>& pass, const T* input, T* output) const = 0;

  /// Writes the gradients in the layer's parameters and, unless `input_gradient` is null, in its
  /// input. `gradient` has already passed back through a fused ReLU.
  virtual void backward(const Pass<T>& pass, const T* input, const T* gradient,
                        T* input_gradient) const = 0;
};

template <KernelScalar T>
simd::Pack<T> rectified(simd::Pack<T> x, bool rectify) {
  return rectify ? simd::at_least(x, simd::Pack<T>(T(0))) : x;
}

/// The gradient in a bias: the column sums of the output's gradient.
template <KernelScalar T>
void bias_gradient(const Pass<T>& pass, Offsets offsets, const T* gradient, Index rows,
                   Index cols) {
  if (offsets.bias < 0) return;
  T* sums = pass.scratch->reserve(cols * pass.threads);
  simd::sum_columns<T, 1>(rows, cols, pass.threads, sums, [=](Index i, Index /*col*/, Index left) {
    return simd::Packs<T, 1>{simd::load(gradient + i, left)};
  });
  std::copy_n(sums, cols, pass.gradient + offsets.bias);
}

}  // namespace possibility::nn::layers
