#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/custom.hpp>

#include "oracle.hpp"

namespace {

double plain_cross_entropy(const ps::RowIn<double>& z, const ps::RowIn<double>& y,
                           ps::RowOut<double>& gradient) {
  const double log_total = std::log(z.exp().sum());
  gradient = (z - log_total).exp() * y.sum() - y;
  return (y * (log_total - z)).sum();
}

/// Half of the squared distance from the softplus of the logits to the targets.
struct SoftplusSquares {
  using P = ps::simd::Pack<double>;
  template <std::size_t N>
  using Packs = ps::simd::Packs<double, N>;
  static constexpr ps::simd::Anchor anchor = ps::simd::Anchor::soft;
  static constexpr bool centred = false;

  static P start(P z) { return ps::simd::decay(z); }
  static Packs<2> element(P z, P start) {
    const auto softplus = ps::simd::softplus(z, start);
    return {softplus.value, softplus.slope};
  }
  static Packs<1> tally(const Packs<2>& element) { return {element[0]}; }
  static ps::simd::RowOutcome<double, 1, 1> row(const Packs<1>& /*sums*/, P mass, P scale) {
    return {.shared = {scale}, .results = {mass * 0.0}};
  }
  static ps::simd::ClassShare<double, 1> slope(const Packs<1>& shared, const Packs<2>& element,
                                               const ps::simd::SoftTarget<double>& target,
                                               P /*z*/) {
    const P miss = element[0] - target.y;
    return {.slope = miss * element[1] * shared[0], .results = {miss * miss * 0.5}};
  }
};

struct WithoutSoftSlope : SoftplusSquares {
  static P slope(const Packs<1>& shared, const Packs<2>& /*element*/) { return shared[0]; }
};

static_assert(ps::simd::ClassFormula<SoftplusSquares, double>);
static_assert(!ps::simd::ClassFormula<SoftplusSquares, float>);
static_assert(!ps::simd::ClassFormula<WithoutSoftSlope, double>);

struct LargeBatch {
  std::mt19937_64 random{3};
  Index rows = 2000, classes = 13;
  Eigen::MatrixXd logits = testing::uniform_matrix<double>(rows, classes, -4, 4, random);
  Eigen::VectorXi labels = testing::random_labels(rows, classes, random);
  Eigen::MatrixXd ours = logits, theirs = logits;
};

}  // namespace

TEST_CASE_FIXTURE(LargeBatch,
                  "a plain function of a row gets labels, weights, reduction and threads") {
  const auto soft = oracle::random_soft_labels<double>(rows, classes, random);
  const Eigen::VectorXd by_row = testing::uniform_matrix<double>(rows, 1, 0, 2, random),
                        by_class = by_row.head(classes);
  labels[5] = -1;
  Eigen::VectorXd each(rows);
  const auto compare = [&](const auto& given, ps::Reduction reduction) {
    const ps::ClassificationOptions<double> options{reduction, 0.1, -1, by_class, by_row, each};
    const auto on = [&](int threads) {
      return testing::with_threads(threads, [&] {
        return ps::custom_loss(plain_cross_entropy, logits, given, ours, options).value;
      });
    };
    CHECK(on(1) == on(3));
    const Eigen::VectorXd own_rows = each;
    CHECK(testing::relative_error(
              on(1), ps::cross_entropy_loss(logits, given, theirs, options).value) < 1e-13);
    CHECK(testing::matrix_error(ours, theirs) < 1e-13);
    ps::cross_entropy_loss(logits, given, options);
    CHECK(testing::matrix_error(own_rows, each) < 1e-13);
  };
  compare(labels, ps::Reduction::mean);
  compare(soft, ps::Reduction::sum);
}

TEST_CASE_FIXTURE(LargeBatch,
                  "a custom loss names bad input, and passes on its function's exception") {
  const auto fussy = [](const auto& z, const auto& /*y*/, auto& /*gradient*/) {
    if (z[0] > 50) throw std::range_error(std::to_string(static_cast<int>(z[0])));
    return 0.0;
  };
  logits(700, 0) = 70;
  logits(1900, 0) = 190;
  CHECK(testing::message_of<std::range_error>([&] { ps::custom_loss(fussy, logits, labels); }) ==
        "70");
  logits(9, 2) = testing::not_a_number;
  CHECK_ERROR(std::domain_error, "row 9: the logit of class 2 is nan",
              ps::custom_loss(plain_cross_entropy, logits, labels));
  labels[3] = 13;
  CHECK_ERROR(std::domain_error, "row 3: the label is 13",
              ps::custom_loss(plain_cross_entropy, logits, labels));
}

TEST_CASE_FIXTURE(LargeBatch, "a formula on vectors gives what its plain function does") {
  const auto plain = [](const auto& z, const auto& y, auto& gradient) {
    const Eigen::ArrayXd miss = z.exp().log1p() - y;
    gradient = miss / (1 + (-z).exp());
    return miss.square().sum() / 2;
  };
  CHECK(testing::relative_error(ps::custom_loss(SoftplusSquares{}, logits, labels, ours).value,
                                ps::custom_loss(plain, logits, labels, theirs).value) < 1e-13);
  CHECK(testing::matrix_error(ours, theirs) < 1e-13);
}
