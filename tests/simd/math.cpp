#include <possibility/simd/math.hpp>

#include "support/testing.hpp"

namespace {

/// The worst relative error of `function` at points from `low` to `high`, after `map`.
template <class T, class Function>
double worst_error(
    const char* name, const Function& function, long double (*exact)(long double), double low,
    double high, double (*map)(double) = [](double x) { return x; }) {
  constexpr int points = 20000;
  double worst = 0;
  for (int i = 0; i <= points; ++i) {
    const auto x = static_cast<T>(map(low + (high - low) * i / points));
    const T y = ps::simd::first_lane(function(ps::simd::Pack<T>(x)));
    worst = std::max(worst, testing::relative_error(y, exact(x)));
  }
  MESSAGE(std::string(name), ": ", worst);
  return worst;
}

}  // namespace

TEST_CASE_TEMPLATE("vector functions keep their relative error", T, float, double) {
  using P = ps::simd::Pack<T>;
  using L = long double;
  namespace simd = ps::simd;
  const double bound = testing::by_precision<T>(8e-7, 2e-15),
               range = testing::by_precision<T>(80, 690);
  const auto power = [](double x) { return std::exp(x); };
  CHECK(worst_error<T>(
            "exp", [](P x) { return simd::exp_nonpositive(x); }, [](L x) { return std::exp(x); },
            -range, 0) < bound);
  CHECK(worst_error<T>(
            "expm1", [](P x) { return simd::expm1_nonpositive(-x); },
            [](L x) { return std::expm1(-x); }, -range, 5, power) < bound);
  CHECK(worst_error<T>(
            "log", [](P x) { return simd::log_positive(x); }, [](L x) { return std::log(x); },
            -range, range, power) < bound);
  CHECK(worst_error<T>(
            "log1p", [](P x) { return simd::log_one_plus(x); }, [](L x) { return std::log1p(x); },
            -range, range, power) < bound);
  CHECK(worst_error<T>(
            "log1p near 0", [](P x) { return simd::log_one_plus(x); },
            [](L x) { return std::log1p(x); }, -0.99, 2) < bound);
  CHECK(worst_error<T>(
            "softplus", [](P x) { return simd::softplus(x).value; },
            [](L x) { return std::log1p(std::exp(x)); }, -range, 20) < bound);
  CHECK(worst_error<T>(
            "sigmoid", [](P x) { return simd::softplus(x).slope; },
            [](L x) { return 1 / (1 + std::exp(-x)); }, -range, 20) < bound);
}

TEST_CASE_TEMPLATE("a multiply-add rounds once where the kernels count on that", T, float, double) {
  using P = ps::simd::Pack<T>;
  const volatile T step = std::numeric_limits<T>::epsilon();
  const T lost = ps::simd::first_lane(ps::simd::mul_add(P(1 + step), P(1 - step), P(T(-1))));
  if (ps::simd::fuses) CHECK(lost == -step * step);
}

TEST_CASE_TEMPLATE("vector functions at infinity and NaN", T, float, double) {
  using P = ps::simd::Pack<T>;
  using ps::simd::first_lane;
  const P infinite(static_cast<T>(testing::inf)), invalid(static_cast<T>(testing::not_a_number));
  CHECK(first_lane(ps::simd::softplus(-infinite).value) == 0);
  CHECK(first_lane(ps::simd::softplus(-infinite).slope) == 0);
  CHECK(first_lane(ps::simd::softplus(infinite).value) == testing::inf);
  CHECK(first_lane(ps::simd::exp_nonpositive(P(T(0)))) == 1);
  CHECK(std::isnan(first_lane(ps::simd::softplus(invalid).value)));
  CHECK(std::isnan(first_lane(ps::simd::log_positive(invalid))));
  CHECK(std::isnan(first_lane(ps::simd::at_least(invalid, P(T(0))))));
  CHECK(std::isnan(first_lane(ps::simd::at_most(invalid, P(T(0))))));
}
