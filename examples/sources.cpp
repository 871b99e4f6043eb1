// Sources that disagree: four thermometers, of which one is broken; and a machine whose state is
// known only through an unreliable alarm.

#include <possibility/discount.hpp>
#include <possibility/fusion.hpp>
#include <possibility/relation.hpp>
#include <possibility/trapezoid.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const auto reading = [](double x) { return ps::Trapezoid<double>::triangle(x - 2, x, x + 2); };
  const auto fused = ps::fuse(std::vector{reading(20), reading(21), reading(35), reading(20.5)});
  std::cout << fused.at_least << " agree to the degree " << fused.normaliser()  // 3, and 0.75
            << ", on " << ps::cut(fused.function, 0.5) << '\n';                 // [19.75, 21.25]

  const auto doubted = ps::discount(reading(35), 0.9);  // 0.1 at 20, where it was 0

  // The machine is sound (0) or worn (1), and its alarm is quiet (0) or rings (1).
  const ps::Finite at_first(Eigen::Vector2d(1, 0.1));
  const ps::Relation wears(Eigen::Matrix2d{{1, 0.2}, {0.01, 1}});
  const ps::Relation alarm(Eigen::Matrix2d{{1, 0.3}, {0.1, 1}});

  const auto tomorrow = ps::compose(at_first, wears).function;                        // 1, 0.2
  const auto once_rung = ps::join(tomorrow, alarm).given_column(1);                   // 1, 0.67
  const auto path = ps::most_possible_path(at_first, wears, alarm, {0, 1, 0, 1, 1});  // 0 0 0 1 1
  std::cout << tomorrow << '\n' << once_rung << '\n';

  const auto is_near = [](double x, double y) { return std::abs(x - y) < 1e-12; };
  const bool right = fused.at_least == 3 && is_near(fused.normaliser(), 0.75) &&
                     is_near(ps::cut(fused.function, 0.5).upper, 21.25) &&
                     is_near(doubted(20), 0.1) && is_near(tomorrow(1), 0.2) &&
                     is_near(once_rung(1), 2.0 / 3) &&
                     path.states == std::vector<ps::Index>{0, 0, 0, 1, 1};
  return right ? 0 : 1;
}
