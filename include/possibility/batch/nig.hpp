#pragma once

// Normal-inverse-gamma possibility functions over many points or many rows of parameters, in float
// or double. Arguments are as batch/dirichlet.hpp describes.

#include <possibility/batch/rows.hpp>
#include <possibility/nig.hpp>

namespace possibility {

/// A normal-inverse-gamma for each row (gamma, nu, alpha, beta) of an N x 4 matrix.
template <class Parameters, KernelScalar T = detail::ScalarOf<Parameters>>
detail::RowsOf<NormalInverseGamma<T>, Parameters> nig_rows(Parameters&& parameters) {
  return {parameters};
}

namespace detail {

/// The first `count` packs of each of the 2 or 4 columns. Lanes beyond the matrix hold 1.
template <std::size_t Columns, KernelScalar T>
void load_columns(MatrixView<const T> m, Index count, simd::Packs<T, Columns>* out) {
  constexpr Index w = simd::lanes<T>;
  const bool dense = m.rowStride() == Columns && m.colStride() == 1;
  const Index shuffled = dense ? std::min(count, m.rows() / w) : 0;
  for (Index i = 0; i < shuffled; ++i) {
    simd::Packs<T, Columns> packs;
    simd::unrolled<Columns>(
        [&](auto k) { packs[k] = simd::load(m.data() + (i * Columns + k) * w); });
    simd::unrolled<Columns / 2>([&](auto /*round*/) {
      const auto in = packs;
      simd::unrolled<Columns / 2>([&](auto k) {
        packs[k] = simd::shuffle<simd::PickUnzip<w, 0, 0>>(in[2 * k], in[2 * k + 1]);
        packs[k + Columns / 2] = simd::shuffle<simd::PickUnzip<w, 1, 1>>(in[2 * k], in[2 * k + 1]);
      });
    });
    simd::unrolled<Columns>([&](auto k) { out[i][k] = packs[k]; });
  }
  for (Index k = 0; k < Index{Columns}; ++k) {
    for (Index i = shuffled; i < count; ++i) {
      out[i][k] = m.rowStride() == 0
                      ? simd::Pack<T>(m(0, k))
                      : simd::load(&m(i * w, k), m.rows() - i * w, m.rowStride(), T(1));
    }
  }
}

template <KernelScalar T>
simd::Mask<T> is_valid_nig(const simd::Packs<T, 4>& f) {
  const auto& [gamma, nu, alpha, beta] = f;
  const simd::Pack<T> zero(T(0));
  return simd::is_finite(gamma + nu + alpha + beta) & (simd::at_most(nu, alpha) >= zero) &
         ((beta > zero) | ((beta == zero) & (alpha == zero)));
}

template <KernelScalar T>
simd::Mask<T> suits_deficit(simd::Pack<T> a, simd::Pack<T> m) {
  using P = simd::Pack<T>;
  return ((m >= P(simd::Deficit<T>::least)) | (a == P(T(0)))) & (m <= P(simd::Deficit<T>::most));
}

template <KernelScalar T>
NormalInverseGamma<T> nig_of(const Vector<T>& row) {
  return {row[0], row[1], row[2], row[3]};
}

/// `rest` plus the deficits, or `rest` alone where that is infinite or NaN.
template <KernelScalar T, std::size_t Count>
struct PendingSum {
  simd::Pack<T> rest;
  std::array<simd::Deficit<T>, Count> deficits;

  [[nodiscard]] simd::Pack<T> value() const {
    simd::Pack<T> sum = rest;
    simd::unrolled<Count>([&](auto k) { sum += deficits[k].value(); });
    return simd::select(simd::is_finite(rest), sum, rest);
  }
};

struct NigLog {
  static constexpr std::size_t columns = 2;
  static constexpr int sign = -1;

  template <KernelScalar T>
  static PendingSum<T, 1> start(const simd::Packs<T, 4>& f, const simd::Packs<T, 2>& point) {
    const auto& [gamma, nu, alpha, beta] = f;
    const auto& [mean, variance] = point;
    const simd::Pack<T> precision = T(1) / variance, offset = mean - gamma, m = beta * precision;
    const simd::Pack<T> spread = (nu * T(0.5) * offset) * (offset * precision);
    const auto ordinary = (precision > T(0)) & suits_deficit(alpha, m) & simd::is_finite(spread);
    return {valid_or_nan<T>(is_valid_nig(f) & ordinary, spread),
            {simd::Deficit<T>(alpha, m, simd::product_residual(m, variance, beta) * -precision)}};
  }

  template <KernelScalar T>
  static T exact(const Vector<T>& f, const Vector<T>& point) {
    return nig_of(f).log(point[0], point[1]);
  }
};

/// As for the Dirichlet, the divergence is a sum of deficits at the mode of f.
struct NigDivergence {
  static constexpr std::size_t columns = 4;
  static constexpr int sign = 1;

