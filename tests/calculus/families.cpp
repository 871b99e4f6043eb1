// What is particular to each family: edges, conversions and messages.

#include <possibility/combine.hpp>
#include <possibility/divergence.hpp>

#include "calculus/families.hpp"

using testing::inf;
using testing::relative_error;
using testing::vector_of;

TEST_CASE("densities: the offsets are 1 for the Dirichlet and 3/2 for the NIG") {
  const auto dirichlet = ps::Dirichlet<double>::from_density(vector_of({3, 1, 2.5}));
  const auto dirichlet_density = [](const Eigen::VectorXd& p) {
    return p[0] * p[0] * std::pow(p[2], 1.5);
  };
  const Eigen::VectorXd p = vector_of({0.2, 0.3, 0.5});
  CHECK(relative_error(dirichlet(p), dirichlet_density(p) / dirichlet_density(dirichlet.mode())) <
        1e-14);
  CHECK(dirichlet.to_density() == vector_of({3, 1, 2.5}));
  CHECK_ERROR(std::domain_error, "concentration[1] is 0.5",
              ps::Dirichlet<double>::from_density(vector_of({3, 0.5})));

  using Nig = ps::NormalInverseGamma<double>;
  const Nig nig = Nig::from_density({.gamma = 1, .nu = 2, .alpha = 3, .beta = 4});
  const auto nig_density = [](const Eigen::Vector2d& x) {
    return std::exp(-(x[0] - 1) * (x[0] - 1) / x[1]) / std::sqrt(x[1]) * std::pow(x[1], -4) *
           std::exp(-4 / x[1]);
  };
  CHECK(relative_error(nig(0.5, 2), nig_density({0.5, 2}) / nig_density(nig.mode())) < 1e-14);
  CHECK(nig.to_density().alpha == 3);
  CHECK_ERROR(std::domain_error, "the density's alpha is -0.5", Nig(0, 1, 1, 1).to_density());

  // Student's t with one degree of freedom is Cauchy's density.
  CHECK(relative_error(ps::Student<double>::from_density(1, 2, 1)(5), 0.2) < 1e-15);
}

TEST_CASE("gamma-like families at 0 and at infinity") {
  using Nig = ps::NormalInverseGamma<double>;
  CHECK(ps::Gamma(0.0, 2.0)(0) == 1);
  CHECK(ps::Gamma(1.0, 2.0)(0) == 0);
  CHECK(ps::Gamma(1.0, 2.0)(inf) == 0);
  CHECK(ps::InverseGamma(0.0, 2.0).mode() == inf);
  CHECK(ps::InverseGamma(0.0, 2.0)(0) == 0);
  CHECK(ps::InverseGamma(1.0, 2.0)(-0.0) == 0);
  CHECK(ps::InverseGamma(1.0, 2.0)(inf) == 0);
  CHECK(Nig(1, 2, 0, 0)(1, 0) == 1);
  CHECK(Nig(1, 2, 0, 0)(3, 0) == 0);
  CHECK(ps::Beta(1e12, 1e-12)(ps::Beta(1e12, 1e-12).mode()) > 0.999);
  CHECK(relative_error(ps::Student(0.0, 1.0, 1e-3).log(1e300), -0.6 * std::log(10)) < 1e-15);
  CHECK_ERROR(std::domain_error, "rate is 0 and shape is 1", ps::Gamma(1.0, 0.0));
  CHECK_ERROR(std::domain_error, "NormalInverseGamma: beta is 0 and alpha is 2", Nig(0, 1, 2, 0));
  CHECK_ERROR(std::domain_error, "the variance is -1", Nig(0, 1, 2, 1)(0, -1));
  CHECK_ERROR(std::domain_error, "x is 1.5", ps::Beta(1.0, 1.0)(1.5));
}

