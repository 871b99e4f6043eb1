// Loads the model that classifier.cpp saved, and scores requests on several threads.

#include <possibility/models/serving/load_classifier.hpp>

#include <atomic>
#include <iostream>
#include <thread>

namespace ps = possibility;

int main(int argc, char** argv) {
  const auto model = ps::load_model<ps::Classifier>(argc > 1 ? argv[1] : "model.safetensors");
  std::atomic<int> refused = 0;
  const auto serve = [&] {
    ps::Classifier::Workspace workspace;  // One for each thread; only its first use allocates.
    for (int i = 0; i < 1000; ++i) {
      const Eigen::RowVector2f request(0, i % 2 == 0 ? 3 : 30);
      const ps::Classification& answer = model.predict(request, workspace);
      if (answer.abstain[0]) ++refused;
    }
  };
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) thread = std::thread(serve);
  for (std::thread& thread : threads) thread.join();

  std::cout << "Abstained on " << refused << " of 4000 requests\n";
  return refused == 2000 ? 0 : 1;
}
