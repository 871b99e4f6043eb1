#pragma once

#include <possibility/concepts.hpp>

#include <functional>

namespace possibility {

/// What the author of a function of one variable promises about it.
enum class Modality {
  any,
  unimodal  ///< it rises to its mode and then falls, with no jump inside its domain
};

/// A callable log f on an `Interval`, `Box` or `Simplex`, outside which f is 0. It is also what an
/// operation returns when its result is in no family. If you do not know the mode, `normalise` in
/// numerical.hpp searches for it.
///
/// Invariant: log f is 0 at the mode. Evaluation throws if it is NaN or is well above 0, which
/// shows that the mode was not the highest point.
template <class Domain>
class Custom {
 public:
  using Scalar = typename Domain::Scalar;
  using Point = typename Domain::Point;
  using LogFunction = std::function<Scalar(const Point&)>;

  Custom(Domain domain, LogFunction log_function, Point mode, Modality modality = Modality::any)
      : domain_(std::move(domain)),
        log_(std::move(log_function)),
        mode_(std::move(mode)),
        modality_(modality) {
    domain_.check("Custom");
    const Scalar peak = log(mode_);
    if (peak < Scalar(-slack)) {
      detail::bad_value("Custom", "log f is ", peak, " at the mode; expected 0");
    }
  }

  static Custom ignorance(const Domain& domain) {
    domain.check("Custom");
    return {domain, [](const Point&) { return Scalar(0); }, domain.centre(), Modality::unimodal};
  }

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const Point& mode() const { return mode_; }
  [[nodiscard]] bool is_unimodal() const { return modality_ == Modality::unimodal; }

  [[nodiscard]] Scalar operator()(const Point& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] Scalar log(const Point& x) const {
    if (!domain_.contains(x)) {
      if (detail::has_nan(x)) detail::bad_value("Custom", "the point has a NaN; expected numbers");
      return -detail::infinity<Scalar>();
    }
    const Scalar value = log_(x);
    if (!(value <= Scalar(slack))) {
      detail::bad_value("Custom", "log f is ", value,
                        "; expected at most 0, its value at the mode");
    }
    return value < Scalar(0) ? value : Scalar(0);
  }

 private:
  /// Room for a mode that is known to a few digits only.
  static constexpr double slack = 1e-3;

  Domain domain_;
  LogFunction log_;
  Point mode_;
  Modality modality_;
};

template <class Domain, class... Others>
Custom(Domain, Others...) -> Custom<Domain>;

namespace detail {

template <class F>
using DomainOf = std::remove_cvref_t<decltype(std::declval<const F&>().domain())>;

/// A function on a continuum, as opposed to finitely many outcomes.
template <class F>
concept Continuous = PossibilityFunction<F> && requires(const F& f) {
  f.domain().centre();
};

template <class F, class G>
concept ContinuousPair = Continuous<F> && Continuous<G> && std::same_as<DomainOf<F>, DomainOf<G>>;

template <class F>
Modality modality_of(const F& f) {
  return is_unimodal(f) ? Modality::unimodal : Modality::any;
}

}  // namespace detail
}  // namespace possibility
