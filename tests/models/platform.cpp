// The threaded calls in a forked child, and on a thread with a small stack.

#include <possibility/batch/dirichlet.hpp>
#include <possibility/loss/edl.hpp>

#include "samples.hpp"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

/// Large enough for every call to use threads.
struct Workload {
  testing::Blobs data{1000, 1};
  ps::Classifier model = ps::Classifier({.epochs = 1}).fit(data.x, data.labels);
  ps::RowMatrix<double> logits = testing::normal_matrix(1000, 100, 2), gradient = logits;
  Eigen::VectorXd out{1000};

  double predict_and_score() {
    const ps::RowMatrix<double> p = ps::softmax_scores(logits).probabilities;
    ps::log_possibility(ps::dirichlet_rows(p), p, out);
    const auto wide = ps::RowMatrix<double>::Map(logits.data(), 10, 10'000);
    return model.predict(data.x).novelty.sum() + out.sum() +
           ps::dappr_loss(logits, p, gradient).value +
           ps::dappr_loss(wide, data.labels.head(10)).value +
           ps::edl_loss(logits, data.labels, gradient, {.variant = ps::Edl::fisher}).value;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Workload, "a forked child answers after its parent has used threads") {
  testing::with_threads(2, [&] {
    const auto fit_and_multiply = [&] {
      model.fit(data.x, data.labels);
      return (logits * logits.transpose()).sum();  // Eigen has threads of its own.
    };
    const double answer = predict_and_score(), product = fit_and_multiply();
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      const bool same = testing::relative_error(predict_and_score(), answer) < 1e-3 &&
                        testing::relative_error(fit_and_multiply(), product) < 1e-9;
      _exit(same ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  });
}

// Sanitizers and unoptimised builds have far larger frames.
#ifdef NDEBUG
TEST_CASE_FIXTURE(Workload, "predictions and losses stay within 96 KiB of stack") {
  constexpr char untouched = 0x5A;
  alignas(1 << 16) static std::array<char, 1 << 20> stack;
  stack.fill(untouched);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread{};
  const auto work = [](void* self) -> void* {
    static_cast<Workload*>(self)->predict_and_score();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, work, static_cast<Workload*>(this)) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  const auto used =
      stack.end() - std::find_if(stack.begin(), stack.end(), [](char c) { return c != untouched; });
  MESSAGE("KiB of stack: ", used / 1024);
  CHECK(used <= 96 * 1024);
}
#endif
