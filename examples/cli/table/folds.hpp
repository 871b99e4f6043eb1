#pragma once

// Which rows are held out to measure a model.

#include <possibility/nn/random.hpp>

#include "training.hpp"

namespace cli::table {

struct Fold {
  Selection training;
  Selection held_out;
};

/// From this size on, the rows held out are too small a loss to pay for another fit.
inline constexpr std::size_t large_table = 20'000;

/// A small table holds out one fifth after another, until 1,000 rows or all of them have had their
/// turn. A large one holds out a tenth, or about 5,000 rows if that is less. Each class is shared
/// evenly between the parts; one with a single row is never held out, so every fold can learn it.
inline std::vector<Fold> make_folds(const TrainingTable& table, std::uint64_t seed) {
  const std::size_t rows = table.answers.size();
  std::vector<possibility::Index> order =
      possibility::nn::shuffled(std::ssize(table.answers), seed);
  std::map<double, std::size_t> class_sizes;
  if (table.outline.classifies()) {
    for (const double label : table.answers) ++class_sizes[label];
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return table.answers[a] < table.answers[b]; });
  }
  const std::size_t parts = rows < large_table ? 5 : std::max<std::size_t>(10, rows / 5000);
  std::vector<Fold> folds(std::min(parts, (1000 * parts + rows - 1) / rows));
  std::size_t dealt = 0;
  for (const possibility::Index row : order) {
    const bool alone = table.outline.classifies() && class_sizes[table.answers[row]] == 1;
    const std::size_t part = alone ? parts : dealt++ % parts;
    for (std::size_t f = 0; f < folds.size(); ++f) {
      (f == part ? folds[f].held_out : folds[f].training).push_back(row);
    }
  }
  std::erase_if(folds, [](const Fold& fold) { return fold.held_out.empty(); });
  return folds;
}

}  // namespace cli::table
