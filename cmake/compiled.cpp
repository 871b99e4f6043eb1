// The one file of the target possibility::compiled: the library's layers, in float.

#include <possibility/nn/layers.hpp>

namespace possibility::nn::layers {

template Graph<float> make_graph(Shape, std::span<const LayerSpec>);

}  // namespace possibility::nn::layers
