#pragma once

// Well-known networks, as lists of layers.

#include <possibility/nn/layers.hpp>

namespace possibility::nn {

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

/// torchvision's ResNet of depth 18, 34, 50, 101 or 152, with its names, so that its `state_dict`
/// loads. It takes images of any size.
inline Layers imagenet_resnet(Index depth, Index classes = 1000) {
  const std::map<Index, std::array<Index, 4>> blocks_by_depth{{18, {2, 2, 2, 2}},
                                                              {34, {3, 4, 6, 3}},
                                                              {50, {3, 4, 6, 3}},
                                                              {101, {3, 4, 23, 3}},
                                                              {152, {3, 8, 36, 3}}};
  if (!blocks_by_depth.contains(depth))
    detail::bad_value("imagenet_resnet", "the depth is ", depth,
                      "; expected 18, 34, 50, 101 or 152");
  const bool bottleneck = depth >= 50;
  const auto plain = [](Index width, Index kernel, Index stride) {
    return conv(width, kernel, {stride, kernel / 2, false, Initialisation::he});
  };
  Layers layers{plain(64, 7, 2).named("conv1"), batch_norm().named("bn1"), relu(),
                max_pool(3, {.stride = 2, .padding = 1})};
  for (Index stage = 0, inputs = 64; stage < 4; ++stage) {
    const Index width = Index{64} << stage, outputs = bottleneck ? 4 * width : width;
    for (Index block = 0; block < blocks_by_depth.at(depth)[stage]; ++block, inputs = outputs) {
      const Index stride = stage > 0 && block == 0 ? 2 : 1;
      const Layers convolutions =
          bottleneck ? Layers{plain(width, 1, 1), plain(width, 3, stride), plain(outputs, 1, 1)}
                     : Layers{plain(width, 3, stride), plain(width, 3, 1)};
      Layers body, shortcut;
      for (std::size_t k = 0; k < convolutions.size(); ++k) {
        const std::string number = std::to_string(k + 1);
        if (k > 0) body += {relu()};
        body += {convolutions[k].named("conv" + number), batch_norm().named("bn" + number)};
      }
      if (inputs != outputs) shortcut = {plain(outputs, 1, stride), batch_norm()};
      const std::string name = detail::concatenate("layer", stage + 1, '.', block);
      layers +=
          {residual(body, shortcut, {.body = "", .shortcut = "downsample"}).named(name), relu()};
    }
  }
  return layers += {average_pool(), flatten(), dense(classes).named("fc")};
}

}  // namespace possibility::nn
