#pragma once

#include <possibility/nn/layers/relu.hpp>

namespace possibility::nn {

/// What stands between a residual block's name and those of its layers. Either may be empty.
struct ResidualNames {
  std::string body = "body";
  std::string shortcut = "shortcut";
};

struct Residual {
  static constexpr std::string_view kind = "residual";
  Layers body{};
  Layers shortcut{};
  ResidualNames names{};

  [[nodiscard]] Role role() const { return body.empty() ? Role::other : Role::transformation; }

  void fields(Fields& fields) {
    fields("body", body);
    fields("shortcut", shortcut);
    fields("body_name", names.body);
    fields("shortcut_name", names.shortcut);
  }

  template <KernelScalar T>
  void build(Builder<T>& builder) const {
    const auto prefix = [&](const std::string& part) {
      return builder.name() + '.' + part + (part.empty() ? "" : ".");
    };
    const Index first = builder.branch(body, prefix(names.body));
    const Index second = builder.branch(shortcut, prefix(names.shortcut));
    builder.add_sum(first, second, Relu::absorb(builder));
  }
};

/// body(x) + shortcut(x); an empty shortcut is x itself.
inline LayerSpec residual(Layers body, Layers shortcut = {}, ResidualNames names = {}) {
  return LayerSpec::standard(Residual{std::move(body), std::move(shortcut), std::move(names)});
}

}  // namespace possibility::nn
