#pragma once

#include <possibility/core/reused.hpp>
#include <possibility/detail/check.hpp>

#include <algorithm>

namespace possibility {

/// Each column's mean and standard deviation, for moving data to unit size and back. A column
/// that is constant but for rounding has the deviation 0, and standardises to 0 whatever it holds.
struct Standardiser {
  /// As unfamiliar as any larger value, and too small to overflow a network.
  static constexpr double limit = 1e9;

  Eigen::RowVectorXd mean;
  Eigen::RowVectorXd deviation;

  /// Changes no value that `lazily` does not clamp.
  static Standardiser identity(Index columns) {
    return {Eigen::RowVectorXd::Zero(columns), Eigen::RowVectorXd::Ones(columns)};
  }

  /// For any Eigen matrix of finite numbers.
  template <class Data>
  static Standardiser of(const Eigen::DenseBase<Data>& matrix) {
    const auto& data = detail::in_memory(matrix);
    detail::check_at_least("Standardiser", "the number of rows", data.rows(), 1);
    detail::check_each_finite("Standardiser", "data", data);
    Standardiser fitted{Eigen::RowVectorXd(data.cols()), Eigen::RowVectorXd(data.cols())};
    for (Index k = 0; k < data.cols(); ++k) {
      // Measured from the first row, so that a large offset costs no digits.
      const auto origin = static_cast<double>(data(0, k));
      Eigen::VectorXd offsets = data.col(k).template cast<double>().array() - origin;
      const double shift = offsets.mean();
      offsets.array() -= shift;
      const double spread = offsets.blueNorm() / std::sqrt(static_cast<double>(data.rows()));
      fitted.mean[k] = origin + shift;
      fitted.deviation[k] = spread <= fitted.rounding(k) ? 0 : spread;
      detail::check_finite("Standardiser", "a column's standard deviation", spread);
    }
    return fitted;
  }

  /// (data - mean) / deviation, worked out in double, as an expression that `data` and this must
  /// outlive. It is clamped to +-`limit`.
  template <class Data>
  [[nodiscard]] auto lazily(const Data& data) const {
    detail::check_shape("Standardiser", "inputs", data, data.rows(), mean.size());
    detail::check_each_finite("Standardiser", "inputs", data);
    return RowMatrix<float>::NullaryExpr(data.rows(), data.cols(), [this, &data](Index i, Index k) {
      if (deviation[k] == 0) return 0.0F;
      const double standard = (static_cast<double>(data(i, k)) - mean[k]) / deviation[k];
      return static_cast<float>(std::clamp(standard, -limit, limit));
    });
  }

  template <class Data>
  void lazily(const Data&&) const = delete;

  template <class Data>
  [[nodiscard]] RowMatrix<float> operator()(const Eigen::DenseBase<Data>& matrix) const {
    const auto& data = detail::in_memory(matrix);
    return lazily(data);
  }

  /// What one standardised unit is worth. For a constant column it is a rounding error, so that
  /// variances in these units are negligible and still positive.
  [[nodiscard]] double unit(Index column) const {
    constexpr double least_unit = 1e-100;  // Its square does not underflow.
    return deviation[column] > 0 ? deviation[column] : std::max(rounding(column), least_unit);
  }

 private:
  [[nodiscard]] double rounding(Index column) const {
    return 2 * detail::epsilon<double>() * std::abs(mean[column]);
  }
};

}  // namespace possibility
