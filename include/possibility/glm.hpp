#pragma once

// Logistic and Poisson regression, as losses for `update`. Each is the negative log-likelihood of
// the coefficients, constants included, and has the derivatives that make a search quick.

#include <possibility/confidence.hpp>
#include <possibility/numerical.hpp>

namespace possibility {
namespace detail {

template <std::floating_point T>
using Column = Eigen::Array<T, Eigen::Dynamic, 1>;

/// A loss that is a sum over rows of convex functions of the linear predictor, design x
/// coefficients. `Response` gives that sum, and each row's first and second derivatives.
template <std::floating_point T, class Response>
class GeneralisedLinear {
 public:
  GeneralisedLinear(Matrix<T> design, Response response)
      : design_(shared(std::move(design))), response_(shared(std::move(response))) {
    check_at_least(Response::name, "the number of columns", design_->cols(), 1);
    check_size(Response::name, "the response", response_->size(), design_->rows());
    if (!design_->allFinite()) check_each_finite(Response::name, "design", *design_);
  }

  /// The number of coefficients.
  [[nodiscard]] Index size() const { return design_->cols(); }
  static bool is_convex() { return true; }

  [[nodiscard]] T operator()(const Vector<T>& coefficients) const {
    return response_->loss(predictor(coefficients));
  }

  [[nodiscard]] Vector<T> gradient(const Vector<T>& coefficients) const {
    return design_->transpose() * response_->slopes(predictor(coefficients)).matrix();
  }

  [[nodiscard]] Matrix<T> hessian(const Vector<T>& coefficients) const {
    const Column<T> weights = response_->curvatures(predictor(coefficients)).sqrt();
    Matrix<T> lower = Matrix<T>::Zero(size(), size()), weighted;
    constexpr Index block = 256;  // rows at a time, which stay in the cache
    for (Index first = 0; first < weights.size(); first += block) {
      const Index rows = std::min(block, weights.size() - first);
      weighted = design_->middleRows(first, rows).array().colwise() * weights.segment(first, rows);
      lower.template selfadjointView<Eigen::Lower>().rankUpdate(weighted.transpose());
    }
    return lower.template selfadjointView<Eigen::Lower>();
  }

 private:
  [[nodiscard]] Column<T> predictor(const Vector<T>& coefficients) const {
    check_size(Response::name, "the vector of coefficients", coefficients.size(), size());
    return *design_ * coefficients;
  }

  std::shared_ptr<const Matrix<T>> design_;
  std::shared_ptr<const Response> response_;
};

/// The log of x!, for any x >= 0. `std::lgamma` writes to a global, and so is not for threads.
template <std::floating_point T>
T log_factorial(T x) {
  return x == 0 || x == 1 ? 0 : boost::math::lgamma(x + 1, OwnPrecision{});
}

template <std::floating_point T>
class BinomialResponse {
 public:
  static constexpr const char* name = "LogisticRegression";

  BinomialResponse(Column<T> successes, const Column<T>& trials)
      : successes_(std::move(successes)) {
    check_size(name, "trials", trials.size(), size());
    check_each_nonnegative(name, "successes", successes_);
    check_each_nonnegative(name, "trials", trials);
    failures_ = trials - successes_;
    for (Index i = 0; i < size(); ++i) {
      if (failures_[i] < 0) {
        bad_value(name, "successes[", i, "] is ", successes_[i], "; expected at most its ",
                  trials[i], " trials");
      }
      constant_ +=
          log_factorial(successes_[i]) + log_factorial(failures_[i]) - log_factorial(trials[i]);
    }
  }

  [[nodiscard]] Index size() const { return successes_.size(); }

  [[nodiscard]] T loss(const Column<T>& logits) const {
    return (failures_ * logits.max(T(0)) - successes_ * logits.min(T(0)) +
            (successes_ + failures_) * (1 + odds_against(logits)).log())
               .sum() +
           constant_;
  }

  /// Each probability is exact in its own tail, so separated data keep a slope.
  [[nodiscard]] Column<T> slopes(const Column<T>& logits) const {
    const Column<T> odds = odds_against(logits);
    return (logits > 0).select(failures_ - successes_ * odds, failures_ * odds - successes_) /
           (1 + odds);
  }

  [[nodiscard]] Column<T> curvatures(const Column<T>& logits) const {
    const Column<T> odds = odds_against(logits);
    return (successes_ + failures_) * odds / (1 + odds).square();
  }

