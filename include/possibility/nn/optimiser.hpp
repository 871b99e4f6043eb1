#pragma once

// Optimisers and learning-rate schedules, with PyTorch's formulas and defaults.

#include <possibility/detail/check.hpp>
#include <possibility/simd/streams.hpp>

#include <numbers>
#include <optional>
#include <span>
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

/// How one tensor is trained, where that differs from the optimiser's own settings.
struct TensorOptions {
  bool frozen = false;
  std::optional<double> learning_rate{};  ///< before any schedule
  std::optional<double> weight_decay{};

  bool operator==(const TensorOptions&) const = default;
};

/// A run of the parameters that is trained in one way.
struct ParameterGroup {
  Index offset;
  Index size;
  TensorOptions options{};
};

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

/// Whether a gradient times `scale` leaves Adam's mean squares, and so the weights, finite.
template <KernelScalar T>
bool is_usable(const Vector<T>& gradient, double scale) {
  constexpr double most = std::numeric_limits<T>::max();
  const auto bound = static_cast<T>(std::clamp(std::sqrt(most) / 2 / std::abs(scale), 1.0, most));
  return std::isfinite(scale) &&
         simd::all_below(gradient.data(), gradient.size(), bound, simd::available_threads());
}

namespace layers {

/// One group's part of the parameters, their gradient and the optimiser's memory.
template <KernelScalar T>
struct GroupStep {
  using P = simd::Pack<T>;
  T* weights;
  const T* slopes;
  T* first;
  T* second;
  Index size;
  double rate;
  double decay;
  double gradient_scale;

  static P all(double x) { return P(static_cast<T>(x)); }

  template <class Rule>
  void adam(const Rule& o, Index steps) const {
    using simd::load, simd::store, simd::mul_add;
    constexpr bool decoupled = std::same_as<Rule, AdamW>;
    const auto t = static_cast<double>(steps);
    const double correction = std::sqrt(1 - std::pow(o.beta2, t));
    const P step = all(rate * correction / (1 - std::pow(o.beta1, t))),
            epsilon = all(o.epsilon * correction);
    const P gain1 = all(1 - o.beta1), gain2 = all(1 - o.beta2), scale = all(gradient_scale);
    const P pull = all(decoupled ? 0 : decay), keep = all(1 - (decoupled ? rate * decay : 0));
    simd::for_each_pack<T>(size, simd::available_threads(), [=, *this](Index i, Index left) {
      const P w = load(weights + i, left), g = mul_add(load(slopes + i, left), scale, pull * w);
      P m = load(first + i, left), v = load(second + i, left);
      m = mul_add(g - m, gain1, m);
      v = mul_add(g * g - v, gain2, v);
      store(first + i, m, left);
      store(second + i, v, left);
      store(weights + i, w * keep - step * m / (simd::sqrt(v) + epsilon), left);
    });
  }

  void sgd(const Sgd& o) const {
    using simd::load, simd::store, simd::mul_add;
    const P step = all(rate), momentum = all(o.momentum), pull = all(decay),
            scale = all(gradient_scale);
    simd::for_each_pack<T>(
        size, simd::available_threads(), [=, *this, nesterov = o.nesterov](Index i, Index left) {
          const P w = load(weights + i, left), g = mul_add(load(slopes + i, left), scale, pull * w);
          const P velocity = mul_add(load(first + i, left), momentum, g);
          store(first + i, velocity, left);
          store(weights + i, w - step * (nesterov ? mul_add(velocity, momentum, g) : velocity),
                left);
        });
  }
};

/// `optimise`, for a gradient that has been checked, and for each group in its own way.
template <KernelScalar T>
void apply_gradient(const Optimiser& optimiser, OptimiserState<T>& state, Vector<T>& parameters,
                    const Vector<T>& gradient, double rate_factor, double gradient_scale,
                    std::span<const ParameterGroup> groups) {
  const Index size = parameters.size(),
              second_size = std::holds_alternative<Sgd>(optimiser) ? 0 : size;
  detail::check_finite("optimise", "rate_factor", rate_factor);
  detail::check_size("optimise", "gradient", gradient.size(), size);
  if (state.steps == 0) {
    state.first.setZero(size);
    state.second.setZero(second_size);
  }
  detail::check_size("optimise", "the first moment", state.first.size(), size);
  detail::check_size("optimise", "the second moment", state.second.size(), second_size);
  ++state.steps;
  const auto update = [&]<class Rule>(const Rule& rule) {
    for (const auto& [offset, count, own] : groups) {
      if (own.frozen) continue;
      const GroupStep<T> step{parameters.data() + offset,
                              gradient.data() + offset,
                              state.first.data() + offset,
                              state.second.data() + std::min(offset, second_size),
                              count,
                              own.learning_rate.value_or(rule.learning_rate) * rate_factor,
                              own.weight_decay.value_or(rule.weight_decay),
                              gradient_scale};
      if constexpr (std::same_as<Rule, Sgd>) {
        step.sgd(rule);
      } else {
        step.adam(rule, state.steps);
      }
    }
  };
  std::visit(update, optimiser);
}

}  // namespace layers

/// One step along `gradient` times `gradient_scale`, at the learning rate times `rate_factor`.
/// Throws `std::domain_error`, with nothing changed, for a gradient that is not finite.
template <KernelScalar T>
void optimise(const Optimiser& optimiser, OptimiserState<T>& state, Vector<T>& parameters,
              const Vector<T>& gradient, double rate_factor = 1, double gradient_scale = 1) {
  if (!is_usable(gradient, gradient_scale)) {
    detail::bad_value("optimise", "the gradient's length is ",
                      gradient_norm(gradient) * gradient_scale,
                      "; expected one whose square is finite");
  }
  const ParameterGroup all{0, parameters.size()};
  layers::apply_gradient(optimiser, state, parameters, gradient, rate_factor, gradient_scale,
                         {&all, 1});
}

}  // namespace possibility::nn
