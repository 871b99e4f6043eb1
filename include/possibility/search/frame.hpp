#pragma once

// Measures the shape of a function around a point. Every step is fitted to a change in the value,
// so the variables need no units and no bounds.

#include <possibility/search/evaluator.hpp>

#include <Eigen/Cholesky>

namespace possibility::detail {

/// The function at x + step and x - step.
template <std::floating_point T>
struct Section {
  Vector<T> step;
  T bend;                 ///< 2 f(x) - f(x + step) - f(x - step), which is positive at a peak
  T rise;                 ///< f(x + step) - f(x - step)
  bool at_cliff = false;  ///< the bend jumps at about this step
  bool quadratic = false;
};

/// Takes sections through one point, and remembers the highest value that it comes across.
template <std::floating_point T>
class Sections {
 public:
  Sections(Evaluator<T>& f, const Peak<T>& centre)
      : f_(f), centre_{centre.x, centre.value}, highest_(centre_) {}

  [[nodiscard]] const Peak<T>& highest() const { return highest_; }

  Section<T> at(Vector<T> step) {
    const Peak<T> ahead = f_.at(centre_.x + step), behind = f_.at(centre_.x - step);
    keep_higher(highest_, ahead);
    keep_higher(highest_, behind);
    const T bend = (centre_.value - ahead.value) + (centre_.value - behind.value);
    if (!std::isfinite(bend)) return {std::move(step), Evaluator<T>::inf, 0};
    return {std::move(step), bend, ahead.value - behind.value};
  }

  /// Rescales `step`, by at most `growth` upwards, until the bend is about `target` in size.
  Section<T> fitted(const Vector<T>& step, T target, T growth) {
    constexpr T stride = 256;
    constexpr int most_halvings = std::numeric_limits<T>::digits * 3 / 4;
    const T least = least_step(centre_.x, step), shortest = std::max(least, 1 / Evaluator<T>::far);
    if (!(least < Evaluator<T>::far)) return {step, 0, 0, true};
    // Whatever the step that was given, one that changes x in its fourth digit may be tried.
    growth = std::max(growth, least * std::pow(epsilon<T>(), T(-0.75)));
    T factor = std::max(T(1), least), too_short = 0, too_long = Evaluator<T>::inf;
    for (int halvings = 0;;) {
      Section<T> section = at(step * factor);
      const T bend = std::abs(section.bend);
      // A longer step is of no use once the slope alone changes the value by its own size.
      const bool steep = std::abs(section.rise) > target / std::sqrt(epsilon<T>());
      if (bend <= target * slack && (bend >= target / slack || steep)) return section;
      (bend < target ? too_short : too_long) = factor;
      if (too_short >= growth) return section;
      if (too_long <= shortest || halvings == most_halvings) {
        section.at_cliff = true;
        return section;
      }
      if (too_short > 0 && too_long < Evaluator<T>::inf) {
        factor = std::sqrt(too_short) * std::sqrt(too_long);
        ++halvings;
      } else {
        const T correction = std::clamp(std::sqrt(target / bend), 1 / stride, stride);
        factor = std::max(std::min(factor * correction, growth), shortest);
      }
    }
  }

  /// Says whether a fitted section is smooth, and notes whether it is a parabola's. A quarter of a
  /// step has a sixteenth of the bend on a parabola, and a quarter of it across a kink.
  bool classify(Section<T>& section, T target, T tolerance) {
    if (section.at_cliff) return false;
    const T quarter = at(section.step / 4).bend;
    section.quadratic =
        section.bend > target / flat && std::abs(16 * quarter - section.bend) < section.bend / 16;
    return std::abs(quarter) <= std::abs(section.bend) / 12 + tolerance;
  }

  /// The factor by which a fitted bend may miss its target.
  static constexpr T slack = 16;
  /// A bend that stays below its target by this factor counts as none.
  static constexpr T flat = 256;

