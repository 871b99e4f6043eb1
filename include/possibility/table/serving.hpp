#pragma once

// Loads, saves and predicts with a `TableModel`, without the code that fits one to a table. Needs
// the `possibility::table` component.

#include <possibility/models/serving/load.hpp>
#include <possibility/table/network_estimator.hpp>
#include <possibility/table/predictor.hpp>
#include <possibility/table/schema_json.hpp>

namespace possibility {

inline TableModel TableModel::load(const std::filesystem::path& path) {
  const StoredModel stored = load_model(path);
  const table::SchemaLoader loader(path.string());
  table::Schema schema = loader.load(stored.notes);
  const bool classifies = std::holds_alternative<Classifier>(stored.model);
  const auto checked_estimator = [&](const auto& model) {
    const auto& network = model.fitted().network;
    loader.check_network(schema, network.input().size(), classifies ? network.output().size() : 0);
    return table::estimator_of(model);
  };
  std::shared_ptr<const table::Estimator> estimator = std::visit(checked_estimator, stored.model);
  return {std::move(schema), std::move(estimator)};
}

}  // namespace possibility
