#pragma once

#include <possibility/core/matrix.hpp>

#include <doctest/doctest.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <type_traits>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace ps = possibility;
using ps::Index;

namespace testing {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A tolerance for each precision.
template <class T>
constexpr double by_precision(double single, double wider) {
  return std::is_same_v<T, float> ? single : wider;
}

/// |actual - expected| / max(|expected|, floor). It is 0 for equal infinities and infinite for NaN.
inline double relative_error(long double actual, long double expected, long double floor = 0) {
  if (actual == expected) return 0;
  const long double error = std::abs(actual - expected) / std::max(std::abs(expected), floor);
  if (std::isnan(error)) return inf;
  return static_cast<double>(error);
}

/// The largest difference between two matrices, relative to the largest entry of the second.
template <class A, class B>
double matrix_error(const A& actual, const B& expected) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) return inf;
  double size = 0, worst = 0;
  for (Index i = 0; i < actual.rows() * actual.cols(); ++i) {
    const Index row = i / actual.cols(), col = i % actual.cols();
    const auto wanted = static_cast<double>(expected(row, col));
    const double gap = std::abs(static_cast<double>(actual(row, col)) - wanted);
    size = std::max(size, std::abs(wanted));
    if (std::isnan(gap)) return inf;
    worst = std::max(worst, gap);
  }
  return worst == 0 ? 0 : worst / size;
}

template <class T>
ps::RowMatrix<T> uniform_matrix(Index rows, Index cols, double low, double high,
                                std::mt19937_64& random) {
  ps::RowMatrix<T> matrix(rows, cols);
  std::uniform_real_distribution<double> uniform(low, high);
  for (Index i = 0; i < matrix.size(); ++i) matrix.data()[i] = static_cast<T>(uniform(random));
  return matrix;
}

inline Eigen::VectorXi random_labels(Index rows, Index classes, std::mt19937_64& random) {
  Eigen::VectorXi labels(rows);
  for (int& label : labels) label = static_cast<int>(random() % static_cast<unsigned>(classes));
  return labels;
}

/// The message of the `Error` that `action` throws, or a text that says it threw none.
template <class Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

#define CHECK_ERROR(Error, text, ...)                                                    \
  do {                                                                                   \
    const std::string thrown = testing::message_of<Error>([&] { (void)(__VA_ARGS__); }); \
    CHECK_MESSAGE(thrown.find(text) != std::string::npos, thrown);                       \
  } while (false)

#ifdef POSSIBILITY_COUNTS_ALLOCATIONS
inline constexpr bool counts_allocations = true;
#else
inline constexpr bool counts_allocations = false;
#endif

extern std::atomic<long> allocations;

template <class Action>
long allocations_in(const Action& action) {
  const long before = allocations;
  action();
  return allocations - before;
}

/// The result of `action` with OpenMP set to `threads`.
template <class Action>
auto with_threads([[maybe_unused]] int threads, const Action& action) {
#ifdef _OPENMP
  struct Restore {
    int before = omp_get_max_threads();
    ~Restore() { omp_set_num_threads(before); }
  } restore;
  omp_set_num_threads(threads);
#endif
  return action();
}

}  // namespace testing
