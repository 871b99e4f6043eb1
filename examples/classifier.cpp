// Fits the ready-made classifier to two rings, asks it about the hole in the middle, and saves it.

#include <possibility/models/file.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Eigen::MatrixXd x(1000, 2);
  Eigen::VectorXi labels(1000);
  for (int i = 0; i < 1000; ++i) {
    labels[i] = i % 2;
    x.row(i) << normal(random), normal(random);
    x.row(i) *= (3 + labels[i] + 0.1 * normal(random)) / x.row(i).norm();
  }
  const Eigen::MatrixXd rows{{0, 4}, {0, 0}};

  ps::Classifier model({.hidden = {32}, .epochs = 40, .learning_rate = 0.03});
  const ps::Classification answer = model.fit(x, labels).predict(rows);
  std::cout << answer.probabilities << "\nabstain: " << answer.abstain.transpose() << '\n';
  ps::save_model("model.safetensors", model);

  return answer.probabilities(0, 1) > 0.9 && !answer.abstain[0] && answer.abstain[1] ? 0 : 1;
}
