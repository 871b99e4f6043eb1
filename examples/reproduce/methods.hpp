#pragma once

// The methods that the DAPPr paper compares, and projected evidence: a loss, and a way to read the
// network.

#include <possibility/loss/labels.hpp>
#include <possibility/loss/scores.hpp>

#include <functional>
#include <map>
#include <string>

namespace experiments {

namespace ps = possibility;

/// One batch, and the weights of the penalties in this epoch.
struct LossCall {
  ps::MatrixView<const float> logits;
  ps::Labels<float> labels;
  ps::MatrixView<float> gradient;
  double lambda;
  double kl_weight;
  double fisher_weight;

  [[nodiscard]] float dappr() const;
  [[nodiscard]] float smoothed_cross_entropy() const;
  [[nodiscard]] float cross_entropy() const;
};

struct Method {
  /// How scores come from networks: one pass, passes with dropout, several networks, or projection.
  enum class Inference { single, dropout, ensemble, projected };

  std::string name;
  std::function<float(const LossCall&)> loss;
  double prior;  ///< of a Dirichlet head; 0 for a softmax
  Inference inference = Inference::single;

  [[nodiscard]] ps::Scores<float> scores(const ps::RowMatrix<float>& logits) const;
};

const std::map<std::string, Method>& methods();

/// `own` without its penalty, plus the penalty of `other`: the difference of its loss with and
/// without.
Method with_penalty_of(const Method& own, const Method& other);

}  // namespace experiments
