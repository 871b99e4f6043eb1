#pragma once

// From the features' moments to their novelty, by a Cholesky factorisation of the covariance.

#include <possibility/projected/moments.hpp>
#include <possibility/projected/novelty.hpp>

#include <Eigen/Cholesky>

namespace possibility {
namespace detail {

/// The mean variance within the classes, which the ridge is relative to. With one row in each
/// class that is only rounding error, so it is at least a small share of the variance between
/// them. If all the rows are alike, it is 1.
inline double typical_variance(double within, double between) {
  constexpr double least_share = 1e-6, negligible = 1e-200;
  const double variance = std::max(within, least_share * between);
  return variance > negligible ? variance : 1;
}

inline Novelty::Parts whiten(const FeatureMoments& moments, double ridge) {
  constexpr const char* where = "Novelty";
  check_between(where, "ridge", ridge, 1e-12, 1e12);
  Eigen::MatrixXd covariance = moments.covariance();
  const RowMatrix<double> means = moments.means();
  const Eigen::RowVectorXd centre = means.colwise().mean();
  const RowMatrix<double> offsets = means.rowwise() - centre;
  const double variance =
      typical_variance(covariance.diagonal().mean(), offsets.array().square().mean());
  covariance /= variance;
  covariance.diagonal().array() += ridge;
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> cholesky(covariance);
  if (cholesky.info() != Eigen::Success)
    bad_value(where, "the ridge ", ridge, " is lost in rounding; expected a larger one");
  RowMatrix<double> whitening = Eigen::MatrixXd::Identity(centre.size(), centre.size());
  cholesky.matrixU().solveInPlace(whitening);
  RowMatrix<double> whitened(offsets.rows(), offsets.cols());
  simd::product<double>(offsets, whitening, whitened);
  const double unit = std::sqrt(variance);
  return {moments.space(), centre, unit, whitening.cast<float>(), (whitened / unit).cast<float>()};
}

}  // namespace detail

inline Novelty::Novelty(const FeatureMoments& moments, double ridge)
    : Novelty(detail::whiten(moments, ridge)) {}

}  // namespace possibility
