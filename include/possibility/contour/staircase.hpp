#pragma once

// A unimodal envelope for a function of one number that is noisy and costly, as a simulated contour
// is. The likelihood is cheap and smooth, so it decides where the function is evaluated.

#include <possibility/conjugate.hpp>
#include <possibility/detail/function_ref.hpp>

#include <algorithm>
#include <vector>

namespace possibility {
namespace detail {

/// A point, and sqrt(-2 log R) there. For a normal likelihood that counts standard errors.
struct SurveyPoint {
  double x;
  double distance;
};

/// Walks from `mode` towards `end`, in strides over which the distance changes by at most
/// `resolution`, so that the walk slows down for a second peak of the likelihood. It never
/// evaluates `end` itself, where a likelihood is often undefined.
inline std::vector<SurveyPoint> survey(FunctionRef<double(double)> depth, double mode, double end,
                                       double resolution) {
  constexpr double greatest_distance = 16;  // a relative likelihood of 3e-56
  constexpr double horizon = 1e100;         // so that the model can square its parameter
  constexpr double first_stride = 1e-8, growth = 1.25;
  constexpr std::size_t most_points = 100'000;
  const double least_gap = is_finite(end) ? epsilon<double>() * std::abs(end - mode) : 0;

  std::vector<SurveyPoint> points{{mode, 0}};
  double stride = first_stride * (mode == 0 ? 1 : std::abs(mode));
  while (points.size() < most_points) {
    const SurveyPoint last = points.back();
    const double gap = std::abs(end - last.x);
    if (last.distance > greatest_distance || gap <= least_gap || stride > horizon) break;
    stride = std::min(stride, gap / 2);
    const double adjacent = std::nextafter(last.x, end);
    const double x = end > mode ? std::max(adjacent, last.x + stride)  //
                                : std::min(adjacent, last.x - stride);
    if (x == end) break;
    const double distance = std::sqrt(2 * depth(x));
    if (std::abs(distance - last.distance) > resolution && x != adjacent) {
      stride /= 2;
    } else {
      points.push_back({x, distance});
      stride = growth * std::abs(x - last.x);
    }
  }
  return points;
}

/// Keeps the points that fit better than all beyond them, and of those one to each `resolution`.
inline std::vector<SurveyPoint> thinned(const std::vector<SurveyPoint>& points, double resolution) {
  std::vector<SurveyPoint> records;
  for (auto point = points.rbegin(); point != points.rend(); ++point) {
    if (records.empty() || point->distance < records.back().distance) records.push_back(*point);
  }
  std::vector<SurveyPoint> kept;
  double next = resolution;
  for (auto point = records.rbegin(); point != records.rend(); ++point) {
    if (point->distance < next) continue;
    kept.push_back(*point);
    next = (std::floor(point->distance / resolution) + 1) * resolution;
  }
  return kept;
}

}  // namespace detail

/// A step function that rises to its mode and then falls. At a jump it takes the higher value.
class Staircase {
 public:
  using Scalar = double;
  using Point = double;

  /// The envelope of `f`, which has a `depth(x)`, -log R, and a `floor()` at which it levels off. f
  /// is evaluated at steps of `resolution` in sqrt(2 depth). Each stair has the greatest value that
  /// was found at its inner end or beyond.
  template <ScalarFunction F>
  static Staircase above(const F& f, double resolution) {
    detail::check_positive("Staircase", "resolution", resolution);
    const auto depth = [&](double x) { return f.depth(x); };
    const auto stairs_to = [&](double end) {
      // Surveying more finely than the stairs keeps these near their nominal places.
      const auto points = detail::survey(depth, f.mode(), end, resolution / 4);
      Stairs stairs;
      for (const detail::SurveyPoint& point : detail::thinned(points, resolution)) {
        stairs.push_back({point.x, f.log(point.x)});
        if (stairs.back().log_beyond <= std::log(f.floor())) break;
      }
      for (std::size_t i = stairs.size(); i-- > 1;) {
        stairs[i - 1].log_beyond = std::max(stairs[i - 1].log_beyond, stairs[i].log_beyond);
      }
      return stairs;
    };
    Staircase result(f.domain(), f.mode());
    result.below_ = stairs_to(f.domain().lower);
    result.above_ = stairs_to(f.domain().upper);
    return result;
  }

  static bool is_unimodal() { return true; }
  [[nodiscard]] Interval<double> domain() const { return domain_; }
  [[nodiscard]] double mode() const { return mode_; }

  [[nodiscard]] double operator()(double x) const { return std::exp(log(x)); }

  [[nodiscard]] double log(double x) const {
    detail::check_point("Staircase", "x", x, domain_);
    const bool rising = x < mode_;
    const Stairs& stairs = rising ? below_ : above_;
    const auto next = std::partition_point(stairs.begin(), stairs.end(), [&](const Stair& stair) {
      return rising ? x < stair.edge : x > stair.edge;
    });
    return next == stairs.begin() ? 0 : std::prev(next)->log_beyond;
  }

 private:
  struct Stair {
    double edge;
    double log_beyond;
  };
  using Stairs = std::vector<Stair>;  ///< going out from the mode

  Staircase(const Interval<double>& domain, double mode) : domain_(domain), mode_(mode) {}

  Interval<double> domain_;
  double mode_;
  Stairs below_;
  Stairs above_;
};

}  // namespace possibility
