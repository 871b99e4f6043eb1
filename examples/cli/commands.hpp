#pragma once

// Each command adds itself to the program. Results go to stdout and progress to stderr; a command
// fails by throwing.

#include <possibility/detail/eigen.hpp>

#include <CLI/CLI.hpp>

namespace cli {

void add_demo(CLI::App& program);
void add_fit(CLI::App& program);
void add_predict(CLI::App& program);
void add_score(CLI::App& program);
void add_verify(CLI::App& program);
void add_tables(CLI::App& reproduce);
void add_shift(CLI::App& reproduce);
void add_sweeps(CLI::App& reproduce);
void add_leave_one_out(CLI::App& reproduce);
void add_detectors(CLI::App& reproduce);
void add_curves(CLI::App& reproduce);
void add_uci(CLI::App& reproduce);

/// Accepts the whole numbers from 1.
inline CLI::Validator at_least_one() { return CLI::Range(1, 1'000'000'000).description(""); }

}  // namespace cli
