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
  /// For each row, as a `Regressor` sets them. A head alone has the novelty 0 and never abstains.
  Eigen::VectorXf novelty;
  Eigen::ArrayX<bool> abstain;

  /// From `make(row, target)`.
  template <std::invocable<Index, Index> Make>
  Predictions(Index rows, Index targets, const Make& make)
      : novelty(Eigen::VectorXf::Zero(rows)),
        abstain(Eigen::ArrayX<bool>::Constant(rows, false)),
        rows_(rows),
        cols_(targets) {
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

  /// Each prediction tempered. `novelty` and `abstain` stay.
  [[nodiscard]] Predictions tempered(double weight) const {
    Predictions result = *this;
    for (Prediction& entry : result.entries_) entry = entry.tempered(weight);
    return result;
  }

 private:
  Index rows_;
  Index cols_;
  std::vector<Prediction> entries_;
};

namespace detail {

/// A head makes a prediction from a target's first raw output and the softplus of its others.
struct EvidentialHead {
  static constexpr Index blocks = 4;
  double floor = heads::evidential_floor;

  Prediction operator()(const std::array<double, blocks>& v) const {
    return Prediction(NigDensity<double>{v[0], v[1] + floor, v[2] + 1 + floor, v[3] + floor});
  }
};

struct PossibilisticHead {
  static constexpr Index blocks = 4;
  double floor = heads::variance_floor;

  Prediction operator()(const std::array<double, blocks>& v) const {
    const double nu = v[1] + 1 + heads::spare_evidence, alpha = v[2] + 1;
    return Prediction(NormalInverseGamma<double>(v[0], nu, alpha, alpha * (v[3] + floor)));
  }
};

struct GaussianHead {
  static constexpr Index blocks = 2;
  double floor = heads::variance_floor;

  Prediction operator()(const std::array<double, blocks>& v) const {
    return Prediction::normal(v[0], v[1] + floor);
  }
};

template <class Head, class Outputs>
Prediction read_output(const char* where, const Head& head, const Outputs& raw, Index row,
                       Index target) {
  std::array<double, Head::blocks> values{};
  for (Index b = 0; b < Head::blocks; ++b) {
    const Index column = b * (raw.cols() / Head::blocks) + target;
    const auto z = static_cast<double>(raw(row, column));
    values[b] = b == 0 ? z : std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
    if (is_finite(values[b])) continue;
    bad_value(where, "row ", row, ": output ", column, " is ", z, "; expected a finite value");
  }
  return head(values);
}

template <class Head, class Outputs>
Predictions read_outputs(const char* where, const Head& head,
                         const Eigen::DenseBase<Outputs>& outputs) {
  check_positive(where, "floor", head.floor);
  if (outputs.cols() % Head::blocks != 0) {
    bad_shape(where, "outputs has ", outputs.cols(), " columns; expected ", Head::blocks,
              " for each target");
  }
  const auto& raw = outputs.derived().eval();
  return {outputs.rows(), outputs.cols() / Head::blocks,
          [&](Index row, Index target) { return read_output(where, head, raw, row, target); }};
}

}  // namespace detail

/// For N x 4D raw outputs that were trained with `evidential_loss` and the same `floor`.
template <class Outputs>
Predictions evidential_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                   double floor = heads::evidential_floor) {
  return detail::read_outputs("evidential_predictions", detail::EvidentialHead{floor}, outputs);
}

/// Likewise for `possibilistic_loss`.
template <class Outputs>
Predictions possibilistic_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                      double floor = heads::variance_floor) {
  return detail::read_outputs("possibilistic_predictions", detail::PossibilisticHead{floor},
                              outputs);
}

/// Likewise for the N x 2D raw outputs of `gaussian_loss`.
template <class Outputs>
Predictions gaussian_predictions(const Eigen::DenseBase<Outputs>& outputs,
                                 double floor = heads::variance_floor) {
  return detail::read_outputs("gaussian_predictions", detail::GaussianHead{floor}, outputs);
}

}  // namespace possibility
