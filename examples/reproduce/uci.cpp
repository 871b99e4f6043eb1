// The UCI regression benchmark of Hernandez-Lobato and Adams (2015).

#include <possibility/metrics/regression.hpp>
#include <possibility/nn/random.hpp>

#include "../cli/findings.hpp"
#include "commands.hpp"
#include "regression.hpp"
#include "statistic.hpp"
#include "uci_files.hpp"

namespace experiments {
namespace uci {
namespace {

using Json = nlohmann::ordered_json;

struct Benchmark {
  const char* name;
  const char* target;
  Index rows;
  Index columns;
  Index splits;
  std::array<std::array<double, 2>, 2> published;  ///< RMSE and NLL, for each of `published_rows`
};

// As quoted by Matsubara, arXiv:2405.09536, Table 1.
constexpr std::array published_rows{"deep ensembles, published", "evidential, published"};
constexpr std::array<Benchmark, 7> benchmarks{{
    {"concrete", "compressive_strength", 1030, 9, 20, {{{6.03, 3.06}, {5.85, 3.01}}}},
    {"energy", "heating_load", 768, 9, 20, {{{2.09, 1.38}, {2.06, 1.39}}}},
    {"kin8nm", "y", 8192, 9, 20, {{{0.09, -1.20}, {0.09, -1.24}}}},
    {"power", "PE", 9568, 5, 20, {{{4.11, 2.79}, {4.23, 2.81}}}},
    {"protein", "RMSD", 45730, 10, 5, {{{4.71, 2.83}, {4.64, 2.63}}}},
    {"wine-red", "quality", 1599, 12, 20, {{{0.64, 0.94}, {0.61, 0.89}}}},
    {"yacht", "residuary_resistance", 308, 7, 20, {{{1.58, 1.18}, {1.57, 1.03}}}},
}};

struct Metric {
  const char* key;
  const char* heading;
};

constexpr std::array<Metric, 6> metrics{{{"rmse", "RMSE"},
                                         {"nll", "Negative log-likelihood"},
                                         {"crps", "CRPS"},
                                         {"coverage", "Coverage of 95% intervals"},
                                         {"width", "Width of 95% intervals"},
                                         {"abstained", "Share of rows abstained on"}}};
constexpr std::array levels{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95};

struct Options {
  std::string data = "data";
  std::vector<std::string> sets;
  std::vector<std::string> methods{"projected", "possibilistic", "evidential", "gaussian"};
  int splits = 0;  ///< 0 for all
  int epochs = 0;  ///< 0 for the regressor's own
  bool validation = false;
  bool gaps = false;
  bool quick = false;
  cli::Destination destination;

