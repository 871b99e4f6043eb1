#include <possibility/io/weights.hpp>

#include "support/files.hpp"
#include "support/reference.hpp"
#include "support/testing.hpp"

namespace {

/// The formula of tests/reference/make_resnets.py.
std::vector<float> formula_values(std::uint64_t seed, Index count, double centre, double spread) {
  std::vector<float> values(count);
  for (Index i = 0; i < count; ++i)
    values[i] = static_cast<float>(
        centre + spread * (static_cast<double>(ps::nn::derive_seed(seed, i) >> 40) / 0x1p23 - 1));
  return values;
}

}  // namespace

TEST_CASE_FIXTURE(testing::Scratch,
                  "torchvision's ResNets load under their own names, and give its outputs") {
  const nlohmann::json models = testing::reference("resnets.json");
  for (const int depth : {18, 50}) {
    CAPTURE(depth);
    const nlohmann::json& model = models.at(std::to_string(depth));
    ps::io::SafetensorsWriter file;
    std::uint64_t seed = 0;
    for (const nlohmann::json& tensor : model["tensors"]) {
      const std::vector<Index> shape = tensor[1];
      const Index count =
          std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
      file.add(tensor[0], shape, formula_values(++seed, count, tensor[2], tensor[3]));
    }
    file.save(folder / "weights");
    ps::nn::Network<float> network({70, 61, 3}, ps::nn::imagenet_resnet(depth, 10));
    ps::io::load_weights(folder / "weights", network);
    const Index size = network.input().size();
    const std::vector<float> pixels = formula_values(0, 2 * size, 0, 1);
    const auto expected = Eigen::MatrixXd::NullaryExpr(
        2, 10, [&](Index i, Index k) { return model["outputs"][i][k].get<double>(); });
    const double error = testing::matrix_error(
        network.predict(ps::RowMatrix<float>::Map(pixels.data(), 2, size)), expected);
    MESSAGE("error ", error);
    CHECK(error < 2e-5);
  }
}
