#pragma once

// Corruptions in the spirit of CIFAR-10-C, for where its files are not to hand. They are our own,
// so their scores are not comparable with published ones.

#include "datasets.hpp"

namespace experiments {

enum class Corruption { noise, impulses, blur, contrast, brightness, pixelation };

inline constexpr std::array all_corruptions{Corruption::noise,      Corruption::impulses,
                                            Corruption::blur,       Corruption::contrast,
                                            Corruption::brightness, Corruption::pixelation};
inline constexpr int severities = 5;

/// A changed copy, for a severity from 1 to 5. The same arguments give the same images.
Images corrupt(const Images& clean, Corruption kind, int severity);

}  // namespace experiments
