#pragma once

// The losses in tensor operations, for any device. Each follows its kernel in loss/, whose header
// explains the form. Classes and blocks lie along dimension 1.

#include <possibility/interop/torch/arguments.hpp>
#include <possibility/interop/torch/autograd.hpp>
#include <possibility/loss/dappr.hpp>
#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/loss/squared_error.hpp>

#include <ATen/TensorOperators.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

#include <numbers>

namespace possibility::interop::detail::formulas {

using at::Tensor;

/// PyTorch's own threshold, 20, would cost double half of its digits.
inline Tensor full_softplus(const Tensor& z) { return at::softplus(z, 1, 40); }

inline Tensor sum_classes(const Tensor& x) { return x.sum(1, /*keepdim=*/true); }

/// log(1 + x), where `sum` is a value of 1 + x that stays accurate near x = -1.
inline Tensor log_near_one(const Tensor& x, const Tensor& sum) {
  return at::where(x > -0.5, x.log1p(), sum.log());
}

inline double least_evidence(const Tensor& z) {
  return with_working_type(
      z, [](auto zero) -> double { return SoftplusEvidence<decltype(zero)>::least; });
}

/// `DapprHard`, unweighted, for (N, 1, ...) `labels` that are all classes.
inline Evaluation dappr_hard(const Tensor& z, const Tensor& labels, double lambda,
                             bool with_gradient) {
  const Tensor evidence = full_softplus(z), own = evidence.gather(1, labels);
  const Tensor others = evidence.scatter(1, labels, 0), wrong = sum_classes(others);
  const Tensor rest = wrong + (channels(z) - 1), e = own.clamp_min(least_evidence(z));
  const Tensor penalty = (rest + wrong + sum_classes(others.square())) * lambda;
  const Tensor push = (e + rest).reciprocal().log1p(), pull = (rest / (e + rest + 1) / e).log1p();
  const Tensor losses = (rest / (e + 1)).log1p() + rest * push - own * pull + penalty;
  if (!with_gradient) return {losses, {}};
  return {losses,
          (push + 2 * lambda).add(others, 2 * lambda).scatter(1, labels, -pull) * z.sigmoid()};
}

/// `DapprSoft`, unweighted.
inline Evaluation dappr_soft(const Tensor& z, const Tensor& labels, double smoothing, double lambda,
                             bool with_gradient) {
  const auto classes = static_cast<double>(channels(z));
  const double floor = least_evidence(z), uniform = smoothing / classes;
  const Tensor y = labels * (1 - smoothing) + uniform, mass = sum_classes(y);
  const Tensor complement = (-labels + 1).clamp_min(0) * (1 - smoothing) + (smoothing - uniform);
  const Tensor evidence = full_softplus(z), alpha = evidence + 1, rest = evidence + complement;
  const Tensor all_evidence = sum_classes(evidence), total = all_evidence + classes;
  const Tensor gap = y - alpha * (mass / total), label_unit = total / mass / alpha;
  const Tensor rest_unit = total / (all_evidence - (mass - classes)) / alpha;
  const Tensor label_log = log_near_one(gap * label_unit, y * label_unit + floor);
  const Tensor rest_log = log_near_one(-gap * rest_unit, rest.clamp_min(floor) * rest_unit);
  const Tensor wrong = complement * alpha;
  const Tensor losses = sum_classes(y * label_log + rest * rest_log + wrong.square() * lambda);
  if (!with_gradient) return {losses, {}};
  return {losses, rest_log.add(wrong * complement, 2 * lambda) * z.sigmoid()};
}

/// lgamma(a) - lgamma(a + 1/2) + log(a) / 2. From a = 8, where the lgammas begin to cancel, it is
/// Stirling's series, whose first omitted term is below 5e-13.
inline Tensor half_gamma_ratio(const Tensor& a) {
  constexpr double series_from = 8;
  const Tensor x = a.reciprocal(), square = x.square(), small = a.clamp_max(series_from);
  Tensor series = square * (31.0 / 18432);
  for (const double term : {-17.0 / 14336, 1.0 / 640, -1.0 / 192})
    series = (series + term) * square;
  return at::where(a < series_from, small.lgamma() - (small + 0.5).lgamma() + small.log() * 0.5,
                   (series + 0.125) * x);
}

inline Tensor evidence_penalty(double lambda, const Tensor& r, const Tensor& nu,
                               const Tensor& alpha) {
  return r.abs() * alpha.add(nu, 2) * lambda;
}

// The regression losses of the residual `r` and the softpluses `s` of the later blocks. Autograd
// differentiates these.

template <class T>
Tensor regression(const Evidential<T>& loss, const Tensor& r, at::TensorList s) {
  const auto [lambda, floor] = loss.settings;
  const Tensor nu = s[0] + floor, alpha = s[1] + (1 + floor);
  const Tensor per_q = (s[2] + floor) * (nu.reciprocal() + 1) * 2;
  return (per_q / alpha * std::numbers::pi).log() * 0.5 +
         (alpha + 0.5) * (r.square() / per_q).log1p() + half_gamma_ratio(alpha) +
         evidence_penalty(lambda, r, nu, alpha);
}

template <class T>
Tensor regression(const Possibilistic<T>& loss, const Tensor& r, at::TensorList s) {
  using std::numbers::e, std::numbers::ln2, std::numbers::pi;
  const auto [lambda, floor] = loss.settings;
  const Tensor spare = s[0] + heads::spare_evidence, alpha = s[1] + 1, v = s[2] + floor;
  const Tensor m = (spare.reciprocal() + 1) * r.square() / v;
  const Tensor below = alpha - 0.5, above = alpha + 0.5, outlier = m > above;
  // Choosing before the logarithm keeps the other line's NaN out of the gradient.
  const Tensor log =
      (at::where(outlier, m - above, m - 1) / at::where(outlier, above, alpha * 2 - m)).log1p();
  return (v * (2 * pi * e)).log() * 0.5 +
         at::where(outlier, below * ln2 + above * log, below * log) +
         evidence_penalty(lambda, r, spare + 1, alpha);
}

template <class T>
Tensor regression(const Gaussian<T>& loss, const Tensor& r, at::TensorList s) {
  const Tensor v = s[0] + loss.floor;
  return ((v * (2 * std::numbers::pi)).log() + r.square() / v) * 0.5;
}

template <class T>
Tensor regression(const SquaredError<T>& /*loss*/, const Tensor& r, at::TensorList /*s*/) {
  return r.square();
}

}  // namespace possibility::interop::detail::formulas
