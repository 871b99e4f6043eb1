#pragma once

// IDX, the format of MNIST: two zero bytes, a type, the number of dimensions, each dimension as a
// big-endian 32-bit integer, then the values.

#include <possibility/io/byte_array.hpp>

#include <array>

namespace possibility::io {

/// Reads an IDX file of unsigned bytes, plain or gzip. Throws `FileError` if it is missing, of
/// another kind, truncated, longer than its header says, or larger than `max_array_bytes`.
inline ByteArray read_idx(const std::filesystem::path& path) {
  GzipReader reader(path);
  std::array<std::uint8_t, 4> word{};
  reader.read_header(word.data(), word.size());
  if (word[0] != 0 || word[1] != 0 || word[3] == 0) throw FileError(path, "not an IDX file");
  if (word[2] != 8)
    throw FileError(path, "the IDX type is ", +word[2], "; expected 8, unsigned bytes");
  std::vector<Index> shape(word[3]);
  for (Index& size : shape) {
    reader.read_header(word.data(), word.size());
    for (const std::uint8_t byte : word) size = size * 256 + byte;
  }
  return read_byte_array(reader, shape);
}

}  // namespace possibility::io
