#pragma once

// `load_model<Classifier>` and `predict`: all that a service needs, and none of the code that fits
// a model. Needs the `possibility::io` component.

#include <possibility/models/serving/classifier.hpp>
#include <possibility/models/serving/reader.hpp>

namespace possibility::detail::model_file {

template <>
struct Stored<Classifier> {
  static constexpr Kind kind = Kind::classifier;

  static FittedClassifier read(Reader& file) {
    // Both are far beyond what calibration gives.
    constexpr double most_rows = 1e18, highest_temperature = 1e6;
    nn::Network<float> network = file.network();
    const Index classes = network.output().size();
    check_at_least(Reader::where, "the number of classes", classes, 2);
    const FeatureChoice features = file.features();
    std::optional<Standardiser> inputs;
    if (file.has("inputs.mean")) inputs = file.standardiser("inputs", network.input().size());
    ProjectedClasses projected{file.novelty(network, features), file.number("onset", 0, largest),
                               file.number("decay", tiny, largest)};
    auto class_scale = file.matrix<Eigen::RowVectorXf>("class_scale", 1, classes);
    for (Index k = 0; k < classes; ++k)
      check_positive(Reader::where, "class_scale", class_scale[k]);
    return {.inputs = std::move(inputs),
            .network = std::move(network),
            .loss = io::named<ClassificationLoss>(class_losses, file.description().at("loss")),
            .features = features,
            .projected = std::move(projected),
            .class_scale = std::move(class_scale),
            .rows = file.number("rows", 1, most_rows),
            .temperature = file.number("temperature", 1 / highest_temperature, highest_temperature),
            .sets = {file.number("least_probability")},
            .abstain_above = file.number("abstain_above")};
  }
};

}  // namespace possibility::detail::model_file
