#pragma once

#include <possibility/nn/builder.hpp>

namespace possibility::nn {

struct Relu {
  static constexpr std::string_view kind = "relu";
  static Role role() { return Role::activation; }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    builder.add_sum(builder.input_node(), no_node, true);
  }

  /// Whether a ReLU follows, which the layer that is being built must then apply as it writes.
  template <KernelScalar T>
  static bool absorb(Builder<T>& builder) {
    const bool follows = builder.template next<Relu>() != nullptr;
    if (follows) builder.absorb_next();
    return follows;
  }
};

inline LayerSpec relu() { return LayerSpec::standard(Relu{}); }

}  // namespace possibility::nn
