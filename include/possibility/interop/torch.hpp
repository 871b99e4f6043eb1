#pragma once

// The losses as differentiable libtorch functions, in `possibility::interop`; see docs/pytorch.md.
// Float and double tensors on the CPU go to the fused kernels, and all others to the same formulas
// in tensor operations. These are the only headers that need libtorch.

#include <possibility/interop/torch/dappr.hpp>
#include <possibility/interop/torch/regression.hpp>
