#pragma once

// IDX, the format of MNIST: two zero bytes, a type, the number of dimensions, each dimension as a
// big-endian 32-bit integer, then the values.

#include <possibility/io/gzip.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace possibility::io {

struct IdxArray {
  std::vector<Index> shape;
  RowMatrix<std::uint8_t> values;  ///< a row for each entry of the first dimension
};

inline constexpr Index max_idx_bytes = Index{1} << 33;

/// Reads an IDX file of unsigned bytes, plain or gzip. Throws `FileError` if it is missing, of
/// another kind, truncated, longer than its header says, or larger than `max_idx_bytes`.
inline IdxArray read_idx(const std::filesystem::path& path) {
  GzipReader reader(path);
  const auto word = [&] {
    std::array<std::uint8_t, 4> bytes{};
    if (reader.read(bytes.data(), 4) < 4)
      throw FileError(path, "truncated: the IDX header is incomplete");
    return bytes;
  };
  const auto magic = word();
  if (magic[0] != 0 || magic[1] != 0 || magic[3] == 0) throw FileError(path, "not an IDX file");
  if (magic[2] != 8)
    throw FileError(path, "the IDX type is ", +magic[2], "; expected 8, unsigned bytes");

  IdxArray array;
  Index cols = 1, bound = 1;
  for (int axis = 0; axis < magic[3]; ++axis) {
    Index size = 0;
    for (const std::uint8_t byte : word()) size = size * 256 + byte;
    if (size > max_idx_bytes / bound)
      throw FileError(path, "the header claims more than the limit of ", max_idx_bytes, " bytes");
    if (size == 0 && axis > 0)
      throw FileError(path, "dimension ", axis, " is 0; expected at least 1");
    bound *= std::max<Index>(size, 1);
    cols *= axis > 0 ? size : 1;
    array.shape.push_back(size);
  }

  // Memory grows with what the file really holds, not with what its header claims.
  const Index total = array.shape[0] * cols;
  RowMatrix<std::uint8_t>& values = array.values;
  for (Index filled = 0; filled < total;) {
    values.conservativeResize(std::min(total, std::max<Index>(2 * filled, 1 << 20)), 1);
    filled += static_cast<Index>(reader.read(values.data() + filled, values.size() - filled));
    if (filled < values.size())
      throw FileError(path, "truncated: it holds ", filled, " of the ", total,
                      " values in its header");
  }
  values.resize(array.shape[0], cols);  // The size is the same, so the values stay.
  if (char extra = 0; reader.read(&extra, 1) > 0)
    throw FileError(path, "it holds more than the ", total, " values in its header");
  return array;
}

}  // namespace possibility::io
