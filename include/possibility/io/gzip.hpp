#pragma once

#include <possibility/io/file.hpp>

#include <zlib.h>

#include <memory>

namespace possibility::io {

/// Reads a file that is plain or compressed with gzip, whatever its name.
class GzipReader {
 public:
  explicit GzipReader(const std::filesystem::path& path)
      : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw FileError::from_errno(path);
  }

  /// Returns how many bytes were read, which is less than `size` only at the end.
  std::size_t read(void* out, std::size_t size) {
    const std::size_t count = gzfread(out, 1, size, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw FileError::from_errno(path_);
    if (status == Z_BUF_ERROR) throw FileError(path_, "truncated: the gzip stream stops early");
    if (status != Z_OK) throw FileError(path_, "the gzip stream is damaged");
    return count;
  }

  void read_header(void* out, std::size_t size) {
    if (read(out, size) < size) throw FileError(path_, "truncated in its header");
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace possibility::io
