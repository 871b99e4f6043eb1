// Fits a table of raw cells, saves the model, and answers requests from several threads as a
// service would.

#include <possibility/table/model.hpp>

#include <iostream>
#include <thread>

namespace ps = possibility;

int main() {
  ps::TextTable flats{.columns = {"area", "city", "rent"}};
  for (int i = 0; i < 40; ++i) {
    const int area = 30 + i * 7 % 80;
    flats.rows.push_back(
        {std::to_string(area) + " m2", i % 2 == 0 ? "Oslo" : "Rome", area > 70 ? "high" : "low"});
  }
  const ps::TableFit fit = ps::TableModel::fit(flats, {.target = "rent", .epochs = 30});
  std::cout << "held-out accuracy: " << fit.report.quality.accuracy << '\n';
  fit.model.save("rent.safetensors");

  const auto model = ps::TableModel::load("rent.safetensors");
  const ps::TableAnswer answer = model.predict_row({{"area", "95 m2"}, {"city", "Oslo"}});
  std::cout << answer.label << ", with probability " << answer.probability << '\n';

  std::vector<ps::TableAnswer> batch;
  std::thread other([&] {
    batch = model.predict({{"city", "area"}, {{"ROME", "40 m2"}, {"Paris", "40 m2"}}});
  });
  const ps::TableAnswer unreadable = model.predict_row({{"area", "big"}, {"city", "Oslo"}});
  other.join();
  std::cout << batch[1].reason << '\n' << unreadable.reason << '\n';

  const bool learned = fit.report.quality.accuracy > fit.report.baseline.accuracy &&
                       answer.label == "high" && batch[0].label == "low";
  return learned && batch[1].abstain && unreadable.abstain ? 0 : 1;
}
