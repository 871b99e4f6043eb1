#include <possibility/arithmetic.hpp>
#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

#include <functional>

using testing::inf;
using testing::matrix_error;
using testing::relative_error;
using testing::vector_of;

namespace {

using VectorMap = std::function<Eigen::VectorXd(const Eigen::VectorXd&)>;
using NumberMap = double (*)(double);

}  // namespace

TEST_CASE("image: a bijection has no Jacobian") {
  const ps::Gamma f(3.0, 2.0);
  const auto of_log =
      ps::image(f, ps::Bijection{[](double x) { return std::log(x); },
                                 [](double y) { return std::exp(y); }, ps::Interval<double>{}});
  CHECK(of_log.mode() == std::log(1.5));
  CHECK(relative_error(of_log(std::log(4)), f(4)) < 1e-14);
  CHECK(relative_error(ps::cut(of_log, 0.2).lower, std::log(ps::cut(f, 0.2).lower)) < 1e-14);
  CHECK(relative_error(ps::image(f, ps::Reciprocal{})(0.25), f(4)) < 1e-15);
  CHECK(ps::image(ps::image(f, ps::Reciprocal{}), ps::Reciprocal{})(4) == f(4));

  const ps::Affine map(-2.0, 1.0);
  const auto check_affine = [&](const auto& g) {
    CHECK(relative_error(ps::image(g, map)(-0.5), g(0.75)) < 1e-15);
    CHECK(ps::image(g, map).mode() == map(g.mode()));
  };
  check_affine(ps::Normal(2.0, 3.0));
  check_affine(ps::Student(2.0, 3.0, 1.5));
  check_affine(ps::Trapezoid(0.0, 1.0, 2.0, 4.0));
  check_affine(f);
  CHECK(ps::image(ps::Gamma(0.0, 1.0), map)(1.5) == 0);
  CHECK_ERROR(std::domain_error, "scale is 0", ps::Affine(0.0));
}

TEST_CASE("image: linear maps of a normal") {
  using F = ps::MultivariateNormal<double>;
  const Eigen::MatrixXd covariance{{2, 1, 0}, {1, 3, 1}, {0, 1, 1}}, a{{1, 1, 0}, {0, 2, -1}};
  const F f = F::from_covariance(vector_of({1, 2, 3}), covariance);
  const F moved = ps::image(
      f, ps::Linear(a).with_offset(vector_of({1, 0})).with_noise(Eigen::MatrixXd{{1, 0}, {0, 0}}));
  CHECK(moved.mean() == vector_of({4, 1}));
  CHECK(matrix_error(moved.covariance(), Eigen::MatrixXd{{8, 7}, {7, 9}}) < 1e-14);
  CHECK(matrix_error(ps::marginal(f, Eigen::VectorXi{{2, 1}}).covariance(),
                     Eigen::MatrixXd{{1, 1}, {1, 3}}) < 1e-14);
  CHECK(relative_error(ps::marginal(f, 1).variance(), 3) < 1e-14);

  // Of random precisions of every rank, against a search of the pre-image.
  testing::Draws draws;
  for (Index rank = 0; rank <= 3; ++rank) {
    Eigen::MatrixXd root = Eigen::MatrixXd::Zero(3, 3), b(2, 3);
    for (Index i = 0; i < 3 * rank; ++i) root(i) = draws(-1, 1);
    for (Index i = 0; i < 6; ++i) b(i) = draws(-1, 1);
    const F g(f.mean(), ps::detail::gram(root));
    const F exact = ps::image(g, ps::Linear(b));
    CHECK(exact.rank() == std::max<Index>(rank - 1, 0));
    const Eigen::VectorXd y = exact.mean() + vector_of({0.5, -0.25});
    const VectorMap apply = [&](const Eigen::VectorXd& x) -> Eigen::VectorXd {
      return b.lazyProduct(x);
    };
    CHECK(relative_error(ps::image(g, apply, {.samples = 10})(y).lower_bound, exact(y)) < 1e-7);
    // What the precision knows survives the map that reads it out, despite rounding.
    if (rank > 0)
      CHECK(ps::image(g, ps::Linear(Eigen::MatrixXd(root.leftCols(rank).transpose()))).rank() ==
            rank);
  }
}

