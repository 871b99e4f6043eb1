// The power that a resistor takes from a battery, when all three quantities are known roughly.

#include <possibility/propagate.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  using Fuzzy = ps::Trapezoid<double>;
  const auto volts = Fuzzy::triangle(11, 12, 13);
  const auto inner = Fuzzy::triangle(0.8, 1, 1.2), load = Fuzzy::triangle(0.5, 1, 2);

  const auto watts = [](auto v, auto r, auto l) {
    using std::pow;
    return l * pow(v / (r + l), 2);
  };
  const auto power = ps::propagate(watts, volts, inner, load);
  const auto range = ps::cut(power, 0.5);  // 29.0 to 43.4

  const auto by_parts = load * pow(volts / (inner + load), 2);
  const auto loose = ps::cut(by_parts, 0.5);  // 14.7 to 86.1

  const auto bound = ps::propagate(ps::Joint::independent, watts, volts, inner, load);
  const double risk = ps::possibility_of(bound, {50, 1000});  // P(50 W or more) is at most 0.36

  const auto proved = ps::enclose_cut(power, 0.5).outer();

  std::cout << "power " << range << ", proved within " << proved << "; by arithmetic " << loose
            << "\nthe probability of 50 W or more is at most " << risk << '\n';

  // A load takes the most power, v^2 / (4 r), when it equals the inner resistance.
  const bool right = std::abs(range.upper - 12.5 * 12.5 / 3.6) < 1e-9 &&
                     std::abs(range.lower - 29.0) < 0.05 && proved.contains(range.upper) &&
                     proved.upper < range.upper + 1e-3 && std::abs(loose.upper - 86.1) < 0.05 &&
                     std::abs(risk - 0.36) < 0.005;
  return right ? 0 : 1;
}
