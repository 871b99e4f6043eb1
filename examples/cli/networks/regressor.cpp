#include <possibility/models/regressor.hpp>
#include <possibility/table/estimator.hpp>

namespace possibility::table {

template Regressor fit_network<Regressor, double>(const TrainingJob& job);

}  // namespace possibility::table
