#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/dappr.hpp>

#include "oracle.hpp"
#include "support/guarded.hpp"

namespace {

using testing::Guarded;

template <class T, class Kernel, class Oracle>
void check_every_layout(const Kernel& kernel, const Oracle& definition) {
  constexpr Index w = ps::simd::lanes<T>;
  const double tolerance = testing::by_precision<T>(1e-5, 1e-12);
  std::mt19937_64 random(1);
  std::vector<std::array<Index, 2>> shapes{{300, 2},     {300, 7},  {70, 70},     {3, 1100},
                                           {w + 1, 600}, {2, 9000}, {w + 3, 2500}};
  for (Index k = 2; k <= 2 * w + 1; ++k) shapes.push_back({k % 2 == 0 ? 2 * w : 2 * w + 1, k});
  for (Index n = 1; n <= 2 * w + 1; ++n) shapes.push_back({n, 3 + n % 8});
  for (const auto& shape : shapes) {
    const Index n = shape[0], k = shape[1];
    const auto z = testing::uniform_matrix<T>(n, k, -5, 5, random);
    const Eigen::VectorXi labels = testing::random_labels(n, k, random);
    for (const bool soft : {false, true}) {
      const auto y =
          soft ? oracle::random_soft_labels<T>(n, k, random) : oracle::one_hot<T>(labels, k);
      ps::RowMatrix<double> expected(n, k);
      long double mean = 0;
      for (Index i = 0; i < n; ++i) {
        const oracle::RowLoss row = definition(oracle::row_of(z, i), oracle::row_of(y, i));
        mean += row.value / n;
        for (Index j = 0; j < k; ++j) expected(i, j) = static_cast<double>(row.gradient[j] / n);
      }
      for (int layout = 0; layout < 7; ++layout) {  // The last two mix layouts.
        INFO(n, " x ", k, ", layout ", layout, ", soft ", soft);
        const Guarded<T> logits(z, layout % 5), targets(y, layout < 5 ? layout : 6 - layout);
        const Guarded<T> gradient(z, layout < 5 ? layout : 6 - layout);
        const auto given = soft ? ps::Labels<T>(targets.view) : ps::Labels<T>(labels);
        const T value = kernel(logits.view, given, gradient.view);
        CHECK(testing::relative_error(value, mean) < tolerance);
        CHECK(testing::matrix_error(gradient.view, expected) < tolerance);
        CHECK(gradient.intact());
        CHECK(kernel(logits.view, given) == value);
      }
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("dappr_loss: every shape and layout matches the definition", T, float, double) {
  check_every_layout<T>([](const auto&... arguments) { return ps::dappr_loss(arguments...).value; },
                        [](const auto& z, const auto& y) { return oracle::dappr(z, y, 2e-3); });
}

TEST_CASE_TEMPLATE("cross_entropy_loss: every shape and layout matches the definition", T, float,
                   double) {
  check_every_layout<T>(
      [](const auto&... arguments) { return ps::cross_entropy_loss(arguments...).value; },
      oracle::cross_entropy);
}
