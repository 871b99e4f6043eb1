// The build sets POSSIBILITY_COMMANDS to the functions that add the commands. It also makes a
// program for each command alone, so that `./run` compiles no more than it needs.

#include "../reproduce/commands.hpp"
#include "commands.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace {

/// If a standard stream is closed, the next file to be opened takes its descriptor and receives its
/// output. So it is opened on /dev/null, in the wrong direction, which makes using it still fail.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1)
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) {
  hold_closed_streams();
  using namespace cli;
  using namespace experiments;
  return run_program(argc, argv, {POSSIBILITY_COMMANDS});
}