 private:
  Evaluator<T>& f_;
  Peak<T> centre_;
  Peak<T> highest_;
};

template <std::floating_point T>
Matrix<T> usual_axes(const Evaluator<T>& f, const Vector<T>& x) {
  Matrix<T> axes = Matrix<T>::Zero(x.size(), x.size());
  for (Index k = 0; k < x.size(); ++k) axes(k, k) = f.is_fixed(k) ? 1 : f.usual_length(x, k);
  return axes;
}

/// `directions`, each rescaled to about the distance over which the value falls by its scale. One
/// along which it never does keeps its length.
template <std::floating_point T>
Matrix<T> widths_along(Evaluator<T>& f, const Peak<T>& peak, Matrix<T> directions) {
  if (!std::isfinite(peak.value)) return directions;
  const T target = std::max(f.scale(peak), 16 * f.visible(peak)), growth = 1 / epsilon<T>();
  Sections<T> sections(f, peak);
  for (Index j = 0; j < directions.cols(); ++j) {
    const Section<T> section = sections.fitted(directions.col(j), target, growth);
    const T bend = std::abs(section.bend);
    if (section.at_cliff) {
      // From the very edge, the width is that of the open side, which only a draw can find.
      if (section.step.norm() > std::sqrt(epsilon<T>()) * directions.col(j).norm()) {
        directions.col(j) = section.step;
      }
    } else if (bend >= target / sections.slack) {
      directions.col(j) = section.step * std::sqrt(target / bend);
    }
  }
  return directions;
}

/// The same along the axes.
template <std::floating_point T>
Vector<T> widths_at(Evaluator<T>& f, const Peak<T>& peak) {
  const Vector<T> lengths = f.box().upper - f.box().lower;
  return widths_along(f, peak, usual_axes(f, peak.x)).diagonal().cwiseMin(lengths);
}

/// Rotates the columns from `first` on, which leaves B B^T as it is, so that only the first of them
/// moves coordinate k. That column is then the direction in which the peak shifts with k.
template <std::floating_point T>
void isolate(Matrix<T>& frame, Index first, Index k) {
  auto columns = frame.rightCols(frame.cols() - first);
  Vector<T> mirror = columns.row(k).transpose();
  const T length = mirror.stableNorm();
  if (length == 0) return;
  mirror /= length;
  mirror[0] += std::copysign(T(1), mirror[0]);
  const Vector<T> images = columns.lazyProduct(mirror) / std::abs(mirror[0]);
  columns -= images.lazyProduct(mirror.transpose());
  columns.row(k).tail(columns.cols() - 1).setZero();
}

/// Gives the coordinates that are on a bound the first columns of the frame, and counts them. The
/// other columns span the face of the box that the point is on.
template <std::floating_point T>
Index align_with_face(const Evaluator<T>& f, Peak<T>& peak) {
  Index held = 0;
  for (Index k = 0; k < f.size(); ++k) {
    if (f.on_bound(peak.x, k)) isolate(peak.frame, held++, k);
  }
  return held;
}

/// Sets the frame from the objective's own Hessian, and says whether that showed a hill. A little
/// curvature is added, so that a flat direction gets a long column and not an infinite one.
template <std::floating_point T>
bool frame_from_hessian(const Evaluator<T>& f, Peak<T>& peak) {
  if (!f.objective().hessian) return false;
  Matrix<T> curvature = -f.objective().hessian(peak.x);
  const T ridge = std::pow(epsilon<T>(), T(2) / 3);
  for (Index k = 0; k < f.size(); ++k) {
    const T longest = (1 + std::abs(peak.x[k])) / epsilon<T>();
    curvature(k, k) += ridge * curvature(k, k) + 1 / (longest * longest);
  }
  const Eigen::LLT<Eigen::Ref<Matrix<T>>> root(curvature);
  if (root.info() != Eigen::Success || !curvature.allFinite()) return false;
  peak.frame.setIdentity(f.size(), f.size());
  root.matrixU().solveInPlace(peak.frame);
  return true;
}

/// How much of the frame to measure.
enum class Survey {
  first,     ///< the length of each axis, which may be wrong by any factor
  lengths,   ///< the length of each column, which is enough for a frame that was right nearby
  conjugate  ///< their directions too, at n^2 evaluations. This shows saddles and narrow valleys
};

/// Whether the function is smooth where the point leaves the bounds that it is on: the falls along
/// the axes must add up to the fall along their sum. If not, a ridge may lead inwards.
template <std::floating_point T>
bool is_smooth_at_bounds(Evaluator<T>& f, const Peak<T>& peak, Sections<T>& sections) {
  Vector<T> inwards = Vector<T>::Zero(f.size());
  T total = 0, least = f.visible(peak);
  Index held = 0;
  for (Index k = 0; k < f.size(); ++k) {
    if (!f.on_bound(peak.x, k) || f.is_fixed(k)) continue;
    const T length = f.usual_length(peak.x, k) * (peak.x[k] == f.reach().lower[k] ? 1 : -1);
    const Section<T> section =
        sections.fitted(Vector<T>::Unit(f.size(), k) * length * std::sqrt(epsilon<T>()),
                        f.visible(peak), 1 / (4 * std::sqrt(epsilon<T>())));
    if (section.at_cliff) return false;
    inwards += section.step;
    total += section.bend;
    if (section.bend > f.tolerance(peak)) least = std::min(least, section.bend);
    ++held;
  }
  return held < 2 || total - sections.at(inwards).bend < least / 4 + f.tolerance(peak);
}

/// Gram and Schmidt's process, with the curvature as the inner product: the step of `section`, less
/// its parts along the `earlier` ones. Where the two are not those of a hill, both diagonals are
/// tried, as one leads up from a saddle.
template <std::floating_point T>
Vector<T> conjugate_step(Sections<T>& sections, const Section<T>& section,
                         const std::vector<Section<T>>& earlier) {
  Vector<T> step = section.step;
  for (const Section<T>& other : earlier) {
    const T cross = (sections.at(section.step + other.step).bend - section.bend - other.bend) / 2;
    if (other.quadratic && cross * cross < 2 * section.bend * other.bend) {
      step -= cross / other.bend * other.step;
    } else {
      sections.at(section.step - other.step);
    }
  }
  return step;
}

/// What a survey has found.
enum class Shape {
  rough,     ///< a kink or a cliff
  smooth,    ///< neither of those, but some direction is flat or is not a parabola's
  quadratic  ///< a parabola along every column
};

/// Measures the frame by second differences, and moves to any higher point that this turns up.
template <std::floating_point T>
Shape survey(Evaluator<T>& f, Peak<T>& peak, Survey extent) {
  const T target = f.visible(peak), tolerance = f.tolerance(peak),
          least = target / Sections<T>::flat;
  // Later surveys lengthen a column less, or its own rounding would pass for a kink.
  const T growth = extent == Survey::first ? 1 / epsilon<T>() : std::pow(epsilon<T>(), T(-0.375));
  Sections<T> sections(f, peak);
  bool smooth = is_smooth_at_bounds(f, peak, sections), quadratic = true;
  const bool exact = frame_from_hessian(f, peak);
  std::vector<Section<T>> earlier;
  for (Index j = exact ? f.size() : align_with_face(f, peak); j < f.size() && !f.exhausted(); ++j) {
    Section<T> section = sections.fitted(peak.frame.col(j) * std::sqrt(target), target, growth);
    if (!earlier.empty() && !section.at_cliff) {
      const Vector<T> step = conjugate_step(sections, section, earlier);
      if (section.bend > least) peak.frame.col(j) = step / std::sqrt(section.bend);
      section = sections.fitted(step, target, growth);
    }
    if (extent != Survey::first) smooth = sections.classify(section, target, tolerance) && smooth;
    quadratic = quadratic && section.quadratic;
    if (section.at_cliff) continue;
    if (extent == Survey::conjugate) earlier.push_back(section);
    const T change = std::abs(std::abs(section.bend) > least ? section.bend : section.rise);
    if (change > least) peak.frame.col(j) = section.step / std::sqrt(change);
  }
  if (sections.highest().value > peak.value + tolerance) keep_higher(peak, sections.highest());
  return !smooth ? Shape::rough : quadratic ? Shape::quadratic : Shape::smooth;
}

}  // namespace possibility::detail
