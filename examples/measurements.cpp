// A mean and a variance from five measurements, and a second batch that contradicts them.

#include <possibility/bayes.hpp>
#include <possibility/cut.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const ps::GaussianUnknownVariance model;
  const auto ignorance = ps::NormalInverseGamma<double>::ignorance();
  const auto f = ps::update(ignorance, model, std::vector{9.8, 10.3, 9.9, 10.4, 10.1}).function;

  const auto mean = ps::cut(ps::marginal(f, ps::Mean{}), 0.15);                     // 9.86 to 10.34
  const auto variance = ps::cut(ps::marginal(f, ps::Variance{}), 0.15);             // 0.019 to 0.24
  const double alike = ps::update(f, model, std::vector{9.9, 10.3}).conflict();     // 0.02
  const double drifted = ps::update(f, model, std::vector{11.9, 12.3}).conflict();  // 1.00

  std::cout << "mean " << f.mode()[0] << ", from " << mean.lower << " to " << mean.upper
            << "\nvariance " << f.mode()[1] << ", from " << variance.lower << " to "
            << variance.upper << "\nconflict with a like batch " << alike << ", with a drifted one "
            << drifted << '\n';

  // The mode is the maximum-likelihood estimate.
  const bool right = f.mode().isApprox(Eigen::Vector2d(10.1, 0.052)) && mean.contains(10.1) &&
                     variance.contains(0.052) && alike < 0.1 && drifted > 0.99;
  return right ? 0 : 1;
}
