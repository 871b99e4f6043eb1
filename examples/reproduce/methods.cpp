#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/dappr.hpp>
#include <possibility/loss/edl.hpp>

#include "methods.hpp"

namespace experiments {

float LossCall::dappr() const {
  return ps::dappr_loss(logits, labels, gradient, {.lambda = lambda}).value;
}

float LossCall::smoothed_cross_entropy() const {
  return ps::cross_entropy_loss(logits, labels, gradient, {.label_smoothing = 0.1}).value;
}

float LossCall::cross_entropy() const {
  return ps::cross_entropy_loss(logits, labels, gradient).value;
}

ps::Scores<float> Method::scores(const ps::RowMatrix<float>& logits) const {
  return prior > 0 ? ps::edl_scores(logits, prior) : ps::softmax_scores(logits);
}

const std::map<std::string, Method>& methods() {
  static const auto all = [] {
    const auto edl = [](ps::Edl variant) {
      return [variant](const LossCall& call) {
        return ps::edl_loss(call.logits, call.labels, call.gradient,
                            {.variant = variant,
                             .kl_weight = call.kl_weight,
                             .fisher_weight = call.fisher_weight})
            .value;
      };
    };
    std::map<std::string, Method> named;
    for (const Method& method :
         {Method{"dappr", &LossCall::dappr, 1},
          Method{"dappr-ensemble", &LossCall::dappr, 1, Method::Inference::ensemble},
          Method{"projected", &LossCall::smoothed_cross_entropy, 0, Method::Inference::projected},
          Method{"cross-entropy", &LossCall::cross_entropy, 0},
          Method{"mc-dropout", &LossCall::cross_entropy, 0, Method::Inference::dropout},
          Method{"ensemble", &LossCall::cross_entropy, 0, Method::Inference::ensemble},
          Method{"edl", edl(ps::Edl::original), 1}, Method{"i-edl", edl(ps::Edl::fisher), 1},
          Method{"r-edl", edl(ps::Edl::relaxed), ps::EdlOptions<float>{}.prior}}) {
      named.emplace(method.name, method);
    }
    return named;
  }();
  return all;
}

Method with_penalty_of(const Method& own, const Method& other) {
  Method mixed = own;
  mixed.loss = [own, other](const LossCall& call) {
    ps::RowMatrix<float> with(call.logits.rows(), call.logits.cols()), without = with;
    LossCall full = call, bare = call;
    bare.lambda = bare.kl_weight = 0;
    const float base = own.loss(bare);
    full.gradient = with;
    bare.gradient = without;
    const float penalty = other.loss(full) - other.loss(bare);
    for (ps::Index i = 0; i < with.rows(); ++i) {
      for (ps::Index k = 0; k < with.cols(); ++k) call.gradient(i, k) += with(i, k) - without(i, k);
    }
    return base + penalty;
  };
  return mixed;
}

}  // namespace experiments