  [[nodiscard]] bool is_benchmark() const { return !validation && !gaps; }
};

struct Outcome {
  std::array<Statistic, metrics.size()> figures;
  std::array<Statistic, levels.size()> coverage;
};

struct DataSet {
  std::string name;
  const Benchmark* benchmark = nullptr;  ///< null for a table of the user's own
  Eigen::MatrixXd table{};
  std::vector<std::set<Index>> splits{};
  std::map<std::string, Outcome> outcomes{};
};

/// For each input, the middle third of the rows when they are sorted by it.
std::vector<std::set<Index>> middle_thirds(const Eigen::MatrixXd& table) {
  std::vector<std::set<Index>> splits;
  for (Index column = 0; column + 1 < table.cols(); ++column) {
    std::vector<Index> order = ps::nn::shuffled(table.rows(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return table(a, column) < table(b, column); });
    splits.emplace_back(order.begin() + table.rows() / 3, order.end() - table.rows() / 3);
  }
  return splits;
}

DataSet load(const Options& options, const std::string& name) {
  const std::filesystem::path folder = std::filesystem::path(options.data) / "uci";
  const auto table_path = folder / (name + ".csv"), splits_path = folder / (name + ".splits.txt");
  DataSet set{name};
  for (const Benchmark& known : benchmarks) {
    if (name == known.name) set.benchmark = &known;
  }
  const auto expect = [&](const auto& path, Index count, Index Benchmark::*wanted,
                          const char* what) {
    if (set.benchmark == nullptr || count == set.benchmark->*wanted) return;
    throw FileError(path, "there are ", count, what, "; expected the benchmark's ",
                    set.benchmark->*wanted);
  };
  set.table = read_table(table_path, set.benchmark != nullptr ? set.benchmark->target : "");
  expect(table_path, set.table.cols(), &Benchmark::columns, " columns");
  expect(table_path, set.table.rows(), &Benchmark::rows, " lines after the header");
  set.splits = options.gaps ? middle_thirds(set.table) : read_splits(splits_path, set.table.rows());
  if (!options.gaps) expect(splits_path, std::ssize(set.splits), &Benchmark::splits, " lines");
  if (options.splits > 0 && options.splits < std::ssize(set.splits))
    set.splits.resize(options.splits);
  return set;
}

void run_split(const Options& options, DataSet& set, std::size_t split) {
  std::vector<Index> kept, tested;
  for (Index row = 0; row < set.table.rows(); ++row) {
    (set.splits[split].contains(row) ? tested : kept).push_back(row);
  }
  Eigen::MatrixXd train = ps::nn::take_rows(set.table, kept), test;
  if (options.validation) {
    const ps::nn::Split inner = ps::nn::split(train.rows(), 0.1, split);
    test = ps::nn::take_rows(train, inner.held_out);
    train = ps::nn::take_rows(train, inner.training);
  } else {
    test = ps::nn::take_rows(set.table, tested);
  }
  const Index inputs = train.cols() - 1;
  const Eigen::MatrixXd y = test.rightCols(1);
  for (const std::string& method : options.methods) {
    ps::RegressorOptions settings = regression_methods().at(method);
    settings.hidden = {50};
    settings.seed = split;
    if (options.epochs > 0) settings.epochs = options.epochs;
    const ps::Regressor model =
        trained_regressor(settings, train.leftCols(inputs), train.rightCols(1));
    const ps::Predictions p = predictions_of(model, test.leftCols(inputs));
    const std::array scores{
        ps::rmse(p, y),
        ps::negative_log_likelihood(p, y),
        ps::crps(p, y),
        ps::interval_coverage(p, y),
        ps::interval_width(p),
        estimates_of(model, test.leftCols(inputs)).abstain.cast<double>().mean()};
    Outcome& outcome = set.outcomes[method];
    for (std::size_t m = 0; m < scores.size(); ++m) outcome.figures[m].values.push_back(scores[m]);
    // y is in the central interval of level c when |2 cdf(y) - 1| <= c.
    Eigen::ArrayXd reach(y.rows());
    for (Index i = 0; i < y.rows(); ++i) reach[i] = std::abs(2 * p(i).cdf(y(i)) - 1);
    for (std::size_t k = 0; k < levels.size(); ++k) {
      outcome.coverage[k].values.push_back((reach <= levels[k]).cast<double>().mean());
    }
  }
}

report::Table metric_table(const Options& options, const std::vector<DataSet>& sets,
                           std::size_t m) {
  const bool compared = m < 2 && options.is_benchmark();
  report::Table table{{"method"}};
  for (const DataSet& set : sets) table[0].push_back(set.name);
  if (compared) table[0].emplace_back("beats ensembles");
  for (const std::string& method : options.methods) {
    auto& row = table.emplace_back(1, method);
    int wins = 0, contests = 0;
    for (const DataSet& set : sets) {
      const Statistic& figure = set.outcomes.at(method).figures[m];
      row.push_back(figure.text(m != 1 && figure.mean() < 1 ? 3 : 2, figure.standard_error()));
      if (!compared || set.benchmark == nullptr) continue;
      ++contests;
      wins += figure.mean() < set.benchmark->published[0][m] ? 1 : 0;
    }
    if (compared) row.push_back(report::join(wins, " of ", contests));
  }
  for (std::size_t source = 0; compared && source < published_rows.size(); ++source) {
    auto& row = table.emplace_back(1, published_rows[source]);
    for (const DataSet& set : sets) {
      row.push_back(set.benchmark != nullptr ? report::fixed(set.benchmark->published[source][m], 2)
                                             : "");
    }
    row.emplace_back();
  }
  return table;
}

report::Plot calibration_plot(const Options& options, const DataSet& set) {
  report::Plot plot(set.name, {.label = "level of the interval", .lower = 0, .upper = 1},
                    {.label = "share of targets inside", .lower = 0, .upper = 1});
  plot.line({0, 1}, {0, 1}, {"calibrated", report::Colour::black, true});
  for (const std::string& method : options.methods) {
    report::Values shares;
    for (const Statistic& figure : set.outcomes.at(method).coverage)
      shares.push_back(figure.mean());
    plot.line({levels.begin(), levels.end()}, shares, {method});
  }
  return plot;
}

Json as_json(const DataSet& set, const std::string& method) {
  Json json{{"data_set", set.name}, {"method", method}};
  const auto& figures = set.outcomes.at(method).figures;
  for (std::size_t m = 0; m < metrics.size(); ++m) json[metrics[m].key] = figures[m].mean();
  for (std::size_t m = 0; m < metrics.size(); ++m) {
    json["standard_error"][metrics[m].key] = figures[m].standard_error();
    json["splits"][metrics[m].key] = figures[m].values;
  }
  return json;
}

Json published(const Options& options, const std::vector<DataSet>& sets) {
  Json rows = Json::array();
  for (std::size_t source = 0; options.is_benchmark() && source < published_rows.size(); ++source) {
    Json& row = rows.emplace_back(Json{{"label", published_rows[source]}});
    for (const DataSet& set : sets) {
      for (std::size_t m = 0; set.benchmark != nullptr && m < 2; ++m)
        row[set.name][metrics[m].key] = set.benchmark->published[source][m];
    }
  }
  return rows;
}

void reproduce(const Options& options) {
  if (std::set(options.methods.begin(), options.methods.end()).size() < options.methods.size()) {
    throw cli::UsageError("--method", "a method is named twice");
  }
  std::vector<DataSet> sets;
  double runs = 0, done = 0;
  for (const std::string& name : options.sets) {
    runs += static_cast<double>(sets.emplace_back(load(options, name)).splits.size());
  }
  cli::Findings findings("uci", "UCI regression", options.destination);
  cli::ProgressMeter meter;
  for (DataSet& set : sets) {
    for (std::size_t split = 0; split < set.splits.size(); ++split) {
      run_split(options, set, split);
      meter.update(report::join(set.name, ", split ", split), ++done / runs);
    }
    meter.line(report::join(set.name, ", splits: ", set.splits.size()), done / runs);
  }

  findings.page().text(
      "The ready-made regressor with one hidden layer of 50 units, and the same settings for every "
      "data set. It holds out a tenth of the training rows to choose its weights and to temper its "
      "evidence. Published rows are as quoted by Matsubara (arXiv:2405.09536, Table 1).");
  const std::string note =
      report::join("Mean +- standard error over ",
                   options.splits > 0 ? report::join("the first ", options.splits) : "all",
                   options.gaps ? " gaps, on " : " splits, on ",
                   options.validation ? "validation" : "test", " rows.");
  for (std::size_t m = 0; m < metrics.size(); ++m) {
    findings.table(metrics[m].heading, note, metric_table(options, sets, m));
  }
  std::vector<report::Plot> plots;
  Json results;
  for (const DataSet& set : sets) {
    plots.push_back(calibration_plot(options, set));
    for (const std::string& method : options.methods) results.push_back(as_json(set, method));
  }
  findings.page().heading("Calibration of the intervals").plots(plots);
  Json settings{{"scored_rows", options.validation ? "validation" : "test"}};
  if (options.gaps) settings["gaps"] = true;
  if (options.epochs > 0) settings["epochs"] = options.epochs;
  findings.publish({{"settings", settings},
                    {"seconds", meter.seconds()},
                    {"results", results},
                    {"published", published(options, sets)}});
}

}  // namespace
}  // namespace uci

void add_uci(cli::Command reproduce) {
  const auto options = std::make_shared<uci::Options>();
  for (const uci::Benchmark& benchmark : uci::benchmarks)
    options->sets.emplace_back(benchmark.name);
  cli::Command command = reproduce.subcommand("uci", "Regression on seven standard tables");
  command.option("--data", options->data, "Folder that holds uci/NAME.csv and uci/NAME.splits.txt");
  command.option("--sets", options->sets, "One or several names").comma_separated();
  command.option("--method", options->methods, "One or several")
      .comma_separated()
      .one_of(cli::names_in(regression_methods()));
  command.option("--splits", options->splits, "Use only the first so many splits")
      .at_least_one()
      .hide_default();
  command.option("--epochs", options->epochs, "Epochs of each run, if not the regressor's own")
      .at_least_one()
      .hide_default();
  command.flag("--validation", options->validation,
               "Score a tenth of the training rows, and leave the test rows unused");
  command.flag("--gaps", options->gaps,
               "Split by each input in turn, and test on its middle third");
  command.flag("--quick", options->quick, "Two splits");
  options->destination.add_flags(command);
  command.footer("Example: possibility reproduce uci --data data --quick --out results");
  command.on_run([options] {
    if (options->quick && options->splits == 0) options->splits = 2;
    uci::reproduce(*options);
  });
}

}  // namespace experiments
