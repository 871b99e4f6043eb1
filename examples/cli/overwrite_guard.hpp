#pragma once

// Keeps a command from writing over what it reads, or two of its outputs over each other.

#include "csv/messages.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <vector>

namespace cli {

/// A file, however it is reached: by any path or link, or through a standard stream.
class FileIdentity {
 public:
  /// "-" is the given stream, and an empty path is no place.
  FileIdentity(const std::string& path, int stream)
      : name_(path != "-"               ? path
              : stream == STDIN_FILENO  ? "standard input"
              : stream == STDOUT_FILENO ? "standard output"
                                        : "standard error") {
    if (path.empty()) return;
    // Saving resolves a path such as absent/../file, which the system itself does not.
    std::error_code unresolved;
    const auto resolved = weakly_canonical(std::filesystem::absolute(path), unresolved);
    struct stat status {};
    if (path == "-" ? fstat(stream, &status) == 0
                    : stat(path.c_str(), &status) == 0 || stat(resolved.c_str(), &status) == 0) {
      identity_ = {status.st_dev, status.st_ino};
      regular_ = S_ISREG(status.st_mode);
    } else if (path != "-") {
      future_ = resolved;
    }
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// False for a pipe, a terminal or a device, in which nothing is stored.
  [[nodiscard]] bool is_stored() const { return regular_ || !future_.empty(); }

  [[nodiscard]] bool is(const FileIdentity& other) const {
    return identity_ ? identity_ == other.identity_ : !future_.empty() && future_ == other.future_;
  }

 private:
  std::string name_;
  std::optional<std::pair<dev_t, ino_t>> identity_;
  std::filesystem::path future_;  ///< of a file that does not exist yet
  bool regular_ = false;
};

inline bool is_standard_output(const std::string& path) {
  return path.empty() || path == "-" || FileIdentity(path, STDOUT_FILENO).is({"-", STDOUT_FILENO});
}

/// Throws if the command would replace, or add to, a file that it also uses in another way. It
/// writes to standard output and standard error, and replaces the files in `outputs`.
inline void check_apart(std::initializer_list<std::string> inputs,
                        std::initializer_list<std::string> outputs) {
  std::vector<FileIdentity> used;
  for (const std::string& path : inputs) used.emplace_back(path, STDIN_FILENO);
  const auto claim = [&](const FileIdentity& place) {
    for (const FileIdentity& other : used) {
      if (!place.is_stored() || !place.is(other)) continue;
      throw TableError(place.name(), "this command also uses that file",
                       other.name() != place.name() ? ", as " + other.name() : "",
                       "; expected another place for the output");
    }
    used.push_back(place);
  };
  claim({"-", STDOUT_FILENO});
  used.emplace_back("-", STDERR_FILENO);
  for (const std::string& path : outputs) claim({path, STDOUT_FILENO});
}

}  // namespace cli
