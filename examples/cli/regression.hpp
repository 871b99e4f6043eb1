#pragma once

// What the regression experiments share.

#include <possibility/models/regressor.hpp>

#include "../report/axis.hpp"

#include <map>

namespace cli {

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

inline report::Values as_values(const Eigen::MatrixXd& column) {
  return {column.data(), column.data() + column.size()};
}

}  // namespace cli
