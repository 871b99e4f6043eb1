#pragma once

// What the regression experiments share.

#include <possibility/models/serving/regressor.hpp>

#include "../report/axis.hpp"

#include <map>

namespace experiments {

namespace ps = possibility;

/// The default regressor, and each loss as it stands.
inline const std::map<std::string, ps::RegressorOptions>& regression_methods() {
  static const std::map<std::string, ps::RegressorOptions> methods{
      {"projected", {}},
      {"possibilistic",
       {.loss = ps::RegressionLoss::possibilistic, .projected = false, .dither = false}},
      {"evidential", {.loss = ps::RegressionLoss::evidential, .projected = false, .dither = false}},
      {"gaussian", {.loss = ps::RegressionLoss::gaussian, .projected = false, .dither = false}}};
  return methods;
}

// These are compiled once, in regression.cpp, with optimisation.
ps::Regressor trained_regressor(const ps::RegressorOptions& options, const Eigen::MatrixXd& inputs,
                                const Eigen::MatrixXd& targets);
ps::Predictions predictions_of(const ps::Regressor& model, const Eigen::MatrixXd& inputs);
ps::Estimates estimates_of(const ps::Regressor& model, const Eigen::MatrixXd& inputs);

inline report::Values as_values(const Eigen::MatrixXd& column) {
  return {column.data(), column.data() + column.size()};
}

}  // namespace experiments
