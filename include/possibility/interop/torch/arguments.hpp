#pragma once

// What the losses ask of their tensors, and how a call's tensors decide the way it is computed.
// Sizes are read as symbols, so that torch.compile can trace a call with a batch of any size.

#include <possibility/detail/check.hpp>

#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_assert_async.h>
#include <c10/core/GradMode.h>

#include <algorithm>
#include <exception>
#include <initializer_list>
#include <vector>

namespace possibility::interop::detail {

using namespace possibility::detail;

/// The type that a loss is computed and returned in.
inline at::ScalarType working_type(const at::Tensor& input) {
  return input.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
}

/// Calls `body` with a zero of the working type.
template <class Body>
auto with_working_type(const at::Tensor& input, const Body& body) {
  return working_type(input) == at::kDouble ? body(0.0) : body(0.0F);
}

/// False for other devices, and for the stand-ins that torch.compile and other tracers pass.
inline bool in_host_memory(const at::Tensor& tensor) {
  return tensor.is_cpu() && !at::isTensorSubclassLike(tensor);
}

/// Whether the kernels can read `input` where it lies, and those of `others` that are given.
inline bool suits_kernels(const at::Tensor& input, std::initializer_list<at::Tensor> others) {
  return input.scalar_type() == working_type(input) && in_host_memory(input) &&
         std::all_of(others.begin(), others.end(), [](const at::Tensor& other) {
           return !other.defined() || in_host_memory(other);
         });
}

/// The size of dimension 1. A traced graph is specialised to it.
inline Index channels(const at::Tensor& tensor) {
  return tensor.sym_size(1).guard_int(__FILE__, __LINE__);
}

inline std::vector<c10::SymInt> shape_without(const at::Tensor& tensor, Index dimension) {
  std::vector<c10::SymInt> shape = tensor.sym_sizes().vec();
  shape.erase(shape.begin() + dimension);
  return shape;
}

inline void check_input(const char* where, const at::Tensor& input, const at::Tensor& target,
                        Index least_dimensions) {
  if (!input.defined() || !target.defined()) {
    bad_shape(where, input.defined() ? "target" : "input", " is undefined; expected a tensor");
  }
  if (!input.is_floating_point()) {
    bad_shape(where, "input has type ", input.scalar_type(), "; expected floating point");
  }
  check_at_least(where, "the number of dimensions of input", input.dim(), least_dimensions);
}

/// For a tensor, if it is given, that goes with `input` and receives no gradient.
inline void check_constant(const char* where, const char* name, const at::Tensor& tensor,
                           const at::Tensor& input) {
  if (!tensor.defined()) return;
  if (tensor.device() != input.device()) {
    bad_shape(where, name, " is on ", tensor.device(), "; expected it on ", input.device(),
              ", with input");
  }
  if (tensor.is_complex()) bad_shape(where, name, " is complex; expected real numbers");
  if (tensor.requires_grad() && c10::GradMode::is_enabled()) {
    bad_value(where, name, " requires a gradient, which only input receives; expected ", name,
              ".detach()");
  }
}

/// Fails with `complaint` unless `valid` is true throughout. On CUDA and in a traced graph it is
/// PyTorch's asynchronous assertion, so that the host need not wait for the answer.
inline void check_all(const char* where, const at::Tensor& valid, const std::string& complaint) {
  if (valid.is_meta()) return;
  if (valid.is_cuda() || at::isTensorSubclassLike(valid)) {
    at::_assert_async(valid.all(), concatenate(where, ": ", complaint));
  } else if (!valid.all().item<bool>()) {
    bad_value(where, complaint);
  }
}

inline void check_weights(const char* where, const at::Tensor& weights) {
  check_all(where, weights.ge(0).logical_and(weights.isfinite()),
            "a weight is negative or not finite; expected finite values >= 0");
}

/// The result of `kernels` if the call is `fused`, and otherwise of `tensors`. The kernels also
/// refuse a network's outputs that have overflowed, where PyTorch's losses give NaN so that a
/// gradient scaler skips the step. So their error stands only if `check_data` finds a fault too.
template <class Kernels, class Check, class Tensors>
auto kernels_or_tensors(bool fused, const Kernels& kernels, const Check& check_data,
                        const Tensors& tensors) {
  std::exception_ptr refusal;
  try {
    if (fused) return kernels();
  } catch (const std::domain_error&) {
    refusal = std::current_exception();
  }
  try {
    check_data();
  } catch (const std::domain_error&) {
    if (refusal) std::rethrow_exception(refusal);  // It names the place.
    throw;
  }
  return tensors();
}

}  // namespace possibility::interop::detail
