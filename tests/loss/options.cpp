#include <possibility/loss/cross_entropy.hpp>
#include <possibility/loss/dappr.hpp>
#include <possibility/loss/lambda_schedule.hpp>

#include "oracle.hpp"

#include <cfenv>

namespace {

struct Batch {
  std::mt19937_64 random{2};
  Index rows = 37, classes = 5;
  ps::RowMatrix<double> logits = testing::uniform_matrix<double>(rows, classes, -4, 4, random);
  ps::RowMatrix<double> soft = oracle::random_soft_labels<double>(rows, classes, random);
  Eigen::VectorXi labels = testing::random_labels(rows, classes, random);
  ps::RowMatrix<double> gradient = ps::RowMatrix<double>::Ones(rows, classes);
};

}  // namespace

TEST_CASE_FIXTURE(Batch, "weights, smoothing, the ignored label and reductions") {
  const Eigen::VectorXd by_row = testing::uniform_matrix<double>(rows, 1, 0, 2, random);
  const std::vector<double> by_class{1, 0, 2, 0.5, 3};
  labels[3] = labels[20] = -100;
  for (const bool is_soft : {false, true}) {
    for (const auto reduction : {ps::Reduction::mean, ps::Reduction::sum}) {
      Eigen::VectorXd per_row(rows), expected_rows(rows);
      ps::RowMatrix<double> expected(rows, classes);
      double total = 0;
      for (Index i = 0; i < rows; ++i) {
        oracle::Row y = oracle::row_of(soft, i);
        double weight = 0;
        for (Index k = 0; k < classes; ++k) {
          if (!is_soft) y[k] = labels[i] == k ? 1 : 0;
          weight += static_cast<double>(y[k]) * by_class[k] * by_row[i];
          y[k] = 0.9L * y[k] + 0.1L / classes;
        }
        const auto row = oracle::dappr(oracle::row_of(logits, i), y, 0.01);
        expected_rows[i] = weight * static_cast<double>(row.value);
        for (Index k = 0; k < classes; ++k)
          expected(i, k) = weight * static_cast<double>(row.gradient[k]);
        total += weight;
      }
      const double divisor = reduction == ps::Reduction::mean ? total : 1;
      expected /= divisor;
      const auto loss = ps::dappr_loss(
          logits, is_soft ? ps::Labels<double>(soft) : ps::Labels<double>(labels), gradient,
          {.lambda = 0.01,
           .reduction = reduction,
           .label_smoothing = 0.1,
           .ignore_label = -100,
           .class_weights = by_class,
           .sample_weights = by_row,
           .per_row = per_row});
      CHECK(testing::relative_error(loss.value, expected_rows.sum() / divisor) < 1e-13);
      CHECK(testing::matrix_error(per_row, expected_rows) < 1e-13);
      CHECK(testing::matrix_error(gradient, expected) < 1e-13);
    }
  }
}

TEST_CASE_FIXTURE(Batch, "labels of any integer type and stride; the gradient in place") {
  const double expected = ps::dappr_loss(logits, labels, gradient).value;
  const std::vector<std::uint8_t> bytes(labels.begin(), labels.end());
  const ps::RowMatrix<std::int64_t> table = labels.cast<std::int64_t>().replicate(1, 3);
  CHECK(ps::dappr_loss(logits, bytes).value == expected);
  CHECK(ps::dappr_loss(logits, table.col(1)).value == expected);
  CHECK(ps::dappr_loss(logits, labels, logits).value == expected);
  CHECK(testing::matrix_error(logits, gradient) == 0);
}

TEST_CASE_FIXTURE(Batch, "an empty or wholly ignored batch gives 0") {
  CHECK(ps::dappr_loss(Eigen::MatrixXd(0, 5), Eigen::VectorXi()).value == 0);
  labels.setConstant(7);
  logits(4, 2) = testing::not_a_number;
  const auto loss = ps::dappr_loss(logits, labels, gradient, {.ignore_label = 7});
  CHECK(loss.value == 0);
  CHECK(loss.surrogate == 0);
  CHECK(gradient.isZero(0));
}

TEST_CASE_FIXTURE(Batch, "a logit of minus infinity is no evidence") {
  ps::RowMatrix<double> far = logits, expected = gradient;
  far.col(1).setConstant(-1e4);
  logits.col(1).setConstant(-testing::inf);
  for (const auto& given : {ps::Labels<double>(labels), ps::Labels<double>(soft)}) {
    CHECK(ps::dappr_loss(logits, given, gradient).value ==
          ps::dappr_loss(far, given, expected).value);
    CHECK(testing::matrix_error(gradient, expected) == 0);
  }
  labels.setZero();
  CHECK(ps::cross_entropy_loss(logits, labels).value == ps::cross_entropy_loss(far, labels).value);
}

