#pragma once

// Some targets repeat their values, as a rating does, or an amount that is often 0. A network can
// then lower its loss without limit by predicting one such value with a variance near 0, and its
// mean suffers. Adding noise to those values in training prevents that.

#include <possibility/nn/random.hpp>

#include <map>
#include <utility>

namespace possibility {

/// Adds uniform noise to the values that standardised targets repeat.
class TargetDither {
 public:
  /// Adds no noise.
  TargetDither() = default;

  /// In a discrete column, every value gets noise as wide as the least gap between two values. In
  /// any other, only the point masses get noise, one standard deviation wide.
  TargetDither(const RowMatrix<float>& targets, std::uint64_t seed) : random_(seed) {
    detail::check_each_finite("TargetDither", "targets", targets);
    for (Index k = 0; k < targets.cols(); ++k) columns_.push_back(describe(targets, k));
  }

  [[nodiscard]] bool has_point_mass() const {
    return std::any_of(columns_.begin(), columns_.end(),
                       [](const Column& column) { return !column.point_masses.empty(); });
  }

  /// The targets plus fresh noise; valid until the next call.
  const RowMatrix<float>& operator()(const Eigen::Ref<const RowMatrix<float>>& targets) {
    if (!columns_.empty())
      detail::check_shape("TargetDither", "targets", targets, targets.rows(), std::ssize(columns_));
    std::uniform_real_distribution<float> uniform(-0.5, 0.5);
    noisy_ = targets;
    for (Index k = 0; k < std::ssize(columns_); ++k) {
      for (Index i = 0; i < noisy_.rows(); ++i) {
        const float width = columns_[k].noise_width(noisy_(i, k));
        if (width > 0) noisy_(i, k) += width * uniform(random_);
      }
    }
    return noisy_;
  }

 private:
  /// A column is discrete if its values have this many rows each on average,
  static constexpr Index least_repeats = 10;
  /// and are at least this many standard deviations apart. Finer steps are too small to matter.
  static constexpr float least_step = 0.1F;
  /// A point mass is a value that has `least_repeats` rows, and one row in this many.
  static constexpr Index point_mass_one_in = 10;

  struct Column {
    float step = 0;  ///< 0 unless it is discrete
    std::vector<float> point_masses{};

    [[nodiscard]] float noise_width(float value) const {
      if (step > 0) return step;
      return std::count(point_masses.begin(), point_masses.end(), value) > 0 ? 1.0F : 0.0F;
    }
  };

  static Column describe(const RowMatrix<float>& targets, Index k) {
    std::map<float, Index> counts;
    for (Index i = 0; i < targets.rows(); ++i) ++counts[targets(i, k)];
    Column column;
    if (counts.size() < 2) return column;
    float gap = detail::infinity<float>(), previous = -detail::infinity<float>();
    for (const auto& [value, count] : counts) {
      gap = std::min(gap, value - std::exchange(previous, value));
      if (count >= least_repeats && point_mass_one_in * count >= targets.rows())
        column.point_masses.push_back(value);
    }
    if (least_repeats * std::ssize(counts) <= targets.rows() && gap >= least_step)
      column.step = gap;
    return column;
  }

  std::vector<Column> columns_;
  nn::Random random_;
  RowMatrix<float> noisy_;
};

}  // namespace possibility
