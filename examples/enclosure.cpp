// A broad peak at 0, and a needle a millionth wide that no sample would hit. An enclosure proves
// its bounds, so it cannot overlook the needle.

#include <possibility/enclose.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const auto log_f = [](auto x) {
    using std::max, std::pow;
    return max(-x * x / 2, 1 - pow((x - 731.5) / 1e-6, 2));
  };
  const ps::Interval<double> line;                      // all the real numbers
  const auto peak = ps::enclose_supremum(line, log_f);  // 1, at 731.5

  const ps::LogFormula f{line, log_f};
  const auto near_zero = ps::enclose_possibility(f, {-1, 1});  // 0.367879, which is 1 / e
  const auto cut = ps::enclose_cut(f, 0.25);                   // -0.879 to 731.5

  std::cout << "the supremum is from " << peak.lower << " to " << peak.upper << ", after "
            << peak.boxes << " boxes\nthe possibility of [-1, 1] is at most " << near_zero.upper
            << "\nthe cut at 0.25 lies within " << cut.outer() << '\n';

  const bool right = peak.converged() && peak.contains(1) && near_zero.converged() &&
                     near_zero.contains(std::exp(-1)) && cut.converged() &&
                     cut.lower_end.contains(-std::sqrt(2 * std::log(4) - 2)) &&
                     std::abs(cut.outer().upper - 731.5) < 1e-3;
  return right ? 0 : 1;
}
