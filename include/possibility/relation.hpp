#pragma once

// Relations between two finite variables: possibility theory's joint and transition matrices. The
// degrees are kept as logarithms, so that a long chain never underflows to impossible.

#include <possibility/finite.hpp>

#include <algorithm>
#include <vector>

namespace possibility {

namespace detail {

template <Real T>
T conjoin_logs(possibility::Conjunction rule, const T& a, const T& b) {
  return rule == possibility::Conjunction::product ? T(a + b) : std::min(a, b);
}

}  // namespace detail

/// A degree R(i, j) for each pair of outcomes: a row i, and a column j. As a joint function its
/// largest degree is 1, and as a transition the largest of each row is, but neither is required.
/// Invariant: there is a row and a column, and the degrees are from 0 to 1.
template <Real T>
class Relation {
 public:
  using Scalar = T;

  template <class Derived>
  explicit Relation(const Eigen::DenseBase<Derived>& degrees) : logs_(degrees) {
    check_shape();
    for (T& entry : logs_.reshaped()) {
      detail::check_unit_interval("Relation", "a degree", entry);
      entry = detail::log_of(entry);
    }
  }

  static Relation from_logs(Matrix<T> logs) {
    Relation result;
    result.logs_ = std::move(logs);
    result.check_shape();
    for (const T& entry : result.logs_.reshaped()) {
      detail::check_between<T>("Relation", "a log", entry, -detail::infinity<T>(), T(0));
    }
    return result;
  }

  [[nodiscard]] Index rows() const { return logs_.rows(); }
  [[nodiscard]] Index cols() const { return logs_.cols(); }
  [[nodiscard]] const Matrix<T>& logs() const { return logs_; }
  [[nodiscard]] Matrix<T> degrees() const {
    return logs_.unaryExpr([](const T& x) { return detail::exp_of(x); });
  }

  [[nodiscard]] T operator()(Index row, Index col) const { return detail::exp_of(log(row, col)); }
  [[nodiscard]] T log(Index row, Index col) const {
    detail::check_index("Relation", "the row", row, rows());
    detail::check_index("Relation", "the column", col, cols());
    return logs_(row, col);
  }

  [[nodiscard]] Relation transposed() const { return from_logs(logs_.transpose()); }

  // These three are divided by the largest degree, and throw if that is 0.

  /// The function of the pair, whose outcome is row * cols() + column.
  [[nodiscard]] Finite<T> flattened() const {
    return normalised(logs_.template reshaped<Eigen::RowMajor>());
  }
  [[nodiscard]] Finite<T> row_marginal() const { return normalised(logs_.rowwise().maxCoeff()); }
  [[nodiscard]] Finite<T> column_marginal() const {
    return normalised(logs_.colwise().maxCoeff().transpose());
  }

  /// The transition from rows to columns: the greatest relation that, joined with the rows' largest
  /// degrees, gives this one back. The product divides each row by its largest, and the minimum
  /// raises only the largest to 1. A row that is impossible says nothing, and becomes all 1.
  [[nodiscard]] Relation conditional(Conjunction rule = Conjunction::product) const {
    Matrix<T> logs = logs_;
    for (Index i = 0; i < rows(); ++i) {
      const T top = logs.row(i).maxCoeff();
      for (T& entry : logs.row(i)) {
        entry = entry == top ? T(0) : rule == Conjunction::product ? T(entry - top) : entry;
      }
    }
    return from_logs(std::move(logs));
  }

  /// The function of the column, once the row is known. Throws if that row is impossible.
  [[nodiscard]] Finite<T> given_row(Index row, Conjunction rule = Conjunction::product) const {
    detail::check_index("Relation", "the row", row, rows());
    if (!detail::is_finite<T>(logs_.row(row).maxCoeff())) detail::total_conflict("Relation");
    return normalised(from_logs(logs_.row(row)).conditional(rule).logs_.transpose());
  }

  [[nodiscard]] Finite<T> given_column(Index col, Conjunction rule = Conjunction::product) const {
    detail::check_index("Relation", "the column", col, cols());
    return from_logs(logs_.col(col).transpose()).given_row(0, rule);
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Relation& relation) {
    return detail::print_value(out << "Relation(degrees=", relation.degrees()) << ')';
  }

 private:
  Relation() = default;

  void check_shape() const {
    detail::check_at_least("Relation", "the number of rows", rows(), 1);
    detail::check_at_least("Relation", "the number of columns", cols(), 1);
  }

  static Finite<T> normalised(Vector<T> logs) {
    return Finite<T>::from_logs(std::move(logs), "Relation").function;
  }

