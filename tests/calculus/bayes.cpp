#include <possibility/bayes.hpp>
#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

#include <functional>
#include <numbers>

namespace {

using testing::relative_error;

double normal_loss(double y, double mean, double variance) {
  return (std::log(2 * std::numbers::pi * variance) + (y - mean) * (y - mean) / variance) / 2;
}

/// Holds a conjugate model to Eq. 2 with the textbook `loss`, pointwise and by search, and checks
/// that neither the order of the data nor their batching matters.
template <class F, class Model, class Y>
void check_model(
    const F& prior, const F& ignorance, const Model& model, std::vector<Y> data,
    const typename F::Point& x,
    const std::type_identity_t<std::function<double(const typename F::Point&, const Y&)>>& loss) {
  const auto total_loss = [&](const typename F::Point& theta) {
    double sum = 0;
    for (const Y& y : data) sum += loss(theta, y);
    return sum;
  };
  const auto batch = ps::update(prior, model, data);
  CHECK(relative_error(batch.function.log(x) + batch.log_normaliser, prior.log(x) - total_loss(x)) <
        1e-13);
  const auto searched = ps::update(prior, total_loss);
  CHECK(searched.log_normaliser.converged());
  CHECK(relative_error(searched.log_normaliser.lower_bound, batch.log_normaliser) < 1e-12);
  CHECK(relative_error(searched.function.log(x), batch.function.log(x)) < 1e-10);

  const auto likelihood = ps::update(ignorance, model, data);
  CHECK(relative_error(likelihood.function.log(x) + likelihood.log_normaliser, -total_loss(x)) <
        1e-13);
  CHECK(likelihood.conflict() == 0);
  CHECK(relative_error(1 - batch.conflict(), batch.normaliser() / likelihood.normaliser()) < 1e-12);

  for (int order = 0; order < 2; ++order) {
    F sequential = prior;
    double log_normaliser = 0;
    for (const Y& y : data) {
      const auto step = ps::update(sequential, model, y);
      sequential = step.function;
      log_normaliser += step.log_normaliser;
    }
    CHECK(relative_error(sequential.log(x), batch.function.log(x)) < 1e-12);
    CHECK(relative_error(log_normaliser, batch.log_normaliser) < 1e-13);
    std::reverse(data.begin(), data.end());
  }
  const auto unchanged = ps::update(prior, model, std::vector<Y>{});
  CHECK(unchanged.function.log(x) == prior.log(x));
  CHECK(unchanged.normaliser() == 1);
}

}  // namespace

TEST_CASE("update: categorical and Bernoulli") {
  using testing::vector_of;
  check_model(ps::Dirichlet(vector_of({2, 0.5, 1})), ps::Dirichlet<double>::ignorance(3),
              ps::Categorical{}, std::vector{0, 2, 2, 1, 2}, vector_of({0.2, 0.3, 0.5}),
              [](const Eigen::VectorXd& p, int y) { return -std::log(p[y]); });
  check_model(ps::Beta(1.0, 4.0), ps::Beta<double>::ignorance(), ps::Bernoulli{},
              std::vector{1, 1, 0, 1}, 0.3,
              [](double p, int y) { return -std::log(y == 1 ? p : 1 - p); });
  CHECK(ps::update(ps::Beta(1.0, 4.0), ps::Bernoulli{}, true).function.successes() == 2);
  CHECK_ERROR(std::domain_error, "a label is 3; expected 0 to 2",
              ps::update(ps::Dirichlet<double>::ignorance(3), ps::Categorical{}, 3));
}

TEST_CASE("update: Poisson and exponential") {
  const ps::Gamma prior(2.0, 0.5), ignorance = ps::Gamma<double>::ignorance();
  check_model(
      prior, ignorance, ps::Poisson{.exposure = 2}, std::vector{3, 0, 31, 32, 70}, 9.0,
      [](double rate, int y) { return 2 * rate - y * std::log(2 * rate) + std::lgamma(y + 1); });
  check_model(prior, ignorance, ps::Exponential{}, std::vector{0.5, 0.0, 2.25}, 1.5,
              [](double rate, double y) { return rate * y - std::log(rate); });
  // By Stirling, the greatest probability of a count y is 1 / sqrt(2 pi y), to 1 / (12 y).
  CHECK(relative_error(ps::update(ignorance, ps::Poisson{}, Index{1000000000000}).normaliser(),
                       1 / std::sqrt(2e12 * std::numbers::pi)) < 1e-12);
  CHECK(ps::update(ignorance, ps::Poisson{}, 0).function.mode() == 0);
  CHECK_ERROR(std::domain_error, "a count is -1", ps::update(prior, ps::Poisson{}, -1));
  CHECK_ERROR(std::domain_error, "a time is -1", ps::update(prior, ps::Exponential{}, -1.0));
  CHECK_ERROR(std::domain_error, "unbounded", ps::update(ignorance, ps::Exponential{}, 0.0));
}

