#pragma once

// The ready-made classifier.

#include <possibility/models/fitted_classifier.hpp>
#include <possibility/models/selection.hpp>
#include <possibility/models/training.hpp>
#include <possibility/models/workspace.hpp>

namespace possibility {

struct ClassifierOptions {
  ClassificationLoss loss = ClassificationLoss::cross_entropy;
  std::vector<Index> hidden{128, 64};  ///< the widths of the ReLU layers
  /// By default as many as make 20,000 steps, but from 20 to 300.
  std::optional<Index> epochs{};
  Index batch_size = 64;
  double learning_rate = 0.003;  ///< of AdamW, at the start of a cosine schedule
  double weight_decay = 0.1;
  double dropout = 0.1;
  double validation_fraction = 0.1;  ///< the share of rows held out to choose weights and calibrate
  double coverage = 0.95;            ///< of the conformal sets
  double false_alarm_rate = 0.05;    ///< the share of ordinary rows on which it may abstain
  std::uint64_t seed = 0;
  std::function<void(const nn::Progress&)> on_step{};
};

/// For a network that is trained already.
struct CalibrationOptions {
  ClassificationLoss loss = ClassificationLoss::cross_entropy;  ///< that it was trained with
  std::optional<FeatureChoice> features{};  ///< by default, `FeatureChoice::before_head`
  FeatureSpace space = FeatureSpace::polar;
  double coverage = 0.95;
  double false_alarm_rate = 0.05;
  /// Whether a class that is spread wider than the rest has its novelty scaled down, so that false
  /// alarms do not fall mostly on it. It takes a second pass.
  bool scale_classes = false;
};

/// A network with calibrated probabilities, projected evidence and a rule for abstaining.
/// `predict` may be called from several threads at once.
class Classifier {
 public:
  using Fitted = FittedClassifier;
  using Workspace = detail::Workspace<Fitted, Classification>;

  Classifier() = default;
  explicit Classifier(ClassifierOptions options) : options_(std::move(options)) {}

  static Classifier from(Fitted fitted) {
    Classifier classifier({.loss = fitted.loss});
    classifier.fitted_ = std::make_shared<const Fitted>(std::move(fitted));
    return classifier;
  }

  /// Wraps any trained network, in one pass over the rows that it was trained on and one over rows
  /// that it was not. Inputs reach the network as they are given.
  template <class Inputs, class Labels, class HeldInputs, class HeldLabels>
  static Classifier calibrated(const nn::Network<float>& network,
                               const Eigen::DenseBase<Inputs>& inputs,
                               const Eigen::DenseBase<Labels>& labels,
                               const Eigen::DenseBase<HeldInputs>& held_inputs,
                               const Eigen::DenseBase<HeldLabels>& held_labels,
                               const CalibrationOptions& options = {}) {
    return from(calibrate(network, inputs, labels, held_inputs, held_labels, options));
  }

  /// Trains a small network on a table, afresh. `inputs` is any N x F Eigen matrix of real numbers,
  /// which it standardises; `labels` has N integers from 0. A throw leaves the classifier as it
  /// was.
  template <class Inputs, class Labels>
  Classifier& fit(const Eigen::DenseBase<Inputs>& inputs,
                  const Eigen::DenseBase<Labels>& labels) & {
    detail::check_labels(name, labels, inputs.rows(), max_classes);
    learn(inputs.derived().template cast<double>(), labels.derived().template cast<int>());
    return *this;
  }

  /// A temporary gives its result by value, which a reference can keep alive.
  template <class Inputs, class Labels>
  Classifier fit(const Eigen::DenseBase<Inputs>& inputs,
                 const Eigen::DenseBase<Labels>& labels) && {
    return std::move(fit(inputs, labels));
  }

  template <class Inputs>
  [[nodiscard]] Classification predict(const Eigen::DenseBase<Inputs>& inputs) const {
    Workspace workspace;
    return predict(inputs, workspace);
  }

  /// The result lasts until the workspace is used again. Once that has seen a batch as large,
  /// nothing is allocated.
  template <class Inputs>
  const Classification& predict(const Eigen::DenseBase<Inputs>& inputs,
                                Workspace& workspace) const {
    const Fitted& model = fitted();
    Fitted::Buffers& buffers = workspace.buffers_for(fitted_);
    workspace.results.reshape(inputs.rows(), model.network.output().size());
    buffers.reader.for_each_slice(inputs, [&](Index first, const Rows& logits, const Rows& h) {
      model.answer(logits, h, first, buffers.distances, workspace.results);
    });
    return workspace.results;
  }

