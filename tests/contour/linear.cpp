#include <possibility/contour/linear.hpp>
#include <possibility/cut.hpp>

#include "coverage.hpp"

namespace contour_tests {

using namespace testing::coverage;

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Regression = ps::LinearGaussianUnknownVariance;

VectorXd as_vector(const std::vector<double>& values) {
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
}

ps::LinearGaussian<double> known_noise(const MatrixXd& design, double variance) {
  return {design, MatrixXd(variance * MatrixXd::Identity(design.rows(), design.rows()))};
}

}  // namespace

TEST_CASE("regression contours match statsmodels") {
  const auto cases = testing::reference("contours.json");
  for (const auto& c : cases["regressions"]) {
    const VectorXd y = as_vector(c["y"]), x = as_vector(c["x"]);
    MatrixXd design(y.size(), x.size());
    for (Index i = 0; i < y.size(); ++i) design.row(i) = as_vector(c["design"][i]);
    const Regression model(design);
    const auto check_cut = [](const auto& f, const nlohmann::json& expected) {
      const auto range = ps::cut(f, 0.05);
      CHECK(testing::relative_error(range.lower, expected[0]) < 1e-8);
      CHECK(testing::relative_error(range.upper, expected[1]) < 1e-8);
    };
    for (Index k = 0; k < x.size(); ++k)
      check_cut(ps::valid_contour(model, y, k), c["intervals"][k]);
    check_cut(ps::valid_contour(model, y, as_vector(c["contrast"])), c["contrast_interval"]);
    CHECK(ps::valid_contour(model, y)(x) == doctest::Approx(c["f"].get<double>()));
    CHECK(ps::valid_contour(model, y, ps::Variance{})(0.09) ==
          doctest::Approx(c["variance"].get<double>()));
    CHECK(ps::valid_contour(known_noise(design, 0.09), y)(x) ==
          doctest::Approx(c["chi_squared"].get<double>()));
  }
}

TEST_CASE("regression contours are uniform at the truth, with one residual and dependent columns") {
  // An intercept beside an indicator for each of two groups: only contrasts are estimable.
  const MatrixXd design{{1, 1e-4, 0}, {1, 1e-4, 0}, {1, 0, 1e5}};
  const VectorXd x = VectorXd{{1e3, 2e4, 3e-5}}, gap = VectorXd{{0, 1e-4, -1e5}};
  const Regression unknown(design);
  const auto known = known_noise(design, 4);
  std::mt19937_64 random(2);
  std::array<Misses, 5> misses;
  for (int run = 0; run < 600; ++run) {
    const VectorXd y = design * x + as_vector(draw(3, std::normal_distribution(0.0, 2.0), random));
    misses[0].add(ps::valid_contour(unknown, y)(x));
    misses[1].add(ps::valid_contour(unknown, y, gap)(gap.dot(x)));
    misses[2].add(ps::valid_contour(unknown, y, ps::Variance{})(4));
    misses[3].add(ps::valid_contour(known, y)(x));
    misses[4].add(ps::valid_contour(known, y, gap)(gap.dot(x)));
  }
  for (const Misses& kind : misses) kind.check();
  const VectorXd y = VectorXd{{1, 2, 4}};
  CHECK(ps::valid_contour(unknown, y, 0).is_ignorant());
  CHECK(ps::valid_contour(known, y, 2).is_ignorant());
}

TEST_CASE("a slope against timestamps keeps its digits") {
  constexpr Index rows = 20;
  constexpr double epoch = 1.7e9;
  std::mt19937_64 random(3);
  MatrixXd near = MatrixXd::Ones(rows, 2), far = near;
  near.col(1).setLinSpaced(0, rows - 1);
  far.col(1) = near.col(1).array() + epoch;
  const VectorXd y = near.col(1) + as_vector(draw(rows, std::normal_distribution(), random));
  const auto expected = ps::cut(ps::valid_contour(Regression(near), y, 1), 0.05);
  const auto slope = ps::cut(ps::valid_contour(Regression(far), y, 1), 0.05);
  CHECK(slope.lower == doctest::Approx(expected.lower));
  CHECK(slope.upper == doctest::Approx(expected.upper));

  // The bounds of the whole vector's cut are Scheffe's. R: sqrt(2 * qf(0.95, 2, 18)) / qt(0.975,
  // 18)
  const auto box = ps::cut(ps::valid_contour(Regression(near), y), 0.05).bounds();
  CHECK((box.upper[1] - box.lower[1]) / (expected.upper - expected.lower) ==
        doctest::Approx(1.2691057));
}

