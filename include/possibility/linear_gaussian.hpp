#pragma once

#include <possibility/detail/sample.hpp>
#include <possibility/multivariate_normal.hpp>
#include <possibility/posterior.hpp>

namespace possibility {

/// Vectors y = H x + normal noise of a known covariance, for a `MultivariateNormal` over x. The
/// update is the Kalman filter's, and also holds while some directions of x are still unknown.
template <Real T, int Rows = Eigen::Dynamic, int Cols = Eigen::Dynamic>
class LinearGaussian {
 public:
  using Observation = Vector<T, Rows>;
  using State = MultivariateNormal<T, Cols>;

  template <class Design, class Covariance>
  LinearGaussian(const Eigen::MatrixBase<Design>& h,
                 const Eigen::MatrixBase<Covariance>& covariance)
      : h_(detail::checked_matrix<T, Rows, Cols>(name, "H", h)) {
    const detail::CheckedSemidefinite<T, Rows> noise(name, "covariance", covariance, h.rows());
    noise.check_full_rank(name, "covariance");
    whitener_ = noise.factors.inverse_root;
    log_noise_peak_ = detail::from_count<T>(h.rows()) * detail::log_normal_peak(T(1)) -
                      noise.factors.log_determinant / T(2);
  }

  template <class Batch>
  [[nodiscard]] Posterior<State> update(const State& prior, const Batch& observations) const {
    detail::check_size(name, "the prior's mean", prior.size(), h_.cols());
    const Matrix<T, Cols, Rows> weights = h_.transpose().lazyProduct(whitener_);
    Observation sum = Observation::Zero(h_.rows());
    T n(0);
    for (const auto& y : observations) {
      sum += whitened_residual(y, prior.mean());
      n += T(1);
    }
    const Matrix<T, Cols> precision = detail::gram(weights) * n;
    const Vector<T, Cols> best_fit =
        prior.mean() + detail::Semidefinite<T, Cols>(precision).solve(weights.lazyProduct(sum));
    T log_peak = n * log_noise_peak_;
    for (const auto& y : observations)
      log_peak -= whitened_residual(y, best_fit).squaredNorm() / T(2);
    return Posterior<State>::of(prior, {best_fit, precision}, log_peak);
  }

 private:
  static constexpr const char* name = "LinearGaussian";

  template <class Derived>
  [[nodiscard]] Observation whitened_residual(const Eigen::MatrixBase<Derived>& y,
                                              const Vector<T, Cols>& x) const {
    if constexpr (Derived::IsVectorAtCompileTime) {
      detail::check_size(name, "an observation", y.size(), h_.rows());
    } else {
      detail::check_shape(name, "an observation", y, h_.rows(), 1);
    }
    Observation residual = y;
    detail::check_each_finite(name, "y", residual);
    residual -= h_.lazyProduct(x);
    return whitener_.transpose().lazyProduct(residual);
  }

  Matrix<T, Rows, Cols> h_;
  Matrix<T, Rows> whitener_;
  T log_noise_peak_;
};

template <class Design, class Covariance>
LinearGaussian(const Eigen::MatrixBase<Design>&, const Eigen::MatrixBase<Covariance>&)
    -> LinearGaussian<typename Design::Scalar, Design::RowsAtCompileTime,
                      Design::ColsAtCompileTime>;

}  // namespace possibility
