#include <possibility/table/serving.hpp>

#include "../networks.hpp"
#include "instances.hpp"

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
