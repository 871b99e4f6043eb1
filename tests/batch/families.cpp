// The batched families against the scalar ones in long double.

#include <possibility/batch/dirichlet.hpp>
#include <possibility/batch/nig.hpp>
#include <possibility/divergence.hpp>

#include "support/testing.hpp"

#include <functional>

namespace {

using Exact = ps::Vector<long double>;
using testing::inf;

template <class T>
struct Operation {
  void (*batch)(ps::MatrixView<const T>, ps::MatrixView<const T>, ps::VectorView<T>);
  long double (*exact)(const Exact&, const Exact&);
};

ps::NormalInverseGamma<long double> nig(const Exact& f) { return {f[0], f[1], f[2], f[3]}; }

template <class T>
const Operation<T> dirichlet_log{
    [](auto f, auto p, auto out) { ps::log_possibility(ps::dirichlet_rows(f), p, out); },
    [](const Exact& f, const Exact& p) { return ps::Dirichlet(f).log(p); }};
template <class T>
const Operation<T> dirichlet_divergence{
    [](auto f, auto g, auto out) {
      ps::max_divergences(ps::dirichlet_rows(f), ps::dirichlet_rows(g), out);
    },
    [](const Exact& f, const Exact& g) {
      return ps::max_divergence(ps::Dirichlet(f), ps::Dirichlet(g));
    }};
template <class T>
const Operation<T> nig_log{
    [](auto f, auto x, auto out) { ps::log_possibility(ps::nig_rows(f), x, out); },
    [](const Exact& f, const Exact& x) { return nig(f).log(x[0], x[1]); }};
template <class T>
const Operation<T> nig_divergence{
    [](auto f, auto g, auto out) { ps::max_divergences(ps::nig_rows(f), ps::nig_rows(g), out); },
    [](const Exact& f, const Exact& g) { return ps::max_divergence(nig(f), nig(g)); }};

/// The worst error, in epsilons and relative to the larger of 1 and the value, over both storage
/// orders and with either argument cut down to a single row.
template <class T>
double worst_error(const Operation<T>& operation, const ps::RowMatrix<T>& first,
                   const ps::RowMatrix<T>& second) {
  using View = ps::MatrixView<const T>;
  const Index rows = first.rows(), single = std::min<Index>(rows, 1);
  const Eigen::MatrixX<T> first_by_column = first, second_by_column = second;
  const auto row = [](View m, Index i) {
    return Exact(
        Exact::NullaryExpr(m.cols(), [&](Index k) { return m(m.rows() == 1 ? 0 : i, k); }));
  };
  double worst = 0;
  for (const auto& [a, b] : {std::pair<View, View>{first, second},
                             {first_by_column, second_by_column},
                             {View(first).middle_rows(0, single), second},
                             {first_by_column, View(second).middle_rows(0, single)}}) {
    ps::Vector<T> padded = ps::Vector<T>::Constant(rows + 2, 7);
    operation.batch(a, b, padded.segment(1, rows));
    if (padded[0] != 7 || padded[rows + 1] != 7) return inf;
    for (Index i = 0; i < rows; ++i) {
      worst = std::max(
          worst, testing::relative_error(padded[i + 1], operation.exact(row(a, i), row(b, i)), 1));
    }
  }
  return worst / std::numeric_limits<T>::epsilon();
}

}  // namespace

TEST_CASE_TEMPLATE("batches match the scalar families, at every tail", T, float, double) {
  std::mt19937_64 random(3);
  const auto draw = [&](Index rows, Index cols, double low, double high) {
    return testing::uniform_matrix<T>(rows, cols, low, high, random);
  };
  for (const Index rows : {0, 1, 2, 7, 15, 16, 17, 33, 290}) {
    for (const Index classes : {1, 2, 3, 10, 17, 70, 1000}) {
      if (rows * classes > 5000) continue;
      INFO(rows, " x ", classes);
      ps::RowMatrix<T> p = draw(rows, classes, 0.01, 1);
      for (Index i = 0; i < rows; ++i) p.row(i) /= p.row(i).sum();
      const auto alpha = draw(rows, classes, 1, 20);
      CHECK(worst_error(dirichlet_log<T>, alpha, p) < 16);
      CHECK(worst_error(dirichlet_divergence<T>, alpha, draw(rows, classes, 0, 1.5)) < 16);
    }
    const auto f = draw(rows, 4, 2, 4);
    CHECK(worst_error(nig_log<T>, f, draw(rows, 2, 0.01, 5)) < 16);
    ps::RowMatrix<T> g = draw(rows, 4, 0, 1);
    g.col(0) = draw(rows, 1, 2, 4);
    CHECK(worst_error(nig_divergence<T>, f, g) < 16);
  }
}

