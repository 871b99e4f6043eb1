#pragma once

// The regression losses, with a loss for each entry of the target.

#include <possibility/interop/torch/formulas.hpp>
#include <possibility/interop/torch/reduction.hpp>
#include <possibility/interop/torch/slices.hpp>

#include <ATen/ExpandUtils.h>

namespace possibility::interop {

/// `weight` and `mask` broadcast to the target. An entry that they leave out may hold anything.
struct RegressionOptions {
  std::optional<double> lambda{};  ///< by default the loss's own; an error if it has none
  std::optional<double> floor{};   ///< likewise
  Reduction reduction = Reduction::mean;
  at::Tensor weight{};
  at::Tensor mask{};  ///< of bool; an entry counts where it is true
  bool fused = true;  ///< false takes tensor operations on the CPU too
};

namespace detail {

/// One call, checked on construction. Its outputs are (N, B, D, ...) for B blocks, and its targets
/// and weights (N, 1, D, ...), so that each entry is a row of one target to the kernels.
class TargetCall {
 public:
  TargetCall(const char* where, Index blocks, const at::Tensor& input, const at::Tensor& target,
             const RegressionOptions& options)
      : where_(where), options_(options) {
    check_input(where, input, target, 2);
    check_constant(where, "target", target, input);
    check_companion("weight", options.weight, input, target);
    check_companion("mask", options.mask, input, target);
    if (options.mask.defined() && options.mask.scalar_type() != at::kBool) {
      bad_shape(where, "mask has type ", options.mask.scalar_type(), "; expected Bool");
    }
    width_ = channels(input) / blocks;
    if (width_ == 0 || channels(input) % blocks != 0) {
      bad_shape(where, "input has shape ", input.sym_sizes(), "; expected ", blocks,
                " outputs for each target in dimension 1");
    }
    fused_ = options.fused && suits_kernels(input, {target, options.weight, options.mask});
    const at::ScalarType type = working_type(input);
    outputs_ = input.to(type).unflatten(1, {blocks, width_});

    const std::vector<c10::SymInt> entries = shape_without(outputs_, 1);
    const bool bare = width_ == 1 && target.sym_sizes().equals(shape_without(input, 1));
    if (!bare && !target.sym_sizes().equals(entries)) {
      bad_shape(where, "target has shape ", target.sym_sizes(), "; expected ",
                c10::SymIntArrayRef(entries), " for input of shape ", input.sym_sizes());
    }
    const auto arrange = [&](const at::Tensor& tensor) {
      const at::Tensor whole = tensor.to(type).expand_as(target).unsqueeze(1);
      return bare ? whole.unsqueeze(1) : whole;
    };
    target_shape_ = target.sym_sizes().vec();
    targets_ = arrange(target);
    at::Tensor weights = options.weight;
    if (options.mask.defined()) {
      weights = weights.defined() ? at::where(options.mask, weights, 0) : options.mask;
    }
    if (weights.defined()) weights_ = arrange(weights);
  }

  /// For a kernel's `Formula` in the working type `T`, and the `Options` that it is made from.
  template <KernelScalar T, class Formula, class Options>
  [[nodiscard]] at::Tensor run() const {
    const auto options = kernel_options<Options>();
    const Formula formula(options);  // This checks them.
    const auto evaluate = [&](bool with_gradient) {
      return by_kernels<T, Formula>(options, with_gradient);
    };
    const at::Tensor losses = kernels_or_tensors(
        fused_, [&] { return differentiable(outputs_, evaluate); }, [&] { check_values(); },
        [&] { return by_tensors(formula); });
    if (options_.reduction == Reduction::none) return losses.reshape_symint(target_shape_);
    return total(losses, weights_, options_.reduction);
  }

 private:
  void check_companion(const char* name, const at::Tensor& tensor, const at::Tensor& input,
                       const at::Tensor& target) const {
    check_constant(where_, name, tensor, input);
    if (tensor.defined() && !at::is_expandable_to(tensor.sym_sizes(), target.sym_sizes())) {
      bad_shape(where_, name, " has shape ", tensor.sym_sizes(),
                "; expected one that broadcasts to the target's, ", target.sym_sizes());
    }
  }

