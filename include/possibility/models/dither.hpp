#pragma once

// A target with few values, such as a rating, lets a network gain without end by staking a tiny
// variance on one of them, at the cost of its mean. Spreading each value over its step stops that.

#include <possibility/nn/random.hpp>

namespace possibility::detail {

class Dither {
 public:
  /// A column's step is the least gap between its values, if each has ten rows on average and the
  /// gap is at least 0.1; otherwise 0. The targets are standardised.
  Dither(const RowMatrix<float>& targets, std::uint64_t seed)
      : steps_(targets.cols()), random_(seed) {
    for (Index k = 0; k < targets.cols(); ++k) {
      std::vector<float> values(targets.col(k).begin(), targets.col(k).end());
      std::sort(values.begin(), values.end());
      values.erase(std::unique(values.begin(), values.end()), values.end());
      float gap = 0;
      for (std::size_t i = 1; i < values.size(); ++i)
        gap = i == 1 ? values[1] - values[0] : std::min(gap, values[i] - values[i - 1]);
      steps_[k] = 10 * std::ssize(values) <= targets.rows() && gap >= 0.1F ? gap : 0;
    }
  }

  /// The targets plus fresh uniform noise; valid until the next call.
  const RowMatrix<float>& operator()(const Eigen::Ref<const RowMatrix<float>>& targets) {
    std::uniform_real_distribution<float> uniform(-0.5, 0.5);
    spread_ = targets;
    for (Index k = 0; k < steps_.size(); ++k) {
      for (Index i = 0; steps_[k] > 0 && i < spread_.rows(); ++i)
        spread_(i, k) += steps_[k] * uniform(random_);
    }
    return spread_;
  }

 private:
  Eigen::RowVectorXf steps_;
  nn::Random random_;
  RowMatrix<float> spread_;
};

}  // namespace possibility::detail
