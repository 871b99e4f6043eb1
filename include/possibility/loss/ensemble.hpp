#pragma once

// The scores of several networks, or of several dropout passes of one, taken together.

#include <possibility/loss/scores.hpp>

#include <vector>

namespace possibility {

/// Combines the members' scores for the same rows. Dirichlet members average their alpha, and the
/// epistemic score is that of the average. Softmax members average their probabilities, and it is
/// their mutual information: the entropy of the mean, less the mean of the entropies.
template <KernelScalar T>
Scores<T> ensemble_scores(const std::vector<Scores<T>>& members) {
  constexpr const char* where = "ensemble_scores";
  detail::check_at_least(where, "the number of members", std::ssize(members), 1);
  const Scores<T>& first = members.front();
  const bool dirichlet = first.alpha.size() > 0;
  const Index rows = first.probabilities.rows();
  const auto count = static_cast<double>(members.size());
  RowMatrix<double> mean = RowMatrix<double>::Zero(rows, first.probabilities.cols());
  Eigen::VectorXd summary = Eigen::VectorXd::Zero(rows);  // Of 1 / epistemic, or of the entropy.
  for (const Scores<T>& member : members) {
    detail::check_shape(where, "a member's probabilities", member.probabilities, rows, mean.cols());
    detail::check_shape(where, "a member's alpha", member.alpha, first.alpha.rows(),
                        first.alpha.cols());
    mean += (dirichlet ? member.alpha : member.probabilities).template cast<double>() / count;
    for (Index i = 0; i < rows; ++i)
      summary[i] += (dirichlet ? 1.0 / member.epistemic[i] : member.entropy[i]) / count;
  }

  Scores<T> scores = first;
  if (dirichlet) scores.alpha = mean.cast<T>();
  for (Index i = 0; i < rows; ++i) {
    const double total = mean.row(i).sum();
    Index top = 0;
    mean.row(i).maxCoeff(&top);
    double rest = 0, entropy = 0;  // The others are added directly, so that a sure row still ranks.
    for (Index k = 0; k < mean.cols(); ++k) {
      const double p = mean(i, k) / total;
      scores.probabilities(i, k) = static_cast<T>(p);
      if (k == top || p == 0) continue;
      rest += p;
      entropy -= p * std::log(p);
    }
    entropy -= (1 - rest) * std::log1p(-rest);
    scores.predicted[i] = static_cast<int>(top);
    scores.aleatoric[i] = static_cast<T>(rest);
    scores.entropy[i] = static_cast<T>(entropy);
    scores.epistemic[i] =
        static_cast<T>(dirichlet ? 1 / summary[i] : std::max(0.0, entropy - summary[i]));
  }
  return scores;
}

}  // namespace possibility
