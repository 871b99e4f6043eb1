#pragma once

// Valid contours for binomial and Poisson counts. Needs Boost.Math (possibility::special).

#include <possibility/bayes.hpp>
#include <possibility/contour/special.hpp>

#include <utility>

namespace possibility {
namespace detail {

/// (a log a - b log b) / (a - b), for distinct a, b >= 0, without its cancellation.
inline double entropy_slope(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  const double rise = (high - low) / low;
  return std::log(high) + (low == 0 ? 0 : std::log1p(rise) / rise);
}

// A count distribution is written in its natural parameter. `tie(j, k)` is the value of that at
// which the counts j and k have the same relative likelihood.

struct BinomialCounts {
  using Size = Index;
  static constexpr const char* name = "BinomialContour";
  double size;

  BinomialCounts(Index successes, Index trials) : size(from_count<double>(trials)) {
    if (successes > trials) {
      bad_value(name, "there are ", successes, " successes; expected at most the ", trials,
                " trials");
    }
  }

  static Interval<double> domain() { return {0, 1}; }
  [[nodiscard]] double greatest_count() const { return size; }
  static double natural(double p) { return std::log(p) - std::log1p(-p); }
  [[nodiscard]] double tie(double j, double k) const {
    return entropy_slope(j, k) - entropy_slope(size - j, size - k);
  }
  [[nodiscard]] double log_at_least(double k, double log_odds) const {
    return log_beta_below(k, size - k + 1, log_odds);
  }
  [[nodiscard]] double log_at_most(double k, double log_odds) const {
    return log_at_least(size - k, -log_odds);
  }
};

struct PoissonCounts {
  using Size = double;
  static constexpr const char* name = "PoissonContour";
  double size;

  PoissonCounts(Index count, double exposure) : size(exposure) {
    (count > 0 ? check_positive<double> : check_nonnegative<double>)(name, "exposure", exposure);
  }

  static Interval<double> domain() { return {.lower = 0}; }
  /// As good as no limit, and still finite after the sums that are taken of it.
  static double greatest_count() { return 1e300; }
  [[nodiscard]] double natural(double rate) const { return std::log(rate) + std::log(size); }
  static double tie(double j, double k) { return entropy_slope(j, k) - 1; }
  static double log_at_least(double k, double log_mean) {
    return log_gamma_below(k, std::exp(log_mean));
  }
  static double log_at_most(double k, double log_mean) {
    return log_gamma_above(k + 1, std::exp(log_mean));
  }
};

}  // namespace detail

/// The least unimodal function above p(x) = P_x{R(K, x) <= R(count, x)}, where R is the relative
/// likelihood and K a new count. It has jumps, and at each it takes the higher value.
///
/// The event is two tails: the counts from the observed one on, away from x, and those from some
/// *rival* on, at the other side. Going out from the mode, p drops whenever the rival moves on by
/// one. Between drops it is 1 less the probability of a fixed interval, so it has no peak there,
/// and the heights before the drops decrease. The envelope is thus the greater of p here and p
/// just before the next drop. It costs four tail areas and a bisection, at any count.
template <class Counts>
class CountContour {
 public:
  using Scalar = double;
  using Point = double;

  /// `size` is the number of trials, or the exposure. A size of 0 gives total ignorance.
  CountContour(Index count, typename Counts::Size size)
      : count_(detail::from_count<double>(count)), counts_(count, size) {
    detail::check_nonnegative(Counts::name, "the count", count_);
    detail::check_finite(Counts::name, "the estimate", mode());
  }

  [[nodiscard]] bool is_ignorant() const { return counts_.size == 0; }
  static bool is_unimodal() { return true; }
  static Interval<double> domain() { return Counts::domain(); }
  [[nodiscard]] double mode() const {
    return is_ignorant() ? domain().centre() : count_ / counts_.size;
  }

  [[nodiscard]] double operator()(double x) const { return std::exp(log(x)); }

  [[nodiscard]] double log(double x) const {
    detail::check_point(Counts::name, "x", x, domain());
    if (is_ignorant() || x == mode()) return 0;
    const double side = x < mode() ? -1 : 1, here = counts_.natural(x);
    const std::optional<double> rival = nearest_rival(side, here);
    if (!rival) return log_tail(count_, -side, here);
    if (*rival == count_ + side) return 0;
    const auto log_tails = [&](double at) {
      return detail::log_probability_sum(log_tail(count_, -side, at), log_tail(*rival, side, at));
    };
    return std::max(log_tails(here), log_tails(drop(*rival, side)));
  }

 private:
  /// Of the counts from k on, upwards if `side` is 1 and downwards if it is -1.
  [[nodiscard]] double log_tail(double k, double side, double natural) const {
    return side > 0 ? counts_.log_at_least(k, natural) : counts_.log_at_most(k, natural);
  }

  /// The last natural parameter at which `rival` is in the event. It is put beyond the reach of
  /// rounding, so that an exact tie counts, as that of 2 and 8 heads in 10 does for a fair coin.
  [[nodiscard]] double drop(double rival, double side) const {
    constexpr double rounding = 1e-13;
    return counts_.tie(rival, count_) + side * rounding;
  }

  /// The nearest count on that side of the observed one that fits `natural` no better, if any does.
  [[nodiscard]] std::optional<double> nearest_rival(double side, double natural) const {
    const double room = side < 0 ? count_ : counts_.greatest_count() - count_;
    const auto is_rival = [&](double distance) {
      return side * natural <= side * drop(count_ + side * distance, side);
    };
    if (!is_rival(room)) return std::nullopt;
    double near = 0, far = 1;
    while (!is_rival(far)) near = std::exchange(far, std::min(2 * far, room));
    while (true) {
      const double middle = std::floor(near + (far - near) / 2);
      if (middle == near || middle == far) return count_ + side * far;
      (is_rival(middle) ? far : near) = middle;
    }
  }

  double count_;
  Counts counts_;
};

/// Of a probability: `BinomialContour(successes, trials)`.
using BinomialContour = CountContour<detail::BinomialCounts>;
/// Of a rate: `PoissonContour(count, exposure)`.
using PoissonContour = CountContour<detail::PoissonCounts>;

/// Of the probability of success. As for `update`, `trials` is one observation or a container.
template <class Data>
BinomialContour valid_contour(const Bernoulli& model, const Data& trials) {
  const Beta<double> f = update(Beta<double>::ignorance(), model, trials).function;
  return {static_cast<Index>(f.successes()), static_cast<Index>(f.successes() + f.failures())};
}

/// Of the rate.
template <class Data>
PoissonContour valid_contour(const Poisson& model, const Data& counts) {
  const Gamma<double> f = update(Gamma<double>::ignorance(), model, counts).function;
  return {static_cast<Index>(std::llround(f.shape())), f.rate()};
}

}  // namespace possibility
