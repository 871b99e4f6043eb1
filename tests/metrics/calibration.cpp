#include <possibility/metrics/calibration.hpp>
#include <possibility/metrics/ranking.hpp>
#include <possibility/metrics/risk.hpp>

#include "support/reference.hpp"
#include "support/testing.hpp"

TEST_CASE("calibration metrics give scikit-learn's values, and the temperature SciPy's") {
  const nlohmann::json wanted = testing::reference("metrics.json");
  const std::vector<double> numbers = wanted["logits"];
  const std::vector<int> classes = wanted["labels"];
  const ps::RowMatrix<double> logits = ps::RowMatrix<double>::Map(numbers.data(), 60, 3);
  const Eigen::VectorXi labels = Eigen::VectorXi::Map(classes.data(), 60);
  const Eigen::ArrayXXd odds = logits.array().exp(),
                        p = odds.colwise() / odds.rowwise().sum().eval();
  CHECK(testing::relative_error(ps::log_loss(p, labels), wanted["log_loss"]) < 1e-13);
  CHECK(testing::relative_error(ps::brier_score(p, labels), wanted["brier"]) < 1e-13);
  CHECK(testing::relative_error(ps::calibration_error(p, labels, 5), wanted["calibration_error"]) <
        1e-13);
  const auto bins = ps::reliability(p, labels, 5);
  REQUIRE(bins.size() == wanted["accuracies"].size());
  for (std::size_t b = 0; b < bins.size(); ++b) {
    CHECK(testing::relative_error(bins[b].accuracy, wanted["accuracies"][b], 1) < 1e-13);
    CHECK(testing::relative_error(bins[b].confidence, wanted["confidences"][b]) < 1e-13);
  }
  const Eigen::VectorXd tied = logits.col(0).unaryExpr([](double z) { return std::nearbyint(z); });
  for (const auto& point : wanted["fpr"])
    CHECK(ps::fpr_at_tpr(tied, labels.array() == 0, point[0]) == point[1].get<double>());
  for (const double scale : {1.0, 300.0, 0.01}) {
    CHECK(testing::relative_error(ps::fit_temperature(scale * logits, labels) / scale,
                                  wanted["temperature"]) < 1e-6);
  }
}

TEST_CASE("a few rows that are all right do not make the temperature vanish") {
  const Eigen::MatrixXd logits{{1, 0}, {0, 1}, {1, 0}};
  // Three right answers and one of unknown class: 3.5 of 4.
  CHECK(ps::fit_temperature(logits, Eigen::Vector3i(0, 1, 0)) == doctest::Approx(1 / std::log(7)));
  CHECK(ps::fit_temperature(Eigen::Matrix2d::Zero(), Eigen::Vector2i(0, 1)) == 1);
  CHECK(ps::fit_temperature(logits, Eigen::Vector3i(1, 0, 1)) == doctest::Approx(1000));
}

TEST_CASE("risk against coverage takes equal uncertainties together") {
  const auto curve =
      ps::risk_coverage(Eigen::Vector4f(0.5, 0.125, 0.5, 2), Eigen::Vector4i(1, 0, 0, 1));
  REQUIRE(curve.size() == 3);
  CHECK(curve[1].threshold == 0.5);
  CHECK(curve[1].coverage == 0.75);
  CHECK(curve[1].risk == 1.0 / 3);
  CHECK(ps::risk_area(curve) == doctest::Approx(0.5 / 3 + 0.25 * 0.5));
}

TEST_CASE("calibration metrics refuse what are not probabilities and labels") {
  const Eigen::Matrix2d p{{0.5, 0.5}, {1, 0}};
  const Eigen::Vector2i labels(0, 1);
  CHECK(ps::log_loss(p, labels) == doctest::Approx(53 * std::log(2) / 2));
  CHECK_ERROR(std::domain_error, "row 0 has the sum 2", ps::brier_score(2 * p, labels));
  CHECK_ERROR(std::domain_error, "expected probabilities",
              ps::log_loss(p * testing::not_a_number, labels));
  CHECK_ERROR(std::domain_error, "labels[1] is 2", ps::reliability(p, Eigen::Vector2i(0, 2)));
  CHECK_ERROR(std::invalid_argument, "labels has 3",
              ps::fit_temperature(p, Eigen::Vector3i::Zero()));
  CHECK_ERROR(std::domain_error, "uncertainty[0] is nan",
              ps::risk_coverage(p.col(0) * testing::not_a_number, labels));
}
