#pragma once

#include <possibility/conjugate.hpp>
#include <possibility/print.hpp>

namespace possibility {

/// The Dirichlet possibility function on the simplex (Ni et al., Eq. 1):
///
///     log f(p) = sum_k alpha_k log(alpha_0 p_k / alpha_k),   alpha_0 = sum_k alpha_k,
///
/// with 0 log 0 = 0. The exponent is alpha, where the Dirichlet density has alpha - 1.
/// Invariant: at least one class, every alpha_k >= 0, and alpha_0 finite.
///
/// Functions of a point p throw `std::invalid_argument` if it has the wrong size and
/// `std::domain_error` if it is off the simplex.
template <Real T, int Size = Eigen::Dynamic>
class Dirichlet {
 public:
  using Scalar = T;
  using Point = Vector<T, Size>;
  static constexpr const char* family_name = "Dirichlet";
  static constexpr std::array parameter_names{"alpha"};

  template <class Derived>
  explicit Dirichlet(const Eigen::DenseBase<Derived>& alpha)
      : alpha_(validated(alpha)), total_(alpha_.sum()) {
    detail::check_nonnegative("Dirichlet", "the sum of alpha", total_);
  }

  /// Total ignorance: alpha = 0, so f = 1 everywhere.
  static Dirichlet ignorance(Index classes = Size) {
    check_classes(classes);
    return Dirichlet(Point::Zero(classes));
  }

  /// A Dirichlet density divided by its maximum: alpha = concentration - 1. Every concentration
  /// must be at least 1, as below that the density is unbounded.
  template <class Derived>
  static Dirichlet from_density(const Eigen::DenseBase<Derived>& concentration) {
    check_classes(concentration.size());
    Point alpha = concentration;
    for (Index k = 0; k < alpha.size(); ++k) {
      if (!(alpha[k] >= T(1))) {
        detail::bad_value("Dirichlet::from_density", "concentration[", k, "] is ", alpha[k],
                          "; expected at least 1, below which the density is unbounded");
      }
      alpha[k] -= T(1);
    }
    return Dirichlet(alpha);
  }

  /// The concentration of the Dirichlet density that is proportional to f: alpha + 1.
  [[nodiscard]] Point to_density() const { return alpha_.array() + T(1); }

  [[nodiscard]] const Point& alpha() const { return alpha_; }
  /// alpha_0, the total evidence.
  [[nodiscard]] const T& total() const { return total_; }
  [[nodiscard]] Index size() const { return alpha_.size(); }
  [[nodiscard]] auto parameters() const { return std::tuple(alpha_); }
  [[nodiscard]] bool is_ignorant() const { return total_ == T(0); }
  [[nodiscard]] Simplex<T, Size> domain() const { return {size()}; }

  /// alpha / alpha_0. Under ignorance every point is a mode, and this is the simplex's centre.
  [[nodiscard]] Point mode() const {
    if (is_ignorant()) return domain().centre();
    return alpha_ / total_;
  }

  template <class Derived>
  [[nodiscard]] T operator()(const Eigen::MatrixBase<Derived>& p) const {
    return detail::exp_of(log(p));
  }

  /// log f(p); minus infinity where a class with evidence has probability 0.
  template <class Derived>
  [[nodiscard]] T log(const Eigen::MatrixBase<Derived>& p) const {
    domain().check_point("Dirichlet", p);
    // Subtracting sum_k (alpha_0 p_k - alpha_k) = 0 makes every term negative, so none cancels.
    T sum(0);
    for (Index k = 0; k < size(); ++k) {
      sum += detail::log_gamma_kernel<T>(alpha_[k], total_ * p[k],
                                         detail::product_minus<T>(total_, p[k], alpha_[k]));
    }
    return sum;
  }

  /// d log f / d p_k = alpha_k / p_k, which is 0 where alpha_k = 0. Only its component along the
  /// simplex is meaningful: at the mode every entry with evidence equals alpha_0.
  template <class Derived>
  [[nodiscard]] Point log_gradient(const Eigen::MatrixBase<Derived>& p) const {
    return for_each_class(p, [](const T& alpha, const T& probability) {
      return alpha == T(0) ? T(0) : T(alpha / probability);
    });
  }

  /// d log f / d alpha_k = log(p_k / mode_k), one-sided and possibly infinite where alpha_k = 0.
  template <class Derived>
  [[nodiscard]] Point log_parameter_gradient(const Eigen::MatrixBase<Derived>& p) const {
    return for_each_class(p, [this](const T& alpha, const T& probability) -> T {
      if (is_ignorant()) return detail::log_of(probability);
      return detail::log_gamma_kernel_slope<T>(alpha, total_ * probability,
                                               detail::product_minus(total_, probability, alpha));
    });
  }

  [[nodiscard]] Dirichlet power(const T& weight) const { return Dirichlet(Point(alpha_ * weight)); }

  template <int OtherSize>
  [[nodiscard]] Normalised<Dirichlet> times(const Dirichlet<T, OtherSize>& g) const {
    detail::check_size("product", "the second alpha", g.size(), size());
    T sum(0);
    for (Index k = 0; k < size(); ++k) {
      sum += detail::gamma_agreement<T>({alpha_[k], total_}, {g.alpha()[k], g.total()});
    }
    return {Dirichlet(Point(alpha_ + Point(g.alpha()))), sum};
  }

  /// Finite exactly when alpha >= g's alpha in every class (Proposition 1 of Ni et al.).
  template <int OtherSize>
  [[nodiscard]] Supremum<T, Point> max_log_ratio(const Dirichlet<T, OtherSize>& g) const {
    detail::check_size("max_divergence", "the second alpha", g.size(), size());
    const Point rest = alpha_ - Point(g.alpha());
    if (rest.minCoeff() < T(0)) return {};
    const Dirichlet quotient(rest);
    T sum(0);
    for (Index k = 0; k < size(); ++k) {
      sum += detail::gamma_divergence<T>({alpha_[k], total_}, {g.alpha()[k], g.total()},
                                         {rest[k], quotient.total_});
    }
    return {sum, quotient.mode()};
  }

 private:
  static void check_classes(Index classes) {
    detail::check_dimension<Size>("Dirichlet", "the number of classes", classes);
  }

  template <class Derived>
  static Point validated(const Eigen::DenseBase<Derived>& alpha) {
    check_classes(alpha.size());
    Point result = alpha;
    detail::check_each_nonnegative("Dirichlet", "alpha", result);
    return result;
  }

  template <class Derived, class Function>
  [[nodiscard]] Point for_each_class(const Eigen::MatrixBase<Derived>& p, Function function) const {
    domain().check_point("Dirichlet", p);
    Point result = alpha_;
    for (Index k = 0; k < size(); ++k) result[k] = function(alpha_[k], p[k]);
    return result;
  }

  Point alpha_;
  T total_;
};

template <class Derived>
Dirichlet(const Eigen::DenseBase<Derived>&)
    -> Dirichlet<typename Derived::Scalar, Derived::SizeAtCompileTime>;

}  // namespace possibility
