#include <possibility/models/classifier.hpp>

#include "instances.hpp"

namespace possibility::table {

template Classifier fit_network<Classifier, int>(const TrainingJob& job);

}  // namespace possibility::table
