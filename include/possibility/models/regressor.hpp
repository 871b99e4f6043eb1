#pragma once

// The ready-made regressor with the code that fits it, in three stages: train, select, calibrate.
// Needs the `possibility::special` component.

#include <possibility/models/calibrate_regressor.hpp>
#include <possibility/models/hold_out.hpp>
#include <possibility/models/train_regressor.hpp>

namespace possibility {
namespace detail {

inline void check_regressor_fit(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets,
                                const RegressorOptions& options) {
  constexpr const char* where = "Regressor";
  check_at_least(where, "the number of rows", inputs.rows(), 2);
  check_at_least(where, "the number of input columns", inputs.cols(), 1);
  check_at_least(where, "the number of target columns", targets.cols(), 1);
  check_shape(where, "targets", targets, inputs.rows(), targets.cols());
  check_each_finite(where, "inputs", inputs);
  check_each_finite(where, "targets", targets);
  check_hold_out_options(where, options);
  check_positive(where, "coverage", options.coverage);
}

inline TargetDither dither_for(const RowMatrix<float>& targets, const RegressorOptions& options) {
  if (!options.dither) return {};
  return {targets, seed_for(SeedUse::dither, options.seed)};
}

inline nn::Split regressor_split(Index rows, const RegressorOptions& options) {
  const Index need = options.projected ? rows_for_coverage(1 - options.false_alarm_rate) : 1;
  return hold_out(rows, options.validation_fraction, {need},
                  seed_for(SeedUse::split, options.seed));
}

/// The three stages, on a standardised table and with `options.loss` set. This and the next are
/// templates so that only a program which fits a regressor compiles them.
template <class Matrix>
FittedRegressor run_regressor_stages(const Matrix& all_x, const Matrix& all_y,
                                     const nn::Split& rows, const RegressorOptions& options) {
  const Matrix x = nn::take_rows(all_x, rows.training), y = nn::take_rows(all_y, rows.training);
  const Matrix held_x = nn::take_rows(all_x, rows.held_out),
               held_y = nn::take_rows(all_y, rows.held_out);
  const RegressionLoss loss = options.loss.value();
  nn::Network<float> network(x.cols(), nn::mlp(options.hidden, outputs_per_target(loss) * y.cols()),
                             seed_for(SeedUse::initial_weights, options.seed));
  TargetDither dither = dither_for(y, options);
  double tempering = 1;
  if (rows.held_out.empty()) {
    train_regressor(network, x, y, options, {}, dither);
  } else {
    // The network learns dithered targets, so its likelihood is judged on dithered ones too.
    const Matrix noisy_y = dither(held_y);
    NetworkSelector selector = regressor_selector(held_x, noisy_y, loss);
    const auto offer = [&](const nn::Network<float>& candidate) { selector.offer(candidate); };
    train_regressor(network, x, y, options, offer, dither);
    network = selector.best();
    tempering = fit_tempering(head_predictions(loss, network.predict(held_x)), noisy_y);
  }
  return calibrate_regressor(network, x, y, held_x, held_y,
                             {.loss = loss,
                              .features = FeatureChoice::for_table(network),
                              .projected = options.projected,
                              .coverage = options.coverage,
                              .false_alarm_rate = options.false_alarm_rate,
                              .tempering = tempering,
                              .target_variance = 1});
}

/// How many held-out rows it takes to measure the widening on them. They also chose the weights,
/// and with fewer than 200 that choice makes the intervals look better than they are.
inline Index rows_for_widening(double coverage) {
  constexpr Index enough_to_outweigh_selection = 200;
  return std::max(enough_to_outweigh_selection, rows_for_coverage(coverage));
}

/// The widening for a small table, by cross-validation. Each fold is predicted by a further fit
/// that never saw it, until there are enough residuals.
template <class Matrix>
std::vector<Widening> cross_validated_widening(const Matrix& x, const Matrix& y,
                                               RegressorOptions options) {
  constexpr Index folds = 5;
  if (x.rows() < std::max(folds, rows_for_coverage(options.coverage)))
    return std::vector<Widening>(y.cols());
  options.on_step = nullptr;  // The progress that is reported is that of the fit which is kept.
  const std::vector<Index> order = nn::shuffled(x.rows(), seed_for(SeedUse::folds, options.seed));
  const Index enough = rows_for_widening(options.coverage);
  TargetResiduals residuals(y.cols(), options.coverage);
  for (Index fold = 0; fold < folds && residuals.rows() < enough; ++fold) {
    nn::Split rows;
    for (Index i = 0; i < x.rows(); ++i)
      (i % folds == fold ? rows.held_out : rows.training).push_back(order[i]);
    try {
      const FittedRegressor model =
          run_regressor_stages(nn::take_rows(x, rows.training), nn::take_rows(y, rows.training),
                               regressor_split(std::ssize(rows.training), options), options);
      residuals.add(model, nn::take_rows(x, rows.held_out), nn::take_rows(y, rows.held_out));
    } catch (const nn::Diverged&) {
      continue;  // The fit that is kept did not diverge, and the other folds can still measure it.
    }
  }
  return residuals.widening();
}

}  // namespace detail

/// What `Regressor::fit` does: it standardises a table, holds out some rows, and runs the stages.
template <class Inputs, class Targets>
FittedRegressor fit_regressor(const Eigen::DenseBase<Inputs>& inputs,
                              const Eigen::DenseBase<Targets>& targets,
                              RegressorOptions options = {}) {
  const Eigen::MatrixXd raw_x = inputs.derived().template cast<double>();
  const Eigen::MatrixXd raw_y = targets.derived().template cast<double>();
  detail::check_regressor_fit(raw_x, raw_y, options);
  const Standardiser x_units = Standardiser::of(raw_x), y_units = Standardiser::of(raw_y);
  const RowMatrix<float> x = x_units(raw_x), y = y_units(raw_y);
  if (!options.loss) {
    options.loss = detail::dither_for(y, options).has_point_mass() ? RegressionLoss::gaussian
                                                                   : RegressionLoss::possibilistic;
  }
  const nn::Split rows = detail::regressor_split(x.rows(), options);
  FittedRegressor model = detail::run_regressor_stages(x, y, rows, options);
  const Index held = std::ssize(rows.held_out);
  if (options.projected && held > 0 && held < detail::rows_for_widening(options.coverage))
    model.widening = detail::cross_validated_widening(x, y, options);
  model.inputs = x_units;
  model.targets = y_units;
  return model;
}

}  // namespace possibility
