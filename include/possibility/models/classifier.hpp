#pragma once

// The ready-made classifier with the code that fits it, in three stages: train, select, calibrate.

#include <possibility/models/calibrate_classifier.hpp>
#include <possibility/models/hold_out.hpp>
#include <possibility/models/train_classifier.hpp>

namespace possibility {
namespace detail {

inline void check_classifier_fit(const Eigen::MatrixXd& inputs, const Eigen::VectorXi& labels,
                                 const ClassifierOptions& options) {
  constexpr const char* where = "Classifier";
  constexpr Index least_rows = 3;  // One for each of two classes, and one to hold out.
  check_at_least(where, "the number of rows", inputs.rows(), least_rows);
  check_at_least(where, "the number of input columns", inputs.cols(), 1);
  check_each_finite(where, "inputs", inputs);
  if (labels.minCoeff() == labels.maxCoeff())
    bad_value(where, "every label is ", labels[0], "; expected at least two classes");
  check_training_options(where, options);
  check_hold_out_options(where, options);
  check_below_one(where, "dropout", options.dropout);
  check_positive(where, "validation_fraction", options.validation_fraction);
}

inline nn::Split classifier_split(const Eigen::VectorXi& labels, const ClassifierOptions& options) {
  const nn::Split drawn = hold_out(
      labels.size(), options.validation_fraction,
      {rows_for_coverage(options.coverage), rows_for_coverage(1 - options.false_alarm_rate)},
      seed_for(SeedUse::split, options.seed));
  nn::Split rows = with_every_class_in_training(drawn, labels);
  if (rows.held_out.empty())
    bad_value("Classifier", "no two rows share a class; expected some to spare for calibration");
  return rows;
}

inline nn::Layers classifier_layers(const ClassifierOptions& options, Index classes) {
  nn::Layers layers;
  for (const Index width : options.hidden) {
    layers.push_back(nn::dense(width));
    layers.push_back(nn::relu());
    if (options.dropout > 0) layers.push_back(nn::dropout(options.dropout));
  }
  layers.push_back(nn::dense(classes));
  return layers;
}

}  // namespace detail

/// What `Classifier::fit` does: it standardises a table, holds out some rows, and runs the stages.
template <class Inputs, class Labels>
FittedClassifier fit_classifier(const Eigen::DenseBase<Inputs>& inputs,
                                const Eigen::DenseBase<Labels>& labels,
                                const ClassifierOptions& options = {}) {
  detail::check_labels("Classifier", labels, inputs.rows(), Classifier::max_classes);
  const Eigen::MatrixXd table = inputs.derived().template cast<double>();
  const Eigen::VectorXi all_y = labels.derived().template cast<int>();
  detail::check_classifier_fit(table, all_y, options);
  const Standardiser standardiser = Standardiser::of(table);
  const RowMatrix<float> all_x = standardiser(table);
  const nn::Split rows = detail::classifier_split(all_y, options);
  const RowMatrix<float> x = nn::take_rows(all_x, rows.training),
                         held_x = nn::take_rows(all_x, rows.held_out);
  const Eigen::VectorXi y = nn::take_rows(all_y, rows.training),
                        held_y = nn::take_rows(all_y, rows.held_out);

  nn::Network<float> network(x.cols(), detail::classifier_layers(options, all_y.maxCoeff() + 1),
                             detail::seed_for(detail::SeedUse::initial_weights, options.seed));
  NetworkSelector selector = classifier_selector(held_x, held_y, options.loss);
  train_classifier(network, x, y, options,
                   [&](const nn::Network<float>& candidate) { selector.offer(candidate); });
  FittedClassifier model = calibrate_classifier(selector.best(), x, y, held_x, held_y,
                                                {.loss = options.loss,
                                                 .features = FeatureChoice::for_table(network),
                                                 .space = FeatureSpace::plain,
                                                 .coverage = options.coverage,
                                                 .false_alarm_rate = options.false_alarm_rate,
                                                 .scale_classes = true});
  model.inputs = standardiser;
  return model;
}

}  // namespace possibility
