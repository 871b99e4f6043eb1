#pragma once

// Proposition 1 of the DAPPr paper, checked by search: p* = (alpha - y) / (alpha_0 - sum y)
// maximises log f(p; alpha) - sum_k y_k log p_k over the simplex.

#include <possibility/dirichlet.hpp>
#include <possibility/loss/dappr.hpp>

#include "gap_record.hpp"

#include <functional>
#include <random>
#include <vector>

namespace experiments::proposition {

using Eigen::VectorXd;
using possibility::Index;

using ClosedForm = std::function<VectorXd(const VectorXd& alpha, const VectorXd& y)>;

inline VectorXd maximiser(const VectorXd& alpha, const VectorXd& y) {
  return (alpha - y) / (alpha - y).sum();
}

/// Maximises a sum of concave functions of one coordinate each over the simplex, from its centre,
/// by Newton's method. It sees only the gradient, and takes curvatures from differences of that.
template <class Gradient>
VectorXd search_simplex(Index size, const Gradient& gradient) {
  constexpr double nudge = 1e-5;
  VectorXd p = VectorXd::Constant(size, 1 / static_cast<double>(size));
  for (int iteration = 0, settled = 0; iteration < 200 && settled < 3; ++iteration) {
    const VectorXd slope = gradient(p), nudged = gradient(p * (1 + nudge));
    const Eigen::ArrayXd reach = nudge * p.array() / (slope - nudged).array();  // -1 / curvature
    const double multiplier = (reach * slope.array()).sum() / reach.sum();
    const Eigen::ArrayXd change = reach * (slope.array() - multiplier) / p.array();
    p.array() *= 1 + change.max(-0.75).min(1.0);  // Stays inside the simplex.
    p /= p.sum();
    if (change.abs().maxCoeff() < 1e-5) ++settled;
  }
  return p;
}

/// One instance: alpha = softplus(logits) + 1 and a label.
class Objective {
 public:
  Objective(const VectorXd& logits, VectorXd y)
      : f_(logits.unaryExpr(
            [](double z) { return 1 + std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))); })),
        y_(std::move(y)) {}

  [[nodiscard]] const VectorXd& alpha() const { return f_.alpha(); }

  /// NaN off the simplex.
  double operator()(const VectorXd& p) const {
    if (!(p.minCoeff() > 0 && std::abs(p.sum() - 1) < 1e-9)) return std::nan("");
    return f_.log(p) - y_.dot(p.array().log().matrix());
  }

  [[nodiscard]] VectorXd search() const {
    return search_simplex(y_.size(), [&](const VectorXd& p) -> VectorXd {
      return f_.log_gradient(p) - y_.cwiseQuotient(p);
    });
  }

  [[nodiscard]] double maximum() const { return (*this)(search()); }

 private:
  possibility::Dirichlet<double> f_;
  VectorXd y_;
};

/// Seeded instances with 2 to 1,000 classes and alpha from 1 + 1e-6 to 1e6.
class Instances {
 public:
  explicit Instances(std::uint64_t seed) : random_(seed) {}

  VectorXd logits(int index) {
    const auto classes = index % 100 == 0 ? Index{1000} : static_cast<Index>(log_uniform(2, 1000));
    const double a = log_uniform(1e-7, 1e7), b = log_uniform(1e-7, 1e7);
    return VectorXd::NullaryExpr(classes, [&] {
      const double evidence = std::clamp(log_uniform(a, b), 1e-6, 1e6 - 1);
      return evidence + std::log(-std::expm1(-evidence));
    });
  }

  Index label(Index classes) {
    return std::uniform_int_distribution<Index>(0, classes - 1)(random_);
  }

  VectorXd soft_label(Index classes) {
    const VectorXd mass = VectorXd::NullaryExpr(classes, [&] { return log_uniform(1e-6, 1); });
    return mass / mass.sum();
  }

 private:
  double log_uniform(double from, double to) {
    return from * std::pow(to / from, std::uniform_real_distribution<double>()(random_));
  }

  std::mt19937_64 random_;
};

inline double scaled_gap(double a, double b, double floor = 1) {
  return std::abs(a - b) / std::max(floor, std::abs(b));
}

inline std::vector<GapRecord> check(int cases, std::uint64_t seed,
                                    const ClosedForm& closed_form = maximiser) {
  GapRecord point{"Proposition 1: maximiser", 1e-8}, value{"Proposition 1: maximum", 1e-8};
  GapRecord kernel{"dappr_loss against the maximum", 1e-8},
      danskin{"Danskin gradient against differences", 1e-6};
  GapRecord two_point{"two conflicting labels: maximiser", 1e-8},
      two_value{"two conflicting labels: maximum", 1e-8};
  Instances instances(seed);
  for (int index = 0; index < cases; ++index) {
    const VectorXd logits = instances.logits(index);
    const Index classes = logits.size(), label = instances.label(classes);
    const auto compare = [&](const VectorXd& y, GapRecord& points, GapRecord& values) {
      const Objective objective(logits, y);
      const VectorXd found = objective.search(), claimed = closed_form(objective.alpha(), y);
      points.add((found - claimed).cwiseAbs().maxCoeff<Eigen::PropagateNaN>());
      values.add(scaled_gap(objective(claimed), objective(found)));
      return objective(found);
    };
    const bool soft = index % 2 == 1;
    const VectorXd y = soft ? instances.soft_label(classes) : VectorXd::Unit(classes, label);
    const double maximum = compare(y, point, value);

    // The loss is the maximum less the label's entropy, which normalises Dirichlet(y).
    const std::array<Index, 1> labels{label};
    const auto row = y.transpose();
    const auto given =
        soft ? possibility::Labels<double>(row) : possibility::Labels<double>(labels);
    VectorXd gradient(classes);
    const double loss =
        possibility::dappr_loss(logits.transpose(), given, gradient.transpose(), {.lambda = 0})
            .value;
    kernel.add(scaled_gap(loss - (soft ? y.dot(y.array().log().matrix()) : 0), maximum));

    if (index % 10 >= 2) continue;
    constexpr double h = 1e-4;
    const VectorXd weights = instances.soft_label(classes);
    const VectorXd direction =
        (weights / weights.maxCoeff()).cwiseMax(y).cwiseProduct(logits.cwiseMax(1));
    const double difference = (Objective(logits + h * direction, y).maximum() -
                               Objective(logits - h * direction, y).maximum()) /
                              (2 * h);
    danskin.add(scaled_gap(gradient.dot(direction), difference, 1e-2));
    compare(VectorXd::Unit(classes, label) + VectorXd::Unit(classes, (label + 1) % classes),
            two_point, two_value);
  }
  return {point, value, kernel, danskin, two_point, two_value};
}

}  // namespace experiments::proposition
