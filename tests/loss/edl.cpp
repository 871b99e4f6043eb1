#include <possibility/loss/edl.hpp>

#include "support/reference.hpp"
#include "support/testing.hpp"

TEST_CASE_TEMPLATE("edl_loss matches the papers' formulas at 50 digits", T, float, double) {
  const std::map<std::string, ps::Edl> variants{
      {"original", ps::Edl::original}, {"fisher", ps::Edl::fisher}, {"relaxed", ps::Edl::relaxed}};
  double worst = 0;
  for (const auto& item : testing::reference("edl.json")) {
    const std::vector<T> z = item["logits"];
    const std::vector<double> expected = item["gradient"];
    for (const Index rows : {Index{1}, ps::simd::lanes<T>}) {
      const Eigen::MatrixX<T> logits =
          Eigen::RowVectorX<T>::Map(z.data(), std::ssize(z)).replicate(rows, 1);
      Eigen::MatrixX<T> gradient = logits;
      const T value = ps::edl_loss(logits, std::vector<int>(rows), gradient,
                                   {.variant = variants.at(item["variant"]),
                                    .kl_weight = item["kl_weight"],
                                    .fisher_weight = 0.05})
                          .value;
      double error = testing::relative_error(value, item["value"], 1);
      for (Index k = 0; k < logits.cols(); ++k) {
        error = std::max(
            error, testing::relative_error(gradient(0, k) * static_cast<T>(rows), expected[k], 1));
      }
      CHECK_MESSAGE(error < testing::by_precision<T>(1e-5, 1e-12), item.dump());
      worst = std::max(worst, error);
    }
  }
  MESSAGE("worst error ", worst);
}

TEST_CASE("edl_loss names what it refuses") {
  Eigen::MatrixXd logits = Eigen::MatrixXd::Constant(3, 2, 0.5);
  const Eigen::Vector3i labels(0, 1, 0);
  CHECK_ERROR(std::invalid_argument, "labels are soft", ps::edl_loss(logits, logits));
  CHECK_ERROR(std::domain_error, "prior is 0", ps::edl_loss(logits, labels, {.prior = 0}));
  for (const Index k : {0, 1}) {
    logits.row(2).setZero();
    logits(2, k) = testing::inf;
    CHECK_ERROR(std::domain_error, "row 2: the logit of class", ps::edl_loss(logits, labels));
  }
}
