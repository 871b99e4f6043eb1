#pragma once

// What the ready-made regressor learns, and how that answers. Needs `possibility::special`.

#include <possibility/loss/predictions.hpp>
#include <possibility/models/features.hpp>
#include <possibility/models/widening.hpp>
#include <possibility/projected/evidence.hpp>

namespace possibility {

enum class RegressionLoss { possibilistic, evidential, gaussian };

namespace detail {

template <class Visit>
auto with_head(RegressionLoss loss, const Visit& visit) {
  if (loss == RegressionLoss::gaussian) return visit(GaussianHead{});
  if (loss == RegressionLoss::evidential) return visit(EvidentialHead{});
  return visit(PossibilisticHead{});
}

inline Index outputs_per_target(RegressionLoss loss) {
  return with_head(loss, [](auto head) { return decltype(head)::blocks; });
}

}  // namespace detail

/// A regressor's answers for N rows and D targets, in the targets' units.
struct Estimates {
  Reused<RowMatrix<double>> mean;
  Reused<RowMatrix<double>> lower;  ///< of the central interval at the regressor's `coverage`
  Reused<RowMatrix<double>> upper;
  Reused<RowMatrix<double>> aleatoric_variance;
  Reused<RowMatrix<double>> epistemic_variance;
  Reused<Eigen::VectorXf> novelty;  ///< N; 0 without projection
  Reused<Eigen::ArrayX<bool>> abstain;
};

struct FittedRegressor {
  Standardiser inputs;
  Standardiser targets;
  nn::Network<float> network;
  double tempering = 1;
  RegressionLoss loss = RegressionLoss::possibilistic;
  double coverage = 0.95;
  std::vector<detail::Widening> widening = std::vector<detail::Widening>(targets.mean.size());
  FeatureChoice features{};
  std::optional<ProjectedMean> projected{};
  double abstain_above = detail::infinity<double>();  ///< a novelty

  /// In standardised units, from the network's outputs for a row of the given novelty.
  template <class Outputs>
  [[nodiscard]] Prediction standard(const Outputs& outputs, Index row, Index target,
                                    double novelty) const {
    const Prediction own = detail::with_head(loss, [&](auto head) {
                             return detail::read_output("Regressor", head, outputs, row, target);
                           }).tempered(tempering);
    return widening[target](own.doubted(projected ? projected->extra_variance(novelty) : 0));
  }

  /// Buffers for one thread, for one fitted regressor, which must outlive them.
  struct Buffers {
    FeatureReader reader;
    Novelty::Workspace distances{};
    Reused<Eigen::VectorXf> novelty{};
  };

  [[nodiscard]] Buffers buffers() const { return {{network, features, &inputs}}; }

  /// Calls `visit(row, target, prediction, novelty)`, row by row.
  template <class Inputs, class Visit>
  void for_each_prediction(const Eigen::DenseBase<Inputs>& rows, Buffers& buffers,
                           const Visit& visit) const {
    using Rows = FeatureReader::Rows;
    buffers.reader.for_each_slice(rows, [&](Index first, const Rows& outputs, const Rows& h) {
      auto& novelty = buffers.novelty.reshape(outputs.rows()).setZero();
      if (projected) projected->novelty(h, novelty, buffers.distances);
      for (Index i = 0; i < outputs.rows(); ++i) {
        for (Index k = 0; k < targets.mean.size(); ++k) {
          visit(first + i, k,
                standard(outputs, i, k, novelty[i]).rescaled(targets.unit(k), targets.mean[k]),
                novelty[i]);
        }
      }
    });
  }
};

}  // namespace possibility
