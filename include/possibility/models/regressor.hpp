#pragma once

// The ready-made regressor. Needs the `possibility::special` component.

#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/metrics/regression.hpp>
#include <possibility/models/selection.hpp>
#include <possibility/models/standardiser.hpp>
#include <possibility/nn/trainer.hpp>

namespace possibility {

enum class RegressionLoss { possibilistic, evidential, gaussian };

struct RegressorOptions {
  RegressionLoss loss = RegressionLoss::possibilistic;
  std::optional<double> lambda{};     ///< by default, the loss's own; the Gaussian loss has none
  std::vector<Index> hidden{64, 64};  ///< the widths of the ReLU layers
  /// By default as many as make 30,000 steps, but from 100 to 2,500.
  std::optional<Index> epochs{};
  Index batch_size = 64;
  double learning_rate = 0.01;  ///< of AdamW
  double weight_decay = 0.01;
  nn::Schedule schedule = nn::Schedule::cosine;
  double clip_norm = 1;
  /// The share of rows held out to choose the weights and the tempering. With 0, the last weights
  /// are kept and their evidence is taken at face value.
  double validation_fraction = 0.1;
  std::uint64_t seed = 0;
  std::function<void(const nn::Progress&)> on_step{};
};

/// A network has more evidence for the rows that it was trained on than new rows bear out. This
/// finds the weight in (0, 1] for `Prediction::tempered` that suits held-out rows best, by steps
/// of a factor sqrt(2) down from 1.
template <class Targets>
double fit_tempering(const Predictions& held_out, const Eigen::DenseBase<Targets>& targets) {
  double best = 1, least = negative_log_likelihood(held_out, targets);
  for (int step = 1; step <= 24; ++step) {
    const double weight = std::exp2(-step / 2.0);
    const double score = negative_log_likelihood(held_out.tempered(weight), targets);
    if (!(score < least - 1e-12)) break;
    best = weight;
    least = score;
  }
  return best;
}

/// A small network for tables of numbers. It standardises inputs and targets itself, and answers
/// in the targets' units. `predict` may be called from several threads at once.
class Regressor {
 public:
  /// All that `fit` learns.
  struct Fitted {
    Standardiser inputs;
    Standardiser targets;
    nn::Network<float> network;
    double tempering = 1;
  };

  Regressor() = default;
  explicit Regressor(RegressorOptions options) : options_(std::move(options)) {}

  /// Learns N x D `targets` from N x F `inputs`, afresh. Both are Eigen matrices or expressions of
  /// any real type. Bad data or options throw and leave the regressor as it was. A run that
  /// diverges throws `nn::Diverged`, and leaves it ready to predict with its best weights.
  template <class Inputs, class Targets>
  Regressor& fit(const Eigen::DenseBase<Inputs>& inputs, const Eigen::DenseBase<Targets>& targets) {
    learn(inputs.derived().template cast<double>(), targets.derived().template cast<double>());
    return *this;
  }

  template <class Inputs>
  [[nodiscard]] Predictions predict(const Eigen::DenseBase<Inputs>& inputs) const {
    return answer(inputs.derived().template cast<double>());
  }

  [[nodiscard]] const RegressorOptions& options() const { return options_; }

  /// Throws `std::logic_error` before `fit`, as `predict` does.
  [[nodiscard]] const Fitted& fitted() const {
    if (!fitted_) throw std::logic_error("Regressor: not fitted; expected a call of fit first");
    return *fitted_;
  }

 private:
  using Outputs = Eigen::Map<const RowMatrix<float>>;
  static constexpr const char* name = "Regressor";
  /// A run is cut into this many stretches, and each one's mean weights are a candidate.
  static constexpr Index candidates = 100;

  void learn(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets) {
    check(inputs, targets);
    const nn::Split rows = split(inputs.rows());
    const Index blocks = options_.loss == RegressionLoss::gaussian ? 2 : 4;
    Fitted model{
        Standardiser::of(inputs), Standardiser::of(targets),
        nn::Network<float>(inputs.cols(), nn::mlp(options_.hidden, blocks * targets.cols()),
                           nn::derive_seed(options_.seed, 1))};
    const RowMatrix<float> x = model.inputs(inputs), y = model.targets(targets);
    const RowMatrix<float> held_x = nn::take_rows(x, rows.held_out);
    const RowMatrix<float> held_y = nn::take_rows(y, rows.held_out);

    // `model` holds the best candidate so far, which at first is the untrained network.
    nn::Network<float> network = model.network, candidate = network;
    detail::LatestNearBest judge;
    const auto consider = [&](const nn::Weights<float>& weights) {
      candidate.set_weights(weights);
      const RowMatrix<float> outputs = candidate.predict(held_x);
      if (!outputs.allFinite()) return;
      const Predictions predictions = read(outputs);
      const double tempering = fit_tempering(predictions, held_y);
      if (!judge.accepts(row_losses(predictions.tempered(tempering), held_y))) return;
      model.network = candidate;
      model.tempering = tempering;
    };
    const bool validated = !rows.held_out.empty();
    if (validated) consider(network.weights());
    detail::WeightAverage average;
    const auto on_step = [&](const nn::Progress& progress) {
      if (validated) average.add(network.weights());
      const Index stretch = simd::divide_up(progress.steps, candidates);
      if (validated && (progress.steps - progress.step) % stretch == 0) consider(average.take());
      if (options_.on_step) options_.on_step(progress);
    };
    const auto keep = [&] {
      if (!validated) model.network = network;
      fitted_ = std::move(model);
    };
    try {
      nn::Trainer<float>(network, training(std::ssize(rows.training)))
          .fit(nn::take_rows(x, rows.training), nn::take_rows(y, rows.training),
               [this](const Outputs& z, const Outputs& wanted, MatrixView<float> gradient) {
                 return loss(z, wanted, gradient);
               },
               {.on_step = on_step});
    } catch (const nn::Diverged&) {
      keep();
      throw;
    }
    keep();
  }

