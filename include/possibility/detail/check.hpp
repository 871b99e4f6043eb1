#pragma once

#include <possibility/detail/concatenate.hpp>
#include <possibility/detail/scalar.hpp>

#include <stdexcept>
#include <string>

namespace possibility::detail {

/// Messages read "where: what it is; expected the rule".
template <class... Parts>
[[noreturn, gnu::cold]] void bad_value(const char* where, const Parts&... parts) {
  throw std::domain_error(concatenate(where, ": ", parts...));
}

template <class... Parts>
[[noreturn, gnu::cold]] void bad_shape(const char* where, const Parts&... parts) {
  throw std::invalid_argument(concatenate(where, ": ", parts...));
}

template <Real T>
void check_nonnegative(const char* where, const char* name, const T& value) {
  if (!(value >= T(0) && is_finite(value))) {
    bad_value(where, name, " is ", value, "; expected a finite value >= 0");
  }
}

template <Real T>
void check_finite(const char* where, const char* name, const T& value) {
  if (!is_finite(value)) bad_value(where, name, " is ", value, "; expected a finite value");
}

/// Infinities pass, and NaN does not.
template <Real T>
void check_between(const char* where, const char* name, const T& value, const T& lower,
                   const T& upper) {
  if (!(value >= lower && value <= upper)) {
    bad_value(where, name, " is ", value, "; expected a value from ", lower, " to ", upper);
  }
}

template <class Matrix>
void check_each_finite(const char* where, const char* name, const Matrix& m) {
  for (Index j = 0; j < m.cols(); ++j) {
    for (Index i = 0; i < m.rows(); ++i) {
      if (is_finite<typename Matrix::Scalar>(m(i, j))) continue;
      const std::string column = m.cols() > 1 ? concatenate(", ", j) : "";
      bad_value(where, name, '[', i, column, "] is ", m(i, j), "; expected a finite value");
    }
  }
}

inline void check_index(const char* where, const char* name, Index index, Index count) {
  if (index < 0 || index >= count) {
    bad_value(where, name, " is ", index, "; expected 0 to ", count - 1);
  }
}

template <Real T>
void check_positive(const char* where, const char* name, const T& value) {
  if (!(value > T(0) && is_finite(value))) {
    bad_value(where, name, " is ", value, "; expected a finite value > 0");
  }
}

template <Real T>
void check_unit_interval(const char* where, const char* name, const T& value) {
  if (!(value >= T(0) && value <= T(1))) {
    bad_value(where, name, " is ", value, "; expected a value from 0 to 1");
  }
}

inline void check_below_one(const char* where, const char* name, double value) {
  if (!(value >= 0 && value < 1))
    bad_value(where, name, " is ", value, "; expected at least 0 and less than 1");
}

template <class Values>
void check_each_nonnegative(const char* where, const char* name, const Values& values) {
  for (Index i = 0; i < values.size(); ++i) {
    if (!(values[i] >= 0 && is_finite(values[i]))) {
      bad_value(where, name, '[', i, "] is ", values[i], "; expected a finite value >= 0");
    }
  }
}

inline void check_size(const char* where, const char* name, Index size, Index expected) {
  if (size != expected) bad_shape(where, name, " has ", size, " entries; expected ", expected);
}

template <class Matrix>
void check_shape(const char* where, const char* name, const Matrix& m, Index rows, Index cols) {
  if (m.rows() != rows || m.cols() != cols) {
    bad_shape(where, name, " is ", m.rows(), " x ", m.cols(), "; expected ", rows, " x ", cols);
  }
}

inline void check_at_least(const char* where, const char* name, Index count, Index least) {
  if (count < least) bad_shape(where, name, " is ", count, "; expected at least ", least);
}

/// At least 1, and `Size` if that is fixed.
template <int Size>
void check_dimension(const char* where, const char* name, Index count) {
  check_at_least(where, name, count, 1);
  if (Size != Eigen::Dynamic && count != Size) {
    bad_shape(where, name, " is ", count, "; expected ", Size);
  }
}

/// How far from 1 probabilities may sum: wide enough for values that have passed through float.
inline constexpr double simplex_tolerance = 1e-4;

}  // namespace possibility::detail
