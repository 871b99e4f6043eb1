#include <possibility/models/file.hpp>

#include "answers.hpp"
#include "samples.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"

namespace {

const std::filesystem::path stored = POSSIBILITY_TEST_DIR "/reference";

/// A copy of a model file with a changed description, and a checksum that fits it.
void rewrite(const std::filesystem::path& from, const std::filesystem::path& to,
             const char* pointer, const nlohmann::json& value) {
  ps::io::SafetensorsReader old(from);
  ps::io::SafetensorsWriter file;
  file.metadata = old.metadata();
  for (const auto& [name, entry] : old.entries())
    file.add(name, entry.shape, old.read<double>(name, entry.shape));
  nlohmann::json description = nlohmann::json::parse(file.metadata["possibility.model"]);
  description[nlohmann::json::json_pointer(pointer)] = value;
  file.metadata["possibility.model"] = description.dump();
  file.add_checksum();
  file.save(to);
}

}  // namespace

TEST_CASE_FIXTURE(testing::Scratch, "models come back with the same answers") {
  namespace nn = ps::nn;
  const auto path = folder / "model.safetensors";
  const testing::Blobs data(90, 1);
  const ps::RowMatrix<double> images = testing::normal_matrix(90, 36, 2);
  const nn::Network<float> network(
      {6, 6, 1}, {nn::conv(4, 3, {.stride = 2, .padding = 1, .bias = false}).named("stem"),
                  nn::batch_norm(), nn::residual({nn::conv(4, 1), nn::relu()}), nn::max_pool(2),
                  nn::dropout(0.5), nn::dense(3)});
  const auto same_classes = [&](const ps::Classifier& model, const ps::RowMatrix<double>& x) {
    ps::save_model(path, model, "größe");
    CHECK(ps::load_model(path).notes == "größe");
    const ps::Classification before = model.predict(3 * x),
                             after = ps::load_model<ps::Classifier>(path).predict(3 * x);
    CHECK(after.probabilities == before.probabilities);
    CHECK(after.evidence == before.evidence);
    CHECK(after.plausible == before.plausible);
    CHECK((after.abstain == before.abstain).all());
  };
  same_classes(ps::Classifier(testing::small_classifier()).fit(data.x, data.labels), data.x);
  same_classes(
      ps::Classifier::calibrated(network, images, data.labels, images.topRows(5),
                                 data.labels.head(5), {.loss = ps::ClassificationLoss::dappr}),
      images);
  nn::Network<float> bare(network.input(), network.layers(), 7);
  ps::io::load_weights(path, bare);
  CHECK(bare.predict(images) == network.predict(images));
  CHECK_ERROR(ps::io::FileError, "it holds a classifier", ps::load_model<ps::Regressor>(path));

  for (const bool projected : {true, false}) {
    ps::Regressor model({.loss = ps::RegressionLoss::evidential,
                         .hidden = {4},
                         .epochs = 2,
                         .projected = projected,
                         .coverage = 0.8});
    ps::save_model(path, model.fit(data.x, images.leftCols(2)));
    ps::Regressor::Workspace before, after;
    CHECK(ps::load_model<ps::Regressor>(path).predict(3 * data.x, after).upper ==
          model.predict(3 * data.x, before).upper);
    CHECK((after.results.abstain == before.results.abstain).all());
    const std::string bytes = testing::contents(path);
    CHECK_ERROR(std::domain_error, "not UTF-8", ps::save_model(path, model, "\xff"));
    CHECK(testing::contents(path) == bytes);
  }
}

TEST_CASE("model files of version 1 give the answers that they gave when written") {
  const nlohmann::json wanted = testing::reference("models-1.json");
  const Eigen::MatrixXd rows{{2, 0}, {-1, 0.5}, {4, 4}};
  const auto c = ps::load_model<ps::Classifier>(stored / "classifier-1.safetensors").predict(rows);
  ps::Regressor::Workspace workspace;
  const auto& e =
      ps::load_model<ps::Regressor>(stored / "regressor-1.safetensors").predict(rows, workspace);
  for (Index i = 0; i < 3; ++i) {
    const std::array<double, 7> found{c.probabilities(i, 0),
                                      c.epistemic[i],
                                      c.abstain[i] ? 1.0 : 0.0,
                                      e.mean(i),
                                      e.upper(i),
                                      e.epistemic_variance(i),
                                      e.abstain[i] ? 1.0 : 0.0};
    for (std::size_t k = 0; k < found.size(); ++k)
      CHECK(testing::relative_error(found[k], wanted[i][k], 1e-3) < 1e-3);
  }
}

TEST_CASE("the models that release 0.3.0 stored give its answers") {
  const nlohmann::json models = testing::reference("0.3.0/models.json");
  CHECK(models.size() == 7);
  for (const auto& entry : models.items()) {
    CAPTURE(entry.key());
    const std::vector<double> inputs = entry.value()["inputs"];
    const ps::RowMatrix<double> rows =
        ps::RowMatrix<double>::Map(inputs.data(), 6, std::ssize(inputs) / 6);
    const testing::NamedValues wanted = entry.value()["answers"];
    const testing::NamedValues found =
        std::visit([&](const auto& model) { return testing::all_answers(model, rows); },
                   ps::load_model(stored / "0.3.0" / (entry.key() + ".safetensors")).model);
    for (const auto& answer : wanted) {
      CAPTURE(answer.first);
      const std::vector<double>& values = found.at(answer.first);
      REQUIRE(values.size() == answer.second.size());
      for (std::size_t i = 0; i < values.size(); ++i)
        CHECK(testing::relative_error(values[i], answer.second[i], 1e-3) < 1e-3);
    }
  }
}