  [[nodiscard]] const ClassifierOptions& options() const { return options_; }

  /// Throws `std::logic_error` before `fit`, as `predict` does.
  [[nodiscard]] const Fitted& fitted() const { return detail::require_fitted(name, fitted_); }

  static constexpr Index max_classes = 100'000;

 private:
  using Rows = FeatureReader::Rows;
  static constexpr const char* name = "Classifier";

  static Rows rows_of(const RowMatrix<float>& m) { return {m.data(), m.rows(), m.cols()}; }

  static RowMatrix<float> log_probabilities(ClassificationLoss loss,
                                            const RowMatrix<float>& logits) {
    RowMatrix<float> logs(logits.rows(), logits.cols());
    detail::log_probabilities(loss, rows_of(logits), logs);
    return logs;
  }

  template <class Inputs, class Labels, class HeldInputs, class HeldLabels>
  static Fitted calibrate(const nn::Network<float>& network, const Eigen::DenseBase<Inputs>& inputs,
                          const Eigen::DenseBase<Labels>& labels,
                          const Eigen::DenseBase<HeldInputs>& held_inputs,
                          const Eigen::DenseBase<HeldLabels>& held_labels,
                          const CalibrationOptions& options) {
    const Index classes = network.output().size();
    detail::check_at_least(name, "the number of classes", classes, 2);
    detail::check_labels(name, labels, inputs.rows(), classes);
    detail::check_labels(name, held_labels, held_inputs.rows(), classes);
    const FeatureChoice choice = options.features.value_or(FeatureChoice::before_head(network));
    FeatureReader reader(network, choice);
    FeatureMoments moments(reader.size(), classes, options.space);
    reader.for_each_slice(inputs, [&](Index first, const Rows& /*logits*/, const Rows& h) {
      moments.add(h, labels.derived().segment(first, h.rows()));
    });
    const auto held_pass = reader.all(held_inputs);
    const RowMatrix<float>&logits = held_pass.first, &features = held_pass.second;
    Fitted model{{},
                 network,
                 options.loss,
                 choice,
                 ProjectedClasses::fit(moments, features),
                 Eigen::RowVectorXf::Ones(classes),
                 moments.rows()};
    if (options.scale_classes) {
      std::vector<std::vector<float>> members(classes);
      const auto enrol = [&](const auto& h, const auto& wanted, Index first) {
        const Eigen::VectorXf novelty = model.projected.novelty(h);
        for (Index i = 0; i < h.rows(); ++i) members[wanted[first + i]].push_back(novelty[i]);
      };
      reader.for_each_slice(inputs, [&](Index first, const Rows& /*logits*/, const Rows& h) {
        enrol(h, labels, first);
      });
      enrol(rows_of(features), held_labels, 0);
      model.class_scale = class_scales(members);
    }
    model.temperature = fit_temperature(log_probabilities(options.loss, logits), held_labels);
    Classification held;
    Novelty::Workspace distances;
    held.reshape(logits.rows(), classes);
    model.answer(rows_of(logits), rows_of(features), 0, distances, held);
    if (options.scale_classes) {
      model.projected.calibrate(held.novelty);
      model.answer(rows_of(logits), rows_of(features), 0, distances, held);
    }
    model.sets = ConformalSets::fit(held.probabilities, held_labels, options.coverage);
    model.abstain_above = abstention_threshold(held.novelty, options.false_alarm_rate);
    return model;
  }

  /// Each class's 95th percentile of novelty over that of all the rows, and at least 1.
  static Eigen::RowVectorXf class_scales(const std::vector<std::vector<float>>& members) {
    const auto percentile = [](const std::vector<float>& values) {
      return values.empty() ? 0
                            : detail::finite_quantile(
                                  Eigen::VectorXf::Map(values.data(), std::ssize(values)), 0.95);
    };
    std::vector<float> all;
    for (const std::vector<float>& one : members) all.insert(all.end(), one.begin(), one.end());
    const double usual = std::max(1.0, percentile(all));
    Eigen::RowVectorXf scales(members.size());
    for (Index k = 0; k < scales.size(); ++k)
      scales[k] = static_cast<float>(std::max(1.0, percentile(members[k]) / usual));
    return scales;
  }

