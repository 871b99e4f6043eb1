#include <possibility/arithmetic.hpp>
#include <possibility/compare.hpp>
#include <possibility/discount.hpp>
#include <possibility/event.hpp>
#include <possibility/expectation.hpp>
#include <possibility/fusion.hpp>
#include <possibility/tabulate.hpp>

#include "../support/testing.hpp"

#include <numbers>

namespace piecewise_linear_tests {

using testing::inf;
using testing::relative_error;
using Polyline = ps::PiecewiseLinear<double>;
using Trapezoid = ps::Trapezoid<double>;

/// Knots at whole x and at eighths of a degree, so that edges, plateaus, gaps and ties are common.
Polyline random_polyline(std::mt19937_64& random) {
  Polyline::Knots knots(1 + random() % 9);
  auto x = static_cast<double>(random() % 8);
  for (auto& knot : knots) {
    x += static_cast<double>(random() % 3);
    knot = {x, random() % 4 == 0 ? 0 : static_cast<double>(random() % 8) / 8};
  }
  knots[random() % knots.size()].degree = 1;
  return Polyline(knots);
}

/// Holds every knot of a random polyline.
const Eigen::VectorXd grid = Eigen::VectorXd::LinSpaced(28 * 16 + 1, -1, 27);

TEST_CASE("a piecewise-linear function has edges, spikes and level tails") {
  const Polyline f({{-5, 0}, {0, 0}, {2, 0.5}, {2, 1}, {2, 0.25}, {4, 0.125}, {inf, 0.125}});
  CHECK((f.domain().lower == 0 && f.domain().upper == inf && f.mode() == 2 && f.is_unimodal()));
  CHECK((f(-1) == 0 && f(1) == 0.25 && f(2) == 1 && f(3) == 0.1875 && f(1e300) == 0.125));
  CHECK(f.log_cut(std::log(0.125)).upper == inf);
  CHECK(Polyline::ignorance()(-inf) == 1);
  CHECK(Polyline({{3, 1}}).hills().size() == 1);
  CHECK_ERROR(std::domain_error, "knots 0 and 1 are at 1 and 0", Polyline({{1, 1}, {0, 1}}));
  CHECK_ERROR(std::domain_error, "of one degree", Polyline({{1, 1}, {inf, 0}}));
  CHECK_ERROR(std::domain_error, "at nan", Polyline({{testing::not_a_number, 1}, {0, 1}}));
  CHECK_ERROR(std::domain_error, "the largest degree is 0.5", Polyline({{1, 0.5}}));
  CHECK_ERROR(std::invalid_argument, "degrees has 3 entries",
              Polyline(Eigen::Vector2d(0, 1), Eigen::Vector3d(0, 1, 0)));
}

TEST_CASE("a piecewise-linear function is the maximum of its hills, and its cuts are exact") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Polyline f = random_polyline(random);
    const auto hills = f.hills();
    INFO(f);
    CHECK((hills.size() == 1) == f.is_unimodal());
    for (const auto& hill : hills) CHECK(hill.function.is_unimodal());
    double worst = 0;
    for (const double x : grid) {
      double highest = 0;
      for (const auto& [hill, log_height] : hills) {
        highest = std::max(highest, hill(x) * std::exp(log_height));
      }
      worst = std::max(worst, std::abs(highest - f(x)));
    }
    CHECK(worst < 1e-15);
    const double level = static_cast<double>(1 + random() % 8) / 8;
    const auto cut = f.log_cut(std::log(level));
    CHECK((f(cut.lower) > level - 1e-14 && f(cut.upper) > level - 1e-14));
    CHECK(std::none_of(grid.begin(), grid.end(), [&](double x) {
      return f(x) >= level && (x < cut.lower - 1e-13 || x > cut.upper + 1e-13);
    }));
  }
}

template <class F>
double worst_gap(const F& f, const Polyline& g, const ps::Interval<double>& range) {
  const auto table = ps::tabulate(f, range, 1001);
  double worst = 0;
  for (const auto& row : table.rowwise()) worst = std::max(worst, std::abs(g(row[0]) - row[1]));
  return worst;
}

