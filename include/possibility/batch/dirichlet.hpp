#pragma once

// Dirichlet possibility functions over many points or many rows of parameters, in float or double.
//
// Matrices are Eigen matrices, maps or blocks with any strides, and are never copied; `out` has a
// value for each row, and overlaps none of them. A matrix of one row pairs with every row of the
// other. Subnormal numbers may count as 0. Errors are those of `Dirichlet`, with the row named.

#include <possibility/batch/rows.hpp>
#include <possibility/dirichlet.hpp>

#include <functional>

namespace possibility {

/// A Dirichlet for each row of the N x K matrix `alpha`.
template <class Alpha, KernelScalar T = detail::ScalarOf<Alpha>>
detail::RowsOf<Dirichlet<T>, Alpha> dirichlet_rows(Alpha&& alpha) {
  return {alpha};
}

namespace detail {

/// A `simd::Walk` that also takes a repeated row, without transposing its copies.
template <KernelScalar T, simd::Direction D>
class ClassWalk {
 public:
  using P = simd::Pack<T>;

  explicit ClassWalk(MatrixView<const T> tile)
      : tile_(tile),
        repeated_(D == simd::Direction::across && tile.rowStride() == 0),
        walk_(repeated_ ? tile.block(0, 0, 0, 0) : tile) {}

  /// A function from a step to the pack there, for the line at `row`.
  auto line(Index row) {
    return [repeated = repeated_, tile = tile_, line = walk_.line(repeated_ ? 0 : row)](
               Index step) { return repeated ? P(tile(0, step)) : line.load(step, 0); };
  }

 private:
  MatrixView<const T> tile_;
  bool repeated_;
  simd::Walk<const T, D> walk_;
};

/// Each row's sum of `x`, in the lanes of that row.
template <simd::Direction D, KernelScalar T>
simd::Pack<T> row_sum(simd::Pack<T> x) {
  return D == simd::Direction::along ? simd::fold_lanes(x, std::plus{}) : x;
}

/// Whether `condition` holds throughout each row.
template <simd::Direction D, KernelScalar T>
simd::Mask<T> row_all(simd::Mask<T> condition) {
  return D == simd::Direction::along ? simd::Mask<T>(simd::all(condition)) : condition;
}

template <KernelScalar T>
struct ClassTally {
  using P = simd::Pack<T>;
  P sum = P(T(0));
  P least = P(T(0));

  void add(P x) {
    sum += x;
    least = simd::at_most(least, x);
  }
};

/// The least `x` among the classes that have evidence.
template <KernelScalar T>
struct LeastWithEvidence {
  using P = simd::Pack<T>;
  P value = P(T(1));

  void add(P alpha, P x) { value = simd::select(alpha > P(T(0)), simd::at_most(value, x), value); }

  /// Whether `simd::Deficit` can take every x at this rate.
  [[nodiscard]] simd::Mask<T> suits(P rate) const {
    return (rate == P(T(0))) |
           ((rate * value >= P(simd::Deficit<T>::least)) & (rate <= P(simd::Deficit<T>::most)));
  }
};

struct DirichletLog {
  template <KernelScalar T, simd::Direction D, class Line>
  static simd::Pack<T> line(Index steps, const Line& alphas, const Line& points) {
    using P = simd::Pack<T>;
    const P zero(T(0));
    ClassTally<T> evidence, mass;
    LeastWithEvidence<T> least;
    for (Index s = 0; s < steps; ++s) evidence.add(alphas(s));
    const P total = row_sum<D>(evidence.sum);
    const auto start = [&](Index s) {
      const P alpha = alphas(s), p = points(s);
      mass.add(p);
      least.add(alpha, p);
      return simd::Deficit<T>::at(alpha, total, p);
    };
    P sum = zero;
    auto pending = start(0);
    for (Index s = 1; s < steps; ++s) sum -= std::exchange(pending, start(s)).value();
    sum = row_sum<D>(sum - pending.value());

    const auto on_simplex = simd::abs(row_sum<D>(mass.sum) - T(1)) <= P(T(simplex_tolerance));
    const auto valid =
        on_simplex & simd::is_finite(total) & (simd::at_most(evidence.least, mass.least) == zero);
    return valid_or_nan<T>(
        row_all<D, T>(valid),
        simd::select(row_all<D, T>(least.value > zero),
                     valid_or_nan<T>(row_all<D, T>(least.suits(total)), sum), P(-infinity<T>())));
  }

