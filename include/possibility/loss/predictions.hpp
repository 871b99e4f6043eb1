#pragma once

// From a network's raw outputs to predictions. Needs the `possibility::special` component.

#include <possibility/loss/heads.hpp>
#include <possibility/prediction.hpp>

#include <functional>
#include <vector>

namespace possibility {

/// A `Prediction` for each of N rows and D targets.
class Predictions {
 public:
  /// From `make(row, target)`.
  template <std::invocable<Index, Index> Make>
  Predictions(Index rows, Index targets, const Make& make) : rows_(rows), cols_(targets) {
    entries_.reserve(rows * targets);
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < targets; ++k) entries_.push_back(make(i, k));
    }
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }

  const Prediction& operator()(Index row, Index target = 0) const {
    detail::check_index("Predictions", "the row", row, rows_);
    detail::check_index("Predictions", "the target", target, cols_);
    return entries_[row * cols_ + target];
  }

  /// The N x D matrix of `number(prediction)`.
  template <std::invocable<const Prediction&> Number>
  [[nodiscard]] Eigen::MatrixXd map(const Number& number) const {
    Eigen::MatrixXd values(rows_, cols_);
    for (Index i = 0; i < rows_; ++i) {
      for (Index k = 0; k < cols_; ++k) values(i, k) = std::invoke(number, (*this)(i, k));
    }
    return values;
  }

  [[nodiscard]] Eigen::MatrixXd mean() const { return map(&Prediction::mean); }
  [[nodiscard]] Eigen::MatrixXd aleatoric_variance() const {
    return map(&Prediction::aleatoric_variance);
  }
  [[nodiscard]] Eigen::MatrixXd epistemic_variance() const {
    return map(&Prediction::epistemic_variance);
  }
  [[nodiscard]] Eigen::MatrixXd total_variance() const { return map(&Prediction::total_variance); }

  [[nodiscard]] Predictions tempered(double weight) const {
    return {rows_, cols_, [&](Index i, Index k) { return (*this)(i, k).tempered(weight); }};
  }

 private:
  Index rows_;
  Index cols_;
  std::vector<Prediction> entries_;
};

namespace detail {

/// Calls `head` with each target's first raw output and the softplus of its others.
template <Index Blocks, class Outputs, class Head>
Predictions read_outputs(const char* where, const Eigen::DenseBase<Outputs>& outputs, double floor,
                         const Head& head) {
  check_positive(where, "floor", floor);
  const Index width = outputs.cols() / Blocks;
  if (width * Blocks != outputs.cols()) {
    bad_shape(where, "outputs has ", outputs.cols(), " columns; expected ", Blocks,
              " for each target");
  }
  const auto& raw = outputs.derived().eval();
  return {outputs.rows(), width, [&](Index row, Index target) {
            std::array<double, Blocks> values{};
            for (Index b = 0; b < Blocks; ++b) {
              const Index column = b * width + target;
              const auto z = static_cast<double>(raw(row, column));
              values[b] = b == 0 ? z : std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
              if (is_finite(values[b])) continue;
              bad_value(where, "row ", row, ": output ", column, " is ", z,
                        "; expected a finite value");
            }
            return head(values);
          }};
}

}  // namespace detail

/// For N x 4D raw outputs that were trained with `evidential_loss` and the same `floor`.
template <class Outputs>
Predictions evidential_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                   double floor = heads::evidential_floor) {
  return detail::read_outputs<4>("evidential_predictions", outputs, floor, [=](const auto& v) {
    return Prediction(NigDensity<double>{v[0], v[1] + floor, v[2] + 1 + floor, v[3] + floor});
  });
}

/// Likewise for `possibilistic_loss`.
template <class Outputs>
Predictions possibilistic_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                      double floor = heads::variance_floor) {
  return detail::read_outputs<4>("possibilistic_predictions", outputs, floor, [=](const auto& v) {
    const double nu = v[1] + 1 + heads::spare_evidence, alpha = v[2] + 1;
    return Prediction(NormalInverseGamma<double>(v[0], nu, alpha, alpha * (v[3] + floor)));
  });
}

/// Likewise for the N x 2D raw outputs of `gaussian_loss`.
template <class Outputs>
Predictions gaussian_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                 double floor = heads::variance_floor) {
  return detail::read_outputs<2>("gaussian_predictions", outputs, floor, [=](const auto& v) {
    return Prediction::normal(v[0], v[1] + floor);
  });
}

}  // namespace possibility
