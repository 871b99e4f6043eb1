#pragma once

#include <possibility/detail/check.hpp>

#include <algorithm>

namespace possibility {

/// Each column's mean and standard deviation, for moving data to unit size and back. A column
/// that is constant but for rounding has the deviation 0, and standardises to 0 whatever it holds.
struct Standardiser {
  Eigen::RowVectorXd mean;
  Eigen::RowVectorXd deviation;

  static Standardiser of(const Eigen::MatrixXd& data) {
    detail::check_at_least("Standardiser", "the number of rows", data.rows(), 1);
    detail::check_each_finite("Standardiser", "data", data);
    Standardiser fitted{Eigen::RowVectorXd(data.cols()), Eigen::RowVectorXd(data.cols())};
    for (Index k = 0; k < data.cols(); ++k) {
      // Measured from the first row, so that a large offset costs no digits.
      Eigen::VectorXd offsets = data.col(k).array() - data(0, k);
      const double shift = offsets.mean();
      offsets.array() -= shift;
      const double spread = offsets.blueNorm() / std::sqrt(static_cast<double>(data.rows()));
      fitted.mean[k] = data(0, k) + shift;
      fitted.deviation[k] = spread <= fitted.rounding(k) ? 0 : spread;
      detail::check_finite("Standardiser", "a column's standard deviation", spread);
    }
    return fitted;
  }

  /// (data - mean) / deviation, worked out in double, as an expression that `data` and this must
  /// outlive. It stops at +-1e9, which is as unfamiliar as any larger value and overflows no
  /// network.
  template <class Data>
  [[nodiscard]] auto lazily(const Data& data) const {
    detail::check_shape("Standardiser", "inputs", data, data.rows(), mean.size());
    detail::check_each_finite("Standardiser", "inputs", data);
    return RowMatrix<float>::NullaryExpr(data.rows(), data.cols(), [this, &data](Index i, Index k) {
      if (deviation[k] == 0) return 0.0F;
      const double standard = (static_cast<double>(data(i, k)) - mean[k]) / deviation[k];
      return static_cast<float>(std::clamp(standard, -1e9, 1e9));
    });
  }

  template <class Data>
  void lazily(const Data&&) const = delete;

  [[nodiscard]] RowMatrix<float> operator()(const Eigen::MatrixXd& data) const {
    return lazily(data);
  }

  /// What one standardised unit is worth. For a constant column it is a rounding error, so that
  /// variances in these units are negligible and still positive.
  [[nodiscard]] double unit(Index column) const {
    return deviation[column] > 0 ? deviation[column] : std::max(rounding(column), 1e-100);
  }

 private:
  [[nodiscard]] double rounding(Index column) const {
    return 2 * detail::epsilon<double>() * std::abs(mean[column]);
  }
};

}  // namespace possibility
