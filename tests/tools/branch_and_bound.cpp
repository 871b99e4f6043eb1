#include <possibility/search/branch_and_bound.hpp>

#include "../scalars/wide.hpp"
#include "../support/testing.hpp"

#include <numbers>

namespace branch_and_bound_tests {

using ps::enclose_supremum;
using ps::EnclosureStatus;
using testing::inf;
using Line = ps::Interval<double>;
using Plane = ps::Box<double, 2>;

/// That the enclosure has converged, about `exact`, which is a double or has been rounded to one.
void check_encloses(const auto& found, double exact) {
  INFO(found.lower, " to ", found.upper, " in ", found.boxes, " boxes; expected ", exact);
  CHECK(found.converged());
  CHECK(found.contains(exact));
  CHECK(found.upper - found.lower <= std::max(1e-12, 1e-6 * std::abs(exact)));
}

TEST_CASE("an enclosure finds a needle that sampling would miss") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (const double distance : {1.0, 1e3, 1e9}) {
    const double place = distance * uniform(random), width = 1e-11 * distance;
    const auto needle = [&](auto x) {
      using std::exp, std::max, std::pow;
      return max(exp(-x * x / 2), 2 * exp(-pow((x - place) / width, 2)));
    };
    const auto found = enclose_supremum(Line{}, needle);
    check_encloses(found, 2);
    CHECK(std::abs(found.point - place) < width);
  }
  const auto spike = [](const auto& x) {
    using std::exp, std::hypot;
    return 3 * exp(-1e9 * hypot(x[0] - 0.123, x[1] + 45.6)) + 1 / (1 + x.squaredNorm());
  };
  const auto found = enclose_supremum(Plane::everywhere(), spike);
  CHECK(found.converged());
  CHECK(found.contains(spike(Eigen::Vector2d(0.123, -45.6))));
}

TEST_CASE("enclosures cross kinks and ridges") {
  const auto ridge = [](const auto& x) {
    using std::abs;
    return -10 * abs(x[0] - x[1]) - abs(x[0] + x[1] - 6);
  };
  check_encloses(enclose_supremum(Plane::everywhere(), ridge), 0);
  const auto valley = [](const auto& x) {
    using std::pow;
    return 1 - 100 * pow(x[1] - x[0] * x[0], 2) - pow(1 - x[0], 2);
  };
  check_encloses(enclose_supremum(Plane{{-30, -30}, {20, 50}}, valley), 1);
}

TEST_CASE("an objective may branch, and jump") {
  const auto sawtooth = [](auto x) { return x < 0.3 ? x : x > 0.7 ? x - 0.8 : -x; };
  check_encloses(enclose_supremum(Line{0, 1}, sawtooth), 0.3);
  const auto window = [](auto x) { return x > 5 && x < 5 + 1e-9 ? 7 + x : std::min(x, -x); };
  CHECK(enclose_supremum(Line{-10, 10}, window).contains(12 + 1e-9));
  const auto steps = [](auto x) {
    using std::floor;
    return floor(x) - 2 * x;
  };
  check_encloses(enclose_supremum(Line{0.75, 9}, steps), -1);
  // On a wide box this has more paths than can be tried, and on an unbounded one, no last.
  const auto halving = [](auto x) {
    while (x > 1) x /= 2;
    return x * (1 - x);
  };
  CHECK(enclose_supremum(Line{0, inf}, halving, {.max_boxes = 20}).contains(0.25));
  check_encloses(enclose_supremum(Line{0, 100}, halving), 0.25);
}

TEST_CASE("points where the objective has no value are left out") {
  const auto arc = [](auto x) {
    using std::sqrt;
    return sqrt(1 - x * x) + x;
  };
  check_encloses(enclose_supremum(Line{}, arc), std::numbers::sqrt2);
  const auto nowhere = enclose_supremum(Line{2, 3}, arc);
  CHECK((nowhere.converged() && nowhere.upper == -inf));
  // It rises all the way to the edge of its own domain, and so must not collapse to the box's.
  const auto edge = [](auto x) {
    using std::sqrt;
    return x - sqrt(3 - x);
  };
  check_encloses(enclose_supremum(Line{0, 10}, edge), 3);
}

