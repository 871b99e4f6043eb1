// Uncertainty for a network that runs elsewhere: its logits and features are plain arrays of
// floats.

#include <possibility/loss/scores.hpp>
#include <possibility/projected/evidence.hpp>

#include <iostream>
#include <random>

namespace ps = possibility;

int main() {
  // Stand-ins for a network's last layers: 16 features, larger for class 1.
  std::mt19937_64 random(1);
  std::normal_distribution<float> normal(5, 1);
  const Eigen::VectorXi labels = Eigen::VectorXi::LinSpaced(500, 0, 1);
  const auto draw = [&] {
    return Eigen::MatrixXf::NullaryExpr(500, 16,
                                        [&](ps::Index i, ps::Index /*k*/) {
                                          return normal(random) + static_cast<float>(labels[i]);
                                        })
        .eval();
  };
  const Eigen::MatrixXf training_features = draw(), held_out_features = draw();
  Eigen::MatrixXf features = draw().topRows(2);
  features.row(1).head(8).setZero();
  const std::vector<float> output{30, -4, 25, -3};

  const Eigen::Map<const ps::RowMatrix<float>> logits(output.data(), 2, 2);
  const ps::Scores<float> scores = ps::dappr_scores(logits);

  ps::FeatureMoments moments(16, 2, ps::FeatureSpace::polar);
  moments.add(training_features, labels);  // As often as there are batches.
  const auto projected = ps::ProjectedClasses::fit(moments, held_out_features);
  const Eigen::VectorXf novelty = projected.novelty(features);
  const auto head = ps::Dirichlet<float>::from_density(scores.alpha.row(1));
  const ps::Dirichlet<float> tempered = projected.temper(head, novelty[1]);

  const double threshold = ps::abstention_threshold(projected.novelty(held_out_features), 0.01);
  const bool abstain = novelty[1] > threshold;

  std::cout << "Evidence " << head.total() << " becomes " << tempered.total() << '\n';
  return abstain && novelty[0] <= threshold && tempered.total() < 1e-3 ? 0 : 1;
}