  template <KernelScalar T>
  static T exact(const Vector<T>& alpha, const Vector<T>& p) {
    return Dirichlet<T>(alpha).log(p);
  }
};

/// Dmax(f || g) = -log g - log(f / g, normalised), both at the mode of f. That sum is stationary
/// there, so rounding the mode costs nothing to first order.
struct DirichletDivergence {
  template <KernelScalar T, simd::Direction D, class Line>
  static simd::Pack<T> line(Index steps, const Line& fs, const Line& gs) {
    using P = simd::Pack<T>;
    const P zero(T(0));
    ClassTally<T> g, rest;
    P least_alpha = zero;
    for (Index s = 0; s < steps; ++s) {
      const P alpha = fs(s), beta = gs(s);
      least_alpha = simd::at_most(least_alpha, alpha);
      g.add(beta);
      rest.add(alpha - beta);
    }
    const P g_total = row_sum<D>(g.sum), rest_total = row_sum<D>(rest.sum),
            total = g_total + rest_total;
    const P per_total = simd::select(total > zero, T(1) / total, zero);
    LeastWithEvidence<T> least;
    const auto start = [&](Index s) {
      const P alpha = fs(s), beta = gs(s), mode = alpha * per_total;
      least.add(alpha, mode);
      return std::array{simd::Deficit<T>::at(beta, g_total, mode),
                        simd::Deficit<T>::at(alpha - beta, rest_total, mode)};
    };
    P sum = zero;
    auto pending = start(0);
    for (Index s = 1; s < steps; ++s) {
      const auto done = std::exchange(pending, start(s));
      sum += done[0].value() + done[1].value();
    }
    sum = row_sum<D>(sum + pending[0].value() + pending[1].value());

    const auto valid = simd::is_finite(total) & (simd::at_most(least_alpha, g.least) == zero);
    const auto suitable = least.suits(g_total) & least.suits(rest_total);
    return valid_or_nan<T>(
        row_all<D, T>(valid),
        simd::select(row_all<D, T>(rest.least == zero),
                     valid_or_nan<T>(row_all<D, T>(suitable), sum), P(infinity<T>())));
  }

  template <KernelScalar T>
  static T exact(const Vector<T>& f, const Vector<T>& g) {
    return Dirichlet<T>(f).max_log_ratio(Dirichlet<T>(g)).value;
  }
};

template <class Formula, KernelScalar T, simd::Direction D>
[[gnu::flatten]] void dirichlet_tile(MatrixView<const T> first, MatrixView<const T> second,
                                     T* results) {
  constexpr bool along = D == simd::Direction::along;
  ClassWalk<T, D> a(first), b(second);
  const Index steps = along ? simd::divide_up(first.cols(), simd::lanes<T>) : first.cols();
  for (Index row = 0; row < first.rows(); row += simd::Walk<const T, D>::line_rows) {
    const auto value = Formula::template line<T, D>(steps, a.line(row), b.line(row));
    if constexpr (along) {
      results[row] = simd::first_lane(value);
    } else {
      simd::store(&results[row], value);
    }
  }
}

template <class Formula, KernelScalar T>
void dirichlet_batch(const char* where, MatrixView<const T> first, MatrixView<const T> second,
                     VectorView<T> out) {
  check_at_least(where, "the number of classes", first.cols(), 1);
  check_shape(where, "the second argument", second, second.rows(), first.cols());
  const PairedRows<T> rows(where, first, second, out);
  const simd::Plan plan = simd::plan_walk(first.rows() > second.rows() ? first : second);
  const auto tile = plan.direction == simd::Direction::along
                        ? dirichlet_tile<Formula, T, simd::Direction::along>
                        : dirichlet_tile<Formula, T, simd::Direction::across>;
  rows.run(plan.tile_rows, tile, &Formula::template exact<T>);
}

template <KernelScalar T, int Size>
MatrixView<const T> alpha_rows(const Dirichlet<T, Size>& f) {
  return MatrixView<const T>(f.alpha()).transposed();
}

template <KernelScalar T, Lifetime L>
MatrixView<const T> alpha_rows(const Rows<Dirichlet<T>, L>& f) {
  return f.parameters;
}

/// A `Dirichlet` or `dirichlet_rows`.
template <class F>
concept DirichletBatch = requires(const F& f) {
  alpha_rows(f);
};

}  // namespace detail

/// log f at each row of `points`. f is a `Dirichlet` or `dirichlet_rows`.
template <detail::DirichletBatch F, KernelMatrix Points>
void log_possibility(F&& f, const Points& points, VectorView<detail::ScalarOf<F>> out) {
  detail::check_not_dangling<F>();
  detail::dirichlet_batch<detail::DirichletLog, detail::ScalarOf<F>>(
      "log_possibility", detail::alpha_rows(f), points, out);
}

/// Dmax(f || g), row by row. Each is a `Dirichlet` or `dirichlet_rows`.
template <detail::DirichletBatch F, detail::DirichletBatch G>
void max_divergences(F&& f, G&& g, VectorView<detail::ScalarOf<F>> out) {
  detail::check_not_dangling<F, G>();
  detail::dirichlet_batch<detail::DirichletDivergence, detail::ScalarOf<F>>(
      "max_divergences", detail::alpha_rows(f), detail::alpha_rows(g), out);
}

}  // namespace possibility
