#pragma once

// `TableModel`, and its predictions. Include table/serving.hpp to load one as well, or
// table/model.hpp to fit one too.

#include <possibility/table/answers.hpp>
#include <possibility/table/fit_options.hpp>
#include <possibility/table/matching.hpp>
#include <possibility/table/schema_json.hpp>
#include <possibility/table/text_table.hpp>

namespace possibility {

struct TableFit;

/// A model that predicts one column of a table from the raw cells of the others. It never changes,
/// any number of threads may use it at once, and copying it is cheap.
class TableModel {
 public:
  TableModel(table::Schema schema, std::shared_ptr<const table::Estimator> estimator)
      : encoder_(std::make_shared<const table::Encoder>(std::move(schema))),
        estimator_(std::move(estimator)) {}

  /// What `possibility fit` does. Defined in table/model.hpp.
  static inline TableFit fit(const TextTable& cells, const TableFitOptions& options,
                             const OnNote& on_note = {});

  /// Throws `io::FileError` for a file that is missing or damaged, and `TableError` for a model
  /// that was not fitted to a table. Defined in table/serving.hpp.
  static inline TableModel load(const std::filesystem::path& path);
  /// Replaces the file whole, or leaves it as it was.
  void save(const std::filesystem::path& path) const {
    estimator_->save(path, table::schema_text(schema()));
  }

  /// What `possibility predict` does: an answer for each row, in order. Columns are matched by
  /// name, and a row with a cell that cannot be read abstains. Throws `TableError` if a column is
  /// absent or nothing settles its notation, and `std::invalid_argument` for a row of another size.
  [[nodiscard]] std::vector<TableAnswer> predict(const TextTable& cells,
                                                 const OnNote& on_note = {}) const;

  /// The same for one row, given as its cells by the names of their columns.
  [[nodiscard]] TableAnswer predict_row(const std::map<std::string, std::string>& row,
                                        const CellFormat& format = {}) const;

  [[nodiscard]] const table::Schema& schema() const { return encoder_->schema(); }
  /// In the order of `TableAnswer::probabilities`; none for regression.
  [[nodiscard]] const std::vector<std::string>& classes() const { return schema().classes; }

 private:
  friend class TablePredictor;

  std::shared_ptr<const table::Encoder> encoder_;
  std::shared_ptr<const table::Estimator> estimator_;
};

/// Answers the rows of a source a block at a time, in constant memory. It is for one thread, and
/// the source must outlive it.
class TablePredictor {
 public:
  struct Answered {
    std::vector<table::Record> rows;
    std::vector<TableAnswer> answers;
  };

  TablePredictor(TableModel model, table::Source& source)
      : model_(std::move(model)),
        source_(source),
        positions_(table::match_columns(model_.schema(), source)),
        parser_(table::parser_for(model_.schema(), source, positions_)) {}

  /// Nothing after the last row.
  std::optional<Answered> next_block() {
    using namespace table;
    const Schema& schema = model_.schema();
    const std::size_t rows = std::min(limits::block_rows, limits::block_values / schema.inputs());
    Block block = parser_.parse_leniently(source_.next_block(rows));
    if (block.rows.empty()) return {};
    const EncodedRows encoded = encode_rows(*model_.encoder_, block, positions_, all_rows(block));
    return Answered{std::move(block.rows), answer_rows(schema, *model_.estimator_, encoded)};
  }

 private:
  TableModel model_;
  table::Source& source_;
  table::Positions positions_;
  table::ValueParser parser_;
};

inline std::vector<TableAnswer> TableModel::predict(const TextTable& cells,
                                                    const OnNote& on_note) const {
  table::TextTableSource source(cells, on_note);
  TablePredictor predictor(*this, source);
  std::vector<TableAnswer> answers;
  answers.reserve(cells.rows.size());
  while (auto block = predictor.next_block())
    std::move(block->answers.begin(), block->answers.end(), std::back_inserter(answers));
  return answers;
}

inline TableAnswer TableModel::predict_row(const std::map<std::string, std::string>& row,
                                           const CellFormat& format) const {
  if (!schema().header) {
    throw TableError("predict_row", "the model's table had no header, so its columns go by their ",
                     "order; pass the cells to predict");
  }
  if (row.empty()) throw TableError("predict_row", "the row has no cells");
  TextTable cells{{}, std::vector<std::vector<std::string>>(1), format};
  for (const auto& [column, cell] : row) {
    cells.columns.push_back(column);
    cells.rows.front().push_back(cell);
  }
  return predict(cells).front();
}

}  // namespace possibility
