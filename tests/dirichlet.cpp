#include <possibility/dirichlet.hpp>

#include "support/testing.hpp"

using testing::relative_error;

TEST_CASE_TEMPLATE("Dirichlet: value, log and mode", T, float, double, long double) {
  using Point = ps::Vector<T, 3>;
  const ps::Dirichlet f{Point(5, 3, 2)};
  const double tolerance = testing::by_precision<T>(1e-6, 1e-15);
  const long double expected = 8 * std::log(0.25L) + 2 * std::log(0.5L) - 5 * std::log(0.5L) -
                               3 * std::log(0.3L) - 2 * std::log(0.2L);
  CHECK(relative_error(f.log(Point(0.25, 0.25, 0.5)), expected) < tolerance);
  CHECK(relative_error(f(Point(0.25, 0.25, 0.5)), std::exp(expected)) < 4 * tolerance);
  CHECK(relative_error(f.mode()[1], 0.3L) < tolerance);
  CHECK(relative_error(f(f.mode()), 1) < tolerance);
  CHECK(f.total() == 10);
}

TEST_CASE("Dirichlet: ignorance and zeros") {
  const auto ignorant = ps::Dirichlet<double>::ignorance(2);
  CHECK(ignorant(Eigen::Vector2d(1, 0)) == 1);
  CHECK(ignorant.mode()[0] == 0.5);
  const ps::Dirichlet<double> one_sided{Eigen::Vector2d(2, 0)};
  CHECK(one_sided(Eigen::Vector2d(1, 0)) == 1);
  CHECK(relative_error(one_sided(Eigen::Vector2d(0.5, 0.5)), 0.25) < 1e-15);
  CHECK(one_sided.log(Eigen::Vector2d(0, 1)) == -testing::inf);
  CHECK(one_sided.log_gradient(Eigen::Vector2d(1, 0))[1] == 0);
  CHECK(one_sided.log_parameter_gradient(Eigen::Vector2d(0.5, 0.5))[1] == testing::inf);
}

TEST_CASE("Dirichlet: large alpha does not cancel") {
  // For K = 2 and p = q + (d, -d): log f = -alpha_0 (d^2 / (2 q1 q2) + d^3 (q1 - q2) / (3 q1^2
  // q2^2) + O(d^4)).
  const double d = 0x1p-30, total = 4e15, product = 0.75 * 0.25;
  const ps::Dirichlet<double> f{Eigen::Vector2d(3e15, 1e15)};
  const double expected =
      -total * (d * d / (2 * product) + d * d * d * 0.5 / (3 * product * product));
  CHECK(relative_error(f.log(Eigen::Vector2d(0.75 + d, 0.25 - d)), expected) < 1e-14);
}

TEST_CASE("Dirichlet: gradients match differences") {
  const Eigen::Vector4d alpha(5, 3, 2.5, 0.5), p(0.1, 0.3, 0.25, 0.35);
  const ps::Dirichlet f{alpha};
  const double h = 1e-6;
  for (Index k = 0; k < 4; ++k) {
    const Eigen::Vector4d step = h * Eigen::Vector4d::Unit(k);
    const Eigen::Vector4d along = step - h * Eigen::Vector4d::Unit((k + 1) % 4);
    CHECK(relative_error(2 * f.log_gradient(p).dot(along), f.log(p + along) - f.log(p - along)) <
          1e-7);
    CHECK(relative_error(2 * h * f.log_parameter_gradient(p)[k],
                         ps::Dirichlet(alpha + step).log(p) - ps::Dirichlet(alpha - step).log(p)) <
          1e-7);
  }
}

TEST_CASE("Dirichlet: bad arguments are named") {
  using Dirichlet = ps::Dirichlet<double>;
  CHECK_ERROR(std::domain_error, "alpha[1] is -0.5", Dirichlet(Eigen::Vector2d(1, -0.5)));
  CHECK_ERROR(std::domain_error, "alpha[0] is inf", Dirichlet(Eigen::Vector2d(testing::inf, 1)));
  CHECK_ERROR(std::domain_error, "alpha[0] is nan",
              Dirichlet(Eigen::Vector2d(testing::not_a_number, 1)));
  CHECK_ERROR(std::invalid_argument, "classes is 0", Dirichlet(Eigen::VectorXd()));
  const Dirichlet f(Eigen::Vector2d(1, 2));
  CHECK_ERROR(std::invalid_argument, "p has 3 entries", f(Eigen::Vector3d(1, 0, 0)));
  CHECK_ERROR(std::domain_error, "p sums to 0.9", f(Eigen::Vector2d(0.5, 0.4)));
  CHECK_ERROR(std::domain_error, "p[1] is -0.5", f(Eigen::Vector2d(1.5, -0.5)));
}
