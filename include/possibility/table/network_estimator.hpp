#pragma once

// The ready-made classifier and regressor as estimators for a table.

#include <possibility/models/save.hpp>
#include <possibility/table/estimator.hpp>

namespace possibility::table {

template <class Model>
class NetworkEstimator final : public Estimator {
 public:
  explicit NetworkEstimator(Model model) : model_(std::move(model)) {}

  [[nodiscard]] std::vector<TableAnswer> predict(const RowMatrix<double>& inputs) const override {
    typename Model::Workspace workspace;
    const auto& results = model_.predict(inputs, workspace);
    std::vector<TableAnswer> answers;
    answers.reserve(inputs.rows());
    for (Index i = 0; i < inputs.rows(); ++i) answers.push_back(answer_for(results, i));
    return answers;
  }

  void save(const std::filesystem::path& path, const std::string& notes) const override {
    save_model(path, model_, notes);
  }

 private:
  static TableAnswer answer_for(const Classification& results, Index i) {
    const auto probabilities = results.probabilities.row(i);
    return {.class_index = results.predicted[i],
            .probability = probabilities[results.predicted[i]],
            .probabilities = std::vector<double>(probabilities.begin(), probabilities.end()),
            .aleatoric = results.aleatoric[i],
            .epistemic = results.epistemic[i],
            .abstain = static_cast<bool>(results.abstain[i])};
  }

  static TableAnswer answer_for(const Estimates& results, Index i) {
    return {.value = results.mean(i, 0),
            .lower = results.lower(i, 0),
            .upper = results.upper(i, 0),
            .aleatoric = std::sqrt(results.aleatoric_variance(i, 0)),
            .epistemic = std::sqrt(results.epistemic_variance(i, 0)),
            .abstain = static_cast<bool>(results.abstain[i])};
  }

  Model model_;
};

/// `model` is a fitted `Classifier`, or a `Regressor` of one target.
template <class Model>
std::shared_ptr<const Estimator> estimator_of(Model model) {
  return std::make_shared<const NetworkEstimator<Model>>(std::move(model));
}

}  // namespace possibility::table
