#include "samples.hpp"

#include <thread>

using testing::Blobs;
using testing::small_classifier;

TEST_CASE("the classifier comes close to Bayes' rule, and keeps its promises") {
  const Blobs train(3000, 1), test(3000, 2);
  for (const auto loss : {ps::ClassificationLoss::cross_entropy, ps::ClassificationLoss::dappr}) {
    ps::ClassifierOptions options = small_classifier();
    options.loss = loss;
    options.validation_fraction = 0.5;
    const ps::Classification c = ps::Classifier(options).fit(train.x, train.labels).predict(test.x);
    CHECK(ps::log_loss(c.probabilities, test.labels) <
          ps::log_loss(test.probabilities(), test.labels) + 0.05);
    CHECK(ps::calibration_error(c.probabilities, test.labels) < 0.03);
    double covered = 0, worst = 0;
    for (Index i = 0; i < 3000; ++i) {
      covered += c.plausible(i, test.labels[i]);
      worst = std::max<double>(
          {worst, c.probabilities.row(i).maxCoeff() - c.probabilities(i, c.predicted[i]),
           std::abs(1 - c.aleatoric[i] - c.probabilities(i, c.predicted[i]))});
    }
    CHECK(worst < 1e-6);
    CHECK(std::abs(covered / 3000 - 0.95) < 0.02);
    CHECK(std::abs(c.abstain.cast<double>().mean() - 0.05) < 0.02);
  }
}

TEST_CASE("far from its data the classifier knows nothing, and says so") {
  const Blobs train(1500, 3);
  ps::Classifier model(small_classifier());
  const Eigen::MatrixXd rows{{2, 0}, {30, 0}, {1e6, 0}, {-1e300, 1e300}};
  const ps::Classification c = model.fit(train.x, train.labels).predict(rows);
  CHECK((c.abstain == Eigen::Array4<bool>(false, true, true, true)).all());
  CHECK(c.predicted.head(3).isZero());
  CHECK(c.plausible(0, 0));
  CHECK(c.plausible.bottomRows(3).all());
  CHECK(c.probabilities(0, 0) > 0.9);
  CHECK(c.possibility_function(0).total() > 3);
  CHECK(c.possibility_function(2).is_ignorant());
  CHECK(c.epistemic.tail(3).minCoeff() > 0.999);
  CHECK(c.probabilities.bottomRows(3).isConstant(1.0F / 3));
  CHECK(std::is_sorted(c.novelty.begin(), c.novelty.end(), std::less_equal<>()));
}

TEST_CASE("a class of one row is trained on, and a label that is skipped is never predicted") {
  Blobs train(60, 4);
  train.x.row(0) << 40, 40;
  train.labels[0] = 4;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    ps::Classifier model({.hidden = {8},
                          .epochs = 100,
                          .learning_rate = 0.03,
                          .validation_fraction = 0.5,
                          .seed = seed});
    const ps::Classification c = model.fit(train.x, train.labels).predict(train.x);
    CHECK(c.probabilities.cols() == 5);
    CHECK_FALSE(c.abstain[0]);
    CHECK((c.predicted.array() != 3).all());
  }
}

TEST_CASE("a trained network is wrapped with its predictions unchanged") {
  const ps::nn::Network<float> network({8, 8, 1}, ps::nn::convnet(3, 8), 2);
  const ps::RowMatrix<double> x = testing::normal_matrix(300, 64, 5);
  const Eigen::VectorXi own = ps::softmax_scores(network.predict(x)).predicted;
  const auto model = ps::Classifier::calibrated(network, x.topRows(200), own.head(200),
                                                x.bottomRows(100), own.tail(100));
  CHECK(model.predict(x).predicted == own);
  CHECK(model.predict(x.bottomRows(100)).abstain.count() ==
        4);  // The 96th of 100 is the threshold.
  CHECK(model.predict(1000 * x).abstain.all());
}