  void learn(const Eigen::MatrixXd& inputs, const Eigen::VectorXi& labels) {
    check(inputs, labels);
    const Standardiser standardiser = Standardiser::of(inputs);
    const nn::Split rows = split(labels);
    const RowMatrix<float> all = standardiser(inputs);
    const RowMatrix<float> x = nn::take_rows(all, rows.training),
                           held_x = nn::take_rows(all, rows.held_out);
    const Eigen::VectorXi y = nn::take_rows(labels, rows.training),
                          held_y = nn::take_rows(labels, rows.held_out);
    nn::Network<float> network(inputs.cols(), layers(labels.maxCoeff() + 1),
                               nn::derive_seed(options_.seed, 1));
    nn::Network<float> best = network;
    detail::LatestNearBest judge;
    const auto offer = detail::offer_averages(network, [&](const nn::Network<float>& candidate) {
      const RowMatrix<float> logits = candidate.predict(held_x);
      if (logits.allFinite() && judge.accepts(row_losses(logits, held_y))) best = candidate;
    });
    const auto on_step = [&](const nn::Progress& progress) {
      offer(progress);
      if (options_.on_step) options_.on_step(progress);
    };
    const auto loss = [this](const Rows& logits, const auto& wanted, MatrixView<float> gradient) {
      return options_.loss == ClassificationLoss::dappr
                 ? dappr_loss(logits, wanted, gradient).value
                 : cross_entropy_loss(logits, wanted, gradient).value;
    };
    nn::Trainer<float>(network, training(x.rows())).fit(x, y, loss, {.on_step = on_step});
    Fitted model = calibrate(best, x, y, held_x, held_y,
                             {options_.loss, FeatureChoice::for_table(best), FeatureSpace::plain,
                              options_.coverage, options_.false_alarm_rate, true});
    model.inputs = standardiser;
    fitted_ = std::make_shared<const Fitted>(std::move(model));
  }

  /// Each row's negative log-likelihood, at the best temperature.
  [[nodiscard]] Eigen::ArrayXd row_losses(const RowMatrix<float>& logits,
                                          const Eigen::VectorXi& labels) const {
    RowMatrix<float> logs = log_probabilities(options_.loss, logits);
    logs /= static_cast<float>(fit_temperature(logs, labels));
    Eigen::VectorXf losses(labels.size());
    cross_entropy_loss(logs, labels, {.per_row = losses});
    return losses.cast<double>();
  }

  void check(const Eigen::MatrixXd& inputs, const Eigen::VectorXi& labels) const {
    detail::check_at_least(name, "the number of rows", inputs.rows(), 3);
    detail::check_at_least(name, "the number of input columns", inputs.cols(), 1);
    detail::check_each_finite(name, "inputs", inputs);
    if (labels.minCoeff() == labels.maxCoeff())
      detail::bad_value(name, "every label is ", labels[0], "; expected at least two classes");
    detail::check_fit_options(name, options_);
    detail::check_below_one(name, "dropout", options_.dropout);
    detail::check_positive(name, "validation_fraction", options_.validation_fraction);
  }

  /// A class's last training row is never held out.
  [[nodiscard]] nn::Split split(const Eigen::VectorXi& labels) const {
    nn::Split drawn = detail::hold_out(labels.size(), options_.validation_fraction,
                                       {detail::rows_for_coverage(options_.coverage),
                                        detail::rows_for_coverage(1 - options_.false_alarm_rate)},
                                       nn::derive_seed(options_.seed, 0));
    const std::size_t wanted = drawn.held_out.size();
    drawn.held_out.insert(drawn.held_out.end(), drawn.training.begin(), drawn.training.end());
    std::vector<Index> left(labels.maxCoeff() + 1);
    for (const int label : labels) ++left[label];
    nn::Split rows;
    for (const Index row : drawn.held_out) {
      const bool held = rows.held_out.size() < wanted && left[labels[row]] > 1;
      left[labels[row]] -= held ? 1 : 0;
      (held ? rows.held_out : rows.training).push_back(row);
    }
    if (rows.held_out.empty())
      detail::bad_value(name, "no two rows share a class; expected some to spare for calibration");
    return rows;
  }

  [[nodiscard]] nn::Layers layers(Index classes) const {
    nn::Layers list;
    for (const nn::LayerSpec& layer : nn::mlp(options_.hidden, classes)) {
      if (layer.kind == nn::LayerSpec::Kind::dense && !list.empty() && options_.dropout > 0)
        list.push_back(nn::dropout(options_.dropout));
      list.push_back(layer);
    }
    return list;
  }

  [[nodiscard]] nn::TrainOptions training(Index rows) const {
    return detail::adamw_run(options_, rows, {20000, 20, 300}, nn::Schedule::cosine, 1);
  }

  ClassifierOptions options_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace possibility
