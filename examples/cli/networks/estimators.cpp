#include <possibility/table/serving.hpp>

#include "../networks.hpp"

namespace possibility::table {

// classifier.cpp and regressor.cpp compile these.
extern template Classifier fit_network<Classifier, int>(const TrainingJob& job);
extern template Regressor fit_network<Regressor, double>(const TrainingJob& job);

}  // namespace possibility::table

namespace cli {

using namespace possibility::table;

std::shared_ptr<const Estimator> train_table_network(const TrainingJob& job) {
  return job.classifies ? estimator_of(fit_network<possibility::Classifier, int>(job))
                        : estimator_of(fit_network<possibility::Regressor, double>(job));
}

possibility::TableModel load_table_model(const std::string& path) {
  return possibility::TableModel::load(path);
}

}  // namespace cli