TEST_CASE("image: finite maps and merged classes") {
  const ps::FiniteMap<> map{Eigen::VectorXi{{2, 0, 2, 0}}, 3};
  CHECK(matrix_error(ps::image(ps::Finite(vector_of({0.5, 1, 0.25, 0})), map).degrees(),
                     vector_of({1, 0, 0.5})) < 1e-15);

  const ps::Dirichlet f(vector_of({5, 3, 2.5, 1.5}));
  const auto merged = ps::image(f, ps::FiniteMap<>{Eigen::VectorXi{{0, 1, 2, 1}}, 3});
  const VectorMap merge = [](const Eigen::VectorXd& p) {
    return vector_of({p[0], p[1] + p[3], p[2]});
  };
  const Eigen::VectorXd q = vector_of({0.25, 0.5, 0.25});
  CHECK(relative_error(ps::image(f, merge, {.samples = 10})(q).lower_bound, merged(q)) < 1e-7);
  CHECK(ps::marginal(ps::Dirichlet(vector_of({1e12, 1e-12})), 0).failures() == 1e-12);
  CHECK_ERROR(std::domain_error, "no class is sent to 1", ps::image(f, map));
  CHECK_ERROR(std::domain_error, "a target is 2", ps::image(f, ps::FiniteMap<>{map.targets, 2}));
}

TEST_CASE("NormalInverseGamma: the predictive is a supremum over both parameters") {
  const ps::NormalInverseGamma<double> f(0.3, 4, 3, 2);
  const auto joint = [&](const Eigen::Vector2d& x) {
    return f.log(x) - (1.1 - x[0]) * (1.1 - x[0]) / (2 * x[1]);
  };
  CHECK(relative_error(ps::supremum(f.domain(), joint).lower_bound, f.predictive().log(1.1)) <
        1e-12);
}

TEST_CASE("image: a general map, by search") {
  const ps::Normal f(-0.5, 2.0);
  const auto square = ps::image(f, NumberMap([](double x) { return x * x; }));
  CHECK(square.mode() == 0.25);
  CHECK(relative_error(square(4).lower_bound, f(-2)) < 1e-8);
  CHECK(relative_error(square(4).point, -2) < 1e-8);
  CHECK(relative_error(square(0).lower_bound, f(0)) < 1e-3);
  CHECK(square(-1).lower_bound == 0);
  CHECK(square(-1).status == ps::SearchStatus::nothing_found);
  // The root nearest the mode, -2.09, is not downhill from it in the size of x^3 - 2 x + 5.
  const ps::Normal g(1.0, 1.0);
  const auto cubic = ps::image(g, NumberMap([](double x) { return x * x * x - 2 * x + 5; }));
  CHECK(relative_error(cubic(0).lower_bound, g(-2.0945514815423265)) < 1e-8);
  const auto shifted = ps::image(ps::Normal(1e9, 1.0), NumberMap([](double x) { return 2 * x; }));
  CHECK(relative_error(shifted(2e9 + 2).lower_bound, std::exp(-0.5)) < 1e-5);
  // x^2 >= 0 is certain, although x^2 <= 0 is possible.
  const ps::Preimage positive{NumberMap([](double x) { return x * x; }), ps::Interval{0.0, inf}};
  CHECK(ps::necessity_of(f, positive).upper_bound == 1);
}

TEST_CASE("arithmetic by cuts") {
  using Trapezoid = ps::Trapezoid<double>;
  const Trapezoid f(-1, 1, 2, 4), g = Trapezoid::triangle(1, 2, 5);
  const auto sum = ps::add(f, g), difference = ps::subtract(f, g);
  for (const double x : {-7.0, -2.0, 0.0, 0.5, 3.5, 6.0, 9.0}) {
    CHECK(std::abs(sum(x) - Trapezoid(0, 3, 4, 9)(x)) < 1e-15);
    CHECK(std::abs(difference(x) - Trapezoid(-6, -1, 0, 3)(x)) < 1e-15);
  }
  // The definition: the best, over y, of min(f(x), g(y)) with x y = z or x / y = z.
  for (const double z : {-1.5, 0.25, 1.0, 3.0, 7.0}) {
    const auto best = [&](bool times) {
      const auto both = [&](double y) { return std::min(f(times ? z / y : z * y), g(y)); };
      return ps::supremum(g.domain(), both).lower_bound;
    };
    CHECK(std::abs(ps::multiply(f, g)(z) - best(true)) < 1e-9);
    CHECK(std::abs(ps::divide(f, g)(z) - best(false)) < 1e-9);
  }
  // Standard deviations add: 1 + 2.
  CHECK(relative_error(ps::add(ps::Normal(1.0, 1.0), ps::Normal(2.0, 0.25)).log(303), -5000) <
        1e-14);
  const ps::Gamma rate(3.0, 2.0);
  CHECK(relative_error(ps::divide(Trapezoid::interval(-1, -1), rate)(-0.25), rate(4)) < 1e-14);
  CHECK_ERROR(std::domain_error, "exactly 0", ps::divide(g, Trapezoid::interval(0, 0)));
}
