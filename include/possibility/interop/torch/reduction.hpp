#pragma once

#include <ATen/core/Tensor.h>

namespace possibility::interop {

/// As in PyTorch. `mean` divides by the sum of the weights, and is 0 where that is.
enum class Reduction { none, mean, sum };

namespace detail {

/// The sum or the mean of weighted `losses`. Undefined `weights` are all 1.
inline at::Tensor total(const at::Tensor& losses, const at::Tensor& weights, Reduction reduction) {
  if (reduction == Reduction::sum || losses.sym_numel() == 0) return losses.sum();
  if (!weights.defined()) return losses.sum().div(losses.sym_numel());
  const at::Tensor divisor = weights.sum();
  return losses.sum().div(divisor.masked_fill(divisor.eq(0), 1));
}

}  // namespace detail
}  // namespace possibility::interop
