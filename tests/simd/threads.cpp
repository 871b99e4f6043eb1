#include <possibility/simd/threads.hpp>

#include "support/testing.hpp"

#include <vector>

TEST_CASE("every task runs once, also from inside a parallel region") {
  std::vector<int> runs(5 * 7);
  testing::with_threads(3, [&] {
    ps::simd::parallel_for(5, 3, [&](Index outer, int /*worker*/) {
      ps::simd::parallel_for(7, 3, [&](Index inner, int /*worker*/) { ++runs[outer * 7 + inner]; });
    });
  });
  CHECK(runs == std::vector<int>(5 * 7, 1));
}

TEST_CASE("the caller works alone only after waits have cost more than threads saved") {
  using namespace std::chrono_literals;
  ps::simd::Contention contention;
  const ps::simd::Contention::Clock::time_point now(1h);
  contention.record(now, 60us, 10us);
  CHECK_FALSE(contention.alone(now));
  contention.record(now, 4ms, 8ms);
  contention.record(now, 3ms, 10us);
  CHECK_FALSE(contention.alone(now));
  contention.record(now, 3ms, 10us);
  CHECK(contention.alone(now + 10ms));
  CHECK_FALSE(contention.alone(now + 1s));
}