TEST_CASE_FIXTURE(testing::Scratch, "a model file that is cut or changed anywhere is refused") {
  const std::string bytes = testing::contents(stored / "regressor-1.safetensors");
  for (std::size_t at = 0; at < bytes.size(); at += at < 4000 ? 41 : 997) {
    std::string changed = bytes;
    changed[at] ^= 4;
    CHECK_THROWS_AS(ps::load_model(write("cut", bytes.substr(0, at))), ps::io::FileError);
    CHECK_THROWS_AS(ps::load_model(write("changed", changed)), ps::io::FileError);
  }
  CHECK_ERROR(ps::io::FileError, "not a model file", ps::load_model(stored / "small.safetensors"));
}

TEST_CASE_FIXTURE(testing::Scratch, "a flipped bit in any tensor's name is refused") {
  for (const char* name : {"classifier-1.safetensors", "0.3.0/unprojected.safetensors"}) {
    const std::string bytes = testing::contents(stored / name);
    const ps::io::SafetensorsReader file(stored / name);
    for (const auto& entry : file.entries()) {
      std::string changed = bytes;
      changed[bytes.find('"' + entry.first + '"') + entry.first.size()] ^= 1;
      CHECK_THROWS_AS(ps::load_model(write("changed", changed)), ps::io::FileError);
    }
  }
}

TEST_CASE_FIXTURE(testing::Scratch, "tensors are aligned, and weights have a checksum too") {
  const auto path = folder / "model";
  const auto model = ps::load_model<ps::Classifier>(stored / "classifier-1.safetensors");
  ps::save_model(path, model);
  const ps::io::SafetensorsReader file(path);
  std::uint64_t tensor_bytes = 0;
  for (const auto& [name, entry] : file.entries()) {
    CHECK(entry.begin % (entry.type == "F64" ? 8 : 4) == 0);
    tensor_bytes += entry.end - entry.begin;
  }
  CHECK((file_size(path) - tensor_bytes) % 8 == 0);

  ps::nn::Network<float> network = model.fitted().network;
  ps::io::save_weights(path, network);
  std::string bytes = testing::contents(path);
  bytes[bytes.size() - 4] ^= 1;
  CHECK_ERROR(ps::io::FileError, "checksum",
              ps::io::load_weights(write("changed", bytes), network));
}

TEST_CASE_FIXTURE(testing::Scratch,
                  "a network with no dense layer is judged by its last features") {
  namespace nn = ps::nn;
  const nn::Network<float> network({6, 6, 1}, {nn::conv(4, 3), nn::relu(), nn::conv(5, 3),
                                               nn::relu(), nn::conv(3, 1), nn::average_pool()});
  const ps::RowMatrix<double> images = testing::normal_matrix(90, 36, 2);
  const ps::FeatureChoice choice = ps::FeatureChoice::before_head(network);
  CHECK(choice.layers == std::vector<Index>{3});
  const ps::RowMatrix<float> maps = network.features(images, 3);
  const ps::RowMatrix<float> means =
      (maps.leftCols(5) + maps.middleCols(5, 5) + maps.middleCols(10, 5) + maps.rightCols(5)) / 4;
  CHECK(testing::matrix_error(ps::FeatureReader(network, choice).all(images).second, means) < 1e-6);

  const Eigen::VectorXi labels = testing::Blobs(90, 1).labels;
  const auto model = ps::Classifier::calibrated(network, images, labels, images, labels);
  ps::save_model(folder / "model", model);
  CHECK(ps::load_model<ps::Classifier>(folder / "model").predict(images).novelty ==
        model.predict(images).novelty);
}

TEST_CASE_FIXTURE(testing::Scratch, "a description is checked before anything is built from it") {
  const auto refusal = [&](const char* pointer, const nlohmann::json& value) {
    rewrite(stored / "classifier-1.safetensors", folder / "other", pointer, value);
    return ps::load_model(folder / "other");
  };
  using Error = ps::io::FileError;
  const nlohmann::json relu{{"kind", "relu"}};
  CHECK_NOTHROW(refusal("/version", 1));
  CHECK_ERROR(Error, "version is 2; this release reads up to 1", refusal("/version", 2));
  CHECK_ERROR(Error, "\"sieve\" is unknown", refusal("/network/layers/1/kind", "sieve"));
  CHECK_ERROR(Error, "has the shape [8,2]", refusal("/network/layers/0/outputs", 16'000'000));
  CHECK_ERROR(Error, "expected at most 2^31",
              refusal("/network/input", {1 << 24, 1 << 24, 1 << 24}));
  CHECK_ERROR(Error, "padding is wider",
              refusal("/network/layers/0",
                      {{"kind", "conv"}, {"outputs", 8}, {"window", 1}, {"padding", 2040}}));
  CHECK_ERROR(
      Error, "outputs pass the limit",
      refusal("/network", {{"input", {1024, 1024, 1}}, {"layers", nlohmann::json(65, relu)}}));
  CHECK_ERROR(Error, "limit of 2000 layers",
              refusal("/network/layers", nlohmann::json(2001, relu)));
  CHECK_ERROR(Error, "novelty.centre has the shape", refusal("/features/ramps", 1 << 24));
  CHECK_ERROR(Error, "the layer is 9", refusal("/features/layers/0", 9));
  CHECK_ERROR(Error, "description is damaged", refusal("/features", 3));
}
