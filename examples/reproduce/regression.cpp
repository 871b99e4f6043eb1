#include <possibility/models/regressor.hpp>

#include "regression.hpp"

namespace experiments {

ps::Regressor trained_regressor(const ps::RegressorOptions& options, const Eigen::MatrixXd& inputs,
                                const Eigen::MatrixXd& targets) {
  return ps::Regressor(options).fit(inputs, targets);
}

ps::Predictions predictions_of(const ps::Regressor& model, const Eigen::MatrixXd& inputs) {
  return model.predict(inputs);
}

ps::Estimates estimates_of(const ps::Regressor& model, const Eigen::MatrixXd& inputs) {
  ps::Regressor::Workspace workspace;
  return model.predict(inputs, workspace);
}

}  // namespace experiments
