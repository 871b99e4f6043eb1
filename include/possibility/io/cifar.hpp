#pragma once

// The binary version of CIFAR-10 and CIFAR-100. A record is a label (for CIFAR-100, a coarse and
// then a fine one), followed by 32 x 32 bytes of red, of green and of blue.

#include <possibility/io/gzip.hpp>

#include <array>
#include <cstdint>

namespace possibility::io {

enum class Cifar { ten = 10, hundred = 100 };

struct CifarImages {
  RowMatrix<std::uint8_t> pixels;  ///< an image in each row, with its channels innermost
  Eigen::VectorXi labels;          ///< for CIFAR-100, the fine ones
};

/// Twice the largest official file.
inline constexpr Index max_cifar_records = 100'000;

/// Reads one file, plain or gzip. Throws `FileError` if it is missing, empty, truncated, has a
/// label out of range, or holds more than `max_cifar_records`.
inline CifarImages read_cifar(const std::filesystem::path& path, Cifar set) {
  constexpr Index plane = 1024;
  const int classes = static_cast<int>(set);
  const std::size_t labels = set == Cifar::ten ? 1 : 2, size = labels + 3 * plane;
  GzipReader reader(path);
  const auto too_long = [&] {
    return FileError(path, "it holds more than the limit of ", max_cifar_records, " records");
  };
  if (is_regular_file(path) && file_size(path) > size * max_cifar_records) throw too_long();
  CifarImages images;
  const auto resize = [&](Index rows) {
    images.pixels.conservativeResize(rows, 3 * plane);
    images.labels.conservativeResize(rows);
  };
  std::array<std::uint8_t, 2 + 3 * plane> record{};
  Index count = 0;
  for (; const std::size_t read = reader.read(record.data(), size); ++count) {
    if (read < size)
      throw FileError(path, "truncated in record ", count, ", or not CIFAR-", classes);
    if (count == max_cifar_records) throw too_long();
    if (record[labels - 1] >= classes || (labels == 2 && record[0] >= 20)) {
      throw FileError(path, "record ", count, " has a label that CIFAR-", classes, " does not");
    }
    if (count == images.labels.size()) resize(std::min(max_cifar_records, 2 * count + 1));
    images.labels[count] = record[labels - 1];
    std::uint8_t* pixels = &images.pixels(count, 0);
    for (Index i = 0; i < 3 * plane; ++i) pixels[i] = record[labels + i % 3 * plane + i / 3];
  }
  if (count == 0) throw FileError(path, "it is empty");
  resize(count);
  return images;
}

}  // namespace possibility::io