TEST_CASE("any function becomes piecewise linear, within the tolerance") {
  const ps::Normal narrow(1e6, 1e8);
  const ps::Gamma skewed(0.3, 2.0);
  const ps::Student heavy(0.0, 1.0, 0.5);
  for (const double tolerance : {1e-2, 1e-5}) {
    CHECK(worst_gap(narrow, ps::to_piecewise_linear(narrow, tolerance), {1e6 - 1e-3, 1e6 + 1e-3}) <=
          tolerance);
    CHECK(worst_gap(skewed, ps::to_piecewise_linear(skewed, tolerance), {-1, 9}) <= tolerance);
    CHECK(worst_gap(heavy, ps::to_piecewise_linear(heavy, tolerance), {-5, 200}) <= tolerance);
  }
  const Polyline sum =
      ps::to_piecewise_linear(ps::add(Trapezoid(0, 1, 1, 2), Trapezoid(3, 3, 4, 9)));
  CHECK(worst_gap(Trapezoid(3, 4, 5, 11), sum, {0, 12}) < 1e-15);
  CHECK(ps::to_piecewise_linear(Trapezoid::interval(1, 2)).knots().size() == 4);
  CHECK(ps::to_piecewise_linear(ps::Normal<double>::ignorance())(-1e300) == 1);
  CHECK_ERROR(std::domain_error, "tolerance is 0", ps::to_piecewise_linear(heavy, 0));
}

TEST_CASE("a table for a plot is finite, and shows the peak") {
  const auto open = ps::tabulate(Trapezoid(0, 10, inf, inf));
  CHECK((open.allFinite() && open(0, 1) == 0 && open(open.rows() - 1, 1) == 1));
  CHECK(ps::tabulate(ps::Normal<double>::ignorance()).allFinite());
  CHECK(ps::tabulate(ps::Normal(1e9, 1e4)).col(1).maxCoeff() == 1);
  CHECK(ps::tabulate(Trapezoid(0, 1, 1, 2), {-1, 1.5}, 6).col(1) ==
        ps::Vector<double, 6>(0, 0, 0, 0.5, 1, 0.5));
  const ps::NormalInverseGamma f(1.0, 2.0, 3.0, 4.0);
  const auto surface = ps::tabulate(f, ps::Box<double, 2>{{0, -1}, {2, 3}}, 3);
  CHECK((surface.row(5) == Eigen::RowVector3d(1, 3, f(1, 3)) && surface(3, 2) == 0));
  CHECK_ERROR(std::domain_error, "the width of the range is inf",
              ps::tabulate(ps::Normal(0.0, 1.0), {}, 5));
}

TEST_CASE("the possibility and the necessity that one number is at least another") {
  // The cuts of two normal functions meet at a distance of 2 standard deviations from each mean.
  const ps::Normal low(0.0, 1.0), high(6.0, 0.25);
  CHECK(relative_error(ps::possibility_at_least(low, high), std::exp(-2)) < 1e-14);
  CHECK(relative_error(ps::necessity_at_least(high, low), 1 - std::exp(-2)) < 1e-14);
  CHECK((ps::possibility_at_least(high, low) == 1 && ps::necessity_at_least(low, high) == 0));
  CHECK(relative_error(ps::possibility_at_least(low, ps::Normal(60.0, 1.0)), std::exp(-450)) <
        1e-11);
  const auto three = Trapezoid::interval(3, 3), below = Trapezoid::interval(1, 3);
  CHECK((ps::necessity_at_least(three, three) == 1 && ps::necessity_at_least(three, below) == 1));
  CHECK((ps::possibility_at_least(below, three) == 1 && ps::necessity_at_least(below, three) == 0));
  CHECK(ps::possibility_at_least(Trapezoid(0, 1, 1, 3), three) == 0);
  CHECK(ps::necessity_at_least(Trapezoid::ignorance(), Trapezoid::ignorance()) == 0);
}

