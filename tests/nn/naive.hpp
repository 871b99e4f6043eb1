#pragma once

// Each layer from its definition, with plain loops in double: the oracle for the forward pass.

#include <possibility/nn/network.hpp>

namespace naive {

namespace nn = possibility::nn;
using possibility::Index;

struct Images {
  nn::Shape shape;
  possibility::RowMatrix<double> values;

  Images(nn::Shape s, Index rows)
      : shape(s), values(possibility::RowMatrix<double>::Zero(rows, s.size())) {}
  double& at(Index n, Index y, Index x, Index c) {
    return values(n, (y * shape.width + x) * shape.channels + c);
  }

  template <class Value>
  Images filled(const Value& value) {
    for (Index n = 0; n < values.rows(); ++n) {
      for (Index i = 0; i < shape.size(); ++i) {
        values(n, i) = value(n, i / shape.channels / shape.width, i / shape.channels % shape.width,
                             i % shape.channels);
      }
    }
    return *this;
  }
};

template <class T>
class Forward {
 public:
  Forward(const nn::Network<T>& network, bool training) : network_(network), training_(training) {}

  Images run(const nn::Layers& layers, Images images) {
    for (const nn::LayerSpec& layer : layers) images = apply(layer, images);
    return images;
  }

 private:
  const T* next_tensor() {
    const nn::TensorInfo& tensor = network_.tensors()[next_++];
    return network_.weights().holding(tensor).data() + tensor.offset;
  }

  Images convolve(Index outputs, nn::WeightOptions options, Images& in, Index height, Index width) {
    const T* weight = next_tensor();
    const T* bias = options.bias ? next_tensor() : nullptr;
    const Index stride = options.stride, pad = options.padding, depth = in.shape.channels;
    const nn::Shape shape((in.shape.height + 2 * pad - height) / stride + 1,
                          (in.shape.width + 2 * pad - width) / stride + 1, outputs);
    return Images(shape, in.values.rows()).filled([&](Index n, Index y, Index x, Index c) {
      double sum = bias ? bias[c] : 0;
      for (Index tap = 0; tap < height * width; ++tap) {
        const Index row = y * stride + tap / width - pad, col = x * stride + tap % width - pad;
        if (row < 0 || col < 0 || row >= in.shape.height || col >= in.shape.width) continue;
        const double* pixel = &in.at(n, row, col, 0);
        for (Index d = 0; d < depth; ++d) sum += pixel[d] * weight[(tap * depth + d) * outputs + c];
      }
      return sum;
    });
  }

  template <bool Average>
  static Images pool(const nn::Pool<Average>& layer, Images& in) {
    const Index height = layer.window > 0 ? layer.window : in.shape.height,
                width = layer.window > 0 ? layer.window : in.shape.width,
                pad = layer.options.padding;
    const Index down = layer.options.stride > 0 ? layer.options.stride : height,
                across = layer.options.stride > 0 ? layer.options.stride : width;
    return Images({(in.shape.height + 2 * pad - height) / down + 1,
                   (in.shape.width + 2 * pad - width) / across + 1, in.shape.channels},
                  in.values.rows())
        .filled([&](Index n, Index y, Index x, Index c) {
          double best = -1e300, mean = 0;
          for (Index i = 0; i < height * width; ++i) {
            const Index row = y * down + i / width - pad, col = x * across + i % width - pad;
            if (row < 0 || col < 0 || row >= in.shape.height || col >= in.shape.width) continue;
            best = std::max(best, in.at(n, row, col, c));
            mean += in.at(n, row, col, c) / static_cast<double>(height * width);
          }
          return Average ? mean : best;
        });
  }

  Images normalise_runs(Images in, Index size) {
    const T *weight = next_tensor(), *bias = next_tensor();
    for (Index first = 0; first < in.values.size(); first += size) {
      auto run = Eigen::ArrayXd::Map(in.values.data() + first, size);
      run -= run.mean();
      run /= std::sqrt(run.square().mean() + 1e-5);
      for (Index k = 0; k < size; ++k) run[k] = run[k] * weight[k] + bias[k];
    }
    return in;
  }

  Images normalise(Images& in) {
    const std::array<const T*, 4> tensors{next_tensor(), next_tensor(), next_tensor(),
                                          next_tensor()};
    const Index depth = in.shape.channels, count = in.values.size() / depth;
    std::vector<double> mean(tensors[2], tensors[2] + depth),
        variance(tensors[3], tensors[3] + depth);
    for (Index c = 0; training_ && c < depth; ++c) {
      mean[c] = variance[c] = 0;
      for (Index i = 0; i < count; ++i)
        mean[c] += in.values(i * depth + c) / static_cast<double>(count);
      for (Index i = 0; i < count; ++i)
        variance[c] += std::pow(in.values(i * depth + c) - mean[c], 2) / static_cast<double>(count);
    }
    return Images(in).filled([&](Index n, Index y, Index x, Index c) {
      return (in.at(n, y, x, c) - mean[c]) / std::sqrt(variance[c] + 1e-5) * tensors[0][c] +
             tensors[1][c];
    });
  }

  Images apply(const nn::LayerSpec& layer, Images in) {
    if (const auto* dense = layer.as<nn::Dense>())
      return convolve(dense->outputs, dense->options, in, in.shape.height, in.shape.width);
    if (const auto* conv = layer.as<nn::Conv>())
      return convolve(conv->channels, conv->options, in, conv->kernel, conv->kernel);
    if (const auto* max = layer.as<nn::MaxPool>()) return pool(*max, in);
    if (const auto* average = layer.as<nn::AveragePool>()) return pool(*average, in);
    if (layer.as<nn::BatchNorm>() != nullptr) return normalise(in);
    if (const auto* norm = layer.as<nn::LayerNorm>())
      return normalise_runs(in, norm->size > 0 ? norm->size : in.shape.channels);
    if (const auto* residual = layer.as<nn::Residual>()) {
      Images body = run(residual->body, in);
      body.values += run(residual->shortcut, in).values;
      return body;
    }
    for (double& x : in.values.reshaped()) x = activate(layer, x);
    return in;
  }

  static double activate(const nn::LayerSpec& layer, double x) {
    if (const auto* leaky = layer.as<nn::LeakyRelu>()) return x > 0 ? x : leaky->negative_slope * x;
    if (layer.kind() == "relu") return std::max(x, 0.0);
    if (layer.kind() == "gelu") return x * std::erfc(-x / std::sqrt(2)) / 2;
    if (layer.kind() == "silu") return x / (1 + std::exp(-x));
    return layer.kind() == "tanh" ? std::tanh(x) : x;
  }

  const nn::Network<T>& network_;
  bool training_;
  std::size_t next_ = 0;
};

template <class T>
possibility::RowMatrix<double> forward(const nn::Network<T>& network,
                                       const possibility::RowMatrix<T>& inputs,
                                       bool training = false, std::size_t layers = 1000) {
  Images images(network.input(), inputs.rows());
  images.values = inputs.template cast<double>();
  nn::Layers prefix = network.layers();
  if (layers < prefix.size())
    prefix.erase(prefix.begin() + static_cast<Index>(layers), prefix.end());
  return Forward<T>(network, training).run(prefix, images).values;
}

}  // namespace naive
