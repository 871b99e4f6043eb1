// Compiles as it is. Each macro turns it into a mistake, which CMakeLists.txt tries to compile.

#include <possibility/divergence.hpp>
#include <possibility/normal.hpp>

struct Flat {
  using Scalar = double;
  using Point = double;
  static double log(double /*x*/) { return 0; }
  static possibility::Interval<double> domain() { return {}; }
#ifndef NO_MODE
  static double mode() { return 0; }
#endif
#ifndef NO_CLOSED_FORM
  static possibility::Supremum<double, double> max_log_ratio(Flat /*g*/) { return {0, 0.0}; }
#endif
};

int main() { possibility::max_divergence(Flat{}, Flat{}); }
