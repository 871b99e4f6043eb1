#pragma once

// The methods that the DAPPr paper compares, and projected evidence: a loss, and a way to read the
// network.

#include <possibility/loss/edl.hpp>
#include <possibility/loss/ensemble.hpp>

#include <functional>
#include <map>
#include <string>

namespace cli {

namespace ps = possibility;

/// One batch, and the weights of the penalties in this epoch.
struct LossCall {
  ps::MatrixView<const float> logits;
  ps::Labels<float> labels;
  ps::MatrixView<float> gradient;
  double lambda;
  double kl_weight;
  double fisher_weight;

  [[nodiscard]] float dappr() const {
    return ps::dappr_loss(logits, labels, gradient, {.lambda = lambda}).value;
  }
  [[nodiscard]] float smoothed_cross_entropy() const {
    return ps::cross_entropy_loss(logits, labels, gradient, {.label_smoothing = 0.1}).value;
  }
  [[nodiscard]] float cross_entropy() const {
    return ps::cross_entropy_loss(logits, labels, gradient).value;
  }
  [[nodiscard]] float edl(ps::Edl variant = ps::Edl::original) const {
    return ps::edl_loss(
               logits, labels, gradient,
               {.variant = variant, .kl_weight = kl_weight, .fisher_weight = fisher_weight})
        .value;
  }
};

struct Method {
  enum class Spread { single, dropout, ensemble, projected };

  std::string name;
  std::function<float(const LossCall&)> loss;
  double prior;  ///< of a Dirichlet head; 0 for a softmax
  Spread spread = Spread::single;

  [[nodiscard]] ps::Scores<float> scores(const ps::RowMatrix<float>& logits) const {
    return prior > 0 ? ps::edl_scores(logits, prior) : ps::softmax_scores(logits);
  }
};

inline const std::map<std::string, Method>& methods() {
  static const auto all = [] {
    const auto edl = [](ps::Edl variant) {
      return [variant](const LossCall& call) { return call.edl(variant); };
    };
    std::map<std::string, Method> named;
    for (const Method& method :
         {Method{"dappr", &LossCall::dappr, 1},
          Method{"dappr-ensemble", &LossCall::dappr, 1, Method::Spread::ensemble},
          Method{"projected", &LossCall::smoothed_cross_entropy, 0, Method::Spread::projected},
          Method{"cross-entropy", &LossCall::cross_entropy, 0},
          Method{"mc-dropout", &LossCall::cross_entropy, 0, Method::Spread::dropout},
          Method{"ensemble", &LossCall::cross_entropy, 0, Method::Spread::ensemble},
          Method{"edl", edl(ps::Edl::original), 1}, Method{"i-edl", edl(ps::Edl::fisher), 1},
          Method{"r-edl", edl(ps::Edl::relaxed), ps::EdlOptions<float>{}.prior}}) {
      named.emplace(method.name, method);
    }
    return named;
  }();
  return all;
}

/// `own` without its penalty, plus the penalty of `lender`: the difference of its loss with and
/// without.
inline Method with_penalty_of(const Method& own, const Method& lender) {
  Method mixed = own;
  mixed.loss = [own, lender](const LossCall& call) {
    ps::RowMatrix<float> with(call.logits.rows(), call.logits.cols()), without = with;
    LossCall full = call, bare = call;
    bare.lambda = bare.kl_weight = 0;
    const float base = own.loss(bare);
    full.gradient = with;
    bare.gradient = without;
    const float penalty = lender.loss(full) - lender.loss(bare);
    for (ps::Index i = 0; i < with.rows(); ++i) {
      for (ps::Index k = 0; k < with.cols(); ++k) call.gradient(i, k) += with(i, k) - without(i, k);
    }
    return base + penalty;
  };
  return mixed;
}

}  // namespace cli
