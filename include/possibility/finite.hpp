#pragma once

#include <possibility/print.hpp>

namespace possibility {

/// A degree of possibility for each of the outcomes 0, 1, ..., size - 1.
/// Invariant: the degrees are from 0 to 1, and the largest is 1. Their logarithms are kept as
/// well, so an outcome that a long run of data makes unlikely never underflows to impossible.
template <Real T, int Size = Eigen::Dynamic>
class Finite {
 public:
  using Scalar = T;
  using Point = Index;
  using Degrees = Vector<T, Size>;
  static constexpr const char* family_name = "Finite";
  static constexpr std::array parameter_names{"degrees"};

  template <class Derived>
  explicit Finite(const Eigen::DenseBase<Derived>& degrees)
      : degrees_(nonnegative("degrees", degrees)), logs_(logs_of(degrees_)) {
    if (degrees_.maxCoeff() != T(1)) {
      detail::bad_value("Finite", "the largest degree is ", degrees_.maxCoeff(),
                        "; expected 1, which Finite::from_weights divides by");
    }
  }

  /// Weights >= 0, such as likelihoods, divided by the largest.
  template <class Derived>
  static Finite from_weights(const Eigen::DenseBase<Derived>& weights) {
    const Degrees checked = nonnegative("weights", weights);
    const T largest = checked.maxCoeff();
    detail::check_positive("Finite", "the largest weight", largest);
    return Finite(Degrees(checked / largest));
  }

  /// exp(logs), normalised. Throws, in the name of `where`, if all are 0 or any is unbounded.
  static Normalised<Finite> from_logs(Degrees logs, const char* where = "Finite") {
    check_outcomes(logs.size());
    for (Index k = 0; k < logs.size(); ++k) {
      if (!(logs[k] < detail::infinity<T>())) {
        detail::bad_value(where, "outcome ", k, " has a log of ", logs[k],
                          "; expected a number, and a likelihood that is not unbounded");
      }
    }
    const T largest = logs.maxCoeff();
    if (!detail::is_finite(largest)) detail::total_conflict(where);
    logs.array() -= largest;
    return {Finite(logs.unaryExpr([](const T& x) { return detail::exp_of(x); }), logs), largest};
  }

  static Finite ignorance(Index outcomes = Size) {
    check_outcomes(outcomes);
    return Finite(Degrees::Ones(outcomes));
  }

  [[nodiscard]] const Degrees& degrees() const { return degrees_; }
  [[nodiscard]] const Degrees& logs() const { return logs_; }
  [[nodiscard]] Index size() const { return degrees_.size(); }
  [[nodiscard]] auto parameters() const { return std::tuple(degrees_); }
  [[nodiscard]] bool is_ignorant() const { return logs_.minCoeff() == T(0); }
  [[nodiscard]] Outcomes domain() const { return {size()}; }

  /// The first outcome of degree 1.
  [[nodiscard]] Index mode() const {
    Index first = 0;
    logs_.maxCoeff(&first);
    return first;
  }

  [[nodiscard]] T operator()(Index outcome) const { return degrees_[checked(outcome)]; }
  [[nodiscard]] T log(Index outcome) const { return logs_[checked(outcome)]; }

  [[nodiscard]] Finite power(const T& weight) const {
    return weight == T(0) ? ignorance(size()) : from_logs(logs_ * weight).function;
  }

  template <int OtherSize>
  [[nodiscard]] Normalised<Finite> times(const Finite<T, OtherSize>& g) const {
    return from_logs(logs_ + matched("product", g), "product");
  }

  template <int OtherSize>
  [[nodiscard]] Supremum<T, Index> max_log_ratio(const Finite<T, OtherSize>& g) const {
    const Degrees other = matched("max_divergence", g);
    Index best = mode();
    for (Index k = 0; k < size(); ++k) {
      if (!detail::is_finite(logs_[k])) continue;
      if (!detail::is_finite(other[k])) return {};
      if (logs_[k] - other[k] > logs_[best] - other[best]) best = k;
    }
    return {logs_[best] - other[best], best};
  }

  /// The logs of g, which must have as many outcomes as this.
  template <int OtherSize>
  [[nodiscard]] Degrees matched(const char* where, const Finite<T, OtherSize>& g) const {
    detail::check_size(where, "the second function", g.size(), size());
    return g.logs();
  }

 private:
  Finite(Degrees degrees, Degrees logs) : degrees_(std::move(degrees)), logs_(std::move(logs)) {}

  static void check_outcomes(Index outcomes) {
    detail::check_dimension<Size>("Finite", "the number of outcomes", outcomes);
  }

  template <class Derived>
  static Degrees nonnegative(const char* name, const Eigen::DenseBase<Derived>& values) {
    check_outcomes(values.size());
    Degrees result = values;
    detail::check_each_nonnegative("Finite", name, result);
    return result;
  }

  static Degrees logs_of(const Degrees& degrees) {
    return degrees.unaryExpr([](const T& x) { return detail::log_of(x); });
  }

  [[nodiscard]] Index checked(Index outcome) const {
    detail::check_index("Finite", "the outcome", outcome, size());
    return outcome;
  }

  Degrees degrees_;
  Degrees logs_;
};

template <class Derived>
Finite(const Eigen::DenseBase<Derived>&)
    -> Finite<typename Derived::Scalar, Derived::SizeAtCompileTime>;

}  // namespace possibility
