// Searches on functions that are not smooth, and the side of the truth that each bound is on.

#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

#include <bit>

namespace suprema_tests {

using testing::inf;
using testing::relative_error;
using testing::vector_of;
using Point = Eigen::VectorXd;
using Objective = std::function<double(const Point&)>;
using NumberMap = std::function<double(double)>;
using Trapezoid = ps::Trapezoid<double>;

ps::Estimate<double, Point> search(Index size, const Objective& objective) {
  return ps::supremum(ps::Box<double>::everywhere(size), objective, {}, {.samples = 20});
}

void check_peak(Index size, const Objective& objective, double expected) {
  const auto found = search(size, objective);
  CHECK(found.converged());
  CHECK(found.lower_bound == objective(found.point));
  CHECK(relative_error(found.lower_bound, expected, 1) < 1e-10);
}

TEST_CASE("supremum: kinks, ridges, cliffs and saddles") {
  using std::abs;
  check_peak(
      2, [](const Point& x) { return -10 * abs(x[0] - x[1]) - abs(x[0] + x[1] - 6); }, 0);
  check_peak(
      2, [](const Point& x) { return -1e4 * abs(x[0] - 2 * x[1]) - abs(x[0] + x[1] - 6); }, 0);
  check_peak(
      2, [](const Point& x) { return -std::sqrt(abs(x[0] - x[1])) - abs(x[0] - 3) / 100; }, 0);
  check_peak(
      2, [](const Point& x) { return x.squaredNorm() > 2 ? -inf : x.sum(); }, 2);
  check_peak(
      2, [](const Point& x) { return x.sum() > 1 ? -1e30 : -(x.array() - 2).square().sum(); },
      -4.5);
  const Objective saddle = [](const Point& x) {
    return x[0] * x[1] - std::pow(x.squaredNorm(), 2);
  };
  CHECK(relative_error(
            ps::supremum(ps::Box<double>::everywhere(2), saddle, {}, {.samples = 0}).lower_bound,
            1.0 / 16) < 1e-12);

  CHECK(search(2, [](const Point& x) { return x.sum() - 10 * abs(x[0] - x[1]); }).status ==
        ps::SearchStatus::unbounded);
  CHECK(search(3, [](const Point& x) {
          return x[0] + x[1] - 10 * abs(x[0] - 0.7 * x[1]) - 30 * abs(x[2] - 0.3 * x[0] + 1);
        }).status == ps::SearchStatus::unbounded);

  // From the corner every axis leads down, and a ridge leads up.
  const Objective ridge = [](const Point& x) { return x.sum() - 100 * abs(x[0] - 0.9 * x[1]); };
  const ps::Box<double> square{vector_of({0, 0}), vector_of({1, 1})};
  CHECK(relative_error(ps::supremum(square, ridge, {square.lower}, {.samples = 0}).lower_bound,
                       1.9) < 1e-10);

  // No draw lands on a line, so nothing confirms the start, which is not the best point.
  const Objective on_a_line = [](const Point& x) { return x[0] == 3 * x[1] ? x[0] : -inf; };
  CHECK(ps::supremum(square, on_a_line, {vector_of({0.375, 0.125})}, {.samples = 0}).status ==
        ps::SearchStatus::stalled);
}

TEST_CASE("supremum: least absolute deviations match the best vertex") {
  testing::Draws draws;
  for (const Index size : {3, 4, 5}) {
    const Index rows = size + 5;
    Eigen::MatrixXd design = Eigen::MatrixXd::NullaryExpr(rows, size, [&] { return draws(-1, 1); });
    design.col(0).setOnes();
    design.col(1) = 100 * (design.col(1).array() + 20);
    const Point y = Point::NullaryExpr(rows, [&] { return draws(-3, 3); });
    const Objective fit = [&](const Point& b) {
      return -(y - design.lazyProduct(b)).cwiseAbs().sum();
    };
    // A linear programme's optimum passes through as many rows as it has coefficients.
    double best = -inf;
    for (unsigned chosen = 0; chosen < 1U << rows; ++chosen) {
      if (std::popcount(chosen) != size) continue;
      Eigen::MatrixXd system(size, size + 1);
      for (Index i = 0, used = 0; i < rows; ++i) {
        if ((chosen >> i & 1U) != 0) system.row(used++) << design.row(i), y[i];
      }
      for (Index k = 0; k < size; ++k) {
        system.row(k) /= double{system(k, k)};
        for (Index i = 0; i < size; ++i) {
          if (i != k) system.row(i) -= double{system(i, k)} * system.row(k);
        }
      }
      best = std::fmax(best, fit(system.col(size)));
    }
    check_peak(size, fit, best);
  }
}

TEST_CASE("supremum: derivatives from a member or by autodiff") {
  const auto hill = [](const auto& x) {
    using std::exp;
    auto sum = -exp(x[0]) + 2 * x[0];
    for (Index k = 1; k < x.size(); ++k) sum -= (x[k] - x[k - 1]) * (x[k] - x[k - 1]);
    return sum;
  };
  const auto everywhere = ps::Box<double>::everywhere(10);
  const auto by_differences = ps::supremum(everywhere, hill, {}, {.samples = 0});
  const auto by_autodiff = ps::supremum(everywhere, ps::differentiable(hill), {}, {.samples = 0});
  CHECK((by_differences.converged() && by_autodiff.converged()));
  CHECK(std::abs(by_autodiff.point[9] - std::log(2)) < 1e-7);
  CHECK(relative_error(by_differences.lower_bound, 2 * std::log(2) - 2) < 1e-13);
  CHECK(by_autodiff.evaluations < by_differences.evaluations * 2 / 3);

  struct Misshapen {
    double operator()(const Point& x) const { return -x.squaredNorm(); }
    static Point gradient(const Point& /*x*/) { return Point::Zero(3); }
  };
  CHECK_ERROR(std::invalid_argument, "gradient: its value has 3",
              ps::supremum(everywhere, Misshapen{}));
  CHECK_ERROR(std::invalid_argument, "a start has 1",
              ps::supremum(everywhere, hill, {vector_of({1})}));
}

TEST_CASE("events: maps that are flat, or that jump") {
  const ps::Normal f(5.0, 1.0);
  const auto check_necessity = [&](const NumberMap& map, ps::Interval<double> target,
                                   double nearest_failure) {
    const double exact = 1 - f(nearest_failure);
    const auto found = ps::necessity_of(f, ps::Preimage{map, target}, {.samples = 40});
    CHECK(found.upper_bound >= exact - 1e-15);
    CHECK(found.upper_bound < exact + 1e-9);
    CHECK(!target.contains(map(found.complement.point)));
    CHECK(std::abs(ps::necessity_of(ps::marginal(f, map, {.samples = 0}), target) - exact) < 1e-9);
  };
  check_necessity([](double x) { return std::max(x - 8, 0.0); }, {0, 0}, 8);
  check_necessity([](double x) { return std::min(x, 3.0); }, {3, 10}, 3);
  check_necessity([](double x) { return std::round(x); }, {2, 5}, 5.5);
  check_necessity([](double x) { return x > 7 ? 1.0 : 0.0; }, {0, 0}, 7);

  // A map that is huge one width away must still be followed to a tiny value, and not past 0.
  const NumberMap steep = [](double x) { return std::exp(40 * (x - 5)); };
  CHECK(relative_error(ps::image(f, steep)(std::exp(-80)).lower_bound, f(3)) < 1e-9);
  CHECK(ps::image(f, steep)(-1e-30).status == ps::SearchStatus::nothing_found);
  check_necessity(steep, {std::exp(-80), inf}, 3);

  const NumberMap rounded = [](double x) { return std::round(x); };
  CHECK(relative_error(
            ps::possibility_of(f, ps::Preimage{rounded, ps::Interval{7.0, 7.0}}).lower_bound,
            f(6.5)) < 1e-9);
  CHECK(ps::possibility_of(f, ps::Preimage{rounded, ps::Interval{6.2, 6.4}}).status ==
        ps::SearchStatus::nothing_found);

  const ps::MultivariateNormal<double> pair(vector_of({0, 0}), Eigen::MatrixXd::Identity(2, 2));
  const Objective stairs = [](const Point& x) { return std::floor(x.sum()); };
  CHECK(relative_error(
            ps::possibility_of(pair, ps::Preimage{stairs, ps::Interval{2.0, inf}}, {.samples = 40})
                .lower_bound,
            std::exp(-1)) < 1e-9);
}

TEST_CASE("image: a pole, a point with no value, and a chain of maps") {
  const ps::SearchOptions quick{.samples = 20};
  const ps::Normal f(1.0, 1.0);
  const auto inverse = ps::marginal(f, NumberMap([](double x) { return 1 / x; }), quick);
  CHECK(relative_error(ps::possibility_of(inverse, {-1000, 0}), f(-0.001)) < 1e-9);
  CHECK(relative_error(ps::necessity_of(inverse, {0, inf}), 1 - f(0)) < 1e-9);

  const Objective quotient = [](const Point& x) { return x[0] / x[1]; };
  const ps::MultivariateNormal<double> pair(vector_of({10, 1.5}), Eigen::MatrixXd::Identity(2, 2));
  const auto ratio = ps::marginal(pair, quotient, quick);
  for (const double y : {-1e6, -100.0, 1e4}) {
    CHECK(std::abs(ratio.log(y) + std::pow(10 - 1.5 * y, 2) / (2 * (1 + y * y))) < 1e-9);
  }

  const auto sinc =
      ps::image(ps::Normal(0.0, 1.0), NumberMap([](double x) { return std::sin(x) / x; }), quick);
  CHECK(relative_error(sinc(std::sin(2) / 2).lower_bound, std::exp(-2)) < 1e-9);
  CHECK(relative_error(ps::cut(sinc, std::exp(-2)).lower, std::sin(2) / 2) < 1e-9);
  const auto root = ps::image(f, NumberMap([](double x) { return std::sqrt(x - 2); }), quick);
  CHECK(relative_error(root(1).lower_bound, f(3)) < 1e-9);
  CHECK_ERROR(std::domain_error, "nowhere as high as 0.9", ps::cut(root, 0.9));

  int calls = 0;
  const NumberMap cubic = [&calls](double x) { return ++calls, x * x * x / 10 + x; };
  ps::Custom chain = f;
  for (int depth = 0; depth < 4; ++depth) chain = ps::marginal(chain, cubic, quick);
  const double y = cubic(cubic(cubic(cubic(0.5))));
  calls = 0;
  CHECK(relative_error(chain(y), f(0.5)) < 1e-9);
  CHECK(calls < 100000);
}

TEST_CASE("divergence by search: rounding is no difference, and no limit") {
  const Trapezoid f = Trapezoid::triangle(0, 1, 2), g = Trapezoid::triangle(1, 2, 3);
  CHECK(!ps::precedes(f + f, Trapezoid::triangle(0, 2, 4)).refuted);
  CHECK(!ps::precedes(Trapezoid::triangle(2, 4, 6), 2 * g).refuted);
  CHECK(!ps::precedes(g + 0, g).refuted);
  CHECK(relative_error(ps::max_divergence(f + f, Trapezoid::triangle(0, 3, 4)).lower_bound,
                       std::log(1.5)) < 1e-9);
  CHECK(ps::max_divergence(g, ps::temper(g, 2)).status == ps::SearchStatus::unbounded);
  CHECK(ps::max_divergence(ps::Normal(0.0, 1.0), ps::Normal(0.1, 1.0), {}).status ==
        ps::SearchStatus::unbounded);
}

TEST_CASE("image: the sum of four triangles under their minimum") {
  const Trapezoid triangle = Trapezoid::triangle(0, 1, 2);
  const auto least = [=](const Point& x) { return std::log(x.unaryExpr(triangle).minCoeff()); };
  const ps::Custom joint(ps::Box<double>{Point::Zero(4), Point::Constant(4, 2)}, least,
                         Point::Ones(4));
  const auto sum =
      ps::image(joint, Objective([](const Point& x) { return x.sum(); }), {.samples = 10});
  const auto found = sum(4.4);
  CHECK(found.converged());
  CHECK(found.lower_bound <= 0.9 + 1e-15);
  CHECK(found.lower_bound > 0.9 - 1e-10);
  CHECK(relative_error(ps::cut(sum, 0.5).upper, 6) < 1e-9);
}

TEST_CASE("update: a likelihood that is 0 nearly everywhere") {
  const auto window = [](double centre) -> NumberMap {
    return [centre](double x) { return std::abs(x - centre) <= 1 ? 0 : inf; };
  };
  const auto line = ps::Normal<double>::ignorance();
  const auto [lower, upper] = ps::cut(ps::update(line, window(100)).function, 0.5);
  CHECK((lower == 99 && upper == 101));
  CHECK_ERROR(std::domain_error, "expected a starting point", ps::update(line, window(123456789)));
  CHECK(ps::update(line, window(123456789), {123456789.5}).function(123456788) == 1);

  const ps::Custom space(ps::MultivariateNormal<double>::ignorance(3));
  const Objective cell = [](const Point& x) {
    return (x.array() - 1e5).abs().maxCoeff() <= 1 ? 0 : inf;
  };
  const auto plane = ps::marginal(space, {2, 0});
  const auto inside = ps::update(plane, cell, vector_of({1e5, 1e5})).function;
  CHECK(cell(inside.mode()) == 0);
  CHECK(ps::necessity_of(inside, ps::Box<double>{Point::Zero(2), Point::Constant(2, inf)},
                         {.samples = 0})
            .upper_bound == 1);
}

TEST_CASE("a maximum loses no peak, in either order") {
  using Normal = ps::MultivariateNormal<double>;
  const Eigen::MatrixXd unit = Eigen::MatrixXd::Identity(4, 4);
  const Normal near(Point::Zero(4), unit), far(Point::Constant(4, 10), unit);
  const Objective loss = [](const Point& x) { return 0.005 * (x.array() - 6).square().sum(); };
  for (const auto& either : {ps::maximum(near, far), ps::maximum(far, near)}) {
    const auto posterior = ps::update(either, loss, ps::Modality::any, {.samples = 0}).function;
    CHECK(std::abs(posterior.mode()[2] - 10.06 / 1.01) < 1e-7);
    const auto pieces = ps::cut(ps::marginal(posterior, 2, {.samples = 0}), 0.1).pieces();
    REQUIRE(pieces.size() == 2);
    // The lower peak is down by 4 (6^2 - 4^2) / 2 times the precision of the gap, 0.01 / 1.01.
    CHECK(std::abs(pieces[0].upper - 0.06 / 1.01 -
                   std::sqrt(2 * (std::log(10) - 0.4 / 1.01) / 1.01)) < 1e-7);
  }

  // Within a family, a maximum stays exact.
  const ps::Maximum exact(ps::Normal(0.0, 1.0), ps::Normal(10.0, 4.0));
  const auto closed = ps::update(exact, ps::Gaussian{25.0}, 7.0);
  const auto searched = ps::update(ps::Custom(exact), ps::Gaussian{25.0}, 7.0);
  CHECK(closed.function.terms().size() == 2);
  CHECK(relative_error(searched.log_normaliser.lower_bound, closed.log_normaliser) < 1e-12);
  CHECK(relative_error(searched.conflict(), closed.conflict()) < 1e-10);
  for (const double x : {0.5, 9.0})
    CHECK(relative_error(searched.function(x), closed.function(x)) < 1e-10);
  CHECK(ps::image(ps::temper(exact, 2), ps::Affine(2.0))(21) == ps::Normal(10.0, 8.0)(10.5));
  CHECK(ps::product(exact, exact).function.terms().size() == 4);
  CHECK_ERROR(std::domain_error, "largest log weight is -1",
              ps::Maximum<ps::Normal<double>>({{ps::Normal(0.0, 1.0), -1.0}}));
}

TEST_CASE("several peaks: a cut is a union of intervals") {
  const Trapezoid left = Trapezoid::triangle(0, 1, 2), right = Trapezoid::triangle(1.5, 3, 4);
  const auto either = ps::maximum(left, right);
  const auto high = ps::cut(either, 0.5);
  REQUIRE(high.pieces().size() == 2);
  CHECK((high.pieces()[0].upper == 1.5 && high.pieces()[1].lower == 2.25 && high.upper == 3.5));
  CHECK((high.contains(1.5) && !high.contains(2)));
  CHECK(ps::cut(either, 0.1).pieces().size() == 1);
  CHECK(ps::possibility_of(either, {1.75, 2.1}) == doctest::Approx(0.4));
  CHECK(ps::necessity_of(either, {0.5, 3.75}) == doctest::Approx(0.5));
  CHECK(ps::necessity_of(either, high) == doctest::Approx(0.5));

  // Where the sides of two triangles overlap, their product is the parabola (2 - x)(x - 1).
  const auto both = ps::cut(ps::product(left, Trapezoid::triangle(1, 2, 3)).function, 0.75);
  CHECK(std::abs(both.lower - 1.25) + std::abs(both.upper - 1.75) < 1e-10);

  // Two Cauchy measurements at -3 and 3: 1 / ((x^2 - 8)^2 + 36), which is halved where x^2 = 8
  // +- 6.
  const auto split = ps::product(ps::Student(-3.0, 1.0, 1.0), ps::Student(3.0, 1.0, 1.0)).function;
  const ps::Custom plain(
      ps::Interval<double>{}, [=](double x) { return split.log(x); }, std::sqrt(8));
  for (const auto& f : {split, plain}) {
    const auto pieces = ps::cut(f, 0.5).pieces();
    REQUIRE(pieces.size() == 2);
    CHECK(std::abs(pieces[0].lower + std::sqrt(14)) + std::abs(pieces[1].lower - std::sqrt(2)) <
          1e-10);
    CHECK(relative_error(ps::possibility_of(f, {-1, 1}), 36.0 / 85) < 1e-10);
  }
}

}  // namespace suprema_tests
