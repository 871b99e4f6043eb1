// A family of one's own. Three members are enough for the operations that search or wrap, and each
// further one, such as `power` here, makes an operation exact.

#include <possibility/cut.hpp>
#include <possibility/numerical.hpp>

#include <iostream>

namespace ps = possibility;

/// f(x) = exp(-rate |x - centre|)
struct Laplace {
  using Scalar = double;
  using Point = double;
  double centre;
  double rate;

  [[nodiscard]] double log(double x) const { return -rate * std::abs(x - centre); }
  [[nodiscard]] double mode() const { return centre; }
  static ps::Interval<double> domain() { return {}; }

  static bool is_unimodal() { return true; }  // saves a search for other peaks
  [[nodiscard]] Laplace power(double weight) const { return {centre, rate * weight}; }
};

static_assert(ps::PossibilityFunction<Laplace>);

int main() {
  const Laplace f = ps::temper(Laplace{.centre = 1, .rate = 4}, 0.5);
  const auto range = ps::cut(f, 0.1);
  const auto divergence = ps::max_divergence(ps::Normal(1.0, 8.0), f);  // a search
  const auto posterior = ps::update(f, [](double x) { return (x - 4) * (x - 4) / 2; });

  std::cout << "cut " << range.lower << " to " << range.upper << "\ndivergence at least "
            << divergence.lower_bound << "\nposterior mode " << posterior.function.mode() << '\n';

  // 2 u - 4 u^2 peaks at 1/4, and the prior pulls the observation in by its rate.
  const bool right = std::abs(range.upper - (1 + std::log(10) / 2)) < 1e-12 &&
                     divergence.converged() && std::abs(divergence.lower_bound - 0.25) < 1e-12 &&
                     std::abs(posterior.function.mode() - 2) < 1e-6;
  return right ? 0 : 1;
}
