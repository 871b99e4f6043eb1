#pragma once

// The last stage of fitting a classifier: from a trained network to a model.

#include <possibility/models/serving/classifier.hpp>
#include <possibility/projected/evidence.hpp>

namespace possibility {
namespace detail {

/// The novelties of labelled rows, gathered by class.
class ClassNovelties {
 public:
  explicit ClassNovelties(Index classes) : by_class_(classes) {}

  template <class Labels>
  void add(const Eigen::VectorXf& novelty, const Eigen::DenseBase<Labels>& labels) {
    for (Index i = 0; i < novelty.size(); ++i) by_class_[labels[i]].push_back(novelty[i]);
  }

  /// Each class's onset over that of all the rows together, and at least 1.
  [[nodiscard]] Eigen::RowVectorXf scales() const {
    std::vector<float> all;
    for (const std::vector<float>& one : by_class_) all.insert(all.end(), one.begin(), one.end());
    const double overall = std::max(1.0, onset(all));
    Eigen::RowVectorXf ratios(by_class_.size());
    for (Index k = 0; k < ratios.size(); ++k)
      ratios[k] = static_cast<float>(std::max(1.0, onset(by_class_[k]) / overall));
    return ratios;
  }

 private:
  static double onset(const std::vector<float>& novelty) {
    if (novelty.empty()) return 0;
    return finite_quantile(Eigen::VectorXf::Map(novelty.data(), std::ssize(novelty)),
                           ProjectedClassOptions{}.ordinary);
  }

  std::vector<std::vector<float>> by_class_;
};

inline Classification answers_for(const FittedClassifier& model, const RowMatrix<float>& logits,
                                  const RowMatrix<float>& features) {
  Classification answers;
  Novelty::Workspace distances;
  answers.reshape(logits.rows(), logits.cols());
  model.answer({logits.data(), logits.rows(), logits.cols()},
               {features.data(), features.rows(), features.cols()}, 0, distances, answers);
  return answers;
}

}  // namespace detail

/// Fits all of a classifier but its network. The rows that the network was trained on give the
/// features' moments. The held-out rows give the temperature, the projection's onset and decay, the
/// conformal sets and the threshold for abstaining.
template <class Inputs, class Labels, class HeldInputs, class HeldLabels>
FittedClassifier calibrate_classifier(const nn::Network<float>& network,
                                      const Eigen::DenseBase<Inputs>& inputs,
                                      const Eigen::DenseBase<Labels>& labels,
                                      const Eigen::DenseBase<HeldInputs>& held_inputs,
                                      const Eigen::DenseBase<HeldLabels>& held_labels,
                                      const CalibrationOptions& options = {}) {
  using Rows = FeatureReader::Rows;
  constexpr const char* where = "Classifier";
  const Index classes = network.output().size();
  detail::check_at_least(where, "the number of classes", classes, 2);
  detail::check_labels(where, labels, inputs.rows(), classes);
  detail::check_labels(where, held_labels, held_inputs.rows(), classes);

  const FeatureChoice choice =
      options.features ? *options.features : FeatureChoice::before_head(network);
  FeatureReader reader(network, choice);
  FeatureMoments moments(reader.size(), classes, options.space);
  reader.for_each_slice(inputs, [&](Index first, const Rows& /*logits*/, const Rows& features) {
    moments.add(features, labels.derived().segment(first, features.rows()));
  });
  const auto [held_logits, held_features] = reader.all(held_inputs);
  FittedClassifier model{.inputs = std::nullopt,
                         .network = network,
                         .loss = options.loss,
                         .features = choice,
                         .projected = ProjectedClasses::fit(moments, held_features),
                         .class_scale = Eigen::RowVectorXf::Ones(classes),
                         .rows = moments.rows(),
                         .temperature = fit_temperature(
                             detail::log_probabilities(options.loss, held_logits), held_labels)};

  if (options.scale_classes) {
    const Novelty& novelty = model.projected.novelty;
    detail::ClassNovelties novelties(classes);
    reader.for_each_slice(inputs, [&](Index first, const Rows& /*logits*/, const Rows& features) {
      novelties.add(novelty(features), labels.derived().segment(first, features.rows()));
    });
    novelties.add(novelty(held_features), held_labels);
    model.class_scale = novelties.scales();
    model.projected.calibrate(detail::answers_for(model, held_logits, held_features).novelty);
  }

  const Classification held = detail::answers_for(model, held_logits, held_features);
  model.sets = ConformalSets::fit(held.probabilities, held_labels, options.coverage);
  model.abstain_above = abstention_threshold(held.novelty, options.false_alarm_rate);
  return model;
}

}  // namespace possibility
