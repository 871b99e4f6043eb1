#pragma once

// What the ready-made classifier learns, and how that answers.

#include <possibility/loss/scores.hpp>
#include <possibility/models/features.hpp>
#include <possibility/projected/evidence.hpp>

namespace possibility {

enum class ClassificationLoss { cross_entropy, dappr };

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

  [[nodiscard]] Dirichlet<double> possibility_function(Index row) const {
    detail::check_index("Classification", "the row", row, evidence.rows());
    return Dirichlet<double>(evidence.row(row).transpose().cast<double>());
  }

  void reshape(Index rows, Index classes) {
    for (auto* matrix : {&probabilities, &evidence}) matrix->reshape(rows, classes);
    for (auto* vector : {&aleatoric, &epistemic, &novelty}) vector->reshape(rows);
    predicted.reshape(rows);
    plausible.reshape(rows, classes);
    abstain.reshape(rows);
  }
};

namespace detail {

/// The logarithms of a head's own probabilities, but for a constant in each row.
inline void log_probabilities(ClassificationLoss loss, const FeatureReader::Rows& logits,
                              Eigen::Ref<RowMatrix<float>> out) {
  if (loss == ClassificationLoss::cross_entropy) {
    out = logits;
  } else {
    dappr_scores(logits, {.alpha = out});
    out = out.array().log();
  }
}

}  // namespace detail

struct FittedClassifier {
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

  /// Buffers for one thread, for one fitted classifier, which must outlive them.
  struct Buffers {
    FeatureReader reader;
    Novelty::Workspace distances{};
  };

  [[nodiscard]] Buffers buffers() const {
    return {{network, features, inputs ? &*inputs : nullptr}};
  }

  /// Fills the rows of `out` from `first`, given the network's outputs and features for them.
  void answer(const FeatureReader::Rows& logits, const FeatureReader::Rows& h, Index first,
              Novelty::Workspace& distances, Classification& out) const {
    const Index count = logits.rows();
    const auto classes = static_cast<float>(logits.cols());
    auto novelty = out.novelty.segment(first, count);
    auto predicted = out.predicted.segment(first, count);
    auto aleatoric = out.aleatoric.segment(first, count);
    auto p = out.probabilities.middleRows(first, count),
         alpha = out.evidence.middleRows(first, count);
    projected.novelty(h, novelty, distances);
    detail::log_probabilities(loss, logits, alpha);
    alpha *= static_cast<float>(1 / temperature);
    softmax_scores(alpha, {.probabilities = p, .predicted = predicted, .aleatoric = aleatoric});
    if (loss == ClassificationLoss::dappr)
      dappr_scores(logits, {.alpha = alpha, .predicted = predicted});
    for (Index i = 0; i < count; ++i) {
      novelty[i] /= class_scale[predicted[i]];
      const double weight = projected.weight(novelty[i]);
      if (loss == ClassificationLoss::dappr) {
        alpha.row(i) = (alpha.row(i).array() - 1) * static_cast<float>(weight);
      } else {
        // A softmax has no evidence of its own. It gets the training rows', halved near the onset.
        const double share = 1 / (1 + novelty[i] / (projected.onset + projected.decay));
        alpha.row(i) = p.row(i) * static_cast<float>(weight * rows * share);
      }
      // The training rows, discounted by the weight, against one row of unknown class.
      const auto unknown = static_cast<float>(1 / (1 + weight * rows));
      p.row(i) = p.row(i).array() * (1 - unknown) + unknown / classes;
      aleatoric[i] += unknown * (1 - 1 / classes - aleatoric[i]);
      out.epistemic[first + i] = classes / (classes + alpha.row(i).sum());
      out.abstain[first + i] = novelty[i] > abstain_above;
      for (Index k = 0; k < p.cols(); ++k)
        out.plausible(first + i, k) =
            out.abstain[first + i] || k == predicted[i] || sets.includes(p(i, k));
    }
  }
};

}  // namespace possibility
