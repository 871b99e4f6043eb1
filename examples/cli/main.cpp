#include "commands.hpp"

#include <iostream>

int main(int argc, char** argv) {
  CLI::App program("Possibility theory and single-pass predictive uncertainty.", "possibility");
  program.set_version_flag("--version", POSSIBILITY_VERSION);
  program.option_defaults()->always_capture_default();
  program.require_subcommand(1);
  cli::add_demo(program);
  cli::add_verify(program);
  CLI::App& reproduce = *program.add_subcommand("reproduce", "Run a published experiment");
  reproduce.require_subcommand(1);
  cli::add_mnist(reproduce);
  cli::add_gap(reproduce);
  cli::add_uci(reproduce);

  try {
    program.parse(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "possibility: " << error.what() << '\n';
    return 1;
  }
}
