#pragma once

#include <possibility/io/file.hpp>

#include "csv/messages.hpp"

#include <fstream>
#include <iostream>

namespace cli {

/// A file or a pipe, or standard input for "-".
class Input {
 public:
  explicit Input(const std::string& path) : name_(path == "-" ? "standard input" : path) {
    if (path == "-") return;
    if (std::filesystem::is_directory(path))
      throw TableError(path, "it is a folder; expected a file");
    file_.open(path, std::ios::binary);
    if (!file_) throw possibility::io::FileError::from_errno(path);
  }

  std::istream& stream() { return file_.is_open() ? file_ : std::cin; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::ifstream file_;
};

}  // namespace cli
