#pragma once

// Enrols each family in the law suite. A case turns a vector of parameters into a function, draws
// such vectors, and lists hard ones. A greater `strength` draws a more informative function.

#include <possibility/transform.hpp>

#include "support/testing.hpp"

#include <vector>

namespace testing {

using Parameters = std::vector<double>;

struct Draws {
  std::mt19937_64 random{7};

  double operator()(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
  }
};

inline Eigen::VectorXd vector_of(const Parameters& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), static_cast<Index>(values.size()));
}

struct NormalCase {
  static ps::Normal<double> make(const Parameters& p) { return {p[0], p[1]}; }
  static auto ignorance() { return ps::Normal<double>::ignorance(); }
  static Parameters draw(Draws& u, double strength) { return {u(-2, 2), strength * u(0.5, 2)}; }
  static std::vector<Parameters> hard() { return {{1e9, 1}, {0, 1e-12}, {1, 1e12}}; }
};

template <class F>
struct TwoWeightsCase {
  static F make(const Parameters& p) { return {p[0], p[1]}; }
  static F ignorance() { return F::ignorance(); }
  static Parameters draw(Draws& u, double strength) {
    return {strength * u(0.5, 2), strength * u(0.5, 2)};
  }
  static std::vector<Parameters> hard() {
    return {{1e-12, 1e-12}, {1e12, 1e12}, {1e-12, 1}, {1, 1e12}, {1e12, 3}, {0, 2}};
  }
};

using GammaCase = TwoWeightsCase<ps::Gamma<double>>;
using InverseGammaCase = TwoWeightsCase<ps::InverseGamma<double>>;
using BetaCase = TwoWeightsCase<ps::Beta<double>>;

struct StudentCase {
  static ps::Student<double> make(const Parameters& p) { return {p[0], p[1], p[2]}; }
  static auto ignorance() { return ps::Student<double>::ignorance(); }
  static Parameters draw(Draws& u, double strength) {
    return {u(-2, 2), u(0.2, 5), strength * u(0.5, 2)};
  }
  static std::vector<Parameters> hard() { return {{1e9, 1, 2}, {0, 1, 1e-12}, {0, 1e-12, 1e12}}; }
};

struct TrapezoidCase {
  static ps::Trapezoid<double> make(const Parameters& p) { return {p[0], p[1], p[2], p[3]}; }
  static auto ignorance() { return ps::Trapezoid<double>::ignorance(); }
  static Parameters draw(Draws& u, double strength) {
    const double a = -1 - u(0.5, 2) / strength, b = u(-1, 0.5);
    return {a, b, b + u(0, 0.5), 1 + u(0.5, 2) / strength};
  }
  static std::vector<Parameters> hard() {
    return {{1e9 - 1, 1e9, 1e9, 1e9 + 1}, {0, 0, 1, 1}, {2, 2, 2, 2}, {-inf, -inf, 0, 1}};
  }
};

struct DirichletCase {
  static ps::Dirichlet<double> make(const Parameters& p) { return ps::Dirichlet(vector_of(p)); }
  static auto ignorance() { return ps::Dirichlet<double>::ignorance(3); }
  static Parameters draw(Draws& u, double strength) {
    return {strength * u(0.5, 2), strength * u(0.5, 2), strength * u(0.5, 2)};
  }
  static std::vector<Parameters> hard() {
    Parameters many(1000, 1.0);
    many[0] = 50;
    return {{1e-12, 1e-12, 3e-12}, {1e12, 3e12, 1e12}, {1e-12, 1, 1e12}, {0, 2, 0}, many};
  }
};

struct NigCase {
  static ps::NormalInverseGamma<double> make(const Parameters& p) {
    return {p[0], p[1], p[2], p[3]};
  }
  static auto ignorance() { return ps::NormalInverseGamma<double>::ignorance(); }
  static Parameters draw(Draws& u, double strength) {
    return {u(-0.5, 0.5), strength * u(0.5, 2), strength * u(0.5, 2), strength * u(0.5, 2)};
  }
  static std::vector<Parameters> hard() {
    return {{1e9, 1, 2, 2},
            {0, 1e-12, 1e-12, 1e-12},
            {0, 1e12, 1e12, 1e12},
            {0, 1, 0, 1},
            {0, 1, 0, 0}};
  }
};

/// The mean, and then the precision's entries (0, 0), (0, 1) and (1, 1).
struct MultivariateNormalCase {
  static ps::MultivariateNormal<double> make(const Parameters& p) {
    return {vector_of({p[0], p[1]}), Eigen::MatrixXd{{p[2], p[3]}, {p[3], p[4]}}};
  }
  static auto ignorance() { return ps::MultivariateNormal<double>::ignorance(2); }
  static Parameters draw(Draws& u, double strength) {
    return {u(-2, 2), u(-2, 2), strength * u(1, 2), strength * u(-0.9, 0.9), strength * u(1, 2)};
  }
  static std::vector<Parameters> hard() {
    return {{1e9, 0, 1, 0.5, 1}, {0, 0, 1e-12, 0.5, 1e12}, {1, 2, 1, 3, 9}, {1, 2, 0, 0, 4}};
  }
};

struct FiniteCase {
  static ps::Finite<double> make(const Parameters& p) {
    return ps::Finite<double>::from_weights(vector_of(p));
  }
  static auto ignorance() { return ps::Finite<double>::ignorance(4); }
  static Parameters draw(Draws& u, double strength) {
    return {std::pow(u(0, 1), strength), u(0.1, 1), u(0.1, 1), std::max(0.0, u(-1, 1))};
  }
  static std::vector<Parameters> hard() { return {{1, 0, 0}, {1e-300, 1}, Parameters(1000, 1e12)}; }
};

/// Laplace's function exp(-rate |x - centre|), cut off at 10 from 0.
struct CustomCase {
  using F = ps::Custom<ps::Interval<double>>;
  static F make(const Parameters& p) {
    const auto log_f = [centre = p[0], rate = p[1]](double x) {
      return -rate * std::abs(x - centre);
    };
    return {{-10, 10}, log_f, p[0], ps::Modality::unimodal};
  }
  static F ignorance() { return F::ignorance({-10, 10}); }
  static Parameters draw(Draws& u, double strength) { return NormalCase::draw(u, strength); }
  static std::vector<Parameters> hard() { return {{0, 1e12}, {10, 1e-12}}; }
};

}  // namespace testing
