#pragma once

// The head that goes with each of a regressor's losses. Needs `possibility::special`.

#include <possibility/loss/predictions.hpp>

namespace possibility {

enum class RegressionLoss { possibilistic, evidential, gaussian };

namespace detail {

template <class Visit>
auto with_head(RegressionLoss loss, const Visit& visit) {
  if (loss == RegressionLoss::gaussian) return visit(GaussianHead{});
  if (loss == RegressionLoss::evidential) return visit(EvidentialHead{});
  return visit(PossibilisticHead{});
}

}  // namespace detail

/// How many outputs a network needs for each target, to be trained with this loss.
inline Index outputs_per_target(RegressionLoss loss) {
  return detail::with_head(loss, [](auto head) { return decltype(head)::blocks; });
}

namespace detail {

inline void check_outputs(Index outputs, RegressionLoss loss, Index targets) {
  if (outputs == targets * outputs_per_target(loss)) return;
  bad_shape("Regressor", "the network has ", outputs, " outputs; expected ",
            outputs_per_target(loss), " for each of ", targets, " targets");
}

}  // namespace detail

/// `possibilistic_predictions` or one of its like, whichever suits the loss.
template <class Outputs>
Predictions head_predictions(RegressionLoss loss, const Eigen::DenseBase<Outputs>& outputs) {
  return detail::with_head(
      loss, [&](auto head) { return detail::read_outputs("Regressor", head, outputs); });
}

}  // namespace possibility
