#pragma once

// Seeded linear models that are hard on a filter, and the textbook filter to compare with.

#include <possibility/bayes.hpp>
#include <possibility/linear.hpp>

#include "support/testing.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/eigen.hpp>

namespace testing::linear {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// 77 digits, so that a variance of 1e39 can stand for ignorance.
using Precise = boost::multiprecision::number<
    boost::multiprecision::cpp_bin_float<256, boost::multiprecision::digit_base_2>,
    boost::multiprecision::et_off>;

/// Every entry is a float, and the covariances are exactly semi-definite, so that all precisions
/// filter the very same model.
struct Model {
  MatrixXd f, q, h, r, p0;
  VectorXd start, unit;
  std::vector<VectorXd> readings;
};

/// It draws with integer arithmetic, so a seed gives the same model with any standard library.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  int between(int low, int high) {
    return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1));
  }
  bool one_in(int count) { return between(1, count) == 1; }

  MatrixXd integers(Index rows, Index cols, int bound) {
    MatrixXd m(rows, cols);
    for (double& entry : m.reshaped()) entry = between(-bound, bound);
    return m;
  }

  VectorXd powers_of_two(Index size, int low, int high) {
    VectorXd v(size);
    for (double& entry : v) entry = std::ldexp(1.0, between(low, high));
    return v;
  }

  /// Of variance about 1.
  VectorXd noise(Index size) { return integers(size, 1, 1773) / 1024; }

  /// A root of a covariance whose deviations are near 2^exponent. It is diagonal, dense or
  /// singular, and may be 0.
  MatrixXd root(Index size, int exponent) {
    MatrixXd g = one_in(3) ? MatrixXd::Identity(size, size) : integers(size, size, 4);
    if (one_in(4)) g.rightCols(between(1, static_cast<int>(size))).setZero();
    return powers_of_two(size, exponent - 3, exponent + 3).asDiagonal() * g;
  }

  /// Dense, an integrator chain, diagonal, or singular.
  MatrixXd transition(Index size) {
    const int kind = between(0, 3);
    MatrixXd f = integers(size, size, 11) / 16;
    if (kind == 1) {
      const double step = std::ldexp(1.0, between(-4, 1));
      f.setIdentity();
      f.diagonal(1).setConstant(step);
      if (size > 2) f.diagonal(2).setConstant(step * step / 2);
    }
    if (kind == 2) f = MatrixXd((integers(size, 1, 4).array() / 16 + 0.75).matrix().asDiagonal());
    if (kind == 3) f.row(between(0, static_cast<int>(size) - 1)) = f.row(0) * between(-1, 1);
    return f;
  }

  /// With 1 to 6 states and 1 to 3 readings. Its variances span 1e-12 to 1e14 before each
  /// coordinate gets a unit of its own, from 1e-3 to 1e3.
  Model model(int steps) {
    const Index size = between(1, 6), rows = between(1, 3);
    MatrixXd h = integers(rows, size, 8) / 4;
    if (one_in(2)) {
      h.setZero();
      for (Index i = 0; i < rows; ++i) h(i, between(0, static_cast<int>(size) - 1)) = 1;
    }
    const VectorXd unit = powers_of_two(size, -10, 10), reading_unit = powers_of_two(rows, -10, 10);
    const MatrixXd p0 = unit.asDiagonal() * root(size, between(-6, 18));
    const MatrixXd q = unit.asDiagonal() * root(size, between(-14, 4));
    const MatrixXd r = reading_unit.asDiagonal() * root(rows, between(-16, 4));
    Model m{unit.asDiagonal() * transition(size) * unit.cwiseInverse().asDiagonal(),
            ps::detail::gram(q),
            reading_unit.asDiagonal() * h * unit.cwiseInverse().asDiagonal(),
            ps::detail::gram(r),
            ps::detail::gram(p0),
            unit.cwiseProduct(noise(size)),
            unit,
            {}};
    VectorXd x = m.start + p0.lazyProduct(noise(size));
    for (int t = 0; t < steps; ++t) {
      x = VectorXd(m.f.lazyProduct(x) + q.lazyProduct(noise(size)));
      const VectorXd y = m.h.lazyProduct(x) + r.lazyProduct(noise(rows));
      m.readings.emplace_back(y.cast<float>().cast<double>());
    }
    return m;
  }

 private:
  std::mt19937_64 random_;
};

template <class T>
ps::Matrix<T> times(const ps::Matrix<T>& a, const ps::Matrix<T>& b) {
  ps::Matrix<T> product = ps::Matrix<T>::Zero(a.rows(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index k = 0; k < a.cols(); ++k) {
      for (Index i = 0; b(k, j) != 0 && i < a.rows(); ++i) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

/// The Kalman filter in Joseph's form: P = (I - K H) P (I - K H)^T + K R K^T.
template <class T>
struct Joseph {
  using M = ps::Matrix<T>;
  M mean, covariance;
  /// The least pivot of any innovation's covariance, over its diagonal entry.
  T least_pivot{1};

  static M sandwich(const M& a, const M& p) { return times(times(a, p), M(a.transpose())); }

  void predict(const M& f, const M& q) {
    mean = times(f, mean);
    covariance = sandwich(f, covariance) + q;
  }

  void update(const M& h, const M& r, const M& y) {
    const M gain = solve(sandwich(h, covariance) + r, times(h, covariance)).transpose();
    const M keep = M::Identity(mean.rows(), mean.rows()) - times(gain, h);
    mean += times(gain, M(y - times(h, mean)));
    covariance = sandwich(keep, covariance) + sandwich(gain, r);
  }

  /// By Gaussian elimination, for a positive definite s.
  M solve(M s, M b) {
    const M original = s;
    for (Index p = 0; p < s.rows(); ++p) {
      if (!(s(p, p) > least_pivot * original(p, p)))
        least_pivot = original(p, p) > 0 ? T(s(p, p) / original(p, p)) : T(0);
      for (Index i = p + 1; i < s.rows(); ++i) {
        const T slope = s(i, p) / s(p, p);
        s.row(i) -= s.row(p) * slope;
        b.row(i) -= b.row(p) * slope;
      }
    }
    for (Index p = s.rows() - 1; p >= 0; --p) {
      b.row(p) /= s(p, p);
      for (Index i = 0; i < p; ++i) b.row(i) -= b.row(p) * s(i, p);
    }
    return b;
  }
};

struct Moments {
  VectorXd mean;
  MatrixXd covariance;
};

template <class Mean, class Covariance>
Moments moments(const Mean& mean, const Covariance& covariance) {
  return {mean.template cast<double>(), covariance.template cast<double>()};
}

}  // namespace testing::linear
