#include <possibility/relation.hpp>

#include "../support/testing.hpp"

#include <sstream>

namespace relation_tests {

using ps::Conjunction;
using testing::matrix_error;
using Finite = ps::Finite<double>;
using Relation = ps::Relation<double>;

/// Quarters, so that zeros and ties are common, with a 1 in each row.
Eigen::MatrixXd random_degrees(Index rows, Index cols, std::mt19937_64& random) {
  Eigen::MatrixXd degrees =
      testing::uniform_matrix<double>(rows, cols, 0, 4, random).array().floor() / 4;
  for (Index i = 0; i < rows; ++i) degrees(i, static_cast<Index>(random() % 60) % cols) = 1;
  return degrees;
}

double conjoin(Conjunction rule, double a, double b) {
  return rule == Conjunction::product ? a * b : std::min(a, b);
}

TEST_CASE("relations compose, condition and marginalise") {
  const Relation r(Eigen::MatrixXd{{1, 0.5, 0}, {0.25, 0.5, 0.125}, {0, 0, 0}});
  const Relation s(Eigen::MatrixXd{{0.25}, {0.75}, {1}});
  CHECK(matrix_error(ps::compose(r, s).degrees(), Eigen::Vector3d(0.375, 0.375, 0)) < 1e-15);
  CHECK(matrix_error(ps::compose(r, s, Conjunction::minimum).degrees(),
                     Eigen::Vector3d(0.5, 0.5, 0)) < 1e-15);
  CHECK(matrix_error(r.row_marginal().degrees(), Eigen::Vector3d(1, 0.5, 0)) < 1e-15);
  CHECK(matrix_error(r.column_marginal().degrees(), Eigen::Vector3d(1, 0.5, 0.125)) < 1e-15);
  CHECK(matrix_error(r.given_row(1).degrees(), Eigen::Vector3d(0.5, 1, 0.25)) < 1e-15);
  CHECK(matrix_error(r.given_row(1, Conjunction::minimum).degrees(),
                     Eigen::Vector3d(0.25, 1, 0.125)) < 1e-15);
  CHECK(matrix_error(r.given_column(2).degrees(), Eigen::Vector3d(0, 1, 0)) < 1e-15);
  CHECK(r.flattened().log(5) == r.log(1, 2));
  CHECK(r.transposed().log(2, 1) == r.log(1, 2));
  CHECK((std::ostringstream() << s).str() == "Relation(degrees=((0.25), (0.75), (1)))");
  CHECK_ERROR(ps::TotalConflict, "total conflict", r.given_row(2));
  CHECK_ERROR(std::invalid_argument, "compose: a row of the first relation has 1",
              ps::compose(s, r));
  CHECK_ERROR(std::domain_error, "a degree is 2", Relation(Eigen::MatrixXd{{2}}));
  CHECK_ERROR(std::invalid_argument, "rows is 0", Relation(Eigen::MatrixXd()));
}

TEST_CASE("the laws of relations hold under both rules") {
  std::mt19937_64 random(1);
  for (const Conjunction rule : {Conjunction::product, Conjunction::minimum}) {
    for (int trial = 0; trial < 10; ++trial) {
      const Finite f(random_degrees(1, 3, random).row(0));
      const Relation r(random_degrees(3, 4, random)), s(random_degrees(4, 2, random));
      const Relation joint = ps::join(f, r, rule);
      const auto next = ps::compose(f, r, rule);
      CHECK((next.log_normaliser == 0 && next.function.logs() == joint.column_marginal().logs()));
      CHECK(matrix_error(ps::join(joint.row_marginal(), joint.conditional(rule), rule).degrees(),
                         joint.degrees()) < 1e-15);
      CHECK(matrix_error(ps::compose(next.function, s, rule).function.degrees(),
                         ps::compose(f, ps::compose(r, s, rule), rule).function.degrees()) < 1e-15);
    }
  }
}

TEST_CASE("the most possible path is the best of all paths") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const Conjunction rule = trial % 2 == 0 ? Conjunction::product : Conjunction::minimum;
    const Finite first(random_degrees(1, 3, random).row(0));
    const Eigen::MatrixXd transition = random_degrees(3, 3, random),
                          emission = random_degrees(3, 2, random);
    const std::vector<Index> seen{0, 1, trial % 3 % 2, 0};
    const auto degree_of = [&](const std::vector<Index>& states) {
      double degree = 1;
      for (std::size_t t = 0; t < seen.size(); ++t) {
        degree =
            conjoin(rule, degree, t == 0 ? first(states[0]) : transition(states[t - 1], states[t]));
        degree = conjoin(rule, degree, emission(states[t], seen[t]));
      }
      return degree;
    };
    double best = 0;
    for (Index code = 0; code < 81; ++code) {
      best = std::max(best, degree_of({code % 3, code / 3 % 3, code / 9 % 3, code / 27}));
    }
    const auto find = [&] {
      return ps::most_possible_path(first, Relation(transition), Relation(emission), seen, rule);
    };
    if (best == 0) {
      CHECK_ERROR(ps::TotalConflict, "most_possible_path", find());
    } else {
      CHECK(degree_of(find().states) == best);
      CHECK(testing::relative_error(std::exp(find().log_degree), best) < 1e-14);
    }
  }
}

TEST_CASE("a long chain does not underflow") {
  const Relation step(Eigen::MatrixXd{{1e-9, 1e-5}, {1e-5, 1e-9}});
  const auto path = ps::most_possible_path(Finite(Eigen::Vector2d(0.5, 1)), 501,
                                           [&](Index) -> const Relation& { return step; });
  CHECK((path.states.front() == 1 && path.states.back() == 0));
  CHECK(testing::relative_error(path.log_degree, 501 * std::log(1e-5)) < 1e-13);
}

}  // namespace relation_tests
