#pragma once

// Trains an image classifier with one method and measures it as the DAPPr paper does.

#include <possibility/loss/lambda_schedule.hpp>
#include <possibility/loss/scores.hpp>
#include <possibility/metrics/ranking.hpp>
#include <possibility/nn/trainer.hpp>

#include "console.hpp"
#include "datasets.hpp"

namespace cli {

namespace ps = possibility;
namespace nn = possibility::nn;

struct Method {
  using Logits = ps::MatrixView<const float>;

  std::string name;
  float (*loss)(Logits, const ps::Labels<float>&, ps::MatrixView<float> gradient, double lambda);
  ps::Scores<float> (*scores)(Logits);
};

inline const std::map<std::string, Method>& methods() {
  using Logits = Method::Logits;
  using Labels = ps::Labels<float>;
  using Gradient = ps::MatrixView<float>;
  static const Method dappr{"dappr",
                            [](Logits z, const Labels& y, Gradient g, double lambda) {
                              return ps::dappr_loss(z, y, g, {.lambda = lambda}).value;
                            },
                            [](Logits z) { return ps::dappr_scores(z); }};
  static const Method cross_entropy{"cross-entropy",
                                    [](Logits z, const Labels& y, Gradient g, double /*lambda*/) {
                                      return ps::cross_entropy_loss(z, y, g).value;
                                    },
                                    [](Logits z) { return ps::softmax_scores(z); }};
  static const std::map<std::string, Method> all{{dappr.name, dappr},
                                                 {cross_entropy.name, cross_entropy}};
  return all;
}

struct Recipe {
  nn::Layers layers;
  nn::TrainOptions training;
  ps::LambdaSchedule lambda;
};

struct Partition {
  Images training;
  Images validation;
};

inline Images subset(const Images& images, const std::vector<Index>& rows) {
  return {images.shape, nn::take_rows(images.pixels, rows), nn::take_rows(images.labels, rows)};
}

inline Partition hold_out(const Images& images, double fraction, std::uint64_t seed) {
  const nn::Split split = nn::split(images.pixels.rows(), fraction, seed);
  if (split.held_out.empty())
    throw std::runtime_error("there are too few training images to hold some out for validation");
  return {subset(images, split.training), subset(images, split.held_out)};
}

/// A trained network with its method's way of reading the logits.
struct Classifier {
  nn::Network<float> network;
  Method method;
  std::vector<nn::EpochRecord> history{};  ///< validation is the error rate

  [[nodiscard]] ps::Scores<float> scores(const Images& images) const {
    const ps::RowMatrix<float> logits = network.predict(images.inputs());
    return method.scores(logits);
  }
};

/// In percent, as are the two below.
inline double accuracy(const ps::Scores<float>& scores, const Eigen::VectorXi& labels) {
  return 100 * (scores.predicted.array() == labels.array()).cast<double>().mean();
}

/// Correct predictions are the positives, ranked by least aleatoric uncertainty.
inline double confidence_aupr(const ps::Scores<float>& scores, const Eigen::VectorXi& labels) {
  if (accuracy(scores, labels) == 0) return 0;
  return 100 * ps::average_precision(-scores.aleatoric, scores.predicted.array() == labels.array());
}

/// In-distribution images are the positives, ranked by least epistemic uncertainty.
inline double ood_aupr(const ps::Scores<float>& known, const ps::Scores<float>& unknown) {
  Eigen::VectorXf uncertainty(known.epistemic.size() + unknown.epistemic.size());
  uncertainty << known.epistemic, unknown.epistemic;
  Eigen::VectorXi is_known = Eigen::VectorXi::Zero(uncertainty.size());
  is_known.head(known.epistemic.size()).setOnes();
  return 100 * ps::average_precision(-uncertainty, is_known);
}

/// One of the equally long runs of a job, for its progress lines.
struct RunPlace {
  ProgressMeter& meter;
  std::string label;
  std::size_t index;
  std::size_t runs;
};

/// Ends on the weights of the best validation accuracy.
inline Classifier train_classifier(const Method& method, Recipe recipe, const Partition& data,
                                   std::uint64_t seed, const RunPlace& place) {
  Classifier classifier{{data.training.shape, recipe.layers, seed}, method};
  recipe.training.seed = seed;
  nn::Progress now{};
  const auto done = [&] {
    const double own = static_cast<double>(now.step) / static_cast<double>(now.steps);
    return (static_cast<double>(place.index) + own) / static_cast<double>(place.runs);
  };
  const auto status = [&] {
    return place.label + ": epoch " + std::to_string(now.epoch + 1) + '/' +
           std::to_string(recipe.training.epochs) + ", loss " + fixed(now.loss, 4);
  };
  const auto loss = [&](const auto& logits, const auto& labels, auto& gradient, Index epoch) {
    return method.loss(logits, labels, gradient, recipe.lambda(static_cast<double>(epoch)));
  };
  const nn::Callbacks<float> callbacks{
      .validate =
          [&](const auto& /*network*/) {
            return 100 - accuracy(classifier.scores(data.validation), data.validation.labels);
          },
      .on_step =
          [&](const nn::Progress& progress) {
            now = progress;
            place.meter.update(status(), done());
          },
      .on_epoch =
          [&](const nn::EpochRecord& record) {
            place.meter.line(
                status() + ", validation accuracy " + fixed(100 - record.validation, 2), done());
            return true;
          }};
  classifier.history = nn::Trainer(classifier.network, recipe.training)
                           .fit(data.training.inputs(), data.training.labels, loss, callbacks)
                           .history;
  return classifier;
}

}  // namespace cli
