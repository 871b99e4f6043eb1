#pragma once

// NumPy's .npy: a magic string, a version, the length of a header that is a Python dictionary, the
// header, then the values.

#include <possibility/io/byte_array.hpp>

#include <nlohmann/json.hpp>

#include <array>

namespace possibility::io {
namespace npy {

inline constexpr std::size_t max_header = 10000;  // NumPy's own limit.

/// The literals that a header holds differ from JSON only in their spelling.
inline nlohmann::json parse_header(const std::string& python) {
  std::string json;
  for (const char c : python) {
    if (c == ' ' || c == '\n') continue;
    if ((c == ')' || c == '}') && json.ends_with(',')) json.pop_back();
    const std::size_t respelled = std::string_view("'()TF").find(c);
    json += respelled == std::string_view::npos ? c : "\"[]tf"[respelled];
  }
  return nlohmann::json::parse(json);
}

/// Reorders values that were stored with the first dimension varying fastest.
inline void from_fortran_order(ByteArray& array) {
  const RowMatrix<std::uint8_t> stored = array.values;
  for (Index i = 0; i < stored.size(); ++i) {
    Index rest = i, place = 0;
    for (const Index size : array.shape) {
      place = place * size + rest % size;
      rest /= size;
    }
    array.values.data()[place] = stored.data()[i];
  }
}

}  // namespace npy

/// Reads an array of uint8, plain or gzip, in either storage order. Throws as `read_idx` does.
inline ByteArray read_npy(const std::filesystem::path& path) {
  GzipReader reader(path);
  std::string magic(8, ' ');
  reader.read_header(magic.data(), magic.size());
  if (!magic.starts_with("\x93NUMPY")) throw FileError(path, "not a .npy file");
  if (magic[6] < 1 || magic[6] > 3)
    throw FileError(path, "its .npy version is ", +magic[6], "; expected 1 to 3");
  std::array<std::uint8_t, 4> length{};
  reader.read_header(length.data(), magic[6] == 1 ? 2 : 4);
  std::size_t size = 0;
  for (std::size_t i = 0; i < length.size(); ++i) size += std::size_t{length[i]} << (8 * i);
  if (size > npy::max_header)
    throw FileError(path, "its header passes the limit of ", npy::max_header, " bytes");
  std::string text(size, ' ');
  reader.read_header(text.data(), size);

  try {
    const nlohmann::json header = npy::parse_header(text);
    const std::string type = header.at("descr");
    if (type.size() != 3 || !type.ends_with("u1")) {
      throw FileError(path, "its type is ", type, "; expected uint8, from 0 to 255");
    }
    std::vector<Index> shape;
    for (const auto& extent : header.at("shape")) {
      shape.push_back(static_cast<Index>(
          std::min<std::uint64_t>(extent.get_ref<const std::uint64_t&>(), max_array_bytes + 1)));
    }
    ByteArray array = read_byte_array(reader, shape);
    if (header.at("fortran_order").get<bool>()) npy::from_fortran_order(array);
    return array;
  } catch (const nlohmann::json::exception&) {
    throw FileError(path, "its header is damaged, or does not describe a plain array");
  }
}

}  // namespace possibility::io
