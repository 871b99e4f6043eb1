// The laws of the calculus, on random compositions of its operations. Each composition is also
// carried out on a grid, by the definitions, and the two must agree.

#include <possibility/numerical.hpp>

#include "calculus/families.hpp"

namespace composition_tests {

using testing::inf;
using Function = ps::Custom<ps::Interval<double>>;
using Trapezoid = ps::Trapezoid<double>;
using Degrees = Eigen::ArrayXd;

/// The grid is symmetric and closed under addition. Every function is negligible beyond it.
constexpr Index half = 600, points = 2 * half + 1;
constexpr double spacing = 0.05;
double place(Index i) { return static_cast<double>(i - half) * spacing; }

struct Pair {
  std::string name;
  Function f;
  Degrees grid;
  double error;  ///< a bound on what the grid's spacing has cost
  double slope;  ///< a bound on the function's
};

template <class F>
Degrees on_grid(const F& f) {
  return Degrees::NullaryExpr(points, [&](Index i) { return f(place(i)); });
}

class Composer {
 public:
  Pair draw(int depth) {
    if (depth == 0) return leaf();
    Pair a = draw(depth - 1);
    const Pair b = draw(static_cast<int>(draws_(0, depth)));
    const std::string both = "(" + a.name + ", " + b.name + ")";
    const double error = std::max(a.error, b.error), slope = std::max(a.slope, b.slope);
    switch (turn_++ % operations) {
      case 0:
        return {"maximum" + both, ps::maximum(a.f, b.f), a.grid.max(b.grid), error, slope};
      case 1:
        return {"sum" + both, a.f + b.f, sum(a.grid, b.grid), error + slope * spacing, slope};
      case 2:
        if ((a.grid * b.grid).maxCoeff() < least_agreement) return a;
        return normalised("product" + both, ps::product(a.f, b.f, quick), a.grid * b.grid,
                          a.error + b.error, a.slope + b.slope);
      case 3:
        return {"temper(" + a.name + ")", ps::temper(a.f, 2), a.grid.square(), 2 * a.error,
                2 * a.slope};
      case 4:
        if (a.grid.min(b.grid).maxCoeff() < least_agreement) return a;
        return normalised("minimum" + both, ps::minimum(a.f, b.f, quick), a.grid.min(b.grid), error,
                          slope);
      case 5: {
        const std::function<double(double, double)> gap = [](double x, double y) { return x - y; };
        return {"propagate" + both, ps::propagate({.search = {.samples = 0}}, gap, a.f, b.f),
                sum(a.grid, b.grid.reverse()), error + slope * spacing, slope};
      }
      case 6: {
        const double centre = a.f.mode() + draws_(-2, 2);
        const std::function<double(double)> loss = [centre](double x) {
          return (x - centre) * (x - centre) / 8;
        };
        return normalised("update(" + a.name + ")", ps::update(a.f, loss, ps::Modality::any, quick),
                          a.grid * on_grid([&](double x) { return std::exp(-loss(x)); }), a.error,
                          a.slope + 0.5);
      }
      default:
        return {"reflect(" + a.name + ")", ps::image(a.f, ps::Affine(-1.0)), a.grid.reverse(),
                a.error, a.slope};
    }
  }

 private:
  static constexpr int operations = 8;
  /// Below this, dividing by the normaliser would magnify the grid's errors too far.
  static constexpr double least_agreement = 0.3;
  static constexpr ps::SearchOptions quick{.samples = 24};

  Pair leaf() {
    turn_ += static_cast<int>(draws_(0, operations));
    const double centre = draws_(-3, 3), width = draws_(1, 2);
    const auto known = [&](const char* name, const auto& f) -> Pair {
      return {name, f, on_grid(f), 0, 1 / width};
    };
    const ps::Normal normal(centre, 2 / (width * width));
    switch (static_cast<int>(draws_(0, 5))) {
      case 0:
        return known("normal", normal);
      case 1:
        return known("trapezoid", Trapezoid(centre - width, centre, centre + 0.5, centre + 3));
      case 2: {
        const auto left = Trapezoid::triangle(-4, -4 + width, 0),
                   right = Trapezoid::triangle(-1, 4 - width, 4);
        return {"twin", ps::maximum(left, right), on_grid(left).max(on_grid(right)), 0, 1 / width};
      }
      case 3: {
        const Eigen::MatrixXd covariance{{1, 0.5}, {0.5, normal.variance()}};
        const auto joint = ps::MultivariateNormal<double>::from_covariance(
            testing::vector_of({7, centre}), covariance);
        return {"marginal", ps::marginal(ps::Custom(joint), 1), on_grid(normal), 0, 1 / width};
      }
      default: {
        const std::function<double(double)> shift = [centre](double x) { return x + centre; };
        return {"image", ps::image(Trapezoid::triangle(-width, 0, 2), shift, {.samples = 0}),
                on_grid(Trapezoid::triangle(centre - width, centre, centre + 2)), 0, 1 / width};
      }
    }
  }

  static Degrees sum(const Degrees& a, const Degrees& b) {
    Degrees result = Degrees::Zero(points);
    for (Index i = 0; i < points; ++i) {
      const Index shift = i - half, count = points - std::abs(shift);
      if (a[i] < 1e-6) continue;
      auto part = result.segment(std::max<Index>(shift, 0), count);
      part = part.max(b.segment(std::max<Index>(-shift, 0), count).min(a[i]));
    }
    return result;
  }

