#pragma once

#include <possibility/io/file.hpp>

#include <nlohmann/json.hpp>
#include <sys/file.h>

#include <fstream>
#include <optional>

namespace experiments {

using Json = nlohmann::ordered_json;

/// The folder in which an experiment keeps its checkpoints and finished runs until it is done.
class SavedWork {
 public:
  /// Refuses a folder that another run is using, or that holds work done with other settings.
  SavedWork(std::filesystem::path folder, const Json& settings) : folder_(std::move(folder)) {
    std::filesystem::create_directories(folder_);
    lock();
    const auto is_work = [](const std::filesystem::directory_entry& entry) {
      return entry.path().filename() != "lock" && entry.path().filename() != "settings.json";
    };
    const bool has_work = std::any_of(std::filesystem::directory_iterator(folder_), {}, is_work);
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

  /// The lock goes last, so that no other run starts among the remains.
  void discard() {
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (entry.path().filename() != "lock") remove_all(entry.path());
    }
    remove(folder_ / "lock");
    lock_.reset();
    std::error_code taken_again;
    remove(folder_, taken_again);
  }

 private:
  /// The system releases the lock when the process ends, however it ends. Where the file system has
  /// no locks, the run goes ahead.
  void lock() {
    const std::filesystem::path path = folder_ / "lock";
    lock_.reset(std::fopen(path.c_str(), "a"));
    if (!lock_) throw possibility::io::FileError::from_errno(path);
    const bool held = flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (held || !exists(path)) {
      throw possibility::io::FileError(
          folder_, "another run is using it. Wait for that run, or choose another --out");
    }
  }

  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace experiments
