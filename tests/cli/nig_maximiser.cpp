#include "../../examples/reproduce/nig_maximiser.hpp"
#include "support/testing.hpp"

TEST_CASE("the check of the NIG maximiser accepts the closed form and rejects wrong ones") {
  using experiments::nig_maximiser::check, experiments::nig_maximiser::maximiser,
      experiments::nig_maximiser::Nig;
  for (const experiments::GapRecord& record : check(12, 1))
    CHECK_MESSAGE(record.holds(), record.name);
  for (const Index coordinate : {0, 1}) {
    const auto half_right = [=](const Nig& f, double y) {
      Eigen::Vector2d point = maximiser(f, y);
      point[coordinate] = f.mode()[coordinate];
      return point;
    };
    CHECK_FALSE(check(4, 1, half_right)[0].holds());
  }
}
