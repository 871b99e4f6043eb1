#pragma once

// The ready-made regressor. Needs the `possibility::special` component.

#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/metrics/regression.hpp>
#include <possibility/models/dither.hpp>
#include <possibility/models/fitted_regressor.hpp>
#include <possibility/models/selection.hpp>
#include <possibility/models/training.hpp>
#include <possibility/models/workspace.hpp>

namespace possibility {

struct RegressorOptions {
  /// By default the possibilistic one. Its mean follows a commonest value, so with `dither` a
  /// target that has one gets the Gaussian loss.
  std::optional<RegressionLoss> loss{};
  std::optional<double> lambda{};     ///< by default, the loss's own; the Gaussian loss has none
  std::vector<Index> hidden{64, 64};  ///< the widths of the ReLU layers
  /// By default as many as make 30,000 steps, but from 100 to 2,500.
  std::optional<Index> epochs{};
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
  using Fitted = FittedRegressor;
  using Workspace = detail::Workspace<Fitted, Estimates>;

  Regressor() = default;
  explicit Regressor(RegressorOptions options) : options_(std::move(options)) {}

  static Regressor from(Fitted fitted) {
    Regressor regressor({.loss = fitted.loss,
                         .projected = fitted.projected.has_value(),
                         .coverage = fitted.coverage});
    regressor.fitted_ = std::make_shared<const Fitted>(std::move(fitted));
    return regressor;
  }

  /// Learns N x D `targets` from N x F `inputs`, afresh. Both are Eigen matrices or expressions of
  /// any real type. Bad data or options throw and leave the regressor as it was. A run that
  /// diverges throws `nn::Diverged`, and leaves it ready to predict with its best weights,
  /// unprojected.
  template <class Inputs, class Targets>
  Regressor& fit(const Eigen::DenseBase<Inputs>& inputs,
                 const Eigen::DenseBase<Targets>& targets) & {
    learn(inputs.derived().template cast<double>(), targets.derived().template cast<double>());
    return *this;
  }

  /// A temporary gives its result by value, which a reference can keep alive.
  template <class Inputs, class Targets>
  Regressor fit(const Eigen::DenseBase<Inputs>& inputs,
                const Eigen::DenseBase<Targets>& targets) && {
    return std::move(fit(inputs, targets));
  }

  template <class Inputs>
  [[nodiscard]] Predictions predict(const Eigen::DenseBase<Inputs>& inputs) const {
    const Fitted& model = fitted();
    Fitted::Buffers buffers = model.buffers();
    std::vector<Prediction> all;
    model.for_each_prediction(inputs, buffers,
                              [&](Index /*row*/, Index /*target*/, const Prediction& p,
                                  float /*novelty*/) { all.push_back(p); });
    const Index targets = model.targets.mean.size();
    return {inputs.rows(), targets, [&](Index i, Index k) { return all[i * targets + k]; }};
  }

  /// The usual numbers, and whether to abstain. They last until the workspace is used again. Once
  /// it has seen a batch as large, nothing is allocated.
  template <class Inputs>
  const Estimates& predict(const Eigen::DenseBase<Inputs>& inputs, Workspace& workspace) const {
    const Fitted& model = fitted();
    Estimates& out = workspace.results;
    for (auto* matrix :
         {&out.mean, &out.lower, &out.upper, &out.aleatoric_variance, &out.epistemic_variance})
      matrix->reshape(inputs.rows(), model.targets.mean.size());
    out.novelty.reshape(inputs.rows());
    out.abstain.reshape(inputs.rows());
    const auto write = [&](Index i, Index k, const Prediction& p, float novelty) {
      const Interval<double> interval = p.interval(model.coverage);
      out.mean(i, k) = p.mean();
      out.lower(i, k) = interval.lower;
      out.upper(i, k) = interval.upper;
      out.aleatoric_variance(i, k) = p.aleatoric_variance();
      out.epistemic_variance(i, k) = p.epistemic_variance();
      out.novelty[i] = novelty;
      out.abstain[i] = novelty > model.abstain_above;
    };
    model.for_each_prediction(inputs, workspace.buffers_for(fitted_), write);
    return out;
  }

  [[nodiscard]] const RegressorOptions& options() const { return options_; }

  /// Throws `std::logic_error` before `fit`, as `predict` does.
  [[nodiscard]] const Fitted& fitted() const { return detail::require_fitted(name, fitted_); }

 private:
  using Outputs = Eigen::Map<const RowMatrix<float>>;
  using OnStep = decltype(RegressorOptions::on_step);
  static constexpr const char* name = "Regressor";

