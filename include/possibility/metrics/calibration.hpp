#pragma once

// How well class probabilities match what happens. `probabilities` is any N x K Eigen matrix whose
// rows sum to 1, and `labels` a vector of N integers from 0 to K - 1.

#include <possibility/core/reused.hpp>
#include <possibility/detail/check.hpp>

#include <algorithm>
#include <vector>

namespace possibility {
namespace detail {

template <class Labels>
void check_labels(const char* where, const Eigen::DenseBase<Labels>& labels, Index rows,
                  Index classes) {
  static_assert(std::integral<typename Labels::Scalar>, "labels must be integers");
  check_size(where, "labels", labels.size(), rows);
  for (Index i = 0; i < rows; ++i) {
    const auto label = static_cast<Index>(labels[i]);
    if (label < 0 || label >= classes)
      bad_value(where, "labels[", i, "] is ", label, "; expected 0 to ", classes - 1);
  }
}

/// Calls `visit(row, its probabilities in double, its label)`.
template <class Probabilities, class Labels, class Visit>
void for_each_labelled(const char* where, const Eigen::DenseBase<Probabilities>& probabilities,
                       const Eigen::DenseBase<Labels>& labels, const Visit& visit) {
  const auto& all = in_memory(probabilities);
  check_labels(where, labels, all.rows(), all.cols());
  Eigen::RowVectorXd p(all.cols());
  for (Index i = 0; i < all.rows(); ++i) {
    p = all.row(i).template cast<double>();
    if (!(p.minCoeff() >= 0 && std::abs(p.sum() - 1) <= simplex_tolerance)) {
      bad_value(where, "row ", i, " has the sum ", p.sum(), " and the least entry ", p.minCoeff(),
                "; expected probabilities");
    }
    visit(i, p, static_cast<Index>(labels[i]));
  }
}

template <class Probabilities, class Labels, class Score>
double mean_over_rows(const char* where, const Eigen::DenseBase<Probabilities>& probabilities,
                      const Eigen::DenseBase<Labels>& labels, const Score& score) {
  check_at_least(where, "the number of rows", probabilities.rows(), 1);
  double total = 0;
  for_each_labelled(where, probabilities, labels,
                    [&](Index /*row*/, const auto& p, Index label) { total += score(p, label); });
  return total / static_cast<double>(labels.size());
}

}  // namespace detail

/// The mean negative log-likelihood of the labels, in nats. As in scikit-learn, a probability
/// counts as at least the epsilon of its type.
template <class Probabilities, class Labels>
double log_loss(const Eigen::DenseBase<Probabilities>& probabilities,
                const Eigen::DenseBase<Labels>& labels) {
  return detail::mean_over_rows("log_loss", probabilities, labels, [](const auto& p, Index label) {
    return -std::log(std::max<double>(p[label], detail::epsilon<typename Probabilities::Scalar>()));
  });
}

/// The mean of sum_k (p_k - [k = label])^2, from 0 to 2.
template <class Probabilities, class Labels>
double brier_score(const Eigen::DenseBase<Probabilities>& probabilities,
                   const Eigen::DenseBase<Labels>& labels) {
  return detail::mean_over_rows(
      "brier_score", probabilities, labels, [](const auto& p, Index label) {
        return (p - Eigen::RowVectorXd::Unit(p.size(), label)).squaredNorm();
      });
}

struct ReliabilityBin {
  Index rows = 0;
  double confidence = 0;  ///< the mean of the rows' largest probability
  double accuracy = 0;    ///< the share of them where that class is right
};

/// Groups the rows by their largest probability, in equal bins (b / bins, (b + 1) / bins]. Empty
/// bins are left out.
template <class Probabilities, class Labels>
std::vector<ReliabilityBin> reliability(const Eigen::DenseBase<Probabilities>& probabilities,
                                        const Eigen::DenseBase<Labels>& labels, Index bins = 15) {
  detail::check_at_least("reliability", "bins", bins, 1);
  detail::check_at_least("reliability", "the number of rows", probabilities.rows(), 1);
  std::vector<ReliabilityBin> table(bins);
  const auto count = [&](Index /*row*/, const auto& p, Index label) {
    Index best = 0;
    const double confidence = p.maxCoeff(&best);
    const auto edge = static_cast<Index>(std::ceil(confidence * static_cast<double>(bins)));
    ReliabilityBin& bin = table[std::min(edge, bins) - 1];
    ++bin.rows;
    bin.confidence += (confidence - bin.confidence) / static_cast<double>(bin.rows);
    bin.accuracy += ((best == label ? 1 : 0) - bin.accuracy) / static_cast<double>(bin.rows);
  };
  detail::for_each_labelled("reliability", probabilities, labels, count);
  std::erase_if(table, [](const ReliabilityBin& bin) { return bin.rows == 0; });
  return table;
}

/// The expected calibration error: the mean over the rows of their bin's |accuracy - confidence|.
template <class Probabilities, class Labels>
double calibration_error(const Eigen::DenseBase<Probabilities>& probabilities,
                         const Eigen::DenseBase<Labels>& labels, Index bins = 15) {
  double total = 0;
  for (const ReliabilityBin& bin : reliability(probabilities, labels, bins))
    total += static_cast<double>(bin.rows) * std::abs(bin.accuracy - bin.confidence);
  return total / static_cast<double>(labels.size());
}

/// The T, from 0.001 to 1000, for which softmax(logits / T) suits held-out rows best. For a
/// Dirichlet head, give log alpha as the logits. One more row of unknown class is imagined, so
/// that a few rows which are all right do not lead to certainty.
template <class Logits, class Labels>
double fit_temperature(const Eigen::DenseBase<Logits>& logits,
                       const Eigen::DenseBase<Labels>& labels) {
  constexpr const char* where = "fit_temperature";
  Eigen::ArrayXXd z = logits.derived().template cast<double>();
  detail::check_at_least(where, "the number of rows", z.rows(), 1);
  detail::check_labels(where, labels, z.rows(), z.cols());
  detail::check_each_finite(where, "logits", z);
  z.colwise() -= z.rowwise().maxCoeff().eval();
  // The loss is convex in b = 1 / T, and least where the expected logit meets the labels'.
  double wanted = z.mean();
  for (Index i = 0; i < z.rows(); ++i) wanted += z(i, static_cast<Index>(labels[i]));
  wanted /= static_cast<double>(z.rows() + 1);
  double low = 1e-3, high = 1e3, b = 1;
  Eigen::ArrayXXd p;
  for (int step = 0; step < 100; ++step) {
    p = (b * z).max(-500).exp();
    p.colwise() /= p.rowwise().sum().eval();
    const Eigen::ArrayXd mean = (p * z).rowwise().sum();
    const double slope = mean.mean() - wanted;
    const double curvature = (p * (z.colwise() - mean).square()).rowwise().sum().mean();
    if (std::abs(slope) <= 1e-9 * b * curvature || high <= low * (1 + 1e-9)) break;
    (slope > 0 ? high : low) = b;
    const double newton = b - slope / curvature;
    b = newton > low && newton < high ? newton : std::sqrt(low * high);
  }
  return 1 / b;
}

}  // namespace possibility
