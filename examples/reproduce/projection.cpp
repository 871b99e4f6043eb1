#include <possibility/models/classifier.hpp>

#include "classification.hpp"

namespace experiments {

namespace {

Projection calibrated(const nn::Network<float>& network, const Partition& data,
                      const ps::CalibrationOptions& options) {
  return [model = ps::Classifier::calibrated(network, data.training.inputs(), data.training.labels,
                                             data.validation.inputs(), data.validation.labels,
                                             options)](const Images& images) {
    const ps::Classification c = model.predict(images.inputs());
    return ProjectedScores{{c.evidence, c.probabilities, c.predicted, c.aleatoric, c.novelty, {}},
                           c.epistemic};
  };
}

}  // namespace

Projection project(const nn::Network<float>& network, const Partition& data) {
  return calibrated(network, data, {});
}

Projection project_last_hidden_layer(const nn::Network<float>& network, const Partition& data) {
  return calibrated(network, data,
                    {.features = ps::FeatureChoice{{std::ssize(network.layers()) - 2}},
                     .space = ps::FeatureSpace::plain});
}

}  // namespace experiments
