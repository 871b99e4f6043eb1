#include <possibility/cut.hpp>
#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

using testing::inf;
using testing::relative_error;
using testing::vector_of;

TEST_CASE("supremum: valleys, other hills, faces and scales") {
  const auto rosenbrock = [](const Eigen::VectorXd& x) {
    double sum = 0;
    for (Index k = 1; k < x.size(); ++k) {
      sum -= 100 * std::pow(x[k] - x[k - 1] * x[k - 1], 2) + std::pow(1 - x[k - 1], 2);
    }
    return sum;
  };
  const auto valley = ps::supremum(ps::Box<double>::everywhere(5), rosenbrock);
  CHECK(valley.converged());
  CHECK(valley.lower_bound > -1e-12);
  CHECK(valley.lower_bound == rosenbrock(valley.point));
  CHECK(valley.point == ps::supremum(ps::Box<double>::everywhere(5), rosenbrock).point);
  const auto hurried =
      ps::supremum(ps::Box<double>::everywhere(5), rosenbrock, {}, {.max_evaluations = 100});
  CHECK(hurried.status == ps::SearchStatus::out_of_budget);
  CHECK(hurried.evaluations < 300);

  // With x <= 1/2, the best point is (1/2, 1/4).
  const ps::Box<double> box{vector_of({-2, -2}), vector_of({0.5, 2})};
  CHECK(relative_error(ps::supremum(box, rosenbrock).lower_bound, -0.25) < 1e-12);

  const auto hills = [](double x) { return std::max(-x * x - 1, -(x - 30) * (x - 30)); };
  CHECK(relative_error(ps::supremum(ps::Interval<double>{}, hills).point, 30) < 1e-7);
  CHECK(ps::supremum(ps::Interval<double>{}, hills, {}, {.samples = 0}).lower_bound == -1);

  const ps::NormalInverseGamma<double> far(1e9, 1e-12, 2, 2e-12);
  const auto found =
      ps::supremum(far.domain(), [&](const Eigen::Vector2d& x) { return far.log(x); });
  CHECK(found.converged());
  CHECK(found.lower_bound > -1e-9);
  CHECK_ERROR(std::domain_error, "lower <= upper", ps::supremum(ps::Interval{1.0, 0.0}, hills));
}

TEST_CASE("normalise: a callable on a box") {
  const ps::Box<double> box{vector_of({0, 0}), vector_of({1, 2})};
  const auto result = ps::normalise(
      box, [](const Eigen::VectorXd& x) { return 3 + x[0] - std::pow(x[1] - 1.5, 2); });
  CHECK(relative_error(result.log_normaliser.lower_bound, 4) < 1e-15);
  CHECK(relative_error(result.function.log(vector_of({0.5, 1})), -0.75) < 1e-14);
  CHECK(result.function(vector_of({2, 1})) == 0);
}

TEST_CASE("between families: divergence and order") {
  // On the support of the triangle, log(1 - x) + 2 x^2 is stationary only at 1/2, below its start.
  const auto triangle = ps::Trapezoid<double>::triangle(-1, 0, 1);
  CHECK(!ps::precedes(triangle, ps::Normal(0.0, 4.0)).refuted);
  // With 8 x^2, it peaks at the larger root of 16 x (1 - x) = 1.
  const double x = 0.5 + std::sqrt(3) / 4;
  const auto divergence = ps::max_divergence(triangle, ps::Normal(0.0, 16.0));
  CHECK(divergence.converged());
  CHECK(relative_error(divergence.lower_bound, std::log(1 - x) + 8 * x * x) < 1e-13);
  CHECK(relative_error(std::abs(divergence.point), x) < 1e-7);
  CHECK(ps::precedes(triangle, ps::Normal(0.0, 16.0)).refuted);

  const ps::Normal normal(0.0, 2.0);
  const ps::Student student(0.0, 1.0, 1.0);  // exp(-u) <= 1 / (1 + u)
  CHECK(!ps::precedes(normal, student).refuted);
  CHECK(ps::max_divergence(student, normal).status == ps::SearchStatus::unbounded);
  CHECK(ps::max_divergence(normal, triangle).lower_bound == inf);
  CHECK(ps::max_divergence(normal, normal, {}).lower_bound == 0);
}

TEST_CASE("between families: product and minimum") {
  using Trapezoid = ps::Trapezoid<double>;
  const Trapezoid f = Trapezoid::triangle(-1, 0, 1), g = Trapezoid::triangle(0.5, 1.5, 2.5);
  CHECK(relative_error(ps::product(f, g).log_normaliser.lower_bound, std::log(1.0 / 16)) < 1e-14);
  const auto both = ps::minimum(f, g);
  CHECK(relative_error(both.log_normaliser.lower_bound, std::log(0.25)) < 1e-9);
  CHECK(relative_error(ps::cut(both.function, 0.5).upper, 0.875) < 1e-9);
  CHECK_ERROR(std::domain_error, "product: total conflict",
              ps::product(f, Trapezoid::interval(2, 3)));
  CHECK_ERROR(std::domain_error, "minimum: total conflict",
              ps::minimum(f, Trapezoid::interval(1, 3)));

  // With precisions P and 4 P, the two meet two thirds of the way along the line between the means.
  const Eigen::MatrixXd precision{{2, 1}, {1, 3}};
  const ps::MultivariateNormal<double> a(vector_of({0, 0}), precision);
  const auto b = ps::temper(ps::MultivariateNormal<double>(vector_of({3, -1.5}), precision), 4);
  CHECK(relative_error(ps::minimum(a, b).log_normaliser.lower_bound, a.log(vector_of({2, -1}))) <
        1e-8);
}
