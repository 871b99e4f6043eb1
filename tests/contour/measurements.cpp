#include <possibility/contour/measurements.hpp>
#include <possibility/cut.hpp>
#include <possibility/event.hpp>

#include "coverage.hpp"

namespace contour_tests {

using namespace testing::coverage;

TEST_CASE("contours of measurements match SciPy") {
  const auto cases = testing::reference("contours.json");
  const ps::GaussianUnknownVariance unknown;
  for (const auto& c : cases["samples"]) {
    const std::vector<double> y = c["y"];
    const double mean = c["at"][0], variance = c["at"][1], rate = c["at"][2];
    const auto check = [&](const char* name, double value) {
      CHECK_MESSAGE(testing::relative_error(value, c[name]) < 1e-8, std::string(name));
    };
    check("z", ps::valid_contour(ps::Gaussian{variance}, y)(mean));
    check("t", ps::valid_contour(unknown, y, ps::Mean{})(mean));
    check("variance", ps::valid_contour(unknown, y, ps::Variance{})(variance));
    check("joint", ps::valid_contour(unknown, y)({mean, variance}));
    check("rate", ps::valid_contour(ps::Exponential{}, y)(rate));
  }
}

TEST_CASE("contours of measurements are uniform at the truth, from two values up") {
  constexpr double mean = 1e6, deviation = 1e-3, variance = deviation * deviation, rate = 3e-8;
  const ps::GaussianUnknownVariance unknown;
  std::mt19937_64 random(1);
  for (const Index n : {2, 3, 5, 30}) {
    CAPTURE(n);
    std::array<Misses, 5> misses;
    for (int run = 0; run < 2000; ++run) {
      const auto y = draw(n, std::normal_distribution(mean, deviation), random);
      const auto times = draw(n - 1, std::exponential_distribution(rate), random);
      misses[0].add(ps::valid_contour(ps::Gaussian{variance}, y)(mean));
      misses[1].add(ps::valid_contour(unknown, y, ps::Mean{})(mean));
      misses[2].add(ps::valid_contour(unknown, y, ps::Variance{})(variance));
      misses[3].add(ps::valid_contour(unknown, y)({mean, variance}));
      misses[4].add(ps::valid_contour(ps::Exponential{}, times)(rate));
    }
    for (const Misses& kind : misses) kind.check();
  }
}

TEST_CASE("the cut of a mean is Student's interval") {
  const auto f =
      ps::valid_contour(ps::GaussianUnknownVariance{}, std::vector{9.0, 11.0}, ps::Mean{});
  constexpr double t = 12.7062047361747;  // R: qt(0.975, 1)
  const auto range = ps::cut(f, 0.05);
  CHECK(testing::relative_error(range.lower, 10 - t) < 1e-12);
  CHECK(testing::relative_error(range.upper, 10 + t) < 1e-12);
  CHECK(ps::necessity_of(f, {10 - t, 10 + t}) == doctest::Approx(0.95));

  const auto single = ps::valid_contour(ps::Gaussian{4.0F}, 1.0F);
  CHECK(ps::cut(single, 0.05F).upper == doctest::Approx(1 + 2 * 1.959964));
  // R: log(2) + pnorm(-100, log.p = TRUE)
  CHECK(ps::valid_contour(ps::Gaussian{1.0}, 0.0).log(100) ==
        doctest::Approx(-5004.83).epsilon(1e-4));
}

TEST_CASE("the short cut for large samples covers a mean as seldom as the manual says") {
  const ps::GaussianUnknownVariance model;
  std::mt19937_64 random(6);
  for (const auto& [n, percent] : {std::pair{2, 75}, {3, 85}, {5, 90}, {30, 94}}) {
    const auto y = draw(n, std::normal_distribution(), random);
    const auto f = ps::update(ps::NormalInverseGamma<double>::ignorance(), model, y).function;
    const auto range = ps::cut(ps::marginal(f, ps::Mean{}), ps::level_for_confidence(0.95));
    const double coverage = 1 - ps::valid_contour(model, y, ps::Mean{})(range.upper);
    CHECK(std::lround(100 * coverage) == percent);
  }
}

TEST_CASE("the joint cut's bounds touch it, and hold each parameter's own cut") {
  const ps::GaussianUnknownVariance model;
  const std::vector y{9.8, 10.3, 9.9, 10.4, 10.1};
  const auto f = ps::valid_contour(model, y);
  const auto box = ps::cut(f, 0.05).bounds();
  CHECK(f({f.mode()[0], box.upper[1]}) == doctest::Approx(0.05));
  CHECK(ps::marginal(f, ps::Mean{})(box.lower[0]) == doctest::Approx(0.05));
  CHECK(box.lower[0] < ps::cut(ps::valid_contour(model, y, ps::Mean{}), 0.05).lower);
  CHECK(box.upper[1] > ps::cut(ps::valid_contour(model, y, ps::Variance{}), 0.05).upper);
}

TEST_CASE("values that show no noise rule nothing out") {
  const ps::GaussianUnknownVariance model;
  for (const std::vector<double>& y : {std::vector<double>{}, {3}, {0.1, 0.1, 0.1}}) {
    const auto mean = ps::cut(ps::valid_contour(model, y, ps::Mean{}), 0.05);
    const auto variance = ps::cut(ps::valid_contour(model, y, ps::Variance{}), 0.05);
    CHECK((mean.lower == -testing::inf && mean.upper == testing::inf));
    CHECK((variance.lower == 0 && variance.upper == testing::inf));
    CHECK(ps::valid_contour(model, y)({7, 1e-9}) == 1);
  }
  CHECK_ERROR(std::domain_error, "an observation is nan",
              ps::valid_contour(model, std::vector{1.0, testing::not_a_number}));
  CHECK_ERROR(std::domain_error, "unbounded", ps::valid_contour(ps::Exponential{}, 0.0));
}

}  // namespace contour_tests
