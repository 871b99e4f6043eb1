#pragma once

// What a classifier reads from its network's logits. loss/scores.hpp gives the same numbers through
// the losses' kernels, which a service should not have to compile.

#include <possibility/detail/check.hpp>
#include <possibility/simd/math.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace possibility {

enum class ClassificationLoss { cross_entropy, dappr };

namespace detail {

/// out[i] = function(in[i]), a pack at a time. `out` may be `in`.
template <class Function>
void transform_packs(std::span<const float> in, float* out, const Function& function) {
  for (Index i = 0, left = std::ssize(in); left > 0;
       i += simd::lanes<float>, left -= simd::lanes<float>)
    simd::store(out + i, function(simd::load(in.data() + i, left)), left);
}

/// Each value becomes factor * value + offset. The tail is scalar, since a row is read again at
/// once, and reading what a partial pack has just stored stalls the processor.
inline void scale_and_shift(std::span<float> values, float factor, float offset) {
  constexpr std::size_t lanes = simd::lanes<float>;
  std::size_t k = 0;
  for (; k + lanes <= values.size(); k += lanes)
    simd::store(&values[k], simd::load(&values[k]) * factor + offset);
  for (; k < values.size(); ++k) values[k] = values[k] * factor + offset;
}

/// Sums in a fixed order. Eigen's depends on the address, and so on a row's place in its batch.
inline float total_of(std::span<const float> values) {
  constexpr std::size_t lanes = simd::lanes<float>;
  float total = 0;
  std::size_t k = 0;
  if (values.size() >= lanes) {
    simd::Pack<float> sums(0.0F);
    for (; k + lanes <= values.size(); k += lanes) sums += simd::load(&values[k]);
    std::array<float, lanes> parts;
    simd::store(parts.data(), sums);
    for (const float part : parts) total += part;
  }
  for (; k < values.size(); ++k) total += values[k];
  return total;
}

/// The `alpha` of `dappr_scores`: softplus(z) + 1.
inline simd::Pack<float> dappr_alpha(simd::Pack<float> logits) {
  return simd::softplus(logits).value + 1.0F;
}

/// The evidence that a DAPPr head has beyond its prior, alpha - 1, rounded as in
/// `Dirichlet::from_density(alpha)`.
inline void dappr_evidence(std::span<const float> logits, float* out) {
  transform_packs(logits, out, [](simd::Pack<float> z) { return dappr_alpha(z) - 1.0F; });
}

/// The logarithms of a head's own probabilities, up to a constant in each row.
inline void log_probabilities(ClassificationLoss loss, std::span<const float> logits, float* out) {
  if (loss == ClassificationLoss::cross_entropy) {
    std::copy(logits.begin(), logits.end(), out);
  } else {
    transform_packs(logits, out,
                    [](simd::Pack<float> z) { return simd::log_positive(dappr_alpha(z)); });
  }
}

inline RowMatrix<float> log_probabilities(ClassificationLoss loss, const RowMatrix<float>& logits) {
  RowMatrix<float> logs(logits.rows(), logits.cols());
  log_probabilities(loss, std::span(logits.data(), logits.size()), logs.data());
  return logs;
}

/// The first class with the largest of a row's logits. A logit of -inf means no evidence, but a
/// softmax needs one that is finite.
inline int predicted_class(ClassificationLoss loss, std::span<const float> logits, Index row) {
  int predicted = 0;
  float largest = -infinity<float>();
  for (int k = 0; k < std::ssize(logits); ++k) {
    if (logits[k] <= largest) continue;
    if (!(logits[k] < infinity<float>())) {
      bad_value("Classifier", "row ", row, ": the logit of class ", k, " is ", logits[k],
                "; expected a finite value or -inf");
    }
    predicted = k;
    largest = logits[k];
  }
  if (loss == ClassificationLoss::cross_entropy && !is_finite(largest))
    bad_value("Classifier", "row ", row, ": every logit is -inf; expected a finite one");
  return predicted;
}

}  // namespace detail
}  // namespace possibility
