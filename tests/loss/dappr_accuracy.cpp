#include <possibility/loss/dappr.hpp>

#include "support/reference.hpp"
#include "support/testing.hpp"

namespace {

/// Repeats each run's value, for a row of the reference file.
template <class T>
Eigen::RowVectorX<T> expand(const nlohmann::json& item, const char* name) {
  std::vector<T> values;
  for (std::size_t run = 0; run < item["counts"].size(); ++run) {
    values.insert(values.end(), item["counts"][run].get<std::size_t>(), item[name][run].get<T>());
  }
  return Eigen::RowVectorX<T>::Map(values.data(), static_cast<Index>(values.size()));
}

}  // namespace

TEST_CASE_TEMPLATE("dappr_loss: the value and each gradient entry match 120 digits", T, float,
                   double) {
  const double bound = testing::by_precision<T>(1e-5, 1e-12), floor = 1e-25 / bound;
  double worst_value = 0, worst_gradient = 0;
  for (const auto& item : testing::reference("dappr.json")) {
    CAPTURE(item.dump());
    const auto z = expand<T>(item, "logits"), y = expand<T>(item, "targets");
    const auto expected = expand<double>(item, "gradient"), terms = expand<double>(item, "terms");
    const ps::DapprOptions<T> options{.lambda = item["lambda"],
                                      .reduction = ps::Reduction::sum,
                                      .label_smoothing = item["smoothing"]};
    const auto check = [&](ps::DapprLoss<T> loss, const auto& gradient, bool soft) {
      const auto rows = static_cast<double>(gradient.rows());
      const double value_error = testing::relative_error(loss.value / rows, item["value"]);
      double error = 0;
      for (Index k = 0; k < z.size(); ++k) {
        error = std::max(error, testing::relative_error(gradient(0, k), expected[k],
                                                        std::max(floor, soft ? terms[k] : 0)));
      }
      CHECK(value_error < bound);
      CHECK(error < bound);
      CHECK(testing::relative_error(loss.surrogate / rows, item["surrogate"],
                                    1 + item["value"].template get<double>()) < bound);
      worst_value = std::max(worst_value, value_error);
      worst_gradient = std::max(worst_gradient, error);
    };
    // One row is taken along its classes, and a column-major batch across its rows.
    for (const Index rows : {Index{1}, ps::simd::lanes<T>}) {
      if (rows > 1 && z.size() > 1000 && item["logits"][0] < 0) continue;
      const Eigen::MatrixX<T> logits = z.replicate(rows, 1), targets = y.replicate(rows, 1);
      Eigen::MatrixX<T> gradient(rows, z.size());
      check(ps::dappr_loss(logits, targets, gradient, options), gradient, true);
      if (y[0] != 1) continue;
      const Eigen::VectorXi labels = Eigen::VectorXi::Zero(rows);
      check(ps::dappr_loss(logits, labels, gradient, options), gradient,
            options.label_smoothing > 0);
    }
  }
  MESSAGE("worst value error ", worst_value, ", gradient error ", worst_gradient);
}
