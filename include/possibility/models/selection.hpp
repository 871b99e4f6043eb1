#pragma once

// The second stage of fitting: choosing among a run's candidates on held-out rows, of which there
// may be only a few dozen.

#include <possibility/nn/network.hpp>

#include <functional>
#include <optional>

namespace possibility {

/// The standard error of the values' mean, sqrt(variance / n), with the variance divided by n.
inline double standard_error(const Eigen::ArrayXd& values) {
  const double variance = (values - values.mean()).square().mean();
  return std::sqrt(variance / static_cast<double>(values.size()));
}

/// Keeps the latest candidate whose mean loss is close to the lowest so far. The lowest alone would
/// often be an early candidate's luck. `classifier_selector` and `regressor_selector` make one.
class NetworkSelector {
 public:
  /// A candidate's loss on each held-out row, always for the same rows.
  using RowLosses = std::function<Eigen::ArrayXd(const nn::Network<float>&)>;

  /// Close means within this many standard errors of the difference,
  static constexpr double max_standard_errors = 0.5;
  /// and within this many nats. An overfitted candidate's losses scatter so widely that it would
  /// pass the first test alone.
  static constexpr double max_excess = 0.03;

  explicit NetworkSelector(RowLosses row_losses) : row_losses_(std::move(row_losses)) {}

  /// Returns whether the candidate is now `best()`. One with a loss that is not finite never is.
  bool offer(const nn::Network<float>& candidate) {
    const Eigen::ArrayXd losses = row_losses_(candidate);
    detail::check_at_least(name, "the number of losses", losses.size(), 1);
    if (!losses.allFinite()) return false;
    if (best_) detail::check_size(name, "the list of losses", losses.size(), lowest_.size());
    if (!best_ || losses.mean() < lowest_.mean()) lowest_ = losses;
    const Eigen::ArrayXd excess = losses - lowest_;
    if (excess.mean() > std::min(max_standard_errors * standard_error(excess), max_excess))
      return false;
    best_ = candidate;
    return true;
  }

  /// Throws `std::logic_error` if no candidate has been accepted.
  [[nodiscard]] const nn::Network<float>& best() const {
    if (!best_) {
      throw std::logic_error(detail::concatenate(
          name, ": nothing is selected; expected a candidate with finite losses"));
    }
    return *best_;
  }

 private:
  static constexpr const char* name = "NetworkSelector";

  RowLosses row_losses_;
  Eigen::ArrayXd lowest_;  ///< the losses with the lowest mean
  std::optional<nn::Network<float>> best_;
};

namespace detail {

/// The losses of a candidate whose outputs are not finite.
inline Eigen::ArrayXd infinite_losses(Index rows) {
  return Eigen::ArrayXd::Constant(rows, infinity<double>());
}

}  // namespace detail
}  // namespace possibility
