#include <possibility/loss/scores.hpp>

#include "support/testing.hpp"

TEST_CASE_TEMPLATE("scores match their definitions", T, float, double) {
  const double tolerance = testing::by_precision<T>(1e-5, 1e-12);
  std::mt19937_64 random(5);
  for (const Index classes : {2, 10, 37, 700}) {
    auto logits = testing::uniform_matrix<T>(21, classes, -8, 8, random);
    logits(0, 1) = 1e4;
    logits(1, 0) = static_cast<T>(-testing::inf);
    logits(2, 0) = logits(2, classes - 1) = 9;  // A tie goes to the first class.
    const Eigen::MatrixX<T> by_column = logits;
    for (const auto& scores : {ps::dappr_scores(logits), ps::dappr_scores(by_column),
                               ps::softmax_scores(logits), ps::softmax_scores(by_column)}) {
      const bool dirichlet = scores.alpha.size() > 0;
      for (Index i = 0; i < logits.rows(); ++i) {
        INFO(classes, " classes, row ", i, ", Dirichlet ", dirichlet);
        const Index top = std::max_element(&logits(i, 0), &logits(i, 0) + classes) - &logits(i, 0);
        Eigen::RowVectorX<long double> mass(classes);
        for (Index k = 0; k < classes; ++k) {
          const long double z = logits(i, k);
          mass[k] = dirichlet ? std::log1p(std::exp(z)) + 1 : std::exp(z - logits(i, top));
        }
        const Eigen::RowVectorX<long double> p = mass / mass.sum();
        long double entropy = 0, rest = 0;
        for (Index k = 0; k < classes; ++k) {
          if (k == top || p[k] == 0) continue;
          entropy -= p[k] * std::log(p[k]);
          rest += p[k];
        }
        entropy -= p[top] * std::log1p(-rest);
        CHECK(scores.predicted[i] == top);
        CHECK(testing::matrix_error(scores.probabilities.row(i), p) < tolerance);
        CHECK(testing::relative_error(scores.aleatoric[i], rest, 1e-25) < tolerance);
        CHECK(testing::relative_error(scores.entropy[i], entropy, 1e-25) < tolerance);
        CHECK(testing::relative_error(scores.epistemic[i],
                                      dirichlet ? classes / mass.sum() : entropy,
                                      1e-25) < tolerance);
        if (dirichlet) CHECK(testing::matrix_error(scores.alpha.row(i), mass) < tolerance);
      }
    }
  }
}

TEST_CASE("scores refuse bad logits and outputs") {
  for (const Index classes : {3, 100}) {
    ps::RowMatrix<float> logits = ps::RowMatrix<float>::Zero(40, classes);
    Eigen::VectorXf short_vector(3);
    CHECK_ERROR(std::invalid_argument, "has 3 entries",
                ps::dappr_scores(logits, {.epistemic = short_vector}));
    for (const double bad : {testing::not_a_number, testing::inf}) {
      logits(33, 1) = static_cast<float>(bad);
      CHECK_ERROR(std::domain_error, "row 33: the logit of class 1", ps::dappr_scores(logits));
      CHECK_ERROR(std::domain_error, "row 33: the logit of class 1", ps::softmax_scores(logits));
    }
  }
}
