#pragma once

// A target that repeats its values, such as a rating or an amount that is often 0, lets a network
// gain without end by staking a tiny variance on one of them, at the cost of its mean. Spreading
// such values out in training stops that.

#include <possibility/nn/random.hpp>

#include <map>
#include <utility>

namespace possibility::detail {

class Dither {
 public:
  /// For standardised targets. Where a column's values have ten rows each on average and are 0.1 or
  /// more apart, each is spread over the least gap. Elsewhere only an atom is spread, over 1: a
  /// value that a tenth of the rows share, and at least ten.
  Dither(const RowMatrix<float>& targets, std::uint64_t seed)
      : columns_(targets.cols()), random_(seed) {
    for (Index k = 0; k < targets.cols(); ++k) {
      std::map<float, Index> counts;
      for (Index i = 0; i < targets.rows(); ++i) ++counts[targets(i, k)];
      if (counts.size() < 2) continue;
      float gap = infinity<float>(), before = -infinity<float>();
      for (const auto& [value, count] : counts) {
        gap = std::min(gap, value - std::exchange(before, value));
        if (count >= 10 && 10 * count >= targets.rows()) columns_[k].atoms.push_back(value);
      }
      if (10 * std::ssize(counts) <= targets.rows() && gap >= 0.1F) columns_[k].step = gap;
    }
  }

  [[nodiscard]] bool has_atom() const {
    return std::any_of(columns_.begin(), columns_.end(),
                       [](const Column& c) { return !c.atoms.empty(); });
  }

  /// The targets plus fresh uniform noise; valid until the next call.
  const RowMatrix<float>& operator()(const Eigen::Ref<const RowMatrix<float>>& targets) {
    std::uniform_real_distribution<float> uniform(-0.5, 0.5);
    spread_ = targets;
    for (Index k = 0; k < spread_.cols(); ++k) {
      const Column& column = columns_[k];
      for (float& y : spread_.col(k)) {
        const auto atom =
            static_cast<float>(std::count(column.atoms.begin(), column.atoms.end(), y));
        if (const float width = column.step > 0 ? column.step : atom; width > 0)
          y += width * uniform(random_);
      }
    }
    return spread_;
  }

 private:
  struct Column {
    float step = 0;
    std::vector<float> atoms{};
  };

  std::vector<Column> columns_;
  nn::Random random_;
  RowMatrix<float> spread_;
};

}  // namespace possibility::detail
