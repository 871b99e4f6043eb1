#pragma once

#include <possibility/nn/builder.hpp>

namespace possibility::nn {

struct Parameter {
  static constexpr std::string_view kind = "parameter";
  Index rows = 1;
  Index cols = 1;
  Start start{};

  void fields(Fields& fields) {
    fields("rows", rows);
    fields("cols", cols);
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    builder.parameter("weight", {rows, cols}, start);
  }
};

/// Leaves its input as it is, and holds a matrix for a loss to use, called NAME.weight. So a loss's
/// own parameters are optimised, averaged and saved with the network's.
inline LayerSpec parameter(Index rows, Index cols, Start start = {}) {
  return LayerSpec::standard(Parameter{rows, cols, start});
}

}  // namespace possibility::nn
