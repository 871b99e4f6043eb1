#pragma once

// The CSV that `predict` and `score` write.

#include <possibility/io/file.hpp>

#include "csv/reader.hpp"
#include "csv/writer.hpp"
#include "overwrite_guard.hpp"
#include "table_flags.hpp"

#include <iostream>
#include <set>

namespace cli {

/// The file that `--out` names, or "" for standard output under any of its names.
inline std::string output_file(const ResultOptions& options) {
  return is_standard_output(options.out) ? "" : options.out;
}

/// A row of results for each row of input, after the columns that are copied from it. It goes to
/// standard output as it comes, or to a file that appears only on `finish`.
class Results {
 public:
  explicit Results(const ResultOptions& options) : keep_(options.keep), csv_(options.exact_text) {
    if (!output_file(options).empty()) file_.emplace(output_file(options));
  }

  /// Copies the columns that the options name, and returns where they are.
  const std::vector<std::size_t>& keep(const Reader& reader) {
    for (const std::string& name : reader.listed_columns(keep_))
      kept_.push_back(reader.require(name));
    for (const std::size_t k : kept_) names_.push_back(reader.names()[k]);
    return kept_;
  }

  void header(const std::vector<std::string>& own) {
    names_.insert(names_.end(), own.begin(), own.end());
    std::set<std::string_view> seen;
    for (const std::string& name : names_) {
      if (!seen.insert(name).second) {
        throw TableError("--keep", "the output would have two columns named ", cite(name));
      }
      csv_.text(name);
    }
    csv_.end_row();
  }

  CsvWriter& row(const Record& source) {
    for (const std::size_t k : kept_) csv_.text(source[k]);
    return csv_;
  }

  void flush() {
    if (file_) return file_->write(csv_.take());
    if (!(std::cout << csv_.take() << std::flush)) {
      throw std::runtime_error("cannot write to standard output");
    }
  }

  void finish() {
    flush();
    if (file_) file_->commit();
    if (csv_.first_escaped().empty()) return;
    std::cerr << "Text that a spreadsheet would run, such as " << cite(csv_.first_escaped())
              << ", has gained an apostrophe; --exact-text leaves it as it is\n";
  }

 private:
  std::optional<possibility::io::AtomicFile> file_;
  std::vector<std::string> keep_;
  CsvWriter csv_;
  std::vector<std::size_t> kept_;
  std::vector<std::string> names_;
};

}  // namespace cli
