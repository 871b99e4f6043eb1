#pragma once

// The ready-made regressor, without the code that fits one. For `fit` and `calibrated`, include
// <possibility/models/regressor.hpp>. Needs the `possibility::special` component.

#include <possibility/models/serving/fitted_regressor.hpp>
#include <possibility/models/serving/workspace.hpp>
#include <possibility/nn/optimiser.hpp>

#include <functional>

namespace possibility {

namespace nn {
struct Progress;
}

struct RegressorOptions {
  /// By default the possibilistic one. Its mean follows a commonest value, so with `dither` a
  /// target that has one gets the Gaussian loss.
  std::optional<RegressionLoss> loss{};
  std::optional<double> lambda{};     ///< by default, the loss's own; the Gaussian loss has none
  std::vector<Index> hidden{64, 64};  ///< the widths of the ReLU layers
  std::optional<Index> epochs{};      ///< by default, from `regressor_budget`
  Index batch_size = 64;
  double learning_rate = 0.01;  ///< of AdamW
  double weight_decay = 0.01;
  nn::Schedule schedule = nn::Schedule::cosine;
  double clip_norm = 1;
  /// The share of rows held out to choose the weights and to calibrate. With 0, the last weights
  /// are kept, their evidence is taken at face value, and the regressor never abstains.
  double validation_fraction = 0.1;
  /// Whether doubt grows away from the training rows, and intervals are widened to their coverage.
  bool projected = true;
  bool dither = true;  ///< whether values that a target repeats are spread out in training
  double coverage = 0.95;
  double false_alarm_rate = 0.05;  ///< the share of ordinary rows on which it may abstain
  std::uint64_t seed = 0;
  std::function<void(const nn::Progress&)> on_step{};
};

/// For a regressor's network that is trained already.
struct RegressorCalibrationOptions {
  /// The loss that it was trained with, at its default floor.
  RegressionLoss loss = RegressionLoss::possibilistic;
  std::optional<FeatureChoice> features{};  ///< by default, `FeatureChoice::before_head`
  bool projected = true;                    ///< as in `RegressorOptions`
  double coverage = 0.95;
  double false_alarm_rate = 0.05;
  /// In (0, 1]; by default, `fit_tempering` on the held-out rows.
  std::optional<double> tempering{};
  /// For `ProjectedMeanOptions`; by default, the mean of the training targets' variances.
  std::optional<double> target_variance{};
};

/// A network with calibrated intervals, projected evidence and a rule for abstaining. `predict` may
/// be called from several threads at once.
class Regressor {
 public:
  using Fitted = FittedRegressor;
  using Workspace = ModelWorkspace<Fitted, Estimates>;

  Regressor() = default;
  explicit Regressor(RegressorOptions options) : options_(std::move(options)) {}

  static Regressor from(Fitted fitted) {
    Regressor regressor({.loss = fitted.loss,
                         .projected = fitted.projected.has_value(),
                         .coverage = fitted.coverage});
    regressor.fitted_ = std::make_shared<const Fitted>(std::move(fitted));
    return regressor;
  }

  /// Wraps any trained network, given the rows that it was trained on and some that it was not.
  /// Inputs reach the network as they are given, but clamped to +-1e9, and the answers are in the
  /// units of `targets`. Several targets share one noise level, so should be of similar size.
  template <class Inputs, class Targets, class HeldInputs, class HeldTargets>
  static Regressor calibrated(const nn::Network<float>& network,
                              const Eigen::DenseBase<Inputs>& inputs,
                              const Eigen::DenseBase<Targets>& targets,
                              const Eigen::DenseBase<HeldInputs>& held_inputs,
                              const Eigen::DenseBase<HeldTargets>& held_targets,
                              const RegressorCalibrationOptions& options = {}) {
    return from(calibrate_regressor(  // Needs <possibility/models/regressor.hpp>.
        network, inputs, targets, held_inputs, held_targets, options));
  }

  /// Trains a small network on a table, afresh, to give N x D `targets` from N x F `inputs`. Both
  /// are Eigen matrices or expressions of any real type, which it standardises. Any throw,
  /// `nn::Diverged` included, leaves the regressor as it was.
  template <class Inputs, class Targets>
  Regressor& fit(const Eigen::DenseBase<Inputs>& inputs,
                 const Eigen::DenseBase<Targets>& targets) & {
    fitted_ = std::make_shared<const Fitted>(
        fit_regressor(inputs, targets, options_));  // Needs <possibility/models/regressor.hpp>.
    return *this;
  }

  /// A temporary gives its result by value, which a reference can keep alive.
  template <class Inputs, class Targets>
  Regressor fit(const Eigen::DenseBase<Inputs>& inputs,
                const Eigen::DenseBase<Targets>& targets) && {
    return std::move(fit(inputs, targets));
  }

  /// Each target's whole prediction, and each row's `novelty` and `abstain`.
  template <class Inputs>
  [[nodiscard]] Predictions predict(const Eigen::DenseBase<Inputs>& inputs) const {
    const Fitted& model = fitted();
    Fitted::Buffers buffers = model.buffers();
    std::vector<Prediction> all;
    Eigen::VectorXf novelties(inputs.rows());
    const auto collect = [&](Index row, Index /*target*/, const Prediction& p, float novelty) {
      all.push_back(p);
      novelties[row] = novelty;
    };
    model.for_each_prediction(inputs, buffers, collect);
    const Index targets = model.targets.mean.size();
    Predictions out(inputs.rows(), targets, [&](Index i, Index k) { return all[i * targets + k]; });
    for (Index i = 0; i < out.rows(); ++i) out.abstain[i] = model.abstains(novelties[i]);
    out.novelty = std::move(novelties);
    return out;
  }

  /// The numbers that a service needs. They last until the workspace is used again. Once that has
  /// seen a batch as large, nothing is allocated.
  template <class Inputs>
  const Estimates& predict(const Eigen::DenseBase<Inputs>& inputs, Workspace& workspace) const {
    const Fitted& model = fitted();
    Estimates& out = workspace.results;
    out.reshape(inputs.rows(), model.targets.mean.size());
    const auto write = [&](Index i, Index k, const Prediction& p, float novelty) {
      const Interval<double> interval = p.interval(model.coverage);
      out.mean(i, k) = p.mean();
      out.lower(i, k) = interval.lower;
      out.upper(i, k) = interval.upper;
      out.aleatoric_variance(i, k) = p.aleatoric_variance();
      out.epistemic_variance(i, k) = p.epistemic_variance();
      out.novelty[i] = novelty;
      out.abstain[i] = model.abstains(novelty);
    };
    model.for_each_prediction(inputs, workspace.buffers_for(fitted_), write);
    return out;
  }

  [[nodiscard]] const RegressorOptions& options() const { return options_; }

  /// Throws `std::logic_error` before `fit`, as `predict` does.
  [[nodiscard]] const Fitted& fitted() const {
    return detail::require_fitted("Regressor", fitted_);
  }

 private:
  RegressorOptions options_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace possibility
