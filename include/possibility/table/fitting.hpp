#pragma once

// From a table to a model that has been measured on held-out rows, with any kind of estimator.

#include <possibility/table/fit_report.hpp>
#include <possibility/table/folds.hpp>
#include <possibility/table/predictor.hpp>
#include <possibility/table/trends.hpp>

namespace possibility {

struct TableFit {
  TableModel model;
  TableFitReport report;
};

namespace table {

/// The classes' shares, or the mean and the middle 95%, of the targets in `rows`.
inline TableAnswer baseline_answer(const TrainingTable& table, const RowIndices& rows) {
  std::vector<double> known;
  for (const std::size_t row : rows) known.push_back(table.targets[row]);
  const auto count = static_cast<double>(known.size());
  if (table.schema.classifies()) {
    std::vector<double> shares(table.schema.classes.size());
    for (const double label : known) shares[static_cast<std::size_t>(label)] += 1 / count;
    const auto commonest = std::max_element(shares.begin(), shares.end());
    return {.class_index = static_cast<int>(commonest - shares.begin()),
            .probability = *commonest,
            .probabilities = shares};
  }
  std::sort(known.begin(), known.end());
  const std::size_t tail = known.size() / 40;  // 2.5% at each end
  return {.value = std::accumulate(known.begin(), known.end(), 0.0) / count,
          .lower = known[tail],
          .upper = known[known.size() - 1 - tail]};
}

inline ColumnSummary summarise_column(const TrainingTable& table, std::size_t k) {
  const Block& block = table.block;
  ColumnSummary summary{block.rows.size(), table.remarks[k], tracks_time(table, k)};
  if (k == table.target) {
    summary.missing = table.rows_without_target;
  } else if (table.schema.columns[k].is_quantity()) {
    for (const double value : block.values[k]) summary.missing -= std::isnan(value) ? 0 : 1;
  } else {
    for (const Level& level : count_levels(block, all_rows(block), k))
      summary.missing -= level.count;
  }
  return summary;
}

/// Trains a model for each fold to measure it, chooses whether to use trends, and then trains the
/// model to keep. Its arguments must outlive it.
class CrossValidation {
 public:
  CrossValidation(const TrainingTable& table, const TableFitOptions& options,
                  const TrainEstimator& train)
      : table_(table), options_(options), train_(train), folds_(make_folds(table, options.seed)) {}

  TableFit run() {
    const std::optional<Schema> trendless = without_trends(table_);
    const bool refits = table_.targets.size() < large_table_rows;
    models_ = folds_.size() * (trendless ? 2 : 1) + (refits ? 1 : 0);
    Candidate best = measure(table_.schema);
    if (trendless) {
      Candidate simpler = measure(*trendless);
      if (!clearly_better(best.held_out, simpler.held_out)) best = std::move(simpler);
    }
    const Trained kept = refits ? train_on(*best.kinds, all_rows(table_.block)) : best.last_fold;
    TableFitReport report{table_.target, table_.targets.size(), kept.rows, models_};
    for (std::size_t k = 0; k < kept.schema.columns.size(); ++k)
      report.columns.push_back(summarise_column(table_, k));
    report.held_out = std::move(best.held_out);
    report.quality = report.held_out.quality();
    report.baseline = baseline().quality();
    return {{kept.schema, kept.estimator}, std::move(report)};
  }

 private:
  struct Trained {
    Schema schema{};
    std::shared_ptr<const Estimator> estimator{};
    std::size_t rows = 0;
  };

  /// One choice of the columns' kinds and trends, with its answers in every fold.
  struct Candidate {
    const Schema* kinds;
    Trained last_fold{};
    HeldOutAnswers held_out{};
  };

  void add_answers(HeldOutAnswers& all, const Fold& fold,
                   const std::vector<TableAnswer>& answers) const {
    all.answers.insert(all.answers.end(), answers.begin(), answers.end());
    for (const std::size_t row : fold.held_out) all.truths.push_back(table_.targets[row]);
  }

  [[nodiscard]] HeldOutAnswers baseline() const {
    HeldOutAnswers all;
    for (const Fold& fold : folds_)
      add_answers(all, fold,
                  std::vector(fold.held_out.size(), baseline_answer(table_, fold.training)));
    return all;
  }

  Candidate measure(const Schema& kinds) {
    Candidate candidate{&kinds};
    for (const Fold& fold : folds_) {
      const Trained& model = candidate.last_fold = train_on(kinds, fold.training);
      add_answers(candidate.held_out, fold,
                  answer_rows(model.schema, *model.estimator, encode(model.schema, fold.held_out)));
    }
    return candidate;
  }

  [[nodiscard]] EncodedRows encode(const Schema& schema, const RowIndices& rows) const {
    return encode_rows(Encoder(schema), table_.block, training_positions(schema), rows);
  }

  /// Both the encoding and the estimator learn from `rows` alone.
  Trained train_on(const Schema& kinds, const RowIndices& rows) {
    const auto on_progress = [report = options_.on_progress, finished = started_++,
                              models = models_](double share) {
      const double done = (static_cast<double>(finished) + share) / static_cast<double>(models);
      if (report) report({finished + 1, models, done});
    };
    const Schema schema = learn_encoding(kinds, table_.block, rows);
    Eigen::VectorXd targets(std::ssize(rows));
    for (Index i = 0; i < targets.size(); ++i) targets[i] = table_.targets[rows[i]];
    return {schema,
            train_({encode(schema, rows).inputs, std::move(targets), schema.classifies(),
                    options_.epochs, options_.seed, on_progress}),
            rows.size()};
  }

  const TrainingTable& table_;
  const TableFitOptions& options_;
  const TrainEstimator& train_;
  std::vector<Fold> folds_;
  std::size_t models_ = 0;
  std::size_t started_ = 0;
};

/// `TableModel::fit` for any source of rows. `train` is usually `train_network`, from
/// table/model.hpp.
inline TableFit fit(Source& source, const TableFitOptions& options, const TrainEstimator& train) {
  const TrainingTable table(source, options);
  return CrossValidation(table, options, train).run();
}

}  // namespace table

}  // namespace possibility
