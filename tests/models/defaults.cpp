// The ready-made models with no options at all, as most users run them.

#include "samples.hpp"

// Their tens of thousands of steps take too long under sanitizers.
#ifdef NDEBUG

TEST_CASE("a classifier with default options comes close to Bayes' rule") {
  const testing::Blobs train(1500, 11), test(3000, 12);
  const ps::Classification answer = ps::Classifier().fit(train.x, train.labels).predict(test.x);
  const Eigen::ArrayXXd found = answer.probabilities.cast<double>();
  CHECK((found - test.probabilities()).abs().mean() < 0.03);
  double covered = 0;
  for (Index i = 0; i < test.x.rows(); ++i) covered += answer.plausible(i, test.labels[i]) ? 1 : 0;
  CHECK(covered / 3000 > 0.91);
  CHECK(answer.abstain.cast<double>().mean() < 0.1);
}

TEST_CASE("a regressor with default options finds the curve and the noise") {
  const ps::RowMatrix<double> draws = testing::normal_matrix(6000, 3, 13);
  const Eigen::ArrayXd curve = (2 * draws.col(0).array()).sin() + draws.col(1).array();
  const Eigen::ArrayXd y = curve + 0.3 * draws.col(2).array();
  ps::Regressor::Workspace workspace;
  const ps::Estimates& e = ps::Regressor()
                               .fit(draws.topLeftCorner(3000, 2), y.head(3000))
                               .predict(draws.bottomLeftCorner(3000, 2), workspace);
  CHECK(std::sqrt((e.mean.array() - curve.tail(3000)).square().mean()) < 0.1);
  CHECK(testing::relative_error(e.aleatoric_variance.cwiseSqrt().mean(), 0.3) < 0.15);
  const auto inside = e.lower.array() <= y.tail(3000) && y.tail(3000) <= e.upper.array();
  CHECK(std::abs(inside.cast<double>().mean() - 0.95) < 0.03);
}

#endif
