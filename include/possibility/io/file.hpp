#pragma once

#include <possibility/detail/check.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string_view>
#include <system_error>

namespace possibility::io {

/// A file that cannot be read or written. The message is its path and the cause.
class FileError : public std::runtime_error {
 public:
  template <class... Parts>
  FileError(const std::filesystem::path& path, const Parts&... cause)
      : std::runtime_error(detail::concatenate(path.string(), ": ", cause...)) {}

  static FileError from_errno(const std::filesystem::path& path) {
    return {path, std::generic_category().message(errno)};
  }
};

/// Writes a file beside `path` and moves it there on `commit`, so that a crash, an error or a full
/// disk leaves the old file as it was.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path)
      : path_(resolved(path)),
        partial_(path_.parent_path() / (std::to_string(std::random_device{}()) + ".partial")),
        file_(std::fopen(partial_.c_str(), "wbx")) {
    if (file_ == nullptr) throw FileError::from_errno(path_);
    std::error_code absent;
    const auto old = std::filesystem::status(path_, absent);
    if (!absent) std::filesystem::permissions(partial_, old.permissions(), absent);
  }
  ~AtomicFile() {
    std::fclose(file_);
    std::remove(partial_.c_str());
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size())
      throw FileError::from_errno(path_);
  }

  /// Puts what has been written on the disk, and returns where it is until `commit`.
  const std::filesystem::path& flush() {
    if (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0) throw FileError::from_errno(path_);
    return partial_;
  }

  void commit() {
    if (std::rename(flush().c_str(), path_.c_str()) != 0) throw FileError::from_errno(path_);
  }

 private:
  /// The file behind any links. Renaming over a device, a pipe or a broken link would destroy it.
  static std::filesystem::path resolved(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::path target = weakly_canonical(path, error);
    if (error) throw FileError(path, error.message());
    const auto status = symlink_status(target, error);
    if (exists(status) && !is_regular_file(status))
      throw FileError(path, "it exists and is not a regular file");
    return target;
  }

  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::FILE* file_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace possibility::io
