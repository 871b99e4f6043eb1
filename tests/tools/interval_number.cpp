#include <possibility/search/dual.hpp>
#include <possibility/search/interval_number.hpp>

#include "../scalars/wide.hpp"
#include "../support/testing.hpp"

#include <cfenv>

namespace interval_tests {

using Number = ps::IntervalNumber<double>;
using testing::inf;
using testing::Wide;

bool is(const Number& x, double lower, double upper, bool defined = true) {
  return x.lower == lower && x.upper == upper && x.defined == defined;
}

/// Small whole numbers, ordinary values, and values from the whole range, subnormals included.
double awkward_value(std::mt19937_64& random) {
  const double fraction = std::uniform_real_distribution(-1.0, 1.0)(random);
  switch (random() % 4) {
    case 0:
      return std::round(3 * fraction);
    case 1:
      return std::ldexp(fraction, static_cast<int>(random() % 2098) - 1074);
    default:
      return std::ldexp(fraction, static_cast<int>(random() % 5));
  }
}

struct Draw {
  Number range;
  double point;
};

/// A point, a narrow interval or a wide one, and an end of it or a point inside.
Draw draw(std::mt19937_64& random) {
  const double a = awkward_value(random);
  const std::array others{a, a * 0.999, awkward_value(random), awkward_value(random)};
  const double b = others[random() % others.size()];
  const Number range(std::min(a, b), std::max(a, b));
  const double share = std::uniform_real_distribution(0.0, 1.0)(random);
  const std::array points{a, b, std::clamp(share * a + (1 - share) * b, range.lower, range.upper)};
  return {range, points[random() % points.size()]};
}

TEST_CASE("interval arithmetic holds the exact result in every rounding mode") {
  std::mt19937_64 random(1);
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    int failures = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      const auto [x, a] = draw(random);
      const auto [y, b] = draw(random);
      std::fesetround(mode);
      const Number sum = x + y, difference = x - y, product = x * y, quotient = x / y;
      const Number root = sqrt(abs(x)), cube = pow(x, 3);
      std::fesetround(FE_TONEAREST);
      // 113 bits hold a product of doubles exactly. A sum is checked by its larger term.
      const auto holds_sum = [](const Number& s, Wide p, Wide q) {
        if (abs(p) < abs(q)) std::swap(p, q);
        return s.lower - p <= q && q <= s.upper - p;
      };
      const auto holds = [](const Number& s, const Wide& exact) {
        return s.lower <= exact && exact <= s.upper;
      };
      failures += !holds_sum(sum, a, b) + !holds_sum(difference, a, -b) +
                  !holds(product, Wide(a) * b) + (b != 0 && !holds(quotient, Wide(a) / b)) +
                  !holds(cube, Wide(a) * a * a) + (Wide(root.lower) * root.lower > std::abs(a)) +
                  (Wide(root.upper) * root.upper < std::abs(a));
    }
    CHECK(failures == 0);
  }
}

TEST_CASE("exact results stay exact, and the others are one step wide") {
  CHECK(is(Number(0.5, 3) * 2 - 1, 0, 5));
  CHECK(is(sqrt(Number(4, 9)) / 8, 0.25, 0.375));
  CHECK(is(pow(Number(-2, 1), 3), -8, 1));
  CHECK(is(pow(Number(-2, 1), 2), 0, 4));
  CHECK(is(exp(log(Number(1))), 1, 1));
  for (const Number& x : {Number(1) / 3, Number(0.1) * 3, Number(1) + 1e-30, sqrt(Number(2))}) {
    CHECK(std::nextafter(x.lower, inf) == x.upper);
  }
  const Number x(-1, 2);
  CHECK(is(x * x, 0, 4));
  CHECK(is(x * Number(-1, 2), -2, 4));
  const ps::IntervalNumber<float> tenth(0.1), large((1 << 24) + 1);
  CHECK((tenth.lower < 0.1 && 0.1 < tenth.upper));
  CHECK((large.lower <= 0x1p24 && large.upper > 0x1p24));
}

TEST_CASE("intervals take infinite ends, zero divisors and arguments outside a domain") {
  constexpr double largest = std::numeric_limits<double>::max();
  CHECK(is(Number(0) * Number::everything(), 0, 0));
  CHECK(is(Number(0, 1) * Number(2, inf), 0, inf));
  CHECK(is(Number(1, inf) / Number(1, inf), 0, inf));
  CHECK(is(Number(1, inf) - Number(1, inf), -inf, inf));
  CHECK(is(Number(-inf) + Number(0, inf), -inf, -inf));
  CHECK(is(Number(largest) * 2, largest, inf));
  CHECK(is(Number(1, 2) / Number(0, 4), 0.25, inf, false));
  CHECK(is(Number(1, 2) / Number(-4, 0), -inf, -0.25, false));
  CHECK(is(Number(1, 2) / Number(-1, 1), -inf, inf, false));
  CHECK(is(Number(0) / Number(-1, 1), 0, 0, false));
  CHECK(is(sqrt(Number(-1, 4)), 0, 2, false));
  CHECK(is(log(Number(-1, 1)), -inf, 0, false));
  CHECK(is(exp(Number(-inf, 0)), 0, 1));
  CHECK(is(sin(Number(0, inf)), -1, 1));
  CHECK(is(tan(Number(1, 2)), -inf, inf, false));
  CHECK(is(max(sqrt(Number(-1)), Number(2)), 2, 2, false));
  for (const Number& x : {Number(1) / 0, sqrt(Number(-2, -1)), acos(Number(2)) * 0, log(Number(-1)),
                          Number(testing::not_a_number) + 1, hypot(Number::empty(), inf)}) {
    CHECK((x.is_empty() && !x.defined));
  }
}

