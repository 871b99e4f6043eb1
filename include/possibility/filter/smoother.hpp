#pragma once

#include <possibility/filter/kalman.hpp>

#include <vector>

namespace possibility {

/// A `KalmanFilter` that remembers its steps, so that each state can be revised by later readings.
///
/// A state is its mean plus a basis times independent sources. Each step records the sources before
/// it as a noisy linear map of those after it, and smoothing takes the image under those maps, from
/// the last to the first. No covariance or transition is inverted, so either may be singular, and
/// a mode that decays without noise does not amplify rounding errors on the way back.
template <Real T, int Size = Eigen::Dynamic>
class KalmanSmoother {
 public:
  using State = MultivariateNormal<T, Size>;

  explicit KalmanSmoother(State start) : state_(std::move(start)) {}

  /// Given the readings so far.
  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] const T& log_likelihood() const { return log_likelihood_; }

  template <class Motion>
  void predict(const Motion& given) {
    const auto& motion = detail::linear_motion(state_, given);
    const Index size = state_.size();
    detail::EliminationOf<T, twice, twice> array(2 * size, 2 * size);
    detail::place_image(*array, motion.matrix(), state_.spread(), motion.noise_spread());
    array->place(size, 0, sources_of(state_).spread());
    advance(*array, 0,
            {motion.matrix().lazyProduct(state_.mean()) + motion.offset(),
             array->template spread<Size>(0, size)},
            Point::Zero(size));
  }

  template <class Sensor, class Derived, class AnyGate = NoGate>
  Correction<T> update(const Sensor& sensor, const Eigen::MatrixBase<Derived>& y,
                       const AnyGate& gate = {}) {
    const Correction<T> result = detail::with_linear_sensor(
        state_, sensor, y,
        [&](const auto& linear, const auto& given) { return assimilate(linear, given, gate); });
    steps_at_updates_.push_back(steps_.size());
    return result;
  }

  /// For a sensor of one number.
  template <class Sensor, class AnyGate = NoGate>
  Correction<T> update(const Sensor& sensor, const T& y, const AnyGate& gate = {}) {
    return update(sensor, Vector<T, 1>::Constant(y), gate);
  }

  /// The state at each call of `update`, given all the readings. Rejected and missing ones count.
  [[nodiscard]] std::vector<State> smooth() const {
    std::vector<State> smoothed(steps_at_updates_.size(), state_);
    State sources = sources_of(state_);
    const Spread none = Spread::uniform(state_.size(), T(0));
    std::size_t t = steps_.size();
    for (std::size_t k = smoothed.size(); k-- > 0;) {
      if (steps_at_updates_[k] == steps_.size()) continue;
      while (t > steps_at_updates_[k]) {
        const Step& step = steps_[--t];
        sources = affine_image(sources, step.gain, step.offset, step.rest);
        sources = {sources.spread().without_unknown(sources.mean()), sources.spread()};
      }
      const State& filtered = steps_[t].before;
      smoothed[k] = affine_image(sources, filtered.spread().basis, filtered.mean(), none);
    }
    return smoothed;
  }

 private:
  using Point = Vector<T, Size>;
  using Square = Matrix<T, Size>;
  using Spread = detail::Spread<T, Size>;
  static constexpr int twice = detail::size_sum(Size, Size);

  /// The sources of `before` are `gain` times those of the next state, plus `offset` and `rest`.
  struct Step {
    State before;
    Square gain;
    Point offset;
    Spread rest;
  };

  static State sources_of(const State& f) {
    return {Point::Zero(f.size()), Spread::diagonal(f.spread().variances)};
  }

  static State affine_image(const State& f, const Square& a, const Point& offset,
                            const Spread& noise) {
    return {a.lazyProduct(f.mean()) + offset, detail::image_spread(a, f.spread(), noise)};
  }

  template <int Rows, class AnyGate>
  Correction<T> assimilate(const LinearGaussian<T, Rows, Size>& sensor, const Vector<T, Rows>& y,
                           const AnyGate& gate) {
    const Correction<T> correction = detail::judge(sensor.innovation(state_, y), gate);
    if (!correction.accepted) return correction;
    const Index size = state_.size(), rows = y.size();
    detail::EliminationOf<T, detail::size_sum(Rows, twice), detail::size_sum(Rows, Size)> array(
        rows + 2 * size, rows + size);
    array->place(rows + size, 0, sources_of(state_).spread());
    auto given = detail::eliminate_readings(*array, state_.mean(), state_.spread(), sensor.matrix(),
                                            sensor.noise_spread(), y);
    const auto gains = array->template factors<Size, Rows>(rows + size, 0, size, rows);
    Spread spread = array->template spread<Size>(rows, size);
    detail::restore_unseen(sensor.matrix(), spread);
    const Point move = detail::move_towards(state_.mean(), spread, given.mean);
    advance(*array, rows, {given.mean, std::move(spread)}, gains.lazyProduct(given.residuals));
    steps_.back().offset += steps_.back().gain.lazyProduct(move);
    log_likelihood_ += correction.innovation.log_likelihood;
    return correction;
  }

  /// From row `first`, the array holds `next`, which is eliminated, and then the present sources.
  void advance(detail::Elimination<T>& array, Index first, State next, Point offset) {
    const Index size = state_.size();
    detail::check_no_overflow(next.mean());
    steps_.push_back({state_, array.template factors<Size, Size>(first + size, first, size, size),
                      std::move(offset), array.template spread<Size>(first + size, size)});
    state_ = std::move(next);
  }

  State state_;
  T log_likelihood_{0};
  std::vector<Step> steps_;
  std::vector<std::size_t> steps_at_updates_;  ///< how many had been taken, after each update
};

}  // namespace possibility
