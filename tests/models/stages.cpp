// The public stages of fitting, and what the two models promise alike.

#include "answers.hpp"
#include "samples.hpp"
#include "support/files.hpp"

#include <set>

namespace {

/// y = 3 + x0 - x1, with noise of deviation 0.5.
struct Plane {
  ps::RowMatrix<double> x;
  Eigen::VectorXd y;

  Plane(Index rows, std::uint64_t seed)
      : x(testing::normal_matrix(rows, 2, seed)),
        y(0.5 * testing::normal_matrix(rows, 1, seed + 100) + x.col(0) - x.col(1)) {
    y.array() += 3;
  }
};

/// Fits `Model` once, and then fails to in two ways.
template <class Model, class Options, class Targets>
void check_failed_fits_change_nothing(Options options, const ps::RowMatrix<double>& x,
                                      const Targets& y) {
  bool interrupt = false;
  options.on_step = [&](const ps::nn::Progress& progress) {
    if (interrupt && progress.step == progress.steps) throw ps::nn::Diverged("interrupted");
  };
  Model model(options);
  const testing::NamedValues before = testing::all_answers(model.fit(x, y), x);
  interrupt = true;
  const ps::RowMatrix<double> other = 2 * x;
  CHECK_ERROR(ps::nn::Diverged, "interrupted", model.fit(other, y));
  CHECK(testing::all_answers(model, x) == before);

  options.learning_rate = 1e20;
  Model diverging(options);
  CHECK_ERROR(ps::nn::Diverged, "diverged in epoch 1", diverging.fit(x, y));
  CHECK_ERROR(std::logic_error, "not fitted", diverging.predict(x));
}

/// Adds `header` and all of our headers that it includes, directly or not.
void add_included(const std::string& header, std::set<std::string>& found) {
  if (!found.insert(header).second) return;
  std::istringstream text(
      testing::contents(POSSIBILITY_TEST_DIR "/../include/possibility/" + header));
  const std::string start = "#include <possibility/";
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(start))
      add_included(line.substr(start.size(), line.find('>') - start.size()), found);
  }
}

}  // namespace

TEST_CASE("a failed fit leaves either model as it was") {
  const testing::Blobs data(100, 5);
  check_failed_fits_change_nothing<ps::Classifier>(testing::small_classifier(), data.x,
                                                   data.labels);
  check_failed_fits_change_nothing<ps::Regressor>(ps::RegressorOptions{.hidden = {8}, .epochs = 3},
                                                  data.x, Plane(100, 5).y);
}

TEST_CASE("a later candidate is taken unless it is clearly worse than the best") {
  Eigen::ArrayXd next;
  ps::NetworkSelector selector([&](const ps::nn::Network<float>& /*network*/) { return next; });
  const auto candidate = [](std::uint64_t seed) {
    return ps::nn::Network<float>(1, ps::nn::mlp({}, 1), seed);
  };
  std::uint64_t offers = 0;
  const auto accepts = [&](const Eigen::ArrayXd& losses) {
    next = losses;
    return selector.offer(candidate(++offers));
  };
  const Eigen::ArrayXd scatter{{0.1, -0.1, 0.1, -0.1}};  // Its mean's standard error is 0.05.
  CHECK_ERROR(std::logic_error, "nothing is selected", selector.best());
  CHECK(accepts(Eigen::ArrayXd::Constant(4, 3)));
  CHECK(accepts(Eigen::ArrayXd::Zero(4)));
  CHECK(accepts(scatter + 0.024));
  CHECK_FALSE(accepts(scatter + 0.026));
  CHECK_FALSE(accepts(100 * scatter + 0.04));
  CHECK_FALSE(accepts(Eigen::ArrayXd::Constant(4, 0.01)));
  CHECK_FALSE(accepts(scatter / 0));
  CHECK_ERROR(std::invalid_argument, "expected 4", accepts(Eigen::ArrayXd::Zero(2)));
  CHECK(selector.best().weights().parameters == candidate(3).weights().parameters);
}

TEST_CASE("a run has as many epochs as make its budget of steps, within the bounds") {
  CHECK(ps::classifier_budget.epochs(6400, 64) == 200);
  CHECK(ps::classifier_budget.epochs(10, 64) == 300);
  CHECK(ps::regressor_budget.epochs(1'000'000, 64) == 100);
}

