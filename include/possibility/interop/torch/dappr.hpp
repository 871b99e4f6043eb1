#pragma once

// DAPPr with the shapes and options of torch.nn.functional.cross_entropy.

#include <possibility/interop/torch/formulas.hpp>
#include <possibility/interop/torch/reduction.hpp>
#include <possibility/interop/torch/slices.hpp>

#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros_like.h>

namespace possibility::interop {

struct DapprOptions {
  double lambda = possibility::DapprOptions<double>{}.lambda;
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
  std::int64_t ignore_index = -100;  ///< positions with this class index count for nothing
  at::Tensor weight{};               ///< (C); a soft label takes its average of them
  bool fused = true;                 ///< false takes tensor operations on the CPU too
};

namespace detail {

/// One call, checked on construction. Its logits are (N, C, ...), and its labels are either the
/// same or (N, 1, ...).
class DapprCall {
 public:
  DapprCall(const at::Tensor& input, const at::Tensor& target, const DapprOptions& options)
      : options_(options) {
    check_input(where, input, target, 1);
    check_constant(where, "target", target, input);
    check_constant(where, "weight", options.weight, input);
    check_nonnegative(where, "lambda", options.lambda);
    check_unit_interval(where, "label_smoothing", options.label_smoothing);
    soft_ = target.is_floating_point();
    batched_ = input.dim() > 1;
    check_target(input, target);
    fused_ = options.fused && suits_kernels(input, {target, options.weight});

    const at::ScalarType type = working_type(input);
    logits_ = (batched_ ? input : input.unsqueeze(0)).to(type);
    classes_ = channels(logits_);
    check_at_least(where, "the number of classes", classes_, 2);
    const at::Tensor labels = batched_ ? target : target.unsqueeze(0);
    labels_ = soft_ ? labels.to(type) : labels.unsqueeze(1).to(at::kLong);
    if (!options.weight.defined()) return;
    if (options.weight.dim() != 1 || options.weight.sym_size(0) != classes_) {
      bad_shape(where, "weight has shape ", options.weight.sym_sizes(), "; expected [", classes_,
                "], one for each class");
    }
    options_.weight = options.weight.to(type).resolve_neg().contiguous();
  }

  [[nodiscard]] at::Tensor run() const {
    const at::Tensor losses = differentiable(logits_, [&](bool with_gradient) {
      const auto kernels = [&] {
        return with_working_type(
            logits_, [&](auto zero) { return by_kernels<decltype(zero)>(with_gradient); });
      };
      return kernels_or_tensors(
          fused_, kernels, [&] { check_values(); }, [&] { return by_tensors(with_gradient); });
    });
    const at::Tensor weights =
        options_.reduction == Reduction::mean ? position_weights() : at::Tensor();
    if (options_.reduction != Reduction::none) return total(losses, weights, options_.reduction);
    return batched_ ? losses.squeeze(1) : losses.squeeze();
  }

 private:
  static constexpr const char* where = "dappr_loss";
  /// How far from 1 soft labels may sum. Whatever their type is now, they may have been computed in
  /// bfloat16, which has 8 bits, by several steps that each round.
  static constexpr double label_tolerance = 0x1p-5;

  void check_target(const at::Tensor& input, const at::Tensor& target) const {
    const std::vector<c10::SymInt> positions = shape_without(input, batched_ ? 1 : 0);
    const c10::SymIntArrayRef indices = positions;
    if (target.scalar_type() == at::kBool ||
        target.sym_sizes() != (soft_ ? input.sym_sizes() : indices)) {
      bad_shape(where, "target has type ", target.scalar_type(), " and shape ", target.sym_sizes(),
                "; expected integer class indices of shape ", indices,
                " or floating-point probabilities of shape ", input.sym_sizes());
    }
    if (soft_ && options_.ignore_index >= 0) {
      bad_value(where, "ignore_index is ", options_.ignore_index,
                " and target holds probabilities; expected class indices");
    }
  }

  /// The class indices, with some class in place of any that is ignored or wrong.
  [[nodiscard]] at::Tensor safe_indices() const { return labels_.clamp(0, classes_ - 1); }

