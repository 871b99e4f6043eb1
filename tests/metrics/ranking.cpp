#include <possibility/metrics/ranking.hpp>

#include "support/testing.hpp"

TEST_CASE("ranking metrics with ties give scikit-learn's values") {
  const Eigen::VectorXd scores{{0.1, 0.4, 0.4, 0.8, 0.4, -0.0, 0.0, 0.8}};
  const Eigen::VectorXi positive{{0, 1, 0, 1, 1, 1, 0, 0}};
  CHECK(testing::relative_error(ps::average_precision(scores, positive), 0.55) < 1e-15);
  CHECK(ps::auroc(scores, positive) == 0.5625);
}

TEST_CASE_TEMPLATE("ranking metrics match counting every pair", T, float, double) {
  std::mt19937_64 random(1);
  for (const Index size : {2, 30, 1500}) {
    for (const double grain : {4.0, 1e6}) {
      std::vector<T> scores(size);
      Eigen::ArrayX<bool> positive(size);
      for (Index i = 0; i < size; ++i) {
        positive[i] = i == 0 || (i > 1 && random() % 2 == 0);
        scores[i] = static_cast<T>(
            std::round(std::normal_distribution<double>(positive[i])(random) * grain) / grain);
      }
      scores[0] = static_cast<T>(testing::inf);
      double precision = 0, wins = 0;
      const auto positives = static_cast<double>(positive.count());
      const std::vector<char> flags(positive.begin(), positive.end());
      for (Index i = 0; i < size; ++i) {
        double reached = 0, hits = 0;
        for (Index j = 0; flags[i] && j < size; ++j) {
          reached += scores[j] >= scores[i];
          hits += scores[j] >= scores[i] && flags[j];
          if (!flags[j]) wins += (scores[i] > scores[j]) + 0.5 * (scores[i] == scores[j]);
        }
        if (flags[i]) precision += hits / reached / positives;
      }
      const auto mapped = ps::Vector<T>::Map(scores.data(), size);
      CHECK(testing::relative_error(ps::average_precision(mapped, positive), precision) < 1e-12);
      CHECK(testing::relative_error(ps::auroc(mapped, positive),
                                    wins / positives / (static_cast<double>(size) - positives)) <
            1e-12);
    }
  }
}

TEST_CASE("ranking metrics refuse what they cannot rank") {
  const Eigen::Vector2d scores(1, 2);
  CHECK_ERROR(std::domain_error, "no sample is positive",
              ps::average_precision(scores, Eigen::Vector2i(0, 0)));
  CHECK_ERROR(std::domain_error, "no sample is negative", ps::auroc(scores, Eigen::Vector2i(1, 1)));
  CHECK_ERROR(std::domain_error, "is_positive[0] is -1", ps::auroc(scores, Eigen::Vector2i(-1, 1)));
  CHECK_ERROR(std::domain_error, "scores[1] is nan",
              ps::auroc(Eigen::Vector2d(0, testing::not_a_number), Eigen::Vector2i(0, 1)));
  CHECK_ERROR(std::invalid_argument, "has 3 entries", ps::auroc(scores, Eigen::Vector3i(0, 1, 1)));
}
