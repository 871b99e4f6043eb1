#pragma once

// Reading the parts of a model file that classifiers and regressors share. Needs the
// `possibility::io` component.

#include <possibility/io/architecture.hpp>
#include <possibility/models/features.hpp>
#include <possibility/models/serving/format.hpp>
#include <possibility/projected/novelty.hpp>

namespace possibility {
namespace detail::model_file {

/// Bounds of a stored number. Those that are narrower than a double's keep predictions finite.
inline constexpr double largest = std::numeric_limits<double>::max(), tiny = 1e-100, huge = 1e100;

/// Checks each value as it reads it. A bad one throws `std::logic_error` or one of JSON's errors.
class Reader {
 public:
  static constexpr const char* where = "a stored value";

  explicit Reader(const std::filesystem::path& path) : file_(path) {
    constexpr int max_depth = 64;
    if (!file_.metadata().contains(key))
      throw io::FileError(path, "it is not a model file; for weights alone, use load_weights");
    description_ = file_.parse_json(file_.metadata().at(key), max_depth);
    if (const auto version = description_.at("version").get<double>(); version != model_version) {
      throw io::FileError(path, "its model version is ", version, "; this release reads up to ",
                          model_version);
    }
  }

  void verify_checksum() { file_.verify_checksum(); }

  /// The checksum leaves out the tensors' names, so a damaged name of an optional tensor shows only
  /// here.
  void check_all_read() const {
    if (const std::optional<std::string> name = file_.first_unread()) {
      throw io::FileError(file_.path(), "it is damaged: the model has no place for its tensor ",
                          *name);
    }
  }

  void check_kind(Kind expected) const {
    if (kind() == expected) return;
    throw io::FileError(file_.path(), "it holds a ", kinds.at(static_cast<std::size_t>(kind())),
                        "; expected a ", kinds.at(static_cast<std::size_t>(expected)));
  }

  [[nodiscard]] const nlohmann::json& description() const { return description_; }
  [[nodiscard]] Kind kind() const { return io::named<Kind>(kinds, description_.at("kind")); }
  [[nodiscard]] bool has(const std::string& tensor) const {
    return file_.entries().contains(prefix + tensor);
  }

  [[nodiscard]] std::string notes() const {
    const auto found = file_.metadata().find(prefix + "notes");
    return found == file_.metadata().end() ? "" : found->second;
  }

  nn::Network<float> network() { return io::read_network(file_, description_.at("network")); }

  /// By default any number but NaN.
  double number(const std::string& name, double least = -infinity<double>(),
                double most = infinity<double>()) {
    const double value = file_.read<double>(prefix + name, {}).front();
    check_between(where, name.c_str(), value, least, most);
    return value;
  }

  /// A row vector or a row-major matrix of finite numbers.
  template <class Plain>
  Plain matrix(const std::string& name, Index rows, Index cols) {
    static_assert(Plain::IsRowMajor);
    using T = typename Plain::Scalar;
    const std::optional<float> fill = has(name) ? std::nullopt : value_if_absent(name);
    const std::vector<T> values =
        fill ? std::vector<T>(rows * cols, *fill) : file_.read<T>(prefix + name, {rows, cols});
    Plain read;
    read.resize(rows, cols);
    std::copy(values.begin(), values.end(), read.data());
    check_each_finite(where, name.c_str(), read);
    return read;
  }

  Standardiser standardiser(const std::string& name, Index size) {
    Standardiser read{matrix<Eigen::RowVectorXd>(name + ".mean", 1, size),
                      matrix<Eigen::RowVectorXd>(name + ".deviation", 1, size)};
    check_each_nonnegative(where, "a deviation", read.deviation);
    return read;
  }

  [[nodiscard]] FeatureChoice features() const {
    const nlohmann::json& stored = description_.at("features");
    FeatureChoice choice{{}, io::stored_count(stored.at("ramps")), stored.value("pooled", false)};
    for (const nlohmann::json& layer : stored.at("layers"))
      choice.layers.push_back(io::stored_count(layer, -1));
    return choice;
  }

  Novelty novelty(const nn::Network<float>& network, const FeatureChoice& choice) {
    constexpr double least_unit = 1e-300;  // Its reciprocal must be finite.
    const nlohmann::json& stored = description_.at("features");
    const auto space = io::named<FeatureSpace>(spaces, stored.at("space"));
    const Index size = embedded_size(FeatureReader(network, choice).size(), space);
    const Index classes = io::stored_count(stored.at("classes"), 1);
    return Novelty({space, matrix<Eigen::RowVectorXd>("novelty.centre", 1, size),
                    number("novelty.unit", least_unit, largest),
                    matrix<RowMatrix<float>>("novelty.whitening", size, size),
                    matrix<RowMatrix<float>>("novelty.means", classes, size)});
  }

 private:
  io::SafetensorsReader file_;
  nlohmann::json description_;
};

/// Has the model's `kind`, and `read(reader)`, which gives its fit. load_classifier.hpp and
/// load_regressor.hpp each define one, so that a program compiles only the model that it loads.
template <class Model>
struct Stored;

template <class Model>
Model read_model(Reader& reader) {
  reader.check_kind(Stored<Model>::kind);
  Model model = Model::from(Stored<Model>::read(reader));
  reader.check_all_read();
  return model;
}

/// Returns `read(reader)` for a file whose checksum fits, and makes every failure a `FileError`.
template <class Read>
auto with_reader(const std::filesystem::path& path, const Read& read) {
  try {
    Reader reader(path);
    reader.verify_checksum();
    return read(reader);
  } catch (const nlohmann::json::exception& cause) {
    throw io::FileError(path, "the model's description is damaged: ", cause.what());
  } catch (const std::logic_error& cause) {
    throw io::FileError(path, "the model is damaged: ", cause.what());
  }
}

}  // namespace detail::model_file

/// Reads a `Classifier` or a `Regressor`. Throws `io::FileError` for a file that is missing,
/// damaged, truncated, of a later version or of the other kind.
template <class Model>
Model load_model(const std::filesystem::path& path) {
  return detail::model_file::with_reader(path, detail::model_file::read_model<Model>);
}

}  // namespace possibility
