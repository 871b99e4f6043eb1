#include "commands.hpp"

void experiments::add_reproduce(cli::Command program) {
  cli::Command reproduce = program.subcommand("reproduce", "Run a published experiment");
  reproduce.require_subcommand();
  add_tables(reproduce);
  add_shift(reproduce);
  add_sweeps(reproduce);
  add_leave_one_out(reproduce);
  add_detectors(reproduce);
  add_curves(reproduce);
  add_uci(reproduce);
  add_tracking(reproduce);
}