TEST_CASE("an exact reading takes no degree of freedom") {
  const ps::LinearGaussian<double> model(MatrixXd{{1, 0}, {0, 1}}, MatrixXd{{1, 0}, {0, 0}});
  const auto f = ps::valid_contour(model, VectorXd{{0, 7}});
  CHECK(f(VectorXd{{1.959964, 7}}) == doctest::Approx(0.05));
  CHECK(f(VectorXd{{0, 7.001}}) == 0);
}

TEST_CASE("a perfect fit shows no noise, and rules nothing out") {
  const MatrixXd design{{1, 0.1}, {1, 0.2}, {1, 0.7}, {1, 1.3}};
  const VectorXd y = design * VectorXd{{0.3, 1.7}};
  CHECK(ps::valid_contour(Regression(design), y, 1).is_ignorant());
  CHECK(ps::valid_contour(Regression(design), y, ps::Variance{}).is_ignorant());
  CHECK(ps::valid_contour(Regression(design.topRows(2)), VectorXd{{5, -1}}).is_ignorant());
  CHECK(ps::valid_contour(Regression(MatrixXd::Zero(4, 2)), y).is_ignorant());

  CHECK_ERROR(std::invalid_argument, "y has 2 entries",
              ps::valid_contour(Regression(design), VectorXd{{5, -1}}));
  CHECK_ERROR(std::invalid_argument, "the contrast has 4 entries",
              ps::valid_contour(Regression(design), y, y));
  CHECK_ERROR(std::domain_error, "H[0, 0] is inf", Regression(design * testing::inf));
}

TEST_CASE("a design with dependent columns keeps every estimable contrast") {
  // Two factors with a column for each level, an intercept, and a covariate. Dropping the first
  // level of each factor gives a design of full rank with the same contrasts.
  std::mt19937_64 random(3);
  for (Index levels = 2; levels <= 6; ++levels) {
    for (Index others = 2; others <= 6; others += 2) {
      const Index rows = 2 * levels * others, size = levels + others + 2;
      Eigen::MatrixXd design = Eigen::MatrixXd::Zero(rows, size);
      design.col(size - 1) = testing::uniform_matrix<double>(rows, 1, 1000, 1100, random);
      for (Index i = 0; i < rows; ++i) {
        design(i, 0) = design(i, 1 + i % levels) = design(i, 1 + levels + i / levels % others) = 1;
      }
      Eigen::MatrixXd reduced(rows, size - 2);
      reduced << design.col(0), design.middleCols(2, levels - 1), design.rightCols(others);
      const Eigen::VectorXd y = testing::uniform_matrix<double>(rows, 1, -1, 1, random);
      const ps::LinearGaussianUnknownVariance full(design), plain(reduced);
      const auto check_same = [&](const auto& parameter, Index k) {
        const auto found = ps::cut(ps::valid_contour(full, y, parameter), 0.05);
        const auto expected = ps::cut(ps::valid_contour(plain, y, k), 0.05);
        CHECK(std::abs(found.lower - expected.lower) + std::abs(found.upper - expected.upper) <
              1e-9);
      };
      check_same(Eigen::VectorXd(Eigen::VectorXd::Unit(size, 2) - Eigen::VectorXd::Unit(size, 1)),
                 1);
      check_same(size - 1, size - 3);
      CHECK(ps::cut(ps::valid_contour(full, y, Index{1}), 0.05).upper == testing::inf);
    }
  }
}

}  // namespace contour_tests
