// What a user can add to the trainer, and ask of it, with no edit to the library.

#include <possibility/io/architecture.hpp>
#include <possibility/nn/trainer.hpp>

#include "support/testing.hpp"

namespace nn = possibility::nn;

namespace {

struct Regression {
  std::mt19937_64 random{1};
  ps::RowMatrix<double> x = testing::uniform_matrix<double>(12, 3, -1, 1, random);
  ps::RowMatrix<double> y = testing::uniform_matrix<double>(12, 2, -1, 1, random);
  nn::Network<double> network{3, {nn::dense(4), nn::batch_norm(), nn::tanh(), nn::dense(2)}, 1};

  [[nodiscard]] Eigen::VectorXd values_of(const char* name,
                                          const nn::Weights<double>& weights) const {
    const nn::TensorInfo& tensor = network.tensor(name);
    return tensor.vector_in(weights.holding(tensor).data());
  }
};

const auto squares = [](const auto& outputs, const auto& targets, auto& gradient) {
  gradient = outputs - targets;
  return gradient.squaredNorm() / 2;
};

struct FloatOnly {
  static constexpr std::string_view kind = "float_only";
  void build(nn::Builder<float>& /*builder*/) const {}
};

struct Impostor : FloatOnly {
  static constexpr std::string_view kind = "relu";
};

}  // namespace

TEST_CASE("a layer that cannot run, or would be read back as another, is refused") {
  CHECK_ERROR(std::invalid_argument, "float_only cannot run in double",
              nn::Network<double>(2, {FloatOnly{}}));
  CHECK_ERROR(std::domain_error, "two types of layer have the kind relu",
              ps::io::architecture_of(nn::Network<float>(2, {Impostor{}})));
}

TEST_CASE_FIXTURE(Regression, "a loss may see features, and have parameters of its own") {
  network = {3,
             {nn::dense(4), nn::relu(), nn::dense(2),
              nn::parameter(1, 4, {.uniform_bound = 1}).named("centre")}};
  const auto loss = [&](nn::LossContext<double>& context) {
    const ps::RowMatrix<double> offsets =
        context.features(1).rowwise() - context.parameter("centre.weight").row(0);
    context.feature_gradient(1) += offsets;
    context.parameter_gradient("centre.weight") -= offsets.colwise().sum();
    context.parameter_gradient("2.weight") += context.parameter("2.weight");
    return squares(context.outputs, y, context.gradient) +
           (offsets.squaredNorm() + context.parameter("2.weight").squaredNorm()) / 2;
  };
  nn::Backpropagation<double> backpropagate(network);
  backpropagate(x, loss);
  backpropagate(x, loss);  // Nothing may be left over from the first.
  const Eigen::VectorXd gradient = backpropagate.gradient();
  const nn::Weights<double> start = network.weights();
  for (const nn::TensorInfo& tensor : network.tensors()) {
    const auto moved = [&](double step) {
      nn::Weights<double> weights = start;
      weights.parameters[tensor.offset + 1] += step;
      network.set_weights(weights);
      return backpropagate(x, loss);
    };
    CHECK_MESSAGE(testing::relative_error(gradient[tensor.offset + 1],
                                          (moved(1e-6) - moved(-1e-6)) / 2e-6, 1) < 1e-7,
                  tensor.name);
  }

  std::vector<Index> epochs;
  nn::Trainer(network, {.epochs = 200, .optimiser = nn::Sgd{.learning_rate = 0.1}})
      .fit(x, y, [&](nn::LossContext<double>& context, const auto& /*targets*/) {
        epochs.push_back(context.epoch);
        const ps::RowMatrix<double> miss = context.parameter("centre.weight").array() - 3;
        context.parameter_gradient("centre.weight") += miss;
        return miss.squaredNorm() / 2;
      });
  CHECK(epochs.back() == 199);
  CHECK((values_of("centre.weight", network.weights()).array() - 3).abs().maxCoeff() < 1e-8);
}

TEST_CASE_FIXTURE(Regression,
                  "frozen tensors stay, and a frozen batch norm acts as in prediction") {
  const nn::Network<double> before = network;
  const auto all_but_head = [](const nn::TensorInfo& tensor) {
    return nn::TensorOptions{.frozen = !tensor.name.starts_with("3.")};
  };
  nn::Trainer trainer(network,
                      {.batch_size = 1, .optimiser = nn::AdamW{}, .tensors = all_but_head});
  trainer.step(x, [&](const auto& outputs, auto& gradient) {
    CHECK(outputs == before.predict(x));
    return squares(outputs, y, gradient);
  });
  trainer.fit(x, y, squares);
  for (const nn::TensorInfo& tensor : network.tensors()) {
    const char* name = tensor.name.c_str();
    CHECK((values_of(name, network.weights()) == values_of(name, before.weights())) ==
          all_but_head(tensor).frozen);
  }
}

