#include <possibility/models/regressor.hpp>

#include "instances.hpp"

namespace possibility::table {

template Regressor fit_network<Regressor, double>(const TrainingJob& job);

}  // namespace possibility::table
