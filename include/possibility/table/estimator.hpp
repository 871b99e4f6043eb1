#pragma once

// A table model's answers, and the part of it that works on numbers. This interface keeps the
// networks out of every file that only handles cells.

#include <possibility/core/matrix.hpp>
#include <possibility/table/numbers.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

namespace possibility {

/// The answer for one row. The fields of the other task are empty, -1 or NaN.
struct TableAnswer {
  // Classification.
  std::string label{};                   ///< the class, as the training table spelled it
  int class_index = -1;                  ///< in `TableModel::classes()`
  double probability = table::no_value;  ///< of that class, calibrated
  std::vector<double> probabilities{};   ///< of each class

  // Regression, in the target's unit.
  double value = table::no_value;  ///< the mean
  double lower = table::no_value;  ///< of a 95% interval
  double upper = table::no_value;

  /// Doubt from classes that overlap, or the noise as a standard deviation.
  double aleatoric = 0;
  /// Doubt from lack of evidence: up to 1 for a class, and a standard deviation for a number.
  double epistemic = 0;
  bool abstain = false;  ///< whether the answer should not be trusted
  std::string reason{};  ///< why not; empty if it does not abstain
};

namespace table {

/// A fitted model of encoded rows. Any number of threads may call it at once.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// An answer for each row, with no `label` and no `reason`.
  [[nodiscard]] virtual std::vector<TableAnswer> predict(const RowMatrix<double>& inputs) const = 0;
  virtual void save(const std::filesystem::path& path, const std::string& notes) const = 0;
};

/// The encoded rows for one `Estimator`, and how to train it.
struct TrainingJob {
  RowMatrix<double> inputs;
  Eigen::VectorXd targets;  ///< values, or the indices of classes
  bool classifies;
  std::optional<Index> epochs;
  std::uint64_t seed;
  std::function<void(double)> on_progress;  ///< takes the finished share of this job
};

/// Fits a `Classifier` to `int` targets, or a `Regressor` to `double` ones, with its defaults.
template <class Model, class Target>
Model fit_network(const TrainingJob& job) {
  auto options = Model().options();
  options.epochs = job.epochs;
  options.seed = job.seed;
  options.on_step = [report = job.on_progress](const auto& progress) {
    report(static_cast<double>(progress.step) / static_cast<double>(progress.steps));
  };
  Model model(std::move(options));
  model.fit(job.inputs, Vector<Target>(job.targets.cast<Target>()));
  return model;
}

using TrainEstimator = std::function<std::shared_ptr<const Estimator>(const TrainingJob&)>;

}  // namespace table
}  // namespace possibility
