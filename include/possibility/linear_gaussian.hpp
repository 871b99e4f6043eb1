#pragma once

#include <possibility/detail/sample.hpp>
#include <possibility/innovation.hpp>
#include <possibility/multivariate_normal.hpp>
#include <possibility/posterior.hpp>

namespace possibility {
namespace detail {

/// A user's observation, checked for its shape.
template <class Observation, class Derived>
Observation shaped_reading(const char* where, const Eigen::MatrixBase<Derived>& y, Index rows) {
  if constexpr (Derived::IsVectorAtCompileTime) {
    check_size(where, "an observation", y.size(), rows);
  } else {
    check_shape(where, "an observation", y, rows, 1);
  }
  return y;
}

/// The same, with no entry missing.
template <class Observation, class Derived>
Observation checked_reading(const char* where, const Eigen::MatrixBase<Derived>& y, Index rows) {
  auto reading = shaped_reading<Observation>(where, y, rows);
  check_each_finite(where, "y", reading);
  return reading;
}

}  // namespace detail

/// Vectors y = H x + normal noise of a known covariance, for a `MultivariateNormal` over x. The
/// update is the Kalman filter's, and also holds while some directions of x are still unknown.
///
/// The covariance may be singular, or 0. The likelihood of an exact reading is 1 where it holds and
/// 0 elsewhere, so one that contradicts exact knowledge is a total conflict.
template <Real T, int Rows = Eigen::Dynamic, int Cols = Eigen::Dynamic>
class LinearGaussian {
 public:
  using Observation = Vector<T, Rows>;
  using State = MultivariateNormal<T, Cols>;

  template <class Design, class Covariance>
  LinearGaussian(const Eigen::MatrixBase<Design>& h, const Eigen::EigenBase<Covariance>& covariance)
      : h_(detail::checked_matrix<T, Rows, Cols>(name, "H", h)),
        noise_(detail::spread_of_covariance(
            name, "covariance",
            detail::checked_symmetric<T, Rows>(name, "covariance", covariance, h.rows()))),
        log_noise_peak_(log_peak(noise_.variances)) {}

  /// With independent noise of the same variance in each reading.
  template <class Design>
  LinearGaussian(const Eigen::MatrixBase<Design>& h, const std::type_identity_t<T>& variance)
      : LinearGaussian(h,
                       Vector<T, Rows>::Constant(Rows == Eigen::Dynamic ? h.rows() : Rows, variance)
                           .asDiagonal()) {}

  /// The same noise with another H, which saves factorising it again.
  template <class Design, int OtherCols = Design::ColsAtCompileTime>
  [[nodiscard]] LinearGaussian<T, Rows, OtherCols> with_matrix(
      const Eigen::MatrixBase<Design>& h) const {
    detail::check_shape(name, "H", h, h_.rows(), h.cols());
    return {detail::checked_matrix<T, Rows, OtherCols>(name, "H", h), noise_, log_noise_peak_};
  }

  /// The sensor that reads exactly 0 wherever y is NaN, which says nothing about x.
  [[nodiscard]] LinearGaussian without_missing(const Observation& y) const {
    detail::check_size(name, "an observation", y.size(), h_.rows());
    Matrix<T, Rows> keep = Matrix<T, Rows>::Identity(y.size(), y.size());
    for (Index i = 0; i < y.size(); ++i) keep(i, i) = T(detail::has_nan(y[i]) ? 0 : 1);
    const Spread noise = detail::image_spread(keep, noise_, Spread::uniform(y.size(), T(0)));
    return {keep.diagonal().asDiagonal() * h_, noise, log_peak(noise.variances)};
  }

  [[nodiscard]] const Matrix<T, Rows, Cols>& matrix() const { return h_; }
  [[nodiscard]] const detail::Spread<T, Rows>& noise_spread() const { return noise_; }

  /// Of the noise.
  [[nodiscard]] Matrix<T, Rows> covariance() const {
    return MultivariateNormal<T, Rows>(Observation::Zero(h_.rows()), noise_).covariance();
  }

  template <class Batch>
  [[nodiscard]] Posterior<State> update(const State& prior, const Batch& observations) const {
    const Observation first = checked(*std::begin(observations));
    if (std::next(std::begin(observations)) != std::end(observations))
      return update_by_mean(prior, first, observations);
    return posterior(prior, condition(prior, first, noise_), first);
  }

  /// For the library's models that have conditioned the prior already: on y, or on `count`
  /// observations of mean y, whose squared distances from it sum to `scatter`.
  [[nodiscard]] Posterior<State> posterior(const State& prior,
                                           detail::Conditioned<T, Rows, Cols>&& given,
                                           const Observation& y, const T& count = T(1),
                                           const T& scatter = T(0)) const {
    const T distance = given.squared_distance + scatter;
    if (distance == detail::infinity<T>() && noise_.has_exact()) detail::total_conflict("update");
    const T excess = prior.is_ignorant()
                         ? T(0)
                         : detail::larger<T>(T(0), given.squared_distance -
                                                       count * least_distance(y, given.mean));
    return {{std::move(given.mean), std::move(given.spread)},
            count * log_noise_peak_ - distance / T(2),
            T(T(0) - excess / T(2))};
  }

