// Trains a small network on two rings of points, saves it, and asks how sure it is.

#include <possibility/io/weights.hpp>
#include <possibility/loss/scores.hpp>
#include <possibility/nn/trainer.hpp>

#include <iostream>

namespace ps = possibility;
namespace nn = possibility::nn;

int main() {
  Eigen::MatrixXf points(200, 2);
  Eigen::VectorXi rings(200);
  for (int i = 0; i < 200; ++i) {
    rings[i] = i % 2;
    points.row(i) = Eigen::RowVector2d(std::cos(i), std::sin(i)).cast<float>() * (1 + rings[i]);
  }

  nn::Network<float> network(2, {nn::dense(32), nn::relu(), nn::dense(2)});
  nn::Trainer trainer(network, {.epochs = 40, .optimiser = nn::AdamW{.learning_rate = 0.05}});
  trainer.fit(points, rings, [](const auto& logits, const auto& labels, auto& gradient) {
    return ps::dappr_loss(logits, labels, gradient, {.lambda = 2e-3});
  });
  ps::io::save_weights("rings.safetensors", network);

  // On the inner ring, between the two, and on the outer one.
  const Eigen::MatrixXf queries{{1, 0}, {1.5, 0}, {2, 0}};
  const auto scores = ps::dappr_scores(network.predict(queries));
  std::cout << "class " << scores.predicted.transpose() << '\n'
            << "epistemic " << scores.epistemic.transpose() << '\n';
  const bool right = scores.predicted[0] == 0 && scores.predicted[2] == 1;
  return right && scores.epistemic[1] == scores.epistemic.maxCoeff() ? 0 : 1;
}
