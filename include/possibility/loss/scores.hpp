#pragma once

// What a trained network's logits say, for whole batches.

#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/dappr.hpp>

namespace possibility {

/// Where scores are written; give only those that you want. Matrices are N x K, vectors N long.
/// One of the matrices may be the logits themselves; no other two arguments may overlap.
template <KernelScalar T, Lifetime L = Lifetime::stored>
struct ScoreViews {
  Borrowed<MatrixView<T>, L> alpha{};
  Borrowed<MatrixView<T>, L> probabilities{};
  Borrowed<VectorView<int>, L> predicted{};
  Borrowed<VectorView<T>, L> aleatoric{};
  Borrowed<VectorView<T>, L> epistemic{};
  Borrowed<VectorView<T>, L> entropy{};
};

template <KernelScalar T>
struct Scores {
  RowMatrix<T> alpha;          ///< softplus(z) + 1; empty for a softmax
  RowMatrix<T> probabilities;  ///< alpha / alpha_0, or the softmax
  Eigen::VectorXi predicted;   ///< the first class with the largest logit
  Vector<T> aleatoric;         ///< 1 - the largest probability
  Vector<T> epistemic;         ///< K / alpha_0; for a softmax, which has none, the entropy
  Vector<T> entropy;           ///< of the probabilities, in nats
};

namespace detail {

/// Results: entropy, aleatoric, epistemic. Its "gradient" is the probabilities, or alpha.
template <KernelScalar T>
struct DirichletScores {
  using P = simd::Pack<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::peak;
  static constexpr bool centred = false;
  T classes;
  T prior;
  bool normalise;

  static P start(P z) { return simd::decay(z); }

  [[nodiscard]] simd::Packs<T, 2> element(P z, P start) const {
    return restore(simd::softplus(z, start).value);
  }

  [[nodiscard]] simd::Packs<T, 2> restore(P evidence) const { return {evidence, evidence + prior}; }

  static simd::Packs<T, 2> tally(const simd::Packs<T, 2>& element) {
    return {element[0], element[1] * simd::log_positive(element[1])};
  }

  [[nodiscard]] simd::RowOutcome<T, 1, 3> row(const simd::Packs<T, 2>& sums,
                                              const simd::Anchored<T>& own, P /*scale*/) const {
    const P peak = own.element[1], rest = sums[0] + (classes - 1) * prior, total = peak + rest;
    const P per_total = T(1) / total, unit = normalise ? per_total : P(T(1));
    const P entropy =
        peak * simd::log_one_plus(rest / peak) + (rest * simd::log_positive(total) - sums[1]);
    return {.shared = {unit},
            .results = {entropy * per_total, rest * per_total, per_total * (classes * prior)},
            .anchor_slope = peak * unit};
  }

  static P slope(const simd::Packs<T, 1>& shared, const simd::Packs<T, 2>& element) {
    return element[1] * shared[0];
  }
};

template <KernelScalar T>
struct SoftmaxScores : CrossEntropyHard<T> {
  using P = simd::Pack<T>;
  static constexpr simd::Anchor anchor = simd::Anchor::peak;

  static simd::Packs<T, 2> tally(const simd::Packs<T, 2>& element) {
    return {element[0],
            element[0] * simd::at_least(element[1], P(std::numeric_limits<T>::lowest()))};
  }

