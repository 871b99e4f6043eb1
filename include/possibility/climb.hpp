#pragma once

// A search for the highest value of a function on a box, without derivatives: Powell's conjugate
// directions from given starts, and then from the best of some seeded random points that lie on
// other hills. Every step finds its own scale, so the variables need no units and no bounds.

#include <possibility/detail/function_ref.hpp>
#include <possibility/domain.hpp>

#include <boost/math/tools/minima.hpp>

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace possibility {

struct SearchOptions {
  Index samples = 200;  ///< random points that look for other hills
  Index restarts = 4;   ///< the most of those hills to climb
  Index max_evaluations = 1000000;
  std::uint64_t seed = 0;
};

enum class SearchStatus {
  converged,      ///< no step improves the point; a higher hill may still have been missed
  out_of_budget,  ///< `max_evaluations` ran out first
  unbounded,      ///< the value is infinite, or still rising where the numbers end
  nothing_found   ///< every point that was tried is impossible, or outside the event
};

namespace detail {

template <std::floating_point T>
struct Peak {
  Vector<T> x;
  T value;
};

template <std::floating_point T>
class Climber {
 public:
  /// NaN counts as minus infinity.
  using Objective = FunctionRef<T(const Vector<T>&)>;

  Climber(Objective objective, const Box<T>& box, const SearchOptions& options)
      : objective_(objective), box_(box), options_(options), random_(options.seed) {
    check_at_least("SearchOptions", "samples", options.samples, 0);
    check_at_least("SearchOptions", "restarts", options.restarts, 0);
    check_at_least("SearchOptions", "max_evaluations", options.max_evaluations, 1);
    reach_ = {box.lower.cwiseMax(-far).cwiseMin(box.upper),
              box.upper.cwiseMin(far).cwiseMax(box.lower)};
  }

  [[nodiscard]] Index evaluations() const { return evaluations_; }
  [[nodiscard]] bool exhausted() const { return evaluations_ >= options_.max_evaluations; }

  /// The best point found. There is at least one start.
  Peak<T> search(const std::vector<Vector<T>>& starts) {
    std::vector<Peak<T>> peaks, samples;
    peaks.reserve(starts.size());
    for (const Vector<T>& start : starts) peaks.push_back(climb(at(start)));
    const Peak<T> centre = *std::min_element(peaks.begin(), peaks.end(), higher);
    const Vector<T> scale = widths(centre.x);
    for (Index i = 0; i < options_.samples && !finished(centre); ++i) {
      samples.push_back(at(i % 2 == 0 ? near(centre.x, scale) : anywhere(centre.x)));
    }
    std::stable_sort(samples.begin(), samples.end(), higher);
    Index restarts = 0;
    for (const Peak<T>& sample : samples) {
      if (restarts == options_.restarts || sample.value == -inf || exhausted()) break;
      const auto leads_to = [&](const Peak<T>& peak) { return same_hill(sample, peak); };
      if (std::any_of(peaks.begin(), peaks.end(), leads_to)) continue;
      peaks.push_back(climb(sample));
      ++restarts;
    }
    return *std::min_element(peaks.begin(), peaks.end(), higher);
  }

  SearchStatus judge(const Peak<T>& peak) {
    if (peak.value == -inf) return SearchStatus::nothing_found;
    if (peak.value == inf) return SearchStatus::unbounded;
    if (exhausted()) return SearchStatus::out_of_budget;
    for (Index k = 0; k < peak.x.size(); ++k) {
      if (is_pole(peak, k)) return SearchStatus::unbounded;
    }
    return SearchStatus::converged;
  }

  /// For each coordinate, roughly how far from x the value stays within 1.
  Vector<T> widths(const Vector<T>& x) {
    const Peak<T> centre = at(x);
    Vector<T> result(x.size());
    for (Index k = 0; k < x.size(); ++k) {
      const T usual = std::min(1 + std::abs(centre.x[k]), box_.upper[k] - box_.lower[k]);
      const T limit = std::min(usual / epsilon<T>(), box_.upper[k] - box_.lower[k]);
      T step = usual;
      if (std::isfinite(centre.value)) {
        while (drop(centre, k, step) > 1 && step > 4 * resolution(centre.x[k])) step /= 4;
        while (4 * step < limit && drop(centre, k, 4 * step) <= 1) step *= 4;
      }
      result[k] = 4 * step < limit ? step : usual;
    }
    return result;
  }

  /// The nearest point in the box, and its value.
  Peak<T> at(const Vector<T>& x) {
    Peak<T> point{x.cwiseMax(reach_.lower).cwiseMin(reach_.upper), 0};
    ++evaluations_;
    point.value = objective_(point.x);
    if (std::isnan(point.value)) point.value = -inf;
    return point;
  }

 private:
  static constexpr T inf = std::numeric_limits<T>::infinity();
  /// Stands for infinity, with room to be squared.
  static constexpr T far = std::same_as<T, float> ? T(1e15) : T(1e100);

  static bool higher(const Peak<T>& a, const Peak<T>& b) { return a.value > b.value; }
  static T noise(T value) { return 4 * epsilon<T>() * (1 + std::abs(value)); }
  static T resolution(T x) {
    return std::max(epsilon<T>() * std::abs(x), std::numeric_limits<T>::denorm_min());
  }

  [[nodiscard]] bool finished(const Peak<T>& peak) const {
    return peak.value == inf || exhausted();
  }

  /// How much a step in coordinate k loses, in the better of the ways that the box leaves open.
  T drop(const Peak<T>& from, Index k, T step) {
    T least = inf;
    for (const T move : {step, -step}) {
      if (from.x[k] == (move > 0 ? reach_.upper[k] : reach_.lower[k])) continue;
      Vector<T> x = from.x;
      x[k] += move;
      least = std::min(least, from.value - at(x).value);
    }
    return least;
  }

  /// Beside a pole, each factor of 32 in distance loses about as much as the last. Beside a smooth
  /// peak or a kink it loses far more, and beyond a jump nothing.
  bool is_pole(Peak<T> peak, Index k) {
    const bool escaped = std::abs(peak.x[k]) > far / 2;
    if (escaped) peak.x[k] = std::copysign(far, peak.x[k]);  // Only the way back is then open.
    const T size = std::abs(peak.x[k]);
    const T unit = size < 1 / far / far ? std::max(size, resolution(0)) : resolution(size);
    const T first = drop(peak, k, escaped ? size - size / 32 : 32 * unit);
    const T second = drop(peak, k, escaped ? size - size / 1024 : 1024 * unit);
    return second - first > T(0.01) && second < 4 * first;
  }

  bool same_hill(const Peak<T>& sample, const Peak<T>& peak) {
    for (const T share : {T(0.5), T(0.15), T(0.85)}) {
      if (at(sample.x + share * (peak.x - sample.x)).value < sample.value) return false;
    }
    return sample.value <= peak.value;
  }

  T uniform() { return static_cast<T>(std::ldexp(static_cast<double>(random_() >> 11), -53)); }

  Vector<T> near(Vector<T> x, const Vector<T>& scale) {
    const T spread = std::pow(T(10), 3 * uniform());
    for (Index k = 0; k < x.size(); ++k) x[k] += spread * scale[k] * (2 * uniform() - 1);
    return x;
  }

  /// Uniform between finite bounds, and otherwise heavy-tailed about x.
  Vector<T> anywhere(Vector<T> x) {
    for (Index k = 0; k < x.size(); ++k) {
      const T length = box_.upper[k] - box_.lower[k], u = uniform();
      x[k] = length < inf ? box_.lower[k] + u * length
                          : x[k] + (1 + std::abs(x[k])) * std::tan(T(3.1) * (u - T(0.5)));
    }
    return x;
  }

  /// Each round starts again from the axes, which keeps the directions independent and lets the
  /// point slide along the faces of the box.
  Peak<T> climb(Peak<T> peak) {
    const Index size = peak.x.size();
    std::vector<Vector<T>> axes;
    for (Index k = 0; k < size; ++k) {
      axes.emplace_back(Vector<T>::Unit(size, k) * (1 + std::abs(peak.x[k])) / 8);
    }
    const auto gained = [&](const Peak<T>& from) {
      return peak.value > from.value + noise(peak.value);
    };
    for (bool polishing = false; peak.value > -inf && !finished(peak);) {
      const Peak<T> before = peak;
      std::vector<Vector<T>> conjugate;
      for (Index sweep = 0; sweep < size && !finished(peak); ++sweep) {
        const Peak<T> from = peak;
        for (Vector<T>& direction : axes) follow(peak, direction);
        for (Vector<T>& direction : conjugate) follow(peak, direction);
        if (!gained(from) || size == 1) break;
        follow(peak, conjugate.emplace_back(peak.x - from.x));
      }
      if (gained(before)) {
        if (Vector<T> overall = peak.x - before.x; size > 1) follow(peak, overall);
        continue;
      }
      if (std::exchange(polishing, true)) break;
      // Brent's method resolves half the digits of its bracket, and a kink needs them all.
      for (Vector<T>& direction : axes) direction *= std::cbrt(epsilon<T>());
    }
    return peak;
  }

  /// The greatest t for which x + t direction, held inside the box, still moves.
  [[nodiscard]] T room(const Vector<T>& x, const Vector<T>& direction) const {
    T most = 0;
    for (Index k = 0; k < x.size(); ++k) {
      if (direction[k] == 0) continue;
      most = std::max(most,
                      ((direction[k] > 0 ? reach_.upper : reach_.lower)[k] - x[k]) / direction[k]);
    }
    return most;
  }

  /// Moves `peak` to the best point near it on a line, and rescales `direction` for the next time.
  void follow(Peak<T>& peak, Vector<T>& direction) {
    if (finished(peak)) return;
    const Peak<T> origin = peak;
    const Interval<T> span{-room(origin.x, -direction), room(origin.x, direction)};
    T best = 0;
    const auto value = [&](T t) {
      const Peak<T> point = at(origin.x + t * direction);
      if (point.value > peak.value) {
        peak = point;
        best = t;
      }
      return point.value;
    };
    const auto improved = [&](T over) { return peak.value > over + noise(over); };
    const auto worst_drop = [&](T t) { return origin.value - std::min(value(t), value(-t)); };
    const auto moves = [&](T t) { return origin.x + t * direction != origin.x; };

    // Find a step that gains, or that loses neither too much to interpolate nor too little to see.
    T step = 1, loss = worst_drop(step);
    const T visible = std::sqrt(epsilon<T>()) * (1 + std::abs(origin.value));
    while (!improved(origin.value) && loss < visible && step < std::max(span.upper, -span.lower) &&
           step < 1 / epsilon<T>()) {
      loss = worst_drop(step *= 16);
    }
    while (!improved(origin.value) && loss > 1 + 256 * visible && moves(step / 16)) {
      loss = worst_drop(step /= 16);
    }
    Interval<T> bracket{-step, step};
    if (improved(origin.value)) {
      T behind = 0, ahead = best, here = 0, level = 0;
      do {
        behind = std::exchange(here, ahead);
        level = peak.value;
        value(ahead = 3 * here);
      } while (improved(level) && !finished(peak));
      bracket = spanning(behind, ahead);
    }

    const T lower = span.clamp(bracket.lower), length = span.clamp(bracket.upper) - lower;
    if (length > 0 && !finished(peak)) {
      const T inside = (best - lower) / length;
      // Where the function is 0, a slope leads Brent's method back towards the best point.
      const auto cost = [&](T share) {
        const T fall = origin.value - value(lower + share * length);
        return fall < far ? std::max(fall, -far) : far * (1 + std::abs(share - inside));
      };
      std::uintmax_t iterations = 100;
      boost::math::tools::brent_find_minima(cost, T(0), T(1), std::numeric_limits<T>::digits,
                                            iterations);
    }
    // A direction along which nothing changes keeps its length, or it would overflow.
    if (const T next = std::max(std::abs(best), step / 16);
        moves(next) && (loss > 0 || best != 0)) {
      direction *= next;
    }
  }

  Objective objective_;
  Box<T> box_;
  Box<T> reach_;  ///< the box, with `far` for infinity
  SearchOptions options_;
  std::mt19937_64 random_;
  Index evaluations_ = 0;
};

}  // namespace detail
}  // namespace possibility
