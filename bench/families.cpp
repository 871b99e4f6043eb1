// The batched families against plain scalar loops; set OMP_NUM_THREADS=1 to compare one thread with
// one. bench/peers/families.py times NumPy on the same problems. There are two baselines, neither
// of which checks its arguments:
//
//   scalar     the library's formula, which does not cancel, with the C library's log1p
//   textbook   the formula as it is usually printed, with constants hoisted; it cancels

#include <possibility/batch/dirichlet.hpp>
#include <possibility/batch/nig.hpp>

#include <benchmark/benchmark.h>

#include <random>

namespace {

namespace ps = possibility;
using ps::Index;

enum Method { batched, scalar, textbook };
constexpr Index rows = 4096;

template <class T>
ps::RowMatrix<T> uniform(Index count, Index cols, T low, T high) {
  static std::mt19937_64 random(1);
  std::uniform_real_distribution<T> draw(low, high);
  return ps::RowMatrix<T>::NullaryExpr(count, cols, [&] { return draw(random); });
}

/// -log of the gamma possibility function at x.
template <class T>
T deficit(T shape, T rate, T x) {
  const T excess = (rate * x - shape) / shape;
  return shape * (excess - std::log1p(excess));
}

template <class T>
T log_peak(T shape, T rate) {
  return shape * std::log(shape / rate) - shape;
}

/// Times whichever way the benchmark's first argument names, after checking it against the batch.
template <class T>
void measure(benchmark::State& state, const auto& batch, const auto& stable, const auto& usual) {
  ps::Vector<T> out(rows), expected(rows);
  const auto method = state.range(0);
  for ([[maybe_unused]] auto _ : state) {
    if (method == batched) batch(out);
    for (Index i = 0; method == scalar && i < rows; ++i) out[i] = stable(i);
    for (Index i = 0; method == textbook && i < rows; ++i) out[i] = usual(i);
    benchmark::DoNotOptimize(out.data());
    benchmark::ClobberMemory();
  }
  batch(expected);
  if (!out.isApprox(expected, T(1e-3))) state.SkipWithError("the methods disagree");
  state.SetLabel(std::array{"batched", "scalar", "textbook"}[method]);
  state.SetItemsProcessed(state.iterations() * rows);
}

/// With `Many`, a function for each point, and otherwise one for all.
template <class T, bool Many>
void dirichlet_log(benchmark::State& state) {
  const Index classes = state.range(1);
  const auto alpha = uniform<T>(Many ? rows : 1, classes, 1, 20);
  auto p = uniform<T>(rows, classes, T(0.1), 1);
  for (Index i = 0; i < rows; ++i) p.row(i) /= p.row(i).sum();
  const auto log_normaliser = [&](Index i, T total) {
    T sum = total * std::log(total);
    for (Index k = 0; k < classes; ++k) sum -= alpha(i, k) * std::log(alpha(i, k));
    return sum;
  };
  const T first_total = alpha.row(0).sum(), first_normaliser = log_normaliser(0, first_total);
  measure<T>(
      state, [&](auto& out) { ps::log_possibility(ps::dirichlet_rows(alpha), p, out); },
      [&](Index i) {
        const T total = Many ? alpha.row(i).sum() : first_total;
        T sum = 0;
        for (Index k = 0; k < classes; ++k) sum -= deficit(alpha(Many ? i : 0, k), total, p(i, k));
        return sum;
      },
      [&](Index i) {
        T sum = Many ? log_normaliser(i, alpha.row(i).sum()) : first_normaliser;
        for (Index k = 0; k < classes; ++k) sum += alpha(Many ? i : 0, k) * std::log(p(i, k));
        return sum;
      });
}

template <class T>
void dirichlet_divergence(benchmark::State& state) {
  const Index classes = state.range(1);
  const auto f = uniform<T>(rows, classes, 2, 20), g = uniform<T>(rows, classes, T(0.1), 1);
  const auto combine = [](T a, T b) {
    return a * std::log(a) - b * std::log(b) - (a - b) * std::log(a - b);
  };
  measure<T>(
      state,
      [&](auto& out) { ps::max_divergences(ps::dirichlet_rows(f), ps::dirichlet_rows(g), out); },
      [&](Index i) {
        const T total = f.row(i).sum(), g_total = g.row(i).sum();
        T sum = 0;
        for (Index k = 0; k < classes; ++k) {
          const T mode = f(i, k) / total;
          sum +=
              deficit(g(i, k), g_total, mode) + deficit(f(i, k) - g(i, k), total - g_total, mode);
        }
        return sum;
      },
      [&](Index i) {
        T sum = combine(f.row(i).sum(), g.row(i).sum());
        for (Index k = 0; k < classes; ++k) sum -= combine(f(i, k), g(i, k));
        return sum;
      });
}

template <class T, bool Many>
void nig_log(benchmark::State& state) {
  const auto f = uniform<T>(Many ? rows : 1, 4, 2, 4), x = uniform<T>(rows, 2, T(0.1), 5);
  const T first_peak = log_peak(f(0, 2), f(0, 3));
  const auto spread = [&](Index i, Index j) {
    return f(j, 1) * (x(i, 0) - f(j, 0)) * (x(i, 0) - f(j, 0)) / 2;
  };
  measure<T>(
      state, [&](auto& out) { ps::log_possibility(ps::nig_rows(f), x, out); },
      [&](Index i) {
        const Index j = Many ? i : 0;
        const T precision = 1 / x(i, 1);
        return -deficit(f(j, 2), f(j, 3), precision) - spread(i, j) * precision;
      },
      [&](Index i) {
        const Index j = Many ? i : 0;
        return -(Many ? log_peak(f(j, 2), f(j, 3)) : first_peak) - f(j, 2) * std::log(x(i, 1)) -
               (f(j, 3) + spread(i, j)) / x(i, 1);
      });
}

template <class T>
void nig_divergence(benchmark::State& state) {
  auto f = uniform<T>(rows, 4, 3, 6), g = uniform<T>(rows, 4, T(0.1), 1);
  f.col(0).array() /= 6;
  const auto shift = [&](Index i) {
    return f(i, 1) * g(i, 1) * (f(i, 0) - g(i, 0)) * (f(i, 0) - g(i, 0)) /
           (2 * (f(i, 1) - g(i, 1)));
  };
  measure<T>(
      state, [&](auto& out) { ps::max_divergences(ps::nig_rows(f), ps::nig_rows(g), out); },
      [&](Index i) {
        const T c = shift(i), precision = f(i, 2) / f(i, 3);
        return c * precision + deficit(g(i, 2), g(i, 3), precision) +
               deficit(f(i, 2) - g(i, 2), f(i, 3) - g(i, 3) - c, precision);
      },
      [&](Index i) {
        return log_peak(f(i, 2) - g(i, 2), f(i, 3) - g(i, 3) - shift(i)) -
               log_peak(f(i, 2), f(i, 3)) + log_peak(g(i, 2), g(i, 3));
      });
}

template <class T>
bool enrol(const std::string& precision) {
  const auto add = [&](const char* name, void (*run)(benchmark::State&),
                       const std::vector<std::int64_t>& widths) {
    benchmark::RegisterBenchmark((name + ('/' + precision)).c_str(), run)
        ->ArgsProduct({{batched, scalar, textbook}, widths})
        ->ArgNames({"method", "columns"})
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add("dirichlet_log_points", dirichlet_log<T, false>, {10, 100});
  add("dirichlet_log_rows", dirichlet_log<T, true>, {10, 100});
  add("dirichlet_divergence", dirichlet_divergence<T>, {10, 100});
  add("nig_log_points", nig_log<T, false>, {4});
  add("nig_log_rows", nig_log<T, true>, {4});
  add("nig_divergence", nig_divergence<T>, {4});
  return true;
}

[[maybe_unused]] const bool enrolled = enrol<float>("float") && enrol<double>("double");

}  // namespace
