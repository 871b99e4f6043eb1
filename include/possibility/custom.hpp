#pragma once

#include <possibility/print.hpp>
#include <possibility/term.hpp>

namespace possibility {

/// What the author of a function of one variable promises about it.
enum class Modality {
  any,
  unimodal  ///< it rises to its mode and then falls
};

/// Any possibility function on an `Interval`, `Box` or `Simplex`, outside which it is 0: a callable
/// log f, a member of any family, or the result of an operation that is in no family. If you do not
/// know a callable's mode, `normalise` in numerical.hpp searches for it. Copies are cheap.
///
/// Invariant: log f is 0 at the mode. Evaluation throws if it is NaN or is well above 0, which
/// shows that the mode was not the highest point.
template <class Domain>
class Custom {
 public:
  using Scalar = typename Domain::Scalar;
  using Point = typename Domain::Point;
  using LogFunction = std::function<Scalar(const Point&)>;

  Custom(const Domain& domain, LogFunction log_function, Point mode,
         Modality modality = Modality::any)
      : Custom(detail::Terms<Domain>{{domain, checked(std::move(log_function)), std::move(mode),
                                      Scalar(0), modality == Modality::unimodal}}) {
    domain.check("Custom");
    check_mode("Custom");
  }

  template <class F>
  requires(!std::derived_from<F, Custom> && detail::Continuous<F> &&
           std::same_as<detail::DomainOf<F>, Domain>) Custom(const F& f)
      : Custom(detail::terms_of(f)) {}

  /// For the operations. There is a term, and the highest has a log height of 0.
  explicit Custom(detail::Terms<Domain> terms)
      : terms_(detail::shared(std::move(terms))), domain_(terms_->front().domain) {
    for (std::size_t i = 1; i < terms_->size(); ++i) {
      domain_ = detail::joined(detail::Join::hull, std::move(domain_), (*terms_)[i].domain);
      if ((*terms_)[i].log_height > (*terms_)[highest_].log_height) highest_ = i;
    }
  }

  static Custom ignorance(const Domain& domain) {
    domain.check("Custom");
    return {domain, [](const Point&) { return Scalar(0); }, domain.centre(), Modality::unimodal};
  }

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const Point& mode() const { return (*terms_)[highest_].peak; }
  /// True if it is known to be.
  [[nodiscard]] bool is_unimodal() const { return terms_->size() == 1 && terms_->front().unimodal; }
  /// For the operations.
  [[nodiscard]] const detail::Terms<Domain>& terms() const { return *terms_; }

  [[nodiscard]] Scalar operator()(const Point& x) const { return detail::exp_of(log(x)); }

  [[nodiscard]] Scalar log(const Point& x) const {
    if (detail::has_nan(x)) detail::bad_value("Custom", "the point has a NaN; expected numbers");
    Scalar best = -detail::infinity<Scalar>();
    for (const auto& term : *terms_) {
      if (term.log_height > best) best = std::max<Scalar>(best, term.log_anywhere(x));
    }
    return at_most_zero(best);
  }

  [[nodiscard]] Custom power(const Scalar& weight) const {
    if (weight == Scalar(0)) return ignorance(domain_);
    detail::Terms<Domain> terms = *terms_;
    for (auto& term : terms) term = detail::rescaled(std::move(term), weight, Scalar(0));
    return Custom(std::move(terms));
  }

  /// Throws, in the name of `where`, unless log f is about 0 at the mode.
  void check_mode(const char* where) const {
    if (const Scalar peak = log(mode()); peak < Scalar(-slack)) {
      detail::bad_value(where, "log f is ", peak, " at the mode; expected 0");
    }
  }

 private:
  /// Room for a mode that is known to a few digits only.
  static constexpr double slack = 1e-3;

  static Scalar at_most_zero(const Scalar& value) {
    if (!(value <= Scalar(slack))) {
      detail::bad_value("Custom", "log f is ", value,
                        "; expected at most 0, its value at the mode");
    }
    return value < Scalar(0) ? value : Scalar(0);
  }

  static LogFunction checked(LogFunction log_function) {
    return [f = detail::shared(std::move(log_function))](const Point& x) {
      return at_most_zero((*f)(x));
    };
  }

  std::shared_ptr<const detail::Terms<Domain>> terms_;
  Domain domain_;
  std::size_t highest_ = 0;
};

template <class Domain, class LogFunction, class... Others>
Custom(Domain, LogFunction, Others...) -> Custom<Domain>;

template <detail::Continuous F>
Custom(F) -> Custom<detail::DomainOf<F>>;

}  // namespace possibility
