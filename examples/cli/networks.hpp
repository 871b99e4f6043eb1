#pragma once

// `table::train_network` and `TableModel::load`. Networks take long to compile, so that is done in
// the three units of networks/, side by side, and editing a command rebuilds none of them.

#include <possibility/table/estimator.hpp>

namespace possibility {
class TableModel;
}

namespace cli {

std::shared_ptr<const possibility::table::Estimator> train_table_network(
    const possibility::table::TrainingJob& job);
possibility::TableModel load_table_model(const std::string& path);

}  // namespace cli
