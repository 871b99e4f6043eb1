#pragma once

// Sets aside readings that the state cannot explain. Needs Boost.Math (possibility::special).

#include <possibility/confidence.hpp>
#include <possibility/innovation.hpp>

namespace possibility {

/// The probability that a reading which follows the model is at least this far from its prediction.
template <Real T>
T tail_probability(const Innovation<T>& innovation) {
  const T& distance = innovation.squared_distance;
  if (distance == detail::infinity<T>()) return T(0);
  detail::check_nonnegative("tail_probability", "the squared distance", distance);
  if (innovation.degrees_of_freedom == 0) return T(1);
  return boost::math::gamma_q(T(detail::from_count<T>(innovation.degrees_of_freedom) / T(2)),
                              T(distance / T(2)), detail::OwnPrecision{});
}

/// Rejects a stated share of the readings that follow the model, whatever their dimension and
/// however much of the state is unknown. It always rejects a total conflict.
class Gate {
 public:
  explicit Gate(double false_alarm_rate) : false_alarm_rate_(false_alarm_rate) {
    detail::check_below_one("Gate", "false_alarm_rate", false_alarm_rate);
  }

  [[nodiscard]] double false_alarm_rate() const { return false_alarm_rate_; }

  template <Real T>
  [[nodiscard]] bool accepts(const Innovation<T>& innovation) const {
    return innovation.squared_distance < detail::infinity<T>() &&
           tail_probability(innovation) >= T(false_alarm_rate_);
  }

 private:
  double false_alarm_rate_;
};

}  // namespace possibility
