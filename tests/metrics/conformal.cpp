#include <possibility/metrics/conformal.hpp>

#include "support/testing.hpp"

TEST_CASE("the conformal quantile has the rank that exact arithmetic gives") {
  for (Index n = 0; n <= 220; ++n) {
    const Eigen::VectorXd scores = Eigen::VectorXd::LinSpaced(n, static_cast<double>(n), 1);
    for (const Index percent : {7, 55, 90, 95, 99, 100}) {
      const Index rank = ((n + 1) * percent + 99) / 100;
      const double wanted = rank > n ? testing::inf : static_cast<double>(rank);
      CHECK(ps::conformal_quantile(scores, static_cast<double>(percent) / 100) == wanted);
      CHECK(ps::abstention_threshold(scores, static_cast<double>(100 - percent) / 100) == wanted);
    }
  }
  CHECK_ERROR(std::domain_error, "coverage is 95",
              ps::conformal_quantile(Eigen::Vector2d(0, 1), 95));
  CHECK_ERROR(std::domain_error, "scores[0] is nan",
              ps::conformal_quantile(Eigen::Vector2d(testing::not_a_number, 1), 0.5));
}

TEST_CASE("sets, intervals and thresholds keep their promise with a wrong model") {
  // With 14 calibration rows and 0.9, the exact coverage is 14/15; without the correction, 13/15.
  constexpr Index n = 14, trials = 4000;
  std::mt19937_64 random(3);
  double in_set = 0, in_interval = 0, answered = 0;
  for (Index trial = 0; trial < trials; ++trial) {
    const Eigen::ArrayXXd odds = testing::uniform_matrix<double>(n + 1, 4, 0.1, 1, random);
    const Eigen::ArrayXXd p = odds.colwise() / odds.rowwise().sum().eval();
    const Eigen::VectorXi labels = testing::random_labels(n + 1, 3, random);
    const Eigen::VectorXd mean = odds.col(0), scale = odds.col(1), y = 1 / odds.col(2);
    in_set += ps::ConformalSets::fit(p.topRows(n), labels.head(n), 0.9)(p)(n, labels[n]);
    in_interval +=
        ps::ConformalIntervals::fit(mean.head(n), scale.head(n), y.head(n), 0.9)(mean[n], scale[n])
            .contains(y[n]);
    answered += y[n] <= ps::abstention_threshold(y.head(n), 0.1);
  }
  for (const double count : {in_set, in_interval, answered})
    CHECK(std::abs(count / trials - 14.0 / 15) < 0.014);  // 3.5 standard errors.
}

TEST_CASE("too few calibration rows give every class and an endless interval") {
  const Eigen::MatrixXf p = Eigen::RowVector2f(1, 0).replicate(18, 1);
  const Eigen::VectorXd ones = Eigen::VectorXd::Ones(18);
  CHECK(ps::ConformalSets::fit(p, Eigen::VectorXi::Zero(18))(p).all());
  CHECK(ps::ConformalSets::fit(p, Eigen::VectorXi::Zero(18), 0.9)(p).count() == 18);
  const auto interval = ps::ConformalIntervals::fit(ones, ones, ones)(5, 1);
  CHECK(interval.lower == -testing::inf);
  CHECK(interval.upper == testing::inf);
  CHECK_ERROR(std::domain_error, "a scale is 0", ps::ConformalIntervals::fit(ones, 0 * ones, ones));
}
