// Two ways to work take an uncertain number of days. We describe each from what is known about it,
// compare them, and keep the result.

#include <possibility/compare.hpp>
#include <possibility/density.hpp>
#include <possibility/expectation.hpp>
#include <possibility/io/function.hpp>
#include <possibility/sample.hpp>
#include <possibility/tabulate.hpp>
#include <possibility/trapezoid.hpp>

#include <fstream>
#include <iostream>

namespace ps = possibility;

int main() {
  const auto plan = ps::Trapezoid<double>::triangle(4, 6, 10);
  const ps::PiecewiseLinear<double> rival({{1, 0}, {3, 1}, {5, 0}, {8, 0}, {9, 0.2}, {10, 0}});
  std::cout << plan << '\n';                 // Trapezoid(a=4, b=6, c=6, d=10)
  std::cout << ps::cut(rival, 0.1) << '\n';  // [1.2, 4.8] or [8.5, 9.5]

  const double may_be_slower = ps::possibility_at_least(rival, plan);  // 0.25
  const double is_slower = ps::necessity_at_least(plan, rival);        // 0.75
  const auto mean = ps::expected_interval(plan);                       // 5 to 8

  const auto density = [](double x) { return std::exp(-x / 5) / 5; };
  const auto wait = ps::density_to_possibility(density, {.lower = 0});  // exp(-x / 5)
  const std::vector past{5, 7, 6, 6, 9, 4, 6, 8, 12, 5, 7, 6, 5, 8, 7, 6, 10, 6, 7};
  const auto next = ps::sample_to_possibility(past);
  std::cout << ps::cut(next, 0.25) << '\n';  // [5, 10], with a probability of at least 0.75

  const auto kept = ps::to_piecewise_linear(ps::Normal(6.0, 0.5));
  std::ofstream("days.txt") << ps::tabulate(kept) << '\n';  // two columns, to plot

  ps::io::save_function("days.json", kept);
  const auto loaded = ps::io::load_function<ps::PiecewiseLinear<double>>("days.json");

  const auto is_near = [](double x, double y) { return std::abs(x - y) < 1e-4; };
  const bool right = is_near(may_be_slower, 0.25) && is_near(is_slower, 0.75) &&
                     is_near(mean.lower, 5) && is_near(mean.upper, 8) &&
                     is_near(wait(10), std::exp(-2)) && ps::cut(next, 0.25).upper == 10 &&
                     is_near(kept(8), std::exp(-1)) && loaded.parameters() == kept.parameters();
  return right ? 0 : 1;
}
