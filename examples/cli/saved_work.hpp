#pragma once

#include <possibility/io/file.hpp>

#include <nlohmann/json.hpp>

#include <fstream>
#include <optional>

namespace cli {

using Json = nlohmann::ordered_json;

/// The folder in which an experiment keeps its checkpoints and finished runs until it is done.
class SavedWork {
 public:
  /// Refuses a folder that holds work done with other settings.
  SavedWork(std::filesystem::path folder, const Json& settings) : folder_(std::move(folder)) {
    std::filesystem::create_directories(folder_);
    const bool has_work = std::distance(std::filesystem::directory_iterator(folder_), {}) > 1;
    const Json before = has_work ? load("settings").value_or(Json::object()) : settings;
    for (const auto& item : settings.items()) {
      const Json old = before.is_object() ? before.value(item.key(), Json()) : Json();
      if (old == item.value()) continue;
      throw possibility::io::FileError(
          folder_, "it holds an unfinished run with ", item.key(), " = ", old,
          ", and this run has ", item.value(),
          ". Repeat that run's flags, delete the folder, or choose another --out");
    }
    save("settings", settings);
  }

  [[nodiscard]] std::filesystem::path checkpoint(const std::string& name) const {
    return folder_ / (name + ".safetensors");
  }

  [[nodiscard]] std::optional<Json> load(const std::string& name) const {
    const std::filesystem::path path = folder_ / (name + ".json");
    if (!exists(path)) return std::nullopt;
    Json saved = Json::parse(std::ifstream(path), nullptr, false);
    if (saved.is_discarded())
      throw possibility::io::FileError(path, "it is damaged; delete it to do its part again");
    return saved;
  }

  void save(const std::string& name, const Json& value) const {
    possibility::io::write_file(folder_ / (name + ".json"), value.dump());
  }

  void discard() const { std::filesystem::remove_all(folder_); }

 private:
  std::filesystem::path folder_;
};

}  // namespace cli
