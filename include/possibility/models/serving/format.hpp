#pragma once

// The names and the version of the model file, for its reader and its writer. docs/files.md has the
// layout.

#include <array>
#include <optional>
#include <string>

namespace possibility {

/// The version of the model files that this release writes.
inline constexpr int model_version = 1;

namespace detail::model_file {

/// The metadata's key for the description, and the start of every other name that is ours.
inline const std::string key = "possibility.model", prefix = key + '.';

enum class Kind { classifier, regressor };

/// The stored names of `Kind`, `ClassificationLoss`, `RegressionLoss` and `FeatureSpace`, each in
/// the order of its enumeration.
inline constexpr std::array kinds{"classifier", "regressor"};
inline constexpr std::array class_losses{"cross_entropy", "dappr"};
inline constexpr std::array regression_losses{"possibilistic", "evidential", "gaussian"};
inline constexpr std::array spaces{"plain", "polar"};

/// The format's one upgrade step. An older file may lack these tensors, and is read as if all their
/// entries had the value that leaves its answers unchanged.
inline std::optional<float> value_if_absent(const std::string& tensor) {
  if (tensor == "class_scale") return 1.0F;
  if (tensor == "widening_addend") return 0.0F;
  return std::nullopt;
}

}  // namespace detail::model_file
}  // namespace possibility
