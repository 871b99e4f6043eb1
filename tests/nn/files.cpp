// io/weights.hpp and io/checkpoint.hpp. They are tested here, where the layers are compiled anyway.

#include <possibility/io/checkpoint.hpp>
#include <possibility/loss/dappr.hpp>

#include "support/files.hpp"
#include "support/small_network.hpp"
#include "support/testing.hpp"

namespace nn = possibility::nn;
namespace io = possibility::io;

namespace {

const std::filesystem::path reference_folder = POSSIBILITY_TEST_DIR "/reference";
using testing::small_input;
using testing::small_layers;

/// The relative errors of the outputs, and the worst of the gradients in the parameters and the
/// input.
template <class T>
std::array<double, 2> errors_against_pytorch(const std::filesystem::path& stem, nn::Shape input,
                                             nn::Layers layers) {
  for (nn::LayerSpec& layer : layers) {
    if (layer.as<nn::Dropout>() != nullptr) layer = nn::dropout(0);
  }
  nn::Network<T> network(input, layers);
  io::load_weights(stem.string() + ".safetensors", network);
  io::SafetensorsReader file(stem.string() + ".case.safetensors");
  const auto matrix = [&](const char* name, Index cols) -> ps::RowMatrix<T> {
    return ps::RowMatrix<T>::Map(file.read<T>(name, {8, cols}).data(), 8, cols);
  };
  const Index classes = network.output().size();
  const ps::RowMatrix<T> inputs = matrix("inputs", input.size());
  const auto probe = [&](const char* name) {
    return [&, name](const auto& outputs, auto& gradient) {
      gradient = matrix("probe", classes);
      return testing::matrix_error(outputs, matrix(name, classes));
    };
  };
  nn::Backpropagation<T> training(network, {.input_gradient = true});
  auto predicting = nn::Backpropagation<T>::to_input(network);
  const double outputs =
      std::max({training(inputs, probe("trained")), predicting(inputs, probe("predicted")),
                testing::matrix_error(network.predict(inputs), matrix("predicted", classes))});
  const ps::Vector<T> expected = io::read_tensors(file, "gradient.", network, false).parameters;
  return {outputs,
          std::max({static_cast<double>((training.gradient() - expected).norm() / expected.norm()),
                    testing::matrix_error(training.input_gradient(),
                                          matrix("trained_input_gradient", input.size())),
                    testing::matrix_error(predicting.input_gradient(),
                                          matrix("predicted_input_gradient", input.size()))})};
}

/// The networks of tests/reference/make_networks.py.
nn::Layers smooth_layers() {
  using namespace nn;
  return {conv(19, 3),
          gelu(),
          max_pool(3, {.stride = 2, .padding = 1}),
          spectral_norm(conv(3, 2)),
          batch_norm(),
          silu(),
          average_pool(3, {.stride = 2, .padding = 1}),
          flatten(),
          spectral_norm(dense(21)),
          nn::tanh(),
          layer_norm(),
          leaky_relu(0.2),
          dense(3)};
}

nn::Layers token_layers() {
  return {nn::embedding(7, 6), nn::layer_norm(6), nn::flatten(), nn::dense(3)};
}

/// What tests/reference/checkpoint-2.safetensors adds to the options of version 1.
nn::TrainOptions with_averaging(nn::TrainOptions options) {
  options.averaging = nn::Averaging{.from = 0.25};
  options.tensors = [](const nn::TensorInfo& tensor) -> nn::TensorOptions {
    return {.frozen = tensor.name == "0.bias", .weight_decay = tensor.shape.size() > 1 ? 0.1 : 0};
  };
  return options;
}

struct SmallRun : testing::Scratch {
  std::mt19937_64 random{1};
  ps::RowMatrix<float> inputs =
      testing::uniform_matrix<float>(10, small_input.size(), 0, 1, random);
  Eigen::VectorXi labels = testing::random_labels(10, 3, random);
  nn::Layers layers = testing::checkpoint_layers();
  nn::TrainOptions options = testing::checkpoint_options;
  nn::Network<float> network{small_input, layers};

