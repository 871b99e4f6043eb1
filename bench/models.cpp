// What projected evidence and calibration add to a network's own prediction. An item is a row.

#include <possibility/models/classifier.hpp>
#include <possibility/models/regressor.hpp>

#include "support.hpp"

namespace bench {
namespace {

using Floats = ps::RowMatrix<float>;

/// Times the model that `make` returns, and then its bare network.
template <class Make>
void add_pair(const std::string& name, int threads, Index rows, const Make& make) {
  using Model = std::invoke_result_t<Make>;
  const std::string prefix = "models/" + name + '_' + std::to_string(rows);
  const auto inputs = [rows](const Model& model) {
    return normal<Floats>(rows, model.fitted().network.input().size());
  };
  add(prefix + "/projected", threads, rows, [=] {
    const Model model = make();
    return [model, x = inputs(model), workspace = typename Model::Workspace()]() mutable {
      model.predict(x, workspace);
    };
  });
  add(prefix + "/network", threads, rows, [=] {
    const Model model = make();
    const ps::nn::Network<float>& network = model.fitted().network;
    return [model, x = inputs(model), predict = ps::nn::Predictor(network),
            outputs = Floats(rows, network.output().size())]() mutable { predict(x, outputs); };
  });
}

const bool registered = [] {
  const auto convnet = [] {
    const auto x = normal<Floats>(100, 784);
    static const auto model = ps::Classifier::calibrated({{28, 28, 1}, ps::nn::convnet(10)}, x,
                                                         labels(100, 10), x, labels(100, 10));
    return model;
  };
  const auto classifier = [] {
    return ps::Classifier({.epochs = 1}).fit(normal<Floats>(2000, 10), labels(2000, 3));
  };
  const auto regressor = [] {
    const auto x = normal<Floats>(2000, 10);
    return ps::Regressor({.epochs = 1}).fit(x, x.col(0));
  };
  for (const Index rows : {1, 256}) {
    for (const int threads : {1, 2}) add_pair("convnet", threads, rows, convnet);
    add_pair("classifier", 1, rows, classifier);
    add_pair("regressor", 1, rows, regressor);
  }
  add("models/moments_576", 1, 4096, [] {
    return [moments = ps::FeatureMoments(576, 10, ps::FeatureSpace::polar),
            x = normal<Floats>(4096, 576),
            given = labels(4096, 10)]() mutable { moments.add(x, given); };
  });
  return true;
}();

}  // namespace
}  // namespace bench
