#pragma once

#include <possibility/io/gzip.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace possibility::io {

template <class T>
struct StoredArray {
  std::vector<Index> shape;
  RowMatrix<T> values;  ///< a row for each entry of the first dimension
};

using ByteArray = StoredArray<std::uint8_t>;
using RealArray = StoredArray<double>;

inline constexpr Index max_array_bytes = Index{1} << 33;

/// The rest of a file, whose header gave `shape`, with each value's bytes as they are stored.
/// Memory grows with what the file really holds, not with what its header claims.
template <class T>
StoredArray<T> read_array(GzipReader& reader, const std::vector<Index>& shape) {
  const std::filesystem::path& path = reader.path();
  if (shape.empty()) throw FileError(path, "it has no dimensions; expected at least one");
  Index cols = 1, bound = sizeof(T);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < (axis > 0 ? 1 : 0))
      throw FileError(path, "dimension ", axis, " is ", shape[axis], "; expected at least 1");
    if (shape[axis] > max_array_bytes / bound)
      throw FileError(path, "the header claims more than the limit of ", max_array_bytes, " bytes");
    bound *= std::max<Index>(shape[axis], 1);
    cols *= axis > 0 ? shape[axis] : 1;
  }

  const Index total = shape[0] * cols;
  RowMatrix<T> values;
  for (Index filled = 0; filled < total;) {
    values.conservativeResize(std::min(total, std::max<Index>(2 * filled, 1 << 20)), 1);
    const std::size_t wanted = (values.size() - filled) * sizeof(T);
    filled += static_cast<Index>(reader.read(values.data() + filled, wanted) / sizeof(T));
    if (filled < values.size())
      throw FileError(path, "truncated: it holds ", filled, " of the ", total,
                      " values in its header");
  }
  values.resize(shape[0], cols);  // The size is the same, so the values stay.
  if (char extra = 0; reader.read(&extra, 1) > 0)
    throw FileError(path, "it holds more than the ", total, " values in its header");
  return {shape, std::move(values)};
}

inline ByteArray read_byte_array(GzipReader& reader, const std::vector<Index>& shape) {
  return read_array<std::uint8_t>(reader, shape);
}

}  // namespace possibility::io