TEST_CASE_TEMPLATE("batches keep the edges and the hard values", T, float, double) {
  using M = ps::RowMatrix<T>;
  const T far = std::numeric_limits<T>::infinity(),
          large = testing::by_precision<T>(1000003, 1000000000039);
  const T small = T(1e-12), nudge = 1 / std::sqrt(large), huge = std::numeric_limits<T>::max() / 8;
  const M alpha{{3 * large, large}, {0, 0},         {2, 0},   {2, 1},
                {small, small},     {small, large}, {huge, 1}};
  const M p{{T(0.75) + nudge, T(0.25) - nudge},
            {1, 0},
            {0.5, 0.5},
            {1, 0},
            {0.25, 0.75},
            {0, 1},
            {0.5, 0.5}};
  CHECK(worst_error(dirichlet_log<T>, alpha, p) < 16);
  const M beta{{1, 1}, {0, 0}, {1, 0}, {2, 0}, {small / 2, small / 8}, {0, 1}, {0, 2}};
  CHECK(worst_error(dirichlet_divergence<T>, alpha, beta) < 16);

  const M f{{1, 2, 3, 2}, {0, 0, 0, 0}, {1, 2, 0, 0}, {1, 2, 0, 1}, {large, 1, large, large},
            {0, 2, 3, 2}, {0, 2, 4, 2}};
  const M x{{1, 0}, {5, 0}, {1, 0}, {3, far}, {large + 1, 1 + nudge}, {0, far}, {0, small}};
  CHECK(worst_error(nig_log<T>, f, x) < 16);
  const M g{{1, 2, 3, 1},           {7, 0, 0, 0}, {1, 1, 0, 0}, {2, 2, 0, 0},
            {large + 1, 0.5, 1, 2}, {1, 1, 3, 1}, {1, 1, 3, 1}};
  CHECK(worst_error(nig_divergence<T>, f, g) < 16);
}

TEST_CASE("batches take a single function, do not allocate, and ignore the thread count") {
  std::mt19937_64 random(4);
  const ps::RowMatrix<double> rows = testing::uniform_matrix<double>(9000, 4, 1, 2, random);
  const ps::Dirichlet g(Eigen::Vector4d(1, 0, 0.5, 0));
  const ps::NormalInverseGamma h(1.0, 2.0, 3.0, 4.0);
  const auto run = [&](int threads) {
    Eigen::MatrixXd out(rows.rows(), 2);
    CHECK(testing::with_threads(threads, [&] {
            return testing::allocations_in([&] {
              ps::max_divergences(ps::dirichlet_rows(rows), g, out.col(0));
              ps::log_possibility(h, rows.leftCols(2), out.col(1));
            });
          }) == 0);
    return out;
  };
  const Eigen::MatrixXd out = run(1);
  CHECK(out == run(2));
  CHECK(testing::relative_error(out(8999, 0),
                                ps::max_divergence(ps::Dirichlet(rows.row(8999)), g)) < 1e-14);
  CHECK(testing::relative_error(out(8999, 1), h.log(rows(8999, 0), rows(8999, 1))) < 1e-14);
}

TEST_CASE("batches name the bad row") {
  using M = ps::RowMatrix<double>;
  Eigen::VectorXd out(40);
  const auto error = [&](const Operation<double>& operation, Index cols, bool in_first,
                         double bad) {
    M first = M::Constant(40, cols == 2 ? 4 : cols, 0.25), second = M::Constant(40, cols, 0.25);
    (in_first ? first : second)(33, 1) = bad;
    return testing::message_of<std::domain_error>([&] { operation.batch(first, second, out); });
  };
  for (const bool in_first : {true, false}) {
    for (const double bad : {-0.5, -inf, testing::not_a_number}) {
      CHECK(error(dirichlet_log<double>, 4, in_first, bad)
                .starts_with("log_possibility: in row 33, Dirichlet"));
      CHECK(error(dirichlet_divergence<double>, 4, in_first, bad)
                .starts_with("max_divergences: in row 33"));
      CHECK(error(nig_log<double>, 2, in_first, bad).starts_with("log_possibility: in row 33"));
      CHECK(error(nig_divergence<double>, 4, in_first, bad)
                .starts_with("max_divergences: in row 33"));
    }
    CHECK(error(dirichlet_divergence<double>, 4, in_first, inf)
              .ends_with("is inf; expected a finite value >= 0"));
  }
  CHECK(error(dirichlet_log<double>, 4, false, 0.5).ends_with("p sums to 1.25; expected 1"));
  const M three = M::Ones(3, 4);
  CHECK_ERROR(std::invalid_argument, "expected 1 or 40",
              nig_divergence<double>.batch(three, three, out));
  CHECK_ERROR(std::invalid_argument, "is 3 x 4; expected 3 x 2",
              nig_log<double>.batch(three, three, out));
}
