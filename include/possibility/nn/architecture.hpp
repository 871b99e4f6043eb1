#pragma once

// A network's description: plain values, with no weights.

#include <possibility/detail/eigen.hpp>

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace possibility::nn {

/// One sample's shape. A sample is one row, with channels innermost: (y W + x) C + c.
struct Shape {
  Index height = 1;
  Index width = 1;
  Index channels = 1;

  Shape() = default;
  Shape(Index features) : channels(features) {}
  Shape(Index h, Index w, Index c) : height(h), width(w), channels(c) {}

  [[nodiscard]] Index pixels() const { return height * width; }
  [[nodiscard]] Index size() const { return pixels() * channels; }
  bool operator==(const Shape&) const = default;
};

enum class Initialisation {
  uniform,  ///< weights and biases uniform in +-1/sqrt(fan in), as PyTorch's layers start
  he,       ///< weights normal with variance 2/(fan out), biases 0
};

struct WeightOptions {
  Index stride = 1;   ///< of a convolution
  Index padding = 0;  ///< zeros on every side of a convolution's input
  bool bias = true;
  Initialisation initialisation = Initialisation::uniform;
};

struct LayerSpec {
  /// Checkpoints store these numbers, so new kinds go at the end.
  enum class Kind {
    dense,
    conv,
    relu,
    max_pool,
    average_pool,
    dropout,
    batch_norm,
    flatten,
    residual
  };

  Kind kind;
  Index outputs = 0;
  Index window = 0;
  WeightOptions options{};
  double rate = 0;
  std::vector<LayerSpec> body{};
  std::vector<LayerSpec> shortcut{};
  /// The prefix of its tensors' names; by default its index, as in PyTorch's `Sequential`.
  std::string name{};

  [[nodiscard]] LayerSpec named(std::string prefix) const {
    LayerSpec copy = *this;
    copy.name = std::move(prefix);
    return copy;
  }
};

using Layers = std::vector<LayerSpec>;

inline Layers& operator+=(Layers& layers, std::initializer_list<LayerSpec> more) {
  layers.insert(layers.end(), more);
  return layers;
}

/// Takes an input of any shape.
inline LayerSpec dense(Index outputs, WeightOptions options = {}) {
  return {.kind = LayerSpec::Kind::dense, .outputs = outputs, .options = options};
}

inline LayerSpec conv(Index channels, Index kernel, WeightOptions options = {}) {
  return {.kind = LayerSpec::Kind::conv, .outputs = channels, .window = kernel, .options = options};
}

inline LayerSpec relu() { return {.kind = LayerSpec::Kind::relu}; }

/// Windows do not overlap, and leftover rows and columns are dropped.
inline LayerSpec max_pool(Index window) {
  return {.kind = LayerSpec::Kind::max_pool, .window = window};
}

/// Likewise; a window of 0 is the whole image.
inline LayerSpec average_pool(Index window = 0) {
  return {.kind = LayerSpec::Kind::average_pool, .window = window};
}

/// In training, zeroes each value with probability `rate` and scales the others up to match.
inline LayerSpec dropout(double rate) { return {.kind = LayerSpec::Kind::dropout, .rate = rate}; }

/// For each channel, with PyTorch's constants: epsilon 1e-5, momentum 0.1.
inline LayerSpec batch_norm() { return {.kind = LayerSpec::Kind::batch_norm}; }

/// Does nothing. It holds the place of PyTorch's `Flatten`, so that later layers' names agree.
inline LayerSpec flatten() { return {.kind = LayerSpec::Kind::flatten}; }

/// body(x) + shortcut(x); an empty shortcut is x itself.
inline LayerSpec residual(Layers body, Layers shortcut = {}) {
  return {
      .kind = LayerSpec::Kind::residual, .body = std::move(body), .shortcut = std::move(shortcut)};
}

/// Dense layers of these widths with a ReLU after each, then a dense output layer.
inline Layers mlp(const std::vector<Index>& hidden, Index outputs) {
  Layers layers;
  for (const Index width : hidden) layers += {dense(width), relu()};
  return layers += {dense(outputs)};
}

/// The DAPPr paper's network for MNIST.
inline Layers convnet(Index classes, Index width = 64) {
  Layers layers;
  for (int i = 0; i < 3; ++i) layers += {conv(width, 5, {.padding = 2}), relu(), max_pool(2)};
  layers += {flatten()};
  for (int i = 0; i < 3; ++i) layers += {dense(64), relu()};
  return layers += {dense(classes)};
}

/// VGG16 with batch norm, for 32 x 32 images.
inline Layers vgg16(Index classes) {
  Layers layers;
  for (const auto& [width, count] : {std::pair{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    const LayerSpec layer = conv(width, 3, {.padding = 1, .initialisation = Initialisation::he});
    for (int i = 0; i < count; ++i) layers += {layer, batch_norm(), relu()};
    layers += {max_pool(2)};
  }
  return layers += {flatten(),    dropout(0.5), dense(512), relu(),
                    dropout(0.5), dense(512),   relu(),     dense(classes)};
}

/// ResNet-18 for 32 x 32 images: a 3 x 3 stem and no first pooling.
inline Layers resnet18(Index classes) {
  const auto plain = [](Index width, Index kernel, Index stride) {
    return conv(width, kernel, {.stride = stride, .padding = kernel / 2, .bias = false});
  };
  Layers layers{plain(64, 3, 1), batch_norm(), relu()};
  for (Index block = 0; block < 8; ++block) {
    const Index width = Index{64} << (block / 2), stride = block > 0 && block % 2 == 0 ? 2 : 1;
    const Layers body{plain(width, 3, stride), batch_norm(), relu(), plain(width, 3, 1),
                      batch_norm()};
    layers +=
        {residual(body, stride == 1 ? Layers{} : Layers{plain(width, 1, 2), batch_norm()}), relu()};
  }
  return layers += {average_pool(), flatten(), dense(classes)};
}

}  // namespace possibility::nn
