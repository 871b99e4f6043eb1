#pragma once

// The classification losses from their definitions, one row at a time, in long double.

#include "support/testing.hpp"

#include <vector>

namespace oracle {

using Row = std::vector<long double>;

template <class Matrix>
Row row_of(const Matrix& matrix, Index i) {
  Row row(matrix.cols());
  for (Index k = 0; k < matrix.cols(); ++k) row[k] = matrix(i, k);
  return row;
}

struct RowLoss {
  long double value = 0;
  Row gradient;
};

inline long double xlogx(long double x) { return x > 0 ? x * std::log(x) : 0; }

inline RowLoss dappr(const Row& z, const Row& y, long double lambda) {
  RowLoss loss;
  long double total = 0, mass = 0;
  for (std::size_t k = 0; k < z.size(); ++k) {
    total += std::log1p(std::exp(z[k])) + 1;
    mass += y[k];
  }
  loss.value = xlogx(total) - xlogx(mass) - xlogx(total - mass);
  for (std::size_t k = 0; k < z.size(); ++k) {
    const long double alpha = std::log1p(std::exp(z[k])) + 1, wrong = (1 - y[k]) * alpha;
    loss.value += xlogx(y[k]) + xlogx(alpha - y[k]) - xlogx(alpha) + lambda * wrong * wrong;
    const long double peak = (alpha - y[k]) / (total - mass);
    loss.gradient.push_back((std::log(peak * total / alpha) + 2 * lambda * (1 - y[k]) * wrong) /
                            (1 + std::exp(-z[k])));
  }
  return loss;
}

inline RowLoss cross_entropy(const Row& z, const Row& y) {
  RowLoss loss;
  long double total = 0, mass = 0;
  for (std::size_t k = 0; k < z.size(); ++k) {
    total += std::exp(z[k]);
    mass += y[k];
  }
  for (std::size_t k = 0; k < z.size(); ++k) {
    loss.value -= y[k] * (z[k] - std::log(total));
    loss.gradient.push_back(mass * std::exp(z[k]) / total - y[k]);
  }
  return loss;
}

template <class T>
ps::RowMatrix<T> one_hot(const Eigen::VectorXi& labels, Index classes) {
  ps::RowMatrix<T> targets = ps::RowMatrix<T>::Zero(labels.size(), classes);
  for (Index i = 0; i < labels.size(); ++i) targets(i, labels[i]) = 1;
  return targets;
}

template <class T>
ps::RowMatrix<T> random_soft_labels(Index rows, Index classes, std::mt19937_64& random) {
  auto targets = testing::uniform_matrix<T>(rows, classes, 0, 1, random);
  for (Index i = 0; i < rows; ++i) targets.row(i) /= targets.row(i).sum();
  return targets;
}

}  // namespace oracle
