// The models' batch paths against the calculus, applied to one row at a time.

#include <possibility/cut.hpp>
#include <possibility/loss/scores.hpp>

#include "samples.hpp"

namespace {

/// Rows from the middle of standard normal data to far outside it; more than one slice of them.
ps::RowMatrix<double> receding_rows(Index cols) {
  const Eigen::VectorXd lengths = Eigen::VectorXd::LinSpaced(300, 0.5, 4);
  return lengths.asDiagonal() * testing::normal_matrix(300, cols, 21);
}

/// Calibrated on a random network, whose last layer is scaled up so that it tells classes apart.
ps::Classifier random_classifier(Index classes, ps::ClassificationLoss loss) {
  ps::nn::Network<float> network(4, ps::nn::mlp({12}, classes), 3);
  ps::nn::Weights<float> weights = network.weights();
  weights.parameters *= 3;
  network.set_weights(weights);
  const ps::RowMatrix<double> x = testing::normal_matrix(400, 4, 22);
  const Eigen::VectorXi labels =
      ps::softmax_scores(network.predict(x + 0.3 * testing::normal_matrix(400, 4, 23))).predicted;
  return ps::Classifier::calibrated(
      network, x.topRows(200), labels.head(200), x.bottomRows(200), labels.tail(200),
      {.loss = loss, .space = ps::FeatureSpace::plain, .scale_classes = true});
}

}  // namespace

TEST_CASE("a classifier's answers are those of its head, tempered by the calculus") {
  using Dirichlet = ps::Dirichlet<double>;
  const ps::RowMatrix<double> x = receding_rows(4);
  for (const auto loss : {ps::ClassificationLoss::cross_entropy, ps::ClassificationLoss::dappr}) {
    for (const Index classes : {3, 37}) {
      const bool dappr = loss == ps::ClassificationLoss::dappr;
      const ps::Classifier classifier = random_classifier(classes, loss);
      const ps::FittedClassifier& model = classifier.fitted();
      const ps::ProjectedClasses& projected = model.projected;
      const ps::Classification c = classifier.predict(x);
      const ps::RowMatrix<float> logits = model.network.predict(x);
      const ps::RowMatrix<double> alpha = ps::dappr_scores(logits).alpha.cast<double>();
      ps::RowMatrix<double> logs = logits.cast<double>();
      if (dappr) logs = alpha.array().log();
      logs /= model.temperature;
      const ps::Scores<double> scores = ps::softmax_scores(logs);
      CHECK(c.predicted == ps::softmax_scores(logits).predicted);
      const auto k = static_cast<double>(classes);
      const Dirichlet unknown_row(Eigen::VectorXd::Constant(classes, 1 / k));
      double worst = 0;
      Index partly_tempered = 0, wrong_sets = 0;
      for (Index i = 0; i < x.rows(); ++i) {
        const double d = c.novelty[i];
        const Dirichlet counts(model.rows * scores.probabilities.row(i).transpose());
        const Dirichlet head =
            dappr ? Dirichlet::from_density(alpha.row(i).transpose())
                  : ps::temper(counts, 1 / (1 + d / (projected.onset + projected.decay)));
        const Dirichlet f = projected.temper(head, d);
        const Eigen::VectorXd p =
            ps::product(projected.temper(counts, d), unknown_row).function.mode();
        const Eigen::VectorXd evidence = c.possibility_function(i).alpha();
        worst = std::max({worst,
                          testing::matrix_error(model.head(logits.row(i), d).alpha(), head.alpha()),
                          (evidence - f.alpha()).norm() / std::max(f.total(), 1e-30),
                          testing::matrix_error(c.probabilities.row(i).transpose(), p),
                          testing::relative_error(c.aleatoric[i], 1 - p.maxCoeff()),
                          testing::relative_error(c.epistemic[i], k / (k + f.total()))});
        partly_tempered += projected.weight(d) > 0.01 && projected.weight(d) < 0.99 ? 1 : 0;

        const double level = std::clamp(model.sets.least_probability / p.maxCoeff(), 0.0, 1.0);
        std::vector<Index> plausible;
        for (Index j = 0; j < classes; ++j) {
          if (c.plausible(i, j)) plausible.push_back(j);
        }
        const ps::Finite<double> relative(Eigen::VectorXd(p / p.maxCoeff()));
        wrong_sets += plausible == ps::cut(relative, d > model.abstain_above ? 0 : level) ? 0 : 1;
      }
      CHECK(worst < 2e-5);
      CHECK(wrong_sets == 0);
      CHECK(partly_tempered > 20);
      CHECK((!c.abstain).count() > 20);
    }
  }
}

