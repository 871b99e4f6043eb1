#pragma once

// Optimisers and learning-rate schedules, with PyTorch's formulas and defaults.

#include <possibility/detail/check.hpp>
#include <possibility/simd/streams.hpp>

#include <numbers>
#include <variant>

namespace possibility::nn {

struct Adam {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  ///< added to the gradient, times the weight
};

struct AdamW {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 1e-2;  ///< shrinks the weight directly, times the learning rate
};

struct Sgd {
  double learning_rate = 1e-3;
  double momentum = 0;
  double weight_decay = 0;
  bool nesterov = false;
};

/// Checkpoints store the index of the optimiser and of the schedule, so new ones go at the end.
using Optimiser = std::variant<Adam, AdamW, Sgd>;

enum class Schedule {
  constant,
  cosine,     ///< from the learning rate down to 0, step by step
  one_cycle,  ///< up from 1/25 of the learning rate over 30% of the run, then down to 1/250,000
};

/// What the learning rate is multiplied by at `step`, counted from 0, of `steps`.
inline double schedule_factor(Schedule schedule, Index step, Index steps) {
  const auto ease = [](double from, double to, double part) {
    return to + (from - to) * (1 + std::cos(std::numbers::pi * part)) / 2;
  };
  const auto now = static_cast<double>(step), all = static_cast<double>(steps),
             peak = 0.3 * all - 1;
  if (schedule == Schedule::constant) return 1;
  if (schedule == Schedule::cosine) return ease(1, 0, now / all);
  return now < peak ? ease(1.0 / 25, 1, now / peak)
                    : ease(1, 1.0 / 25e4, (now - peak) / (all - 1 - peak));
}

/// An optimiser's memory, laid out like the parameters.
template <KernelScalar T>
struct OptimiserState {
  Index steps = 0;
  Vector<T> first{};   ///< the mean gradient, or SGD's velocity
  Vector<T> second{};  ///< the mean squared gradient; empty for SGD
};

inline void check_optimiser(const Optimiser& optimiser) {
  std::visit(
      [&](const auto& o) {
        detail::check_nonnegative("optimiser", "learning_rate", o.learning_rate);
        detail::check_nonnegative("optimiser", "weight_decay", o.weight_decay);
        if constexpr (requires { o.momentum; }) {
          detail::check_below_one("optimiser", "momentum", o.momentum);
        } else {
          detail::check_below_one("optimiser", "beta1", o.beta1);
          detail::check_below_one("optimiser", "beta2", o.beta2);
          detail::check_positive("optimiser", "epsilon", o.epsilon);
        }
      },
      optimiser);
}

/// The Euclidean length, also where its square overflows. It is finite only if every entry is.
template <KernelScalar T>
double gradient_norm(const Vector<T>& gradient) {
  const double quick = gradient.norm();
  return std::isinf(quick) ? gradient.blueNorm() : quick;
}

/// Whether a gradient of this length leaves Adam's mean square, and the weights, finite.
template <KernelScalar T>
bool is_usable_norm(double norm) {
  return norm < std::sqrt(std::numeric_limits<T>::max()) / 2;
}

/// `optimise`, for a gradient that has been checked.
template <KernelScalar T>
void apply_gradient(const Optimiser& optimiser, OptimiserState<T>& state, Vector<T>& parameters,
                    const Vector<T>& gradient, double rate_factor, double gradient_scale) {
  detail::check_finite("optimise", "rate_factor", rate_factor);
  using P = simd::Pack<T>;
  using simd::load, simd::store, simd::mul_add;
  const Index size = parameters.size(), threads = simd::available_threads();
  const auto all = [](double x) { return P(static_cast<T>(x)); };
  const Index second_size = std::holds_alternative<Sgd>(optimiser) ? 0 : size;
  if (state.steps == 0) {
    state.first.setZero(size);
    state.second.setZero(second_size);
  }
  detail::check_size("optimise", "gradient", gradient.size(), size);
  detail::check_size("optimise", "the first moment", state.first.size(), size);
  detail::check_size("optimise", "the second moment", state.second.size(), second_size);
  ++state.steps;
  T* weights = parameters.data();
  T* first = state.first.data();
  T* second = state.second.data();
  const T* slopes = gradient.data();
  const P scale = all(gradient_scale);

  const auto adam = [&](const auto& o, double coupled, double decoupled) {
    const auto t = static_cast<double>(state.steps);
    const double rate = o.learning_rate * rate_factor,
                 correction = std::sqrt(1 - std::pow(o.beta2, t));
    const P step = all(rate * correction / (1 - std::pow(o.beta1, t))),
            epsilon = all(o.epsilon * correction);
    const P gain1 = all(1 - o.beta1), gain2 = all(1 - o.beta2), decay = all(coupled),
            keep = all(1 - rate * decoupled);
    simd::for_each_pack<T>(size, threads, [=](Index i, Index left) {
      const P w = load(weights + i, left), g = mul_add(load(slopes + i, left), scale, decay * w);
      P m = load(first + i, left), v = load(second + i, left);
      m = mul_add(g - m, gain1, m);
      v = mul_add(g * g - v, gain2, v);
      store(first + i, m, left);
      store(second + i, v, left);
      store(weights + i, w * keep - step * m / (simd::sqrt(v) + epsilon), left);
    });
  };
  if (const auto* o = std::get_if<Adam>(&optimiser)) return adam(*o, o->weight_decay, 0);
  if (const auto* o = std::get_if<AdamW>(&optimiser)) return adam(*o, 0, o->weight_decay);

  const Sgd& o = std::get<Sgd>(optimiser);
  const P rate = all(o.learning_rate * rate_factor), momentum = all(o.momentum),
          decay = all(o.weight_decay);
  simd::for_each_pack<T>(size, threads, [=, nesterov = o.nesterov](Index i, Index left) {
    const P w = load(weights + i, left), g = mul_add(load(slopes + i, left), scale, decay * w);
    const P velocity = mul_add(load(first + i, left), momentum, g);
    store(first + i, velocity, left);
    store(weights + i, w - rate * (nesterov ? mul_add(velocity, momentum, g) : velocity), left);
  });
}

/// One step along `gradient` times `gradient_scale`, at the learning rate times `rate_factor`.
/// Throws `std::domain_error`, with nothing changed, for a gradient that is not finite.
template <KernelScalar T>
void optimise(const Optimiser& optimiser, OptimiserState<T>& state, Vector<T>& parameters,
              const Vector<T>& gradient, double rate_factor = 1, double gradient_scale = 1) {
  const double norm = gradient_norm(gradient) * std::abs(gradient_scale);
  if (!is_usable_norm<T>(norm)) {
    detail::bad_value("optimise", "the gradient's length is ", norm,
                      "; expected one whose square is finite");
  }
  apply_gradient(optimiser, state, parameters, gradient, rate_factor, gradient_scale);
}

}  // namespace possibility::nn
