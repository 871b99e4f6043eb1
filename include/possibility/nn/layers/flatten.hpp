#pragma once

#include <possibility/nn/builder.hpp>

namespace possibility::nn {

struct Flatten {
  static constexpr std::string_view kind = "flatten";

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    builder.mark_flattened();
  }
};

/// Does nothing. It holds the place of PyTorch's `Flatten`, so that later layers' names agree.
inline LayerSpec flatten() { return LayerSpec::standard(Flatten{}); }

}  // namespace possibility::nn