  /// The second epoch validates best.
  void fit(nn::Trainer<float>& trainer, std::size_t pause_after = 0) const {
    const auto done = [&] { return trainer.state().history.size(); };
    trainer.fit(inputs, labels,
                [](const auto& z, const auto& y, auto& g) { return ps::dappr_loss(z, y, g); },
                {.validate = [&](const auto&) { return done() == 1 ? 0.0 : 1.0; },
                 .on_epoch = [&](const auto&) { return done() != pause_after; }});
  }
};

}  // namespace

TEST_CASE_TEMPLATE("outputs and gradients match PyTorch's, from its own file", T, float, double) {
  const auto check = [](const std::string& name, nn::Shape input, const nn::Layers& layers) {
    CAPTURE(name);
    for (const double error : errors_against_pytorch<T>(reference_folder / name, input, layers))
      CHECK(error < testing::by_precision<T>(1e-5, 1e-13));
  };
  check("small", small_input, small_layers());
  check("smooth", {14, 8, 2}, smooth_layers());
  check("tokens", 4, token_layers());
}

TEST_CASE("every layer is read back from its stored form") {
  nn::Layers layers = smooth_layers();
  layers += {nn::residual({nn::dense(3, {.bias = false}).named("x"), nn::relu()}, {}, {.body = ""}),
             nn::dropout(0.25), nn::parameter(2, 3), nn::embedding(5, 2)};
  const nn::Network<float> network({14, 8, 2}, layers);
  const nlohmann::json stored = io::architecture_of(network);
  const io::Architecture read = io::Architecture::from(stored);
  const nn::Network<float> again(read.input, read.layers);
  CHECK(io::architecture_of(again) == stored);
  for (const nn::TensorInfo& tensor : network.tensors())
    CHECK(again.tensor(tensor.name).shape == tensor.shape);
  CHECK(read.layers[2].as<nn::MaxPool>()->options.stride == 2);
  CHECK(read.layers[11].as<nn::LeakyRelu>()->negative_slope == 0.2);
  CHECK(read.layers[14].as<nn::Dropout>()->rate == 0.25);
  nlohmann::json unknown = stored;
  unknown["layers"][1]["kind"] = "mish";
  CHECK_ERROR(std::domain_error, "the layer \"mish\" is unknown", io::Architecture::from(unknown));
}

TEST_CASE("whole networks match PyTorch's" *
          doctest::skip(std::getenv("POSSIBILITY_PYTORCH_CASES") == nullptr)) {
  const std::filesystem::path folder = std::getenv("POSSIBILITY_PYTORCH_CASES");
  const auto check = [&](const std::string& name, nn::Shape input, const nn::Layers& layers) {
    const auto wide = errors_against_pytorch<double>(folder / name, input, layers);
    const auto single = errors_against_pytorch<float>(folder / name, input, layers);
    MESSAGE(name, ": outputs and gradient in double ", wide[0], ", ", wide[1], "; in float ",
            single[0], ", ", single[1]);
    CHECK(std::max(wide[0], wide[1]) < 1e-11);
    CHECK(single[0] < 1e-4);  // In float, a ReLU near 0 may switch, so the gradient has no bound.
  };
  check("convnet", {28, 28, 1}, nn::convnet(10));
  check("vgg16", {32, 32, 3}, nn::vgg16(10));
  check("resnet18", {32, 32, 3}, nn::resnet18(10));
}

