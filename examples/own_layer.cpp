// A layer and a loss of your own: they train, and the model that uses them is saved and loaded.

#include <possibility/loss/custom.hpp>
#include <possibility/models/file.hpp>
#include <possibility/nn/trainer.hpp>

#include <iostream>

namespace ps = possibility;
namespace nn = possibility::nn;

/// y = sin(frequency x), with a learned frequency for each input.
struct Sine {
  static constexpr std::string_view kind = "sine";
  double start = 1;

  static nn::Role role() { return nn::Role::activation; }
  void fields(nn::Fields& fields) { fields("start", start); }

  struct Kernel : nn::Operation<float> {
    nn::TensorInfo frequency;
    explicit Kernel(nn::TensorInfo tensor) : frequency(std::move(tensor)) {}

    void forward(const nn::Pass<float>& pass, const In& x, Out& y) const override {
      y = (x * frequency.vector_in(pass.parameters).asDiagonal()).array().sin();
    }

    void backward(const nn::Pass<float>& pass, const In& x, const In& dy, Out& dx) const override {
      const Eigen::VectorXf w = frequency.vector_in(pass.parameters);
      const ps::RowMatrix<float> inner = dy.array() * (x * w.asDiagonal()).array().cos();
      frequency.vector_in(pass.gradient) = inner.cwiseProduct(x).colwise().sum();
      if (dx.rows() > 0) dx = inner * w.asDiagonal();
    }
  };

  void build(nn::Builder<float>& builder) const {
    const nn::Shape shape = builder.input();
    builder.add(Kernel(builder.parameter("frequency", {shape.size()}, {start})), shape);
  }
};

/// The Brier score of the softmax.
float brier(const ps::RowIn<float>& logits, const ps::RowIn<float>& targets,
            ps::RowOut<float>& gradient) {
  gradient = (logits - logits.maxCoeff()).exp();
  const Eigen::ArrayXf p = gradient / gradient.sum(), miss = p - targets;
  gradient = 2 * p * (miss - (p * miss).sum());
  return miss.square().sum();
}

int main() {
  const Eigen::VectorXf x = Eigen::VectorXf::LinSpaced(200, -3, 3);
  const Eigen::VectorXi stripes = ((3 * x.array()).sin() > 0).cast<int>();
  nn::Network<float> network(1, {Sine{.start = 2.5}, nn::dense(2)});
  nn::Trainer(network, {.epochs = 40, .optimiser = nn::Adam{.learning_rate = 0.05}})
      .fit(x, stripes, [](const auto& logits, const auto& labels, auto& gradient) {
        return ps::custom_loss(brier, logits, labels, gradient);
      });
  ps::save_model("sine.safetensors", ps::Classifier::calibrated(network, x, stripes, x, stripes));

  nn::register_layer<Sine>();  // Once, in each program that loads such a model.
  const auto model = ps::load_model<ps::Classifier>("sine.safetensors");
  const nn::Network<float>& loaded = model.fitted().network;
  const float frequency =
      loaded.tensor("0.frequency").vector_in(loaded.weights().parameters.data())[0];
  const Eigen::Index right = (model.predict(x).predicted.array() == stripes.array()).count();
  std::cout << "Frequency " << frequency << ", and " << right << " of 200 right\n";
  return std::abs(frequency - 3) < 0.1 && right > 190 ? 0 : 1;
}
