#include <possibility/nn/backpropagation.hpp>

#include "naive.hpp"
#include "support/testing.hpp"

namespace nn = possibility::nn;

namespace {

struct Case {
  const char* name;
  nn::Shape input;
  Index rows;
  nn::Layers layers;
};

/// Each starts with a layer that learns, so that its gradient in the input is used too.
std::vector<Case> layer_cases() {
  using namespace nn;
  return {
      {"dense", 7, 5, {dense(19), relu(), dense(70, {.bias = false}), dense(3)}},
      {"deep and wide dense", 300, 9, {dense(130), relu(), dense(300), dense(1)}},
      {"lone ReLU and dropout", 4, 6, {relu(), dense(20), dropout(0.3), relu(), dense(2)}},
      {"patches, fused",
       {9, 8, 1},
       3,
       {conv(5, 5, {.padding = 2}), relu(), max_pool(2), conv(3, 2), relu()}},
      {"strided and 1 x 1",
       {7, 6, 2},
       2,
       {conv(17, 1), conv(6, 3, {.stride = 2, .padding = 1}), conv(4, 1, {.stride = 2})}},
      {"padding wider than the kernel", {2, 3, 2}, 2, {conv(3, 1), conv(2, 2, {.padding = 3})}},
      {"F(4, 5), fused",
       {7, 9, 1},
       3,
       {conv(32, 1), conv(33, 5, {.padding = 2}), relu(), max_pool(2)}},
      {"F(4, 3)", {8, 7, 1}, 2, {conv(35, 1), conv(48, 3, {.padding = 1, .bias = false})}},
      {"F(2, 3)", {2, 2, 1}, 3, {conv(96, 1), conv(96, 3, {.padding = 1}), relu()}},
      {"lone pools",
       {7, 11, 2},
       2,
       {conv(18, 1), flatten(), max_pool(3), average_pool(2), conv(2, 1), average_pool()}},
      {"batch norm",
       {3, 2, 2},
       4,
       {conv(19, 1, {.bias = false}), batch_norm(), relu(), dense(3, {.bias = false}),
        batch_norm()}},
      {"smooth activations",
       5,
       4,
       {dense(19), gelu(), dense(33), silu(), dense(7), nn::tanh(), dense(18), leaky_relu(0.1)}},
      {"layer norm",
       {2, 3, 2},
       3,
       {conv(19, 1), layer_norm(), dense(34), layer_norm(17), layer_norm()}},
      {"sliding pools",
       {9, 12, 2},
       2,
       {conv(18, 1), max_pool(3, {.stride = 2, .padding = 1}),
        average_pool(2, {.stride = 1, .padding = 1}), max_pool(2, {.stride = 3}),
        average_pool(2, {.padding = 1})}},
      {"residual",
       {4, 4, 2},
       2,
       {residual({conv(2, 1)}), residual({conv(2, 3, {.padding = 1}), relu()}), relu(),
        residual({conv(5, 3, {.stride = 2, .padding = 1})}, {conv(5, 1, {.stride = 2})})}},
  };
}

/// Moves scales, biases and statistics off the 0 and 1 that would hide a fault.
template <class T>
nn::Network<T> perturbed(const Case& item, std::mt19937_64& random) {
  nn::Network<T> network(item.input, item.layers, 1);
  nn::Weights<T> weights = network.weights();
  for (const nn::TensorInfo& tensor : network.tensors()) {
    if (tensor.inputs.size() > 1) continue;
    weights.holding(tensor).segment(tensor.offset, tensor.size()) +=
        testing::uniform_matrix<T>(tensor.size(), 1, -0.2, 0.2, random);
  }
  network.set_weights(weights);
  return network;
}

/// The loss sum(outputs * probe), with its outputs and its gradient in the parameters.
template <class T>
struct Probed {
  ps::RowMatrix<T> outputs;
  ps::Vector<T> gradient;
  ps::RowMatrix<T> input_gradient;
  double value;

