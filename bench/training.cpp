// Whole training steps (forward, loss, backward, Adam) and predictions. An item is a sample.

#include <possibility/loss/dappr.hpp>
#include <possibility/nn/trainer.hpp>

#include "support.hpp"

namespace bench {
namespace {

namespace nn = ps::nn;
using Floats = ps::RowMatrix<float>;

void add_step(const std::string& name, int threads, nn::Shape input, const nn::Layers& layers,
              Index rows, double scale = 1) {
  add(name, threads, rows, [=] {
    const auto network = std::make_shared<nn::Network<float>>(input, layers);
    return
        [network, trainer = nn::Trainer(*network, {.optimiser = nn::Adam{.learning_rate = 1e-5}}),
         inputs = normal<Floats>(rows, input.size(), scale),
         given = labels(rows, network->output().size())]() mutable {
          trainer.step(inputs, [&](const auto& logits, auto& gradient) {
            return ps::dappr_loss(logits, given, gradient);
          });
        };
  });
}

void add_prediction(const std::string& name, int threads, nn::Shape input, const nn::Layers& layers,
                    Index rows) {
  add(name, threads, rows, [=] {
    const auto network = std::make_shared<nn::Network<float>>(input, layers);
    return
        [network, predict = nn::Predictor(*network), inputs = normal<Floats>(rows, input.size()),
         outputs = Floats(rows, network->output().size())]() mutable { predict(inputs, outputs); };
  });
}

/// Neighbouring shapes, which should cost alike.
void add_sweeps() {
  for (const Index width : {15, 16, 17, 31, 32, 33, 63, 64, 65}) {
    add_step("sweep/convnet_channels_" + std::to_string(width), 2, {28, 28, 1},
             nn::convnet(10, width), 64);
  }
  for (const Index side : {27, 28, 29, 31, 32, 33, 35}) {
    add_step("sweep/convnet_side_" + std::to_string(side), 2, {side, side, 3}, nn::convnet(10), 64);
  }
  for (const Index rows : {1, 2, 3, 7, 63, 65, 640}) {
    add_step("sweep/convnet_batch_" + std::to_string(rows), 2, {28, 28, 1}, nn::convnet(10), rows);
  }
  for (const Index width : {63, 64, 65, 255, 256, 257}) {
    add_step("sweep/mlp_width_" + std::to_string(width), 2, 784, nn::mlp({width, width}, 10), 64);
  }
  // Tiny inputs make the first layer's gradients and Adam's moments subnormal.
  add_step("sweep/mlp_subnormal", 2, 784, nn::mlp({256, 256}, 10), 64, 1e-37);
}

const bool registered = [] {
  for (const int threads : {1, 2}) {
    add_step("step/convnet", threads, {28, 28, 1}, nn::convnet(10), 64);
    add_step("step/mlp", threads, 784, nn::mlp({256, 256}, 10), 64);
    add_step("step/small_mlp", threads, 1, nn::mlp({64, 64, 64}, 4), 32);
    add_prediction("predict/convnet_1", threads, {28, 28, 1}, nn::convnet(10), 1);
    add_prediction("predict/convnet_256", threads, {28, 28, 1}, nn::convnet(10), 256);
  }
  add_step("step/vgg16", 2, {32, 32, 3}, nn::vgg16(10), 64);
  add_step("step/resnet18", 2, {32, 32, 3}, nn::resnet18(10), 64);
  add_step("step/smooth_mlp", 2, 784,
           {nn::dense(256), nn::layer_norm(), nn::gelu(), nn::spectral_norm(nn::dense(256)),
            nn::silu(), nn::dense(10)},
           64);
  add_prediction("predict/resnet50_224", 2, {224, 224, 3}, nn::imagenet_resnet(50), 1);
  add_sweeps();
  return true;
}();

}  // namespace
}  // namespace bench
