#pragma once

#include <possibility/cut.hpp>

namespace possibility::detail {

/// f in a form that can be cut many times without looking for its peaks again.
template <ScalarFunction F>
auto with_known_hills([[maybe_unused]] const char* where, const F& f) {
  if constexpr (AlwaysUnimodal<F>) {
    return f;
  } else {
    using Line = Interval<typename F::Scalar>;
    Terms<Line> hills;
    for_each_hill(where, f, [&](const Term<Line>& hill) { hills.push_back(hill); });
    return Custom<Line>(std::move(hills));
  }
}

}  // namespace possibility::detail
