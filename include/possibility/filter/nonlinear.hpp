#pragma once

// Nonlinear motion and sensors. Each is replaced by its tangent, so the result is a normal function
// that can be carried forward. The user's function takes an Eigen vector of any scalar, and calls
// `sin`, `atan2` and the like unqualified, so that autodiff can pass through it.

#include <possibility/filter/linearise.hpp>
#include <possibility/linear.hpp>
#include <possibility/linear_gaussian.hpp>

#include <numbers>

namespace possibility {

/// x -> function(x) + normal noise of a known covariance, which may be singular or 0.
template <class Function, std::floating_point T, int Rows = Eigen::Dynamic>
class NonlinearMotion {
 public:
  template <class Covariance>
  NonlinearMotion(Function function, const Eigen::MatrixBase<Covariance>& noise)
      : function_(std::move(function)),
        noise_(Linear<T, Rows, 1>(Vector<T, Rows>::Zero(noise.rows())).with_noise(noise)) {}

  /// The linear map that agrees with this one at x, to first order.
  template <int Size>
  [[nodiscard]] Linear<T, Rows, Size> tangent(const Vector<T, Size>& x) const {
    const auto at = detail::linearise<Rows>(name, function_, x, noise_.matrix().rows());
    at.check_finite(name);
    return noise_.with_matrix(at.jacobian).with_offset(at.value - at.jacobian.lazyProduct(x));
  }

 private:
  static constexpr const char* name = "NonlinearMotion";
  Function function_;
  Linear<T, Rows, 1> noise_;
};

template <class Function, class Covariance>
NonlinearMotion(Function, const Eigen::MatrixBase<Covariance>&)
    -> NonlinearMotion<Function, typename Covariance::Scalar, Covariance::RowsAtCompileTime>;

/// By the tangent at the mean. The mode of an image is the image of the mode, so the mean is right
/// and there is nothing to iterate; only the spread is approximate.
template <std::floating_point T, int Size, class Function, int Rows>
MultivariateNormal<T, Rows> image(const MultivariateNormal<T, Size>& f,
                                  const NonlinearMotion<Function, T, Rows>& motion) {
  return image(f, motion.tangent(f.mean()));
}

struct IterationOptions {
  /// The most linearisations. With 1, the update is the extended Kalman filter's.
  int max_iterations = 50;
  /// It has converged when a step is shorter than this many of the posterior's deviations.
  double tolerance = 1e-3;
};

/// The posterior of a nonlinear sensor, and how the iteration ended.
template <class F>
struct IteratedPosterior : Posterior<F> {
  int iterations = 0;
  bool converged = false;
};

/// Vectors y = function(x) + normal noise of a known covariance, for a `MultivariateNormal` over x.
///
/// The update climbs the exact posterior from the prior's mean by Gauss-Newton steps, which it
/// halves until they gain. The result is the posterior of the sensor's tangent at that local mode.
template <class Function, std::floating_point T, int Rows = Eigen::Dynamic>
class NonlinearGaussian {
 public:
  using Observation = Vector<T, Rows>;

  template <class Covariance>
  NonlinearGaussian(Function function, const Eigen::MatrixBase<Covariance>& covariance,
                    const IterationOptions& options = {})
      : function_(std::move(function)),
        noise_(Observation::Zero(covariance.rows()), covariance),
        periods_(Observation::Zero(covariance.rows())),
        options_(options) {
    if (options.max_iterations < 1) {
      detail::bad_value(name, "max_iterations is ", options.max_iterations,
                        "; expected at least 1");
    }
    detail::check_nonnegative(name, "tolerance", options.tolerance);
  }

  /// Entry k of a reading is an angle, so its residual is taken the short way round. The period is
  /// 360 for degrees.
  [[nodiscard]] NonlinearGaussian with_angle(Index k, T period = 2 * std::numbers::pi_v<T>) const {
    detail::check_index(name, "the angle's index", k, periods_.size());
    detail::check_positive(name, "period", period);
    NonlinearGaussian result = *this;
    result.periods_[k] = period;
    return result;
  }