TEST_CASE("expected intervals against closed forms") {
  const auto check = [](const auto& f, double lower, double upper) {
    const auto found = ps::expected_interval(f);
    INFO(f, " gives ", found);
    CHECK(relative_error(found.lower, lower, 1e-3) < 1e-9);
    CHECK(relative_error(found.upper, upper, 1e-3) < 1e-9);
  };
  // An end is the core's, moved by the area under f on that side.
  const double half_area = std::sqrt(std::numbers::pi / 2);
  check(ps::Normal(1.0, 0.25), 1 - 2 * half_area, 1 + 2 * half_area);
  check(ps::Gamma(1.0, 1.0), 3 - std::numbers::e, 3);
  check(Trapezoid(0, 1, 2, 6), 0.5, 4);
  check(Trapezoid(0, 1, inf, inf), 0.5, inf);
  for (const double a : {0.51, 1.0}) {
    const double area = std::sqrt(std::numbers::pi) * std::tgamma(a - 0.5) / std::tgamma(a) / 2;
    check(ps::Student(0.0, 1.0, a), -area, area);
  }
  check(ps::Student(0.0, 1.0, 0.5), -inf, inf);
  check(ps::Student(0.0, 1.0, 0.1), -inf, inf);
  check(Polyline({{0, 0}, {1, 1}, {2, 0}, {8, 0}, {9, 0.5}, {10, 0}}), 0.5, 5.375);
  check(Polyline({{-inf, 1e-30}, {0, 1e-30}, {0, 1}}), -inf, 0);
}

TEST_CASE("the tools agree with a grid on functions with several peaks, gaps and edges") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 25; ++trial) {
    const Polyline f = random_polyline(random), g = random_polyline(random);
    INFO(f, " and ", g);
    const ps::Custom<ps::Interval<double>> erased(f);
    const Polyline copy = ps::to_piecewise_linear(erased, 1e-3);
    double gap = 0, at_least = 0, less = 0, highest_g = 0, highest_f = 0;
    for (const double x : grid) {
      gap = std::max(gap, std::abs(copy(x) - f(x)));
      less = std::max(less, std::min(highest_f, g(x)));
      highest_f = std::max(highest_f, f(x)), highest_g = std::max(highest_g, g(x));
      at_least = std::max(at_least, std::min(f(x), highest_g));
    }
    CHECK(gap <= 1e-3);
    // The grid finds each supremum to within a step, as no slope is steeper than 1.
    const auto is_just_above = [](double exact, double sampled) {
      return exact >= sampled - 1e-12 && exact <= sampled + 1.0 / 16 + 1e-12;
    };
    CHECK(is_just_above(ps::possibility_at_least(f, g), at_least));
    CHECK(is_just_above(1 - ps::necessity_at_least(f, g), less));
    const auto exact = ps::expected_interval(f), integrated = ps::expected_interval(erased);
    CHECK(std::abs(exact.lower - integrated.lower) + std::abs(exact.upper - integrated.upper) <
          1e-8);
  }
}

TEST_CASE("discounting lifts zeros, also outside a support") {
  const auto f = ps::discount(Trapezoid(0, 1, 1, 2), 0.75);
  CHECK((f(1) == 1 && f(0.5) == 0.5));
  CHECK(std::max(relative_error(f(0.1), 0.25), relative_error(f(-1e9), 0.25)) < 1e-15);
  CHECK((ps::cut(f, 0.5).upper == 1.5 && ps::cut(f, 0.2).upper == inf));
  CHECK(relative_error(ps::necessity_of(f, {-5, 5}), 0.75) < 1e-15);
  CHECK(std::abs(ps::to_piecewise_linear(f)(1e9) - 0.25) <= 1e-4);
  CHECK(ps::expected_interval(f).lower == -inf);
  CHECK(ps::discount(ps::add(Trapezoid(0, 1, 1, 2), Trapezoid(0, 1, 1, 2)), 0.5)(9) == 0.5);
  CHECK(ps::discount(Polyline({{0, 1}}), 0)(9) == 1);
  CHECK(ps::discount(Trapezoid(0, 1, 1, 2), 1)(9) == 0);
  CHECK(ps::discount(Trapezoid(0, 1, 1, 2), 0.5, {0, 5})(9) == 0);
  CHECK(ps::discount(ps::Gamma(2.0, 1.0), 0.5).domain().lower == 0);
  CHECK(ps::discount(ps::Finite<double>(Eigen::Vector3d(0, 1, 0.5)), 0.75)
            .degrees()
            .isApprox(Eigen::Vector3d(0.25, 1, 0.5)));
  CHECK_ERROR(std::domain_error, "discount: trust is 2", ps::discount(f, 2));
}

