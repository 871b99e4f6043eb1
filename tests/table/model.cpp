// `TableModel` with its networks, against the program.

#include "../../examples/cli/networks.hpp"
#include "support.hpp"
#include "support/files.hpp"

#include <fstream>
#include <thread>

namespace {

ps::TextTable listings(int count, int first) {
  ps::TextTable cells{{"area", "city", "listed", "price", "dear"}};
  const std::array cities{"Oslo", "Zürich", "New York, NY"};
  for (int i = first; i < first + count; ++i) {
    const int area = 900 + i * 37 % 400, price = area / 4 + 30 * (i % 3) + i * 7 % 11;
    cells.rows.push_back({i % 9 == 4 ? "NA" : join(area, ".5 m2"), cities[i % 3],
                          join(1 + i * 5 % 28, '/', 1 + i % 12, "/2024"), join(price),
                          price > 310 ? "yes" : "no"});
  }
  return cells;
}

/// New rows, some of which a model must abstain on.
ps::TextTable new_listings() {
  ps::TextTable cells = listings(20, 100);
  cells.rows[1][1] = "Paris";
  cells.rows[2][0] = "big";
  cells.rows[3][2] = "";
  return cells;
}

/// The answers as `predict --probabilities --exact-text` should write them, without its header.
std::string as_csv(const std::vector<ps::TableAnswer>& answers) {
  constexpr int price_digits = 7;
  CsvWriter csv(true);
  for (const ps::TableAnswer& answer : answers) {
    if (answer.class_index >= 0) {
      csv.text(answer.label).number(answer.probability);
    } else {
      for (const double x : {answer.value, answer.lower, answer.upper}) csv.number(x, price_digits);
    }
    csv.number(answer.aleatoric).number(answer.epistemic).number(answer.abstain ? 1 : 0);
    csv.text(answer.reason);
    for (const double probability : answer.probabilities) csv.number(probability);
    csv.end_row();
  }
  return csv.take();
}

struct Program : testing::Scratch {
  void write(const std::string& file, const ps::TextTable& cells) const {
    CsvWriter csv(true);
    for (const std::string& name : cells.columns) csv.text(name);
    for (const auto& row : cells.rows) {
      csv.end_row();
      for (const std::string& cell : row) csv.text(cell);
    }
    std::ofstream(folder / file) << csv.take() << '\n';
  }

  [[nodiscard]] std::string output(const std::string& arguments) const {
    const std::string command =
        join("cd ", folder, " && \"$POSSIBILITY\" ", arguments, " >out 2>notes");
    REQUIRE_MESSAGE(std::system(command.c_str()) == 0, testing::contents(folder / "notes"));
    return testing::contents(folder / "out");
  }
};

/// `TableModel::fit`, with the program's compiled networks. examples/table.cpp calls the real one.
ps::TableFit fit_networks(const ps::TextTable& cells, const TableFitOptions& options) {
  TextTableSource source(cells);
  return fit(source, options, train_table_network);
}

}  // namespace

TEST_CASE_FIXTURE(Program, "the library fits and predicts exactly as the commands do") {
  const ps::TextTable training = listings(30, 0), unseen = new_listings();
  write("training.csv", training);
  write("new.csv", unseen);
  for (const bool classifies : {true, false}) {
    const std::string target = classifies ? "dear" : "price", other = classifies ? "price" : "dear";
    CAPTURE(target);
    const auto summary = nlohmann::json::parse(
        output(join("fit training.csv --out theirs --json --epochs 1 --seed 3 --target ", target,
                    " --ignore ", other)));
    const ps::TableFit ours =
        fit_networks(training, {.target = target, .ignore = {other}, .epochs = 1, .seed = 3});
    ours.model.save(folder / "ours");
    CHECK((testing::contents(folder / "ours") == testing::contents(folder / "theirs")));
    const ps::TableQuality& quality = ours.report.quality;
    CHECK(summary["held_out"]["model"][classifies ? "log_loss" : "rmse"].get<double>() ==
          (classifies ? quality.log_loss : quality.rmse));

    const std::string printed =
        output(join("predict theirs new.csv --exact-text", classifies ? " --probabilities" : ""));
    const std::vector<ps::TableAnswer> answers = ours.model.predict(unseen);
    CHECK(as_csv(answers) == printed.substr(printed.find('\n') + 1));
    CHECK(as_csv(load_table_model(folder / "theirs").predict(unseen)) == as_csv(answers));
    CHECK(answers[1].reason == "city is a category never seen");
  }
}

TEST_CASE("threads that share a model get the answers of one thread") {
  const ps::TableModel model =
      load_table_model(POSSIBILITY_TEST_DIR "/reference/table-1.safetensors");
  const auto answer_all = [&model](int thread) {
    std::string all;
    for (int i = 0; i < 40; ++i) {
      all += as_csv({model.predict_row({{"area", join(300 + 10 * i + thread)},
                                        {"city", i % 5 == 0 ? "Paris" : "Zürich"},
                                        {"listed", join(1 + i % 28, " Mar 2024 ", thread, ":30")},
                                        {"age", ""}})});
    }
    return all;
  };
  std::array<std::string, 4> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (int k = 0; k < std::ssize(results); ++k)
    threads.emplace_back([&, k] { results[k] = answer_all(k); });
  for (std::thread& thread : threads) thread.join();
  for (int k = 0; k < std::ssize(results); ++k) CHECK(results[k] == answer_all(k));
  CHECK(results[0] != results[1]);
}

TEST_CASE("a model of plain numbers is not taken for a table's") {
  CHECK_ERROR(TableError, "it describes no table",
              load_table_model(POSSIBILITY_TEST_DIR "/reference/regressor-1.safetensors"));
}
