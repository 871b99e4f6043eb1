#pragma once

#include <possibility/detail/check.hpp>

#include <algorithm>

namespace possibility {

/// How the weight of a loss's penalty grows with the epoch t, counted from 0.
class LambdaSchedule {
 public:
  static LambdaSchedule constant(double lambda) { return {lambda, 0}; }
  /// lambda min(1, t / epochs).
  static LambdaSchedule warm_up(double lambda, double epochs = 10) { return {lambda, epochs}; }
  /// lambda t / total_epochs: a warm-up that lasts the whole run.
  static LambdaSchedule linear(double lambda, double total_epochs) {
    return {lambda, total_epochs};
  }

  double operator()(double epoch) const {
    return epoch >= ramp_ ? lambda_ : lambda_ * std::max(epoch, 0.0) / ramp_;
  }

 private:
  LambdaSchedule(double lambda, double ramp) : lambda_(lambda), ramp_(ramp) {
    detail::check_nonnegative("LambdaSchedule", "lambda", lambda);
    detail::check_nonnegative("LambdaSchedule", "the number of epochs", ramp);
  }

  double lambda_;
  double ramp_;
};

}  // namespace possibility