TEST_CASE("fusion is the k-th largest degree, and loses no peak") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector sources(2 + trial % 4, Polyline::ignorance());
    for (Polyline& source : sources) source = random_polyline(random);
    const std::size_t k = 1 + random() % sources.size();
    Eigen::VectorXd kth = grid;
    for (double& x : kth) {
      std::vector<double> degrees(sources.size());
      for (std::size_t i = 0; i < sources.size(); ++i) degrees[i] = sources[i](x);
      std::sort(degrees.rbegin(), degrees.rend());
      x = degrees[k - 1];
    }
    const ps::FusionOptions options{.at_least = static_cast<Index>(k)};
    if (kth.maxCoeff() == 0) {
      CHECK_ERROR(ps::TotalConflict, "fuse: total conflict", ps::fuse(sources, options));
      continue;
    }
    const auto fused = ps::fuse(sources, options);
    const double height = fused.normaliser(), level = 0.03 + 0.024 * trial;
    CHECK(relative_error(fused.function(fused.function.mode()), 1) < 1e-14);
    const auto cut = ps::cut(fused.function, level);
    int wrong = 0;
    for (Index i = 0; i < grid.size(); ++i) {
      wrong += std::abs(fused.function(grid[i]) * height - kth[i]) > 1e-14;
      wrong += std::abs(kth[i] / height - level) > 1e-12 &&
               cut.contains(grid[i]) != (kth[i] / height > level);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("fusion sets aside the sources that conflict with the most") {
  using Normal = ps::Normal<double>;
  const std::vector sensors{Normal(1e6, 1), Normal(1e6 + 2, 1), Normal(-50, 100),
                            Normal(1e6 + 1, 4)};
  const auto fused = ps::fuse(sensors);
  CHECK(fused.at_least == 3);
  CHECK(std::abs(fused.function.mode() - 1e6 - 1) + std::abs(fused.log_normaliser + 0.5) < 1e-9);
  CHECK(ps::fuse(sensors, {.least_agreement = 0.7}).at_least == 2);
  const std::vector crisp{Trapezoid::interval(1, 3), Trapezoid::interval(3, 5),
                          Trapezoid::interval(7, 8)};
  const auto touching = ps::cut(ps::fuse(crisp).function, 0.5);
  CHECK((touching.lower == 3 && touching.upper == 3));

  using Finite = ps::Finite<double>;
  const std::vector votes{Finite(Eigen::Vector3d(1, 0.25, 0)), Finite(Eigen::Vector3d(0.5, 1, 0)),
                          Finite(Eigen::Vector3d(0, 0, 1))};
  CHECK(ps::fuse(votes).function.degrees().isApprox(Eigen::Vector3d(1, 0.5, 0)));
  CHECK_ERROR(std::domain_error, "at_least is 4; expected 1 to 3",
              ps::fuse(votes, {.at_least = 4}));
  CHECK_ERROR(std::invalid_argument, "sources is 0", ps::fuse(std::vector<Finite>{}));

  const auto near = [](double x) { return ps::NormalInverseGamma(x, 1.0, 3.0, 3.0); };
  const auto searched = ps::fuse(std::vector{near(0), near(90), near(2)});
  CHECK(searched.at_least == 2);
  CHECK(relative_error(searched.log_normaliser, near(0).mean_marginal().log(1)) < 1e-6);
}

}  // namespace piecewise_linear_tests