TEST_CASE("a comparison of intervals is answered only if it is the same at every point") {
  CHECK(Number(0, 1) <= Number(1, 2));
  CHECK_FALSE(Number(0, 1) > 1);
  CHECK(Number(0, 1) != 2);
  CHECK_ERROR(std::domain_error, "holds at some points only", Number(0, 1) < Number(1, 2));
  CHECK_ERROR(std::domain_error, "holds at some points only", sqrt(Number(-1, 1)) >= 0);
}

TEST_CASE("without outward rounding, the ends are computed as ordinary numbers") {
  using Plain = ps::IntervalNumber<Wide, ps::Rounding::nearest>;
  const Plain third = (Plain(Wide(-1), Wide(2)) * 2 + 1) / 3;
  CHECK((third.lower == Wide(-1) / 3 && third.upper == Wide(5) / 3));
  const auto y = exp(ps::IntervalNumber<double, ps::Rounding::nearest>(1, 2));
  CHECK((y.lower == std::exp(1.0) && y.upper == std::exp(2.0)));
}

/// Checks in long double, whose error is 2,000 times smaller, that a function's interval holds its
/// values and is tight at a point, and that its interval derivatives hold the slopes of chords.
void check_function(const char* name, Number (*plain)(Number, Number),
                    ps::Dual<Number, 2> (*dual)(ps::Dual<Number, 2>, ps::Dual<Number, 2>),
                    long double (*precise)(long double, long double)) {
  std::mt19937_64 random(2);
  int outside = 0, loose = 0, steep = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const auto [x, a] = draw(random);
    const auto [y, b] = draw(random);
    const Number range = plain(x, y);
    const long double value = precise(a + 0.0, b + 0.0);
    if (std::isnan(value)) outside += range.defined;
    if (!std::isfinite(value)) continue;
    outside += !(range.lower <= value && value <= range.upper);
    const Number point = plain(a, b);
    if (point.defined && std::abs(value) < 1e300 && (a != 0 || b != 0)) {
      loose += !(point.upper - point.lower <= 1e-12 * (std::abs(value) + 0.1));
    }
    if (!range.defined) continue;
    const auto slopes =
        dual(ps::Dual<Number, 2>::variable(x, 0), ps::Dual<Number, 2>::variable(y, 1));
    const auto misses = [&](const Number& slope, long double run, long double start) {
      const long double noise = 1e-17L * (std::abs(value) + std::abs(start));
      return run > 0 && std::isfinite(start) &&
             !(slope.lower * run - noise <= value - start &&
               value - start <= slope.upper * run + noise);
    };
    steep += misses(slopes.partials[0], static_cast<long double>(a) - x.lower,
                    precise(x.lower + 0.0, b + 0.0)) +
             misses(slopes.partials[1], static_cast<long double>(b) - y.lower,
                    precise(a + 0.0, y.lower + 0.0));
  }
  INFO(std::string(name));
  CHECK(outside == 0);
  CHECK(loose == 0);
  CHECK(steep == 0);
}

#define CHECK_FUNCTION(...)                                     \
  do {                                                          \
    const auto function = [](auto a, [[maybe_unused]] auto b) { \
      using namespace std;                                      \
      return decltype(a)(__VA_ARGS__);                          \
    };                                                          \
    check_function(#__VA_ARGS__, function, function, function); \
  } while (false)

TEST_CASE("interval functions hold every value, and their derivatives every chord") {
  if (std::numeric_limits<long double>::digits <= std::numeric_limits<double>::digits) return;
  CHECK_FUNCTION(a * b);
  CHECK_FUNCTION(a / b);
  CHECK_FUNCTION(exp(a));
  CHECK_FUNCTION(expm1(a));
  CHECK_FUNCTION(log(a));
  CHECK_FUNCTION(log1p(a));
  CHECK_FUNCTION(log2(a));
  CHECK_FUNCTION(log10(a));
  CHECK_FUNCTION(sqrt(a));
  CHECK_FUNCTION(cbrt(a));
  CHECK_FUNCTION(pow(a, b));
  CHECK_FUNCTION(pow(a, -3));
  CHECK_FUNCTION(pow(a, 0.3));
  CHECK_FUNCTION(abs(a));
  CHECK_FUNCTION(min(a, b));
  CHECK_FUNCTION(fmax(a, b));
  CHECK_FUNCTION(hypot(a, b));
  CHECK_FUNCTION(sin(a));
  CHECK_FUNCTION(cos(a));
  CHECK_FUNCTION(tan(a));
  CHECK_FUNCTION(asin(a));
  CHECK_FUNCTION(acos(a));
  CHECK_FUNCTION(atan(a));
  CHECK_FUNCTION(atan2(a, b));
  CHECK_FUNCTION(sinh(a));
  CHECK_FUNCTION(cosh(a));
  CHECK_FUNCTION(tanh(a));
  CHECK_FUNCTION(erf(a));
  CHECK_FUNCTION(erfc(a));
  CHECK_FUNCTION(lgamma(a));
  CHECK_FUNCTION(floor(a));
  CHECK_FUNCTION(ceil(a));
  CHECK_FUNCTION(round(a));
}

}  // namespace interval_tests
