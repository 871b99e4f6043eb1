#pragma once

// What the regression experiments share.

#include <possibility/models/regressor.hpp>

#include "../report/axis.hpp"

#include <map>

namespace cli {

namespace ps = possibility;

inline const std::map<std::string, ps::RegressionLoss>& regression_losses() {
  static const std::map<std::string, ps::RegressionLoss> losses{
      {"possibilistic", ps::RegressionLoss::possibilistic},
      {"evidential", ps::RegressionLoss::evidential},
      {"gaussian", ps::RegressionLoss::gaussian}};
  return losses;
}

inline report::Values as_values(const Eigen::MatrixXd& column) {
  return {column.data(), column.data() + column.size()};
}

}  // namespace cli
