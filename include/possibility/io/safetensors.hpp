#pragma once

// safetensors: the length of a JSON header as 8 little-endian bytes, the header, then the tensors'
// bytes, row-major and with no gaps.

#include <possibility/io/file.hpp>
#include <possibility/io/json_limits.hpp>

#include <nlohmann/json.hpp>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace possibility::io {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

using Metadata = std::map<std::string, std::string>;

inline constexpr std::uint64_t max_safetensors_header = 16 << 20;

/// A CRC-32 of the metadata's other keys and values, and then of the tensors' bytes, each in the
/// order of their names. Another program may therefore lay the file out anew.
class Checksum {
 public:
  static constexpr const char* key = "possibility.crc32";

  explicit Checksum(const Metadata& metadata) {
    for (const auto& [name, value] : metadata) {
      if (name != key) add(name + value);
    }
  }

  void add(std::string_view bytes) {
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  [[nodiscard]] std::string text() const { return std::to_string(crc_); }

 private:
  uLong crc_ = 0;
};

/// Collects tensors of float or double, and writes them as one file.
class SafetensorsWriter {
 public:
  Metadata metadata;

  template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
  void add(const std::string& name, const std::vector<Index>& shape, const std::vector<T>& values) {
    Index size = 1;
    for (const Index extent : shape) size *= extent;
    detail::check_size("safetensors", name.c_str(), std::ssize(values), size);
    if (tensors_.contains(name)) detail::bad_value("safetensors", name, " is added twice");
    tensors_[name] = {
        sizeof(T), shape,
        std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T))};
  }

  /// Adds a checksum of all that is there, for `SafetensorsReader::verify_checksum`.
  void add_checksum() {
    Checksum sum(metadata);
    for (const auto& [name, tensor] : tensors_) sum.add(tensor.bytes);
    metadata[Checksum::key] = sum.text();
  }

  /// Replaces the file whole, or leaves it as it was.
  void save(const std::filesystem::path& path) const {
    nlohmann::json header{{"__metadata__", metadata}};
    // The widest type comes first, so that each tensor is aligned for a reader that maps the file.
    std::vector<std::string_view> contents;
    std::size_t end = 0;
    for (const std::size_t width : {sizeof(double), sizeof(float)}) {
      for (const auto& [name, tensor] : tensors_) {
        if (tensor.width != width) continue;
        const std::size_t begin = std::exchange(end, end + tensor.bytes.size());
        header[name] = {{"dtype", width == sizeof(float) ? "F32" : "F64"},
                        {"shape", tensor.shape},
                        {"data_offsets", {begin, end}}};
        contents.emplace_back(tensor.bytes);
      }
    }
    std::string text = header.dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t size = text.size();
    if (size > max_safetensors_header)
      throw FileError(path, "the header would pass the limit of ", max_safetensors_header,
                      " bytes");
    AtomicFile file(path);
    file.write({reinterpret_cast<const char*>(&size), sizeof size});
    file.write(text);
    for (const std::string_view bytes : contents) file.write(bytes);
    file.commit();
  }

 private:
  struct Tensor {
    std::size_t width;  ///< of an entry, in bytes
    std::vector<Index> shape;
    std::string bytes;
  };

  std::map<std::string, Tensor> tensors_;
};

/// Checks a file's header against its size on opening, and reads tensors on demand. Everything
/// that is wrong with the file is a `FileError`.
class SafetensorsReader {
 public:
  struct Entry {
    std::string type;
    std::vector<Index> shape;
    std::uint64_t begin;
    std::uint64_t end;
  };

  explicit SafetensorsReader(const std::filesystem::path& path)
      : path_(path), file_(path, std::ios::binary) {
    if (!file_) throw FileError::from_errno(path);
    std::error_code error;
    const std::uint64_t file_size = std::filesystem::file_size(path, error);
    if (error) throw FileError(path, error.message());
    std::uint64_t size = 0;
    read_bytes(0, &size, sizeof size);
    if (size > max_safetensors_header) {
      throw FileError(path, "not a safetensors file, or its header passes the limit of ",
                      max_safetensors_header, " bytes");
    }
    start_ = sizeof size + size;
    if (start_ > file_size) throw FileError(path, "truncated in its header");
    std::string text(size, ' ');
    read_bytes(sizeof size, text.data(), size);
    try {
      parse(text);
    } catch (const nlohmann::json::exception& cause) {
      throw FileError(path, "the safetensors header is damaged: ", cause.what());
    }
    check_coverage(file_size - start_);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }

  [[nodiscard]] bool has_checksum() const { return metadata_.contains(Checksum::key); }

  void verify_checksum() {
    Checksum sum(metadata_);
    std::string block;
    for (const auto& [name, entry] : entries_) {
      for (std::uint64_t at = entry.begin; at < entry.end; at += block.size()) {
        block.resize(std::min<std::uint64_t>(1 << 20, entry.end - at));
        read_bytes(start_ + at, block.data(), block.size());
        sum.add(block);
      }
    }
    if (!has_checksum() || metadata_.at(Checksum::key) != sum.text())
      throw FileError(path_, "it is damaged: its contents do not match its checksum");
  }

