#pragma once

// Possibility functions in JSON files.

#include <possibility/io/function_json.hpp>
#include <possibility/io/gzip.hpp>
#include <possibility/io/json_limits.hpp>

namespace possibility::io {
namespace function_json {

inline constexpr const char* format = "possibility function";
inline constexpr int version = 1;
inline constexpr int max_depth = 16;
inline constexpr std::size_t max_bytes = std::size_t{1} << 26;

/// Refuses to write what could not be read, and to read what would take too much memory.
inline void check_limits(const std::filesystem::path& path, std::string_view text) {
  if (text.size() > max_bytes)
    throw FileError(path, "it passes the limit of ", max_bytes, " bytes");
  const std::string excess = json_excess(text, max_depth);
  if (!excess.empty()) throw FileError(path, "it ", excess);
}

inline std::string read_text(const std::filesystem::path& path) {
  GzipReader reader(path);
  std::string text;
  std::array<char, 1 << 14> block{};
  while (const std::size_t size = reader.read(block.data(), block.size())) {
    if (text.append(block.data(), size).size() > max_bytes) break;
  }
  check_limits(path, text);
  return text;
}

/// What `read` makes of the function in a file. Whatever it finds wrong becomes a `FileError`.
template <class Read>
auto read_stored(const std::filesystem::path& path, const Read& read) {
  try {
    const Json file = Json::parse(read_text(path));
    if (!file.contains("format") || file["format"] != format) {
      throw FileError(path, R"(it is not a saved function; expected "format": ")", format, '"');
    }
    if (const Json& stored = field(file, "version"); stored != version) {
      throw FileError(path, "its format version is ", described(stored), "; expected ", version);
    }
    return read(field(file, "function"));
  } catch (const Json::exception& error) {
    throw FileError(path, "it is not valid JSON: ", error.what());
  } catch (const std::logic_error& error) {
    throw FileError(path, error.what());
  }
}

}  // namespace function_json

/// Saves a family, a `Maximum` of one, or a `Relation`. The old file stays if anything fails. A
/// function with no closed form must first go through `to_piecewise_linear`.
template <class F>
void save_function(const std::filesystem::path& path, const F& f) {
  const function_json::Json file{{"format", function_json::format},
                                 {"version", function_json::version},
                                 {"function", function_json::Form<F>::write(f)}};
  const std::string text = file.dump(2) + '\n';
  function_json::check_limits(path, text);
  write_file(path, text);
}

/// Gives back the same bits if `F` is the type that was saved. Another scalar type rounds them.
template <class F>
F load_function(const std::filesystem::path& path) {
  return function_json::read_stored(
      path, [](const function_json::Json& object) { return function_json::Form<F>::read(object); });
}

/// The family that a file holds, such as "Normal" or "Maximum".
inline std::string stored_family(const std::filesystem::path& path) {
  return function_json::read_stored(path, [](const function_json::Json& object) {
    const function_json::Json& family = function_json::field(object, "family");
    if (!family.is_string()) {
      detail::bad_value("family", "it is ", function_json::described(family), "; expected a name");
    }
    return family.get<std::string>();
  });
}

}  // namespace possibility::io
