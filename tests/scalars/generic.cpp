// The closed forms on fixed sizes: without allocating, in any scalar, and under autodiff.

#include <possibility/bayes.hpp>
#include <possibility/combine.hpp>
#include <possibility/divergence.hpp>
#include <possibility/event.hpp>
#include <possibility/probability.hpp>
#include <possibility/transform.hpp>

#include "scalars/wide.hpp"
#include "support/testing.hpp"

#include <unsupported/Eigen/AutoDiff>

#include <array>

namespace {

constexpr std::size_t tour_stops = 12;

/// Visits every family and closed form. Each result depends on t, which is near 1.
template <class T>
std::array<T, tour_stops> tour(const T& t) {
  using Pair = ps::Vector<T, 2>;
  using Square = ps::Matrix<T, 2>;
  using Nig = ps::NormalInverseGamma<T>;
  const T zero(0), half(0.5), one(1), two(2), three(3);

  const auto classes =
      ps::update(ps::Dirichlet<T, 2>(Pair(t, three)), ps::Categorical{}, std::array{0, 1, 1});
  const auto rate = ps::update(ps::Gamma<T>(t, two), ps::Poisson{}, std::array{3, 40});
  const auto waits = ps::update(rate.function, ps::Exponential{}, t);
  const auto mean = ps::update(ps::Normal<T>(t, two), ps::Gaussian<T>{t}, three);
  const auto both =
      ps::update(Nig(zero, t, two, t), ps::GaussianUnknownVariance{}, std::array{t, three});

  const ps::LinearGaussian<T, 1, 2> sensor(ps::Matrix<T, 1, 2>(one, t),
                                           ps::Matrix<T, 1>::Constant(t));
  const ps::Vector<T, 1> reading = ps::Vector<T, 1>::Constant(two);
  const auto step =
      ps::Linear<T, 2, 2>(Square{{one, t}, {zero, one}}).with_noise(Square{{t, zero}, {zero, one}});
  const auto once = ps::update(ps::MultivariateNormal<T, 2>::ignorance(), sensor, reading).function;
  const auto twice = ps::update(ps::image(once, step), sensor, reading).function;

  const ps::Finite<T, 2> finite = ps::to_possibility(Pair(T(t / T(4)), T(one - t / T(4))));
  return {classes.conflict() + ps::possibility_of(classes.function, ps::MostProbable{0}),
          ps::max_divergence(classes.function, ps::Dirichlet<T, 2>(Pair(half, one))),
          ps::necessity_of(ps::marginal(classes.function, 0), {zero, half}),
          rate.log_normaliser + waits.log_normaliser,
          ps::max_divergence(ps::image(waits.function, ps::Reciprocal{}),
                             ps::InverseGamma<T>(one, one)),
          mean.log_normaliser + ps::max_divergence(mean.function, ps::Normal<T>(zero, one)),
          both.log_normaliser + ps::max_divergence(both.function, Nig(one, one, one, half)),
          ps::max_divergence(both.function.mean_marginal(),
                             ps::temper(both.function.predictive(), half)) +
              ps::max_divergence(both.function.predictive(), ps::Student<T>(zero, one, t)),
          twice.log(Pair(one, one)) + ps::marginal(twice, 1).precision(),
          ps::max_divergence(twice, ps::MultivariateNormal<T, 2>(Pair(one, one),
                                                                 Square(twice.precision() * half))),
          ps::product(finite, finite).function(0) + ps::to_probability(finite)[0],
          ps::max_divergence(ps::Trapezoid<T>::triangle(zero, t, three),
                             ps::Trapezoid<T>::triangle(zero, two, three))};
}

}  // namespace

TEST_CASE("fixed sizes do not allocate, and every scalar agrees") {
  std::array<float, tour_stops> single{};
  CHECK(testing::allocations_in([&] { single = tour(1.25F); }) == 0);
  const auto extended = tour(1.25L);
  const auto wide = tour(testing::Wide(1.25));
  for (std::size_t i = 0; i < tour_stops; ++i) {
    INFO("result ", i);
    CHECK(testing::relative_error(single[i], static_cast<long double>(wide[i])) < 1e-5);
    CHECK(testing::relative_error(extended[i], static_cast<long double>(wide[i])) <
          100 * std::numeric_limits<long double>::epsilon());
  }
}

TEST_CASE("autodiff passes through the closed forms") {
  using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, 1, 1>>;
  const long double h = 0x1p-18;
  const auto dual = tour(Dual(1.25, 1, 0));
  const auto up = tour(1.25L + h), down = tour(1.25L - h);
  for (std::size_t i = 0; i < tour_stops; ++i) {
    INFO("result ", i);
    CHECK(up[i] != down[i]);
    CHECK(testing::relative_error(dual[i].derivatives()[0], (up[i] - down[i]) / (2 * h)) < 1e-8);
  }
}