TEST_CASE("max_divergence: on the boundary between finite and infinite") {
  using ps::max_divergence;
  CHECK(max_divergence(ps::Normal(0.0, 1.0), ps::Normal(1e-9, 1.0)) == inf);
  CHECK(max_divergence(ps::Normal(0.0, 0.0), ps::Normal(5.0, 0.0)) == 0);
  CHECK(max_divergence(ps::Gamma(3.0, 2.0), ps::Gamma(1.0, 2.0)) == inf);
  // With equal shapes, f / g = (b1 / b2)^a exp(-(b1 - b2) x), which is greatest at 0.
  CHECK(relative_error(max_divergence(ps::Gamma(3.0, 2.0), ps::Gamma(3.0, 1.0)), 3 * std::log(2)) <
        1e-15);
  CHECK(ps::divergence_maximiser(ps::InverseGamma(3.0, 2.0), ps::InverseGamma(3.0, 1.0)) == inf);
  CHECK(relative_error(max_divergence(ps::Student(0.0, 1.0, 2.0), ps::Student(0.0, 3.0, 2.0)),
                       2 * std::log(3)) < 1e-15);
  // (1 + 3 u) / (1 + u)^2 is greatest at u = 1/3.
  CHECK(relative_error(max_divergence(ps::Student(0.0, 1.0, 2.0), ps::Student(0.0, 3.0, 1.0)),
                       std::log(1.125)) < 1e-15);
  // (1 + (x + 1)^2) / (1 + x^2) is at most the square of the golden ratio.
  CHECK(relative_error(max_divergence(ps::Student(0.0, 1.0, 1.0), ps::Student(-1.0, 1.0, 1.0)),
                       std::acosh(1.5)) < 1e-15);

  using Nig = ps::NormalInverseGamma<double>;
  CHECK(relative_error(max_divergence(Nig(1, 2, 3, 2), Nig(1, 2, 3, 1)), 3 * std::log(2)) < 1e-15);
  CHECK(max_divergence(Nig(1, 2, 3, 2), Nig(1.5, 2, 3, 1)) == inf);
  // Here the difference of the betas is exactly what the means take from it.
  CHECK(relative_error(max_divergence(Nig(0, 2, 3, 2), Nig(1, 1, 3, 1)), 3 * std::log(2)) < 1e-15);
  CHECK(max_divergence(Nig(0, 2, 4, 2), Nig(1, 1, 3, 1)) == inf);

  using Dirichlet = ps::Dirichlet<double>;
  CHECK(max_divergence(Dirichlet(vector_of({3, 6, 21})), ps::Dirichlet(Eigen::Vector3d(1, 2, 7))) ==
        0);
  // 4 p (1 - p) / p is greatest as p falls to 0, where f is 0.
  CHECK(relative_error(max_divergence(Dirichlet(vector_of({1, 1})), Dirichlet(vector_of({1, 0}))),
                       std::log(4)) < 1e-15);
  CHECK_ERROR(std::invalid_argument, "has 2 entries; expected 3",
              max_divergence(Dirichlet::ignorance(3), Dirichlet::ignorance(2)));

  // Against one label, a thousand classes of alpha 1 leave n log n - (n - 1) log(n - 1).
  const Dirichlet flat(Eigen::VectorXd::Ones(1000)), label(Eigen::VectorXd::Unit(1000, 7));
  CHECK(relative_error(max_divergence(flat, label), std::log(1000) + 999 * std::log1p(1.0 / 999)) <
        1e-13);

  using Trapezoid = ps::Trapezoid<double>;
  CHECK(max_divergence(Trapezoid::interval(0, 1), Trapezoid::triangle(0, 1, 2)) == inf);
  CHECK(max_divergence(Trapezoid::triangle(0, 1, 2), Trapezoid::interval(0.5, 2)) == inf);
  CHECK(max_divergence(Trapezoid::triangle(0, 1, 2), Trapezoid::interval(0, 2)) == 0);
  CHECK(relative_error(max_divergence(Trapezoid::triangle(0, 1, 4), Trapezoid::triangle(0, 2, 4)),
                       std::log(2)) < 1e-15);
}

