#pragma once

// NumPy's .npy: a magic string, a version, the length of a header that is a Python dictionary, the
// header, then the values.

#include <possibility/io/byte_array.hpp>

#include <nlohmann/json.hpp>

#include <array>
#include <bit>

namespace possibility::io {
namespace npy {

// NumPy's own limits.
inline constexpr std::size_t max_header = 10000;
inline constexpr std::size_t max_dimensions = 64;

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

struct Header {
  std::string type;  ///< such as "<f4": the byte order, the kind and the size
  std::vector<Index> shape;
  bool fortran_order;
};

inline Header read_header(GzipReader& reader) {
  const std::filesystem::path& path = reader.path();
  std::string magic(8, ' ');
  reader.read_header(magic.data(), magic.size());
  if (!magic.starts_with("\x93NUMPY")) throw FileError(path, "not a .npy file");
  if (magic[6] < 1 || magic[6] > 3)
    throw FileError(path, "its .npy version is ", +magic[6], "; expected 1 to 3");
  std::array<std::uint8_t, 4> length{};
  reader.read_header(length.data(), magic[6] == 1 ? 2 : 4);
  std::size_t size = 0;
  for (std::size_t i = 0; i < length.size(); ++i) size += std::size_t{length[i]} << (8 * i);
  if (size > max_header)
    throw FileError(path, "its header passes the limit of ", max_header, " bytes");
  std::string text(size, ' ');
  reader.read_header(text.data(), size);

  try {
    const nlohmann::json json = parse_header(text);
    Header header{json.at("descr"), {}, json.at("fortran_order")};
    for (const auto& extent : json.at("shape")) {
      header.shape.push_back(static_cast<Index>(
          std::min<std::uint64_t>(extent.get_ref<const std::uint64_t&>(), max_array_bytes + 1)));
    }
    if (header.shape.size() > max_dimensions)
      throw FileError(path, "it passes the limit of ", max_dimensions, " dimensions");
    return header;
  } catch (const nlohmann::json::exception&) {
    throw FileError(path, "its header is damaged, or does not describe a plain array");
  }
}

/// Reorders values that were stored with the first dimension varying fastest.
template <class T>
void from_fortran_order(StoredArray<T>& array) {
  const RowMatrix<T> stored = array.values;
  for (Index i = 0; i < stored.size(); ++i) {
    Index rest = i, place = 0;
    for (const Index size : array.shape) {
      place = place * size + rest % size;
      rest /= size;
    }
    array.values.data()[place] = stored.data()[i];
  }
}

/// In this machine's byte order, with the last dimension varying fastest.
template <class T>
StoredArray<T> read_values(GzipReader& reader, const Header& header) {
  StoredArray<T> array = read_array<T>(reader, header.shape);
  if (header.type.starts_with(std::endian::native == std::endian::little ? '>' : '<')) {
    for (Index i = 0; i < array.values.size(); ++i) {
      auto* bytes = reinterpret_cast<unsigned char*>(array.values.data() + i);
      std::reverse(bytes, bytes + sizeof(T));
    }
  }
  if (header.fortran_order) from_fortran_order(array);
  return array;
}

}  // namespace npy

/// Reads an array of uint8, plain or gzip, in either storage order. Throws as `read_idx` does.
inline ByteArray read_npy(const std::filesystem::path& path) {
  GzipReader reader(path);
  const npy::Header header = npy::read_header(reader);
  if (header.type.size() != 3 || !header.type.ends_with("u1")) {
    throw FileError(path, "its type is ", header.type, "; expected uint8, from 0 to 255");
  }
  return npy::read_values<std::uint8_t>(reader, header);
}

/// The same for float16, float32 or float64, in either byte order. Infinities and NaN are kept.
inline RealArray read_real_npy(const std::filesystem::path& path) {
  GzipReader reader(path);
  const npy::Header header = npy::read_header(reader);
  const auto is = [&](const std::string& kind) {
    return header.type == '<' + kind || header.type == '>' + kind;
  };
  if (is("f8")) return npy::read_values<double>(reader, header);
  if (is("f4"))
    return {header.shape, npy::read_values<float>(reader, header).values.cast<double>()};
  if (!is("f2"))
    throw FileError(path, "its type is ", header.type, "; expected float16, float32 or float64");
  return {header.shape, npy::read_values<Eigen::half>(reader, header).values.cast<double>()};
}

}  // namespace possibility::io