  template <class Options>
  [[nodiscard]] Options kernel_options() const {
    Options options{.reduction = possibility::Reduction::sum};
    if constexpr (requires { options.lambda; }) {
      options.lambda = options_.lambda.value_or(options.lambda);
    } else if (options_.lambda) {
      bad_value(where_, "lambda is given; expected none, since this loss has no penalty");
    }
    if constexpr (requires { options.floor; }) {
      options.floor = options_.floor.value_or(options.floor);
    } else if (options_.floor) {
      bad_value(where_, "floor is given; expected none, since this loss has no variance");
    }
    return options;
  }

  template <KernelScalar T, class Formula, class Options>
  [[nodiscard]] Evaluation by_kernels(const Options& shared, bool with_gradient) const {
    const Slices slices(outputs_, width_);
    const at::Tensor targets = slices.grid(targets_), weights = slices.grid(weights_);
    return slices.evaluate<T>(with_gradient, [&](const Slice& slice, const KernelViews<T>& views) {
      Options options = shared;
      options.sample_weights = slice.vector<const T>(weights);
      options.per_row = views.losses;
      regression_loss<Formula, T>(views.input, slice.matrix<const T>(targets), views.gradient,
                                  options);
    });
  }

  /// Tensor operations let a bad target show as NaN, since on a GPU a check would stop the process.
  void check_values() const {
    if (weights_.defined()) check_weights(where_, weights_);
    if (!fused_) return;
    const at::Tensor finite = targets_.isfinite();
    check_all(where_, weights_.defined() ? finite.logical_or(weights_ == 0) : finite,
              "a target is not finite; expected finite values");
  }

  template <class Formula>
  [[nodiscard]] at::Tensor by_tensors(const Formula& formula) const {
    const bool weighted = weights_.defined();
    // Cleared first, since a NaN times a weight of 0 would reach the gradient.
    const auto counted = [&](const at::Tensor& x) {
      return weighted ? at::where(weights_ > 0, x, 0) : x;
    };
    std::vector<at::Tensor> blocks = counted(outputs_).split(1, 1);
    for (std::size_t b = 1; b < blocks.size(); ++b) blocks[b] = formulas::full_softplus(blocks[b]);
    const at::Tensor losses = formulas::regression(formula, counted(targets_) - blocks[0],
                                                   at::TensorList(blocks).slice(1));
    return weighted ? losses * weights_ : losses;
  }

  const char* where_;
  RegressionOptions options_;
  std::vector<c10::SymInt> target_shape_;
  at::Tensor outputs_;
  at::Tensor targets_;
  at::Tensor weights_;  ///< undefined if all are 1
  Index width_ = 0;
  bool fused_ = false;
};

template <template <class> class Formula, template <class, Lifetime> class Options>
at::Tensor regress(const at::Tensor& input, const at::Tensor& target,
                   const RegressionOptions& options) {
  const TargetCall call(Formula<float>::name, Formula<float>::blocks, input, target, options);
  return with_working_type(input, [&]<class T>(T /*zero*/) {
    return call.run<T, Formula<T>, Options<T, Lifetime::stored>>();
  });
}

}  // namespace detail

/// The possibilistic loss of raw outputs of shape (N, 4D) or (N, 4D, d1, ...), for a `target` of
/// shape (N, D) or (N, D, d1, ...), which may leave out a D of 1. `Reduction::none` gives the
/// target's shape. The result's type and the errors are `dappr_loss`'s.
inline at::Tensor possibilistic_loss(const at::Tensor& input, const at::Tensor& target,
                                     const RegressionOptions& options = {}) {
  return detail::regress<detail::Possibilistic, PossibilisticOptions>(input, target, options);
}

/// Likewise, with 4D outputs.
inline at::Tensor evidential_loss(const at::Tensor& input, const at::Tensor& target,
                                  const RegressionOptions& options = {}) {
  return detail::regress<detail::Evidential, EvidentialOptions>(input, target, options);
}

/// Likewise, with 2D outputs.
inline at::Tensor gaussian_loss(const at::Tensor& input, const at::Tensor& target,
                                const RegressionOptions& options = {}) {
  return detail::regress<detail::Gaussian, GaussianOptions>(input, target, options);
}

/// Likewise, with D outputs.
inline at::Tensor squared_error_loss(const at::Tensor& input, const at::Tensor& target,
                                     const RegressionOptions& options = {}) {
  return detail::regress<detail::SquaredError, possibility::RegressionOptions>(input, target,
                                                                               options);
}

}  // namespace possibility::interop
