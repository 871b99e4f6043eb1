#pragma once

// Trains an image classifier with one method and measures it as the DAPPr paper does.

#include <possibility/loss/lambda_schedule.hpp>
#include <possibility/metrics/ranking.hpp>
#include <possibility/nn/trainer.hpp>

#include "../cli/console.hpp"
#include "datasets.hpp"
#include "methods.hpp"

namespace experiments {

namespace nn = possibility::nn;

struct Recipe {
  nn::Layers layers;
  nn::TrainOptions training;
  ps::LambdaSchedule lambda;
  double fisher_weight = 0;
  double held_out = 0.1;    ///< the share of the training images
  bool keeps_last = false;  ///< the last weights, and not those of the best validation accuracy
};

struct Partition {
  Images training;
  Images validation;
};

Partition hold_out(const Images& images, double fraction, std::uint64_t seed);

struct ProjectedScores {
  ps::Scores<float> scores;   ///< whose `epistemic` is the novelty, which ranks better
  Eigen::VectorXf epistemic;  ///< from 0 to 1
};

/// A trained network with projected evidence.
using Projection = std::function<ProjectedScores(const Images&)>;

Projection project(const nn::Network<float>& network, const Partition& data);
/// As Lee et al. (2018) do without their input perturbation: the last hidden layer as it is.
Projection project_last_hidden_layer(const nn::Network<float>& network, const Partition& data);

/// Trained networks, with their method's way of reading the logits. Only an ensemble has several.
struct ImageClassifier {
  Method method;
  std::vector<nn::Network<float>> networks{};

  Projection projected{};

  /// With projection, the epistemic score is the novelty.
  [[nodiscard]] ps::Scores<float> scores(const Images& images) const;
};

ps::RowMatrix<float> logits_of(const nn::Network<float>& network, const Images& images);

/// In percent, as are the measures below.
inline double accuracy(const ps::Scores<float>& scores, const Eigen::VectorXi& labels) {
  return 100 * (scores.predicted.array() == labels.array()).cast<double>().mean();
}

/// Correct predictions are the positives, ranked by least aleatoric uncertainty.
inline double confidence_aupr(const ps::Scores<float>& scores, const Eigen::VectorXi& labels) {
  if (accuracy(scores, labels) == 0) return 0;
  return 100 * ps::average_precision(-scores.aleatoric, scores.predicted.array() == labels.array());
}

/// In-distribution images are the positives, ranked by least uncertainty.
struct Detection {
  Eigen::VectorXf score;
  Eigen::VectorXi is_known;

  Detection(const Eigen::VectorXf& known, const Eigen::VectorXf& unknown)
      : score(known.size() + unknown.size()), is_known(Eigen::VectorXi::Zero(score.size())) {
    score << -known, -unknown;
    is_known.head(known.size()).setOnes();
  }

  [[nodiscard]] double aupr() const { return 100 * ps::average_precision(score, is_known); }
  /// OpenOOD's measure, for which the unknown images are the positives.
  [[nodiscard]] double fpr_at_95() const {
    return 100 * ps::fpr_at_tpr(-score, is_known.array() == 0);
  }
  [[nodiscard]] double fpr_at_95_known_positive() const {
    return 100 * ps::fpr_at_tpr(score, is_known);
  }
};

inline double ood_aupr(const Eigen::VectorXf& known, const Eigen::VectorXf& unknown) {
  return Detection(known, unknown).aupr();
}

/// A run's place in a longer job, for its progress lines.
struct JobProgress {
  cli::ProgressMeter& meter;
  std::string label;
  double start;  ///< the fraction of the job that is done before it
  double share;
};

struct TrainedNetwork {
  nn::Network<float> network;
  std::vector<nn::EpochRecord> history;  ///< validation is the error rate in percent
};

/// Given a checkpoint's path, it continues from that file if it exists, and writes it after each
/// epoch.
TrainedNetwork train_network(const Method& method, Recipe recipe, const Partition& data,
                             std::uint64_t seed, const JobProgress& place,
                             const std::filesystem::path& checkpoint = {});

/// Times a few training steps on a batch of `images`.
double seconds_per_sample(const nn::Layers& layers, const Images& images);

}  // namespace experiments
