#pragma once

// Where tables come from and go to.

#include <possibility/io/file.hpp>

#include "output.hpp"
#include "places.hpp"
#include "reader.hpp"

#include <iostream>

namespace cli::table {

/// A file or a pipe, or standard input for "-".
class Input {
 public:
  explicit Input(const std::string& path) : name_(path == "-" ? "standard input" : path) {
    if (path == "-") return;
    if (std::filesystem::is_directory(path)) throw Error(path, "it is a folder; expected a file");
    file_.open(path, std::ios::binary);
    if (!file_) throw possibility::io::FileError::from_errno(path);
  }

  std::istream& stream() { return file_.is_open() ? file_ : std::cin; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::ifstream file_;
};

struct ResultOptions {
  std::string out;
  std::vector<std::string> keep;
  bool probabilities = false;
  bool exact_text = false;

  /// Empty for standard output, under any of its names.
  [[nodiscard]] std::string file() const { return is_standard_output(out) ? "" : out; }
};

/// A row of results for each row of input, after the columns that are copied from it. It goes to
/// standard output as it comes, or to a file that appears only on `finish`.
class Results {
 public:
  explicit Results(const ResultOptions& options) : keep_(options.keep), csv_(options.exact_text) {
    if (!options.file().empty()) file_.emplace(options.file());
  }

  /// Copies the columns that the options name, and returns where they are.
  const std::vector<std::size_t>& keep(const Reader& reader) {
    kept_ = reader.require_all(keep_);
    for (const std::size_t k : kept_) names_.push_back(reader.names()[k]);
    return kept_;
  }

  void header(const std::vector<std::string>& own) {
    names_.insert(names_.end(), own.begin(), own.end());
    std::set<std::string_view> seen;
    for (const std::string& name : names_) {
      if (!seen.insert(name).second) {
        throw Error("--keep", "the output would have two columns named ", cite(name));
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
    if (csv_.first_guarded().empty()) return;
    std::cerr << "Text that a spreadsheet would run, such as " << cite(csv_.first_guarded())
              << ", has gained an apostrophe; --exact-text leaves it as it is\n";
  }

 private:
  std::optional<possibility::io::AtomicFile> file_;
  std::vector<std::string> keep_;
  CsvWriter csv_;
  std::vector<std::size_t> kept_;
  std::vector<std::string> names_;
};

}  // namespace cli::table
