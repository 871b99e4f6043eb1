// Saves small models of each task and loss, and their answers, in the current folder. Built against
// a release, it makes the files that every later release must open.

#include "../models/answers.hpp"

namespace ps = possibility;

int main() {
  namespace nn = ps::nn;
  using Matrix = ps::RowMatrix<double>;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const auto draw = [&](ps::Index rows, ps::Index cols) -> Matrix {
    return Matrix::NullaryExpr(rows, cols, [&] { return normal(random); });
  };
  nlohmann::json answers;
  const auto keep = [&](const std::string& name, const auto& model, const Matrix& seen) {
    Matrix rows = seen.topRows(6);
    rows.bottomRows(3).array().colwise() *= Eigen::Array3d(2, 4, 30);
    ps::save_model(name + ".safetensors", model);
    answers[name] = {{"inputs", testing::row_by_row(rows)},
                     {"answers", testing::all_answers(model, rows)}};
  };

  const Matrix x = draw(400, 3), noise = 0.3 * draw(400, 2);
  const Eigen::VectorXi labels = (x.col(0) + noise.col(0)).array().abs().min(2).cast<int>();
  const Matrix y = x.leftCols(2).array().square() + noise.array();
  for (const auto& [name, loss] :
       {std::pair("cross-entropy", ps::ClassificationLoss::cross_entropy),
        std::pair("dappr", ps::ClassificationLoss::dappr)}) {
    ps::Classifier model({.loss = loss, .hidden = {8, 6}, .epochs = 60, .learning_rate = 0.03});
    keep(name, model.fit(x, labels), x);
  }
  const auto regressor = [](ps::RegressionLoss loss, bool projected) {
    return ps::Regressor({.loss = loss, .hidden = {12}, .epochs = 60, .projected = projected});
  };
  keep("possibilistic", regressor(ps::RegressionLoss::possibilistic, true).fit(x, y), x);
  keep("evidential", regressor(ps::RegressionLoss::evidential, true).fit(x, y.col(0)), x);
  keep("gaussian", regressor(ps::RegressionLoss::gaussian, true).fit(x, y.array().round()), x);
  keep("unprojected", regressor(ps::RegressionLoss::possibilistic, false).fit(x, y), x);

  const Matrix images = draw(400, 64).colwise() + labels.cast<double>();
  nn::Network<float> network(
      {8, 8, 1},
      {nn::conv(4, 3, {.padding = 1, .bias = false}).named("stem"), nn::batch_norm(), nn::relu(),
       nn::max_pool(2),
       nn::residual({nn::conv(5, 3, {.stride = 2, .padding = 1})}, {nn::conv(5, 1, {.stride = 2})}),
       nn::relu(), nn::average_pool(), nn::flatten(), nn::dropout(0.1), nn::dense(3)});
  nn::Trainer(network, {.optimiser = nn::Adam{.learning_rate = 0.02}})
      .fit(images.topRows(300), labels.head(300), [](const auto& z, const auto& c, auto& gradient) {
        return ps::cross_entropy_loss(z, c, gradient);
      });
  keep("convnet",
       ps::Classifier::calibrated(network, images.topRows(300), labels.head(300),
                                  images.bottomRows(100), labels.tail(100)),
       images);
  ps::io::write_file("models.json", answers.dump() + '\n');
}
