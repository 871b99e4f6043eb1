#pragma once

#include <possibility/custom.hpp>
#include <possibility/linear.hpp>
#include <possibility/search/climb.hpp>

namespace possibility {

/// The normal function with f's mode, and with its curvature there: a `Normal` for one variable,
/// and otherwise a `MultivariateNormal`. Its cuts are Wald's intervals. It knows nothing along a
/// direction in which f is flat. Throws if f has a kink at its mode, or that is on an edge.
template <detail::Continuous F, std::floating_point T = typename F::Scalar>
auto normal_approximation(const F& f) {
  using namespace detail;
  const Terms<DomainOf<F>> terms = terms_of(f);
  const auto highest =
      std::max_element(terms.begin(), terms.end(),
                       [](const auto& a, const auto& b) { return a.log_height < b.log_height; });
  const Source<DomainOf<F>> source = source_of(*highest);
  Evaluator<T> evaluator(source.objective, source.box, {});
  Peak<T> peak = climb(evaluator, source.peaks.front());
  if (survey(evaluator, peak, Survey::conjugate) == Shape::rough ||
      align_with_face(evaluator, peak) > 0) {
    bad_value("normal_approximation",
              "the mode is at a kink or on an edge; expected a smooth peak");
  }

  // Along the frame's columns the function is a product of normal ones, and the point is linear.
  const auto point = [&](const Vector<T>& step) -> Vector<T> {
    const typename F::Point x = source.point(evaluator.inside(peak.x + step));
    if constexpr (ScalarFunction<F>) {
      return Vector<T>::Constant(1, x);
    } else {
      return Chart<Box<T, F::Point::SizeAtCompileTime>>::coordinates(x);
    }
  };
  const Index size = source.box.size();
  const Vector<T> origin = Vector<T>::Zero(size), mode = point(origin);
  const T target = evaluator.visible(peak);
  Matrix<T> precision = Matrix<T>::Zero(size, size), slopes(mode.size(), size);
  Sections<T> sections(evaluator, peak);
  for (Index j = 0; j < size; ++j) {
    Section<T> section = sections.fitted(peak.frame.col(j) * std::sqrt(target), target, 4);
    sections.classify(section, target, evaluator.tolerance(peak));
    if (section.quadratic) precision(j, j) = section.bend;
    const bool plain = Chart<DomainOf<F>>::linear && !source.latent_point;
    slopes.col(j) =
        plain ? section.step : Vector<T>((point(section.step) - point(-section.step)) / 2);
  }
  const MultivariateNormal<T> along_frame(origin, precision);
  if constexpr (ScalarFunction<F>) {
    return marginal(image(along_frame, Linear<T>(slopes).with_offset(mode)), 0);
  } else {
    return image(along_frame, Linear<T, F::Point::SizeAtCompileTime>(slopes).with_offset(mode));
  }
}

}  // namespace possibility
