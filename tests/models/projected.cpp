#include <possibility/projected/evidence.hpp>

#include "samples.hpp"

#include <Eigen/LU>

using testing::normal_matrix;

namespace {

/// The textbook formula, with an explicit inverse.
Eigen::VectorXd least_mahalanobis(const Eigen::MatrixXd& x, const Eigen::VectorXi& labels,
                                  const Eigen::MatrixXd& at, double ridge) {
  std::map<int, std::vector<Index>> members;
  for (Index i = 0; i < x.rows(); ++i) members[labels[i]].push_back(i);
  const auto mean = [&](int k) -> Eigen::RowVectorXd {
    return ps::nn::take_rows(x, members[k]).colwise().mean();
  };
  Eigen::MatrixXd centred = x;
  for (Index i = 0; i < x.rows(); ++i) centred.row(i) -= mean(labels[i]);
  Eigen::MatrixXd covariance = centred.transpose() * centred / x.rows();
  covariance.diagonal().array() += ridge * covariance.diagonal().mean();
  const Eigen::MatrixXd precision = covariance.inverse();
  Eigen::VectorXd least = Eigen::VectorXd::Constant(at.rows(), testing::inf);
  for (const auto& member : members) {
    const Eigen::MatrixXd offsets = at.rowwise() - mean(member.first);
    least = least.cwiseMin((offsets * precision).cwiseProduct(offsets).rowwise().sum());
  }
  return least;
}

Eigen::MatrixXd polar(const Eigen::MatrixXd& h) {
  Eigen::MatrixXd points(h.rows(), h.cols() + 1);
  points << h.rowwise().normalized(), h.rowwise().norm().array().log();
  return points;
}

}  // namespace

TEST_CASE("novelty is the least Mahalanobis distance, with dead, collinear and offset features") {
  for (const Index size : {3, 17, 101}) {
    ps::RowMatrix<double> x = normal_matrix(300, size, 1);
    const ps::RowMatrix<double> at = 2 * normal_matrix(70, size, 2);
    Eigen::VectorXi labels = Eigen::VectorXi::NullaryExpr(300, [](Index i) { return i % 2 * 3; });
    labels[7] = 1;  // Class 1 has one row, and class 2 none.
    x.col(0) += labels.cast<double>();
    x.col(1).setZero();
    x.col(2) = 2 * x.col(0);
    const auto novelty = [&](ps::FeatureSpace space, double offset) {
      ps::FeatureMoments moments(size, 4, space);
      moments.add(x.topRows(1).array() + offset, labels.head(1));
      moments.add(x.bottomRows(299).array() + offset, labels.tail(299));
      return ps::Novelty(moments, 0.01)(at.array() + offset);
    };
    const Eigen::VectorXd plain = least_mahalanobis(x, labels, at, 0.01);
    CHECK(testing::matrix_error(novelty(ps::FeatureSpace::plain, 0), plain) < 1e-5);
    CHECK(testing::matrix_error(novelty(ps::FeatureSpace::plain, 1e9), plain) < 1e-5);
    CHECK(testing::matrix_error(novelty(ps::FeatureSpace::polar, 0),
                                least_mahalanobis(polar(x), labels, polar(at), 0.01)) < 1e-5);
  }
}

TEST_CASE("novelty is -2 log of the largest of the classes' possibility functions") {
  const testing::Blobs blobs(60, 3);
  ps::FeatureMoments moments(2, 3);
  moments.add(blobs.x, blobs.labels);
  const ps::Novelty novelty(moments, 1e-3);
  const Eigen::VectorXd h{{-3.0, 5.0}};
  double best = -testing::inf;
  for (Index k = 0; k < 3; ++k) best = std::max(best, novelty.possibility_function(k).log(h));
  CHECK(testing::relative_error(novelty(h.transpose())[0], -2 * best) < 1e-5);
}

TEST_CASE("ordinary rows keep their evidence, and far ones lose it in order") {
  for (const auto space : {ps::FeatureSpace::plain, ps::FeatureSpace::polar}) {
    const auto features = [](Index rows, std::uint64_t seed) -> ps::RowMatrix<double> {
      return normal_matrix(rows, 30, seed).cwiseMax(0);
    };
    ps::FeatureMoments moments(30, 1, space);
    moments.add(features(1000, 4));
    const auto projected = ps::ProjectedClasses::fit(moments, features(2000, 5));
    const Eigen::ArrayXd weights =
        projected.novelty(features(4000, 6)).cast<double>().unaryExpr([&](double score) {
          return projected.weight(score);
        });
    CHECK(std::abs((weights == 1).cast<double>().mean() - 0.95) < 0.02);
    CHECK((weights < 0.1).cast<double>().mean() < 0.012);  // 0.005, were the tail exponential.

    const ps::Dirichlet<double> f(Eigen::Vector3d(50, 3, 1));
    CHECK(projected.temper(f, projected.onset).alpha() == f.alpha());
    CHECK(testing::matrix_error(projected.temper(f, 2 * projected.onset).mode(), f.mode()) < 1e-14);
    double before = 0;
    for (const double scale : {1e2, 1e4, 1e9}) {
      const float score = projected.novelty(scale * features(1, 7))[0];
      CHECK(projected.log_weight(score) < before);
      CHECK(projected.temper(f, score).total() < 1e-3);
      before = projected.log_weight(score);
    }
    for (const double scale : {0.0, 1e300, -1e300})
      CHECK(std::isfinite(projected.novelty(scale * features(1, 7))[0]));
  }
}