TEST_CASE("the stages fit a classifier with a network of one's own") {
  const testing::Blobs train(1000, 31), held(1000, 32), test(3000, 33);
  ps::nn::Network<float> network(2, {ps::nn::dense(8), ps::nn::relu(), ps::nn::dense(3)}, 1);
  ps::NetworkSelector selector = ps::classifier_selector(held.x, held.labels);
  std::vector<Eigen::VectorXf> candidates;
  const Eigen::VectorXf start = network.weights().parameters;
  ps::train_classifier(network, train.x, train.labels,
                       {.epochs = 20, .batch_size = 100, .learning_rate = 0.03},
                       [&](const ps::nn::Network<float>& candidate) {
                         candidates.push_back(candidate.weights().parameters);
                         selector.offer(candidate);
                       });
  CHECK(candidates.size() == 101);
  CHECK(candidates.front() == start);
  const auto model = ps::Classifier::from(
      ps::calibrate_classifier(selector.best(), train.x, train.labels, held.x, held.labels));
  CHECK(ps::log_loss(model.predict(test.x).probabilities, test.labels) <
        ps::log_loss(test.probabilities(), test.labels) + 0.05);
  CHECK_ERROR(std::domain_error, "labels[2] is 3",
              ps::train_classifier(network, train.x, train.labels.array() + 1));
}

TEST_CASE_FIXTURE(testing::Scratch,
                  "a trained network becomes a regressor, with its mean unchanged") {
  const Plane train(1000, 34), held(2000, 35), test(3000, 36);
  ps::nn::Network<float> network(2, ps::nn::mlp({8}, 4), 1);
  ps::train_regressor(network, train.x, train.y, {.epochs = 30, .learning_rate = 0.03});
  const auto calibrated = [&](const Eigen::VectorXd& held_y,
                              const ps::RegressorCalibrationOptions& options = {}) {
    return ps::Regressor::calibrated(network, train.x, train.y, held.x, held_y, options);
  };
  const ps::Regressor model = calibrated(held.y, {.coverage = 0.9, .false_alarm_rate = 0.1});
  const ps::Predictions p = model.predict(test.x);
  CHECK(p.mean() == network.predict(test.x).col(0).cast<double>());
  CHECK(ps::rmse(p, test.y) < 0.55);
  CHECK(std::abs(ps::interval_coverage(p, test.y, 0.9) - 0.9) < 0.03);
  CHECK(std::abs(p.abstain.cast<double>().mean() - 0.1) < 0.03);
  const ps::Predictions far = model.predict(Eigen::RowVector2d(300, 300));
  CHECK(far.abstain[0]);
  CHECK(far(0).epistemic_variance() > 100 * p.epistemic_variance().mean());
  ps::save_model(folder / "model", model);
  CHECK(testing::all_answers(ps::load_model<ps::Regressor>(folder / "model"), test.x) ==
        testing::all_answers(model, test.x));

  // Where new rows are noisier than the training rows, the intervals follow the new ones.
  const Eigen::VectorXd noisier_held = held.y + testing::normal_matrix(2000, 1, 37),
                        noisier_test = test.y + testing::normal_matrix(3000, 1, 38);
  CHECK(std::abs(ps::interval_coverage(calibrated(noisier_held).predict(test.x), noisier_test) -
                 0.95) < 0.02);
  CHECK_FALSE(calibrated(held.y, {.projected = false}).predict(100 * test.x).abstain.any());
  CHECK_FALSE(
      ps::Regressor::calibrated(network, train.x, train.y, held.x.topRows(0), held.y.head(0))
          .predict(100 * test.x)
          .abstain.any());

  CHECK_ERROR(std::invalid_argument, "4 outputs; expected 2 for each of 1",
              calibrated(held.y, {.loss = ps::RegressionLoss::gaussian}));
  CHECK_ERROR(std::invalid_argument, "held_targets is 5 x 1", calibrated(held.y.head(5)));
  CHECK_ERROR(std::domain_error, "held_targets[0] is", calibrated(held.y / 0));
  CHECK_ERROR(std::domain_error, "tempering is 2", calibrated(held.y, {.tempering = 2}));
  CHECK_ERROR(std::domain_error, "coverage is 95", calibrated(held.y, {.coverage = 95}));
}

TEST_CASE("the serving headers include nothing that fits a model") {
  std::set<std::string> classifier, either;
  add_included("models/serving/load_classifier.hpp", classifier);
  add_included("models/serving/load.hpp", either);
  add_included("table/serving.hpp", either);
  CHECK(classifier.contains("nn/network.hpp"));
  CHECK_FALSE(classifier.contains("prediction.hpp"));  // It needs Boost.Math.
  for (const std::string& header : either) {
    CAPTURE(header);
    CHECK(header != "nn/trainer.hpp");
    CHECK(header != "projected/whitening.hpp");
    if (header.starts_with("loss/"))
      CHECK((header == "loss/predictions.hpp" || header == "loss/heads.hpp"));
  }
}
