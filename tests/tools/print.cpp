#include <possibility/beta.hpp>
#include <possibility/custom.hpp>
#include <possibility/interval_union.hpp>
#include <possibility/maximum.hpp>
#include <possibility/nig.hpp>
#include <possibility/trapezoid.hpp>

#include "../support/testing.hpp"

#include <iomanip>
#include <sstream>

namespace print_tests {

using ps::operator<<;

struct Tent {
  using Scalar = double;
  using Point = double;
  static double log(double x) { return -std::abs(x - 2); }
  static double mode() { return 2; }
  static ps::Interval<double> domain() { return {}; }
};

std::string printed(const auto& value, int digits = 6) {
  std::ostringstream out;
  out << std::setprecision(digits) << value;
  return out.str();
}

TEST_CASE("a family prints its parameters, to the stream's precision") {
  CHECK(printed(ps::Normal(1.0 / 3, 4.0), 2) == "Normal(mean=0.33, precision=4)");
  CHECK(printed(ps::Gamma(3.0, 0.5)) == "Gamma(shape=3, rate=0.5)");
  CHECK(printed(ps::InverseGamma(3.0, 0.5)) == "InverseGamma(shape=3, scale=0.5)");
  CHECK(printed(ps::Beta(8.0, 2.0)) == "Beta(successes=8, failures=2)");
  CHECK(printed(ps::Student(1.0, 2.0, 3.0)) == "Student(location=1, steepness=2, exponent=3)");
  CHECK(printed(ps::NormalInverseGamma(1.0, 2.0, 3.0, 4.0)) ==
        "NormalInverseGamma(gamma=1, nu=2, alpha=3, beta=4)");
  CHECK(printed(ps::Trapezoid(0.0, 1.0, testing::inf, testing::inf)) ==
        "Trapezoid(a=0, b=1, c=inf, d=inf)");
  CHECK(printed(ps::Dirichlet(Eigen::Vector3d(5, 3, 2))) == "Dirichlet(alpha=(5, 3, 2))");
  const Eigen::Vector2d mean(1, 2);
  CHECK(printed(ps::MultivariateNormal(mean, Eigen::Matrix2d{{0.25, 0}, {0, 0}})) ==
        "MultivariateNormal(mean=(1, 2), covariance=((4, 0), (0, 0)), unknown along (0, 1))");
  CHECK(printed(ps::Finite<double>::ignorance(1000)) ==
        "Finite(degrees=(1, 1, 1, 1, 1, 1, 1, 1, ... 984 more ..., 1, 1, 1, 1, 1, 1, 1, 1))");
}

TEST_CASE("sets, maxima and functions with no closed form print") {
  const ps::Box<double, 2> box{{0, -testing::inf}, {1, 2.5}};
  CHECK(printed(box) == "[0, 1] x [-inf, 2.5]");
  CHECK(printed(ps::Custom<ps::Simplex<double>>::ignorance({2})) ==
        "a possibility function on the simplex of 2 classes with mode (0.5, 0.5)");
  ps::IntervalUnion<double> pieces({4, 5});
  pieces.insert({0, 1});
  CHECK(printed(pieces) == "[0, 1] or [4, 5]");
  CHECK(printed(Tent{}) == "a possibility function on [-inf, inf] with mode 2");
  const ps::Normal f(0.0, 1.0);
  CHECK(printed(ps::Maximum<ps::Normal<double>>({{f, std::log(0.5)}, {f, 0}, {f, -2000}})) ==
        "max(0.5 * Normal(mean=0, precision=1), Normal(mean=0, precision=1), "
        "exp(-2000) * Normal(mean=0, precision=1))");
}

}  // namespace print_tests
