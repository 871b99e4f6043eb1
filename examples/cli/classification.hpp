#pragma once

// Trains an image classifier with one method and measures it as the DAPPr paper does.

#include <possibility/io/checkpoint.hpp>
#include <possibility/loss/lambda_schedule.hpp>
#include <possibility/metrics/ranking.hpp>
#include <possibility/models/classifier.hpp>

#include "console.hpp"
#include "datasets.hpp"
#include "methods.hpp"

namespace cli {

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

inline Partition hold_out(const Images& images, double fraction, std::uint64_t seed) {
  const nn::Split split = nn::split(images.pixels.rows(), fraction, seed);
  if (split.held_out.empty())
    throw std::runtime_error("there are too few training images to hold some out for validation");
  return {subset(images, split.training), subset(images, split.held_out)};
}

/// Trained networks, with their method's way of reading the logits. Only an ensemble has several.
struct Classifier {
  Method method;
  std::vector<nn::Network<float>> networks{};

  std::optional<ps::Classifier> projected{};

  /// With projection, the epistemic score is the novelty.
  [[nodiscard]] ps::Scores<float> scores(const Images& images) const {
    if (projected) {
      const ps::Classification c = projected->predict(images.inputs());
      return {c.evidence, c.probabilities, c.predicted, c.aleatoric, c.novelty, {}};
    }
    constexpr std::uint64_t dropout_passes = 10;
    const bool samples = method.spread == Method::Spread::dropout;
    std::vector<ps::Scores<float>> members;
    for (const nn::Network<float>& network : networks) {
      nn::Predictor<float> predict(network);
      ps::RowMatrix<float> logits(images.size(), network.output().size());
      for (std::uint64_t pass = 0; pass < (samples ? dropout_passes : 1); ++pass) {
        predict(images.inputs(), logits, samples ? std::optional(pass) : std::nullopt);
        members.push_back(method.scores(logits));
      }
    }
    return method.spread == Method::Spread::single ? members.front() : ps::ensemble_scores(members);
  }
};

inline ps::Classifier project(const nn::Network<float>& network, const Partition& data,
                              const ps::CalibrationOptions& options = {}) {
  return ps::Classifier::calibrated(network, data.training.inputs(), data.training.labels,
                                    data.validation.inputs(), data.validation.labels, options);
}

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
struct RunPlace {
  ProgressMeter& meter;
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
inline TrainedNetwork train_network(const Method& method, Recipe recipe, const Partition& data,
                                    std::uint64_t seed, const RunPlace& place,
                                    const std::filesystem::path& checkpoint = {}) {
  nn::Network<float> network(data.training.shape, recipe.layers, seed);
  recipe.training.seed = seed;
  nn::Trainer trainer(network, recipe.training);
  if (exists(checkpoint)) ps::io::load_checkpoint(checkpoint, trainer);

  nn::Weights<float> last = network.weights();
  nn::Progress now{};
  const auto done = [&] {
    return place.start +
           place.share * static_cast<double>(now.step) / static_cast<double>(now.steps);
  };
  const auto status = [&] {
    return report::join(place.label, ": epoch ", now.epoch + 1, '/', recipe.training.epochs,
                        ", loss ", fixed(now.loss, 4));
  };
  const auto loss = [&](const auto& logits, const auto& labels, auto& gradient, Index epoch) {
    const auto t = static_cast<double>(epoch);
    return method.loss({logits, labels, gradient, recipe.lambda(t),
                        ps::LambdaSchedule::warm_up(1)(t), recipe.fisher_weight});
  };
  const auto validate = [&](const nn::Network<float>& current) {
    return 100 - accuracy(method.scores(current.predict(data.validation.inputs())),
                          data.validation.labels);
  };
  const auto on_step = [&](const nn::Progress& progress) {
    now = progress;
    place.meter.update(status(), done());
  };
  const auto on_epoch = [&](const nn::EpochRecord& record) {
    last = network.weights();
    if (!checkpoint.empty()) ps::io::save_checkpoint(checkpoint, trainer);
    place.meter.line(status() + ", validation accuracy " + fixed(100 - record.validation, 2),
                     done());
    return true;
  };
  const nn::FitResult result = trainer.fit(data.training.inputs(), data.training.labels, loss,
                                           {validate, on_step, on_epoch});
  if (recipe.keeps_last) network.set_weights(last);
  return {network, result.history};
}

}  // namespace cli