TEST_CASE("the gradient passes through frozen layers unchanged") {
  std::mt19937_64 random(2);
  nn::Network<double> network({8, 7, 1}, {nn::conv(35, 1), nn::conv(48, 3, {.padding = 1}),
                                          nn::max_pool(2), nn::dense(5), nn::dense(2)});
  const auto x = testing::uniform_matrix<double>(3, 56, -1, 1, random),
             y = testing::uniform_matrix<double>(3, 2, -1, 1, random);
  const auto is_frozen = [](const nn::TensorInfo& tensor) {
    return !tensor.name.starts_with("0.");
  };
  nn::Backpropagation<double> whole(network), part(network, {.frozen = is_frozen});
  for (auto* backpropagate : {&whole, &part})
    (*backpropagate)(
        x, [&](const auto& outputs, auto& gradient) { return squares(outputs, y, gradient); });
  Eigen::VectorXd expected = whole.gradient();
  for (const nn::TensorInfo& tensor : network.tensors()) {
    if (is_frozen(tensor)) tensor.vector_in(expected.data()).setZero();
  }
  CHECK(part.gradient() == expected);
}

TEST_CASE_FIXTURE(Regression, "each tensor may have its own learning rate and decay") {
  const nn::Weights<double> before = network.weights();
  const auto loss = [&](const auto& outputs, auto& gradient) {
    return squares(outputs, y, gradient);
  };
  nn::Network<double> copy = network;
  nn::Backpropagation<double> backpropagate(copy);
  backpropagate(x, loss);
  const auto own = [](const nn::TensorInfo& tensor) -> nn::TensorOptions {
    if (tensor.name == "0.weight") return {.learning_rate = 0.5};
    return tensor.name == "3.weight" ? nn::TensorOptions{.weight_decay = 0} : nn::TensorOptions{};
  };
  nn::Trainer(network,
              {.optimiser = nn::Sgd{.learning_rate = 0.1, .weight_decay = 0.3}, .tensors = own})
      .step(x, loss, 2);
  for (const auto& [name, rate, decay] :
       {std::tuple{"0.weight", 0.5, 0.3}, {"3.weight", 0.1, 0.0}, {"3.bias", 0.1, 0.3}}) {
    const Eigen::VectorXd start = values_of(name, before),
                          slope = values_of(name, {backpropagate.gradient(), {}});
    const Eigen::VectorXd expected = start - 2 * rate * (slope + decay * start);
    CHECK(testing::matrix_error(values_of(name, network.weights()), expected) < 1e-15);
  }
}

TEST_CASE_FIXTURE(Regression, "a run with averaging ends on the mean of its steps' weights") {
  std::vector<Eigen::VectorXd> steps, windows;
  const auto run = [&](nn::Averaging averaging) {
    steps.clear();
    windows.clear();
    nn::Trainer(network,
                {.epochs = 4, .batch_size = 4, .optimiser = nn::Adam{0.1}, .averaging = averaging})
        .fit(x, y, squares,
             {.on_step =
                  [&](const nn::Progress& /*progress*/) {
                    steps.push_back(network.weights().parameters);
                  },
              .on_average =
                  [&](const auto& mean) { windows.push_back(mean.weights().parameters); }});
    return network.weights().parameters;
  };
  const auto mean_of = [&](int first, int end) -> Eigen::VectorXd {
    Eigen::VectorXd sum = steps[first];
    for (int i = first + 1; i < end; ++i) sum += steps[i];
    return sum / (end - first);
  };
  Eigen::VectorXd result = run({.from = 0.5});
  CHECK(testing::matrix_error(result, mean_of(6, 12)) < 1e-14);
  CHECK(testing::matrix_error(result, steps.back()) > 1e-3);

  result = run({.windows = 3});
  REQUIRE(windows.size() == 3);
  CHECK(testing::matrix_error(windows[1], mean_of(4, 8)) < 1e-14);
  CHECK(result == windows[2]);

  result = run({.decay = 0.75});
  Eigen::VectorXd moving = mean_of(0, 4);
  for (int i = 4; i < 12; ++i) moving = 0.75 * moving + 0.25 * steps[i];
  CHECK(testing::matrix_error(result, moving) < 1e-14);
}
