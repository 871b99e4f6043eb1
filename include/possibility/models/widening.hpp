#pragma once

// Fitting a `Widening`: making a regressor's intervals as wide as unseen rows show they must be.

#include <possibility/metrics/conformal.hpp>
#include <possibility/models/serving/fitted_regressor.hpp>

namespace possibility {

/// How far a target lies from its prediction, measured in the prediction's squared Student scale.
struct Residual {
  double predicted;  ///< the squared scale that the prediction has
  double needed;     ///< the one at which its interval would just reach the target

  Residual(const Prediction& p, double y, double coverage)
      : predicted(std::pow(p.student_scale(), 2)) {
    const double radius = p.rescaled(1, -p.mean()).interval(coverage).upper;
    needed = predicted * std::pow((y - p.mean()) / radius, 2);
  }
};

/// The least factor that gives the coverage, or the least addend if its intervals are shorter: a
/// few rows that are far too sure would otherwise inflate all the others. It never narrows, and
/// changes nothing if the residuals are too few for the coverage.
inline Widening fit_widening(const std::vector<Residual>& residuals, double coverage) {
  Eigen::ArrayXd predicted(residuals.size()), needed(residuals.size());
  for (Index i = 0; i < predicted.size(); ++i) {
    predicted[i] = residuals[i].predicted;
    needed[i] = residuals[i].needed;
  }
  const double factor = conformal_quantile(needed / predicted, coverage);
  if (!(factor > 1 && detail::is_finite(factor))) return {};
  const double addend = std::max(0.0, conformal_quantile(needed - predicted, coverage));
  if ((predicted + addend).sqrt().sum() < (predicted * factor).sqrt().sum()) return {1, addend};
  return {factor, 0};
}

namespace detail {

/// Each target's residuals, from one projected model or from several.
class TargetResiduals {
 public:
  TargetResiduals(Index targets, double coverage) : by_target_(targets), coverage_(coverage) {}

  /// For rows that the model was not trained on, in its network's units, and before its widening.
  template <class Inputs>
  void add(const FittedRegressor& model, const Eigen::DenseBase<Inputs>& inputs,
           const RowMatrix<float>& targets) {
    const auto [outputs, features] = model.buffers().reader.all(inputs);
    const Eigen::VectorXf novelty = model.projected->novelty(features);
    for (Index i = 0; i < targets.rows(); ++i) {
      for (Index k = 0; k < targets.cols(); ++k) {
        const Prediction p = model.projected->temper(model.head(outputs, i, k), novelty[i]);
        by_target_[k].emplace_back(p, targets(i, k), coverage_);
      }
    }
  }

  [[nodiscard]] Index rows() const { return std::ssize(by_target_.front()); }

  [[nodiscard]] std::vector<Widening> widening() const {
    std::vector<Widening> fitted;
    fitted.reserve(by_target_.size());
    for (const auto& residuals : by_target_) fitted.push_back(fit_widening(residuals, coverage_));
    return fitted;
  }

 private:
  std::vector<std::vector<Residual>> by_target_;
  double coverage_;
};

}  // namespace detail
}  // namespace possibility
