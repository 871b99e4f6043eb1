#include <possibility/models/regressor.hpp>

#include "support/testing.hpp"

namespace {

/// Two targets of very different sizes, from a large input, a constant one and a small one. The
/// first target's noise has the variance 0.04.
struct Table {
  Eigen::MatrixXd x;
  Eigen::MatrixXd y;

  Table(Index rows, std::uint64_t seed) : x(rows, 3), y(rows, 2) {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    for (Index i = 0; i < rows; ++i) {
      const double a = normal(random), b = normal(random);
      x.row(i) << 1e9 + 1e3 * a, 0.1, 1e-6 * b;
      y.row(i) << a - b + 0.2 * normal(random), 1e4 * (b + 0.1 * normal(random));
    }
  }
};

ps::RegressorOptions brief(Index epochs = 3) { return {.hidden = {8}, .epochs = epochs}; }

}  // namespace

TEST_CASE("the regressor learns the mean and the noise, with each loss") {
  const Table train(400, 1), test(300, 2);
  for (const auto loss : {ps::RegressionLoss::possibilistic, ps::RegressionLoss::evidential,
                          ps::RegressionLoss::gaussian}) {
    ps::Regressor model({.loss = loss, .hidden = {8}, .epochs = 40, .learning_rate = 0.05});
    const ps::Predictions p = model.fit(train.x, train.y).predict(test.x);
    const Eigen::RowVectorXd error = (p.mean() - test.y).colwise().norm() / std::sqrt(300);
    CHECK(error[0] < 0.25);
    CHECK(error[1] < 1300);
    CHECK(std::abs(ps::interval_coverage(p, test.y) - 0.95) < 0.04);
    if (loss == ps::RegressionLoss::evidential) continue;  // It does not tell the two apart.
    CHECK(testing::relative_error(p.aleatoric_variance().col(0).mean(), 0.04) < 0.35);
  }
}

TEST_CASE("the regressor answers in the targets' units") {
  const Table table(100, 3);
  const auto p = ps::Regressor(brief()).fit(table.x, table.y).predict(table.x);
  const auto q = ps::Regressor(brief()).fit(table.x, 1000 * table.y.array() + 5).predict(table.x);
  CHECK(testing::matrix_error(q.mean(), 1000 * p.mean().array() + 5) < 1e-12);
  CHECK(testing::matrix_error(q.aleatoric_variance(), 1e6 * p.aleatoric_variance()) < 1e-12);
  CHECK(testing::matrix_error(q.epistemic_variance(), 1e6 * p.epistemic_variance()) < 1e-12);
  CHECK(testing::matrix_error(q.total_variance(), 1e6 * p.total_variance()) < 1e-12);
  CHECK(q(7).interval().lower == doctest::Approx(1000 * p(7).interval().lower + 5));
  CHECK(q(7).log_density(5) == doctest::Approx(p(7).log_density(0) - std::log(1000)));

  ps::RegressorOptions other = brief();
  other.seed = 1;
  CHECK(ps::Regressor(other).fit(table.x, table.y).predict(table.x).mean() != p.mean());
}

TEST_CASE("constant columns: an input is ignored, and a target is certain") {
  Table table(50, 4);
  for (const double constant : {0.0, 0.1, -3e8}) {
    table.y.col(1).setConstant(constant);
    ps::Regressor model(brief());
    const auto p = model.fit(table.x, table.y).predict(table.x);
    CHECK(testing::relative_error(p(0, 1).mean(), constant, 1e-50) < 1e-13);
    CHECK(testing::relative_error(p(0, 1).interval().upper, constant, 1e-50) < 1e-12);
    Eigen::MatrixXd changed = table.x;
    changed.col(1).setConstant(77);
    CHECK(model.predict(changed).mean() == p.mean());
  }
  CHECK(
      ps::Regressor(brief()).fit(table.x.topRows(2), table.y.topRows(2)).predict(table.x).rows() ==
      50);
}

TEST_CASE("tempering discounts evidence that held-out rows do not bear out") {
  const ps::Prediction sure(ps::NormalInverseGamma<double>(0, 32, 32, 32));
  const ps::Predictions claimed(2000, 1, [&](Index /*row*/, Index /*target*/) { return sure; });
  std::mt19937_64 random(6);
  const ps::Prediction truth = sure.tempered(1.0 / 32);
  const Eigen::VectorXd y =
      Eigen::VectorXd::NullaryExpr(2000, [&] { return truth.sample(random); });
  CHECK(std::abs(std::log2(ps::fit_tempering(claimed, y)) + 5) <= 0.51);
  CHECK(ps::fit_tempering(claimed, Eigen::VectorXd::Constant(2000, 0.9)) == 1);
}

