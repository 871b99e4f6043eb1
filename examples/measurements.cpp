// A mean and a variance from five measurements, and a second batch that contradicts them.

#include <possibility/contour/measurements.hpp>
#include <possibility/cut.hpp>

#include <iostream>

namespace ps = possibility;

int main() {
  const ps::GaussianUnknownVariance model;
  const std::vector values{9.8, 10.3, 9.9, 10.4, 10.1};

  const auto f = ps::update(ps::NormalInverseGamma<double>::ignorance(), model, values).function;
  const double alike = ps::update(f, model, std::vector{9.9, 10.3}).conflict();     // 0.02
  const double drifted = ps::update(f, model, std::vector{11.9, 12.3}).conflict();  // 1.00

  const auto mean = ps::cut(ps::valid_contour(model, values, ps::Mean{}), 0.05);  // 9.78 to 10.42
  const auto noise =
      ps::cut(ps::valid_contour(model, values, ps::Variance{}), 0.05);  // 0.02 to 0.43

  std::cout << "mean " << f.mode()[0] << ", 95% cut " << mean.lower << " to " << mean.upper
            << "\nvariance " << f.mode()[1] << ", 95% cut " << noise.lower << " to " << noise.upper
            << "\nconflict with a like batch " << alike << ", with a drifted one " << drifted
            << '\n';

  // The mode is the maximum-likelihood estimate, and the mean's cut is Student's interval.
  const double margin = 2.776445 * std::sqrt(0.065 / 5);
  const bool right = f.mode().isApprox(Eigen::Vector2d(10.1, 0.052)) &&
                     std::abs(mean.upper - (10.1 + margin)) < 1e-6 && noise.contains(0.052) &&
                     alike < 0.1 && drifted > 0.99;
  return right ? 0 : 1;
}
