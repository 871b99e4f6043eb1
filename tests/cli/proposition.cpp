#include "../../examples/reproduce/proposition.hpp"
#include "support/testing.hpp"

TEST_CASE("the check of Proposition 1 accepts the closed form and rejects wrong ones") {
  using Eigen::VectorXd;
  for (const experiments::GapRecord& record : experiments::proposition::check(12, 1))
    CHECK_MESSAGE(record.holds(), record.name);
  const std::vector<experiments::proposition::ClosedForm> wrong{
      [](const VectorXd& alpha, const VectorXd& /*y*/) -> VectorXd { return alpha / alpha.sum(); },
      [](const VectorXd& alpha, const VectorXd& y) -> VectorXd {
        return (alpha - y) / alpha.sum();
      },
      [](const VectorXd& alpha, const VectorXd& y) -> VectorXd {
        return (alpha + y) / (alpha + y).sum();
      }};
  for (const auto& formula : wrong) {
    const auto records = experiments::proposition::check(6, 1, formula);
    CHECK_FALSE(records[0].holds());
    CHECK_FALSE(records[1].holds());
  }
}