  Probed(nn::Network<T> network, const ps::RowMatrix<T>& inputs, const ps::RowMatrix<T>& probe) {
    nn::Backpropagation<T> backpropagate(network, {.input_gradient = true});
    value = backpropagate({inputs.data(), inputs.rows(), inputs.cols()},
                          [&](const auto& out, auto& slopes) {
                            outputs = out;
                            slopes = probe;
                            return static_cast<double>(out.cwiseProduct(probe).sum());
                          });
    gradient = backpropagate.gradient();
    input_gradient = backpropagate.input_gradient();
  }
};

/// Each tensor's gradient against a central difference in a random direction.
void check_parameter_gradient(nn::Network<double> network, const ps::RowMatrix<double>& inputs,
                              const ps::RowMatrix<double>& probe, std::mt19937_64& random) {
  const Eigen::VectorXd gradient = Probed<double>(network, inputs, probe).gradient;
  const nn::Weights<double> start = network.weights();
  for (const nn::TensorInfo& tensor : network.tensors()) {
    if (tensor.is_statistic()) continue;
    INFO(tensor.name);
    const Eigen::VectorXd step =
        testing::uniform_matrix<double>(tensor.size(), 1, -1e-7, 1e-7, random);
    const auto moved = [&](double sign) {
      nn::Weights<double> weights = start;
      weights.parameters.segment(tensor.offset, tensor.size()) += sign * step;
      network.set_weights(weights);
      return Probed<double>(network, inputs, probe).value;
    };
    const double slope = gradient.segment(tensor.offset, tensor.size()).dot(step);
    CHECK(testing::relative_error(slope, (moved(1) - moved(-1)) / 2, 1e-8) < 1e-5);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("every layer's output and features match its definition", T, float, double) {
  std::mt19937_64 random(1);
  for (const Case& item : layer_cases()) {
    const auto network = perturbed<T>(item, random);
    const auto inputs = testing::uniform_matrix<T>(item.rows, item.input.size(), -1, 1, random);
    for (std::size_t layer = 0; layer < item.layers.size(); ++layer) {
      INFO(std::string(item.name), ", layer ", layer);
      const auto expected = naive::forward(network, inputs, false, layer + 1);
      CHECK(testing::matrix_error(network.features(inputs, static_cast<Index>(layer)), expected) <
            testing::by_precision<T>(2e-5, 1e-13));
    }
  }
}

TEST_CASE("every layer's gradient matches finite differences") {
  std::mt19937_64 random(2);
  for (const Case& item : layer_cases()) {
    auto network = perturbed<double>(item, random);
    const auto inputs =
        testing::uniform_matrix<double>(item.rows, item.input.size(), -1, 1, random);
    const auto probe =
        testing::uniform_matrix<double>(item.rows, network.output().size(), -1, 1, random);
    const Probed<double> at_start(network, inputs, probe);
    if (std::string(item.name).find("dropout") == std::string::npos) {
      CHECK(testing::matrix_error(at_start.outputs, naive::forward(network, inputs, true)) < 1e-13);
    }
    const auto nudge =
        testing::uniform_matrix<double>(item.rows, item.input.size(), -1e-7, 1e-7, random);
    const auto nudged = [&](double sign) {
      return Probed<double>(network, inputs + sign * nudge, probe).value;
    };
    INFO(std::string(item.name));
    CHECK(testing::relative_error(at_start.input_gradient.cwiseProduct(nudge).sum(),
                                  (nudged(1) - nudged(-1)) / 2, 1e-8) < 1e-5);
    check_parameter_gradient(network, inputs, probe, random);
  }
}

TEST_CASE("an embedding looks up its rows, and sums the gradients of repeated ones") {
  std::mt19937_64 random(4);
  const nn::Network<double> network(3, {nn::embedding(4, 5)});
  const ps::RowMatrix<double> inputs{{3, 0, 3}, {1, 3, 0}};
  const auto table = network.tensor("0.weight").matrix_in(network.weights().parameters.data());
  CHECK(network.predict(inputs).row(1).segment(5, 5) == table.row(3));
  check_parameter_gradient(network, inputs, testing::uniform_matrix<double>(2, 15, -1, 1, random),
                           random);
  for (const double index : {-1.0, 4.0, 0.5})
    CHECK_ERROR(std::domain_error, "layer 0: input 1 is",
                network.predict(Eigen::RowVector3d(0, index, 0)));
}

TEST_CASE("spectral norm gives a weight of norm 1, and its gradient") {
  std::mt19937_64 random(5);
  nn::Network<double> network(6, {nn::spectral_norm(nn::dense(4, {.bias = false}))});
  const ps::RowMatrix<double> identity = ps::RowMatrix<double>::Identity(6, 6);
  nn::Backpropagation<double> backpropagate(network);
  for (int i = 0; i < 300; ++i)
    backpropagate(identity, [](const auto& /*out*/, auto& /*slopes*/) { return 0; });
  const ps::RowMatrix<double> weight = network.predict(identity);
  // The largest eigenvalue of W'W, as the 512th root of the trace of its 512th power.
  Eigen::Matrix4d power = weight.transpose().lazyProduct(weight);
  for (int i = 0; i < 9; ++i) power = (power * power).eval();
  CHECK(std::abs(std::pow(power.trace(), 1.0 / 512) - 1) < 1e-9);
  check_parameter_gradient(network, identity, testing::uniform_matrix<double>(6, 4, -1, 1, random),
                           random);
  CHECK_ERROR(std::invalid_argument, "expected a dense layer",
              nn::Network<double>(6, {nn::spectral_norm(nn::layer_norm())}));
}

TEST_CASE_TEMPLATE("activations hold far from 0", T, float, double) {
  ps::RowMatrix<T> inputs(1, 409);
  inputs << Eigen::RowVectorX<T>::LinSpaced(401, -20, 20), T(-1e30), T(-1e4), T(-100), T(-1e-20),
      T(1e-20), T(100), T(1e4), T(1e30);
  for (const nn::LayerSpec& layer : {nn::gelu(), nn::silu(), nn::tanh()}) {
    const nn::Network<T> network(inputs.cols(), {layer});
    const Probed<T> pass(network, inputs, ps::RowMatrix<T>::Ones(1, inputs.cols()));
    const ps::RowMatrix<double> expected = naive::forward(network, inputs);
    double worst = 0;
    for (Index i = 0; i < inputs.size(); ++i)
      worst = std::max(worst, testing::relative_error(pass.outputs(i), expected(i), 1));
    CHECK_MESSAGE(worst < testing::by_precision<T>(1e-6, 4e-15), layer.kind());
    CHECK(pass.input_gradient.allFinite());
  }
}

TEST_CASE("the cases above reach every convolution algorithm") {
  const auto points = [](nn::Shape in, nn::Shape out, Index kernel) {
    return nn::layers::choose_lowering<double>({in, out, kernel, 1, kernel / 2})->size().points;
  };
  CHECK(points({9, 8, 1}, {8, 8, 5}, 5) == 1);
  CHECK(points({7, 9, 32}, {6, 8, 33}, 5) == 64);
  CHECK(points({8, 7, 35}, {8, 7, 48}, 3) == 36);
  CHECK(points({2, 2, 96}, {2, 2, 96}, 3) == 16);
}

TEST_CASE("a batch split over chunks and threads gives the sum of its rows' gradients") {
  using namespace nn;
  std::mt19937_64 random(3);
  // The second has filters large enough for the threads to share each stage.
  const std::vector<Case> cases{
      {"streams",
       {12, 12, 1},
       23,
       {conv(32, 3, {.padding = 1}), conv(32, 5, {.padding = 2}), relu(), max_pool(2), dense(40)}},
      {"stages", {4, 4, 1}, 12, {conv(160, 1), conv(160, 3, {.padding = 1}), max_pool(2)}}};
  for (const Case& item : cases) {
    const auto network = perturbed<float>(item, random);
    const auto inputs = testing::uniform_matrix<float>(item.rows, item.input.size(), -1, 1, random);
    const auto probe =
        testing::uniform_matrix<float>(item.rows, network.output().size(), -1, 1, random);
    const auto whole =
        testing::with_threads(3, [&] { return Probed<float>(network, inputs, probe); });
    Eigen::VectorXf sum = Eigen::VectorXf::Zero(whole.gradient.size());
    for (Index first = 0; first < item.rows; first += 4) {
      const Index rows = std::min<Index>(4, item.rows - first);
      const auto part = testing::with_threads(1, [&] {
        return Probed<float>(network, inputs.middleRows(first, rows),
                             probe.middleRows(first, rows));
      });
      CHECK(testing::matrix_error(part.outputs, whole.outputs.middleRows(first, rows)) == 0);
      sum += part.gradient;
    }
    CHECK(testing::matrix_error(whole.gradient, sum) < 2e-5);
  }
}

TEST_CASE("dropout drops at its rate and keeps the mean") {
  const nn::Network<double> network(4000, {nn::dropout(0.25)});
  const ps::RowMatrix<double> ones = ps::RowMatrix<double>::Ones(2, 4000);
  const Probed<double> pass(network, ones, ones);
  CHECK(std::abs(static_cast<double>((pass.outputs.array() == 0).count()) / 8000 - 0.25) < 0.02);
  CHECK(pass.outputs.maxCoeff() == 1 / 0.75);
  CHECK(testing::matrix_error(network.predict(ones), ones) == 0);
  const auto sampled = [&](std::uint64_t seed) {
    ps::RowMatrix<double> outputs = ones;
    nn::Predictor<double>{network}(ones, outputs, seed);
    return outputs;
  };
  CHECK(std::abs(sampled(1).mean() - 1) < 0.03);
  CHECK(testing::matrix_error(sampled(1), sampled(1)) == 0);
  CHECK(testing::matrix_error(sampled(1), sampled(2)) > 0);
}

TEST_CASE("the named networks have their published sizes") {
  const auto count = [](nn::Shape input, const nn::Layers& layers) {
    Index total = 0;
    for (const auto& tensor : nn::layers::make_graph<float>(input, layers).tensors)
      total += tensor.is_statistic() ? 0 : tensor.size();
    return total;
  };
  CHECK(nn::Network<float>({28, 28, 1}, nn::convnet(10)).parameter_count() == 252490);
  CHECK(count({32, 32, 3}, nn::resnet18(10)) == 11173962);
  for (const auto& [depth, size] :
       {std::pair{18, 11689512}, {34, 21797672}, {50, 25557032}, {101, 44549160}, {152, 60192808}})
    CHECK(count({224, 224, 3}, nn::imagenet_resnet(depth)) == size);
  CHECK(count({32, 32, 3}, nn::vgg16(10)) == 15253578);
}

TEST_CASE("a layer that does not fit, and a bad input, are named") {
  using Network = nn::Network<float>;
  using Shape = std::invalid_argument;
  CHECK_ERROR(Shape, "layer 0: the window is 5", Network({4, 4, 1}, {nn::conv(2, 5)}));
  CHECK_ERROR(Shape, "layer 1: the window is 3",
              Network({4, 4, 1}, {nn::conv(2, 3), nn::max_pool(3)}));
  CHECK_ERROR(Shape, "layer head: the number of outputs is 0",
              Network(3, {nn::dense(0).named("head")}));
  CHECK_ERROR(Shape, "the body gives 1 x 1 x 2", Network(3, {nn::residual({nn::dense(2)})}));
  CHECK_ERROR(std::domain_error, "the rate is 1", Network(3, {nn::dropout(1)}));
  CHECK_ERROR(Shape, "at most half of the window",
              Network({4, 4, 1}, {nn::max_pool(3, {.padding = 2})}));
  CHECK_ERROR(Shape, "a divisor of the 6 channels", Network(6, {nn::layer_norm(4)}));
  const Network network(3, nn::mlp({4}, 2));
  ps::RowMatrix<float> inputs = ps::RowMatrix<float>::Zero(400, 3);
  CHECK_ERROR(Shape, "the layer is 3", network.features(inputs, 3));
  CHECK_ERROR(Shape, "inputs is 400 x 2", network.predict(inputs.leftCols(2)));
  inputs(300, 2) = std::numeric_limits<float>::infinity();
  CHECK_ERROR(std::domain_error, "row 300: input 2 is inf", network.predict(inputs));
}
