#include <possibility/enclose.hpp>
#include <possibility/event.hpp>

#include "../scalars/wide.hpp"
#include "../support/testing.hpp"

namespace enclose_tests {

using testing::inf;
using testing::Wide;
using Line = ps::Interval<double>;
using Plane = ps::Box<double, 2>;

void check_encloses(const auto& found, const Wide& exact) {
  INFO(found.lower, " to ", found.upper, " in ", found.boxes, " boxes; expected ",
       static_cast<double>(exact));
  CHECK(found.converged());
  CHECK((found.lower <= exact && exact <= found.upper));
}

TEST_CASE("the necessity of an event whose map is flat, kinked or stepped") {
  const ps::Normal f(5.0, 1.0);
  const auto beyond = [](double distance) { return 1 - exp(-Wide(distance) * distance / 2); };
  const auto map = [](int which) {
    return [which](auto x) {
      using std::max, std::min, std::round;
      return which == 0 ? max(x - 8, 0.0) : which == 1 ? min(x, 3.0) : round(x);
    };
  };
  check_encloses(ps::enclose_necessity(f, ps::Preimage{map(0), Line{0, 0}}), beyond(3));
  check_encloses(ps::enclose_necessity(f, ps::Preimage{map(1), Line{3, 10}}), beyond(2));
  check_encloses(ps::enclose_necessity(f, ps::Preimage{map(2), Line{2, 5}}), beyond(0.5));
  check_encloses(ps::enclose_possibility(f, ps::Preimage{map(2), Line{0.2, 1.8}}), 1 - beyond(3.5));
  check_encloses(ps::enclose_possibility(f, ps::Preimage{map(0), Line{1, 1}}), 1 - beyond(4));
  // Where the map has no value, the event fails.
  const auto root = [](auto x) { return sqrt(x - 4); };
  check_encloses(ps::enclose_necessity(f, ps::Preimage{root, Line{}}), beyond(1));
}

TEST_CASE("a needle sets the normaliser, and belongs to the cut") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 5; ++trial) {
    const double place = std::uniform_real_distribution(10.0, 1e4)(random), width = 1e-7;
    const ps::LogFormula f{
        Line{}, [&](auto x) { return max(40 - x * x / 2, 41 - pow((x - place) / width, 2) / 2); }};
    check_encloses(ps::enclose_possibility(f, {-1, 1}), exp(Wide(-1)));
    check_encloses(ps::enclose_necessity(f, {9, inf}), 1 - exp(Wide(-1)));
    const auto cut = ps::enclose_cut(f, 0.25);
    check_encloses(cut.lower_end, -sqrt(2 * (log(Wide(4)) - 1)));
    check_encloses(cut.upper_end, place + width * sqrt(2 * log(Wide(4))));
    const ps::LogFormula g{Line{}, [](auto x) { return -abs(x) / 100; }};
    check_encloses(ps::enclose_divergence(f, g), Wide(place) / 100 + pow(Wide(width) / 100, 2) / 2);
  }
}

TEST_CASE("cuts and events of a badly scaled ellipse, against multiprecision") {
  std::mt19937_64 random(2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 6; ++trial) {
    // x0 = s z0, and x1 = m + b x0 + t z1, for unit normal functions z.
    const double s = std::pow(10, 4 * uniform(random)), t = std::pow(10, 4 * uniform(random));
    const double b = t / s * uniform(random), m = 30 * t * uniform(random);
    const ps::LogFormula f{Plane::everywhere(), [&](const auto& x) {
                             return 7 - (pow(x[0] / s, 2) + pow((x[1] - m - b * x[0]) / t, 2)) / 2;
                           }};
    const Wide spread = sqrt(pow(Wide(b) * s, 2) + pow(Wide(t), 2));
    const auto cut = ps::enclose_cut(f, 0.125, 1);
    check_encloses(cut.lower_end, m - spread * sqrt(2 * log(Wide(8))));
    check_encloses(cut.upper_end, m + spread * sqrt(2 * log(Wide(8))));
    const double edge = m + 2 * t;
    const Wide at_edge = exp(-pow((Wide(edge) - m) / spread, 2) / 2);
    const auto second = [](const auto& x) { return x[1]; };
    check_encloses(ps::enclose_possibility(f, ps::Preimage{second, Line{edge, edge}}), at_edge);
    check_encloses(ps::enclose_necessity(f, Plane{{-3 * s, -inf}, {inf, edge}}), 1 - at_edge);
  }
}

TEST_CASE("an event may be curved, and have a corner") {
  const ps::LogFormula f{Plane::everywhere(), [](const auto& x) { return -x.squaredNorm() / 2; }};
  const auto product = [](const auto& x) { return x[0] * x[1]; };
  check_encloses(ps::enclose_possibility(f, ps::Preimage{product, Line{3, inf}}), exp(Wide(-3)));
  check_encloses(ps::enclose_cut(f, 0.25, product).upper_end, log(Wide(4)));
  const Eigen::Matrix2d turn{{1, 1}, {1, -1}};
  const auto turned = [&](const auto& x) { return turn * x; };
  check_encloses(ps::enclose_possibility(f, ps::Preimage{turned, Plane{{1.25, 2.5}, {9, 9}}}),
                 exp(-Wide(1.25 * 1.25 + 2.5 * 2.5) / 4));
}

