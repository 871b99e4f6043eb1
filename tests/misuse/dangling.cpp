// Compiles as it is. Each macro stores a view of a temporary, which CMakeLists.txt tries to
// compile.

#include <possibility/loss/dappr.hpp>
#include <possibility/loss/gaussian.hpp>

#ifdef ROWS
#include <possibility/batch/dirichlet.hpp>
#endif

#include <vector>

namespace ps = possibility;

Eigen::VectorXf weights();
Eigen::MatrixXf matrix();
Eigen::ArrayXX<bool> mask();

void store_views() {
#ifdef LABELS
  const ps::Labels<float> labels(std::vector<int>{2, 0});
#elif defined(WEIGHTS)
  const ps::DapprOptions<float> options{.class_weights = weights().head(3)};
#elif defined(MASK)
  ps::GaussianOptions<float> options;
  options.mask = mask().transpose().topRows(2);
#elif defined(MATRIX)
  const ps::MatrixView<const float> view = matrix();
#elif defined(ROWS)
  const auto rows = ps::dirichlet_rows(matrix().topRows(2));
  Eigen::VectorXf out(2);
  ps::log_possibility(rows, matrix(), out);
#else
  const Eigen::VectorXf kept = weights();
  const auto head = kept.head(3);
  [[maybe_unused]] const ps::DapprOptions<float> options{.class_weights = head,
                                                         .sample_weights = kept};
#endif
}