TEST_CASE("a logit of -inf means no evidence, and other logits that are not finite are refused") {
  constexpr float endless = std::numeric_limits<float>::infinity();
  for (const auto loss : {ps::ClassificationLoss::cross_entropy, ps::ClassificationLoss::dappr}) {
    const ps::FittedClassifier model = random_classifier(3, loss).fitted();
    const auto head = [&](float a, float b, float c) {
      return model.head(Eigen::Vector3f(a, b, c), 0);
    };
    CHECK(head(-endless, 2, -endless).mode() == Eigen::Vector3d(0, 1, 0));
    CHECK_ERROR(std::domain_error, "class 1 is inf", head(0, endless, 0));
    CHECK_ERROR(std::domain_error, "class 2 is nan", head(0, 0, std::nanf("")));
    CHECK_ERROR(std::invalid_argument, "expected 3", model.head(Eigen::Vector2f(0, 0), 0));
    if (loss == ps::ClassificationLoss::dappr) {
      CHECK(head(-endless, -endless, -endless).is_ignorant());
    } else {
      CHECK_ERROR(std::domain_error, "every logit is -inf", head(-endless, -endless, -endless));
    }
  }
}

TEST_CASE("a regressor's answers are those of its head, tempered by the calculus") {
  const ps::RowMatrix<double> x = testing::normal_matrix(200, 4, 24), at = receding_rows(4);
  const ps::RowMatrix<double> y = testing::normal_matrix(200, 2, 25);
  for (const auto loss : {ps::RegressionLoss::possibilistic, ps::RegressionLoss::evidential,
                          ps::RegressionLoss::gaussian}) {
    const ps::nn::Network<float> network(4, ps::nn::mlp({12}, 2 * ps::outputs_per_target(loss)), 4);
    ps::FittedRegressor model =
        ps::calibrate_regressor(network, x.topRows(100), y.topRows(100), x.bottomRows(100),
                                y.bottomRows(100), {.loss = loss, .tempering = 0.5});
    model.widening = {{}, {}};
    const ps::ProjectedMean& projected = model.projected.value();
    const ps::Predictions answers = ps::Regressor::from(model).predict(at);
    const ps::RowMatrix<float> outputs = network.predict(at);
    const ps::Predictions heads =
        loss == ps::RegressionLoss::possibilistic ? ps::possibilistic_predictions(outputs)
        : loss == ps::RegressionLoss::evidential  ? ps::evidential_predictions(outputs)
                                                  : ps::gaussian_predictions(outputs);
    double worst = 0;
    const auto compare = [&](const ps::NormalInverseGamma<double>& f,
                             const ps::NormalInverseGamma<double>& g) {
      worst = std::max({worst, testing::relative_error(f.gamma(), g.gamma()),
                        testing::relative_error(f.nu(), g.nu()),
                        testing::relative_error(f.alpha(), g.alpha()),
                        testing::relative_error(f.beta(), g.beta())});
    };
    for (Index i = 0; i < at.rows(); ++i) {
      for (Index k = 0; k < 2; ++k) {
        const double d = answers.novelty[i];
        const auto head = ps::temper(heads(i, k).possibility_function(), 0.5);
        const ps::NormalInverseGamma<double>& found = answers(i, k).possibility_function();
        const double own = 2 * heads(i, k).epistemic_variance();
        const double added = projected.variance_per_novelty * std::max(0.0, d - projected.onset);
        compare(found, ps::temper_mean(head, own / (own + added)));
        compare(found, projected.temper(heads(i, k).tempered(0.5), d).possibility_function());
        // The evidential reading's noise variance is not the function's mode.
        if (loss != ps::RegressionLoss::evidential) compare(found, projected.temper(head, d));
        worst = std::max(worst,
                         testing::relative_error(answers(i, k).epistemic_variance(), own + added));
      }
    }
    CHECK(worst < 1e-12);
    CHECK((answers.novelty.array() > projected.onset).count() > 20);
    CHECK_ERROR(std::domain_error, "the target is 2", model.head(outputs, 0, 2));
  }
}