  /// Throws unless the file really holds a tensor of F16, BF16, F32 or F64 with this shape.
  const Entry& require(const std::string& name, const std::vector<Index>& shape) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) throw FileError(path_, "it has no tensor ", name);
    const Entry& entry = found->second;
    if (entry.shape != shape) {
      throw FileError(path_, name, " has the shape ", nlohmann::json(entry.shape), "; expected ",
                      nlohmann::json(shape));
    }
    static const std::map<std::string, double> widths{
        {"F16", 2}, {"BF16", 2}, {"F32", 4}, {"F64", 8}};
    if (!widths.contains(entry.type))
      throw FileError(path_, name, " has the type ", entry.type,
                      "; expected F16, BF16, F32 or F64");
    double size = widths.at(entry.type);  // Cannot wrap around, and is exact for any real size.
    for (const Index extent : shape) size *= static_cast<double>(extent);
    const std::uint64_t bytes = entry.end - entry.begin;
    if (size != static_cast<double>(bytes))
      throw FileError(path_, name, " takes ", bytes, " bytes, which its shape and type do not");
    return entry;
  }

  /// The values of such a tensor.
  template <class T>
  std::vector<T> read(const std::string& name, const std::vector<Index>& shape) {
    const Entry& entry = require(name, shape);
    unread_.erase(name);
    if (entry.type == "F32") return convert<T, float>(entry);
    if (entry.type == "F64") return convert<T, double>(entry);
    return entry.type == "F16" ? convert<T, Eigen::half>(entry)
                               : convert<T, Eigen::bfloat16>(entry);
  }

  /// The name of a tensor that `read` has not been asked for, if there is one.
  [[nodiscard]] std::optional<std::string> first_unread() const {
    return unread_.empty() ? std::nullopt : std::optional(*unread_.begin());
  }

  /// Parses JSON that came from this file, such as a value of its metadata.
  [[nodiscard]] nlohmann::json parse_json(const std::string& text, int max_depth) const {
    const std::string excess = json_excess(text, max_depth);
    if (!excess.empty()) throw FileError(path_, "the header ", excess);
    return nlohmann::json::parse(text);
  }

 private:
  void read_bytes(std::uint64_t offset, void* out, std::uint64_t size) {
    file_.seekg(static_cast<std::streamoff>(offset));
    if (!file_.read(static_cast<char*>(out), static_cast<std::streamsize>(size)))
      throw FileError(path_, "truncated");
  }

  void parse(const std::string& text) {
    const nlohmann::json header = parse_json(text, 3);
    for (const auto& [name, value] : header.get_ref<const nlohmann::json::object_t&>()) {
      if (name == "__metadata__") {
        if (!value.is_null()) metadata_ = value.get<Metadata>();
        continue;
      }
      const auto counts = [&, &tensor = name](const nlohmann::json& list) {
        std::vector<Index> numbers;
        for (const auto& number : list.get_ref<const nlohmann::json::array_t&>()) {
          if (!number.is_number_unsigned() || number.get<std::uint64_t>() >> 62 != 0) {
            throw FileError(path_, tensor, " has the size or offset ", number,
                            "; expected a count");
          }
          numbers.push_back(number.get<Index>());
        }
        return numbers;
      };
      const std::vector<Index> offsets = counts(value.at("data_offsets"));
      if (offsets.size() != 2 || offsets[0] > offsets[1])
        throw FileError(path_, name, " has damaged data_offsets");
      unread_.insert(name);
      entries_[name] = {value.at("dtype").get<std::string>(), counts(value.at("shape")),
                        static_cast<std::uint64_t>(offsets[0]),
                        static_cast<std::uint64_t>(offsets[1])};
    }
  }

  void check_coverage(std::uint64_t available) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> runs;
    runs.reserve(entries_.size());
    for (const auto& [name, entry] : entries_) runs.emplace_back(entry.begin, entry.end);
    std::sort(runs.begin(), runs.end());
    std::uint64_t covered = 0;
    for (const auto& [begin, end] : runs) {
      if (begin != std::exchange(covered, end))
        throw FileError(path_, "its tensors overlap or leave a gap");
    }
    if (covered != available) {
      throw FileError(path_, covered > available ? "truncated: " : "", "it holds ", available,
                      " bytes of tensors; its header says ", covered);
    }
  }

  template <class T, class Stored>
  std::vector<T> convert(const Entry& entry) {
    const std::uint64_t bytes = entry.end - entry.begin;
    std::vector<Stored> stored(bytes / sizeof(Stored));
    read_bytes(start_ + entry.begin, stored.data(), bytes);
    std::vector<T> values(stored.size());
    std::transform(stored.begin(), stored.end(), values.begin(),
                   [](Stored x) { return static_cast<T>(x); });
    return values;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  std::uint64_t start_ = 0;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> unread_;
};

}  // namespace possibility::io