TEST_CASE_FIXTURE(SmallRun,
                  "weights come back whole, and a file for another network changes nothing") {
  io::save_weights(folder / "weights", network);
  nn::Network<float> other(small_input, layers, 9);
  io::load_weights(folder / "weights", other);
  CHECK(testing::matrix_error(other.weights().parameters, network.weights().parameters) == 0);

  const auto load_into = [&](const nn::Layers& changed) {
    nn::Network<float> target(small_input, changed, 9);
    const Eigen::VectorXf before = target.weights().parameters;
    const std::string message =
        testing::message_of<io::FileError>([&] { io::load_weights(folder / "weights", target); });
    CHECK(testing::matrix_error(target.weights().parameters, before) == 0);
    return message.substr(message.find(": ") + 2);
  };
  layers.back() = nn::dense(4);
  CHECK(load_into(layers) == "8.weight has the shape [3,10]; expected [4,10]");
  layers.back() = nn::dense(3).named("head");
  CHECK(load_into(layers) == "it has no tensor head.weight");
  layers.pop_back();
  CHECK(load_into(layers) == "the network has no place for its tensor 8.bias");

  nn::Weights<float> spoiled = network.weights();
  spoiled.statistics[0] = std::numeric_limits<float>::quiet_NaN();
  other.set_weights(spoiled);
  CHECK_ERROR(std::domain_error, "not finite", io::save_weights(folder / "weights", other));

  std::string bytes = testing::contents(folder / "weights");
  bytes.replace(bytes.find("version\":\"1"), 11, "version\":\"2");
  CHECK_ERROR(io::FileError, "format version is 2",
              io::load_weights(write("newer", bytes), network));
}

TEST_CASE_FIXTURE(SmallRun, "a saved run resumes to the same bits") {
  for (const nn::Optimiser optimiser :
       {nn::Optimiser(nn::Adam{}), nn::Optimiser(nn::Sgd{.momentum = 0.9})}) {
    options.optimiser = optimiser;
    if (std::holds_alternative<nn::Sgd>(optimiser)) options = with_averaging(options);
    nn::Network<float> straight = network, paused = network, resumed(small_input, layers, 9);
    nn::Trainer whole(straight, options), first(paused, options), second(resumed, options);
    fit(whole);
    fit(first, 3);
    io::save_checkpoint(folder / "run", first, "data A");
    CHECK_ERROR(io::FileError, "made with context = \"data A\"",
                io::load_checkpoint(folder / "run", second, "data B"));
    io::load_checkpoint(folder / "run", second, "data A");
    fit(second);
    CHECK(second.state().best_epoch == 1);
    CHECK(second.averaged().weights().parameters == whole.averaged().weights().parameters);
    CHECK(second.state().history.back().loss == whole.state().history.back().loss);
    CHECK(testing::matrix_error(second.state().optimiser.first, whole.state().optimiser.first) ==
          0);
    CHECK(testing::matrix_error(resumed.weights().parameters, straight.weights().parameters) == 0);
    CHECK(testing::matrix_error(resumed.weights().statistics, straight.weights().statistics) == 0);
  }
  options.batch_size = 5;
  nn::Trainer other(network, options);
  CHECK_ERROR(io::FileError, "batch_size = 4, and this run has 5",
              io::load_checkpoint(folder / "run", other, "data A"));
}

TEST_CASE_FIXTURE(SmallRun, "a checkpoint of each format version opens whole") {
  for (const int version : {1, 2}) {
    const auto path = reference_folder / ("checkpoint-" + std::to_string(version) + ".safetensors");
    nn::Trainer trainer(network, version == 1 ? options : with_averaging(options));
    io::load_checkpoint(path, trainer);
    CHECK(trainer.state().optimiser.steps == 9);
    CHECK(trainer.state().best_epoch == 1);
    CHECK(trainer.state().average.count == (version == 1 ? 0 : 6));
    // Saved again, it holds the same tensors.
    io::save_checkpoint(folder / "again", trainer);
    io::SafetensorsReader before(path), after(folder / "again");
    for (const auto& [name, entry] : before.entries()) {
      CHECK(before.read<double>(name, entry.shape) == after.read<double>(name, entry.shape));
    }
    io::load_weights(path, network);

    nn::Layers changed = layers;
    changed[7] = nn::dropout(0.5);
    nn::Network<float> other(small_input, changed);
    nn::Trainer refusing(other, trainer.options());
    CHECK_ERROR(io::FileError, "it was made with layers =", io::load_checkpoint(path, refusing));
  }
}
