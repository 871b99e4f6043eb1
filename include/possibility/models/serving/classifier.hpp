#pragma once

// The ready-made classifier, without the code that fits one. For `fit` and `calibrated`, include
// <possibility/models/classifier.hpp>.

#include <possibility/models/serving/fitted_classifier.hpp>
#include <possibility/models/serving/workspace.hpp>

#include <functional>

namespace possibility {

namespace nn {
struct Progress;
}

struct ClassifierOptions {
  ClassificationLoss loss = ClassificationLoss::cross_entropy;
  std::vector<Index> hidden{128, 64};  ///< the widths of the ReLU layers
  std::optional<Index> epochs{};       ///< by default, from `classifier_budget`
  Index batch_size = 64;
  double learning_rate = 0.003;  ///< of AdamW, at the start of a cosine schedule
  double weight_decay = 0.1;
  double dropout = 0.1;
  double validation_fraction = 0.1;  ///< the share of rows held out to choose weights and calibrate
  double coverage = 0.95;            ///< of the conformal sets
  double false_alarm_rate = 0.05;    ///< the share of ordinary rows on which it may abstain
  std::uint64_t seed = 0;
  std::function<void(const nn::Progress&)> on_step{};
};

/// For a classifier's network that is trained already.
struct CalibrationOptions {
  ClassificationLoss loss = ClassificationLoss::cross_entropy;  ///< that it was trained with
  std::optional<FeatureChoice> features{};  ///< by default, `FeatureChoice::before_head`
  FeatureSpace space = FeatureSpace::polar;
  double coverage = 0.95;
  double false_alarm_rate = 0.05;
  /// Whether a class that is spread wider than the rest has its novelty scaled down, so that false
  /// alarms do not fall mostly on it. It takes a second pass.
  bool scale_classes = false;
};

/// A network with calibrated probabilities, projected evidence and a rule for abstaining.
/// `predict` may be called from several threads at once.
class Classifier {
 public:
  using Fitted = FittedClassifier;
  using Workspace = ModelWorkspace<Fitted, Classification>;

  static constexpr Index max_classes = 100'000;

  Classifier() = default;
  explicit Classifier(ClassifierOptions options) : options_(std::move(options)) {}

  static Classifier from(Fitted fitted) {
    Classifier classifier({.loss = fitted.loss});
    classifier.fitted_ = std::make_shared<const Fitted>(std::move(fitted));
    return classifier;
  }

  /// Wraps any trained network, in one pass over the rows that it was trained on and one over rows
  /// that it was not. Inputs reach the network as they are given.
  template <class Inputs, class Labels, class HeldInputs, class HeldLabels>
  static Classifier calibrated(const nn::Network<float>& network,
                               const Eigen::DenseBase<Inputs>& inputs,
                               const Eigen::DenseBase<Labels>& labels,
                               const Eigen::DenseBase<HeldInputs>& held_inputs,
                               const Eigen::DenseBase<HeldLabels>& held_labels,
                               const CalibrationOptions& options = {}) {
    return from(calibrate_classifier(  // Needs <possibility/models/classifier.hpp>.
        network, inputs, labels, held_inputs, held_labels, options));
  }

  /// Trains a small network on a table, afresh. `inputs` is any N x F Eigen matrix of real numbers,
  /// which it standardises; `labels` has N integers from 0. Any throw, `nn::Diverged` included,
  /// leaves the classifier as it was.
  template <class Inputs, class Labels>
  Classifier& fit(const Eigen::DenseBase<Inputs>& inputs,
                  const Eigen::DenseBase<Labels>& labels) & {
    fitted_ = std::make_shared<const Fitted>(
        fit_classifier(inputs, labels, options_));  // Needs <possibility/models/classifier.hpp>.
    return *this;
  }

  /// A temporary gives its result by value, which a reference can keep alive.
  template <class Inputs, class Labels>
  Classifier fit(const Eigen::DenseBase<Inputs>& inputs,
                 const Eigen::DenseBase<Labels>& labels) && {
    return std::move(fit(inputs, labels));
  }

  template <class Inputs>
  [[nodiscard]] Classification predict(const Eigen::DenseBase<Inputs>& inputs) const {
    Workspace workspace;
    return predict(inputs, workspace);
  }

  /// The result lasts until the workspace is used again. Once that has seen a batch as large,
  /// nothing is allocated.
  template <class Inputs>
  const Classification& predict(const Eigen::DenseBase<Inputs>& inputs,
                                Workspace& workspace) const {
    using Rows = FeatureReader::Rows;
    const Fitted& model = fitted();
    Fitted::Buffers& buffers = workspace.buffers_for(fitted_);
    workspace.results.reshape(inputs.rows(), model.network.output().size());
    const auto answer = [&](Index first, const Rows& logits, const Rows& features) {
      model.answer(logits, features, first, buffers.distances, workspace.results);
    };
    buffers.reader.for_each_slice(inputs, answer);
    return workspace.results;
  }

  [[nodiscard]] const ClassifierOptions& options() const { return options_; }

  /// Throws `std::logic_error` before `fit`, as `predict` does.
  [[nodiscard]] const Fitted& fitted() const {
    return detail::require_fitted("Classifier", fitted_);
  }

 private:
  ClassifierOptions options_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace possibility