  /// A linear sensor and a reading of it, which stand for this sensor and its reading.
  template <int Size>
  struct Tangent {
    LinearGaussian<T, Rows, Size> sensor;
    Observation reading;
    bool converged;
  };

  /// At the posterior's mode. An entry of y that is NaN is missing.
  template <int Size, class Derived>
  [[nodiscard]] Tangent<Size> tangent(const MultivariateNormal<T, Size>& prior,
                                      const Eigen::MatrixBase<Derived>& y) const {
    const auto reading = detail::shaped_reading<Observation>(name, y, periods_.size());
    const Noise noise = reading.hasNaN() ? noise_.without_missing(reading) : noise_;
    const Summit<Size> top = climb(prior, noise.noise_spread(), reading);
    return {noise.with_matrix(top.jacobian), top.reading, top.converged};
  }

  /// Takes the observations one after another.
  template <int Size, class Batch>
  [[nodiscard]] IteratedPosterior<MultivariateNormal<T, Size>> update(
      const MultivariateNormal<T, Size>& prior, const Batch& observations) const {
    auto y = std::begin(observations);
    auto result = update_once(prior, checked(*y));
    while (++y != std::end(observations)) {
      auto next = update_once(result.function, checked(*y));
      result.function = std::move(next.function);
      result.log_normaliser += next.log_normaliser;
      result.log_agreement = result.log_agreement.value_or(0) + next.log_agreement.value_or(0);
      result.iterations += next.iterations;
      result.converged = result.converged && next.converged;
    }
    return result;
  }

  /// Of the tangent at the posterior's mode.
  template <int Size, class Derived>
  [[nodiscard]] Innovation<T> innovation(const MultivariateNormal<T, Size>& prior,
                                         const Eigen::MatrixBase<Derived>& y) const {
    const auto linear = tangent(prior, checked(y));
    return linear.sensor.innovation(prior, linear.reading);
  }

 private:
  using Noise = LinearGaussian<T, Rows, 1>;  ///< a sensor that awaits its matrix
  static constexpr const char* name = "NonlinearGaussian";
  static constexpr int max_halvings = 30;
  /// A step must gain this share of what the tangent promises.
  static constexpr T sufficient_gain = 0.25;

  template <int Size>
  struct Iterate {
    Vector<T, Size> x;
    detail::Linearisation<T, Rows, Size> at;
    Observation reading;  ///< of the tangent
    T cost;               ///< -2 log (prior times relative likelihood)
  };

  /// The last tangent, and the prior given its reading.
  template <int Size>
  struct Summit {
    Matrix<T, Rows, Size> jacobian;
    Observation reading;
    detail::Conditioned<T, Rows, Size> given;
    int iterations;
    bool converged;
  };

  template <int Size>
  [[nodiscard]] IteratedPosterior<MultivariateNormal<T, Size>> update_once(
      const MultivariateNormal<T, Size>& prior, const Observation& y) const {
    Summit<Size> top = climb(prior, noise_.noise_spread(), y);
    return {noise_.with_matrix(top.jacobian).posterior(prior, std::move(top.given), top.reading),
            top.iterations, top.converged};
  }

  template <class Derived>
  [[nodiscard]] Observation checked(const Eigen::MatrixBase<Derived>& y) const {
    return detail::checked_reading<Observation>(name, y, periods_.size());
  }

  template <int Size>
  [[nodiscard]] Iterate<Size> evaluate(const MultivariateNormal<T, Size>& prior,
                                       const detail::Spread<T, Rows>& noise, const Observation& y,
                                       const Vector<T, Size>& x) const {
    auto at = detail::linearise<Rows>(name, function_, x, y.size());
    Observation residual = y - at.value;
    for (Index i = 0; i < y.size(); ++i) {
      if (std::isnan(y[i])) {
        residual[i] = at.value[i] = T(0);
        at.jacobian.row(i).setZero();
      } else if (periods_[i] > T(0) && std::abs(residual[i]) > periods_[i] / 2) {
        residual[i] = std::remainder(residual[i], periods_[i]);
      }
    }
    const Observation reading = residual + at.jacobian.lazyProduct(x);
    const T cost = prior.spread().squared_length(prior.spread().sources(x - prior.mean())) +
                   noise.squared_length(noise.sources(residual));
    return {x, std::move(at), reading, cost};
  }

