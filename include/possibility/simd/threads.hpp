#pragma once

#include <possibility/core/matrix.hpp>
#include <possibility/detail/function_ref.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace possibility::simd {

/// While it lives, this thread reads and writes subnormal numbers as 0: on many CPUs they cost a
/// hundred times more than others. The caller's mode comes back with the destructor.
class FlushSubnormals {
 public:
  FlushSubnormals() : saved_(mode()) {
    if ((saved_ & flush) != flush) set_mode(saved_ | flush);
  }
  ~FlushSubnormals() {
    if ((saved_ & flush) != flush) set_mode(saved_);
  }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
#if defined(__SSE2__)
  static constexpr std::uint64_t flush = 0x8040;  // MXCSR: flush to zero, denormals are zero
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush = 1U << 24;  // FPCR.FZ
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
  }
#else
  static constexpr std::uint64_t flush = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif
  std::uint64_t saved_;
};

/// The most threads that a call from here would use: 1 in a forked child, and inside the caller's
/// own parallel region.
inline int available_threads() {
#ifdef _OPENMP
  return detail::in_forked_child || omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

struct Range {
  Index first;
  Index count;
};

/// Part `part` of `total` items cut into `parts` near-equal runs, at multiples of `unit`.
inline Range share(Index total, Index part, Index parts, Index unit = 1) {
  const Index units = (total + unit - 1) / unit;
  const Index first = std::min(total, units * part / parts * unit);
  return {first, std::min(total, units * (part + 1) / parts * unit) - first};
}

/// Keeps account of whether threads pay. On a busy machine a parallel region waits whole time
/// slices for a thread that has no core, and can take a thousand times as long as its work. Once
/// such waits have cost more than threads recently saved, the caller works alone for a while.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool alone(Clock::time_point now) const { return now < alone_until_; }

  /// A region that ended `now` took `elapsed`, for work that one thread would do in `serial`.
  void record(Clock::time_point now, Clock::duration elapsed, Clock::duration serial) {
    using namespace std::chrono_literals;
    if (elapsed > serial && elapsed - serial < 200us) return;  // The usual cost of waking a thread.
    saved_ = std::min<Clock::duration>(saved_ + (serial - elapsed), 5ms);
    if (saved_ >= 0ms) return;
    // Trying again this much later costs a few percent at worst.
    alone_until_ = now + std::min<Clock::duration>(30 * (elapsed - serial), 1s);
    saved_ = 0ms;
  }

 private:
  Clock::duration saved_{};
  Clock::time_point alone_until_{};
};

/// Calls `task(i, worker)` for i = 0, ..., count - 1, with subnormals flushed, on at most
/// `threads` threads. `worker` is below `threads`, and is the same for no two tasks that run at
/// once. A task must not throw, and what it computes must not depend on its worker.
inline void parallel_for(Index count, [[maybe_unused]] Index threads,
                         detail::FunctionRef<void(Index, int)> task) {
#ifdef _OPENMP
  using Clock = Contention::Clock;
  thread_local Contention contention;
  threads = std::min({threads, count, Index{threads > 1 ? available_threads() : 1}});
  if (const auto start = threads > 1 ? Clock::now() : Clock::time_point{};
      threads > 1 && !contention.alone(start)) {
    Clock::duration serial{};
#pragma omp parallel num_threads(threads)
    {
      const FlushSubnormals flush;
      const int worker = omp_get_thread_num();
      const auto begun = Clock::now();
#pragma omp for schedule(static) nowait
      for (Index i = 0; i < count; ++i) task(i, worker);
      if (worker == 0) serial = (Clock::now() - begun) * omp_get_num_threads();
    }
    const auto end = Clock::now();
    return contention.record(end, end - start, serial);
  }
#endif
  const FlushSubnormals flush;
  for (Index i = 0; i < count; ++i) task(i, 0);
}

}  // namespace possibility::simd