TEST_CASE(
    "a warm workspace allocates nothing, follows a new fit, and gives each thread its answer") {
  const Blobs train(300, 6);
  ps::Classifier classifier(small_classifier());
  ps::Regressor regressor({.hidden = {8}, .epochs = 2});
  ps::Classifier::Workspace classes;
  ps::Regressor::Workspace numbers;
  const auto both = [&](Index rows) {
    classifier.predict(train.x.topRows(rows), classes);
    regressor.predict(train.x.topRows(rows), numbers);
  };
  for (const Index rows : {100, 300}) {
    classifier.fit(train.x.topRows(rows), train.labels.head(rows));
    regressor.fit(train.x.topRows(rows), train.x.col(0).head(rows));
    both(300);
  }
  CHECK(testing::allocations_in([&] {
          for (const Index rows : {1, 0, 300, 7}) both(rows);
        }) == 0);
  const ps::Classification wanted = classifier.predict(train.x);
  CHECK(testing::matrix_error(classes.results.probabilities, wanted.probabilities.topRows(7)) <
        1e-6);
  CHECK(numbers.results.upper(6, 0) ==
        doctest::Approx(regressor.predict(train.x)(6).interval().upper));
  std::array<ps::Classification, 3> answers;
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (auto& answer : answers)
      threads.emplace_back([&, out = &answer] { *out = classifier.predict(train.x); });
  }
  for (const auto& answer : answers) CHECK(answer.novelty == wanted.novelty);
}

TEST_CASE("the classifier refuses bad data and options, and is then unchanged") {
  Blobs train(30, 7);
  ps::Classifier model(small_classifier());
  CHECK_ERROR(std::logic_error, "not fitted", model.predict(train.x));
  const ps::Classification before = model.fit(train.x, train.labels).predict(train.x);
  CHECK_ERROR(std::domain_error, "labels[0] is -1", model.fit(train.x, train.labels.array() - 1));
  CHECK_ERROR(std::domain_error, "every label is 0", model.fit(train.x, 0 * train.labels));
  CHECK_ERROR(std::domain_error, "no two rows share",
              model.fit(train.x.topRows(3), train.labels.head(3)));
  CHECK_ERROR(std::domain_error, "coverage is 95",
              ps::Classifier({.coverage = 95}).fit(train.x, train.labels));
  CHECK_ERROR(std::invalid_argument, "expected 30 x 2", model.predict(train.x.col(0)));
  CHECK(model.predict(train.x).probabilities == before.probabilities);
  train.x(3, 1) = testing::not_a_number;
  CHECK_ERROR(std::domain_error, "inputs[3, 1] is nan", model.predict(train.x));
}

TEST_CASE("neither a rare, wide class nor a tiny table makes ordinary rows look unfamiliar") {
  const auto draw = [](Index rows, Index one_in, double width, std::uint64_t seed) {
    Blobs data(rows, seed);
    data.x = testing::normal_matrix(rows, 2, seed);
    for (Index i = 0; i < rows; ++i) {
      data.labels[i] = i % one_in == 0 ? 1 : 0;
      if (data.labels[i] == 1) data.x.row(i) = width * data.x.row(i).array() + 8;
    }
    return data;
  };
  const Blobs train = draw(2000, 30, 2.5, 8), rare = draw(300, 1, 2.5, 9);
  CHECK(ps::Classifier(small_classifier())
            .fit(train.x, train.labels)
            .predict(rare.x)
            .abstain.count() < 60);
  const Blobs test = draw(300, 2, 1, 10);
  for (const Index rows : {12, 20, 30}) {
    const Blobs few = draw(rows, 2, 1, rows);
    ps::Classifier model({.hidden = {8}, .epochs = 50, .learning_rate = 0.03});
    CHECK((model.fit(few.x, few.labels).predict(test.x).aleatoric.array() > 0.45).count() < 15);
  }
}
