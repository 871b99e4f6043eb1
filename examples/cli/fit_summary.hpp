#pragma once

#include <possibility/table/fit_report.hpp>
#include <possibility/table/schema.hpp>

namespace cli {

/// In the order of `TableTask`.
inline constexpr std::array<std::string_view, 2> task_names{"classification", "regression"};

/// Prints what `fit` decided and measured, as tables or as JSON. Also writes a page with a plot,
/// unless `html_path` is empty.
void publish_fit(const possibility::table::Schema& schema, const possibility::TableFitReport& fit,
                 bool as_json, const std::string& html_path);

}  // namespace cli
