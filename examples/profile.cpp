// Profile intervals: of a ready-made regression, of a function of its coefficients, and of a loss
// of one's own.

#include <possibility/glm.hpp>

#include <iostream>

namespace ps = possibility;

namespace {

bool is_near(const ps::Interval<double>& found, double lower, double upper) {
  return std::abs(found.lower - lower) + std::abs(found.upper - upper) < 0.01;
}

/// Made-up doses, each given to 20 insects.
bool regression() {
  const Eigen::MatrixXd design{{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}};  // 1, and the dose
  const Eigen::VectorXd killed{{1, 4, 9, 15, 18}}, treated{{20, 20, 20, 20, 20}};

  const auto ignorance = ps::MultivariateNormal<double>::ignorance(2);
  const auto posterior =
      ps::update(ignorance, ps::LogisticRegression(design, killed, treated)).function;

  const double level = ps::level_for_confidence(0.95);  // for large samples
  const ps::Interval<double> slope = ps::cut(ps::marginal(posterior, 1), level);  // 0.84 to 1.77

  const auto half_killed = [](const Eigen::VectorXd& b) { return -b[0] / b[1]; };
  const auto dose = ps::cut(ps::marginal(posterior, half_killed), level);  // 1.75 to 2.59

  const auto wald =
      ps::cut(ps::marginal(ps::normal_approximation(posterior), 1), level);  // 0.79 to 1.72

  std::cout << "slope " << slope << ", or " << wald
            << " by the normal approximation\ndose that kills half " << dose << '\n';
  return is_near(slope, 0.84, 1.77) && is_near(dose, 1.75, 2.59) && is_near(wald, 0.79, 1.72);
}

/// Two readings that disagree, with errors that have heavy tails.
bool two_peaks() {
  const auto loss = ps::differentiable([](auto x) {
    using std::log;
    return log(1 + (x - 97) * (x - 97)) + log(1 + (x - 103) * (x - 103));
  });
  const auto result = ps::update(ps::Normal(90.0, 1e-4), loss, {100.0});  // from a starting point
  const auto range = ps::cut(result.function, 0.5);  // 96.3 to 98.6, or 101.4 to 103.7
  const bool in_the_gap = range.contains(100);       // false

  std::cout << "position " << range << ", conflict " << result.conflict() << '\n';
  return result.log_normaliser.converged() && range.pieces().size() == 2 && !in_the_gap &&
         is_near(range, 96.26, 103.73) && result.conflict() < 0.01;
}

}  // namespace

int main() { return regression() && two_peaks() ? 0 : 1; }
