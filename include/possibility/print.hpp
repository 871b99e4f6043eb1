#pragma once

// `out << f` for any possibility function, and for domains and cuts. Numbers follow the stream's
// precision. For a type in a namespace of your own, write `using possibility::operator<<;` first.

#include <possibility/concepts.hpp>

#include <array>
#include <iosfwd>
#include <tuple>

namespace possibility {

/// A family that names itself and its parameters, and so prints and saves in full:
///
///     family_name       a static string
///     parameter_names   a static array of strings
///     parameters()      a tuple of numbers or Eigen vectors, in the constructor's order
template <class F>
concept NamedFamily = PossibilityFunction<F> && requires(const F& f) {
  F::family_name;
  F::parameter_names;
  f.parameters();
};

namespace detail {

/// Calls `visit(name, value)` for each parameter in turn.
template <NamedFamily F, class Visit>
void for_each_parameter(const F& f, const Visit& visit) {
  std::size_t k = 0;
  std::apply([&](const auto&... values) { (visit(F::parameter_names[k++], values), ...); },
             f.parameters());
}

/// Calls `print(k)` for k from 0 to `count` - 1. It leaves out the middle of a long list.
template <class Stream, class Print>
Stream& print_list(Stream& out, Index count, const char* separator, const Print& print) {
  constexpr Index longest = 24, kept = 8;
  for (Index k = 0; k < count; ++k) {
    if (k > 0) out << separator;
    if (count > longest && k == kept) {
      out << "... " << count - 2 * kept << " more ..." << separator;
      k = count - kept;
    }
    print(k);
  }
  return out;
}

/// A number, a vector, or a matrix by its rows, on one line.
template <class Stream, class Value>
Stream& print_value(Stream& out, const Value& x) {
  if constexpr (requires { Value::IsVectorAtCompileTime; }) {
    out << '(';
    if constexpr (Value::IsVectorAtCompileTime != 0) {
      print_list(out, x.size(), ", ", [&](Index k) { out << x[k]; });
    } else {
      print_list(out, x.rows(), ", ", [&](Index k) { print_value(out, x.row(k)); });
    }
    out << ')';
  } else {
    out << x;
  }
  return out;
}

template <class Stream, class F>
void print_family(Stream& out, const F& f) {
  const char* separator = "(";
  out << F::family_name;
  for_each_parameter(f, [&](const char* name, const auto& value) {
    print_value(out << separator << name << '=', value);
    separator = ", ";
  });
  out << ')';
}

template <class Stream, class F>
void print_multivariate_normal(Stream& out, const F& f) {
  const auto root = f.covariance_root(), unknown = f.unknown_directions();
  print_value(out << "MultivariateNormal(mean=", f.mean());
  print_value(out << ", covariance=", root.lazyProduct(root.transpose()).eval());
  const char* separator = ", unknown along ";
  for (Index k = 0; k < unknown.cols(); ++k) {
    if (unknown.col(k).isZero(typename F::Scalar(0))) continue;
    print_value(out << separator, unknown.col(k));
    separator = " and ";
  }
  out << ')';
}

template <class Stream, class Terms>
void print_maximum(Stream& out, const Terms& terms) {
  out << "max(";
  print_list(out, std::ssize(terms), ", ", [&](Index k) {
    const auto& term = terms[static_cast<std::size_t>(k)];
    const auto weight = exp_of(term.log_weight);
    if (weight == 0) {
      out << "exp(" << term.log_weight << ") * ";
    } else if (term.log_weight != 0) {
      out << weight << " * ";
    }
    out << term.function;
  });
  out << ')';
}

}  // namespace detail

template <class Traits, Real T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Interval<T>& x) {
  return out << '[' << x.lower << ", " << x.upper << ']';
}

/// A union of intervals.
template <class Traits, class Union>
requires std::derived_from<Union, Interval<typename Union::Scalar>> && requires(const Union& x) {
  x.pieces();
}
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Union& x) {
  const auto& pieces = x.pieces();
  return detail::print_list(out, std::ssize(pieces), " or ",
                            [&](Index k) { out << pieces[static_cast<std::size_t>(k)]; });
}

template <class Traits, Real T, int Size>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Box<T, Size>& box) {
  return detail::print_list(out, box.size(), " x ", [&](Index k) { out << box.side(k); });
}

template <class Traits, Real T, int Size>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Simplex<T, Size>& simplex) {
  return out << "the simplex of " << simplex.classes << " classes";
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Outcomes& outcomes) {
  return out << outcomes.count << " outcomes";
}

/// A family prints its parameters, a maximum its terms, and any other function its domain and mode.
template <class Traits, PossibilityFunction F>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const F& f) {
  if constexpr (NamedFamily<F>) {
    detail::print_family(out, f);
  } else if constexpr (requires { f.covariance_root(), f.unknown_directions(); }) {
    detail::print_multivariate_normal(out, f);
  } else if constexpr (requires { f.terms().front().log_weight; }) {
    detail::print_maximum(out, f.terms());
  } else {
    out << "a possibility function";
    if constexpr (requires { out << f.domain(); }) out << " on " << f.domain();
    detail::print_value(out << " with mode ", f.mode());
  }
  return out;
}

}  // namespace possibility
