#pragma once

#include <possibility/search/chart.hpp>
#include <possibility/search/multistart.hpp>

namespace possibility {

/// Searches for the supremum of `objective` over an `Interval`, `Box` or `Simplex`, first from
/// `starts` or, without any, from the domain's centre. NaN counts as minus infinity. The members
/// `gradient(x)` and `hessian(x)` are used if the objective has them.
template <class Domain, std::invocable<typename Domain::Point> Function,
          std::floating_point T = typename Domain::Scalar>
detail::EstimateOn<Domain> supremum(const Domain& domain, const Function& objective,
                                    const std::vector<typename Domain::Point>& starts = {},
                                    const SearchOptions& options = {}) {
  using Chart = detail::Chart<Domain>;
  domain.check("supremum");
  detail::Objective<T> in_coordinates = detail::objective_on<Domain>(&objective);
  in_coordinates.scale = 0;
  detail::Evaluator<T> f(in_coordinates, Chart::box(domain), options);
  const auto from =
      detail::starts_on("supremum", domain, starts.empty() ? std::vector{domain.centre()} : starts);
  const detail::Peak<T> peak = detail::find_peaks(f, from, {.persistent = true}).front();
  return {peak.value, Chart::point(peak.x), peak.status, f.evaluations()};
}

}  // namespace possibility
