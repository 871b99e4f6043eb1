#include <possibility/loss/edl.hpp>
#include <possibility/loss/scores.hpp>

#include "oracle.hpp"
#include "support/guarded.hpp"

#include <vector>

TEST_CASE("a temporary may be an argument") {
  const Eigen::MatrixXf logits{{1, 2, 3}, {0, -1, 4}};
  const std::vector<int> labels{2, 0};
  const Eigen::VectorXf weights{{1, 2, 3}};
  const auto longer = [] { return Eigen::VectorXf{{1, 2, 3, 4}}; };
  const float expected = ps::dappr_loss(logits, labels, {.class_weights = weights}).value;
  CHECK(expected != ps::dappr_loss(logits, labels).value);
  CHECK(ps::dappr_loss(logits, std::vector<int>{2, 0}, {.class_weights = longer().head(3)}).value ==
        expected);
}

TEST_CASE("a loss in place gives the same gradient, and names the true cause") {
  std::mt19937_64 random(5);
  for (const auto& shape : {std::pair<Index, Index>{37, 5}, {300, 40}, {3, 12'000}}) {
    const Index rows = shape.first, classes = shape.second;
    const Eigen::VectorXi labels = testing::random_labels(rows, classes - 1, random);
    ps::RowMatrix<float> logits = testing::uniform_matrix<float>(rows, classes, -4, 4, random);
    logits(1, classes - 1) = -std::numeric_limits<float>::infinity();
    for (int layout = 0; layout < 5; ++layout) {
      const auto check = [&](const auto& loss) {
        testing::Guarded<float> in(logits, layout), apart(logits, layout), same(logits, layout);
        CHECK(loss(in.view, apart.view) == loss(same.view, same.view));
        CHECK(testing::matrix_error(same.view, apart.view) == 0);
        in.view(rows - 1, 3) = std::numeric_limits<float>::quiet_NaN();
        CHECK_ERROR(std::domain_error, "the logit of class 3 is nan", loss(in.view, in.view));
      };
      using View = ps::MatrixView<float>;
      check([&](View z, View out) { return ps::dappr_loss(z, labels, out).value; });
      check([&](View z, View out) { return ps::cross_entropy_loss(z, labels, out).value; });
      check([&](View z, View out) { return ps::edl_loss(z, labels, out).value; });
      check([&](View z, View out) {
        return ps::dappr_loss(z, labels, out, {.label_smoothing = 0.1}).value;
      });
      check([&](View z, View out) {
        ps::dappr_scores(z, {.probabilities = out});
        return out(0, 0);
      });
    }
  }
  Eigen::MatrixXd z{{0, -testing::inf}};
  CHECK_ERROR(std::domain_error, "logit is -inf has a positive target",
              ps::cross_entropy_loss(z, std::array{1}, z));
}

TEST_CASE("either matrix of scores may replace the logits") {
  const Eigen::MatrixXf logits{{9, -4, -5}, {-3, -2, -4}};
  const ps::Scores<float> expected = ps::dappr_scores(logits);
  Eigen::MatrixXf z = logits, other(2, 3);
  ps::dappr_scores(z, {.alpha = other, .probabilities = z});
  CHECK(other == expected.alpha);
  CHECK(z == expected.probabilities);
  z = logits;
  ps::dappr_scores(z, {.alpha = z, .probabilities = other});
  CHECK(z == expected.alpha);
  CHECK(other == expected.probabilities);
}

TEST_CASE("any other overlap is refused") {
  using Shape = std::invalid_argument;
  Eigen::MatrixXf z = Eigen::MatrixXf::Zero(4, 4), soft = Eigen::MatrixXf::Constant(4, 4, 0.25F);
  const Eigen::Vector4i labels = Eigen::Vector4i::Zero();
  CHECK_ERROR(Shape, "gradient overlaps logits", ps::dappr_loss(z, labels, z.transpose()));
  CHECK_ERROR(Shape, "gradient overlaps logits",
              ps::dappr_loss(z.leftCols(3), labels, z.rightCols(3)));
  CHECK_ERROR(Shape, "gradient overlaps the labels", ps::dappr_loss(z, soft, soft));
  CHECK_ERROR(Shape, "per_row overlaps logits", ps::dappr_loss(z, labels, {.per_row = z.col(1)}));
  CHECK_ERROR(Shape, "alpha overlaps probabilities",
              ps::dappr_scores(z, {.alpha = z, .probabilities = z}));
}

TEST_CASE("two blocks of a matrix overlap exactly if they share an entry") {
  std::mt19937_64 random(6);
  constexpr Index size = 6;
  const ps::RowMatrix<float> matrix = ps::RowMatrix<float>::Zero(size, size);
  const auto run = [&] {
    const auto first = static_cast<Index>(random() % size);
    return ps::simd::Range{first, 1 + static_cast<Index>(random() % (size - first))};
  };
  const auto meet = [](ps::simd::Range a, ps::simd::Range b) {
    return a.first < b.first + b.count && b.first < a.first + a.count;
  };
  const auto footprint = [&](ps::simd::Range rows, ps::simd::Range cols) {
    const auto block =
        ps::MatrixView<const float>(matrix).block(rows.first, cols.first, rows.count, cols.count);
    return ps::detail::Footprint("", random() % 2 == 0 ? block : block.transposed());
  };
  int wrong = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const std::array<ps::simd::Range, 4> r{run(), run(), run(), run()};
    wrong += footprint(r[0], r[1]).overlaps(footprint(r[2], r[3])) !=
             (meet(r[0], r[2]) && meet(r[1], r[3]));
  }
  CHECK(wrong == 0);
}
