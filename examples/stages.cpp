// Fits a regressor with a network of one's own, in the three stages that `fit` runs.

#include <possibility/models/regressor.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const auto draw = [&](ps::Index rows) -> Eigen::ArrayXd {
    return Eigen::ArrayXd::NullaryExpr(rows, [&] { return normal(random); });
  };
  const Eigen::ArrayXd x = draw(400), y = x.sin() + 0.1 * draw(400);
  const Eigen::ArrayXd held_x = draw(200), held_y = held_x.sin() + 0.1 * draw(200);

  const ps::Index outputs = ps::outputs_per_target(ps::RegressionLoss::possibilistic);
  ps::nn::Network<float> network(1, ps::nn::mlp({16}, outputs));
  ps::NetworkSelector selector = ps::regressor_selector(held_x, held_y);
  ps::train_regressor(network, x, y, {.epochs = 50, .learning_rate = 0.03},
                      [&](const auto& candidate) { selector.offer(candidate); });
  const auto model = ps::Regressor::calibrated(selector.best(), x, y, held_x, held_y);

  const ps::Predictions answers = model.predict(Eigen::Vector2d{1, 30});
  std::cout << answers.mean().transpose() << "\nabstain: " << answers.abstain.transpose() << '\n';
  const bool covered = answers(0).interval().contains(std::sin(1.0));
  return covered && !answers.abstain[0] && answers.abstain[1] ? 0 : 1;
}