  static Eigen::ArrayXd row_losses(const Predictions& predictions, const RowMatrix<float>& y) {
    Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(y.rows());
    for (Index i = 0; i < y.rows(); ++i) {
      for (Index k = 0; k < y.cols(); ++k) losses[i] -= predictions(i, k).log_density(y(i, k));
    }
    return losses;
  }

  [[nodiscard]] Predictions answer(const Eigen::MatrixXd& inputs) const {
    const Fitted& model = fitted();
    detail::check_shape(name, "inputs", inputs, inputs.rows(), model.inputs.mean.size());
    detail::check_each_finite(name, "inputs", inputs);
    const Predictions standard = read(model.network.predict(model.inputs(inputs)));
    return {standard.rows(), standard.cols(), [&](Index i, Index k) {
              return standard(i, k)
                  .tempered(model.tempering)
                  .rescaled(model.targets.unit(k), model.targets.mean[k]);
            }};
  }

  void check(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets) const {
    detail::check_at_least(name, "the number of rows", inputs.rows(), 2);
    detail::check_at_least(name, "the number of input columns", inputs.cols(), 1);
    detail::check_at_least(name, "the number of target columns", targets.cols(), 1);
    detail::check_shape(name, "targets", targets, inputs.rows(), targets.cols());
    detail::check_each_finite(name, "inputs", inputs);
    detail::check_each_finite(name, "targets", targets);
    detail::check_nonnegative(name, "lambda", options_.lambda.value_or(0));
    detail::check_at_least(name, "epochs", options_.epochs.value_or(1), 1);
    detail::check_at_least(name, "batch_size", options_.batch_size, 1);
    detail::check_between(name, "validation_fraction", options_.validation_fraction, 0.0, 0.5);
  }

  /// A positive fraction holds out at least one row.
  [[nodiscard]] nn::Split split(Index rows) const {
    const double fraction = options_.validation_fraction, one = 1 / static_cast<double>(rows);
    return nn::split(rows, fraction > 0 ? std::max(fraction, one) : 0,
                     nn::derive_seed(options_.seed, 0));
  }

  [[nodiscard]] nn::TrainOptions training(Index rows) const {
    const Index batches = simd::divide_up(rows, options_.batch_size);
    return {.epochs = options_.epochs.value_or(std::clamp<Index>(30000 / batches, 100, 2500)),
            .batch_size = options_.batch_size,
            .optimiser = nn::AdamW{.learning_rate = options_.learning_rate,
                                   .weight_decay = options_.weight_decay},
            .schedule = options_.schedule,
            .clip_norm = options_.clip_norm,
            .seed = nn::derive_seed(options_.seed, 2)};
  }

  [[nodiscard]] Loss<float> loss(const Outputs& z, const Outputs& y,
                                 MatrixView<float> gradient) const {
    const auto weighted = [this](auto defaults) {
      defaults.lambda = options_.lambda.value_or(defaults.lambda);
      return defaults;
    };
    if (options_.loss == RegressionLoss::gaussian) return gaussian_loss(z, y, gradient);
    if (options_.loss == RegressionLoss::evidential) {
      return evidential_loss(z, y, gradient, weighted(EvidentialOptions<float>{}));
    }
    return possibilistic_loss(z, y, gradient, weighted(PossibilisticOptions<float>{}));
  }

  [[nodiscard]] Predictions read(const RowMatrix<float>& outputs) const {
    if (options_.loss == RegressionLoss::gaussian) return gaussian_predictions(outputs);
    if (options_.loss == RegressionLoss::evidential) return evidential_predictions(outputs);
    return possibilistic_predictions(outputs);
  }

  RegressorOptions options_;
  std::optional<Fitted> fitted_;
};

}  // namespace possibility
