#pragma once

// The two ways of fitting a network, which classifier.cpp and regressor.cpp compile.

#include <possibility/table/estimator.hpp>

namespace possibility {

class Classifier;
class Regressor;

extern template Classifier table::fit_network<Classifier, int>(const table::TrainingJob&);
extern template Regressor table::fit_network<Regressor, double>(const table::TrainingJob&);

}  // namespace possibility
