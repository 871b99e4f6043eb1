#pragma once

// The search for other hills: seeded random points, of which the best that do not lead to a known
// peak are climbed.

#include <possibility/search/climb.hpp>

#include <array>
#include <numbers>

namespace possibility::detail {

/// Where to look, beyond the peaks that the starts lead to.
template <std::floating_point T>
struct Exploration {
  /// The size of the region of interest around the first start, such as a prior's widths. If it is
  /// empty, the size of the start itself is used.
  Vector<T> widths{};
  /// Whether to look a hundred times as hard, at all distances, while no point is possible.
  bool persistent = false;
  Survey extent = Survey::conjugate;
  /// Optional: moves a random point to one that is more worth trying.
  std::function<Vector<T>(const Vector<T>&)> improve{};
};

template <std::floating_point T>
void sort_by_value(std::vector<Peak<T>>& peaks) {
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](const Peak<T>& a, const Peak<T>& b) { return a.value > b.value; });
}

/// Points around the peak, from a third of its width to a thousand widths; points all over the
/// region of interest; and the corners of a small box, where a convex function has its peaks.
template <std::floating_point T>
std::vector<Peak<T>> sample(Evaluator<T>& f, const Peak<T>& peak, const Vector<T>& origin,
                            const Exploration<T>& exploration) {
  const Index size = f.size(), count = size == 0 ? 0 : f.options().samples;
  const Box<T>& box = f.box();
  const Vector<T> lengths = box.upper - box.lower;
  const Vector<T> widths =
      exploration.widths.size() > 0 ? exploration.widths : usual_axes(f, origin).diagonal().eval();
  std::vector<Peak<T>> samples;
  if (count == 0) return samples;
  bool possible = peak.value > -f.inf;
  const auto add = [&](const Vector<T>& x) {
    if (f.exhausted()) return;
    samples.push_back(exploration.improve ? f.at(exploration.improve(f.inside(x))) : f.at(x));
    possible = possible || samples.back().value > -f.inf;
  };
  // Opposite directions in turn, at evenly spread distances, leave no wide gap in one dimension.
  const auto add_pair = [&](const Vector<T>& centre, const Matrix<T>& axes, T distance) {
    const Vector<T> step = axes.lazyProduct(f.normal(size).normalized().eval()) * distance;
    add(centre + step);
    add(centre - step);
  };
  const auto share = [&](Index i, Index of) {
    return (static_cast<T>(i) + f.uniform()) / static_cast<T>(of);
  };

  const Index pairs = (count + 3) / 4, scattered = count / 2;
  const Matrix<T> axes = widths_along(f, peak, peak.frame);
  for (Index i = 0; i < pairs; ++i) {
    add_pair(peak.x, axes, std::pow(T(10), T(3.5) * share(i, pairs) - T(0.5)));
  }
  for (Index i = 0; i < scattered; ++i) {
    add(Vector<T>::NullaryExpr(size, [&](Index k) {
      const T u = k == 0 ? share(i, scattered) : f.uniform();
      return lengths[k] < f.inf ? box.lower[k] + u * lengths[k]
                                : origin[k] + 2 * widths[k] * std::tan(T(3.1) * (u - T(0.5)));
    }));
  }
  if (lengths.allFinite() &&
      std::ldexp(0.5, static_cast<int>(size)) <= static_cast<double>(count)) {
    for (Index corner = 0; corner < Index{1} << size; ++corner) {
      add(Vector<T>::NullaryExpr(
          size, [&](Index k) { return (corner >> k & 1) != 0 ? box.upper[k] : box.lower[k]; }));
    }
  }
  if (exploration.persistent && !possible) {
    const Matrix<T> region = widths.asDiagonal();
    // Multiples of the golden ratio fill the 18 decades evenly, however early the loop ends.
    for (Index i = 0; i < 50 * count && !possible && !f.exhausted(); ++i) {
      samples.clear();
      const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
      add_pair(origin, region, static_cast<T>(std::pow(10.0, 18 * place - 6)));
    }
  }
  return samples;
}

/// Whether the straight way from `point` to the higher `peak` seems to stay above `point`.
template <std::floating_point T>
bool leads_to(Evaluator<T>& f, const Peak<T>& point, const Peak<T>& peak) {
  const T floor = point.value - f.visible(point);
  if (peak.value < floor) return false;
  constexpr std::array shares{T(0.5), T(0.15), T(0.85)};
  return std::all_of(shares.begin(), shares.end(), [&](T share) {
    return f.at(point.x + share * (peak.x - point.x)).value >= floor;
  });
}

/// The distinct peaks that the starts and the samples lead to, highest first. There is at least one
/// start, and the first peak is there even if it is impossible.
template <std::floating_point T>
std::vector<Peak<T>> find_peaks(Evaluator<T>& f, const std::vector<Peak<T>>& starts,
                                const Exploration<T>& exploration = {}) {
  std::vector<Peak<T>> found, peaks;
  found.reserve(starts.size());
  for (const Peak<T>& start : starts) found.push_back(climb(f, start, exploration.extent));
  sort_by_value(found);
  const auto is_known = [&](const Peak<T>& point, const std::vector<Peak<T>>& known) {
    return std::any_of(known.begin(), known.end(),
                       [&](const Peak<T>& peak) { return leads_to(f, point, peak); });
  };
  const Peak<T> first = found.front();
  if (first.status != SearchStatus::unbounded && !(f.objective().concave && first.value > -f.inf)) {
    std::vector<Peak<T>> samples = sample(f, first, f.inside(starts.front().x), exploration);
    sort_by_value(samples);
    Index restarts = 0;
    for (const Peak<T>& point : samples) {
      if (restarts == f.options().restarts || point.value == -f.inf || f.exhausted()) break;
      if (point.value < f.inf && is_known(point, found)) continue;
      found.push_back(climb(f, point, exploration.extent));
      if (found.back().status == SearchStatus::unbounded) return {found.back()};
      ++restarts;
    }
    sort_by_value(found);
  }
  for (Peak<T>& peak : found) {
    if (peak.status == SearchStatus::unbounded) return {peak};
    if (peaks.empty() || (peak.value > -f.inf && !is_known(peak, peaks))) peaks.push_back(peak);
  }
  if (f.exhausted()) peaks.front().status = SearchStatus::out_of_budget;
  return peaks;
}

/// For results that carry no status: a search that was cut short must not pass for an answer.
[[noreturn, gnu::cold]] inline void out_of_evaluations(const char* where,
                                                       const SearchOptions& options) {
  bad_value(where, "the search used up its ", options.max_evaluations,
            " evaluations; expected a larger SearchOptions::max_evaluations");
}

template <std::floating_point T>
void check_budget(const char* where, const Evaluator<T>& f) {
  if (f.exhausted()) out_of_evaluations(where, f.options());
}

}  // namespace possibility::detail
