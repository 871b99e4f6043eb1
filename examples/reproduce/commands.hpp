#pragma once

// The commands that run experiments. Each adds itself to the program, or to `reproduce`.

#include "../cli/flags.hpp"

namespace experiments {

void add_demo(cli::Command program);
void add_verify(cli::Command program);
void add_reproduce(cli::Command program);

void add_tables(cli::Command reproduce);
void add_shift(cli::Command reproduce);
void add_sweeps(cli::Command reproduce);
void add_leave_one_out(cli::Command reproduce);
void add_detectors(cli::Command reproduce);
void add_curves(cli::Command reproduce);
void add_uci(cli::Command reproduce);
void add_tracking(cli::Command reproduce);

}  // namespace experiments
