#pragma once

// The Kalman filter as an object: `image` and `update` in turn, with missing readings, a gate and
// the likelihood of the series.

#include <possibility/linear.hpp>
#include <possibility/linear_gaussian.hpp>

namespace possibility {

/// What became of a reading.
template <Real T>
struct Correction {
  Innovation<T> innovation;
  bool accepted = true;   ///< by the gate; if not, the state is as it was
  bool converged = true;  ///< false if the iteration for a nonlinear sensor did not
};

/// The gate that accepts every reading, so that a total conflict is an error.
struct NoGate {
  template <Real T>
  static bool accepts(const Innovation<T>& /*innovation*/) {
    return true;
  }
};

namespace detail {

/// A linear motion that stands for `motion` at the state's mean. It has the state's sizes, whether
/// those of the motion are fixed or dynamic.
template <Real T, int Size, class Motion>
decltype(auto) linear_motion(const MultivariateNormal<T, Size>& state, const Motion& motion) {
  using Square = Linear<T, Size, Size>;
  if constexpr (std::same_as<Motion, Square>) {
    check_shape("predict", "the matrix", motion.matrix(), state.size(), state.size());
    return (motion);
  } else if constexpr (requires { motion.tangent(state.mean()); }) {
    return Square(linear_motion(state, motion.tangent(state.mean())));
  } else {
    check_shape("predict", "the matrix", motion.matrix(), state.size(), state.size());
    return Square(motion.matrix()).with_offset(motion.offset()).with_noise(motion.noise());
  }
}

/// Passes `assimilate` a linear sensor and a complete reading that stand for `sensor` and y.
template <Real T, int Size, class Sensor, class Derived, class Assimilate>
Correction<T> with_linear_sensor(const MultivariateNormal<T, Size>& state, const Sensor& sensor,
                                 const Eigen::MatrixBase<Derived>& y,
                                 const Assimilate& assimilate) {
  if constexpr (requires { sensor.tangent(state, y); }) {
    const auto tangent = sensor.tangent(state, y);
    Correction<T> correction = assimilate(tangent.sensor, tangent.reading);
    correction.converged = tangent.converged;
    return correction;
  } else if constexpr (!std::same_as<typename Sensor::State, MultivariateNormal<T, Size>>) {
    check_size("update", "the state", state.size(), sensor.matrix().cols());
    const Matrix<T, Sensor::Observation::RowsAtCompileTime, Size> matrix = sensor.matrix();
    return with_linear_sensor(state, sensor.with_matrix(matrix), y, assimilate);
  } else {
    auto reading =
        shaped_reading<typename Sensor::Observation>("update", y, sensor.matrix().rows());
    if (!reading.hasNaN()) return assimilate(sensor, reading);
    const Sensor partial = sensor.without_missing(reading);
    for (T& entry : reading) entry = has_nan(entry) ? T(0) : entry;
    return assimilate(partial, reading);
  }
}

template <Real T, class AnyGate>
Correction<T> judge(const Innovation<T>& innovation, const AnyGate& gate) {
  const bool accepted = gate.accepts(innovation);
  if (accepted && innovation.squared_distance == infinity<T>()) total_conflict("update");
  return {innovation, accepted};
}

}  // namespace detail

/// Each call may bring its own motion or sensor, linear or not. A call that throws changes nothing.
template <Real T, int Size = Eigen::Dynamic>
class KalmanFilter {
 public:
  using State = MultivariateNormal<T, Size>;

  explicit KalmanFilter(State start) : state_(std::move(start)) {}

  [[nodiscard]] const State& state() const { return state_; }

  /// The sum over the accepted readings. Choose noise levels by maximising it.
  [[nodiscard]] const T& log_likelihood() const { return log_likelihood_; }

  template <class Motion>
  void predict(const Motion& motion) {
    state_ = image(state_, detail::linear_motion(state_, motion));
  }

  /// An entry of y that is NaN is missing, and the others are still used. The gate is a `Gate`, or
  /// anything with `accepts(innovation)`.
  template <class Sensor, class Derived, class AnyGate = NoGate>
  Correction<T> update(const Sensor& sensor, const Eigen::MatrixBase<Derived>& y,
                       const AnyGate& gate = {}) {
    return detail::with_linear_sensor(
        state_, sensor, y, [&](const auto& linear, const auto& given) {
          auto [function, innovation] = linear.assimilate(state_, given);
          const Correction<T> correction = detail::judge(innovation, gate);
          if (correction.accepted) {
            state_ = std::move(function);
            log_likelihood_ += innovation.log_likelihood;
          }
          return correction;
        });
  }

  /// For a sensor of one number.
  template <class Sensor, class AnyGate = NoGate>
  Correction<T> update(const Sensor& sensor, const T& y, const AnyGate& gate = {}) {
    return update(sensor, Vector<T, 1>::Constant(y), gate);
  }

 private:
  State state_;
  T log_likelihood_{0};
};

}  // namespace possibility
