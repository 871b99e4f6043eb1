// Fits a curve whose noise grows with x, and asks how sure the answers are.

#include <possibility/models/regressor.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(500, 1, 10);
  const Eigen::VectorXd y =
      x.unaryExpr([&](double at) { return 100 * at + 10 * at * normal(random); });

  ps::Regressor model({.hidden = {16}, .epochs = 100});
  const ps::Predictions answers = model.fit(x, y).predict(Eigen::Vector2d{2, 9});
  const ps::Prediction& last = answers(1);
  const auto [lower, upper] = last.interval(0.95);
  std::cout << last.mean() << " in [" << lower << ", " << upper << "], noise variance "
            << last.aleatoric_variance() << ", P(y > 1000) = " << 1 - last.cdf(1000) << '\n';

  const bool noise_grows = last.aleatoric_variance() > 4 * answers(0).aleatoric_variance();
  return lower < 900 && 900 < upper && noise_grows ? 0 : 1;
}
