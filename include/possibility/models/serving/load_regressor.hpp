#pragma once

// `load_model<Regressor>` and `predict`: all that a service needs, and none of the code that fits a
// model. Needs the `possibility::io` and `possibility::special` components.

#include <possibility/models/serving/reader.hpp>
#include <possibility/models/serving/regressor.hpp>

namespace possibility::detail::model_file {

template <>
struct Stored<Regressor> {
  static constexpr Kind kind = Kind::regressor;

  static FittedRegressor read(Reader& file) {
    nn::Network<float> network = file.network();
    const auto loss = io::named<RegressionLoss>(regression_losses, file.description().at("loss"));
    const Index inputs = network.input().size(), outputs = network.output().size();
    const Index targets = std::max<Index>(1, outputs / outputs_per_target(loss));
    check_outputs(outputs, loss, targets);
    FittedRegressor model{.inputs = file.standardiser("inputs", inputs),
                          .targets = file.standardiser("targets", targets),
                          .network = std::move(network),
                          .tempering = file.number("tempering", tiny, 1),
                          .loss = loss,
                          .coverage = file.number("coverage", 0, 1)};
    const auto factors = file.matrix<Eigen::RowVectorXd>("widening", 1, targets),
               addends = file.matrix<Eigen::RowVectorXd>("widening_addend", 1, targets);
    for (Index k = 0; k < targets; ++k) {
      check_between(Reader::where, "widening", factors[k], 1.0, largest);
      check_nonnegative(Reader::where, "widening_addend", addends[k]);
      model.widening[k] = {factors[k], addends[k]};
    }
    if (!file.description().contains("features")) return model;
    model.features = file.features();
    model.projected = {file.novelty(model.network, model.features),
                       file.number("onset", 0, largest),
                       file.number("variance_per_novelty", 0, huge)};
    model.abstain_above = file.number("abstain_above");
    return model;
  }
};

}  // namespace possibility::detail::model_file
