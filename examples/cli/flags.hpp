#pragma once

// Commands and their flags. Only flags.cpp includes CLI11, which is slow to compile.

#include <functional>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace cli {

/// A flag that is found to be wrong only once its command runs. The exit code is 2, as for others.
class UsageError : public std::runtime_error {
 public:
  UsageError(const std::string& flag, const std::string& cause)
      : std::runtime_error(flag + ": " + cause) {}
};

/// A handle to a flag or a positional argument.
class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  // How the help shows it.
  Flag value_name(const std::string& name);
  Flag group(const std::string& heading);
  Flag hide_default();

  // What it accepts.
  Flag required();
  Flag needs(Flag other);
  Flag excludes(Flag other);
  Flag comma_separated();
  Flag one_of(const std::vector<std::string>& names);
  Flag between(int least, int most);
  Flag between(double least, double most);
  Flag at_least_one();
  Flag existing_folder();
  /// `problem` returns what is wrong with a value, or "".
  Flag check(const std::function<std::string(const std::string&)>& problem);

  [[nodiscard]] bool given() const;

 private:
  CLI::Option* option_;
};

/// A handle to the program or one of its commands. Each variable that a flag sets must last until
/// the command has run.
class Command {
 public:
  explicit Command(CLI::App* app) : app_(app) {}

  Command subcommand(const std::string& name, const std::string& help);
  void require_subcommand();
  [[nodiscard]] const std::string& name() const;

  /// flags.cpp lists the types that `Value` can be.
  template <class Value>
  Flag option(const std::string& name, Value& value, const std::string& help);
  /// Takes one value each time that it is given, so that it cannot swallow a file's name.
  Flag repeated(const std::string& name, std::vector<std::string>& values, const std::string& help);
  Flag on_value(const std::string& name, const std::function<void(const std::string&)>& set,
                const std::string& help);
  /// Its value is one of `names`, and `set` gets the index.
  Flag choice(const std::string& name, std::span<const std::string_view> names,
              const std::function<void(std::size_t)>& set, const std::string& help);
  Flag flag(const std::string& name, bool& value, const std::string& help);
  Flag on_flag(const std::string& name, const std::function<void()>& set, const std::string& help);

  void footer(const std::string& text);
  /// Results go to standard output and progress to standard error. `run` fails by throwing.
  void on_run(const std::function<void()>& run);

 private:
  CLI::App* app_;
};

/// The keys of a map, for `Flag::one_of`.
template <class Map>
std::vector<std::string> names_in(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

/// Lets each of `commands` add itself, runs the one that the arguments name, and returns the exit
/// code.
int run_program(int argc, char** argv, std::initializer_list<void (*)(Command)> commands);

}  // namespace cli