  /// The peak's centred logit is 0, or NaN for a bad row.
  static simd::RowOutcome<T, 1, 3> row(const simd::Packs<T, 2>& sums, const simd::Anchored<T>& own,
                                       P /*scale*/) {
    const P unit = T(1) / (sums[0] + T(1));
    const P entropy = simd::log_one_plus(sums[0]) - sums[1] * unit + own.logit;
    return {.shared = {unit}, .results = {entropy, sums[0] * unit, entropy}, .anchor_slope = unit};
  }
};

/// One of the two matrices may be the logits themselves.
template <KernelScalar T, Lifetime L>
void check_score_views(MatrixView<const T> logits, const ScoreViews<T, L>& out) {
  constexpr const char* where = "scores";
  check_logits_shape(where, logits);
  const auto check_matrix = [&](const char* name, MatrixView<T> matrix) {
    if (matrix.given()) check_shape(where, name, matrix, logits.rows(), logits.cols());
  };
  const auto check_vector = [&](const char* name, auto vector) {
    if (vector.given()) check_size(where, name, vector.size(), logits.rows());
  };
  check_matrix("alpha", out.alpha);
  check_matrix("probabilities", out.probabilities);
  check_vector("predicted", out.predicted);
  check_vector("aleatoric", out.aleatoric);
  check_vector("epistemic", out.epistemic);
  check_vector("entropy", out.entropy);
  const bool in_place = same_entries(logits, out.alpha) || same_entries(logits, out.probabilities);
  check_apart(where,
              {{"alpha", out.alpha},
               {"probabilities", out.probabilities},
               {"predicted", out.predicted},
               {"aleatoric", out.aleatoric},
               {"epistemic", out.epistemic},
               {"entropy", out.entropy}},
              {{"logits", in_place ? MatrixView<const T>{} : logits}});
}

/// Writes the vectors of `out`, and the formula's own matrix to `matrix`.
template <KernelScalar T, class Formula, Lifetime L = Lifetime::call>
void write_scores(const Formula& formula, MatrixView<const T> logits, MatrixView<T> matrix,
                  const ScoreViews<T, L>& out) {
  const simd::Plan plan = simd::plan_classes(logits);
  const simd::ClassBatch<T> batch{logits};
  const simd::RowJob<T> job{.rows = logits.rows(),
                            .tile_rows = plan.tile_rows,
                            .work_per_row = logits.cols() + 4,
                            .per_row = out.entropy,
                            .input = logits,
                            .gradient = matrix};
  const auto totals = simd::drive_rows<T, 3>(job, [&](simd::Tile<T, 3>& tile) {
    simd::PerRow<T> peaks;
    simd::sweep_classes(formula, plan.direction, batch, tile, peaks);
    simd::write_rows(tile.results[1], tile.first, tile.count, out.aleatoric);
    simd::write_rows(tile.results[2], tile.first, tile.count, out.epistemic);
    for (Index i = 0; out.predicted.given() && i < tile.count; ++i) {
      out.predicted[tile.first + i] = static_cast<int>(peaks[i]);
    }
  });
  if (totals.failed_row >= 0)
    throw_for_logits("scores", logits, totals.failed_row, Formula::centred);
}

template <KernelScalar T>
ScoreViews<T> allocate(Scores<T>& scores, Index rows, Index classes) {
  scores.probabilities.resize(rows, classes);
  scores.predicted.resize(rows);
  for (auto* vector : {&scores.aleatoric, &scores.epistemic, &scores.entropy}) vector->resize(rows);
  return {scores.alpha.size() > 0 ? MatrixView<T>(scores.alpha) : MatrixView<T>{},
          scores.probabilities,
          scores.predicted,
          scores.aleatoric,
          scores.epistemic,
          scores.entropy};
}

}  // namespace detail

/// Scores the N x K logits of a Dirichlet head, alpha = softplus(z) + prior, without allocating.
/// The epistemic score is K prior / alpha_0. Throws as `dappr_loss` does.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ScoreViews, T> Views = ScoreViews<T, Lifetime::call>>
void edl_scores(const Logits& logits, double prior, const Views& out) {
  detail::check_positive("scores", "prior", static_cast<T>(prior));
  detail::check_score_views<T>(logits, out);
  const auto formula = [&](bool normalise) {
    return detail::DirichletScores<T>{static_cast<T>(logits.cols()), static_cast<T>(prior),
                                      normalise};
  };
  // Each matrix takes a pass, and one that replaces the logits must take the last.
  const bool alpha_last = !out.probabilities.given() || detail::same_entries<T>(logits, out.alpha);
  const MatrixView<T> first = alpha_last ? out.probabilities : out.alpha;
  if (first.given()) detail::write_scores<T>(formula(alpha_last), logits, first, {});
  detail::write_scores<T>(formula(!alpha_last), logits, alpha_last ? out.alpha : out.probabilities,
                          out);
}

/// All the scores, in new matrices.
template <KernelMatrix Logits, class T = typename Logits::Scalar>
Scores<T> edl_scores(const Logits& logits, double prior) {
  Scores<T> scores;
  scores.alpha.resize(logits.rows(), logits.cols());
  edl_scores(logits, prior, detail::allocate(scores, logits.rows(), logits.cols()));
  return scores;
}

/// DAPPr's head has a prior of 1.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ScoreViews, T> Views = ScoreViews<T, Lifetime::call>>
void dappr_scores(const Logits& logits, const Views& out) {
  edl_scores(logits, 1, out);
}

template <KernelMatrix Logits, class T = typename Logits::Scalar>
Scores<T> dappr_scores(const Logits& logits) {
  return edl_scores(logits, 1);
}

/// The same for a network trained with cross-entropy, which has no alpha.
template <KernelMatrix Logits, class T = typename Logits::Scalar,
          OptionsOf<ScoreViews, T> Views = ScoreViews<T, Lifetime::call>>
void softmax_scores(const Logits& logits, const Views& out) {
  detail::check_shape("softmax_scores", "alpha", out.alpha, 0, 0);
  detail::check_score_views<T>(logits, out);
  detail::write_scores<T>(detail::SoftmaxScores<T>{}, logits, out.probabilities, out);
}

template <KernelMatrix Logits, class T = typename Logits::Scalar>
Scores<T> softmax_scores(const Logits& logits) {
  Scores<T> scores;
  softmax_scores(logits, detail::allocate(scores, logits.rows(), logits.cols()));
  return scores;
}

}  // namespace possibility
