#pragma once

// The possibilistic regression loss, checked by search. With r = y - gamma and
// u = nu r^2 / (2 beta (nu - 1)) < 1, the maximiser of log f(mu, s) - log N(y; mu, s) is
//
//     mu* = (nu gamma - y) / (nu - 1),   s* = beta (1 - u) / (alpha - 1/2),
//
// and the loss is the least, over t >= 1, of that maximum for the residual r / sqrt(t), plus
// (alpha + 1/2) log t.

#include <possibility/loss/possibilistic.hpp>
#include <possibility/loss/predictions.hpp>

#include "proposition.hpp"

#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>

namespace experiments::nig_maximiser {

using Nig = possibility::NormalInverseGamma<double>;
using Eigen::Vector2d;
using ClosedForm = std::function<Vector2d(const Nig& f, double y)>;

inline double misfit(const Nig& f, double y) {
  return f.nu() * (y - f.gamma()) * (y - f.gamma()) / (2 * f.beta() * (f.nu() - 1));
}

inline Vector2d maximiser(const Nig& f, double y) {
  return {(f.nu() * f.gamma() - y) / (f.nu() - 1),
          f.beta() * (1 - misfit(f, y)) / (f.alpha() - 0.5)};
}

inline double objective(const Nig& f, double y, const Vector2d& at) {
  return f.log(at) + (std::log(2 * std::numbers::pi * at[1]) + std::pow(y - at[0], 2) / at[1]) / 2;
}

/// Finds where the objective's slope vanishes: in mu for each s, and then in s.
inline Vector2d search(const Nig& f, double y) {
  const auto root = [](const auto& slope, double low, double high) {
    std::uintmax_t iterations = 200;
    const auto close = [=](double a, double b) { return b - a <= 1e-14 * (high - low); };
    return boost::math::tools::toms748_solve(slope, low, high, close, iterations).first;
  };
  const double reach = 2e3 * std::abs(y - f.gamma()), mode = f.mode()[1];
  const auto best_at = [&](double s) -> Vector2d {
    const auto slope = [&](double mu) { return f.log_gradient({mu, s})[0] + (mu - y) / s; };
    return {root(slope, f.gamma() - reach, f.gamma() + reach), s};
  };
  const auto slope = [&](double s) {
    const Vector2d at = best_at(s);
    return s * s * f.log_gradient(at)[1] + (s - std::pow(y - at[0], 2)) / 2;
  };
  return best_at(root(slope, mode / 100, mode * 10));
}

struct Found {
  double loss;
  double y;  ///< moved towards gamma by the best t
};

inline Found search_loss(const Nig& f, double y) {
  const auto moved = [&](double log_t) {
    return f.gamma() + (y - f.gamma()) * std::exp(-log_t / 2);
  };
  const auto cost = [&](double log_t) {
    return objective(f, moved(log_t), search(f, moved(log_t))) + (f.alpha() + 0.5) * log_t;
  };
  const double first = std::log(std::max(1.0, misfit(f, y) / 0.95));
  const auto [log_t, least] = boost::math::tools::brent_find_minima(cost, first, first + 2, 26);
  return cost(first) <= least ? Found{cost(first), moved(first)} : Found{least, moved(log_t)};
}

/// Seeded instances with nu - 1 and alpha - 1 up to 1,000, and u from 1e-6 to 1e4.
inline std::vector<GapRecord> check(int cases, std::uint64_t seed,
                                    const ClosedForm& closed_form = maximiser) {
  using proposition::scaled_gap;
  GapRecord point{"NIG maximiser", 1e-8}, value{"possibilistic_loss against the maximum", 1e-8},
      slope{"its gradient against differences", 1e-6};
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto function_of = [](const Eigen::RowVector4d& raw) {
    return possibility::possibilistic_predictions(raw)(0).possibility_function();
  };
  for (int index = 0; index < cases; ++index) {
    Eigen::RowVector4d raw, direction, gradient;
    for (double& z : raw) z = std::max(-9.0, std::sinh(7.6 * uniform(random)));
    for (double& step : direction) step = uniform(random);
    raw[0] = uniform(random);
    const Nig f = function_of(raw);
    const double u = index % 2 == 0 ? 1 + uniform(random) : std::pow(10, 5 * uniform(random) - 1);
    const double r = std::copysign(std::sqrt(u / misfit(f, f.gamma() + 1)), uniform(random));
    const Eigen::Matrix<double, 1, 1> y(f.gamma() + r);

    const Found found = search_loss(f, y[0]);
    const Vector2d searched = search(f, found.y), claimed = closed_form(f, found.y);
    const Vector2d units{std::sqrt(searched[1]), searched[1]};
    point.add((searched - claimed).cwiseQuotient(units).cwiseAbs().maxCoeff<Eigen::PropagateNaN>());
    value.add(scaled_gap(possibility::possibilistic_loss(raw, y, gradient, {.lambda = 0}).value,
                         found.loss));

    if (index % 10 >= 2) continue;
    constexpr double h = 1e-5;
    direction = direction.cwiseProduct(raw.cwiseMax(1));
    direction[0] *= r;
    const double difference = (search_loss(function_of(raw + h * direction), y[0]).loss -
                               search_loss(function_of(raw - h * direction), y[0]).loss) /
                              (2 * h);
    slope.add(scaled_gap(gradient.dot(direction), difference, std::max(1.0, found.loss)));
  }
  return {point, value, slope};
}

}  // namespace experiments::nig_maximiser