TEST_CASE("enclosures on unbounded domains") {
  const auto gamma = [](auto x) {
    using std::log;
    return 3 * log(x) - x;
  };
  check_encloses(enclose_supremum(Line{0, inf}, gamma), 3 * std::log(3.0) - 3);
  check_encloses(enclose_supremum(Line{1, inf}, [](auto x) { return 1 - 1 / x; }), 1);
  const auto endless = enclose_supremum(Line{}, [](auto x) { return 2 * x; });
  CHECK(endless.status == EnclosureStatus::out_of_precision);
  CHECK((endless.lower > 1e300 && endless.upper == inf));
  // The tails of x^2 - 2 x^2 defeat interval arithmetic, but the peak is still found.
  const auto cancelling = [](auto x) { return x * x - 2 * (x - 1) * (x - 1); };
  const auto found = enclose_supremum(Line{}, cancelling, {.max_boxes = 500});
  CHECK((found.lower > 2 - 1e-5 && found.contains(2) && !found.converged()));
}

TEST_CASE("the bounds hold at every budget, against multiprecision") {
  using testing::Wide;
  std::mt19937_64 random(2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 30; ++trial) {
    // a sin(w x) + b cos(w x) peaks at hypot(a, b), and c y - d y^2 at c^2 / (4 d).
    const double scale = std::pow(10, 8 * uniform(random));
    const double a = scale * uniform(random), b = scale * uniform(random), w = 5 + uniform(random);
    const double c = uniform(random), d = (2 + uniform(random)) / scale;
    const auto objective = [&](const auto& x) {
      using std::cos, std::sin;
      return a * sin(w * x[0]) + b * cos(w * x[0]) + c * x[1] - d * x[1] * x[1];
    };
    const Wide exact = sqrt(Wide(a) * a + Wide(b) * b) + Wide(c) * c / (4 * Wide(d));
    for (const Index budget : {1, 2, 9, 40, 1500}) {
      const auto found =
          enclose_supremum(Plane{{-1, -scale}, {1, 3 * scale}}, objective,
                           {.relative_tolerance = 0, .absolute_tolerance = 0, .max_boxes = budget});
      CHECK((found.lower <= exact && exact <= found.upper && found.boxes <= budget));
      if (budget == 1500) CHECK(found.upper - found.lower < 1e-12 * exact);
    }
  }
}

TEST_CASE("monotone coordinates collapse, in any number of dimensions") {
  const Eigen::VectorXd weights = Eigen::VectorXd::LinSpaced(20, -9.5, 9.5);
  const ps::Box<double> cube{Eigen::VectorXd::Zero(20), Eigen::VectorXd::Ones(20)};
  const auto found = enclose_supremum(cube, [&](const auto& x) { return x.dot(weights); });
  CHECK((found.lower == 50 && found.upper == 50 && found.boxes == 1));
  CHECK(found.point.sum() == 10);
}

TEST_CASE("enclosures take starts, and check their arguments") {
  const auto peak = [](auto x) { return -(x - 7) * (x - 7); };
  const auto found = enclose_supremum(Line{0, 100}, peak, {.max_boxes = 1}, {-5, 7, inf});
  CHECK((found.point == 7 && found.lower == 0 && found.status == EnclosureStatus::out_of_budget));
  CHECK_ERROR(std::domain_error, "expected lower <= upper", enclose_supremum(Line{1, 0}, peak));
  CHECK_ERROR(std::domain_error, "centre", enclose_supremum(Line{inf, inf}, peak));
  CHECK_ERROR(std::domain_error, "relative_tolerance is -1",
              enclose_supremum(Line{}, peak, {.relative_tolerance = -1}));
  CHECK_ERROR(std::invalid_argument, "max_boxes is 0",
              enclose_supremum(Line{}, peak, {.max_boxes = 0}));
}

}  // namespace branch_and_bound_tests
