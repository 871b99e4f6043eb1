#pragma once

// The JSON form of each kind of possibility function: an object with its "family" and its
// parameters. Every value survives exactly. One that no JSON number can hold is a string: "inf",
// "-inf", or the digits of a type that is wider than double.

#include <possibility/maximum.hpp>
#include <possibility/multivariate_normal.hpp>
#include <possibility/relation.hpp>

#include <nlohmann/json.hpp>

#include <iomanip>

namespace possibility::io::function_json {

using Json = nlohmann::json;

/// A number, a vector, or a matrix by its rows.
template <class Value>
Json from_value(const Value& x) {
  if constexpr (requires { Value::IsVectorAtCompileTime; }) {
    Json list = Json::array();
    if constexpr (Value::IsVectorAtCompileTime != 0) {
      for (Index k = 0; k < x.size(); ++k) list.push_back(from_value(x[k]));
    } else {
      for (Index k = 0; k < x.rows(); ++k) list.push_back(from_value(x.row(k)));
    }
    return list;
  } else {
    if (!detail::is_finite(x)) return x > 0 ? "inf" : "-inf";
    if (const auto narrow = static_cast<double>(x); Value(narrow) == x) return narrow;
    return detail::concatenate(std::setprecision(std::numeric_limits<Value>::max_digits10), x);
  }
}

/// Says what a misplaced value is, in a few characters.
inline std::string described(const Json& json) {
  constexpr std::size_t longest = 40;
  if (json.is_structured()) return json.is_array() ? "a list" : "an object";
  const std::string text = json.dump(-1, ' ', true);
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

template <Real T>
T to_number(const Json& json, const char* name) {
  if (json == "inf") return detail::infinity<T>();
  if (json == "-inf") return -detail::infinity<T>();
  T x(0);
  if (json.is_number()) {
    x = static_cast<T>(json.get<double>());
  } else {
    std::istringstream digits(json.is_string() ? json.get<std::string>() : "");
    digits.imbue(std::locale::classic());
    if (!(digits >> x) || !digits.eof()) {
      detail::bad_value(name, "it holds ", described(json),
                        R"(; expected a number, "inf" or "-inf")");
    }
  }
  if (!detail::is_finite(x)) {
    detail::bad_value(name, "it holds ", described(json),
                      "; expected a number that the type can hold");
  }
  return x;
}

inline Index length_of(const Json& list, const char* name) {
  if (!list.is_array()) detail::bad_shape(name, "it holds ", described(list), "; expected a list");
  return std::ssize(list);
}

template <Real T>
Vector<T> to_vector(const Json& list, const char* name) {
  Vector<T> values(length_of(list, name));
  for (Index k = 0; k < values.size(); ++k) values[k] = to_number<T>(list[k], name);
  return values;
}

template <Real T>
Matrix<T> to_matrix(const Json& rows, const char* name) {
  const Index cols = length_of(rows, name) > 0 ? length_of(rows[0], name) : 0;
  // Check first, so that memory grows only with what the text holds.
  for (const Json& row : rows) detail::check_size(name, "a row", length_of(row, name), cols);
  Matrix<T> values(std::ssize(rows), cols);
  for (Index i = 0; i < values.rows(); ++i) values.row(i) = to_vector<T>(rows[i], name);
  return values;
}

inline const Json& field(const Json& object, const char* name) {
  if (!object.is_object())
    detail::bad_shape(name, "it is sought in ", described(object), "; expected an object");
  if (!object.contains(name)) detail::bad_shape(name, "it is missing");
  return object[name];
}

/// That an object is of the family, and has no field that would be ignored.
template <class Names = std::initializer_list<const char*>>
void check_fields(const Json& object, const char* family, const Names& names) {
  if (const Json& stored = field(object, "family"); stored != family) {
    detail::bad_value("family", "it is ", described(stored), "; expected \"", family, '"');
  }
  for (const auto& item : object.items()) {
    if (item.key() != "family" &&
        std::find(names.begin(), names.end(), item.key()) == names.end()) {
      detail::bad_shape(family, "it has no parameter ", described(item.key()));
    }
  }
}

/// `write(f)` and `read(json)`, for each type that can be stored.
template <class F>
struct Form {
  static_assert(NamedFamily<F>,
                "this function has no closed form to save: save to_piecewise_linear(f) from "
                "<possibility/tabulate.hpp>, or make your type a NamedFamily");

  static Json write(const F& f) {
    Json object{{"family", F::family_name}};
    detail::for_each_parameter(
        f, [&](const char* name, const auto& x) { object[name] = from_value(x); });
    return object;
  }

  static F read(const Json& object) {
    check_fields(object, F::family_name, F::parameter_names);
    return read(object, std::make_index_sequence<F::parameter_names.size()>{});
  }

 private:
  using Parameters = decltype(std::declval<const F&>().parameters());

  template <std::size_t K>
  static auto parameter(const Json& object) {
    const char* name = F::parameter_names[K];
    if constexpr (Real<std::tuple_element_t<K, Parameters>>) {
      return to_number<typename F::Scalar>(field(object, name), name);
    } else {
      return to_vector<typename F::Scalar>(field(object, name), name);
    }
  }

  template <std::size_t... K>
  static F read(const Json& object, std::index_sequence<K...> /*indices*/) {
    return F{parameter<K>(object)...};
  }
};

/// Its degrees or, if it was made from logarithms that they do not give back, those.
template <Real T, int Size>
struct Form<Finite<T, Size>> {
  using F = Finite<T, Size>;

  static Json write(const F& f) {
    const bool by_degrees = F(f.degrees()).logs() == f.logs();
    return {{"family", F::family_name},
            {by_degrees ? "degrees" : "logs", from_value(by_degrees ? f.degrees() : f.logs())}};
  }

  static F read(const Json& object) {
    const bool by_logs = object.contains("logs");
    const char* name = by_logs ? "logs" : "degrees";
    check_fields(object, F::family_name, {name});
    const Vector<T> values = to_vector<T>(field(object, name), name);
    if (!by_logs) return F(values);
    detail::check_dimension<Size>(name, "the number of outcomes", values.size());
    if (values.maxCoeff() != 0)
      detail::bad_value(name, "the largest is ", values.maxCoeff(), "; expected 0");
    return F::from_logs(values).function;
  }
};

/// x is the mean plus the basis times independent sources. One of variance 0 is known exactly, and
/// one of infinite variance is unknown.
template <Real T, int Size>
struct Form<MultivariateNormal<T, Size>> {
  static constexpr const char* family = "MultivariateNormal";

  static Json write(const MultivariateNormal<T, Size>& f) {
    return {{"family", family},
            {"mean", from_value(f.mean())},
            {"basis", from_value(Matrix<T>(f.spread().basis))},
            {"variances", from_value(f.spread().variances)}};
  }

  static MultivariateNormal<T, Size> read(const Json& object) {
    check_fields(object, family, {"mean", "basis", "variances"});
    const Vector<T> mean = to_vector<T>(field(object, "mean"), "mean");
    const Matrix<T> basis = to_matrix<T>(field(object, "basis"), "basis");
    const Vector<T> variances = to_vector<T>(field(object, "variances"), "variances");
    const Index size = mean.size();
    detail::check_dimension<Size>(family, "the dimension", size);
    detail::check_shape(family, "basis", basis, size, size);
    detail::check_size(family, "variances", variances.size(), size);
    detail::check_each_finite(family, "mean", mean);
    detail::check_each_finite(family, "basis", basis);
    for (Index i = 0; i < size; ++i) {
      detail::check_between<T>(family, "a variance", variances[i], T(0), detail::infinity<T>());
      for (Index j = 0; j < size; ++j) {
        const bool is_free =
            detail::is_finite(variances[i]) && (j < i || !detail::is_finite(variances[j]));
        if (is_free || basis(i, j) == T(i == j ? 1 : 0)) continue;
        detail::bad_value(family, "basis[", i, ", ", j, "] is ", basis(i, j), "; expected ",
                          i == j ? 1 : 0);
      }
    }
    return {typename MultivariateNormal<T, Size>::Point(mean),
            detail::Spread<T, Size>{basis, variances}};
  }
};

template <class F>
struct Form<Maximum<F>> {
  static Json write(const Maximum<F>& f) {
    Json log_weights = Json::array(), terms = Json::array();
    for (const auto& [term, log_weight] : f.terms()) {
      log_weights.push_back(from_value(log_weight));
      terms.push_back(Form<F>::write(term));
    }
    return {{"family", "Maximum"}, {"log_weights", log_weights}, {"terms", terms}};
  }

  static Maximum<F> read(const Json& object) {
    check_fields(object, "Maximum", {"log_weights", "terms"});
    const auto log_weights =
        to_vector<typename F::Scalar>(field(object, "log_weights"), "log_weights");
    const Json& stored = field(object, "terms");
    detail::check_size("Maximum", "terms", length_of(stored, "terms"), log_weights.size());
    typename Maximum<F>::Terms terms;
    for (Index k = 0; k < log_weights.size(); ++k)
      terms.push_back({Form<F>::read(stored[k]), log_weights[k]});
    return Maximum<F>(std::move(terms));
  }
};

template <Real T>
struct Form<Relation<T>> {
  static Json write(const Relation<T>& r) {
    return {{"family", "Relation"}, {"logs", from_value(r.logs())}};
  }

  static Relation<T> read(const Json& object) {
    check_fields(object, "Relation", {"logs"});
    return Relation<T>::from_logs(to_matrix<T>(field(object, "logs"), "logs"));
  }
};

}  // namespace possibility::io::function_json
