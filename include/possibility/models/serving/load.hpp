#pragma once

// Loading a model file of either kind. Needs the `possibility::io` and `possibility::special`
// components.

#include <possibility/models/serving/load_classifier.hpp>
#include <possibility/models/serving/load_regressor.hpp>

#include <variant>

namespace possibility {

struct StoredModel {
  std::variant<Classifier, Regressor> model;
  std::string notes;  ///< as given to `save_model`
};

namespace detail::model_file {

inline StoredModel read_either(Reader& reader) {
  if (reader.kind() == Kind::classifier) return {read_model<Classifier>(reader), reader.notes()};
  return {read_model<Regressor>(reader), reader.notes()};
}

}  // namespace detail::model_file

/// Throws `io::FileError` for a file that is missing, damaged, truncated or of a later version.
inline StoredModel load_model(const std::filesystem::path& path) {
  return detail::model_file::with_reader(path, detail::model_file::read_either);
}

}  // namespace possibility
