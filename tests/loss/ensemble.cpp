#include <possibility/loss/ensemble.hpp>

#include "support/testing.hpp"

TEST_CASE("members that are sure and disagree give a high epistemic score") {
  using Scores = std::vector<ps::Scores<double>>;
  const Eigen::MatrixXd a{{50, 0}, {0, 0}}, b{{0, 50}, {0, 0}};
  const auto scores = ps::ensemble_scores(Scores{ps::softmax_scores(a), ps::softmax_scores(b)});
  CHECK(testing::relative_error(scores.epistemic[0], std::log(2)) < 1e-14);
  CHECK(scores.epistemic[1] < 1e-15);
  CHECK(scores.aleatoric[0] == 0.5);
  CHECK_ERROR(std::invalid_argument, "a member's alpha",
              ps::ensemble_scores(Scores{ps::softmax_scores(a), ps::dappr_scores(a)}));
  CHECK_ERROR(std::invalid_argument, "members is 0", ps::ensemble_scores(Scores{}));
}

TEST_CASE("Dirichlet members average their alpha, with any prior") {
  const Eigen::MatrixXd a{{-1000, 100, -1000}}, b{{-1000, 200, 100}};
  const auto scores =
      ps::ensemble_scores(std::vector{ps::edl_scores(a, 0.5), ps::edl_scores(b, 0.5)});
  const Eigen::RowVector3d alpha(0.5, 150.5, 50.5), p = alpha / 201.5;
  CHECK(testing::matrix_error(scores.alpha, alpha) < 1e-15);
  CHECK(scores.predicted[0] == 1);
  CHECK(testing::relative_error(scores.epistemic[0], 1.5 / 201.5) < 1e-15);
  CHECK(testing::relative_error(scores.entropy[0], -p.dot(p.array().log().matrix())) < 1e-14);
  const auto alone = ps::edl_scores(b, 0.5), again = ps::ensemble_scores(std::vector{alone});
  CHECK(testing::relative_error(alone.entropy[0], again.entropy[0]) < 1e-14);
  CHECK(testing::relative_error(alone.aleatoric[0], 101 / 301.5) < 1e-15);
}
