#pragma once

// Where tables come from and go to.

#include <possibility/io/file.hpp>

#include "output.hpp"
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

/// Throws if writing `out` would replace one of `others`.
inline void check_apart(const std::string& out, std::initializer_list<std::string> others) {
  const auto place = [](const std::string& path) {
    std::error_code unresolved;
    return weakly_canonical(std::filesystem::absolute(path), unresolved);
  };
  for (const std::string& other : others) {
    if (out.empty() || other.empty() || place(out).empty() || place(out) != place(other)) continue;
    throw Error(out, "this command also uses that file; expected another name for the output");
  }
}

/// A row of results for each row of input, after the columns that are copied from it. It goes to
/// standard output as it comes, or to a file that appears only on `finish`.
class Results {
 public:
  explicit Results(const std::string& path) {
    if (!path.empty() && path != "-") file_.emplace(path);
  }

  /// Copies the columns in `names`, and returns where they are.
  const std::vector<std::size_t>& keep(const Reader& reader,
                                       const std::vector<std::string>& names) {
    kept_ = reader.require_all(names);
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
  }

 private:
  std::optional<possibility::io::AtomicFile> file_;
  CsvWriter csv_;
  std::vector<std::size_t> kept_;
  std::vector<std::string> names_;
};

}  // namespace cli::table