  using Misses = std::vector<std::vector<detail::Miss>>;  ///< for each target
  static constexpr Index folds = 5;

  /// Standardised rows.
  struct Sample {
    RowMatrix<float> x;
    RowMatrix<float> y;

    [[nodiscard]] Sample take(const std::vector<Index>& rows) const {
      return {nn::take_rows(x, rows), nn::take_rows(y, rows)};
    }
  };

  void learn(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets) {
    check(inputs, targets);
    const Standardiser x_units = Standardiser::of(inputs), y_units = Standardiser::of(targets);
    const Sample all{x_units(inputs), y_units(targets)};
    const RegressionLoss kind = options_.loss.value_or(
        dither(all).has_atom() ? RegressionLoss::gaussian : RegressionLoss::possibilistic);
    const Index outputs = detail::outputs_per_target(kind) * targets.cols();
    const Fitted untrained{.inputs = x_units,
                           .targets = y_units,
                           .network = {inputs.cols(), nn::mlp(options_.hidden, outputs),
                                       nn::derive_seed(options_.seed, 1)},
                           .loss = kind,
                           .coverage = options_.coverage};
    Fitted model = untrained;
    Sample held;
    try {
      held = train_and_project(model, all, options_.on_step);
    } catch (const nn::Diverged&) {
      fitted_ = std::make_shared<const Fitted>(std::move(model));
      throw;
    }
    if (options_.projected && held.x.rows() > 0) {
      Misses misses(targets.cols());
      if (held.x.rows() >= rows_to_widen()) {
        add_misses(model, held, misses);
      } else {
        add_misses_in_folds(untrained, all, misses);
      }
      for (Index k = 0; k < targets.cols(); ++k)
        model.widening[k] = detail::Widening::fit(misses[k], options_.coverage);
    }
    fitted_ = std::make_shared<const Fitted>(std::move(model));
  }

  /// Shown no rows, it spreads nothing.
  [[nodiscard]] detail::Dither dither(const Sample& rows) const {
    return {rows.y.topRows(options_.dither ? rows.y.rows() : 0), nn::derive_seed(options_.seed, 4)};
  }

  /// With fewer than 200 held-out rows, the weights that they chose flatter them.
  [[nodiscard]] Index rows_to_widen() const {
    return std::max<Index>(200, detail::rows_for_coverage(options_.coverage));
  }

  /// Returns the rows that it held out.
  Sample train_and_project(Fitted& model, const Sample& all, const OnStep& on_step) const {
    const Index wanted =
        options_.projected ? detail::rows_for_coverage(1 - options_.false_alarm_rate) : 1;
    const nn::Split rows = detail::hold_out(all.x.rows(), options_.validation_fraction, {wanted},
                                            nn::derive_seed(options_.seed, 0));
    const Sample seen = all.take(rows.training);
    Sample held = all.take(rows.held_out);
    train(model, seen, held, on_step);
    if (options_.projected) project(model, seen, held);
    return held;
  }

  /// `model` always holds the best weights so far.
  void train(Fitted& model, const Sample& seen, const Sample& held, const OnStep& report) const {
    detail::Dither spread = dither(seen);
    const RowMatrix<float> held_y = spread(held.y);
    detail::LatestNearBest judge;
    const auto consider = [&](const nn::Network<float>& candidate) {
      const RowMatrix<float> outputs = candidate.predict(held.x);
      if (!outputs.allFinite()) return;
      const Predictions predictions = detail::with_head(
          model.loss, [&](auto head) { return detail::read_outputs(name, head, outputs); });
      const double tempering = fit_tempering(predictions, held_y);
      if (!judge.accepts(row_losses(predictions.tempered(tempering), held_y))) return;
      model.network = candidate;
      model.tempering = tempering;
    };
    nn::Network<float> spare = model.network;
    nn::Network<float>& network = held.x.rows() > 0 ? spare : model.network;
    const auto offer = held.x.rows() > 0 ? detail::offer_averages(network, consider) : nullptr;
    const auto on_step = [&](const nn::Progress& progress) {
      if (offer) offer(progress);
      if (report) report(progress);
    };
    nn::Trainer<float>(network, training(seen.x.rows()))
        .fit(seen.x, seen.y,
             [&](const Outputs& z, const Outputs& wanted, MatrixView<float> gradient) {
               return loss(model.loss, z, {spread(wanted).data(), wanted.rows(), wanted.cols()},
                           gradient);
             },
             {.on_step = on_step});
  }

