#include <possibility/loss/scores.hpp>

#include <iostream>

int main() {
  Eigen::MatrixXf logits{{9, -4, -5}, {-3, -2, -4}}, gradient(2, 3);  // one sure row, one lost
  auto loss = possibility::dappr_loss(logits, Eigen::Vector2i{0, 1}, gradient, {.lambda = 2e-3});
  auto scores = possibility::dappr_scores(logits);
  std::cout << "loss " << loss.value << ", epistemic " << scores.epistemic.transpose() << '\n';
  return scores.epistemic[0] < 0.3 && scores.epistemic[1] > 0.9 ? 0 : 1;
}
