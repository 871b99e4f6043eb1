#pragma once

// What the ready-made classifier learns, and how that answers.

#include <possibility/metrics/conformal.hpp>
#include <possibility/models/features.hpp>
#include <possibility/models/serving/class_head.hpp>
#include <possibility/projected/tempering.hpp>

#include <optional>

namespace possibility {

/// A classifier's answers for N rows and K classes.
struct Classification {
  Reused<Eigen::VectorXi> predicted;
  /// Calibrated for ordinary rows; towards 1 / K for rows far from the training data.
  Reused<RowMatrix<float>> probabilities;
  /// Each row's conformal set at the classifier's `coverage`, with the predicted class; every class
  /// where it abstains.
  Reused<RowMatrix<bool>> plausible;
  /// The alpha of each row's Dirichlet possibility function; 0 is total ignorance.
  Reused<RowMatrix<float>> evidence;
  Reused<Eigen::VectorXf> aleatoric;  ///< 1 - the largest probability
  Reused<Eigen::VectorXf> epistemic;  ///< K / (K + the total evidence)
  Reused<Eigen::VectorXf> novelty;    ///< the score to rank by, as it does not level off
  Reused<Eigen::ArrayX<bool>> abstain;

  template <Real T = double>
  [[nodiscard]] Dirichlet<T> possibility_function(Index row) const {
    detail::check_index("Classification", "the row", row, evidence.rows());
    return Dirichlet<T>(evidence.row(row).transpose().cast<T>());
  }

  void reshape(Index rows, Index classes) {
    for (auto* matrix : {&probabilities, &evidence}) matrix->reshape(rows, classes);
    for (auto* vector : {&aleatoric, &epistemic, &novelty}) vector->reshape(rows);
    predicted.reshape(rows);
    plausible.reshape(rows, classes);
    abstain.reshape(rows);
  }
};

/// In the calculus, a row with the logits z, the calibrated probabilities p and the novelty d has
///
///     possibility function = projected.temper(head(z, d), d)
///     probabilities        = the mode of  projected.temper(Dirichlet(rows p), d) Dirichlet(1 / K)
///
/// The second weighs the training rows against one row of unknown class. `answer` is the batch form
/// of both, which allocates nothing.
struct FittedClassifier {
  using Rows = FeatureReader::Rows;

  std::optional<Standardiser> inputs;
  nn::Network<float> network;
  ClassificationLoss loss;
  FeatureChoice features;
  ProjectedClasses projected;
  /// Divides the novelty of the rows that are predicted to be of each class.
  Eigen::RowVectorXf class_scale;
  double rows;  ///< that it was trained on
  double temperature = 1;
  ConformalSets sets{};
  double abstain_above = detail::infinity<double>();  ///< a novelty

  /// The head's possibility function, before tempering, for one row's logits and its novelty as in
  /// `Classification`. DAPPr's is `Dirichlet::from_density` of its alpha. A softmax has no evidence
  /// of its own, so it gets that of the training rows nearby: p rows / (1 + d / (onset + decay)).
  template <class Logits>
  [[nodiscard]] Dirichlet<double> head(const Eigen::DenseBase<Logits>& logits,
                                       double novelty) const {
    constexpr const char* where = "FittedClassifier::head";
    detail::check_size(where, "logits", logits.size(), network.output().size());
    detail::check_nonnegative(where, "the novelty", novelty);
    Eigen::VectorXf z(logits.size());
    for (Index k = 0; k < z.size(); ++k) z[k] = static_cast<float>(logits[k]);
    Classification one;
    one.reshape(1, z.size());
    read_logits({z.data(), 1, z.size()}, 0, one);
    return Dirichlet<double>(one.evidence.transpose().cast<double>() * evidence_scale(novelty));
  }

  /// Buffers for one thread, for one fitted classifier, which must outlive them.
  struct Buffers {
    FeatureReader reader;
    Novelty::Workspace distances{};
  };

  [[nodiscard]] Buffers buffers() const {
    return {{network, features, inputs ? &*inputs : nullptr}};
  }

