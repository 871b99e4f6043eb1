#pragma once

// Which rows are held out to measure a model.

#include <possibility/nn/random.hpp>
#include <possibility/table/training_table.hpp>

namespace possibility::table {

struct Fold {
  RowIndices training;
  RowIndices held_out;
};

/// From this size on, a model gains too little from the held-out rows to be worth training again.
inline constexpr std::size_t large_table_rows = 20'000;

/// A small table holds out one fifth after another, until 1,000 rows or all of them have had their
/// turn. A large one holds out a tenth, or about 5,000 rows if that is less. Each class is shared
/// evenly between the parts; one with a single row is never held out, so every fold can learn it.
inline std::vector<Fold> make_folds(const TrainingTable& table, std::uint64_t seed) {
  const std::size_t rows = table.targets.size();
  std::vector<Index> order = nn::shuffled(std::ssize(table.targets), seed);
  std::map<double, std::size_t> class_sizes;
  if (table.schema.classifies()) {
    for (const double label : table.targets) ++class_sizes[label];
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return table.targets[a] < table.targets[b]; });
  }
  constexpr std::size_t small_table_parts = 5, large_table_parts = 10;
  constexpr std::size_t least_held_out = 1000, most_held_out = 5000;
  const std::size_t parts = rows < large_table_rows
                                ? small_table_parts
                                : std::max(large_table_parts, rows / most_held_out);
  std::vector<Fold> folds(std::min(parts, (least_held_out * parts + rows - 1) / rows));
  std::size_t dealt = 0;
  for (const Index row : order) {
    const bool alone = table.schema.classifies() && class_sizes[table.targets[row]] == 1;
    const std::size_t part = alone ? parts : dealt++ % parts;
    for (std::size_t f = 0; f < folds.size(); ++f) {
      (f == part ? folds[f].held_out : folds[f].training).push_back(row);
    }
  }
  std::erase_if(folds, [](const Fold& fold) { return fold.held_out.empty(); });
  return folds;
}

}  // namespace possibility::table