  /// (N, 1, ...).
  [[nodiscard]] at::Tensor position_weights() const {
    const at::Tensor& weight = options_.weight;
    if (soft_) {
      if (!weight.defined()) return at::ones_like(labels_.narrow(1, 0, 1));
      return (labels_.movedim(1, -1) * weight).sum(-1).unsqueeze(1);
    }
    const at::Tensor counted = labels_ != options_.ignore_index;
    if (!weight.defined()) return counted.to(logits_.scalar_type());
    return weight.index_select(0, safe_indices().flatten()).view_as(labels_) * counted;
  }

  template <KernelScalar T>
  [[nodiscard]] Evaluation by_kernels(bool with_gradient) const {
    const Slices slices(logits_, 1);
    const at::Tensor labels = slices.grid(labels_);
    possibility::DapprOptions<T> shared{.lambda = options_.lambda,
                                        .reduction = possibility::Reduction::sum,
                                        .label_smoothing = options_.label_smoothing};
    if (!soft_) shared.ignore_label = options_.ignore_index;
    if (options_.weight.defined()) {
      shared.class_weights =
          Eigen::Map<const Vector<T>>(options_.weight.const_data_ptr<T>(), classes_);
    }
    return slices.evaluate<T>(with_gradient, [&](const Slice& slice, const KernelViews<T>& views) {
      possibility::DapprOptions<T> options = shared;
      options.per_row = views.losses;
      const Labels<T> rows = soft_ ? Labels<T>(slice.matrix<const T>(labels))
                                   : Labels<T>(slice.vector<const std::int64_t>(labels));
      possibility::detail::dappr_loss<T>(views.input, rows, views.gradient, options,
                                         label_tolerance);
    });
  }

  /// The kernels make these checks as they go.
  void check_values() const {
    if (options_.weight.defined()) check_weights(where, options_.weight);
    if (soft_) {
      const at::Tensor miss = (formulas::sum_classes(labels_) - 1).abs();
      check_all(where, (labels_ >= 0).logical_and(miss <= label_tolerance),
                "some soft labels are negative or do not sum to 1; expected probabilities");
    } else {
      check_all(where, (labels_ == safe_indices()).logical_or(labels_ == options_.ignore_index),
                concatenate("a label is not a class; expected 0 to ", classes_ - 1));
    }
  }

  [[nodiscard]] Evaluation unweighted(bool with_gradient) const {
    if (!soft_ && options_.label_smoothing == 0) {
      return formulas::dappr_hard(logits_, safe_indices(), options_.lambda, with_gradient);
    }
    const at::Tensor y = soft_ ? labels_ : at::zeros_like(logits_).scatter(1, safe_indices(), 1);
    return formulas::dappr_soft(logits_, y, options_.label_smoothing, options_.lambda,
                                with_gradient);
  }

  [[nodiscard]] Evaluation by_tensors(bool with_gradient) const {
    const at::Tensor weights = position_weights();
    const Evaluation plain = unweighted(with_gradient);
    // An overflow must show in the gradient, where a gradient scaler looks for it.
    const at::Tensor scale =
        at::where(plain.losses.isfinite(), weights, std::numeric_limits<double>::quiet_NaN());
    const at::Tensor counted = weights > 0;
    const auto weigh = [&](const at::Tensor& x) { return at::where(counted, x * scale, 0); };
    return {weigh(plain.losses), with_gradient ? weigh(plain.gradient) : at::Tensor()};
  }

  DapprOptions options_;
  at::Tensor logits_;
  at::Tensor labels_;
  Index classes_ = 0;
  bool soft_ = false;
  bool batched_ = false;
  bool fused_ = false;
};

}  // namespace detail

/// The DAPPr loss of logits of shape (C), (N, C) or (N, C, d1, ...). `target` holds class indices,
/// in that shape without C, or probabilities, in the same shape. The result is double for double
/// logits and float for all others, and can be differentiated once.
///
/// Throws `std::invalid_argument` for a wrong shape, type or device, and `std::domain_error` for a
/// bad label or weight. A logit of NaN or plus infinity gives a loss and a gradient of NaN.
inline at::Tensor dappr_loss(const at::Tensor& input, const at::Tensor& target,
                             const DapprOptions& options = {}) {
  return detail::DapprCall(input, target, options).run();
}

}  // namespace possibility::interop
