// The filter, the smoother, the gate and the likelihood.

#include <possibility/filter/gate.hpp>
#include <possibility/filter/smoother.hpp>

#include "filter/linear_models.hpp"
#include "support/reference.hpp"

namespace {
namespace kalman {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using testing::matrix_error;
using testing::not_a_number;
using testing::relative_error;
using State = ps::MultivariateNormal<double>;

/// A level, or a level and its slope. `variances` are the sensor's, and then the state's.
template <class Filter>
Filter run_structural(const nlohmann::json& readings, const std::vector<double>& variances,
                      std::vector<State>& states) {
  const Index size = std::ssize(variances) - 1;
  const MatrixXd f = MatrixXd{{1, 1}, {0, 1}}.topLeftCorner(size, size);
  const auto motion =
      ps::Linear(f).with_noise(MatrixXd(VectorXd::Map(&variances[1], size).asDiagonal()));
  const ps::LinearGaussian sensor(MatrixXd(MatrixXd::Identity(1, size)), MatrixXd{{variances[0]}});
  Filter filter(State::ignorance(size));
  for (const auto& y : readings) {
    filter.predict(motion);
    filter.update(sensor,
                  VectorXd(VectorXd::Constant(1, y.is_null() ? not_a_number : y.get<double>())));
    if (filter.state().rank() == size) states.push_back(filter.state());
  }
  return filter;
}

void check_states(const std::vector<State>& states, const nlohmann::json& expected) {
  REQUIRE(states.size() == expected.size());
  double worst = 0;
  for (std::size_t t = 0; t < states.size(); ++t) {
    const auto values = expected[t].get<std::vector<double>>();
    const Index size = states[t].size();
    worst =
        std::max({worst, matrix_error(states[t].mean(), VectorXd::Map(values.data(), size)),
                  matrix_error(states[t].covariance(), MatrixXd::Map(&values[size], size, size))});
  }
  CHECK(worst < 1e-12);
}

TEST_CASE("the Nile: statsmodels' exact diffuse filter, smoother and likelihood") {
  for (const auto& expected : testing::reference("filter.json")) {
    const auto variances = expected["variances"].get<std::vector<double>>();
    std::vector<State> filtered, remembered;
    const auto filter =
        run_structural<ps::KalmanFilter<double>>(expected["readings"], variances, filtered);
    const auto smoother =
        run_structural<ps::KalmanSmoother<double>>(expected["readings"], variances, remembered);
    check_states(filtered, expected["filtered"]);
    check_states(remembered, expected["filtered"]);
    check_states(smoother.smooth(), expected["smoothed"]);
    CHECK(relative_error(filter.log_likelihood(), expected["log_likelihood"].get<double>()) <
          1e-13);
    CHECK(relative_error(smoother.log_likelihood(), filter.log_likelihood()) < 1e-13);
  }
}

TEST_CASE("the Nile: the likelihood peaks at the textbook's noise levels") {
  const auto readings = testing::reference("filter.json")["level"]["readings"];
  const auto likelihood = [&](double r, double q) {
    std::vector<State> states;
    return run_structural<ps::KalmanFilter<double>>(readings, {r, q}, states).log_likelihood();
  };
  const double best = likelihood(15099, 1469);
  for (const double factor : {1e-6, 0.999, 1.001, 1e6}) {
    CHECK(likelihood(15099 * factor, 1469) < best);
    CHECK(likelihood(15099, 1469 * factor) < best);
  }
}

TEST_CASE("smoother: a mode that decays without noise is recovered from far away") {
  // x0 - x1 shrinks by 0.8 a step and gets no noise, so the last readings say nothing new of it.
  const auto motion = ps::Linear(MatrixXd{{0.9, 0.1}, {0.1, 0.9}}).with_noise(MatrixXd::Ones(2, 2));
  const ps::LinearGaussian sensor(MatrixXd{{1, 0}}, MatrixXd{{1}});
  ps::KalmanSmoother smoother(State::ignorance(2));
  const auto first_after = [&](int from, int to) {
    for (int t = from; t < to; ++t) {
      smoother.update(sensor, VectorXd(VectorXd::Constant(1, std::sin(t))));
      smoother.predict(motion);
    }
    return smoother.smooth().front();
  };
  const State early = first_after(0, 120), late = first_after(120, 600);
  CHECK(matrix_error(late.mean(), early.mean()) < 1e-9);
  CHECK(matrix_error(late.covariance(), early.covariance()) < 1e-9);
}

TEST_CASE("filter: the entries of a reading that are present are used, with their own noise") {
  const MatrixXd h{{1, 2}, {0, 1}, {3, -1}}, r{{2, 1, 0.5}, {1, 3, 1}, {0.5, 1, 1}};
  const State prior = State::from_covariance(VectorXd{{1.0, 2.0}}, MatrixXd{{4, 1}, {1, 2}});
  ps::KalmanFilter partial(prior), smaller(prior);
  const auto correction =
      partial.update(ps::LinearGaussian(h, r), VectorXd{{not_a_number, 1.0, 4.0}});
  smaller.update(ps::LinearGaussian(MatrixXd(h.bottomRows(2)), MatrixXd(r.bottomRightCorner(2, 2))),
                 VectorXd{{1.0, 4.0}});
  CHECK(correction.innovation.degrees_of_freedom == 2);
  CHECK(matrix_error(partial.state().mean(), smaller.state().mean()) < 1e-14);
  CHECK(matrix_error(partial.state().covariance(), smaller.state().covariance()) < 1e-14);
  CHECK(relative_error(partial.log_likelihood(), smaller.log_likelihood()) < 1e-14);
  CHECK_ERROR(
      std::domain_error, "y[1] is inf",
      partial.update(ps::LinearGaussian(h, r), VectorXd{{not_a_number, testing::inf, 4.0}}));
  CHECK_ERROR(std::invalid_argument, "an observation has 2 entries",
              partial.update(ps::LinearGaussian(h, r), VectorXd{{1.0, 4.0}}));
}

TEST_CASE("gate: it rejects its stated share of good readings, in any dimension") {
  constexpr int draws = 4000;
  constexpr double rate = 0.05;
  const ps::Gate gate(rate);
  std::mt19937_64 random(1);
  std::normal_distribution<double> standard;
  const auto normal = [&](Index size) -> VectorXd {
    return VectorXd::NullaryExpr(size, [&] { return standard(random); });
  };
  struct Case {
    Index rows, size, unknown;
  };
  for (const auto [rows, size, unknown] :
       {Case{1, 2, 0}, Case{2, 4, 0}, Case{6, 6, 0}, Case{12, 3, 0}, Case{4, 3, 2}}) {
    testing::linear::Generator generator(rows);
    const MatrixXd h = generator.integers(rows, size, 4), root = generator.integers(size, size, 4);
    const MatrixXd noise = generator.integers(rows, rows, 2) + 9 * MatrixXd::Identity(rows, rows);
    MatrixXd free = MatrixXd::Zero(size, size);
    free.diagonal().head(unknown).setConstant(1e3);
    const State prior =
        ps::image(State::ignorance(size), ps::Linear(free).with_noise(ps::detail::gram(root)));
    const ps::LinearGaussian sensor(h, ps::detail::gram(noise));
    int rejected = 0;
    for (int i = 0; i < draws; ++i) {
      const VectorXd x = root.lazyProduct(normal(size)) + free.lazyProduct(normal(size));
      const VectorXd y = h.lazyProduct(x) + noise.lazyProduct(normal(rows));
      rejected += gate.accepts(sensor.innovation(prior, y)) ? 0 : 1;
    }
    INFO(h.rows(), " readings of ", h.cols(), " states");
    CHECK(std::abs(rejected - draws * rate) < 4 * std::sqrt(draws * rate * (1 - rate)));
  }
}

TEST_CASE("gate: a rejected reading changes nothing, and a contradiction is always rejected") {
  const ps::LinearGaussian exact(MatrixXd{{1}}, MatrixXd{{0}});
  const VectorXd one = VectorXd::Ones(1), two = 2 * one;
  ps::KalmanFilter filter(State::ignorance(1));
  CHECK(filter.update(exact, one, ps::Gate(0.5)).accepted);
  CHECK_FALSE(filter.update(exact, two, ps::Gate(0)).accepted);
  CHECK_ERROR(std::domain_error, "total conflict", filter.update(exact, two));
  CHECK((filter.state().mean() == one && filter.log_likelihood() == 0));
  CHECK_ERROR(std::domain_error, "false_alarm_rate is 1", ps::Gate(1));
  CHECK(relative_error(ps::tail_probability(ps::Innovation<double>{3, 2, 0}), std::exp(-1.5)) <
        1e-15);
}

}  // namespace kalman
}  // namespace