  Matrix<T> logs_;
};

template <class Derived>
Relation(const Eigen::DenseBase<Derived>&) -> Relation<typename Derived::Scalar>;

/// The joint relation f(i) and R(i, j), of a function of the row and a transition from it.
template <Real T, int Size>
Relation<T> join(const Finite<T, Size>& f, const Relation<T>& r,
                 Conjunction rule = Conjunction::product) {
  detail::check_size("join", "the function", f.size(), r.rows());
  return Relation<T>::from_logs(Matrix<T>::NullaryExpr(r.rows(), r.cols(), [&](Index i, Index j) {
    return detail::conjoin_logs(rule, f.logs()[i], r.logs()(i, j));
  }));
}

/// The relation from i to k through the best j: the maximum of R(i, j) and S(j, k).
template <Real T>
Relation<T> compose(const Relation<T>& r, const Relation<T>& s,
                    Conjunction rule = Conjunction::product) {
  detail::check_size("compose", "a row of the first relation", r.cols(), s.rows());
  Matrix<T> logs = Matrix<T>::Constant(r.rows(), s.cols(), -detail::infinity<T>());
  for (Index k = 0; k < s.cols(); ++k) {
    for (Index j = 0; j < s.rows(); ++j) {
      const T second = s.logs()(j, k);
      for (Index i = 0; i < r.rows(); ++i) {
        logs(i, k) = std::max(logs(i, k), detail::conjoin_logs(rule, r.logs()(i, j), second));
      }
    }
  }
  return Relation<T>::from_logs(std::move(logs));
}

/// The function of the column, given f for the row. Its normaliser is 1 if R is a transition.
template <Real T, int Size>
Normalised<Finite<T>> compose(const Finite<T, Size>& f, const Relation<T>& r,
                              Conjunction rule = Conjunction::product) {
  detail::check_size("compose", "the function", f.size(), r.rows());
  const Relation<T> row = compose(Relation<T>::from_logs(f.logs().transpose()), r, rule);
  return Finite<T>::from_logs(row.logs().transpose(), "compose");
}

/// A state for each time, and the log of their joint degree.
template <Real T>
struct Path {
  std::vector<Index> states;
  T log_degree;
};

/// The states that make first(s_0), and each R_t(s_t, s_t+1), most possible together: Viterbi's
/// algorithm. `step(t)` gives R_t, for t from 0 to `steps` - 1, and their sizes may differ. Throws
/// if no path is possible.
template <Real T, int Size, std::invocable<Index> Step>
Path<T> most_possible_path(const Finite<T, Size>& first, Index steps, const Step& step,
                           Conjunction rule = Conjunction::product) {
  constexpr const char* where = "most_possible_path";
  detail::check_at_least(where, "the number of steps", steps, 0);
  Vector<T> best = first.logs();
  T log_scale(0);  // Taken out of `best`, whose differences would otherwise be rounded away.
  std::vector<Vector<Index>> origins;
  for (Index t = 0; t < steps; ++t) {
    const Relation<T>& r = step(t);
    detail::check_size(where, "a column of a relation", r.rows(), best.size());
    Vector<T> next = Vector<T>::Constant(r.cols(), -detail::infinity<T>());
    Vector<Index>& origin = origins.emplace_back(Vector<Index>::Zero(r.cols()));
    for (Index j = 0; j < r.cols(); ++j) {
      for (Index i = 0; i < r.rows(); ++i) {
        const T through = detail::conjoin_logs(rule, best[i], r.logs()(i, j));
        if (through > next[j]) {
          next[j] = through;
          origin[j] = i;
        }
      }
    }
    const T top = next.maxCoeff();
    if (!detail::is_finite(top)) detail::total_conflict(where);
    if (rule == Conjunction::product) {
      next.array() -= top;
      log_scale += top;
    }
    best = std::move(next);
  }
  Path<T> path{std::vector<Index>(origins.size() + 1), log_scale};
  path.log_degree += best.maxCoeff(&path.states.back());
  for (std::size_t t = origins.size(); t > 0; --t)
    path.states[t - 1] = origins[t - 1][path.states[t]];
  return path;
}

/// The same for a hidden Markov chain. `emission` relates a state to what is observed in it, and
/// there is a state for each observation.
template <Real T, int Size, class Observations = std::initializer_list<Index>>
Path<T> most_possible_path(const Finite<T, Size>& first, const Relation<T>& transition,
                           const Relation<T>& emission, const Observations& observations,
                           Conjunction rule = Conjunction::product) {
  constexpr const char* where = "most_possible_path";
  const std::vector<Index> seen(std::begin(observations), std::end(observations));
  const Index states = first.size();
  detail::check_at_least(where, "the number of observations", std::ssize(seen), 1);
  detail::check_shape(where, "the transition", transition.logs(), states, states);
  detail::check_shape(where, "the emission", emission.logs(), states, emission.cols());
  // The chain starts from a state of its own, one step before the first observation.
  const auto step = [&](Index t) {
    const Index observation = seen[static_cast<std::size_t>(t)];
    detail::check_index(where, "an observation", observation, emission.cols());
    return Relation<T>::from_logs(
        Matrix<T>::NullaryExpr(t == 0 ? 1 : states, states, [&](Index i, Index j) {
          return detail::conjoin_logs(rule, t == 0 ? first.logs()[j] : transition.logs()(i, j),
                                      emission.logs()(j, observation));
        }));
  };
  Path<T> path = most_possible_path(Finite<T>::ignorance(1), std::ssize(seen), step, rule);
  path.states.erase(path.states.begin());
  return path;
}

}  // namespace possibility
