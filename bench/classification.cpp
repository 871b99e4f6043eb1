// The classification losses, scores and ranking metrics. An item is a logit, or a score.

#include <possibility/loss/edl.hpp>
#include <possibility/loss/scores.hpp>
#include <possibility/metrics/ranking.hpp>

#include "support.hpp"

#include <cstring>

namespace bench {
namespace {

using Floats = ps::RowMatrix<float>;

/// Times `call(logits, labels, gradient)`.
template <class Matrix, class Call>
void add_loss(const std::string& name, Index rows, Index classes, const Call& call, int threads = 1,
              double mean = 0) {
  add(name + '/' + shape(rows, classes), threads, rows * classes, [=] {
    return [call = call, logits = normal<Matrix>(rows, classes, 3, mean),
            given = labels(rows, classes),
            gradient = Matrix(rows, classes)]() mutable { call(logits, given, gradient); };
  });
}

const auto dappr = [](const auto& logits, const auto& given, auto& gradient) {
  benchmark::DoNotOptimize(ps::dappr_loss(logits, given, gradient));
};

void add_shape(Index rows, Index classes) {
  add_loss<Floats>("dappr", rows, classes, dappr);
  add_loss<Floats>("cross_entropy", rows, classes,
                   [](const auto& logits, const auto& given, auto& gradient) {
                     benchmark::DoNotOptimize(ps::cross_entropy_loss(logits, given, gradient));
                   });
  for (const auto& [name, variant] : {std::pair{"edl", ps::Edl::original},
                                      {"iedl", ps::Edl::fisher},
                                      {"redl", ps::Edl::relaxed}}) {
    add_loss<Floats>(
        name, rows, classes,
        [chosen = variant](const auto& logits, const auto& given, auto& gradient) {
          benchmark::DoNotOptimize(ps::edl_loss(logits, given, gradient, {.variant = chosen}));
        });
  }
  add("dappr_soft/" + shape(rows, classes), 1, rows * classes, [=] {
    const auto logits = normal<Floats>(rows, classes, 3);
    const Floats reversed = logits.reverse();
    return [logits, soft = ps::softmax_scores(reversed).probabilities,
            gradient = logits]() mutable { dappr(logits, soft, gradient); };
  });
  add_loss<Floats>("scores", rows, classes,
                   [vectors = Eigen::MatrixXf(rows, 3), predicted = Eigen::VectorXi(rows)](
                       const auto& logits, const auto&, auto& matrix) mutable {
                     ps::dappr_scores(logits, {.probabilities = matrix,
                                               .predicted = predicted,
                                               .aleatoric = vectors.col(0),
                                               .epistemic = vectors.col(1),
                                               .entropy = vectors.col(2)});
                   });
  add_loss<Floats>("copy", rows, classes, [](const auto& logits, const auto&, auto& gradient) {
    std::memcpy(gradient.data(), logits.data(), logits.size() * sizeof(float));
  });
  if (rows * classes > 100000) add_loss<Floats>("dappr", rows, classes, dappr, 2);
}

/// Neighbouring shapes, which should cost alike.
void add_sweeps() {
  for (const Index classes : {2,  3,  4,  5,  7,  8,   9,   15,  16,  17,   23,   31,   32,
                              33, 47, 63, 64, 65, 127, 129, 511, 513, 1025, 8191, 8193, 20000}) {
    const Index rows = 400000 / classes;
    add_loss<Floats>("sweep/rows", rows, classes, dappr);
    add_loss<Eigen::MatrixXf>("sweep/columns", rows, classes, dappr);
    add_loss<ps::RowMatrix<double>>("sweep/double", rows, classes, dappr);
  }
  for (const Index rows : {1, 2, 3, 4, 7, 8, 15, 16, 17, 33}) {
    add_loss<Floats>("sweep/few_rows", rows, 10, dappr);
    add_loss<Eigen::MatrixXf>("sweep/few_rows_columns", rows, 1000, dappr);
  }
  for (const int mean : {0, -40, -85, -100, -10000}) {
    add_loss<Floats>("sweep/logits_near_" + std::to_string(mean), 256, 200, dappr, 1, mean);
  }
  add_loss<Floats>("sweep/tenfold", 655360, 10, dappr);
  add_loss<Floats>("sweep/tenfold", 5120, 32000, dappr);
  add("sweep/inside_parallel_region/2x256x200", 2, 2 * 256 * 200, [] {
    return [logits = normal<Floats>(512, 200, 3), given = labels(256, 200),
            gradient = Floats(512, 200)]() mutable {
      ps::simd::parallel_for(2, 2, [&](Index half, int /*worker*/) {
        ps::dappr_loss(logits.middleRows(256 * half, 256), given,
                       gradient.middleRows(256 * half, 256));
      });
    };
  });
}

const bool registered = [] {
  for (const auto& [rows, classes] : {std::pair{64, 10},
                                      {65536, 2},
                                      {65536, 10},
                                      {4096, 100},
                                      {256, 200},
                                      {1024, 1000},
                                      {512, 32000}}) {
    add_shape(rows, classes);
  }
  for (const Index size : {1000000, 10000000}) {
    add((size > 1000000 ? "sweep/average_precision/" : "average_precision/") + std::to_string(size),
        1, size, [=] {
          return [scores = normal<Eigen::VectorXf>(size, 1), positive = labels(size, 2)] {
            benchmark::DoNotOptimize(ps::average_precision(scores, positive));
          };
        });
  }
  add_sweeps();
  return true;
}();

}  // namespace
}  // namespace bench
