#pragma once

// Training a regressor's network, and scoring its candidates. Needs `possibility::special`.

#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/models/dither.hpp>
#include <possibility/models/fit_tempering.hpp>
#include <possibility/models/selection.hpp>
#include <possibility/models/serving/regressor.hpp>
#include <possibility/models/training.hpp>

namespace possibility {

inline constexpr TrainingBudget regressor_budget{
    .steps = 30'000, .least_epochs = 100, .most_epochs = 2500};

namespace detail {

template <class Rows>
double regression_loss(RegressionLoss loss, std::optional<double> lambda, const Rows& outputs,
                       const Rows& targets, MatrixView<float> gradient) {
  const auto with_lambda = [&](auto options) {
    options.lambda = lambda.value_or(options.lambda);
    return options;
  };
  if (loss == RegressionLoss::gaussian) return gaussian_loss(outputs, targets, gradient).value;
  if (loss == RegressionLoss::evidential) {
    return evidential_loss(outputs, targets, gradient, with_lambda(EvidentialOptions<float>{}))
        .value;
  }
  return possibilistic_loss(outputs, targets, gradient, with_lambda(PossibilisticOptions<float>{}))
      .value;
}

}  // namespace detail

/// Trains `network` in place, on the rows as they are given, so targets should be of about unit
/// size. Of the options it reads `loss` (by default the possibilistic one), `lambda`, `epochs`,
/// `batch_size`, `learning_rate`, `weight_decay`, `schedule`, `clip_norm`, `seed` and `on_step`.
/// Each batch's targets pass through `dither`. A run that diverges throws `nn::Diverged`.
template <class Inputs, class Targets>
void train_regressor(nn::Network<float>& network, const Eigen::DenseBase<Inputs>& inputs,
                     const Eigen::DenseBase<Targets>& targets, const RegressorOptions& options = {},
                     const OnCandidate& on_candidate = {}, TargetDither dither = {}) {
  using Rows = Eigen::Map<const RowMatrix<float>>;
  const RegressionLoss kind = options.loss.value_or(RegressionLoss::possibilistic);
  const RowMatrix<float> y = targets.derived().template cast<float>();
  detail::check_outputs(network.output().size(), kind, y.cols());
  detail::check_each_finite("Regressor", "targets", y);
  detail::check_nonnegative("Regressor", "lambda", options.lambda.value_or(0));
  detail::check_training_options("Regressor", options);
  const auto loss = [&](const Rows& outputs, const Rows& wanted, MatrixView<float> gradient) {
    const Rows noisy(dither(wanted).data(), wanted.rows(), wanted.cols());
    return detail::regression_loss(kind, options.lambda, outputs, noisy, gradient);
  };
  detail::run_trainer(network, inputs, y, loss,
                      detail::adamw_run(options, inputs.rows(), regressor_budget, options.schedule,
                                        options.clip_norm),
                      on_candidate, options.on_step);
}

/// Scores a candidate by its negative log-likelihood on these rows, which it copies, at the
/// candidate's own best tempering: overconfidence that calibration would remove does not count.
template <class Inputs, class Targets>
NetworkSelector regressor_selector(const Eigen::DenseBase<Inputs>& held_inputs,
                                   const Eigen::DenseBase<Targets>& held_targets,
                                   RegressionLoss loss = RegressionLoss::possibilistic) {
  const RowMatrix<float> inputs = held_inputs.derived().template cast<float>();
  const RowMatrix<float> y = held_targets.derived().template cast<float>();
  detail::check_at_least("Regressor", "the number of held-out rows", inputs.rows(), 1);
  detail::check_shape("Regressor", "held_targets", y, inputs.rows(), y.cols());
  return NetworkSelector([=](const nn::Network<float>& candidate) {
    const RowMatrix<float> outputs = candidate.predict(inputs);
    if (!outputs.allFinite()) return detail::infinite_losses(y.rows());
    const Predictions own = head_predictions(loss, outputs);
    const Predictions tempered = own.tempered(fit_tempering(own, y));
    Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(y.rows());
    for (Index i = 0; i < y.rows(); ++i) {
      for (Index k = 0; k < y.cols(); ++k) losses[i] -= tempered(i, k).log_density(y(i, k));
    }
    return losses;
  });
}

}  // namespace possibility
