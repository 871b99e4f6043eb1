#pragma once

// The layers that the library brings, which any file may name.

#include <possibility/nn/layers/batch_norm.hpp>
#include <possibility/nn/layers/conv.hpp>
#include <possibility/nn/layers/dense.hpp>
#include <possibility/nn/layers/dropout.hpp>
#include <possibility/nn/layers/embedding.hpp>
#include <possibility/nn/layers/flatten.hpp>
#include <possibility/nn/layers/gelu.hpp>
#include <possibility/nn/layers/layer_norm.hpp>
#include <possibility/nn/layers/leaky_relu.hpp>
#include <possibility/nn/layers/parameter.hpp>
#include <possibility/nn/layers/pooling.hpp>
#include <possibility/nn/layers/relu.hpp>
#include <possibility/nn/layers/residual.hpp>
#include <possibility/nn/layers/silu.hpp>
#include <possibility/nn/layers/spectral_norm.hpp>
#include <possibility/nn/layers/tanh.hpp>

#include <optional>

namespace possibility::nn {
namespace layers {

template <class... Definitions>
struct LayerList {
  template <KernelScalar T>
  static bool build(const LayerSpec& spec, Builder<T>& builder) {
    return ((spec.as<Definitions>() && (spec.as<Definitions>()->build(builder), true)) || ...);
  }

  template <class L>
  static LayerSpec read(Fields& fields) {
    return LayerSpec::standard(LayerSpec::visited(L{}, fields));
  }

  static std::map<std::string_view, LayerKind> kinds() {
    return {{Definitions::kind, {typeid(Definitions), read<Definitions>}}...};
  }
};

using Standard =
    LayerList<AveragePool, BatchNorm, Conv, Dense, Dropout, Embedding, Flatten, Gelu, LayerNorm,
              LeakyRelu, MaxPool, Parameter, Relu, Residual, Silu, SpectralNorm, Tanh>;

/// Works out the shapes, and places the tensors. Throws, naming the layer, if one does not fit.
template <KernelScalar T>
Graph<T> make_graph(Shape input, std::span<const LayerSpec> specs) {
  const auto fallback = []([[maybe_unused]] const LayerSpec& spec,
                           [[maybe_unused]] Builder<T>& builder) {
    if constexpr (std::same_as<T, float> && !is_compiled) {
      return false;  // Each layer carries its own way, so that only those in use are compiled.
    } else {
      return Standard::build(spec, builder);
    }
  };
  return Builder<T>::graph_of(input, specs, fallback);
}

#ifdef POSSIBILITY_COMPILED
extern template Graph<float> make_graph(Shape, std::span<const LayerSpec>);
#endif

}  // namespace layers

/// One of the library's own kinds of layer, or one that has been registered.
inline std::optional<LayerKind> find_layer_kind(std::string_view kind) {
  static const auto standard = layers::Standard::kinds();
  if (const auto own = standard.find(kind); own != standard.end()) return own->second;
  layers::Registry& registry = layers::Registry::instance();
  const std::scoped_lock lock(registry.mutex);
  const auto found = registry.kinds.find(kind);
  return found == registry.kinds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace possibility::nn
