#include <possibility/gamma.hpp>
#include <possibility/search/dual.hpp>

#include "../support/testing.hpp"

namespace dual_tests {

using Dual = ps::Dual<double, 2>;
using testing::relative_error;

static_assert(ps::Real<Dual> && !std::is_constructible_v<double, Dual>);

/// Checks both partials against Richardson's extrapolation of central differences in long double.
template <class Function>
void check_partials(const char* name, double a, double b, const Function& function) {
  INFO(std::string(name));
  const Dual y = function(Dual::variable(a, 0), Dual::variable(b, 1));
  CHECK(relative_error(y.value, function(a, b)) < 1e-15);
  for (int k = 0; k < 2; ++k) {
    const auto difference = [&](long double step) {
      const long double in_a = k == 0 ? step : 0, in_b = step - in_a;
      return (function(a + in_a, b + in_b) - function(a - in_a, b - in_b)) / (2 * step);
    };
    CHECK(relative_error(y.partials[k], (4 * difference(5e-5L) - difference(1e-4L)) / 3, 1) <
          1e-11);
  }
}

#define CHECK_PARTIALS(x, y, ...)                         \
  check_partials(#__VA_ARGS__, x, y, [](auto a, auto b) { \
    using namespace std;                                  \
    return __VA_ARGS__;                                   \
  })

TEST_CASE("a dual's partials match differences") {
  CHECK_PARTIALS(0.7, 1.9, a * (a - b) / (2 + b) - 3.0 / a + (1 - b) * 2 - a / 4);
  CHECK_PARTIALS(0.7, 1.9, exp(a) * expm1(b) + log(a) * log1p(b) + log2(a) * log10(b));
  CHECK_PARTIALS(0.7, -1.9, sqrt(a) * cbrt(b) + hypot(a, b) + atan2(a, b));
  CHECK_PARTIALS(0.7, 1.9, pow(a, b) + pow(2, a) + pow(-b, 3) + pow(a, -1.5));
  CHECK_PARTIALS(0.7, -0.3, sin(a) * cos(b) + tan(a) * asin(b) + acos(a) * atan(b));
  CHECK_PARTIALS(0.7, -1.3, sinh(a) * cosh(b) + tanh(a * b) + erf(a) * erfc(b));
  CHECK_PARTIALS(0.2, 41.5, lgamma(a) + lgamma(b) + lgamma(a - 2.5));
  CHECK_PARTIALS(0.7, -1.3,
                 abs(a) * fabs(b) + min(a, b) + 2 * max(a, b) + fmin(a, 0) * fmax(b, -2));
  CHECK_PARTIALS(0.7, -1.3, floor(a + 1) * b + ceil(b) * a + round(a) * (a < b ? a : b));
}

TEST_CASE("an infinite slope in one variable leaves the other partials alone") {
  const Dual a = Dual::variable(0, 0), b = Dual::variable(3, 1);
  CHECK((sqrt(a) + b).partials == std::array{testing::inf, 1.0});
  CHECK(pow(a, b).partials == std::array{0.0, 0.0});
  CHECK(pow(a, 0).partials == std::array{0.0, 0.0});
  CHECK(pow(-b, Dual(2)).partials == std::array{0.0, 6.0});
  CHECK(hypot(a, a).partials == std::array{0.0, 0.0});
  CHECK(fmax(sqrt(-b), b).value == 3);
}

TEST_CASE("gradients pass through Eigen's products with plain matrices") {
  std::mt19937_64 random(1);
  for (const Index size : {1, 8, 19}) {
    const Eigen::MatrixXd matrix = testing::uniform_matrix<double>(30, size, -1, 1, random);
    const Eigen::VectorXd x = testing::uniform_matrix<double>(size, 1, -1, 1, random);
    const Eigen::VectorXd target = testing::uniform_matrix<double>(30, 1, -1, 1, random);
    const auto loss = ps::differentiable([&](const auto& v) {
      return (matrix * v - target).squaredNorm() + (2 * v).array().exp().sum();
    });
    const Eigen::VectorXd expected =
        2 * matrix.transpose() * (matrix * x - target) + 2 * (2 * x).array().exp().matrix();
    CHECK(testing::matrix_error(loss.gradient(x), expected) < 1e-14);
  }
}

TEST_CASE("differentiable takes numbers, fixed sizes and constant functions") {
  const auto cube = ps::differentiable([](auto x) { return x * x * x; });
  CHECK(cube(2.0) == 8);
  CHECK(cube.gradient(2.0F) == 12);
  const auto product = ps::differentiable([](const auto& x) { return x[0] * x[1]; });
  CHECK(product.gradient(Eigen::Vector2d(3, 5)) == Eigen::Vector2d(5, 3));
  CHECK(ps::differentiable([](auto) { return 1.5; }).gradient(2.0) == 0);
}

TEST_CASE("a family takes duals as its scalar") {
  const ps::Gamma<Dual> f(Dual::variable(3, 0), Dual::variable(2, 1));
  const auto expected = ps::Gamma(3.0, 2.0).log_parameter_gradient(0.4);
  for (int k = 0; k < 2; ++k) CHECK(relative_error(f.log(0.4).partials[k], expected[k]) < 1e-14);
}

}  // namespace dual_tests