TEST_CASE("update: normal measurements") {
  using Nig = ps::NormalInverseGamma<double>;
  const std::vector<double> data{1.5, -0.25, 0.75, 3};
  check_model(ps::Normal(0.5, 2.0), ps::Normal<double>::ignorance(), ps::Gaussian{1.5}, data, 0.1,
              [](double mean, double y) { return normal_loss(y, mean, 1.5); });
  const ps::GaussianUnknownVariance model;
  check_model(Nig(0.25, 4, 3, 2), Nig::ignorance(), model, data, {0.1, 0.7},
              [](const Eigen::Vector2d& x, double y) { return normal_loss(y, x[0], x[1]); });

  const auto near = ps::update(Nig(0, 2, 1, 1), model, std::vector{1.0, -1.0, 1.0});
  const auto far = ps::update(Nig(1e9, 2, 1, 1), model, std::vector{1e9 + 1, 1e9 - 1, 1e9 + 1});
  CHECK(far.function.beta() == near.function.beta());
  CHECK(far.log_normaliser == near.log_normaliser);

  CHECK_ERROR(std::domain_error, "unbounded", ps::update(Nig::ignorance(), model, 1.0));
  CHECK_ERROR(std::domain_error, "unbounded",
              ps::update(Nig::ignorance(), model, std::vector{2.0, 2.0}));
  CHECK_ERROR(std::domain_error, "unbounded", ps::update(Nig(0, 1, 1, 1), model, 1.0).conflict());
  CHECK_ERROR(std::domain_error, "an observation is nan",
              ps::update(Nig::ignorance(), model, testing::not_a_number));
}

TEST_CASE("update: linear-Gaussian, through a singular precision") {
  using State = ps::MultivariateNormal<double>;
  using testing::vector_of;
  const Eigen::MatrixXd h{{1, 2, 0}, {0, 1, -1}}, noise{{2, 0.5}, {0.5, 1}};
  const ps::LinearGaussian model(h, noise);
  const std::vector<Eigen::VectorXd> data{vector_of({1, 2}), vector_of({0.5, -1}),
                                          vector_of({3, 0})};
  check_model(State(vector_of({1, 0, -1}), Eigen::MatrixXd{{2, 1, 0}, {1, 2, 0}, {0, 0, 0}}),
              State::ignorance(3), model, data, vector_of({0.3, 0.2, 0.1}),
              [](const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
                // The second residual given the first has variance 1 - 0.5^2 / 2.
                const double first = y[0] - x[0] - 2 * x[1], second = y[1] - x[1] + x[2];
                return normal_loss(first, 0, 2) + normal_loss(second, first / 4, 0.875);
              });
  CHECK(ps::update(State::ignorance(3), model, data).function.rank() == 2);
  CHECK_ERROR(std::invalid_argument, "an observation has 3 entries",
              ps::update(State::ignorance(3), model, vector_of({1, 2, 3})));
}

TEST_CASE("update: finitely many hypotheses") {
  const ps::Finite prior(testing::vector_of({1, 0.5, 0}));
  const auto result =
      ps::update(prior, [](Index k) { return 1000.0 * static_cast<double>(2 - k); });
  CHECK(result.function.mode() == 1);
  CHECK(relative_error(result.function.log(0), std::log(2) - 1000) < 1e-15);
  CHECK(relative_error(result.log_normaliser, std::log(0.5) - 1000) < 1e-15);
  CHECK_ERROR(std::domain_error, "total conflict",
              ps::update(prior, [](Index k) { return k == 2 ? 0 : testing::inf; }));
  CHECK_ERROR(std::domain_error, "unbounded",
              ps::update(prior, [](Index) { return -testing::inf; }));
}

TEST_CASE("update: a search reports an empty result and an unbounded likelihood") {
  const auto line = ps::Normal<double>::ignorance();
  const std::vector<std::function<double(double)>> unbounded{
      [](double x) { return -x; }, [](double x) { return -std::log1p(std::abs(x)); },
      [](double x) { return std::log(std::abs(x * x - 2)); },
      [](double x) { return x > 0 ? std::log(x) / 2 : testing::inf; }};
  for (const auto& loss : unbounded)
    CHECK_ERROR(std::domain_error, "unbounded", ps::update(line, loss));
  const auto one_value = [](const Eigen::Vector2d& x) { return normal_loss(0.7, x[0], x[1]); };
  CHECK_ERROR(std::domain_error, "unbounded",
              ps::update(ps::NormalInverseGamma<double>::ignorance(), one_value));
  const std::function<double(double)> impossible = [](double) { return testing::inf; };
  CHECK_ERROR(std::domain_error, "does not prove", ps::update(line, impossible));
  // A supremum that is only approached, at infinity, is still finite.
  const std::function<double(double)> logistic = [](double x) { return std::log1p(std::exp(-x)); };
  CHECK(ps::update(line, logistic).log_normaliser.lower_bound > -1e-14);
}
