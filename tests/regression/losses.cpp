#include <possibility/divergence.hpp>
#include <possibility/loss/evidential.hpp>
#include <possibility/loss/gaussian.hpp>
#include <possibility/loss/possibilistic.hpp>
#include <possibility/loss/squared_error.hpp>
#include <possibility/nig.hpp>

#include "support/guarded.hpp"
#include "support/reference.hpp"
#include "support/testing.hpp"

namespace {

using Flags = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

/// The loss and gradient of one target, with the loss first.
template <class T>
ps::Vector<T> one_target(const std::string& loss, const std::vector<T>& raw, T y, double lambda) {
  const auto blocks = std::ssize(raw);
  ps::Vector<T> result(1 + blocks);
  const ps::MatrixView<const T> z(raw.data(), 1, blocks, blocks), target(&y, 1, 1, 1);
  const ps::MatrixView<T> gradient(&result[1], 1, blocks, blocks);
  result[0] = loss == "gaussian" ? ps::gaussian_loss(z, target, gradient).value
              : loss == "evidential"
                  ? ps::evidential_loss(z, target, gradient, {.lambda = lambda}).value
                  : ps::possibilistic_loss(z, target, gradient, {.lambda = lambda}).value;
  return result;
}

/// The raw output whose softplus is x.
double raw_for(double x) { return x + std::log(-std::expm1(-x)); }

}  // namespace

TEST_CASE_TEMPLATE("regression losses agree with their definitions", T, float, double) {
  const auto reference = testing::reference("regression.json");
  for (const std::string loss : {"evidential", "possibilistic", "gaussian"}) {
    double worst = 0;
    for (const auto& row : reference[loss]) {
      const auto got = one_target<T>(loss, row["outputs"], row["y"], row["lambda"]);
      for (Index i = 0; i < got.size(); ++i) {
        const double expected = i == 0 ? row["value"] : row["gradient"][i - 1];
        worst = std::max(worst, testing::relative_error(got[i], expected, 1));
      }
    }
    INFO(loss);
    CHECK(reference[loss].size() > 40);
    CHECK(worst < testing::by_precision<T>(2e-5, 1e-11));
  }
}

TEST_CASE("float follows double over the whole range of outputs and targets") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<float> unit;
  const auto draw = [&] {
    return random() % 2 == 0 ? std::pow(10.F, 8 * unit(random) - 2)
                             : -std::pow(10.F, 6 * unit(random) - 2);
  };
  for (const std::string loss : {"evidential", "possibilistic", "gaussian"}) {
    double worst = 0;
    for (int i = 0; i < 500; ++i) {
      std::vector<float> raw(loss == "gaussian" ? 2 : 4);
      std::generate(raw.begin(), raw.end(), draw);
      const float y = draw();
      const auto single = one_target<float>(loss, raw, y, 0);
      const auto wide = one_target<double>(loss, {raw.begin(), raw.end()}, y, 0);
      for (Index k = 0; k < wide.size(); ++k) {
        worst = std::max(worst, testing::relative_error(single[k], wide[k], 1));
      }
    }
    INFO(loss);
    CHECK(worst < 2e-5);
  }
}

TEST_CASE_TEMPLATE("the lgamma difference holds at every alpha", T, float, double) {
  for (long double alpha = 1; alpha < 1e3; alpha *= 1.03L) {
    const ps::simd::HalfGammaRatio<T> g(ps::simd::Pack<T>(static_cast<T>(1 / alpha)));
    const long double exact = std::lgamma(alpha) - std::lgamma(alpha + 0.5L) + std::log(alpha) / 2;
    CHECK(std::abs(ps::simd::first_lane(g.value) - exact) < testing::by_precision<T>(1e-6, 1e-13));
  }
}

TEST_CASE("the possibilistic loss is the maxitive divergence from the likelihood") {
  using Nig = ps::NormalInverseGamma<double>;
  std::mt19937_64 random(8);
  int outliers = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const ps::RowMatrix<double> z = testing::uniform_matrix<double>(1, 5, -2, 2, random);
    const Eigen::ArrayXd s = z.row(0).array().exp().log1p();
    const double alpha = s[2] + 1, r = z(4) - z(0);
    const Nig f(z(0), s[1] + 1 + ps::heads::spare_evidence, alpha,
                alpha * (s[3] + ps::heads::variance_floor));
    // The Gaussian likelihood is unbounded. It is the limit, as b tends to 0, of NIG(y, 1, 1/2, b)
    // times that function's peak, 1 / sqrt(4 pi e b).
    constexpr double b = 1e-12;
    const double log_peak = -std::log(4 * std::numbers::pi * std::numbers::e * b) / 2;
    // A target whose squared residual is t times too large has the possibility t^-(alpha + 1/2).
    const auto cost = [&](double log_t) {
      const Nig likelihood(z(0) + r * std::exp(-log_t / 2), 1, 0.5, b);
      return ps::max_divergence(f, likelihood) - log_peak + (alpha + 0.5) * log_t;
    };
    double low = 0, high = 20;
    for (int step = 0; step < 100; ++step) {
      const double third = (high - low) / 3;
      if (cost(low + third) < cost(high - third)) {
        high -= third;
      } else {
        low += third;
      }
    }
    outliers += low > 1e-6 ? 1 : 0;
    const double loss = ps::possibilistic_loss(z.leftCols(4), z.rightCols(1), {.lambda = 0}).value;
    CHECK(testing::relative_error(loss, cost(low), 1) < 1e-8);
  }
  CHECK(outliers > 10);
  CHECK(outliers < 90);
}

