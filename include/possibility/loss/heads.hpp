#pragma once

// How a network's raw outputs become parameters, for the losses and the predictions alike. The
// first block of outputs is the mean gamma itself. With s the softplus of each later block:
//
//   evidential      nu = s + floor         alpha = s + 1 + floor   beta = s + floor
//   possibilistic   nu = s + 1.001         alpha = s + 1           beta / alpha = s + floor
//   Gaussian        variance = s + floor

namespace possibility::heads {

inline constexpr double evidential_floor = 0.01;
/// Of the possibilistic and Gaussian heads. It suits targets of about unit size.
inline constexpr double variance_floor = 1e-6;
/// The possibilistic head's least nu - 1.
inline constexpr double spare_evidence = 1e-3;

}  // namespace possibility::heads