TEST_CASE("a class of one row, and a single held-out row, still tell near from far") {
  ps::FeatureMoments moments(5, 2);
  const ps::RowMatrix<double> x = normal_matrix(2, 5, 8);
  moments.add(x, Eigen::Vector2i(0, 1));
  const auto projected = ps::ProjectedClasses::fit(moments, x.topRows(1).array() + 0.1);
  CHECK(projected.weight(projected.novelty(x)[1]) == 1);
  CHECK(projected.weight(projected.novelty(x.array() + 10)[1]) < 1e-9);
}

TEST_CASE("the projected variance is that of Bayesian linear regression") {
  const Eigen::MatrixXd h = normal_matrix(40, 6, 9).array() + 3, at = 5 * normal_matrix(4, 6, 10);
  ps::FeatureMoments moments(6);
  moments.add(h);
  const auto projected = ps::ProjectedMean::fit(
      moments, h.topRows(0), {.noise_variance = 0.5, .target_variance = 2, .prior = 0.1});
  // With a free intercept, and weights whose prior gives the mean the variance 0.1 * 2.
  Eigen::MatrixXd design(40, 7), query(4, 7);
  design << h, Eigen::VectorXd::Ones(40);
  query << at, Eigen::VectorXd::Ones(4);
  Eigen::MatrixXd precision = design.transpose() * design / 0.5;
  precision.diagonal().head(6).array() +=
      (h.rowwise() - h.colwise().mean()).squaredNorm() / 40 / 0.2;
  const Eigen::VectorXd wanted = (query * precision.inverse() * query.transpose()).diagonal();
  const Eigen::VectorXf scores = projected.novelty(at);
  const ps::NormalInverseGamma<double> f(1, 4, 3, 6);
  for (Index i = 0; i < 4; ++i) {
    const double extra = projected.extra_variance(scores[i]);
    CHECK(testing::relative_error(extra + 0.5 / 40, wanted[i]) < 1e-5);
    const ps::Prediction tempered(projected.temper(f, scores[i]));
    CHECK(tempered.epistemic_variance() == doctest::Approx(0.5 + extra));
    CHECK(tempered.aleatoric_variance() == 2);
    CHECK(ps::Prediction(f).doubted(extra).interval().upper ==
          doctest::Approx(tempered.interval().upper));
  }
  const auto calibrated =
      ps::ProjectedMean::fit(moments, h, {.noise_variance = 1, .target_variance = 1});
  CHECK(calibrated.temper(f, calibrated.novelty(h).minCoeff()).nu() == 4);
}

TEST_CASE("bad features are refused, and leave the moments as they were") {
  ps::FeatureMoments moments(2, 2);
  ps::RowMatrix<double> x = normal_matrix(300, 2, 11);
  const Eigen::VectorXi labels = Eigen::VectorXi::Zero(300);
  CHECK_ERROR(std::invalid_argument, "rows is 0", ps::Novelty(moments, 0.1));
  moments.add(x, labels);
  CHECK_ERROR(std::invalid_argument, "held-out rows is 0",
              ps::ProjectedClasses::fit(moments, x.topRows(0)));
  CHECK_ERROR(std::invalid_argument, "no labels", moments.add(x));
  CHECK_ERROR(std::invalid_argument, "expected 300 x 2", moments.add(x.col(0), labels));
  CHECK_ERROR(std::domain_error, "labels[0] is 2", moments.add(x, labels.array() + 2));
  x(299, 1) = testing::inf;
  CHECK_ERROR(std::domain_error, "features[299, 1] is inf", moments.add(x, labels));
  CHECK(moments.rows() == 300);
  CHECK_ERROR(std::domain_error, "row 299", ps::Novelty(moments, 0.1)(x));
}

TEST_CASE("features come from the same pass as the outputs") {
  const ps::nn::Network<float> network({8, 8, 1}, ps::nn::convnet(3, 4), 1);
  const ps::RowMatrix<float> x = normal_matrix(260, 64, 12).cast<float>();
  CHECK(ps::FeatureChoice::before_head(network).layers == std::vector<Index>{9});
  const auto [outputs, features] = ps::FeatureReader(network, {{2, 9}}).all(x);
  CHECK(outputs == network.predict(x));
  CHECK(features.leftCols(64) == network.features(x, 2));
  CHECK(features.rightCols(4) == network.features(x, 9));
  CHECK_ERROR(std::invalid_argument, "layer 0 is computed along",
              ps::FeatureReader(network, {{0}}));
  CHECK_ERROR(std::invalid_argument, "the layer is 17", ps::FeatureReader(network, {{17}}));
}