TEST_CASE("a regression loss in place gives the same gradient, and names the true cause") {
  std::mt19937_64 random(9);
  Eigen::MatrixXd z = testing::uniform_matrix<double>(70, 8, -2, 2, random), same = z, apart = z;
  Eigen::MatrixXd y = testing::uniform_matrix<double>(70, 2, -2, 2, random);
  CHECK(ps::possibilistic_loss(same, y, same).value == ps::possibilistic_loss(z, y, apart).value);
  CHECK(same == apart);
  z(66, 5) = testing::not_a_number;
  CHECK_ERROR(std::domain_error, "row 66: output 5 is nan", ps::possibilistic_loss(z, y, z));
  CHECK_ERROR(std::invalid_argument, "gradient overlaps targets",
              ps::squared_error_loss(apart.leftCols(2), y, y));
}

TEST_CASE("the possibilistic loss is smooth where outliers begin, and their pull is bounded") {
  // nu = 2, alpha = 1.5 and v = 1, so that m = 2 r^2 meets alpha + 1/2 at r = 1.
  const std::vector<double> raw{0, raw_for(0.999), raw_for(0.5), raw_for(1 - 1e-6)};
  const auto at = [&](double y) { return one_target<double>("possibilistic", raw, y, 0); };
  CHECK((at(1 - 1e-9) - at(1 + 1e-9)).cwiseAbs().maxCoeff() < 1e-7);
  CHECK(at(1)[1] == doctest::Approx(-4));
  CHECK(at(1e6)[1] == doctest::Approx(-4e-6).scale(0));
}

TEST_CASE("exp(-loss) has a mass below 1, so no alpha beats a true density") {
  for (const double alpha : {1.0001, 1.2, 2.0, 5.0, 30.0}) {
    // y = tan(angle), by the midpoint rule.
    const Index count = 2000;
    const double step = std::numbers::pi / count, end = (std::numbers::pi - step) / 2;
    const Eigen::VectorXd y = Eigen::ArrayXd::LinSpaced(count, -end, end).tan();
    const Eigen::MatrixXd z = Eigen::RowVector4d(0, 1e6, raw_for(alpha - 1), 1).replicate(count, 1);
    Eigen::VectorXd loss(count);
    ps::possibilistic_loss(z, y, {.lambda = 0, .per_row = loss});
    const double mass = step * ((-loss.array()).exp() * (1 + y.array().square())).sum();
    CHECK(mass < 1);
    CHECK(mass > 0.85);
  }
}

TEST_CASE_TEMPLATE("every shape and layout gives each target's own loss", T, float, double) {
  constexpr Index w = ps::simd::lanes<T>;
  const double tolerance = testing::by_precision<T>(2e-6, 1e-13);
  std::mt19937_64 random(2);
  std::vector<std::array<Index, 2>> shapes{{300, 1}, {2 * w, 1}, {2 * w, 3}, {w + 1, 70}};
  for (Index d = 1; d <= 2 * w + 1; ++d) shapes.push_back({d % 3 == 0 ? w : 3, d});
  for (Index n = 1; n <= 2 * w + 1; ++n) shapes.push_back({n, 1 + n % 3});
  for (const auto& shape : shapes) {
    const Index n = shape[0], d = shape[1];
    const auto z = testing::uniform_matrix<T>(n, 4 * d, -3, 3, random);
    const auto y = testing::uniform_matrix<T>(n, d, -3, 3, random);
    ps::RowMatrix<T> values(n, d), slopes(n, 4 * d);
    for (Index i = 0; i < n * d; ++i) {
      const Index row = i / d, k = i % d;
      const std::vector<T> raw{z(row, k), z(row, d + k), z(row, 2 * d + k), z(row, 3 * d + k)};
      const auto own = one_target<T>("evidential", raw, y(row, k), 0.01);
      values(row, k) = own[0];
      for (Index b = 0; b < 4; ++b) slopes(row, b * d + k) = own[b + 1];
    }
    for (int layout = 0; layout < 10; ++layout) {
      // The last five mix the layouts, and mask a third of the targets.
      const int mixed = layout / 5;
      Flags mask = Flags::NullaryExpr(n, d, [&] { return mixed == 0 || random() % 3 != 0; });
      mask(0, 0) = true;
      const ps::RowMatrix<T> kept = mask.cast<T>();
      const testing::Guarded<T> outputs(z, layout % 5), targets(y, (layout + mixed) % 5);
      const testing::Guarded<T> gradient(z, (layout + 2 * mixed) % 5);
      ps::EvidentialOptions<T> options;
      if (mixed == 1) options.mask = mask;
      const T loss = ps::evidential_loss(outputs.view, targets.view, gradient.view, options).value;
      INFO(n, " x ", d, ", layout ", layout);
      CHECK(testing::relative_error(loss, values.cwiseProduct(kept).sum() / kept.sum()) <
            tolerance);
      const ps::RowMatrix<T> expected = slopes.cwiseProduct(kept.replicate(1, 4)) / kept.sum();
      CHECK(testing::matrix_error(gradient.view, expected) < tolerance);
      CHECK(gradient.intact());
      CHECK(ps::evidential_loss(outputs.view, targets.view, options).value == loss);
    }
  }
}

