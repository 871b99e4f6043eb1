#pragma once

// The last stage of fitting a regressor: from a trained network to a model. Needs the
// `possibility::special` component.

#include <possibility/models/fit_tempering.hpp>
#include <possibility/models/serving/regressor.hpp>
#include <possibility/models/widening.hpp>
#include <possibility/projected/evidence.hpp>

namespace possibility {
namespace detail {

inline void check_calibration_options(const RegressorCalibrationOptions& options) {
  constexpr const char* where = "Regressor";
  check_positive(where, "coverage", options.coverage);
  check_below_one(where, "coverage", options.coverage);
  check_below_one(where, "false_alarm_rate", options.false_alarm_rate);
  check_positive(where, "tempering", options.tempering.value_or(1));
  check_unit_interval(where, "tempering", options.tempering.value_or(1));
}

/// The mean of the columns' variances, or the heads' floor if that is larger.
inline double mean_variance(const RowMatrix<float>& targets) {
  return std::max(Standardiser::of(targets).deviation.array().square().mean(),
                  heads::variance_floor);
}

/// Sets the model's `projected` and `abstain_above`.
template <class Inputs, class HeldInputs>
void fit_projection(FittedRegressor& model, const Eigen::DenseBase<Inputs>& inputs,
                    const RowMatrix<float>& y, const Eigen::DenseBase<HeldInputs>& held_inputs,
                    const RowMatrix<float>& held_y, const RegressorCalibrationOptions& options) {
  using Rows = FeatureReader::Rows;
  FeatureReader reader = model.buffers().reader;
  FeatureMoments moments(reader.size());
  double squared_error = 0;
  reader.for_each_slice(inputs, [&](Index first, const Rows& outputs, const Rows& features) {
    moments.add(features);
    squared_error +=
        (outputs.leftCols(y.cols()) - y.middleRows(first, outputs.rows())).squaredNorm();
  });
  const auto [held_outputs, held_features] = reader.all(held_inputs);
  // Training rows understate the noise, so held-out ones are used where there are any.
  const double noise = held_y.rows() > 0
                           ? (held_outputs.leftCols(y.cols()) - held_y).array().square().mean()
                           : squared_error / static_cast<double>(y.size());
  model.projected =
      ProjectedMean::fit(moments, held_features,
                         {.noise_variance = noise + heads::variance_floor,
                          .target_variance = options.target_variance.value_or(mean_variance(y))});
  model.abstain_above =
      abstention_threshold(model.projected->novelty(held_features), options.false_alarm_rate);
}

}  // namespace detail

/// Fits all of a regressor but its network. The rows that the network was trained on give the
/// features' moments. The held-out rows give the tempering, the projection's onset, the threshold
/// for abstaining and the widening. With no held-out rows, the head's evidence is taken at face
/// value, and the model never abstains.
template <class Inputs, class Targets, class HeldInputs, class HeldTargets>
FittedRegressor calibrate_regressor(const nn::Network<float>& network,
                                    const Eigen::DenseBase<Inputs>& inputs,
                                    const Eigen::DenseBase<Targets>& targets,
                                    const Eigen::DenseBase<HeldInputs>& held_inputs,
                                    const Eigen::DenseBase<HeldTargets>& held_targets,
                                    const RegressorCalibrationOptions& options = {}) {
  constexpr const char* where = "Regressor";
  const RowMatrix<float> y = targets.derived().template cast<float>();
  const RowMatrix<float> held_y = held_targets.derived().template cast<float>();
  detail::check_at_least(where, "the number of rows", inputs.rows(), 1);
  detail::check_shape(where, "inputs", inputs, inputs.rows(), network.input().size());
  detail::check_shape(where, "held_inputs", held_inputs, held_inputs.rows(), inputs.cols());
  detail::check_shape(where, "targets", y, inputs.rows(), y.cols());
  detail::check_shape(where, "held_targets", held_y, held_inputs.rows(), y.cols());
  detail::check_outputs(network.output().size(), options.loss, y.cols());
  detail::check_each_finite(where, "targets", y);
  detail::check_each_finite(where, "held_targets", held_y);
  detail::check_calibration_options(options);

  FittedRegressor model{.inputs = Standardiser::identity(inputs.cols()),
                        .targets = Standardiser::identity(y.cols()),
                        .network = network,
                        .tempering = options.tempering.value_or(1),
                        .loss = options.loss,
                        .coverage = options.coverage};
  if (!options.tempering && held_y.rows() > 0) {
    const RowMatrix<float> outputs = model.buffers().reader.all(held_inputs).first;
    model.tempering = fit_tempering(head_predictions(options.loss, outputs), held_y);
  }
  if (!options.projected) return model;

  model.features = options.features ? *options.features : FeatureChoice::before_head(network);
  detail::fit_projection(model, inputs, y, held_inputs, held_y, options);
  detail::TargetResiduals residuals(y.cols(), options.coverage);
  residuals.add(model, held_inputs, held_y);
  model.widening = residuals.widening();
  return model;
}

}  // namespace possibility
