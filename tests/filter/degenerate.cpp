// Normal functions with vague, exact and unknown directions.

#include <possibility/combine.hpp>
#include <possibility/divergence.hpp>
#include <possibility/filter/smoother.hpp>

#include "filter/linear_models.hpp"

namespace {
namespace degenerate {

using namespace testing::linear;
using testing::inf;
using testing::matrix_error;
using testing::relative_error;
using State = ps::MultivariateNormal<double>;

MatrixXd number(double value) { return MatrixXd::Constant(1, 1, value); }
VectorXd reading(double value) { return VectorXd::Constant(1, value); }

ps::Posterior<State> read_exactly(const State& prior, const MatrixXd& h, double y) {
  return ps::update(prior, ps::LinearGaussian(h, number(0)), reading(y));
}

/// The worst error of a mean or a variance over a run, against the textbook filter in 77 digits.
template <class T>
double run_error(Model model, int steps) {
  using M = ps::Matrix<T>;
  const auto precise = [](const M& m) { return ps::Matrix<Precise>(m.template cast<Precise>()); };
  const M f = model.f.cast<T>(), q = model.q.cast<T>(), p0 = model.p0.cast<T>();
  const M h = model.h.cast<T>(), r = model.r.cast<T>();
  const ps::Vector<T> start = ps::Vector<T>::Zero(f.rows());
  Joseph<Precise> truth{precise(start), precise(p0)};
  auto state = ps::MultivariateNormal<T>::from_covariance(start, p0);
  double worst = 0;
  for (int t = 0; t < steps; ++t) {
    const ps::Vector<T> y = ps::Vector<T>::Constant(1, T(1 + 0.5 * t + std::sin(t) / 8));
    state = ps::update(ps::image(state, ps::Linear(f).with_noise(q)), ps::LinearGaussian(h, r), y)
                .function;
    truth.predict(precise(f), precise(q));
    truth.update(precise(h), precise(r), precise(y));
    const Moments expected = moments(truth.mean, truth.covariance);
    worst = std::max({worst, matrix_error(state.mean(), expected.mean),
                      matrix_error(state.covariance(), expected.covariance)});
  }
  return worst;
}

Model model_of(MatrixXd f, MatrixXd q, MatrixXd h, double r, MatrixXd p0) {
  return {std::move(f), std::move(q), std::move(h), number(r), std::move(p0), {}, {}, {}};
}

TEST_CASE_TEMPLATE("normal: a sharp reading does not erase a vague prior", T, float, double) {
  using M = ps::Matrix<T>;
  const T variance = T(testing::by_precision<T>(1, 1e-9));
  const double tolerance = testing::by_precision<T>(2e-6, 1e-14);
  const ps::Vector<T> zero = ps::Vector<T>::Zero(2), ten = ps::Vector<T>::Constant(1, 10);
  const auto prior =
      ps::MultivariateNormal<T>::from_covariance(zero, M(M::Identity(2, 2) * T(1e6)));
  const M sum{{1, 1}};
  const auto f =
      ps::update(prior, ps::LinearGaussian(sum, M(M::Constant(1, 1, variance))), ten).function;
  CHECK(f.rank() == 2);
  CHECK(matrix_error(f.mean(), VectorXd{{5.0, 5.0}}) < tolerance);
  CHECK(relative_error(ps::marginal(f, 1).variance(), 5e5) < tolerance);
  CHECK(relative_error(ps::image(f, ps::Linear(sum)).covariance()(0, 0), variance) < 1e-5);
  CHECK(ps::max_divergence(f, ps::temper(f, 0.5)) == 0);
  CHECK(ps::max_divergence(f, ps::temper(f, 2)) == inf);
}

TEST_CASE("normal: singular noise, decaying modes, and vague or exact starts") {
  const MatrixXd two = MatrixXd::Identity(2, 2), three = MatrixXd::Identity(3, 3);
  CHECK(run_error<double>(model_of(MatrixXd{{0.9, 0.1}, {0.1, 0.9}}, MatrixXd::Ones(2, 2),
                                   MatrixXd{{1, 0}}, 1, two),
                          400) < 1e-13);
  const Model decaying =
      model_of(MatrixXd{{1, 0}, {0, 0.5}}, MatrixXd{{1, 0}, {0, 0}}, MatrixXd{{1, 1}}, 1, two);
  CHECK(run_error<double>(decaying, 1200) < 1e-14);
  CHECK(run_error<float>(decaying, 200) < 1e-6);

  const auto acceleration = [&](double r, const MatrixXd& p0) {
    const VectorXd jerk{{0.125, 0.25, 0.25}};
    return model_of(MatrixXd{{1, 1, 0.5}, {0, 1, 1}, {0, 0, 1}}, ps::detail::gram(jerk),
                    MatrixXd{{1, 0, 0}}, r, p0);
  };
  CHECK(run_error<float>(acceleration(0.01, 1e4 * three), 50) < 1e-4);
  CHECK(run_error<double>(acceleration(0.01, 1e12 * three), 50) < 1e-9);
  CHECK(run_error<double>(acceleration(0.01, MatrixXd::Ones(3, 3)), 50) < 1e-13);
  CHECK(run_error<double>(acceleration(0.01, 0 * three), 50) < 1e-13);
  CHECK(run_error<double>(acceleration(0, three), 50) < 1e-11);
}

TEST_CASE("normal: exact knowledge is kept, confirmed or contradicted") {
  const MatrixXd covariance{{3, 1, 0.1}, {1, 2, 0.7}, {0.1, 0.7, 5}};
  const State prior = State::from_covariance(VectorXd{{1e6, -0.3, 0.7}}, covariance);
  const MatrixXd plus{{0.1, 0.3, 0.7}}, minus{{0.1, 0.3, -0.7}}, last{{0, 0, 1}};
  const State f = read_exactly(read_exactly(prior, plus, 1.7).function, minus, 0.3).function;
  CHECK((f.has_exact_directions() && f.rank() == 3));
  CHECK(f.covariance().row(2).isZero(0));
  CHECK(ps::marginal(f, 2).variance() == std::numeric_limits<double>::min());
  CHECK(f(VectorXd(f.mean() + 0.3 * f.covariance_root().rowwise().sum())) ==
        doctest::Approx(std::exp(-0.045)));
  CHECK(f(VectorXd(f.mean() + VectorXd{{0, 0, 1e-3}})) == 0);
  CHECK_ERROR(std::domain_error, "known exactly", f.precision());
  CHECK(ps::temper(f, 0.1).has_exact_directions());
  CHECK(ps::temper(f, 0).is_ignorant());

  const auto again = read_exactly(f, last, 1);
  CHECK((again.log_normaliser == 0 && again.conflict() == 0));
  CHECK(matrix_error(again.function.covariance(), f.covariance()) < 1e-15);
  CHECK_ERROR(std::domain_error, "update: total conflict", read_exactly(f, last, 1.001));
  CHECK(ps::LinearGaussian(last, number(0)).innovation(f, reading(2)).squared_distance == inf);
  const std::vector<VectorXd> differing{reading(1), reading(2)};
  CHECK_ERROR(std::domain_error, "total conflict",
              ps::update(prior, ps::LinearGaussian(last, number(0)), differing));
  CHECK_ERROR(std::domain_error, "product: total conflict",
              ps::product(f, read_exactly(prior, last, 2).function));

  // An exact reading is as possible as the prior's marginal says.
  CHECK(relative_error(read_exactly(prior, last, 2).log_normaliser, ps::marginal(prior, 2).log(2)) <
        1e-15);
  const State flat = ps::image(prior, ps::Linear(MatrixXd{{0.1, 0.7, 0}, {0.3, 2.1, 0}}));
  CHECK(flat.has_exact_directions());
  const State line = State::from_covariance_root(VectorXd::Zero(2), MatrixXd{{1, 2, 2}, {3, 6, 6}});
  CHECK((line.has_exact_directions() && line.covariance() == MatrixXd{{9, 27}, {27, 81}}));
}

TEST_CASE_TEMPLATE("normal: a conserved total can be confirmed at every step", T, float, double) {
  using M = ps::Matrix<T>;
  const M f = MatrixXd{{0.7, 0.2, 0.1}, {0.2, 0.5, 0.3}, {0.1, 0.3, 0.6}}.cast<T>();
  const M q = MatrixXd{{0.2, -0.1, -0.1}, {-0.1, 0.2, -0.1}, {-0.1, -0.1, 0.2}}.cast<T>();
  const auto motion = ps::Linear(f).with_noise(q);
  const ps::LinearGaussian total(M{{1, 1, 1}}, M(M::Zero(1, 1))),
      first(M{{1, 0, 0}}, M(M::Ones(1, 1)));
  const ps::Vector<T> thirty = ps::Vector<T>::Constant(1, 30);
  ps::KalmanFilter confirmed(ps::MultivariateNormal<T>::ignorance(3));
  confirmed.update(total, thirty);
  auto once = confirmed;
  Index surprises = 0;
  for (int t = 0; t < 1000; ++t) {
    for (auto* filter : {&confirmed, &once}) {
      filter->predict(motion);
      filter->update(first, ps::Vector<T>(ps::Vector<T>::Constant(1, T(10 + std::sin(t)))));
    }
    surprises += confirmed.update(total, thirty).innovation.degrees_of_freedom;
  }
  CHECK(surprises == 0);
  CHECK(matrix_error(confirmed.state().covariance(), once.state().covariance()) <
        testing::by_precision<T>(1e-4, 1e-12));
}

TEST_CASE("normal: what cannot be observed stays unknown, even as it decays") {
  // The sensor is blind to (7, -2), an eigenvector of eigenvalue 0.25. The other is 1.25.
  const auto motion =
      ps::Linear(MatrixXd{{0.55, 1.05}, {0.2, 0.95}}).with_noise(MatrixXd::Identity(2, 2));
  const MatrixXd h{{0.2, 0.7}};
  ps::KalmanFilter filter(State::ignorance(2));
  for (int t = 0; t < 200; ++t) {
    filter.predict(motion);
    filter.update(ps::LinearGaussian(h, number(1)), reading(3));
  }
  CHECK(filter.state().rank() == 1);
  CHECK(ps::image(filter.state(), ps::Linear(h)).rank() == 1);
}

/// m + S z + N w, with small integers times `unit` in all three.
State random_state(Generator& generator, const VectorXd& unit) {
  const auto columns = [&](int count) {
    MatrixXd m = unit.asDiagonal() * generator.integers(unit.size(), unit.size(), 3);
    m.rightCols(unit.size() - count).setZero();
    return m;
  };
  const VectorXd mean = columns(1).col(0);
  const MatrixXd root = columns(generator.between(1, 4)),
                 unknown = columns(generator.between(0, 2));
  return ps::image(State::ignorance(unit.size()),
                   ps::Linear(unknown).with_offset(mean).with_noise(ps::detail::gram(root)));
}

TEST_CASE("normal: the laws hold with unknown and exact directions, in any units") {
  int conflicts = 0, exact = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    INFO("seed ", seed);
    std::vector<double> normalisers;
    for (const VectorXd& unit :
         {VectorXd(VectorXd::Ones(4)), VectorXd{{3e-9, 0.7, 1e11, 1.3e-4}}}) {
      Generator generator(seed);
      const State f = random_state(generator, unit), g = random_state(generator, unit);
      const auto point_of = [&](const State& h) -> VectorXd {
        const VectorXd z = generator.noise(4);
        VectorXd x = h.mean() + h.covariance_root().lazyProduct(z) +
                     h.unknown_directions().lazyProduct(unit.cwiseProduct(generator.noise(4)));
        const VectorXd used = h.covariance_root().colwise().any().cast<double>().transpose();
        CHECK(relative_error(h.log(x), z.cwiseProduct(used).squaredNorm() / -2, 1) < 1e-9);
        return x;
      };
      CHECK(ps::max_divergence(f, ps::temper(f, 0.5)) == 0);
      try {
        const auto [both, log_normaliser] = ps::product(f, g);
        const VectorXd x = point_of(both);
        CHECK(relative_error(both.log(x) + log_normaliser, f.log(x) + g.log(x), 1) < 1e-9);
        CHECK(ps::max_divergence(both, ps::temper(f, 0.9)) <= 1e-8 - log_normaliser * (1 + 1e-8));
        normalisers.push_back(log_normaliser);
        exact += both.has_exact_directions() ? 1 : 0;
      } catch (const std::domain_error&) {
        CHECK(ps::max_divergence(f, g) == inf);
        normalisers.push_back(-inf);
        ++conflicts;
      }
    }
    CHECK(relative_error(normalisers[1], normalisers[0], 1) < 1e-9);
  }
  CHECK(conflicts > 10);
  CHECK(exact > 100);
}

TEST_CASE("update: redundant readings are judged against their own best fit") {
  const ps::LinearGaussian twice(MatrixXd{{1}, {1}}, MatrixXd::Identity(2, 2));
  const State prior = State::from_covariance(reading(0), number(0.5));
  const auto posterior = ps::update(prior, twice, VectorXd{{-1.0, 5.0}});
  CHECK(relative_error(posterior.log_agreement.value_or(0), -2) < 1e-14);  // The mean is 2 +- 1.
  CHECK(relative_error(twice.innovation(prior, VectorXd{{-1.0, 5.0}}).squared_distance, 22) <
        1e-14);
}

TEST_CASE("update: a long design matrix gives what its rows give one by one") {
  constexpr Index rows = 75;
  Generator generator(1);
  const MatrixXd h = generator.integers(rows, 3, 4);
  const VectorXd variances = generator.powers_of_two(rows, -3, 3), y = generator.noise(rows);
  const auto one_by_one = [&](State state) {
    double log_normaliser = 0;
    for (Index i = 0; i < rows; ++i) {
      const auto step = ps::update(
          state, ps::LinearGaussian(MatrixXd(h.row(i)), number(variances[i])), reading(y[i]));
      state = step.function;
      log_normaliser += step.log_normaliser;
    }
    return ps::Normalised<State>{state, log_normaliser};
  };
  const State prior(VectorXd::Ones(3), MatrixXd(VectorXd{{9.0, 0.0, 4.0}}.asDiagonal()));
  const auto batch = ps::update(prior, ps::LinearGaussian(h, MatrixXd(variances.asDiagonal())), y);
  const auto expected = one_by_one(prior);
  CHECK(matrix_error(batch.function.mean(), expected.function.mean()) < 1e-12);
  CHECK(matrix_error(batch.function.covariance(), expected.function.covariance()) < 1e-12);
  CHECK(relative_error(batch.log_normaliser, expected.log_normaliser) < 1e-13);
  CHECK(relative_error(batch.log_agreement.value_or(0),
                       expected.log_normaliser - one_by_one(State::ignorance(3)).log_normaliser) <
        1e-12);
}

TEST_CASE("normal: a variance that overflows becomes unknown, and a mean that does is an error") {
  const State f = State::from_covariance(reading(0), number(1e300));
  CHECK(ps::image(f, ps::Linear(number(1e10))).is_ignorant());
  CHECK(ps::temper(f, 1e-20).is_ignorant());
  const State far = State::from_covariance(reading(1e300), number(1));
  CHECK_ERROR(std::domain_error, "overflowed", ps::image(far, ps::Linear(number(1e10))));

  // No sensor sees the second coordinate, which grows without bound.
  const auto motion =
      ps::Linear(MatrixXd{{1, 0}, {0, 1e3}}).with_noise(VectorXd::Ones(2).asDiagonal());
  const ps::LinearGaussian sensor(MatrixXd{{1, 0}}, 1);
  State state = State::from_covariance(VectorXd::Ones(2), VectorXd::Ones(2).asDiagonal());
  for (int t = 0; t < 150; ++t)
    state = ps::update(ps::image(state, motion), sensor, reading(3)).function;
  CHECK(ps::marginal(state, 1).is_ignorant());
  CHECK(relative_error(state.mean()[0], 3) < 1e-14);
  CHECK(relative_error(ps::marginal(state, 0).variance(), (std::sqrt(5.0) - 1) / 2) < 1e-14);
}

TEST_CASE("update: the mean moves no further along unknown directions than it must") {
  const State prior(VectorXd{{4.0, 2.0, 7.0}}, MatrixXd::Zero(3, 3));
  const State f =
      ps::update(prior, ps::LinearGaussian(MatrixXd{{1, 2, 0}}, 0.04), reading(13)).function;
  CHECK(matrix_error(f.mean(), VectorXd{{5.0, 4.0, 7.0}}) < 1e-15);
}

}  // namespace degenerate
}  // namespace
