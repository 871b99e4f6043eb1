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

  Images convolve(const nn::LayerSpec& layer, Images& in, Index height, Index width) {
    const T* weight = next_tensor();
    const T* bias = layer.options.bias ? next_tensor() : nullptr;
    const Index stride = layer.options.stride, pad = layer.options.padding,
                depth = in.shape.channels;
    const nn::Shape shape((in.shape.height + 2 * pad - height) / stride + 1,
                          (in.shape.width + 2 * pad - width) / stride + 1, layer.outputs);
    return Images(shape, in.values.rows()).filled([&](Index n, Index y, Index x, Index c) {
      double sum = bias ? bias[c] : 0;
      for (Index tap = 0; tap < height * width; ++tap) {
        const Index row = y * stride + tap / width - pad, col = x * stride + tap % width - pad;
        if (row < 0 || col < 0 || row >= in.shape.height || col >= in.shape.width) continue;
        const double* pixel = &in.at(n, row, col, 0);
        for (Index d = 0; d < depth; ++d)
          sum += pixel[d] * weight[(tap * depth + d) * layer.outputs + c];
      }
      return sum;
    });
  }

  static Images pool(const nn::LayerSpec& layer, Images& in) {
    const Index height = layer.window > 0 ? layer.window : in.shape.height,
                width = layer.window > 0 ? layer.window : in.shape.width;
    return Images({in.shape.height / height, in.shape.width / width, in.shape.channels},
                  in.values.rows())
        .filled([&](Index n, Index y, Index x, Index c) {
          double best = -1e300, mean = 0;
          for (Index i = 0; i < height * width; ++i) {
            const double value = in.at(n, y * height + i / width, x * width + i % width, c);
            best = std::max(best, value);
            mean += value / static_cast<double>(height * width);
          }
          return layer.kind == nn::LayerSpec::Kind::max_pool ? best : mean;
        });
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
    using Kind = nn::LayerSpec::Kind;
    if (layer.kind == Kind::dense) return convolve(layer, in, in.shape.height, in.shape.width);
    if (layer.kind == Kind::conv) return convolve(layer, in, layer.window, layer.window);
    if (layer.kind == Kind::max_pool || layer.kind == Kind::average_pool) return pool(layer, in);
    if (layer.kind == Kind::batch_norm) return normalise(in);
    if (layer.kind == Kind::relu) in.values = in.values.cwiseMax(0);
    if (layer.kind != Kind::residual) return in;
    Images body = run(layer.body, in);
    body.values += run(layer.shortcut, in).values;
    return body;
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