TEST_CASE("MultivariateNormal: singular precisions") {
  using F = ps::MultivariateNormal<double>;
  const Eigen::MatrixXd slab{{0.01, 0.03}, {0.03, 0.09}};  // Knows only x + 3 y.
  const F f(vector_of({1, 2}), slab);
  CHECK(f.rank() == 1);
  CHECK(f(vector_of({1 + 3e6, 2 - 1e6})) > 1 - 1e-12);
  CHECK(relative_error(f.log(vector_of({3, 2})), -0.02) < 1e-15);
  CHECK(ps::precedes(f, F(vector_of({4, 1}), slab)));
  CHECK(ps::max_divergence(f, F(vector_of({4, 2}), slab)) == inf);
  CHECK(relative_error(ps::max_divergence(ps::temper(f, 3), F(vector_of({4, 2}), slab)),
                       ps::max_divergence(ps::Normal(0.0, 0.03), ps::Normal(3.0, 0.01))) < 1e-14);
  CHECK(F(vector_of({0, 0}), Eigen::MatrixXd{{1e-12, 0.5}, {0.5, 1e12}}).rank() == 2);

  const Eigen::MatrixXd covariance{{2, 1}, {1, 3}};
  const F full = F::from_covariance(vector_of({0, 0}), covariance);
  CHECK(testing::matrix_error(full.precision(), Eigen::MatrixXd{{0.6, -0.2}, {-0.2, 0.4}}) < 1e-15);
  CHECK(testing::matrix_error(full.covariance(), covariance) < 1e-15);

  CHECK_ERROR(std::domain_error, "precision has rank 1", f.covariance());
  CHECK_ERROR(std::domain_error, "negative eigenvalue",
              F(f.mean(), Eigen::MatrixXd{{1, 2}, {2, 1}}));
  CHECK_ERROR(std::domain_error, "negative eigenvalue",
              F(f.mean(), Eigen::MatrixXd{{0, 1}, {1, 0}}));
  CHECK_ERROR(std::domain_error, "symmetric", F(f.mean(), Eigen::MatrixXd{{1, 0.5}, {0, 1}}));
  CHECK_ERROR(std::invalid_argument, "precision is 2 x 2; expected 3 x 3",
              F(vector_of({0, 0, 0}), slab));
}

TEST_CASE("Finite: minimum, maximum and total conflict") {
  const ps::Finite f(vector_of({1, 0.5, 0})), g(vector_of({0.125, 0.25, 1}));
  const auto both = ps::minimum(f, g);
  CHECK(testing::matrix_error(both.function.degrees(), vector_of({0.5, 1, 0})) < 1e-15);
  CHECK(relative_error(both.normaliser(), 0.25) < 1e-15);
  CHECK(testing::matrix_error(ps::maximum(f, g).degrees(), vector_of({1, 0.5, 1})) < 1e-15);
  const ps::Finite last(vector_of({0, 0, 1}));
  CHECK_ERROR(std::domain_error, "product: total conflict", ps::product(f, last));
  CHECK_ERROR(std::domain_error, "minimum: total conflict", ps::minimum(f, last));
  CHECK_ERROR(std::domain_error, "the largest degree is 0.5", ps::Finite(vector_of({0.5, 0.5})));
  CHECK_ERROR(std::domain_error, "the outcome is 3", f(3));
}

TEST_CASE("Trapezoid and Custom") {
  const ps::Trapezoid f(0.0, 2.0, 3.0, 7.0);
  CHECK(vector_of({f(-1), f(0), f(1), f(2.5), f(6), f(inf)}) == vector_of({0, 0, 0.5, 1, 0.25, 0}));
  CHECK_ERROR(std::domain_error, "expected them in order", ps::Trapezoid(0.0, 2.0, 1.0, 3.0));

  const auto either = ps::maximum(f, ps::Trapezoid<double>::triangle(8, 9, 10));
  CHECK(vector_of({either(2), either(7.5), either(9), either(11)}) == vector_of({1, 0, 1, 0}));
  CHECK(!either.is_unimodal());

  const ps::Interval unit{0.0, 1.0};
  CHECK_ERROR(std::domain_error, "log f is -0.5 at the mode",
              ps::Custom(
                  unit, [](double x) { return -x; }, 0.5));
  CHECK_ERROR(std::domain_error, "log f is 1; expected at most 0",
              ps::Custom(
                  unit, [](double x) { return x; }, 0.0)(1));
}