  /// The length, in deviations, of a step that is lost in the rounding of x and of the reading.
  template <int Size>
  static T resolution(const detail::Spread<T, Size>& prior, const detail::Spread<T, Rows>& noise,
                      const Iterate<Size>& start) {
    const Observation terms = start.at.value.cwiseAbs() + start.reading.cwiseAbs();
    const T squared = prior.squared_length(prior.source_magnitudes(start.x.cwiseAbs())) +
                      noise.squared_length(noise.source_magnitudes(terms));
    return 2 * detail::epsilon<T>() * std::sqrt(squared);
  }

  template <int Size>
  [[nodiscard]] Summit<Size> climb(const MultivariateNormal<T, Size>& prior,
                                   const detail::Spread<T, Rows>& noise,
                                   const Observation& y) const {
    Iterate<Size> current = evaluate(prior, noise, y, prior.mean());
    current.at.check_finite(name);
    detail::check_each_finite(name, "y", current.reading);
    const T blur = resolution(prior.spread(), noise, current);
    // The cost leaves exact readings out, so their steps are Newton's, and are taken in full.
    const bool is_damped = !noise_.noise_spread().has_exact();

    // Moves towards `target`, which is `distance` squared deviations away. False if it cannot.
    const auto step = [&](const Vector<T, Size>& target, T distance) {
      const T cost_error =
          blur * (blur + 2 * std::sqrt(current.cost)) + 4 * detail::epsilon<T>() * current.cost;
      T share = 1;
      for (int halvings = 0; halvings < max_halvings; ++halvings, share /= 2) {
        auto next = evaluate<Size>(prior, noise, y, current.x + share * (target - current.x));
        const T least_gain = sufficient_gain * share * (2 - share) * distance - cost_error;
        if (next.at.is_finite() && (!is_damped || current.cost - next.cost >= least_gain)) {
          current = std::move(next);
          return true;
        }
      }
      return false;
    };

    const T tolerance = static_cast<T>(options_.tolerance) + blur;
    for (int iterations = 1;; ++iterations) {
      auto given = detail::condition(prior.mean(), prior.spread(), current.at.jacobian, noise,
                                     current.reading);
      const T distance =
          is_damped ? given.spread.squared_length(given.spread.sources(current.x - given.mean))
                    : given.spread.squared_distance(current.x, given.mean);
      const bool converged = distance <= tolerance * tolerance;
      if (converged || iterations == options_.max_iterations || !step(given.mean, distance))
        return {current.at.jacobian, current.reading, std::move(given), iterations, converged};
    }
  }

  Function function_;
  Noise noise_;
  Observation periods_;  ///< 0 for an entry that is not an angle
  IterationOptions options_;
};

template <class Function, class Covariance>
NonlinearGaussian(Function, const Eigen::MatrixBase<Covariance>&, const IterationOptions& = {})
    -> NonlinearGaussian<Function, typename Covariance::Scalar, Covariance::RowsAtCompileTime>;

/// As for any model, but the result also tells how the iteration ended.
template <std::floating_point T, int Size, class Function, int Rows, class Reading>
requires std::derived_from<Reading, Eigen::MatrixBase<Reading>>
    IteratedPosterior<MultivariateNormal<T, Size>> update(
        const MultivariateNormal<T, Size>& prior,
        const NonlinearGaussian<Function, T, Rows>& sensor, const Reading& y) {
  return sensor.update(prior, std::span(&y, 1));
}

}  // namespace possibility
