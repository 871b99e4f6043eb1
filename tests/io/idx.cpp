#include <possibility/io/idx.hpp>

#include "support/files.hpp"
#include "support/testing.hpp"

namespace {

std::string idx_header(std::initializer_list<std::uint32_t> shape, char type = 8) {
  std::string bytes{0, 0, type, static_cast<char>(shape.size())};
  for (const std::uint32_t size : shape) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes;
}

std::string gzipped(const testing::Scratch& scratch, const std::string& bytes) {
  const auto path = scratch.folder / "packed";
  gzFile file = gzopen(path.c_str(), "wb1");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return testing::contents(path);
}

}  // namespace

TEST_CASE_FIXTURE(testing::Scratch, "IDX files read the same plain or gzip") {
  std::string pixels(300 * 70 * 60, 0);  // Large enough for the buffer to grow.
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<char>(i % 251);
  const std::string plain = idx_header({300, 70, 60}) + pixels;
  for (const std::string& bytes : {plain, gzipped(*this, plain)}) {
    const auto array = ps::io::read_idx(write("images", bytes));
    CHECK(array.shape == std::vector<Index>{300, 70, 60});
    CHECK(array.values.rows() == 300);
    CHECK(std::memcmp(array.values.data(), pixels.data(), pixels.size()) == 0);
  }
  CHECK(ps::io::read_idx(write("none", idx_header({0, 28, 28}))).values.cols() == 784);
}

TEST_CASE_FIXTURE(testing::Scratch, "a bad IDX file is refused by name") {
  using ps::io::FileError, ps::io::read_idx;
  const std::string good = idx_header({2, 3}) + "abcdef";
  CHECK_ERROR(FileError, "absent: No such file", read_idx(folder / "absent"));
  CHECK_ERROR(FileError, "Is a directory", read_idx(folder));
  CHECK_ERROR(FileError, "bad: not an IDX file", read_idx(write("bad", "<html>")));
  CHECK_ERROR(FileError, "bad: the IDX type is 13", read_idx(write("bad", idx_header({1}, 13))));
  CHECK_ERROR(FileError, "bad: it holds more than the 6", read_idx(write("bad", good + "g")));
  CHECK_ERROR(FileError, "bad: the header claims more",
              read_idx(write("bad", idx_header({~0U, ~0U, ~0U}))));
  CHECK_ERROR(FileError, "holds 1 of the 4294967295",
              read_idx(write("bad", idx_header({~0U}) + "a")));
  std::string packed = gzipped(*this, good);
  for (const std::string& whole : {good, packed}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CAPTURE(size);
      CHECK_ERROR(FileError, "cut: truncated", read_idx(write("cut", whole.substr(0, size))));
    }
  }
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  CHECK_ERROR(FileError, "bad: the gzip stream is damaged", read_idx(write("bad", packed)));
}

TEST_CASE_FIXTURE(testing::Scratch, "a file is replaced whole or not at all") {
  const auto path = write("file", "old");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  ps::io::AtomicFile(path).write("abandoned");
  CHECK(testing::contents(path) == "old");
  ps::io::write_file(path, "new");
  CHECK(testing::contents(path) == "new");
  CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms::owner_all);
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
  create_symlink(folder / "nowhere", folder / "link");
  CHECK_ERROR(ps::io::FileError, "not a regular file", ps::io::write_file(folder / "link", ""));
  CHECK_ERROR(ps::io::FileError, "absent/file: No such file",
              ps::io::write_file(folder / "absent/file", ""));
}
