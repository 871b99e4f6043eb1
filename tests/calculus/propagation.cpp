#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

#include <numbers>
#include <sstream>

namespace propagation_tests {

using testing::inf;
using testing::relative_error;
using Trapezoid = ps::Trapezoid<double>;
using Binary = std::function<double(double, double)>;

void check_cut(const ps::NestedCuts<double>& f, double level, double lower, double upper,
               double tolerance = 1e-14) {
  const auto found = ps::cut(f, level);
  INFO(found);
  CHECK(relative_error(found.lower, lower, 1) <= tolerance);
  CHECK(relative_error(found.upper, upper, 1) <= tolerance);
}

TEST_CASE("arithmetic: operators, numbers and the usual functions") {
  const Trapezoid f = Trapezoid::triangle(1, 2, 5), g = Trapezoid::triangle(-2, 0, 2);
  check_cut(2 * f - g / 4 + 1.5, 0.5, 4.25, 8.75);
  check_cut(-f, 0.5, -3.5, -1.5);
  check_cut(7 / f, 0.5, 2, 7 / 1.5);
  check_cut(abs(g), 0.5, 0, 1);
  check_cut(log(exp(g)), 0.5, -1, 1);
  check_cut(pow(g, 2), 0.25, 0, 2.25);
  check_cut(pow(f, -0.5), 0, 1 / std::sqrt(5), 1);
  check_cut(sin(f), 0.5, std::sin(3.5), 1);
  check_cut(cos(f) + tanh(g) + atan(g), 1, std::cos(2), std::cos(2));
  check_cut(sqrt(g + 0.5), 0.5, 0, std::sqrt(1.5));
  CHECK_ERROR(std::domain_error, "no value at the most possible", sqrt(g - 1));
  CHECK_ERROR(std::domain_error, "a number is nan", f + testing::not_a_number);
  std::ostringstream text;
  text << f + 1;
  CHECK(text.str() == "a possibility function on [2, 6] with mode 3");
}

TEST_CASE("arithmetic: a vertical edge keeps its height, and a foot is 0") {
  const ps::Normal normal(0.0, 1.0);
  for (const double edge : {1.0, 10.0}) {
    const auto clipped = ps::minimum(normal, Trapezoid::interval(-edge, edge)).function;
    const auto sum = ps::add(clipped, Trapezoid::interval(0, 0));
    CHECK(relative_error(ps::possibility_of(sum, {edge, inf}), normal(edge)) < 1e-12);
    CHECK(ps::necessity_of(sum, {-edge, edge}) == 1);
  }
  const auto shifted = Trapezoid::triangle(0, 1, 2) + 1e9;
  CHECK(shifted(1e9) == 0);
  CHECK(relative_error(shifted(1e9 + 0.5), 0.5) < 1e-6);
}

TEST_CASE("arithmetic: a divisor that may be 0") {
  const Trapezoid one = Trapezoid::interval(1, 1);
  const double two_deviations = std::exp(-2);
  check_cut(ps::divide(one, ps::Normal(200.0, 1.0)), two_deviations, 1.0 / 202, 1.0 / 198);
  const ps::Normal divisor(1.0, 1.0);
  const auto quotient = one / divisor;
  const auto rays = ps::cut(quotient, two_deviations).pieces();
  REQUIRE(rays.size() == 2);
  CHECK((rays[0].lower == -inf && rays[1].upper == inf));
  CHECK(std::abs(rays[0].upper + 1) + std::abs(rays[1].lower - 1.0 / 3) < 1e-14);
  for (const double y : {-5.0, -0.5, 0.1, 4.0})
    CHECK(relative_error(quotient(y), divisor(1 / y)) < 1e-12);
}

TEST_CASE("arithmetic: a long loop visits each step once") {
  int cuts = 0;
  const ps::NestedCuts<double> start([&](double log_level) {
    ++cuts;
    return ps::Interval<double>{1, 2 - std::exp(log_level)};
  });
  constexpr int steps = 5000;
  ps::NestedCuts<double> x = start;
  for (int i = 0; i < steps; ++i)
    x = ps::add(x, ps::multiply(x, Trapezoid::triangle(0, 1e-3, 2e-3)));
  cuts = 0;
  check_cut(x, 0.5, std::pow(1.0005, steps), 1.5 * std::pow(1.0015, steps), 1e-11);
  CHECK(cuts <= 2);

  x = start;
  for (int i = 0; i < 40; ++i) x = ps::temper(x + x * 0.01, 0.99);
  cuts = 0;
  check_cut(x, 0.5, std::pow(1.01, 40),
            (2 - std::pow(0.5, std::pow(0.99, -40))) * std::pow(1.01, 40), 1e-13);
  CHECK(cuts <= 2);

  // Twelve steps of 0 or 1 end in thirteen places, not in 4096.
  const auto step =
      ps::maximum(Trapezoid::triangle(-0.01, 0, 0.01), Trapezoid::triangle(0.99, 1, 1.01));
  x = step;
  for (int i = 1; i < 12; ++i) x += step;
  CHECK(ps::cut(x, 0.5).pieces().size() == 13);
  CHECK(relative_error(x(7.06), 0.5) < 1e-12);
}

TEST_CASE("propagate: an input that is used twice is one unknown") {
  const Trapezoid f = Trapezoid::triangle(-1, 1, 2), g = Trapezoid::triangle(0, 1, 4);
  check_cut(ps::propagate([](auto a) { return std::minus{}(a, a); }, f), 0.1, 0, 0, 0);
  const auto square = ps::propagate([](auto a) { return a * a; }, ps::Normal(1.0, 1.0));
  check_cut(square, std::exp(-2), 0, 9);
  CHECK(square(-1e-9) == 0);
  const std::function<double(double)> growth = [](double x) { return std::exp(x); };
  check_cut(ps::propagate(growth, ps::Normal<double>::ignorance()), 0.5, 0, inf, 0);
  CHECK(relative_error(square(4), std::exp(-0.5)) < 1e-12);

  // On [0, 1.5] x [0.5, 2.5], a (a - b) is least at a = b / 2.
  const auto formula = [](auto a, auto b) { return a * (a - b); };
  const auto generic = ps::propagate(formula, f, g);
  check_cut(generic, 0.5, -1.5625, 1.5, 1e-11);
  check_cut(ps::propagate(Binary(formula), f, g), 0.5, -1.5625, 1.5, 1e-11);
  check_cut(ps::propagate(formula, f, 2), 0.5, -1, 0, 1e-11);
  const auto proved = enclose_cut(generic, 0.5);
  CHECK(
      (proved.converged() && proved.lower_end.contains(-1.5625) && proved.upper_end.contains(1.5)));
  CHECK_ERROR(std::domain_error, "expected a generic lambda",
              enclose_cut(ps::propagate(Binary(formula), f, g), 0.5));
  CHECK_ERROR(std::domain_error, "no value",
              ps::propagate(Binary([](double a, double b) { return std::sqrt(-a - b); }), f, g));

  const auto apart = ps::maximum(Trapezoid::triangle(0, 1, 2), Trapezoid::triangle(9, 10, 11));
  CHECK(ps::cut(ps::propagate(Binary(std::plus{}), apart, apart), 0.5).pieces().size() == 3);
}

TEST_CASE("propagate: the borehole function, whose inputs nearly cancel") {
  const auto flow = [](const auto& x) {
    using std::log;
    const auto spread = log(x[1] / x[0]);
    return 2 * std::numbers::pi * x[2] * (x[3] - x[5]) /
           (spread * (1 + 2 * x[6] * x[2] / (spread * x[0] * x[0] * x[7]) + x[2] / x[4]));
  };
  // The flow is monotone in each input, and these are the ends that make it least and greatest.
  const Eigen::VectorXd least{{0.05, 50000, 63070, 990, 63.1, 820, 1680, 9855}};
  const Eigen::VectorXd greatest{{0.15, 100, 115600, 1110, 116, 700, 1120, 12045}};
  std::vector<Trapezoid> inputs;
  for (Index k = 0; k < least.size(); ++k) {
    const auto [lower, upper] = std::minmax(least[k], greatest[k]);
    inputs.push_back(Trapezoid::triangle(lower, (lower + upper) / 2, upper));
  }
  const Eigen::VectorXd inwards = (greatest - least) / 4;
  const double lower = flow(Eigen::VectorXd(least + inwards)),
               upper = flow(Eigen::VectorXd(greatest - inwards));
  const auto result = ps::propagate({.search = {.samples = 0}}, flow, inputs);
  check_cut(result, 0.5, lower, upper, 1e-12);
  const auto proved = ps::enclose_cut(result, 0.5, {.relative_tolerance = 1e-2});
  CHECK((proved.converged() && proved.outer().contains(lower) && proved.outer().contains(upper)));
}

TEST_CASE("propagate: a bump far from 0, and hundreds of peaks") {
  const std::function<double(double)> bump = [](double t) {
    return std::exp(-std::pow((t - 1550) / 2, 2));
  };
  const auto response = ps::propagate({.search = {.samples = 20}}, bump, ps::Normal(1548.0, 1.0));
  CHECK(relative_error(response(std::exp(-0.25)), std::exp(-0.5)) < 1e-9);

  // The two terms are separate, so the extremes are sums of those of one variable.
  const auto waves = [](auto a, auto b) {
    using std::sin;
    return a * sin(5 * a) + b * sin(7 * b);
  };
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(20001, 1, 19), a = x * (5 * x).sin(),
                       b = x * (7 * x).sin();
  const Trapezoid f = Trapezoid::triangle(0, 10, 20);
  check_cut(ps::propagate(waves, f, f), 0.1, a.minCoeff() + b.minCoeff(),
            a.maxCoeff() + b.maxCoeff(), 1e-5);
}

TEST_CASE("propagate: random maps against a grid") {
  testing::Draws draws;
  for (int trial = 0; trial < 6; ++trial) {
    const double p = draws(1, 4), q = draws(-2, 2), scale = std::pow(10, draws(-12, 12));
    const Binary map = [=](double a, double b) {
      return scale * (std::sin(p * a + b) * (b - q) + std::abs(a - q));
    };
    const Trapezoid f = Trapezoid::triangle(-3, draws(-1, 1), 3),
                    g = Trapezoid::triangle(-2, draws(-1, 1), 4);
    const auto found = ps::cut(ps::propagate(map, f, g), 0.2);
    const ps::Interval<double> a = ps::cut(f, 0.2), b = ps::cut(g, 0.2);
    constexpr int points = 200;
    ps::Interval<double> seen{inf, -inf};
    for (int i = 0; i < (points + 1) * (points + 1); ++i) {
      const int row = i / (points + 1), column = i % (points + 1);
      const double y = map(std::lerp(a.lower, a.upper, row / double{points}),
                           std::lerp(b.lower, b.upper, column / double{points}));
      seen = {std::min(seen.lower, y), std::max(seen.upper, y)};
    }
    CHECK((found.lower <= seen.lower + 1e-12 * scale && found.upper >= seen.upper - 1e-12 * scale));
    CHECK((found.lower > seen.lower - 0.05 * scale && found.upper < seen.upper + 0.05 * scale));
  }
}

TEST_CASE("propagate: the joints that keep probability bounds") {
  // The triangle bounds a uniform variable on [-1, 1]. The sum of three has P(|S| > s) =
  // (3 - s)^3 / 24 for s >= 1 if they are independent, and 1 - s / 3 if they are equal.
  const Trapezoid f = Trapezoid::triangle(-1, 0, 1);
  const auto total = [](const auto& x) { return x.sum(); };
  const std::vector three(3, f);
  const auto independent = ps::propagate(ps::Joint::independent, total, three);
  const auto any = ps::propagate(ps::Joint::any_dependence, total, three);
  for (const double s : {1.0, 2.0, 2.9}) {
    const double least = 1 - s / 3;
    CHECK(relative_error(independent(s), 1 - std::pow(1 - least, 3)) < 1e-12);
    CHECK(relative_error(any(s), std::min(1.0, 3 * least)) < 1e-12);
    CHECK(independent(s) >= std::pow(3 - s, 3) / 24);
  }
  // The greater of two independent ones is where the minimum rule breaks the bound.
  const Binary greater = [](double a, double b) { return std::max(std::abs(a), std::abs(b)); };
  const double exceeded = 1 - 0.9 * 0.9;
  CHECK(ps::propagate(greater, f, f)(0.9) < exceeded - 0.05);
  CHECK(relative_error(ps::propagate(ps::Joint::independent, greater, f, f)(0.9), exceeded) < 1e-9);
}

}  // namespace propagation_tests
