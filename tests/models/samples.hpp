#pragma once

#include <possibility/models/classifier.hpp>
#include <possibility/models/regressor.hpp>

#include "support/testing.hpp"

#include <numbers>

namespace testing {

inline ps::RowMatrix<double> normal_matrix(Index rows, Index cols, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  return ps::RowMatrix<double>::NullaryExpr(rows, cols, [&] { return normal(random); });
}

/// Three classes of unit variance, whose means lie on a circle of radius 2.
struct Blobs {
  ps::RowMatrix<double> x;
  Eigen::VectorXi labels;

  Blobs(Index rows, std::uint64_t seed) : x(normal_matrix(rows, 2, seed)), labels(rows) {
    for (Index i = 0; i < rows; ++i) x.row(i) += mean(labels[i] = static_cast<int>(i % 3));
  }

  static Eigen::RowVectorXd mean(int k) {
    const double angle = 2 * std::numbers::pi * k / 3;
    return Eigen::RowVectorXd{{2 * std::cos(angle), 2 * std::sin(angle)}};
  }

  /// What Bayes' rule says.
  [[nodiscard]] Eigen::ArrayXXd probabilities() const {
    Eigen::ArrayXXd p(x.rows(), 3);
    for (int k = 0; k < 3; ++k) p.col(k) = (x * mean(k).transpose()).array().exp();
    return p.colwise() / p.rowwise().sum().eval();
  }
};

inline ps::ClassifierOptions small_classifier() {
  return {.hidden = {8}, .epochs = 10, .learning_rate = 0.03};
}

}  // namespace testing
