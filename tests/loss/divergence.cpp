#include <possibility/dirichlet.hpp>
#include <possibility/divergence.hpp>
#include <possibility/loss/dappr.hpp>

#include "oracle.hpp"

TEST_CASE("the DAPPr loss is the maxitive divergence from the label, plus its penalty") {
  std::mt19937_64 random(7);
  constexpr Index rows = 20;
  constexpr double lambda = 0.01;
  for (const Index classes : {2, 3, 10, 70}) {
    const auto logits = testing::uniform_matrix<double>(rows, classes, -8, 20, random);
    const Eigen::VectorXi hard = testing::random_labels(rows, classes, random);
    const auto soft = oracle::random_soft_labels<double>(rows, classes, random);
    const auto check = [&](const auto& labels, const ps::RowMatrix<double>& targets) {
      Eigen::VectorXd losses(rows);
      ps::dappr_loss(logits, labels, {.lambda = lambda, .per_row = losses});
      for (Index i = 0; i < rows; ++i) {
        const Eigen::VectorXd alpha = logits.row(i).array().exp().log1p() + 1, y = targets.row(i);
        const double divergence =
            ps::max_divergence(ps::Dirichlet<double>(alpha), ps::Dirichlet<double>(y));
        const double penalty = ((1 - y.array()) * alpha.array()).square().sum();
        CHECK(testing::relative_error(losses[i], divergence + lambda * penalty) < 1e-11);
      }
    };
    check(hard, oracle::one_hot<double>(hard, classes));
    check(soft, soft);
  }
}