  void project(Fitted& model, const Sample& seen, const Sample& held) const {
    model.features = FeatureChoice::for_table(model.network);
    FeatureReader reader(model.network, model.features);
    FeatureMoments moments(reader.size());
    const Index targets = seen.y.cols();
    double squares = 0;
    reader.for_each_slice(seen.x, [&](Index first, const Outputs& z, const Outputs& features) {
      moments.add(features);
      squares += (z.leftCols(targets) - seen.y.middleRows(first, z.rows())).squaredNorm();
    });
    const auto [outputs, features] = reader.all(held.x);
    // Training rows understate the noise, so held-out ones are used where there are any.
    const double noise = held.y.size() > 0
                             ? (outputs.leftCols(targets) - held.y).array().square().mean()
                             : squares / static_cast<double>(seen.y.size());
    model.projected = ProjectedMean::fit(
        moments, features, {.noise_variance = noise + heads::variance_floor, .target_variance = 1});
    model.abstain_above =
        abstention_threshold(model.projected->novelty(features), options_.false_alarm_rate);
  }

  static void add_misses(const Fitted& model, const Sample& rows, Misses& misses) {
    const auto [outputs, features] = FeatureReader(model.network, model.features).all(rows.x);
    const Eigen::VectorXf novelty = model.projected->novelty(features);
    for (Index i = 0; i < rows.y.rows(); ++i) {
      for (Index k = 0; k < rows.y.cols(); ++k)
        misses[k].emplace_back(model.standard(outputs, i, k, novelty[i]), rows.y(i, k),
                               model.coverage);
    }
  }

  /// For a small table, from further fits that each leave a fifth of the rows unseen.
  void add_misses_in_folds(const Fitted& untrained, const Sample& all, Misses& misses) const {
    const std::vector<Index> order = nn::shuffled(all.x.rows(), nn::derive_seed(options_.seed, 3));
    if (all.x.rows() < std::max(folds, detail::rows_for_coverage(options_.coverage))) return;
    for (Index fold = 0; fold < folds && std::ssize(misses[0]) < rows_to_widen(); ++fold) {
      nn::Split rows;
      for (Index i = 0; i < all.x.rows(); ++i)
        (i % folds == fold ? rows.held_out : rows.training).push_back(order[i]);
      Fitted model = untrained;
      try {
        train_and_project(model, all.take(rows.training), {});
      } catch (const nn::Diverged&) {
        continue;  // The fit that is kept did not diverge.
      }
      add_misses(model, all.take(rows.held_out), misses);
    }
  }

  static Eigen::ArrayXd row_losses(const Predictions& predictions, const RowMatrix<float>& y) {
    Eigen::ArrayXd losses = Eigen::ArrayXd::Zero(y.rows());
    for (Index i = 0; i < y.rows(); ++i) {
      for (Index k = 0; k < y.cols(); ++k) losses[i] -= predictions(i, k).log_density(y(i, k));
    }
    return losses;
  }

  void check(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets) const {
    detail::check_at_least(name, "the number of rows", inputs.rows(), 2);
    detail::check_at_least(name, "the number of input columns", inputs.cols(), 1);
    detail::check_at_least(name, "the number of target columns", targets.cols(), 1);
    detail::check_shape(name, "targets", targets, inputs.rows(), targets.cols());
    detail::check_each_finite(name, "inputs", inputs);
    detail::check_each_finite(name, "targets", targets);
    detail::check_nonnegative(name, "lambda", options_.lambda.value_or(0));
    detail::check_fit_options(name, options_);
    detail::check_positive(name, "coverage", options_.coverage);
  }

  [[nodiscard]] nn::TrainOptions training(Index rows) const {
    return detail::adamw_run(options_, rows, {30000, 100, 2500}, options_.schedule,
                             options_.clip_norm);
  }

  [[nodiscard]] Loss<float> loss(RegressionLoss kind, const Outputs& z, const Outputs& y,
                                 MatrixView<float> gradient) const {
    const auto weighted = [this](auto defaults) {
      defaults.lambda = options_.lambda.value_or(defaults.lambda);
      return defaults;
    };
    if (kind == RegressionLoss::gaussian) return gaussian_loss(z, y, gradient);
    if (kind == RegressionLoss::evidential) {
      return evidential_loss(z, y, gradient, weighted(EvidentialOptions<float>{}));
    }
    return possibilistic_loss(z, y, gradient, weighted(PossibilisticOptions<float>{}));
  }

  RegressorOptions options_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace possibility
