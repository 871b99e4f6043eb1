#pragma once

#include <possibility/simd/threads.hpp>

#include <benchmark/benchmark.h>

#include <random>
#include <string>

namespace bench {

namespace ps = possibility;
using ps::Index;

template <class Matrix>
Matrix normal(Index rows, Index cols, double deviation = 1, double mean = 0) {
  std::mt19937_64 random(1);
  std::normal_distribution<typename Matrix::Scalar> draw(mean, deviation);
  return Matrix::NullaryExpr(rows, cols, [&] { return draw(random); });
}

inline Eigen::VectorXi labels(Index rows, Index classes) {
  std::mt19937_64 random(2);
  return Eigen::VectorXi::NullaryExpr(rows, [&] { return static_cast<int>(random() % classes); });
}

inline std::string shape(Index rows, Index cols) {
  return std::to_string(rows) + 'x' + std::to_string(cols);
}

/// Registers `name/threads:N`. `prepare()` makes the inputs and returns the work to time, which
/// handles `items` of something. It runs once before the clock starts.
template <class Prepare>
void add(const std::string& name, int threads, Index items, const Prepare& prepare) {
  const auto run = [=](benchmark::State& state) {
#ifdef _OPENMP
    omp_set_num_threads(threads);
#endif
    auto work = prepare();
    work();
    for (auto _ : state) {
      work();
      benchmark::ClobberMemory();
    }
    state.SetItemsProcessed(state.iterations() * items);
  };
  benchmark::RegisterBenchmark((name + "/threads:" + std::to_string(threads)).c_str(), run)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace bench