  static Pair normalised(const std::string& name, const ps::Searched<ps::Interval<double>>& found,
                         const Degrees& grid, double error, double slope) {
    INFO(name);
    const double top = std::exp(found.log_normaliser.lower_bound);
    CHECK(found.log_normaliser.converged());
    CHECK(top >= grid.maxCoeff() - 1e-6);
    CHECK(top <= grid.maxCoeff() + error + slope * spacing / 2);
    return {name, found.function, grid / top, error / top, slope / top};
  }

  testing::Draws draws_;
  int turn_ = 0;
};

void check_laws(const Pair& pair, testing::Draws& draws) {
  INFO(pair.name);
  const Function& f = pair.f;
  CHECK(f(f.mode()) > 1 - 1e-6);
  const double level = draws(0.1, 0.9);
  const auto wide = ps::cut(f, level), narrow = ps::cut(f, (1 + level) / 2);
  for (const auto& piece : narrow.pieces())
    CHECK((wide.contains(piece.lower) && wide.contains(piece.upper)));
  CHECK(narrow.contains(f.mode()));

  // A grid sees only some of the points that a supremum is over, so it is never too high.
  const double allowance = 1e-5;
  Index misplaced = 0;
  for (Index i = 0; i < points; ++i) {
    const bool inside = wide.contains(place(i));
    if (inside ? pair.grid[i] < level - pair.error - allowance : pair.grid[i] > level + allowance)
      ++misplaced;
  }
  CHECK(misplaced == 0);
  const Index i = half + static_cast<Index>((f.mode() + draws(-2, 2)) / spacing);
  const double x = place(i), value = f(x);
  CHECK((value >= pair.grid[i] - allowance && value <= pair.grid[i] + pair.error + allowance));

  const double below = ps::possibility_of(f, {-inf, x}), above = ps::possibility_of(f, {x, inf});
  CHECK(std::max(below, above) == 1);
  CHECK(std::abs(below - pair.grid.head(i + 1).maxCoeff()) <=
        pair.error + pair.slope * spacing + allowance);
  CHECK(std::abs(ps::necessity_of(f, {x, inf}) + below - 1) < 1e-6);
  CHECK(std::abs(ps::necessity_of(f, wide) - (1 - level)) < 1e-6);
}

TEST_CASE("the laws of the calculus, on random compositions") {
#ifdef NDEBUG
  constexpr int trials = 48;
#else
  constexpr int trials = 5;  // Under the sanitizers, each takes a hundred times as long.
#endif
  Composer composer;
  testing::Draws draws;
  for (int trial = 0; trial < trials; ++trial) check_laws(composer.draw(1 + trial % 3), draws);
}

/// Chains of operations on functions of a vector, once in closed form and once by search.
TEST_CASE("searched compositions of normal functions match the closed forms") {
  using Normal = ps::MultivariateNormal<double>;
  using Searched = ps::Custom<ps::Box<double>>;
  constexpr ps::SearchOptions quick{.samples = 0};
  testing::Draws draws;
  const auto matrix = [&](Index rows, Index cols) -> Eigen::MatrixXd {
    return Eigen::MatrixXd::Identity(rows, cols) +
           Eigen::MatrixXd::NullaryExpr(rows, cols, [&] { return draws(-0.4, 0.4); });
  };
  const auto normal = [&](Index size) {
    return Normal::from_covariance_root(3 * matrix(size, 1), matrix(size, size));
  };
  for (int trial = 0; trial < 6; ++trial) {
    ps::Maximum exact(normal(3), normal(3));
    Searched searched = exact;
    std::string name = "maximum";
    for (int step = 0; step < 4; ++step) {
      const Index size = exact.mode().size();
      const auto choice = static_cast<int>(draws(0, 4));
      if (choice == 0) {
        name += ", temper";
        exact = ps::temper(exact, 0.6);
        searched = ps::temper(searched, 0.6);
      } else if (choice == 1) {
        name += ", product";
        const Normal other = normal(size);
        exact = ps::product(exact, other).function;
        searched = ps::product(searched, other, quick).function;
      } else if (choice == 2) {
        name += ", update";
        const ps::LinearGaussian sensor(matrix(1, size), Eigen::MatrixXd{{2}});
        const Eigen::VectorXd reading = matrix(1, 1);
        exact = ps::update(exact, sensor, reading).function;
        searched = ps::update(searched, sensor, reading).function;
      } else {
        name += ", image";
        const ps::Linear map(matrix(draws(0, 1) < 0.5 ? 2 : 3, size));
        exact = ps::image(exact, map);
        searched = ps::image(searched, map);
      }
    }
    INFO(name);
    const auto expected = ps::cut(ps::marginal(exact, 1), 0.3),
               found = ps::cut(ps::marginal(searched, 1, quick), 0.3);
    CHECK(found.pieces().size() == expected.pieces().size());
    CHECK(std::abs(found.lower - expected.lower) + std::abs(found.upper - expected.upper) < 1e-8);
    CHECK(std::abs(searched.log(exact.mode())) < 1e-8);
  }
}

}  // namespace composition_tests