TEST_CASE("masks, weights and reductions") {
  const double nan = testing::not_a_number;
  const Eigen::MatrixXd z{{1, 2}, {3, nan}, {nan, nan}, {5, testing::inf}};
  const Eigen::MatrixXd y{{0, 4}, {0, nan}, {nan, nan}, {nan, 0}};
  const Flags mask{{true, true}, {true, false}, {false, false}, {true, true}};
  const Eigen::Vector4d weights{1, 2, 7, 0};
  Eigen::MatrixXd gradient(4, 2);
  Eigen::Vector4d rows;
  ps::RegressionOptions<double> options{ps::Reduction::sum, mask, weights, rows};
  const Eigen::MatrixXd slopes{{2, -4}, {12, 0}, {0, 0}, {0, 0}};
  CHECK(ps::squared_error_loss(z, y, gradient, options).value == 23);
  CHECK(rows == Eigen::Vector4d{5, 18, 0, 0});
  CHECK(gradient == slopes);
  options.reduction = ps::Reduction::mean;  // The targets that count weigh 1 + 1 + 2.
  CHECK(ps::squared_error_loss(z, y, gradient, options).value == 23.0 / 4);
  CHECK(gradient == slopes / 4);

  const Flags none = Flags::Constant(4, 2, false);
  CHECK(ps::squared_error_loss(z, y, gradient, {.mask = none}).value == 0);
  CHECK(gradient.isZero(0));
  CHECK(ps::squared_error_loss(Eigen::MatrixXd(0, 2), Eigen::MatrixXd(0, 2)).value == 0);
  CHECK(ps::evidential_loss(Eigen::MatrixXd(), Eigen::MatrixXd()).value == 0);
}

TEST_CASE("bad regression input is refused with its row and cause") {
  Eigen::MatrixXf z = Eigen::MatrixXf::Zero(40, 8), y = Eigen::MatrixXf::Zero(40, 2), small(40, 7);
  const Flags narrow(40, 1);
  const Eigen::VectorXf negative = Eigen::VectorXf::Constant(40, -1);
  using Shape = std::invalid_argument;
  using Value = std::domain_error;
  CHECK_ERROR(Shape, "outputs is 40 x 7; expected 40 x 8", ps::evidential_loss(small, y));
  CHECK_ERROR(Shape, "gradient is 40 x 7", ps::evidential_loss(z, y, small));
  CHECK_ERROR(Shape, "mask is 40 x 1", ps::evidential_loss(z, y, {.mask = narrow}));
  CHECK_ERROR(Value, "lambda is -1", ps::possibilistic_loss(z, y, {.lambda = -1}));
  CHECK_ERROR(Value, "floor is 0", ps::evidential_loss(z, y, {.floor = 0}));
  CHECK_ERROR(Value, "sample_weights[0]", ps::evidential_loss(z, y, {.sample_weights = negative}));
  for (Index column = 0; column < 8; ++column) {
    for (const double bad : {testing::not_a_number, testing::inf}) {
      z(33, column) = static_cast<float>(bad);
      const std::string text = "row 33: output " + std::to_string(column);
      CHECK_ERROR(Value, text, ps::evidential_loss(z, y));
      CHECK_ERROR(Value, text, ps::possibilistic_loss(z, y));
      if (column < 4) CHECK_ERROR(Value, text, ps::gaussian_loss(z.leftCols(4), y));
    }
    z(33, column) = column < 2 ? 0 : -std::numeric_limits<float>::infinity();
  }
  CHECK(std::isfinite(ps::possibilistic_loss(z, y).value));
  y(35, 1) = 1e30F;
  CHECK_ERROR(Value, "row 35: the result overflows", ps::evidential_loss(z, y));
  y(35, 1) = std::nanf("");
  CHECK_ERROR(Value, "possibilistic_loss: row 35: target 1 is nan", ps::possibilistic_loss(z, y));
}

TEST_CASE("regression losses allocate nothing, and give the same bits on any threads") {
  std::mt19937_64 random(3);
  const auto z = testing::uniform_matrix<float>(3000, 12, -3, 3, random);
  const auto y = testing::uniform_matrix<float>(3000, 3, -3, 3, random);
  ps::RowMatrix<float> one(3000, 12), three(3000, 12);
  const auto run = [&](int threads, ps::RowMatrix<float>& gradient) {
    return testing::with_threads(threads,
                                 [&] { return ps::possibilistic_loss(z, y, gradient).value; });
  };
  CHECK(run(1, one) == run(3, three));
  CHECK(one == three);
  CHECK(testing::allocations_in([&] { run(1, one); }) == 0);
}
