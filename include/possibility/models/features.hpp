#pragma once

// A network's outputs and the features that projected evidence needs, from one forward pass.

#include <possibility/core/reused.hpp>
#include <possibility/models/standardiser.hpp>
#include <possibility/nn/network.hpp>

namespace possibility {

/// Which numbers are a row's features.
struct FeatureChoice {
  std::vector<Index> layers{};  ///< these layers' outputs, side by side; -1 is the input
  /// And this many ramps max(0, +-(x - knot)) for each input, with knots spread over -2 to 2. A
  /// network puts no kinks where it has no data, so its own features are smooth across a gap.
  Index ramps = 0;
  bool pooled = false;  ///< whether each channel of a layer is averaged over its pixels

  /// For an MLP on standardised columns: its input unless that is wide, every hidden layer, and
  /// about 64 ramps.
  static FeatureChoice for_table(const nn::Network<float>& network) {
    constexpr Index all_ramps = 64;
    constexpr Index widest_input = 1000;  // The cost is cubic in the number of features.
    const Index inputs = network.input().size();
    FeatureChoice choice{{}, inputs > all_ramps ? 0 : simd::divide_up(all_ramps, inputs)};
    for (Index i = 0; i < std::ssize(network.layers()); ++i) {
      if (network.layers()[i].role() == nn::Role::activation) choice.layers.push_back(i);
    }
    if (inputs <= widest_input || choice.layers.empty())
      choice.layers.insert(choice.layers.begin(), -1);
    return choice;
  }

  /// What the head sees. That is the first dense layer, or if it sees the input, the second: later
  /// layers have dropped whatever does not tell the classes apart. Without one, it is the last
  /// layer with weights. A head that slides over an image treats all its pixels alike, so they are
  /// pooled.
  static FeatureChoice before_head(const nn::Network<float>& network) {
    const nn::Layers& layers = network.layers();
    const auto is_dense = [&](Index i) { return layers[i].role() == nn::Role::fully_connected; };
    std::vector<Index> weighted;
    for (Index i = 0; i < std::ssize(layers); ++i) {
      if (is_dense(i) || layers[i].role() == nn::Role::transformation) weighted.push_back(i);
    }
    if (weighted.empty() || (weighted.size() == 1 && is_dense(weighted[0]))) return {{-1}};
    // One convolution is all that such a network has learned, so its outputs are the features.
    if (weighted.size() == 1) return {{std::ssize(layers) - 1}};
    const auto dense = std::find_if(weighted.begin() + 1, weighted.end(), is_dense);
    const Index head = dense != weighted.end() ? *dense : weighted.back();
    return {.layers = {head - 1}, .pooled = nn::Predictor(network, head).output().pixels() > 1};
  }
};

/// Keeps its buffers between calls; use one for each thread. The network must outlive it.
class FeatureReader {
 public:
  using Rows = Eigen::Map<const RowMatrix<float>>;
  /// Gets the first row's index, and the outputs and features of the rows from there.
  using Visit = detail::FunctionRef<void(Index, const Rows&, const Rows&)>;

  /// Inputs go through `standardiser` first, if there is one.
  FeatureReader(const nn::Network<float>& network, FeatureChoice choice,
                const Standardiser* standardiser = nullptr)
      : predictor_(network), choice_(std::move(choice)), standardiser_(standardiser) {
    detail::check_at_least("features", "the number of ramps", choice_.ramps, 0);
    size_ = choice_.ramps * network.input().size();
    for (const Index layer : choice_.layers) size_ += width_of(layer);
  }

  FeatureReader(const nn::Network<float>&&, FeatureChoice, const Standardiser* = nullptr) = delete;

  [[nodiscard]] Index size() const { return size_; }

  template <class Inputs>
  void for_each_slice(const Eigen::DenseBase<Inputs>& inputs, Visit visit) {
    const auto read = [&](Index first, const Rows& outputs) { visit(first, outputs, gather()); };
    if (standardiser_ == nullptr) return predictor_.for_each_slice(inputs, read);
    const auto& raw = detail::in_memory(inputs);
    predictor_.for_each_slice(standardiser_->lazily(raw), read);
  }

  /// The outputs and the features of all the rows.
  template <class Inputs>
  std::pair<RowMatrix<float>, RowMatrix<float>> all(const Eigen::DenseBase<Inputs>& inputs) {
    RowMatrix<float> outputs(inputs.rows(), predictor_.output().size());
    RowMatrix<float> features(inputs.rows(), size_);
    for_each_slice(inputs, [&](Index first, const Rows& z, const Rows& h) {
      outputs.middleRows(first, z.rows()) = z;
      features.middleRows(first, z.rows()) = h;
    });
    return {std::move(outputs), std::move(features)};
  }

 private:
  [[nodiscard]] Index width_of(Index layer) const {
    const nn::Shape shape = predictor_.shape(layer);
    return choice_.pooled ? shape.channels : shape.size();
  }

  Rows gather() {
    if (choice_.layers.size() == 1 && choice_.ramps == 0 && !choice_.pooled)
      return predictor_.activations(choice_.layers.front());
    const Rows inputs = predictor_.activations(-1);
    auto& features = features_.reshape(inputs.rows(), size_);
    Index column = 0;
    for (const Index layer : choice_.layers) {
      const Rows block = predictor_.activations(layer);
      const Index width = width_of(layer), pixels = block.cols() / width;
      auto own = features.middleCols(column, width);
      own = block.leftCols(width);
      for (Index pixel = 1; pixel < pixels; ++pixel) own += block.middleCols(pixel * width, width);
      if (pixels > 1) own /= static_cast<float>(pixels);
      column += width;
    }
    for (Index r = 0; r < choice_.ramps; ++r, column += inputs.cols()) {
      const float knot = static_cast<float>(4 * r + 2) / static_cast<float>(choice_.ramps) - 2;
      features.middleCols(column, inputs.cols()) =
          ((inputs.array() - knot) * (knot > 0 ? 1.0F : -1.0F)).max(0);
    }
    return {features.data(), features.rows(), size_};
  }

  nn::Predictor<float> predictor_;
  FeatureChoice choice_;
  const Standardiser* standardiser_;
  Index size_;
  Reused<RowMatrix<float>> features_;
};

}  // namespace possibility