TEST_CASE("held-out rows stop the regressor from learning noise") {
  std::mt19937_64 random(8);
  const auto score = [&](double fraction) {
    const auto x = testing::uniform_matrix<float>(260, 8, -1, 1, random);
    const auto y = testing::uniform_matrix<float>(260, 1, -1, 1, random);
    ps::Regressor model(
        {.hidden = {32}, .epochs = 100, .validation_fraction = fraction, .projected = false});
    model.fit(x.topRows(60), y.topRows(60));
    return ps::negative_log_likelihood(model.predict(x.bottomRows(200)), y.bottomRows(200));
  };
  // The median of five tables, since 18 held-out rows can mislead. The best normal scores 0.87.
  std::array<double, 5> scores{};
  for (double& value : scores) value = score(0.3);
  std::sort(scores.begin(), scores.end());
  CHECK(scores[2] < 1.1);
  CHECK(score(0) > 3);
}

TEST_CASE("the regressor refuses bad data and options, and is then unchanged") {
  Table table(20, 7);
  ps::Regressor model(brief());
  CHECK_ERROR(std::logic_error, "not fitted", model.predict(table.x));
  const Eigen::MatrixXd before = model.fit(table.x, table.y).predict(table.x).mean();
  CHECK_ERROR(std::invalid_argument, "expected 20 x 3", model.predict(table.y));
  CHECK_ERROR(std::invalid_argument, "targets is 5 x 2", model.fit(table.x, table.y.topRows(5)));
  CHECK_ERROR(std::invalid_argument, "rows is 1", model.fit(table.x.row(0), table.y.row(0)));
  CHECK_ERROR(std::domain_error, "validation_fraction is 1",
              ps::Regressor({.validation_fraction = 1}).fit(table.x, table.y));
  CHECK_ERROR(std::invalid_argument, "batch_size is 0",
              ps::Regressor({.batch_size = 0}).fit(table.x, table.y));
  table.y(11, 1) = testing::not_a_number;
  CHECK_ERROR(std::domain_error, "targets[11, 1] is nan", model.fit(table.x, table.y));
  CHECK(model.predict(table.x).mean() == before);
  table.x(3, 2) = testing::inf;
  CHECK_ERROR(std::domain_error, "inputs[3, 2] is inf", model.predict(table.x));
}

TEST_CASE("projection raises the doubt in a gap and beyond the data, and leaves the mean") {
  Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(400, -1, 1);
  x += 0.5 * x.sign();
  std::mt19937_64 random(9);
  const Eigen::ArrayXd y =
      (3 * x).sin() + testing::uniform_matrix<double>(400, 1, -0.1, 0.1, random).array();
  ps::RegressorOptions options{.hidden = {32}, .epochs = 200, .learning_rate = 0.03};
  const Eigen::Vector4d at(1, 0, 1.8, 1e300);
  ps::Regressor::Workspace workspace;
  const ps::Regressor model = ps::Regressor(options).fit(x, y);
  const ps::Estimates& e = model.predict(at, workspace);
  CHECK((e.abstain == Eigen::Array4<bool>(false, true, true, true)).all());
  CHECK(e.epistemic_variance.bottomRows(3).minCoeff() > 200 * e.epistemic_variance(0));
  for (Index i = 0; i < 2; ++i)
    CHECK(ps::Interval<double>{e.lower(i), e.upper(i)}.contains(std::sin(3 * at[i])));
  const ps::Predictions whole = model.predict(at);
  CHECK(whole.novelty == e.novelty);
  CHECK((whole.abstain == e.abstain).all());
  CHECK((whole.tempered(0.5).abstain == e.abstain).all());
  options.projected = false;
  ps::Regressor::Workspace second;
  const ps::Estimates& plain = ps::Regressor(options).fit(x, y).predict(at, second);
  CHECK(plain.mean == e.mean);
  CHECK(plain.aleatoric_variance == e.aleatoric_variance);
  CHECK_FALSE(plain.abstain.any());
}

