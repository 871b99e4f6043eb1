#pragma once

#include <possibility/table/schema.hpp>

#include "csv/dialect.hpp"

namespace cli {

/// What a model's schema says about the files that it will be given.
inline ExpectedTable expected_table(const Schema& schema) {
  ExpectedTable expected;
  for (const Column& column : schema.columns) {
    if (column.is_used()) expected.names.push_back(column.name);
  }
  expected.one_column_enough = expected.names.size() == 1 && schema.notation.separator != ' ';
  return expected;
}

}  // namespace cli
