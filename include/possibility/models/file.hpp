#pragma once

// A fitted classifier or regressor as one safetensors file; docs/files.md has the layout. Needs the
// `possibility::io` and `possibility::special` components.

#include <possibility/io/architecture.hpp>
#include <possibility/models/classifier.hpp>
#include <possibility/models/regressor.hpp>

#include <variant>

namespace possibility {

/// The version of the model files that this release writes.
inline constexpr int model_version = 1;

struct StoredModel {
  std::variant<Classifier, Regressor> model;
  std::string notes;  ///< as given to `save_model`
};

namespace detail::model_file {

using Json = nlohmann::json;

inline const std::string key = "possibility.model", prefix = key + '.';
/// In the order of their enumerations.
inline constexpr std::array class_losses{"cross_entropy", "dappr"};
inline constexpr std::array regression_losses{"possibilistic", "evidential", "gaussian"};
inline constexpr std::array spaces{"plain", "polar"};

class Writer {
 public:
  Writer(const char* kind, const char* loss, const nn::Network<float>& network)
      : description_{{"version", model_version},
                     {"kind", kind},
                     {"loss", loss},
                     {"network", io::architecture_of(network)}} {
    io::Architecture::from(description_["network"]);  // Within the reader's limits.
    io::add_tensors(file_, "", network, network.weights());
  }

  /// As a tensor, since JSON has no infinity.
  void number(const std::string& name, double value) {
    file_.add<double>(prefix + name, {}, {value});
  }

  template <class Plain>
  void matrix(const std::string& name, const Plain& m) {
    static_assert(Plain::IsRowMajor);
    file_.add(prefix + name, {m.rows(), m.cols()}, std::vector(m.data(), m.data() + m.size()));
  }

  void standardiser(const std::string& name, const Standardiser& standardiser) {
    matrix(name + ".mean", standardiser.mean);
    matrix(name + ".deviation", standardiser.deviation);
  }

  void novelty(const FeatureChoice& choice, const Novelty::Parts& parts) {
    description_["features"] = {{"layers", choice.layers},
                                {"ramps", choice.ramps},
                                {"space", spaces.at(static_cast<std::size_t>(parts.space))},
                                {"classes", parts.means.rows()}};
    if (choice.pooled) description_["features"]["pooled"] = true;
    matrix("novelty.centre", parts.centre);
    number("novelty.unit", parts.unit);
    matrix("novelty.whitening", parts.whitening);
    matrix("novelty.means", parts.means);
  }

  void save(const std::filesystem::path& path, const std::string& notes) {
    file_.metadata[prefix + "notes"] = notes;
    try {
      file_.metadata[key] = description_.dump();
      file_.seal();
      file_.save(path);
    } catch (const Json::type_error&) {
      bad_value("save_model", "the notes or a layer's name are not UTF-8; expected text");
    }
  }

 private:
  Json description_;
  io::SafetensorsWriter file_;
};

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(path) {
    if (!file_.metadata().contains(key))
      throw io::FileError(path, "it is not a model file; for weights alone, use load_weights");
    description_ = file_.parse_json(file_.metadata().at(key), 64);
    if (description_.at("version") != model_version) {
      throw io::FileError(path, "its model version is ", description_.at("version"),
                          "; this release reads up to ", model_version);
    }
  }

  void check_seal() { file_.check_seal(); }

  StoredModel read() {
    const auto notes = file_.metadata().find(prefix + "notes");
    StoredModel stored{{}, notes == file_.metadata().end() ? "" : notes->second};
    nn::Network<float> network = io::read_network(file_, description_.at("network"));
    if (io::named<int>(std::array{"classifier", "regressor"}, description_.at("kind")) == 0) {
      stored.model = Classifier::from(classifier(std::move(network)));
    } else {
      stored.model = Regressor::from(regressor(std::move(network)));
    }
    // The checksum leaves out the tensors' names, and some tensors are optional.
    if (const std::optional<std::string> name = file_.first_unread())
      throw io::FileError(file_.path(), "it is damaged: the model has no place for its tensor ",
                          *name);
    return stored;
  }

 private:
  static constexpr const char* where = "a stored value";
  static constexpr double largest = std::numeric_limits<double>::max(),
                          endless = std::numeric_limits<double>::infinity();

  FittedClassifier classifier(nn::Network<float> network) {
    check_at_least(where, "the number of classes", network.output().size(), 2);
    const FeatureChoice choice = features();
    std::optional<Standardiser> inputs;
    if (file_.entries().contains(prefix + "inputs.mean"))
      inputs = standardiser("inputs", network.input().size());
    ProjectedClasses projected{novelty(network, choice), number("onset", 0, largest),
                               number("decay", 1e-100, largest)};
    const Eigen::RowVectorXf scales = matrix_or("class_scale", network.output().size(), 1.0F);
    check_positive(where, "class_scale", scales.minCoeff());
    return {std::move(inputs),
            std::move(network),
            io::named<ClassificationLoss>(class_losses, description_.at("loss")),
            choice,
            std::move(projected),
            scales,
            number("rows", 1, 1e18),
            number("temperature", 1e-6, 1e6),
            {number("least_probability", -endless, endless)},
            number("abstain_above", -endless, endless)};
  }

