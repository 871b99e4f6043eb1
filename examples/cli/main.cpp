#include "commands.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

namespace {

/// The next file to be opened would take the place of a standard stream that is closed, and get its
/// notes. Each is opened the wrong way round instead, so that using it still fails.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1)
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) {
  hold_closed_streams();
  CLI::App program("Possibility theory and single-pass predictive uncertainty.", "possibility");
  program.set_version_flag("--version", POSSIBILITY_VERSION);
  program.option_defaults()->always_capture_default();
  program.require_subcommand(1);
  program.footer(
      "Examples:\n"
      "  possibility demo\n"
      "  possibility fit houses.csv --target price --out model.safetensors\n"
      "  possibility predict model.safetensors new.csv");
  program.failure_message([](const CLI::App* app, const CLI::Error& error) {
    // For a missing or misspelled command, the help lists the real ones.
    const bool lost = std::string_view(error.what()).find("subcommand") != std::string_view::npos;
    return lost ? std::string("Expected one of the commands below.\n") + app->help()
                : CLI::FailureMessage::simple(app, error);
  });
  cli::add_demo(program);
  cli::add_fit(program);
  cli::add_predict(program);
  cli::add_score(program);
  cli::add_verify(program);
  CLI::App& reproduce = *program.add_subcommand("reproduce", "Run a published experiment");
  reproduce.require_subcommand(1);
  cli::add_tables(reproduce);
  cli::add_shift(reproduce);
  cli::add_sweeps(reproduce);
  cli::add_leave_one_out(reproduce);
  cli::add_detectors(reproduce);
  cli::add_curves(reproduce);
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
