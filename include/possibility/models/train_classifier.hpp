#pragma once

// Training a classifier's network, and scoring its candidates.

#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/dappr.hpp>
#include <possibility/models/selection.hpp>
#include <possibility/models/serving/classifier.hpp>
#include <possibility/models/training.hpp>

namespace possibility {

inline constexpr TrainingBudget classifier_budget{
    .steps = 20'000, .least_epochs = 20, .most_epochs = 300};

/// Trains `network` in place, on the inputs as they are given. Of the options it reads `loss`,
/// `epochs`, `batch_size`, `learning_rate`, `weight_decay`, `seed` and `on_step`. A run that
/// diverges throws `nn::Diverged`.
template <class Inputs, class Labels>
void train_classifier(nn::Network<float>& network, const Eigen::DenseBase<Inputs>& inputs,
                      const Eigen::DenseBase<Labels>& labels, const ClassifierOptions& options = {},
                      const OnCandidate& on_candidate = {}) {
  constexpr double clip_norm = 1;  // One odd batch cannot then throw the weights far.
  detail::check_labels("Classifier", labels, inputs.rows(), network.output().size());
  detail::check_training_options("Classifier", options);
  const auto loss = [&](const auto& logits, const auto& wanted, MatrixView<float> gradient) {
    return options.loss == ClassificationLoss::dappr
               ? dappr_loss(logits, wanted, gradient).value
               : cross_entropy_loss(logits, wanted, gradient).value;
  };
  const Eigen::VectorXi classes = labels.derived().template cast<int>();
  detail::run_trainer(
      network, inputs, classes, loss,
      detail::adamw_run(options, inputs.rows(), classifier_budget, nn::Schedule::cosine, clip_norm),
      on_candidate, options.on_step);
}

/// Scores a candidate by its negative log-likelihood on these rows, which it copies, at the
/// candidate's own best temperature: overconfidence that calibration would remove does not count.
template <class Inputs, class Labels>
NetworkSelector classifier_selector(const Eigen::DenseBase<Inputs>& held_inputs,
                                    const Eigen::DenseBase<Labels>& held_labels,
                                    ClassificationLoss loss = ClassificationLoss::cross_entropy) {
  detail::check_at_least("Classifier", "the number of held-out rows", held_inputs.rows(), 1);
  detail::check_labels("Classifier", held_labels, held_inputs.rows(), Classifier::max_classes);
  const RowMatrix<float> inputs = held_inputs.derived().template cast<float>();
  const Eigen::VectorXi labels = held_labels.derived().template cast<int>();
  return NetworkSelector([=](const nn::Network<float>& candidate) -> Eigen::ArrayXd {
    const RowMatrix<float> logits = candidate.predict(inputs);
    if (!logits.allFinite()) return detail::infinite_losses(logits.rows());
    RowMatrix<float> logs = detail::log_probabilities(loss, logits);
    logs /= static_cast<float>(fit_temperature(logs, labels));
    Eigen::VectorXf losses(labels.size());
    cross_entropy_loss(logs, labels, {.per_row = losses});
    return losses.cast<double>();
  });
}

}  // namespace possibility