  FittedRegressor regressor(nn::Network<float> network) {
    const auto loss = io::named<RegressionLoss>(regression_losses, description_.at("loss"));
    const Index targets = std::max<Index>(1, network.output().size() / outputs_per_target(loss));
    check_size(where, "the output", network.output().size(), targets * outputs_per_target(loss));
    FittedRegressor model{standardiser("inputs", network.input().size()),
                          standardiser("targets", targets),
                          std::move(network),
                          number("tempering", 1e-100, 1),
                          loss,
                          number("coverage", 0, 1)};
    const RowMatrix<double> factors = matrix<double>("widening", 1, targets),
                            addends = matrix_or("widening_addend", targets, 0.0);
    for (Index k = 0; k < targets; ++k) {
      check_between(where, "widening", factors(k), 1.0, largest);
      check_nonnegative(where, "widening_addend", addends(k));
      model.widening[k] = {factors(k), addends(k)};
    }
    if (!description_.contains("features")) return model;
    model.features = features();
    model.projected = {novelty(model.network, model.features), number("onset", 0, largest),
                       number("variance_per_novelty", 0, 1e100)};
    model.abstain_above = number("abstain_above", -endless, endless);
    return model;
  }

  double number(const std::string& name, double least, double most) {
    const double value = file_.read<double>(prefix + name, {}).front();
    check_between(where, name.c_str(), value, least, most);
    return value;
  }

  template <class T>
  RowMatrix<T> matrix(const std::string& name, Index rows, Index cols) {
    const std::vector<T> values = file_.read<T>(prefix + name, {rows, cols});
    const auto map = RowMatrix<T>::Map(values.data(), rows, cols);
    check_each_finite(where, name.c_str(), map);
    return map;
  }

  /// A row that may be left out where every entry is `usual`.
  template <class T>
  RowMatrix<T> matrix_or(const std::string& name, Index size, T usual) {
    return file_.entries().contains(prefix + name) ? matrix<T>(name, 1, size)
                                                   : RowMatrix<T>::Constant(1, size, usual).eval();
  }

  Standardiser standardiser(const std::string& name, Index size) {
    Standardiser read{matrix<double>(name + ".mean", 1, size),
                      matrix<double>(name + ".deviation", 1, size)};
    check_each_nonnegative(where, "a deviation", read.deviation);
    return read;
  }

  [[nodiscard]] FeatureChoice features() const {
    const Json& stored = description_.at("features");
    FeatureChoice choice{{}, io::stored_count(stored.at("ramps")), stored.value("pooled", false)};
    for (const Json& layer : stored.at("layers"))
      choice.layers.push_back(io::stored_count(layer, -1));
    return choice;
  }

  Novelty novelty(const nn::Network<float>& network, const FeatureChoice& choice) {
    const Json& stored = description_.at("features");
    const auto space = io::named<FeatureSpace>(spaces, stored.at("space"));
    const Index size = embedded_size(FeatureReader(network, choice).size(), space);
    return Novelty(
        {space, matrix<double>("novelty.centre", 1, size), number("novelty.unit", 1e-300, largest),
         matrix<float>("novelty.whitening", size, size),
         matrix<float>("novelty.means", io::stored_count(stored.at("classes"), 1), size)});
  }

  io::SafetensorsReader file_;
  Json description_;
};

}  // namespace detail::model_file

/// Replaces the file whole, or leaves it as it was. `notes` is any UTF-8 text of your own.
inline void save_model(const std::filesystem::path& path, const Classifier& classifier,
                       const std::string& notes = "") {
  using namespace detail::model_file;
  const FittedClassifier& model = classifier.fitted();
  Writer file("classifier", class_losses.at(static_cast<std::size_t>(model.loss)), model.network);
  if (model.inputs) file.standardiser("inputs", *model.inputs);
  file.novelty(model.features, model.projected.novelty.parts());
  file.number("onset", model.projected.onset);
  file.number("decay", model.projected.decay);
  file.matrix("class_scale", model.class_scale);
  file.number("rows", model.rows);
  file.number("temperature", model.temperature);
  file.number("least_probability", model.sets.least_probability);
  file.number("abstain_above", model.abstain_above);
  file.save(path, notes);
}

inline void save_model(const std::filesystem::path& path, const Regressor& regressor,
                       const std::string& notes = "") {
  using namespace detail::model_file;
  const FittedRegressor& model = regressor.fitted();
  Writer file("regressor", regression_losses.at(static_cast<std::size_t>(model.loss)),
              model.network);
  file.standardiser("inputs", model.inputs);
  file.standardiser("targets", model.targets);
  file.number("tempering", model.tempering);
  file.number("coverage", model.coverage);
  Eigen::RowVectorXd factors(model.widening.size()), addends(factors.size());
  for (Index k = 0; k < factors.size(); ++k) {
    factors[k] = model.widening[k].factor;
    addends[k] = model.widening[k].addend;
  }
  file.matrix("widening", factors);
  file.matrix("widening_addend", addends);
  if (model.projected) {
    file.novelty(model.features, model.projected->novelty.parts());
    file.number("onset", model.projected->onset);
    file.number("variance_per_novelty", model.projected->variance_per_novelty);
    file.number("abstain_above", model.abstain_above);
  }
  file.save(path, notes);
}

/// Throws `io::FileError` for a file that is missing, damaged, truncated or of a later version.
inline StoredModel load_model(const std::filesystem::path& path) {
  try {
    detail::model_file::Reader reader(path);
    reader.check_seal();
    return reader.read();
  } catch (const nlohmann::json::exception& cause) {
    throw io::FileError(path, "the model's description is damaged: ", cause.what());
  } catch (const std::logic_error& cause) {
    throw io::FileError(path, "the model is damaged: ", cause.what());
  }
}

/// The same, for a file that must hold a `Classifier`, or a `Regressor`.
template <class Model>
Model load_model(const std::filesystem::path& path) {
  const StoredModel stored = load_model(path);
  if (const Model* model = std::get_if<Model>(&stored.model)) return *model;
  throw io::FileError(path, stored.model.index() == 0
                                ? "it holds a classifier; expected a regressor"
                                : "it holds a regressor; expected a classifier");
}

}  // namespace possibility
