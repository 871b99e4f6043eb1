#pragma once

// The commands for tables. Each adds itself to the program.

#include "flags.hpp"

namespace cli {

void add_fit(Command program);
void add_predict(Command program);
void add_score(Command program);

}  // namespace cli