/// The formula must hold the family's own value, which is right to a few roundings.
template <class F>
void check_formula(const F& f, const typename F::Point& x) {
  const auto enclosed = [&] {
    if constexpr (ps::ScalarFunction<F>) {
      return ps::detail::formula_at(f, ps::IntervalNumber<double>(x));
    } else {
      return ps::detail::formula_at(f, x.template cast<ps::IntervalNumber<double>>().eval());
    }
  }();
  INFO(f);
  CHECK(testing::relative_error(enclosed.lower, f.log(x), 1) < 1e-12);
  CHECK(testing::relative_error(enclosed.upper, f.log(x), 1) < 1e-12);
}

TEST_CASE("each family has its formula") {
  for (const double x : {0.0, 0.3, 0.9}) {
    check_formula(ps::Normal(1.0, 4.0), x);
    check_formula(ps::Student(1.0, 4.0, 2.5), x);
    check_formula(ps::Gamma(3.0, 4.0), x);
    check_formula(ps::Gamma(0.0, 4.0), x);
    check_formula(ps::InverseGamma(3.0, 4.0), x + 1);
    check_formula(ps::InverseGamma<double>::ignorance(), x);
    check_formula(ps::Beta(3.0, 4.0), x);
    check_formula(ps::Trapezoid(0.0, 0.5, 0.6, 1.0), x);
    check_formula(ps::PiecewiseLinear<double>({{0, 0}, {0.3, 0.5}, {0.3, 1}, {0.3, 0.1}, {1, 0.7}}),
                  x);
    check_formula(ps::Dirichlet(Eigen::Vector3d(2, 0, 5)), {x, 0.05, 0.95 - x});
    check_formula(ps::NormalInverseGamma(1.0, 2.0, 3.0, 4.0), {x, 0.7});
    using Trivariate = ps::MultivariateNormal<double, 3>;
    for (const double last : {0.0, 0.5}) {  // With 0, one direction is unknown.
      const Eigen::Matrix3d root{{1, 2, 0}, {-1, 1, last}, {3, 1, 0}};
      check_formula(Trivariate(Eigen::Vector3d(1, 2, 3), root * root.transpose()), {x, -1, 2});
    }
  }
}

TEST_CASE("enclosures of the families reach their tails") {
  const auto cut = ps::enclose_cut(ps::InverseGamma(3.0, 2.0), 0.125);
  const auto level_at = [](const Wide& x) { return pow(2 / (3 * x), 3) * exp(3 - 2 / x); };
  CHECK(cut.converged());
  CHECK((level_at(cut.lower_end.lower) <= 0.125 && level_at(cut.lower_end.upper) >= 0.125));
  CHECK((level_at(cut.upper_end.upper) <= 0.125 && level_at(cut.upper_end.lower) >= 0.125));
  check_encloses(ps::enclose_cut(ps::InverseGamma(3.0, 2.0), 1).lower_end, Wide(2) / 3);
  // The log of the ratio is 4 log(1 + x^2) - x^2, which peaks at x^2 = 3.
  const ps::Normal sharp(0.0, 2.0);
  check_encloses(ps::enclose_divergence(sharp, ps::Student(0.0, 1.0, 4.0)), 4 * log(Wide(4)) - 3);
  // Two normal tails cancel, so only a bounded part converges.
  const ps::Normal broad(1.0, 1.0);
  check_encloses(ps::enclose_divergence(sharp, broad, {}, {-50, 50}), 1);
  const auto whole = ps::enclose_divergence(sharp, broad, {.max_boxes = 300});
  CHECK((whole.lower > 0.999 && whole.contains(1) && !whole.converged()));

  const ps::Maximum peaks(ps::Trapezoid(0.0, 1.0, 1.0, 2.0), ps::Trapezoid(5.0, 5.0, 6.0, 10.0));
  check_encloses(ps::enclose_possibility(peaks, {1.75, 4.5}), 0.25);
  check_encloses(ps::enclose_cut(peaks, 0.5).upper_end, 8);
  CHECK(ps::enclose_cut(peaks, 0).outer().upper == 10);
  CHECK(ps::enclose_divergence(sharp, peaks).lower == inf);
}

TEST_CASE("an enclosure follows vertical edges and level tails") {
  const ps::PiecewiseLinear<double> f(
      {{-inf, 0.25}, {0, 0.25}, {0, 0.5}, {1, 1}, {1, 0}, {5, 0.75}});
  check_encloses(ps::enclose_possibility(f, {-inf, -1e-9}), 0.25);
  check_encloses(ps::enclose_possibility(f, {-1, 0}), 0.5);
  check_encloses(ps::enclose_possibility(f, {1.5, 3}), 0.375);
  check_encloses(ps::enclose_cut(f, 0.875).upper_end, 1);
}

TEST_CASE("an enclosure on the simplex") {
  // The first class draws level with the second where both have 2 / 5.
  const auto lead = [](const auto& p) { return p[1] - p[0]; };
  const ps::Dirichlet f(Eigen::Vector3d(3, 1, 1));
  check_encloses(ps::enclose_possibility(f, ps::Preimage{lead, Line{0, 1}}), Wide(16) / 27);
}

TEST_CASE("enclosures check their arguments") {
  const ps::Normal f(0.0, 1.0);
  CHECK_ERROR(std::domain_error, "enclose_cut: level is 2", ps::enclose_cut(f, 2));
  CHECK_ERROR(std::domain_error, "enclose_possibility: the interval is from 1 to 0",
              ps::enclose_possibility(f, {1, 0}));
  const ps::LogFormula nowhere{Line{-2, -1}, [](auto x) { return log(x); }};
  CHECK_ERROR(std::domain_error, "the supremum of the formula is -inf",
              ps::detail::Enclosed("enclose_cut", nowhere, {}));
}

}  // namespace enclose_tests
