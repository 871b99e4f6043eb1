#include <possibility/glm.hpp>

#include "calculus/families.hpp"
#include "support/reference.hpp"

namespace profile_tests {

using testing::inf;
using testing::relative_error;
using testing::vector_of;
using Point = Eigen::VectorXd;
using Loss = std::function<double(const Point&)>;
using Normal = ps::MultivariateNormal<double>;

const double level = ps::level_for_confidence(0.95);
const ps::SearchOptions quick{.samples = 8};

/// The worse of the two ends' errors, in units of the interval's length.
double end_error(const ps::Interval<double>& found, double lower, double upper) {
  return std::max(relative_error(found.lower - lower, 0, upper - lower),
                  relative_error(found.upper - upper, 0, upper - lower));
}

template <class Regression>
void check_against_r(const nlohmann::json& fit) {
  const auto column = [&](const char* key) {
    return vector_of(fit[key].get<std::vector<double>>());
  };
  const Point coefficients = column("coefficients"), errors = column("errors");
  const Index size = coefficients.size();
  const Eigen::MatrixXd design = Eigen::MatrixXd::NullaryExpr(
      std::ssize(fit["design"]), size,
      [&](Index i, Index k) { return fit["design"][i][k].get<double>(); });
  const Regression loss(design, column("response"), column("sizes"));
  const auto posterior = ps::update(Normal::ignorance(size), loss);
  CHECK(posterior.log_normaliser.converged());
  CHECK(relative_error(posterior.log_normaliser.lower_bound, fit["log_likelihood"].get<double>()) <
        1e-12);
  CHECK((posterior.function.mode() - coefficients).cwiseQuotient(errors).cwiseAbs().maxCoeff() <
        1e-8);
  CHECK(posterior.conflict() < 1e-11);
  const Normal wald = ps::normal_approximation(posterior.function);
  for (Index k = 0; k < size; ++k) {
    INFO(fit["name"], ", coefficient ", k);
    const ps::Interval<double> range = ps::cut(ps::marginal(posterior.function, k), level);
    CHECK(end_error(range, fit["exact"][k][0], fit["exact"][k][1]) < 1e-9);
    CHECK(end_error(range, fit["confint"][k][0], fit["confint"][k][1]) < 1e-4);
    CHECK(relative_error(ps::marginal(wald, k).variance(), errors[k] * errors[k]) < 1e-5);
  }
  if (size > 4) return;
  // The same with no derivatives, and for a coefficient that the library is not told is one.
  const auto black_box =
      ps::update(Normal::ignorance(size), Loss(loss), ps::Modality::any, quick).function;
  const auto slope = ps::marginal(black_box, 1, quick);
  const auto odds =
      ps::marginal(black_box, Loss([](const Point& b) { return std::exp(b[1]); }), quick);
  const double lower = fit["exact"][1][0], upper = fit["exact"][1][1];
  CHECK(end_error(ps::cut(slope, level), lower, upper) < 1e-8);
  CHECK(end_error(ps::cut(odds, level), std::exp(lower), std::exp(upper)) < 1e-8);
  CHECK(relative_error(slope(upper), level) < 1e-8);
  CHECK(relative_error(odds(std::exp(lower)), level) < 1e-8);
}

TEST_CASE("profile intervals match R's on real data") {
  const nlohmann::json fits = testing::reference("glm.json");
  REQUIRE(fits.size() == 4);
  for (const nlohmann::json& fit : fits) {
    fit["family"] == "poisson" ? check_against_r<ps::PoissonRegression<double>>(fit)
                               : check_against_r<ps::LogisticRegression<double>>(fit);
  }
}

TEST_CASE("separated data give an infinite end") {
  // No successes in the second group, so its effect may be as low as you like. Its upper end
  // depends on the intercept alone, which a search of one variable finds.
  const Eigen::MatrixXd groups{{1, 0}, {1, 1}};
  const ps::LogisticRegression loss(groups, vector_of({4, 0}), vector_of({10, 6}));
  for (const auto& posterior :
       {ps::update(Normal::ignorance(2), loss), ps::update(Normal::ignorance(2), Loss(loss))}) {
    const ps::Interval<double> effect = ps::cut(ps::marginal(posterior.function, 1, quick), level);
    CHECK(effect.lower == -inf);
    const std::function<double(double)> at_the_end = [&](double a) {
      return -loss(vector_of({a, effect.upper}));
    };
    CHECK(relative_error(ps::supremum(ps::Interval<double>{}, at_the_end).lower_bound,
                         posterior.log_normaliser.lower_bound + std::log(level)) < 1e-9);
    const ps::Interval<double> odds = ps::cut(ps::Beta(4.0, 6.0), level);
    CHECK(end_error(ps::cut(ps::marginal(posterior.function, 0, quick), level),
                    std::log(odds.lower / (1 - odds.lower)),
                    std::log(odds.upper / (1 - odds.upper))) < 1e-8);
    const auto contrast =
        ps::marginal(posterior.function, Loss([](const Point& b) { return b[0] - b[1]; }), quick);
    CHECK(ps::cut(contrast, level).upper == inf);
  }

  // Every value above 1003.5 succeeds. The intercept must follow the slope to infinity.
  const Point x = Point::LinSpaced(8, 1000, 1007);
  Eigen::MatrixXd design(8, 2);
  design << Point::Ones(8), x;
  const auto steep =
      ps::update(Normal::ignorance(2), ps::LogisticRegression(design, x.array() > 1003.5)).function;
  const ps::Interval<double> slope = ps::cut(ps::marginal(steep, 1), level);
  CHECK(slope.upper == inf);
  // By symmetry the best threshold is 1003.5, at any slope.
  const double fit = -(1 + (-slope.lower * (x.array() - 1003.5).abs()).exp()).log().sum();
  CHECK(relative_error(fit, std::log(level)) < 1e-8);
  CHECK(ps::cut(ps::marginal(steep, 0), level).lower == -inf);

  const auto rates =
      ps::update(Normal::ignorance(2), ps::PoissonRegression(groups, vector_of({7, 0}))).function;
  CHECK(ps::cut(ps::marginal(rates, 1), level).lower == -inf);
}

TEST_CASE("a repeated column is unknown, and the others are not") {
  const Eigen::MatrixXd design{{1, 0.5}, {1, 1.5}, {1, 2}, {1, 4}};
  Eigen::MatrixXd repeated(4, 3);
  repeated << design, 3 * design.col(1);
  const Point counts = vector_of({3, 5, 4, 12});
  const auto plain =
      ps::update(Normal::ignorance(2), ps::PoissonRegression(design, counts)).function;
  const auto twice =
      ps::update(Normal::ignorance(3), ps::PoissonRegression(repeated, counts)).function;
  const auto intercept = ps::cut(ps::marginal(plain, 0), level),
             slope = ps::cut(ps::marginal(twice, 1), level);
  CHECK(end_error(ps::cut(ps::marginal(twice, 0), level), intercept.lower, intercept.upper) < 1e-8);
  CHECK((slope.lower == -inf && slope.upper == inf));

  CHECK_ERROR(std::domain_error, "successes[1] is 5",
              ps::LogisticRegression(design, vector_of({0, 5, 1, 1})));
  CHECK_ERROR(std::domain_error, "counts[0] is -3", ps::PoissonRegression(design, -counts));
  CHECK_ERROR(std::invalid_argument, "the response has 2",
              ps::PoissonRegression(design, counts.head(2)));
  CHECK_ERROR(std::invalid_argument, "coefficients has 3",
              ps::update(Normal::ignorance(3), ps::PoissonRegression(design, counts)));
}

TEST_CASE("marginals of a searched posterior match the closed forms") {
  using Nig = ps::NormalInverseGamma<double>;
  const std::vector data{1e6 + 9.8, 1e6 + 10.3, 1e6 + 9.9, 1e6 + 10.4};
  const Nig prior(1e6 + 9, 0.5, 1, 0.2);
  const auto exact = ps::update(prior, ps::GaussianUnknownVariance{}, data);
  const auto searched = ps::update(prior, [&data](const Eigen::Vector2d& x) {
    double sum = 0;
    for (const double y : data) sum += std::log(x[1]) + (y - x[0]) * (y - x[0]) / x[1];
    return sum / 2;
  });
  CHECK(relative_error(searched.conflict(), exact.conflict()) < 1e-8);
  for (const double t : {0.9, 1e-6}) {
    const auto mean = ps::cut(exact.function.mean_marginal(), t);
    const auto variance = ps::cut(exact.function.variance_marginal(), t);
    const auto box = ps::cut(searched.function, t).bounds();
    CHECK(end_error(box.side(0), mean.lower, mean.upper) < 1e-7);
    CHECK(relative_error(box.lower[1], variance.lower) +
              relative_error(box.upper[1], variance.upper) <
          1e-7);
  }
  CHECK(relative_error(ps::marginal(searched.function, ps::Variance{})(0.5),
                       exact.function.variance_marginal()(0.5)) < 1e-8);
  const auto once_more = ps::update(searched.function, ps::GaussianUnknownVariance{}, 1e6 + 11);
  CHECK(relative_error(
            once_more.log_normaliser.lower_bound,
            ps::update(exact.function, ps::GaussianUnknownVariance{}, 1e6 + 11).log_normaliser) <
        1e-8);

  const ps::Dirichlet classes(vector_of({5, 3, 2}));
  const ps::Custom erased(classes);
  const auto share = ps::cut(ps::marginal(classes, 1), 0.2);
  const auto gain = ps::expected_utility(erased, vector_of({0, 1, 0}), 0.2);
  CHECK(end_error(ps::cut(ps::marginal(erased, 1, quick), 0.2), share.lower, share.upper) < 1e-9);
  CHECK(end_error(gain, share.lower, share.upper) < 1e-9);
  CHECK(relative_error(ps::possibility_of(erased, ps::MostProbable{1}).lower_bound,
                       ps::possibility_of(classes, ps::MostProbable{1})) < 1e-9);
  const ps::FiniteMap<> merge{Eigen::VectorXi{{0, 1, 1}}, 2};
  CHECK(relative_error(ps::image(erased, merge)(vector_of({0.3, 0.7})), ps::Beta(5.0, 5.0)(0.3)) <
        1e-9);
}

TEST_CASE("conflict counts the values that the prior rules out") {
  const std::function<double(double)> loss = [](double x) { return (x - 4) * (x - 4) / 2; };
  CHECK(relative_error(ps::update(ps::Trapezoid<double>::interval(0, 1), loss).conflict(),
                       1 - std::exp(-4.5)) < 1e-12);
  const std::function<double(double)> heads = [](double p) { return -3 * std::log(p); };
  CHECK(relative_error(ps::update(ps::Beta(0.0, 3.0), heads).conflict(), 1 - 1.0 / 64) < 1e-12);
}

TEST_CASE("profiles follow a curved ridge, and find the corner of a cliff") {
  const auto plane = ps::Box<double>::everywhere(2);
  const Loss banana = [](const Point& x) {
    return -x[0] * x[0] / 2 - 50 * std::pow(x[1] - x[0] * x[0], 2);
  };
  const auto f = ps::normalise(plane, banana, ps::Modality::any, quick).function;
  const double depth = 2;
  CHECK(end_error(ps::cut(ps::marginal(f, 0, quick), std::exp(-depth)), -2, 2) < 1e-9);
  // With u = x^2 and y = u + d, the fall is u / 2 + 50 d^2, so d is 1 / 200 at the top.
  CHECK(end_error(ps::cut(ps::marginal(f, 1, quick), std::exp(-depth)), -0.2, 4.0025) < 1e-9);
  const auto radius = ps::marginal(f, Loss([](const Point& x) { return x[0] * x[0]; }), quick);
  CHECK(end_error(ps::cut(radius, std::exp(-depth)), 0, 4) < 1e-9);
  CHECK(radius(-1) == 0);
  const Loss off_centre = [](const Point& x) { return (x - vector_of({0.5, 0.3})).squaredNorm(); };
  const ps::Custom round(Normal(Point::Zero(2), Eigen::MatrixXd::Identity(2, 2)));
  CHECK(ps::cut(ps::marginal(round, off_centre, {.samples = 0}), 0.1).lower < 1e-12);

  const Loss wedge = [](const Point& x) {
    return x[0] + std::abs(x[1] - x[0]) <= 1 ? -x[0] * x[0] / 2 : -inf;
  };
  const auto g = ps::normalise(plane, wedge, ps::Modality::any, quick).function;
  CHECK(end_error(ps::cut(ps::marginal(g, 0, quick), std::exp(-depth)), -2, 1) < 1e-8);
  const Loss kinked = [](const Point& x) { return -x.cwiseAbs().sum(); };
  CHECK_ERROR(std::domain_error, "at a kink",
              ps::normal_approximation(ps::Custom(plane, kinked, Point::Zero(2))));
}

TEST_CASE("an image on a subspace takes every operation") {
  // The point (t, 2 t) for a standard normal t, as a searched image and as a singular normal.
  const std::function<Point(double)> line = [](double t) { return vector_of({t, 2 * t}); };
  const ps::Custom<ps::Box<double>> searched = ps::image(ps::Normal(0.0, 1.0), line, quick);
  const Normal exact = Normal::from_covariance(Point::Zero(2), Eigen::MatrixXd{{1, 2}, {2, 4}});
  const Loss loss = [](const Point& x) { return (x[1] - 5) * (x[1] - 5) / 2; };
  for (const auto& prior : {searched, ps::Custom(exact)}) {
    const auto posterior = ps::update(prior, loss, ps::Modality::any, quick).function;
    CHECK(testing::matrix_error(posterior.mode(), vector_of({2, 4})) < 1e-7);
    CHECK(posterior(vector_of({2, 4.5})) == 0);
    CHECK(end_error(ps::cut(ps::marginal(posterior, 0, quick), std::exp(-2.5)), 1, 3) < 1e-9);
    CHECK(testing::matrix_error(ps::normal_approximation(posterior).covariance(),
                                exact.covariance() / 5) < 1e-6);
    const auto step = ps::Linear(Eigen::MatrixXd{{1, 1}}).with_noise(Eigen::MatrixXd{{2.2}});
    CHECK(end_error(ps::cut(ps::marginal(ps::image(posterior, step), 0, quick), std::exp(-0.5)), 4,
                    8) < 1e-9);
  }
}

}  // namespace profile_tests
