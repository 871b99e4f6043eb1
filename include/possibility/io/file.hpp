#pragma once

#include <possibility/detail/check.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <string_view>
#include <system_error>
#include <tuple>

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

/// Writes a file that has no name, and puts it at `path` on `commit`. So an error, a signal, a
/// crash or a full disk leaves the old file as it was, and nothing beside it.
class AtomicFile {
 public:
  /// Refuses a file that is read-only, and anything that is not a regular file.
  explicit AtomicFile(const std::filesystem::path& path)
      : path_(resolved(path)),
        partial_(path_.parent_path() / (std::to_string(std::random_device{}()) + ".partial")),
        file_(open_unnamed()) {}
  ~AtomicFile() { std::remove(partial_.c_str()); }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes) { append(file_, bytes); }

  /// Puts what has been written on the disk, and returns a path from which to read it.
  std::filesystem::path flush() {
    synchronise(file_);
    return "/dev/fd/" + std::to_string(fileno(file_.get()));
  }

  /// A link cannot replace a file, so the new one has another name for a moment.
  void commit() {
    if (linkat(AT_FDCWD, flush().c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      copy_to_partial();
    check(std::rename(partial_.c_str(), path_.c_str()) == 0);
  }

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  /// The file behind any links. Renaming over a device, a pipe or a broken link would destroy it,
  /// and over the file behind a descriptor, as /dev/stdout is, would lose what it was to add to.
  static std::filesystem::path resolved(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::path target = weakly_canonical(absolute(path, error), error);
    if (error) throw FileError(path, error.message());
    for (auto link = absolute(path); is_symlink(link, error) && exists(link, error);
         link = link.parent_path() / read_symlink(link)) {
      if (canonical(link.parent_path()).string().starts_with("/proc/"))
        throw FileError(path, "it stands for a stream that is open; expected a file's own name");
    }
    const auto status = symlink_status(target, error);
    if (!exists(status)) return target;
    if (!is_regular_file(status)) throw FileError(path, "it exists and is not a regular file");
    // Root may write anything, but the mark still says that the file is to be kept.
    using std::filesystem::perms;
    const perms writing = perms::owner_write | perms::group_write | perms::others_write;
    if ((status.permissions() & writing) == perms::none || access(target.c_str(), W_OK) != 0)
      throw FileError(path, "it is read-only");
    return target;
  }

  void check(bool succeeded) const {
    if (!succeeded) throw FileError::from_errno(path_);
  }

  /// A new file, with the owner and the permissions of the one that it will replace.
  [[nodiscard]] File adopt(int descriptor) const {
    check(descriptor >= 0);
    File file(fdopen(descriptor, "w+b"), std::fclose);
    check(file != nullptr);
    if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
      // Only root can give a file away, and some file systems have no permissions.
      std::ignore = fchown(descriptor, old.st_uid, old.st_gid);
      std::ignore = fchmod(descriptor, old.st_mode & 0777);
    }
    return file;
  }

  [[nodiscard]] File open_partial() const {
    return adopt(open(partial_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }

  /// Linux can make a file with no name, on most file systems. Elsewhere the name is removed.
  [[nodiscard]] File open_unnamed() const {
#ifdef O_TMPFILE
    const int descriptor = open(path_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor >= 0) return adopt(descriptor);
#endif
    File file = open_partial();
    std::remove(partial_.c_str());
    return file;
  }

  /// A file whose name was removed cannot be given another.
  void copy_to_partial() const {
    const File copy = open_partial();
    std::rewind(file_.get());
    std::array<char, 1 << 14> block{};
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), file_.get()))
      append(copy, {block.data(), size});
    check(std::ferror(file_.get()) == 0);
    synchronise(copy);
  }

  void append(const File& file, std::string_view bytes) const {
    check(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
  }

  void synchronise(const File& file) const {
    check(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
  }

  std::filesystem::path path_;
  std::filesystem::path partial_;
  File file_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace possibility::io