  struct Assimilated {
    State function;  ///< meaningless if the innovation's distance is infinite
    Innovation<T> innovation;
  };

  /// The update by one observation, with its innovation. It does not throw at a total conflict.
  template <class Derived>
  [[nodiscard]] Assimilated assimilate(const State& prior,
                                       const Eigen::MatrixBase<Derived>& y) const {
    Conditioned given = condition(prior, checked(y), noise_);
    Index count = 0;
    for (const T& variance : given.variances) count += is_proper(variance) ? 1 : 0;
    return {
        {std::move(given.mean), std::move(given.spread)},
        {given.squared_distance, count, log_peak(given.variances) - given.squared_distance / T(2)}};
  }

  template <class Derived>
  [[nodiscard]] Innovation<T> innovation(const State& prior,
                                         const Eigen::MatrixBase<Derived>& y) const {
    return assimilate(prior, y).innovation;
  }

 private:
  template <Real, int, int>
  friend class LinearGaussian;

  static constexpr const char* name = "LinearGaussian";
  using Spread = detail::Spread<T, Rows>;
  using Conditioned = detail::Conditioned<T, Rows, Cols>;

  LinearGaussian(Matrix<T, Rows, Cols> h, Spread noise, const T& log_noise_peak)
      : h_(std::move(h)), noise_(std::move(noise)), log_noise_peak_(log_noise_peak) {}

  static bool is_proper(const T& variance) {
    return variance > T(0) && detail::is_finite(variance);
  }

  /// Of the density of those sources that have one.
  static T log_peak(const Observation& variances) {
    const T unit_peak = detail::log_normal_peak(T(1));
    T sum(0);
    for (const T& variance : variances) {
      if (is_proper(variance)) sum += unit_peak - detail::log_of(variance) / T(2);
    }
    return sum;
  }

  /// The spread of y when nothing is known of x, if `least_distance` needs it.
  [[nodiscard]] std::optional<Spread> redundancy() const {
    if (!is_redundant_ || detail::splits_into_blocks(noise_, h_.cols())) return {};
    return detail::degenerate_image(h_, State::ignorance(h_.cols()).spread(), noise_);
  }

  /// The squared distance of y from the best H x, for which `near` is a guess. It is 0 if the rows
  /// of H are independent.
  [[nodiscard]] T least_distance(const Observation& y, const Vector<T, Cols>& near) const {
    if (!is_redundant_) return T(0);
    if (redundancy_)
      return redundancy_->squared_length(redundancy_->sources(y - h_.lazyProduct(near)));
    return detail::condition(near, State::ignorance(h_.cols()).spread(), h_, noise_, y)
        .squared_distance;
  }

  template <class Derived>
  [[nodiscard]] Observation checked(const Eigen::MatrixBase<Derived>& y) const {
    return detail::checked_reading<Observation>(name, y, h_.rows());
  }

  [[nodiscard]] Conditioned condition(const State& prior, const Observation& y,
                                      const Spread& noise) const {
    detail::check_size(name, "the prior's mean", prior.size(), h_.cols());
    return detail::condition(prior.mean(), prior.spread(), h_, noise, y);
  }

  /// The mean of n observations says all that they do about x, with 1 / n of the noise.
  template <class Batch>
  [[nodiscard]] [[gnu::noinline]] Posterior<State> update_by_mean(const State& prior,
                                                                  const Observation& first,
                                                                  const Batch& observations) const {
    Observation offsets = Observation::Zero(h_.rows());
    T count(0), scatter(0);
    for (const auto& y : observations) {
      offsets += checked(y) - first;
      count += T(1);
    }
    const Observation mean = first + offsets / count;
    for (const auto& y : observations) scatter += noise_.squared_distance(checked(y), mean);
    const Spread noise{noise_.basis, noise_.variances / count};
    return posterior(prior, condition(prior, mean, noise), mean, count, scatter);
  }

  Matrix<T, Rows, Cols> h_;
  Spread noise_;
  T log_noise_peak_;
  bool is_redundant_ = !detail::has_independent_rows(h_);
  std::optional<Spread> redundancy_ = redundancy();
};

template <class Design, class Noise>
LinearGaussian(const Eigen::MatrixBase<Design>&, const Noise&)
    -> LinearGaussian<typename Design::Scalar, Design::RowsAtCompileTime,
                      Design::ColsAtCompileTime>;

}  // namespace possibility