  /// Fills the rows of `out` from `first`, given the network's outputs and features for them.
  void answer(const Rows& logits, const Rows& row_features, Index first,
              Novelty::Workspace& distances, Classification& out) const {
    const std::span novelty(out.novelty.data() + first, logits.rows());
    projected.novelty(row_features, novelty, distances);
    read_logits(logits, first, out);
    for (Index row = first; row < first + logits.rows(); ++row) {
      out.novelty[row] /= class_scale[out.predicted[row]];
      temper_row(row, out);
      decide_row(row, out);
    }
  }

 private:
  static std::span<float> row_of(Reused<RowMatrix<float>>& matrix, Index row) {
    return {&matrix(row, 0), static_cast<std::size_t>(matrix.cols())};
  }

  /// What multiplies the evidence from `read_logits` to give the head's.
  [[nodiscard]] double evidence_scale(double novelty) const {
    if (loss == ClassificationLoss::dappr) return 1;
    return rows / (1 + novelty / (projected.onset + projected.decay));
  }

  /// Writes all that depends on the logits alone: `predicted`, the `probabilities` at the
  /// temperature, their `aleatoric`, and the `evidence`, which for a softmax is that of one row.
  void read_logits(const Rows& logits, Index first, Classification& out) const {
    const Index classes = logits.cols();
    const std::span all(logits.data(), logits.size());
    const std::span probabilities(&out.probabilities(first, 0), all.size());
    detail::log_probabilities(loss, all, probabilities.data());
    for (Index i = 0, row = first; i < logits.rows(); ++i, ++row) {
      out.predicted[row] = detail::predicted_class(loss, all.subspan(i * classes, classes), row);
      const std::span logs = row_of(out.probabilities, row);
      detail::scale_and_shift(logs, 1, -logs[out.predicted[row]]);
    }
    const auto inverse_temperature = static_cast<float>(1 / temperature);
    detail::transform_packs(probabilities, probabilities.data(), [=](simd::Pack<float> logs) {
      return simd::exp_nonpositive(logs * inverse_temperature);
    });
    for (Index row = first; row < first + logits.rows(); ++row) {
      // The others are summed apart, so that 1 - the largest probability keeps its digits.
      const std::span p = row_of(out.probabilities, row);
      p[out.predicted[row]] = 0;
      const float others = detail::total_of(p), largest = 1 / (1 + others);
      detail::scale_and_shift(p, largest, 0);
      p[out.predicted[row]] = largest;
      out.aleatoric[row] = others * largest;
    }
    if (loss == ClassificationLoss::dappr) {
      detail::dappr_evidence(all, &out.evidence(first, 0));
    } else {
      std::copy(probabilities.begin(), probabilities.end(), &out.evidence(first, 0));
    }
  }

  void temper_row(Index row, Classification& out) const {
    const auto classes = static_cast<float>(out.evidence.cols());
    const double weight = projected.weight(out.novelty[row]);
    const std::span alpha = row_of(out.evidence, row);
    detail::scale_and_shift(alpha, static_cast<float>(weight * evidence_scale(out.novelty[row])),
                            0);
    out.epistemic[row] = classes / (classes + detail::total_of(alpha));
    // The share of the unknown row in the product's mode.
    const auto unknown = static_cast<float>(1 / (1 + weight * rows));
    detail::scale_and_shift(row_of(out.probabilities, row), 1 - unknown, unknown / classes);
    out.aleatoric[row] += unknown * (1 - 1 / classes - out.aleatoric[row]);
  }

  void decide_row(Index row, Classification& out) const {
    out.abstain[row] = out.novelty[row] > abstain_above;
    const ConformalSets used = out.abstain[row] ? ConformalSets{} : sets;  // The default holds all.
    const std::span p = row_of(out.probabilities, row);
    bool* plausible = &out.plausible(row, 0);
    std::transform(p.begin(), p.end(), plausible,
                   [used](float probability) { return used.includes(probability); });
    plausible[out.predicted[row]] = true;
  }
};

}  // namespace possibility
