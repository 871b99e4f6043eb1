#include <possibility/io/file.hpp>

#include "support/files.hpp"
#include "support/testing.hpp"

TEST_CASE_FIXTURE(testing::Scratch, "a new file has no name until it replaces the old one") {
  namespace fs = std::filesystem;
  const fs::path path = write("file", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("file", folder / "link");
  const auto entries = [&] { return std::distance(fs::directory_iterator(folder), {}); };
  ps::io::AtomicFile file(folder / "link");
  file.write("new");
  CHECK(testing::contents(file.flush()) == "new");
  CHECK(testing::contents(path) == "old");
  CHECK(entries() == 2);
  file.commit();
  CHECK(testing::contents(path) == "new");
  CHECK(entries() == 2);
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_FIXTURE(testing::Scratch,
                  "a file that is read-only, or behind a stream, is not replaced") {
  const std::filesystem::path path = write("file", "old");
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND);
  CHECK_THROWS_AS(ps::io::write_file("/dev/fd/" + std::to_string(descriptor), "new"),
                  ps::io::FileError);
  close(descriptor);
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);
  CHECK_ERROR(ps::io::FileError, "it is read-only", ps::io::write_file(path, "new"));
  CHECK(testing::contents(path) == "old");
}