TEST_CASE("intervals are widened to their coverage where the head is too sure") {
  // Skewed noise with a long tail, for a head that takes it to be normal.
  const auto draw = [](Index rows, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    Eigen::MatrixXd table = testing::uniform_matrix<double>(rows, 2, 0, 1, random);
    table.col(1) = table.col(0).array() - table.col(1).array().log();
    return table;
  };
  const Eigen::MatrixXd test = draw(4000, 0);
  for (const Index rows : {500, 2000}) {  // Calibrated in folds, and on the held-out rows.
    const Eigen::MatrixXd train = draw(rows, rows);
    ps::Regressor model({.loss = ps::RegressionLoss::gaussian,
                         .hidden = {4},
                         .epochs = 8,
                         .learning_rate = 0.05,
                         .validation_fraction = 0.3,
                         .coverage = 0.99});
    const ps::Predictions p = model.fit(train.col(0), train.col(1)).predict(test.col(0));
    CHECK(ps::interval_coverage(p, test.col(1), 0.99) > 0.98);  // The normal's own covers 0.972.
  }
}

TEST_CASE("a target with few values is spread over its steps, and no other is") {
  const auto y = ps::RowMatrix<float>::NullaryExpr(600, 3, [](Index i, Index k) {
                   return static_cast<float>(k == 0 ? i % 3 * 2 : k == 1 ? i : 0);
                 }).eval();
  const ps::RowMatrix<float> noise = ps::TargetDither(y, 1)(y) - y;
  CHECK(noise.rightCols(2).isZero(0));
  CHECK(ps::TargetDither()(y) == y);
  CHECK_ERROR(std::invalid_argument, "expected 600 x 3", ps::TargetDither(y, 1)(y.leftCols(2)));
  CHECK(noise.cwiseAbs().maxCoeff() <= 1);
  CHECK(std::abs(noise.col(0).squaredNorm() / 600 - 1.0 / 3) < 0.04);
}

TEST_CASE("with dither, no tiny variance is staked on one value of a rating") {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(600, -1, 1).sign(), y = 5.5 + x / 2;
  const auto at_end = [&](bool dither) {
    ps::Regressor model({.loss = ps::RegressionLoss::possibilistic,
                         .hidden = {8},
                         .epochs = 100,
                         .learning_rate = 0.03,
                         .projected = false,
                         .dither = dither});
    return model.fit(x, y).predict(x)(500);
  };
  CHECK(std::abs(at_end(true).mean() - 6) < 0.1);
  CHECK(testing::relative_error(at_end(true).aleatoric_variance(), 1.0 / 12) < 0.5);
  CHECK(at_end(false).aleatoric_variance() < 0.01);
}

TEST_CASE("an amount that is mostly 0 gets its mean, and intervals of its own size") {
  std::mt19937_64 random(11);
  const Eigen::ArrayXXd u = testing::uniform_matrix<double>(2000, 3, 0, 1, random);
  const Eigen::ArrayXd y = (u.col(1) < u.col(0) / 2).cast<double>() * (900 + 200 * u.col(2));
  ps::Regressor model({.hidden = {8}, .epochs = 30});
  const ps::Predictions p = model.fit(u.col(0), y).predict(Eigen::Vector2d(0.3, 0.8));
  CHECK(std::abs(p(0).mean() - 150) < 60);
  CHECK(std::abs(p(1).mean() - 400) < 60);
  CHECK(ps::interval_width(p) < 2500);
}

TEST_CASE("widening multiplies where all rows are too sure, and adds where only a few are") {
  const double z = ps::Prediction::normal(0, 1).interval().upper;
  std::vector<ps::Residual> all, few;
  for (int i = 0; i < 40; ++i) {
    const double deviation = i < 4 ? 0.001 : 1;
    all.emplace_back(ps::Prediction::normal(0, (i + 1) * (i + 1)), 2 * z * (i + 1), 0.95);
    few.emplace_back(ps::Prediction::normal(0, deviation * deviation), z / 2, 0.95);
  }
  const ps::Prediction unit = ps::Prediction::normal(0, 1);
  CHECK(ps::fit_widening(all, 0.95)(unit).interval().upper == doctest::Approx(2 * z));
  CHECK(ps::fit_widening(few, 0.95)(unit).total_variance() == doctest::Approx(1.25));
}
