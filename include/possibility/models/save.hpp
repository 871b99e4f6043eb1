#pragma once

// A fitted classifier or regressor as one safetensors file; docs/files.md has the layout. Needs the
// `possibility::io` and `possibility::special` components.

#include <possibility/io/architecture.hpp>
#include <possibility/models/serving/classifier.hpp>
#include <possibility/models/serving/format.hpp>
#include <possibility/models/serving/regressor.hpp>

namespace possibility {
namespace detail::model_file {

class Writer {
 public:
  Writer(Kind kind, const char* loss, const nn::Network<float>& network)
      : description_{{"version", model_version},
                     {"kind", kinds.at(static_cast<std::size_t>(kind))},
                     {"loss", loss},
                     {"network", io::architecture_of(network)}} {
    // Throws for a network that passes the reader's limits.
    io::Architecture::from(description_["network"]);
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
      file_.add_checksum();
      file_.save(path);
    } catch (const nlohmann::json::type_error&) {
      bad_value("save_model", "the notes or a layer's name are not UTF-8; expected text");
    }
  }

 private:
  nlohmann::json description_;
  io::SafetensorsWriter file_;
};

}  // namespace detail::model_file

/// Replaces the file whole, or leaves it as it was. `notes` is any UTF-8 text of your own.
inline void save_model(const std::filesystem::path& path, const Classifier& classifier,
                       const std::string& notes = "") {
  using namespace detail::model_file;
  const FittedClassifier& model = classifier.fitted();
  Writer file(Kind::classifier, class_losses.at(static_cast<std::size_t>(model.loss)),
              model.network);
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
  Writer file(Kind::regressor, regression_losses.at(static_cast<std::size_t>(model.loss)),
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

}  // namespace possibility
