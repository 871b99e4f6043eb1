#pragma once

#include <possibility/nn/trainer.hpp>

namespace testing {

namespace nn = possibility::nn;

inline const nn::Shape small_input(15, 8, 2);

/// The network of tests/reference/make_networks.py.
inline nn::Layers small_layers() {
  using namespace nn;
  return {conv(4, 3, {.padding = 1}),
          batch_norm(),
          relu(),
          max_pool(2),
          residual({conv(5, 3, {.stride = 2, .padding = 1, .bias = false})},
                   {conv(5, 1, {.stride = 2})}),
          relu(),
          average_pool(2),
          flatten(),
          dense(3)};
}

/// Those of tests/reference/checkpoint-1.safetensors.
inline nn::Layers checkpoint_layers() {
  nn::Layers all = small_layers();
  all[7] = nn::dropout(0.25);
  return all;
}

inline const nn::TrainOptions checkpoint_options{.epochs = 4,
                                                 .batch_size = 4,
                                                 .schedule = nn::Schedule::cosine,
                                                 .augmentation = {.flip = true},
                                                 .seed = 3};

}  // namespace testing