TEST_CASE("bad values name their row and cause") {
  using Error = std::domain_error;
  for (const Index classes : {3, 200}) {
    std::mt19937_64 random(3);
    const auto clean = testing::uniform_matrix<float>(700, classes, -4, 4, random);
    auto soft = oracle::random_soft_labels<float>(700, classes, random);
    Eigen::VectorXi labels = Eigen::VectorXi::Ones(700);
    for (const Index k : {1, 2}) {
      auto logits = clean;
      logits(650, k) = logits(690, 0) = std::numeric_limits<float>::quiet_NaN();
      const std::string place = "row 650: the logit of class " + std::to_string(k);
      CHECK_ERROR(Error, place + " is nan", ps::dappr_loss(logits, labels));
      CHECK_ERROR(Error, place + " is nan", ps::dappr_loss(logits, soft));
      CHECK_ERROR(Error, place + " is nan", ps::cross_entropy_loss(logits, labels));
      logits(650, k) = std::numeric_limits<float>::infinity();
      CHECK_ERROR(Error, place + " is inf", ps::dappr_loss(logits, labels, {.lambda = 0}));
      CHECK_ERROR(Error, place + " is inf", ps::dappr_loss(logits, soft));
      CHECK_ERROR(Error, place + " is inf", ps::cross_entropy_loss(logits, soft));
    }
    labels[300] = static_cast<int>(classes);
    CHECK_ERROR(Error, "row 300: the label is " + std::to_string(classes),
                ps::dappr_loss(clean, labels));
    labels[17] = -1;
    CHECK_ERROR(Error, "row 17: the label is -1",
                ps::dappr_loss(clean, labels, {.label_smoothing = 0.1}));
    soft.row(400) *= 0.5;
    CHECK_ERROR(Error, "row 400: the soft labels sum to 0.5", ps::dappr_loss(clean, soft));
    soft(9, 0) += 1;
    soft(9, 1) -= 1;
    CHECK_ERROR(Error, "row 9: the soft label of class 1 is -", ps::dappr_loss(clean, soft));
  }
}

TEST_CASE_FIXTURE(Batch, "bad shapes and options are named") {
  using Shape = std::invalid_argument;
  CHECK_ERROR(Shape, "labels has 5 entries; expected 37", ps::dappr_loss(logits, labels.head(5)));
  CHECK_ERROR(Shape, "gradient is 37 x 2", ps::dappr_loss(logits, labels, gradient.leftCols(2)));
  CHECK_ERROR(Shape, "soft labels is 37 x 4", ps::dappr_loss(logits, soft.leftCols(4)));
  CHECK_ERROR(Shape, "logits is 37 x 1", ps::dappr_loss(logits.leftCols(1), labels));
  const std::vector<double> weights{1, 1, -1, 1, 1};
  CHECK_ERROR(Shape, "sample_weights has 5",
              ps::dappr_loss(logits, labels, {.sample_weights = weights}));
  CHECK_ERROR(std::domain_error, "class_weights[2] is -1",
              ps::dappr_loss(logits, labels, {.class_weights = weights}));
  CHECK_ERROR(std::domain_error, "lambda is -1", ps::dappr_loss(logits, labels, {.lambda = -1}));
  CHECK_ERROR(std::domain_error, "label_smoothing is 2",
              ps::dappr_loss(logits, labels, {.label_smoothing = 2}));
}

TEST_CASE("what would be skipped or overflow in silence is refused") {
  Eigen::MatrixXf logits = Eigen::MatrixXf::Zero(4, 2);
  const Eigen::Vector4i labels(0, 1, 0, 1);
  Eigen::VectorXf unsized;
  CHECK_ERROR(std::invalid_argument, "per_row has 0 entries",
              ps::dappr_loss(logits, labels, {.per_row = unsized}));
  for (const float weight : {1e-42F, 1e-39F, 1e38F}) {
    const std::vector<float> weights(4, weight);
    CHECK_ERROR(std::domain_error, "the weights sum to",
                ps::dappr_loss(logits, labels, {.sample_weights = weights}));
  }
  logits(1, 1) = -std::numeric_limits<float>::infinity();
  CHECK_ERROR(std::domain_error, "row 1: a class whose logit is -inf",
              ps::cross_entropy_loss(logits, labels));
  logits.setConstant(1e19F);
  CHECK_ERROR(std::domain_error, "overflows", ps::dappr_loss(logits, labels, {.lambda = 1}));

  using ps::detail::TemporaryOwner;
  static_assert(TemporaryOwner<std::vector<float>> && TemporaryOwner<std::array<float, 2>> &&
                TemporaryOwner<Eigen::Vector2f>);
  static_assert(!TemporaryOwner<std::vector<float>&> && !TemporaryOwner<std::span<float>> &&
                !TemporaryOwner<decltype(logits.col(0))>);
}

TEST_CASE("the same bits at any thread count, with subnormals left on") {
  std::mt19937_64 random(4);
  const auto logits = testing::uniform_matrix<float>(3001, 23, -9, 9, random);
  const Eigen::VectorXi labels = testing::random_labels(3001, 23, random);
  ps::RowMatrix<float> first = logits, second = logits;
  const auto on = [&](int threads, ps::RowMatrix<float>& gradient) {
    return testing::with_threads(threads,
                                 [&] { return ps::dappr_loss(logits, labels, gradient).value; });
  };
  CHECK(on(1, first) == on(3, second));
  CHECK(testing::matrix_error(first, second) == 0);
  const volatile float least = std::numeric_limits<float>::min();
  CHECK(least / 4 > 0);
}

TEST_CASE_FIXTURE(Batch, "a loss allocates nothing" * doctest::skip(!testing::counts_allocations)) {
  CHECK(testing::allocations_in([&] { soft = oracle::one_hot<double>(labels, classes); }) > 0);
  CHECK(testing::allocations_in([&] {
          ps::dappr_loss(logits, labels, gradient, {.ignore_label = 1});
          ps::dappr_loss(logits.leftCols(5), soft, gradient.leftCols(5));
        }) == 0);
}

TEST_CASE("lambda schedules") {
  CHECK(ps::LambdaSchedule::constant(0.5)(0) == 0.5);
  CHECK(ps::LambdaSchedule::warm_up(0.5)(0) == 0);
  CHECK(ps::LambdaSchedule::warm_up(0.5)(5) == 0.25);
  CHECK(ps::LambdaSchedule::warm_up(0.5)(50) == 0.5);
  CHECK(ps::LambdaSchedule::linear(0.5, 100)(25) == 0.125);
}
