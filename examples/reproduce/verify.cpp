#include "../cli/console.hpp"
#include "../report/page.hpp"
#include "commands.hpp"
#include "nig_maximiser.hpp"
#include "proposition.hpp"

#include <nlohmann/json.hpp>

namespace experiments {
namespace {

struct VerifyOptions {
  int cases = 10000;
  std::uint64_t seed = 0;
  bool json = false;
};

void verify(const VerifyOptions& options) {
  std::vector<GapRecord> records = proposition::check(options.cases, options.seed);
  for (const GapRecord& record : nig_maximiser::check(options.cases, options.seed)) {
    records.push_back(record);
  }

  nlohmann::ordered_json checks;
  std::vector<std::vector<std::string>> table{{"check", "cases", "worst gap", "bound", "verdict"}};
  const auto brief = [](double x) {
    return (std::ostringstream() << std::setprecision(2) << x).str();
  };
  for (const GapRecord& record : records) {
    checks.push_back({{"name", record.name},
                      {"cases", record.cases},
                      {"worst_gap", record.worst},
                      {"bound", record.bound},
                      {"holds", record.holds()}});
    table.push_back({record.name, std::to_string(record.cases), brief(record.worst),
                     brief(record.bound), record.holds() ? "holds" : "MISSED"});
  }
  if (options.json) {
    std::cout << nlohmann::ordered_json{{"checks", checks}}.dump(2) << '\n';
  } else {
    std::cout << report::markdown(table);
  }
  for (const GapRecord& record : records) {
    if (!record.holds()) throw std::runtime_error("missed the bound of '" + record.name + "'");
  }
}

}  // namespace

void add_verify(cli::Command program) {
  const auto options = std::make_shared<VerifyOptions>();
  cli::Command command =
      program.subcommand("verify", "Check the closed forms against numerical search");
  command.option("--cases", options->cases, "Number of random cases").at_least_one();
  command.option("--seed", options->seed, "Seed of the cases");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { verify(*options); });
}

}  // namespace experiments