  template <KernelScalar T>
  static PendingSum<T, 2> start(const simd::Packs<T, 4>& f, const simd::Packs<T, 4>& g) {
    using P = simd::Pack<T>;
    const P zero(T(0)), offset = f[0] - g[0], rest_nu = f[1] - g[1];
    const P shift = simd::select((g[1] == zero) | (offset == zero), zero,
                                 (f[1] * offset * offset * T(0.5)) * (g[1] / rest_nu));
    const P rest_alpha = f[2] - g[2], rest_beta = (f[3] - g[3]) - shift;
    const P precision = simd::select(f[3] > zero, f[2] / f[3], zero);
    const auto ordinary =
        suits_deficit(g[2], g[3] * precision) & suits_deficit(rest_alpha, rest_beta * precision);
    const P rest = simd::select(is_valid_nig<T>({zero, rest_nu, rest_alpha, rest_beta}),
                                valid_or_nan<T>(ordinary, shift * precision), P(infinity<T>()));
    return {valid_or_nan<T>(is_valid_nig(f) & is_valid_nig(g), rest),
            {simd::Deficit<T>::at(g[2], g[3], precision),
             simd::Deficit<T>::at(rest_alpha, rest_beta, precision)}};
  }

  template <KernelScalar T>
  static T exact(const Vector<T>& f, const Vector<T>& g) {
    return nig_of(f).max_log_ratio(nig_of(g)).value;
  }
};

/// Few enough that a tile's buffers stay in the L1 cache.
template <class T>
inline constexpr Index nig_tile_rows = 1024 / sizeof(T);

/// A row is one long chain of dependent steps. Cut into short loops, many rows overlap.
template <class Formula, KernelScalar T>
[[gnu::flatten]] void nig_tile(MatrixView<const T> first, MatrixView<const T> second, T* results) {
  constexpr Index w = simd::lanes<T>;
  constexpr std::size_t most = nig_tile_rows<T> / w;
  const Index count = simd::divide_up(first.rows(), w);
  std::array<simd::Packs<T, 4>, most> f;
  std::array<simd::Packs<T, Formula::columns>, most> x;
  std::array<decltype(Formula::template start<T>(f[0], x[0])), most> pending;
  load_columns(second, count, x.data());
  if (first.rowStride() == 0) {
    load_columns(first, 1, f.data());
    const auto only = f[0];
    for (Index i = 0; i < count; ++i) pending[i] = Formula::template start<T>(only, x[i]);
  } else {
    load_columns(first, count, f.data());
    for (Index i = 0; i < count; ++i) pending[i] = Formula::template start<T>(f[i], x[i]);
  }
  for (Index i = 0; i < count; ++i) {
    const simd::Pack<T> sum = pending[i].value();
    simd::store(&results[i * w], Formula::sign > 0 ? sum : T(0) - sum);
  }
}

template <class Formula, KernelScalar T>
void nig_batch(const char* where, MatrixView<const T> first, MatrixView<const T> second,
               VectorView<T> out) {
  check_shape(where, "the first argument", first, first.rows(), 4);
  check_shape(where, "the second argument", second, second.rows(), Formula::columns);
  PairedRows<T>(where, first, second, out)
      .run(nig_tile_rows<T>, &nig_tile<Formula, T>, &Formula::template exact<T>);
}

template <KernelScalar T>
Eigen::Matrix<T, 1, 4> nig_parameters(const NormalInverseGamma<T>& f) {
  return {f.gamma(), f.nu(), f.alpha(), f.beta()};
}

template <KernelScalar T, Lifetime L>
MatrixView<const T> nig_parameters(const Rows<NormalInverseGamma<T>, L>& f) {
  return f.parameters;
}

/// A `NormalInverseGamma` or `nig_rows`.
template <class F>
concept NigBatch = requires(const F& f) {
  nig_parameters(f);
};

}  // namespace detail

/// log f at each row (mean, variance) of `points`. f is a `NormalInverseGamma` or `nig_rows`.
template <detail::NigBatch F, KernelMatrix Points>
void log_possibility(F&& f, const Points& points, VectorView<detail::ScalarOf<F>> out) {
  detail::check_not_dangling<F>();
  const auto parameters = detail::nig_parameters(f);
  detail::nig_batch<detail::NigLog, detail::ScalarOf<F>>("log_possibility", parameters, points,
                                                         out);
}

/// Dmax(f || g), row by row. Each is a `NormalInverseGamma` or `nig_rows`.
template <detail::NigBatch F, detail::NigBatch G>
void max_divergences(F&& f, G&& g, VectorView<detail::ScalarOf<F>> out) {
  detail::check_not_dangling<F, G>();
  const auto first = detail::nig_parameters(f);
  const auto second = detail::nig_parameters(g);
  detail::nig_batch<detail::NigDivergence, detail::ScalarOf<F>>("max_divergences", first, second,
                                                                out);
}

}  // namespace possibility
