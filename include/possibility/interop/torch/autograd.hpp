#pragma once

// Joins to autograd a loss that computes its own gradient in the same pass as its value.

#include <possibility/detail/function_ref.hpp>

#include <torch/csrc/autograd/custom_function.h>

namespace possibility::interop::detail {

/// For an input of shape (N, C, ...), whose every position has a loss of its own C numbers.
struct Evaluation {
  at::Tensor losses;    ///< (N, 1, ...), weighted
  at::Tensor gradient;  ///< of their sum; undefined if it was not asked for
};

using Evaluator = possibility::detail::FunctionRef<Evaluation(bool with_gradient)>;

struct LossFunction : torch::autograd::Function<LossFunction> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& /*input*/,
                            Evaluator evaluate, bool with_gradient) {
    const Evaluation result = evaluate(with_gradient);
    context->save_for_backward({result.gradient});
    return result.losses;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& upstream) {
    // To autograd the saved gradient is a constant, whose derivative would pass for 0.
    TORCH_CHECK_NOT_IMPLEMENTED(!c10::GradMode::is_enabled(),
                                "possibility: this loss has no double backward; expected "
                                "create_graph=False");
    return {context->get_saved_variables()[0].mul(upstream[0]), {}, {}};
  }
};

/// The losses that `evaluate` gives, as a function of `input`.
inline at::Tensor differentiable(const at::Tensor& input, Evaluator evaluate) {
  return LossFunction::apply(input, evaluate, c10::GradMode::is_enabled() && input.requires_grad());
}

}  // namespace possibility::interop::detail