 private:
  /// Of the less probable outcome. They stop short of the subnormal numbers, which are slow.
  static Column<T> odds_against(const Column<T>& logits) {
    return (-logits.abs()).max(std::log((std::numeric_limits<T>::min)()) / 2).exp();
  }

  Column<T> successes_;
  Column<T> failures_;
  T constant_ = 0;
};

template <std::floating_point T>
class PoissonResponse {
 public:
  static constexpr const char* name = "PoissonRegression";

  PoissonResponse(Column<T> counts, Column<T> exposures)
      : counts_(std::move(counts)), exposures_(std::move(exposures)) {
    check_size(name, "exposures", exposures_.size(), size());
    check_each_nonnegative(name, "counts", counts_);
    for (Index i = 0; i < size(); ++i) {
      check_positive(name, "an exposure", exposures_[i]);
      if (const T y = counts_[i]; y > 0) constant_ += log_factorial(y) + y * (1 - std::log(y));
    }
  }

  [[nodiscard]] Index size() const { return counts_.size(); }

  /// Half of the deviance, in which nothing cancels at large counts, and the constant.
  [[nodiscard]] T loss(const Column<T>& log_rates) const {
    const Column<T> means = curvatures(log_rates);
    T sum = 0;
    for (Index i = 0; i < size(); ++i)
      sum -= log_gamma_kernel(counts_[i], means[i], means[i] - counts_[i]);
    return sum + constant_;
  }

  [[nodiscard]] Column<T> slopes(const Column<T>& log_rates) const {
    return curvatures(log_rates) - counts_;
  }

  /// They are the expected counts.
  [[nodiscard]] Column<T> curvatures(const Column<T>& log_rates) const {
    return exposures_ * log_rates.exp();
  }

 private:
  Column<T> counts_;
  Column<T> exposures_;
  T constant_ = 0;
};

/// A user's row or column of any numbers.
template <std::floating_point T, class Derived>
Column<T> column_of(const Eigen::DenseBase<Derived>& values) {
  if (values.rows() != 1) check_shape("regression", "a column", values, values.rows(), 1);
  return values.derived().template cast<T>().reshaped();
}

}  // namespace detail

/// Row i has `successes[i]` in `trials[i]`, by default in one, with log odds of design.row(i) .
/// coefficients. For an intercept, give the design a column of ones. The data are copied.
template <std::floating_point T>
class LogisticRegression : public detail::GeneralisedLinear<T, detail::BinomialResponse<T>> {
 public:
  template <class Design, class Successes, class Trials>
  LogisticRegression(const Eigen::MatrixBase<Design>& design,
                     const Eigen::DenseBase<Successes>& successes,
                     const Eigen::DenseBase<Trials>& trials)
      : LogisticRegression::GeneralisedLinear(
            design, {detail::column_of<T>(successes), detail::column_of<T>(trials)}) {}

  template <class Design, class Successes>
  LogisticRegression(const Eigen::MatrixBase<Design>& design,
                     const Eigen::DenseBase<Successes>& successes)
      : LogisticRegression(design, successes, Vector<T>::Ones(successes.size())) {}
};

template <class Design, class... Others>
LogisticRegression(const Eigen::MatrixBase<Design>&, const Others&...)
    -> LogisticRegression<typename Design::Scalar>;

/// Row i has `counts[i]` events over `exposures[i]`, by default 1, at a log rate of design.row(i) .
/// coefficients.
template <std::floating_point T>
class PoissonRegression : public detail::GeneralisedLinear<T, detail::PoissonResponse<T>> {
 public:
  template <class Design, class Counts, class Exposures>
  PoissonRegression(const Eigen::MatrixBase<Design>& design, const Eigen::DenseBase<Counts>& counts,
                    const Eigen::DenseBase<Exposures>& exposures)
      : PoissonRegression::GeneralisedLinear(
            design, {detail::column_of<T>(counts), detail::column_of<T>(exposures)}) {}

  template <class Design, class Counts>
  PoissonRegression(const Eigen::MatrixBase<Design>& design, const Eigen::DenseBase<Counts>& counts)
      : PoissonRegression(design, counts, Vector<T>::Ones(counts.size())) {}
};

template <class Design, class... Others>
PoissonRegression(const Eigen::MatrixBase<Design>&, const Others&...)
    -> PoissonRegression<typename Design::Scalar>;

}  // namespace possibility
