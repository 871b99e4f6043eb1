#pragma once

// What the ready-made regressor learns, and how that answers. Needs `possibility::special`.

#include <possibility/models/features.hpp>
#include <possibility/models/serving/regression_head.hpp>
#include <possibility/projected/tempering.hpp>

#include <optional>

namespace possibility {

/// A regressor's answers for N rows and D targets, in the targets' units.
struct Estimates {
  Reused<RowMatrix<double>> mean;
  Reused<RowMatrix<double>> lower;  ///< of the central interval at the regressor's `coverage`
  Reused<RowMatrix<double>> upper;
  Reused<RowMatrix<double>> aleatoric_variance;
  Reused<RowMatrix<double>> epistemic_variance;
  Reused<Eigen::VectorXf> novelty;  ///< N; 0 without projection
  Reused<Eigen::ArrayX<bool>> abstain;

  void reshape(Index rows, Index targets) {
    for (auto* matrix : {&mean, &lower, &upper, &aleatoric_variance, &epistemic_variance})
      matrix->reshape(rows, targets);
    novelty.reshape(rows);
    abstain.reshape(rows);
  }
};

/// Adds epistemic variance until a prediction's squared Student scale is `factor` times what it
/// was, plus `addend`. `fit_widening` chooses them to give intervals their coverage.
struct Widening {
  double factor = 1;
  double addend = 0;

  [[nodiscard]] Prediction operator()(const Prediction& p) const {
    return p.doubted(p.total_variance() * (factor - 1 + addend / std::pow(p.student_scale(), 2)));
  }
};

/// For a row with the novelty d, the prediction of target k is
///
///     widening[k](projected->temper(head(outputs, row, k), d))
///
/// in the network's units, which `targets` then takes to the targets' own.
struct FittedRegressor {
  Standardiser inputs;
  Standardiser targets;
  nn::Network<float> network;
  double tempering = 1;  ///< the power to which every row's possibility function is raised
  RegressionLoss loss = RegressionLoss::possibilistic;
  double coverage = 0.95;
  std::vector<Widening> widening = std::vector<Widening>(targets.mean.size());
  FeatureChoice features{};
  std::optional<ProjectedMean> projected{};
  double abstain_above = detail::infinity<double>();  ///< a novelty

  /// What the network's raw `outputs` say about one row and target, at the model's `tempering`.
  template <class Outputs>
  [[nodiscard]] Prediction head(const Outputs& outputs, Index row, Index target = 0) const {
    constexpr const char* where = "Regressor";
    detail::check_size(where, "a row of outputs", outputs.cols(), network.output().size());
    detail::check_index(where, "the row", row, outputs.rows());
    detail::check_index(where, "the target", target, targets.mean.size());
    return unchecked_head(outputs, row, target);
  }

  /// Buffers for one thread, for one fitted regressor, which must outlive them.
  struct Buffers {
    FeatureReader reader;
    Novelty::Workspace distances{};
    Reused<Eigen::VectorXf> novelty{};
  };

  [[nodiscard]] Buffers buffers() const { return {{network, features, &inputs}}; }

  [[nodiscard]] bool abstains(float novelty) const { return novelty > abstain_above; }

  /// Calls `visit(row, target, prediction, novelty)`, row by row, in the targets' units.
  template <class Inputs, class Visit>
  void for_each_prediction(const Eigen::DenseBase<Inputs>& rows, Buffers& buffers,
                           const Visit& visit) const {
    using Rows = FeatureReader::Rows;
    const auto answer = [&](Index first, const Rows& outputs, const Rows& row_features) {
      auto& novelty = buffers.novelty.reshape(outputs.rows()).setZero();
      if (projected) projected->novelty(row_features, novelty, buffers.distances);
      for (Index i = 0; i < outputs.rows(); ++i) {
        for (Index k = 0; k < targets.mean.size(); ++k) {
          const Prediction own = unchecked_head(outputs, i, k);
          const Prediction p = projected ? projected->temper(own, novelty[i]) : own;
          visit(first + i, k, widening[k](p).rescaled(targets.unit(k), targets.mean[k]),
                novelty[i]);
        }
      }
    };
    buffers.reader.for_each_slice(rows, answer);
  }

 private:
  template <class Outputs>
  [[nodiscard]] Prediction unchecked_head(const Outputs& outputs, Index row, Index target) const {
    const auto read = [&](auto kind) {
      return detail::read_output("Regressor", kind, outputs, row, target);
    };
    return detail::with_head(loss, read).tempered(tempering);
  }
};

}  // namespace possibility
