#include "flags.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <iostream>
#include <optional>

namespace cli {

Flag Flag::value_name(const std::string& name) { return Flag(option_->type_name(name)); }
Flag Flag::group(const std::string& heading) { return Flag(option_->group(heading)); }
Flag Flag::hide_default() { return Flag(option_->default_str("")); }
Flag Flag::required() { return Flag(option_->required()); }
Flag Flag::needs(Flag other) { return Flag(option_->needs(other.option_)); }
Flag Flag::excludes(Flag other) { return Flag(option_->excludes(other.option_)); }
Flag Flag::comma_separated() { return Flag(option_->delimiter(',')); }
Flag Flag::existing_folder() { return Flag(option_->check(CLI::ExistingDirectory)); }
Flag Flag::between(int least, int most) { return Flag(option_->check(CLI::Range(least, most))); }
bool Flag::given() const { return !option_->empty(); }

Flag Flag::between(double least, double most) {
  return Flag(option_->check(CLI::Range(least, most)));
}

Flag Flag::one_of(const std::vector<std::string>& names) {
  return Flag(option_->check(CLI::IsMember(std::vector(names))));
}

Flag Flag::at_least_one() {
  constexpr int most = 1'000'000'000;  // A round number that fits an int.
  return Flag(option_->check(CLI::Range(1, most).description("")));
}

Flag Flag::check(const std::function<std::string(const std::string&)>& problem) {
  return Flag(option_->check(problem));
}

Command Command::subcommand(const std::string& name, const std::string& help) {
  return Command(app_->add_subcommand(name, help));
}

void Command::require_subcommand() { app_->require_subcommand(1); }
const std::string& Command::name() const { return app_->get_name(); }
void Command::footer(const std::string& text) { app_->footer(text); }

template <class Value>
Flag Command::option(const std::string& name, Value& value, const std::string& help) {
  return Flag(app_->add_option(name, value, help));
}

template Flag Command::option(const std::string&, int&, const std::string&);
template Flag Command::option(const std::string&, double&, const std::string&);
template Flag Command::option(const std::string&, std::uint64_t&, const std::string&);
template Flag Command::option(const std::string&, std::string&, const std::string&);
template Flag Command::option(const std::string&, std::filesystem::path&, const std::string&);
template Flag Command::option(const std::string&, std::optional<int>&, const std::string&);
template Flag Command::option(const std::string&, std::optional<std::ptrdiff_t>&,
                              const std::string&);
template Flag Command::option(const std::string&, std::vector<int>&, const std::string&);
template Flag Command::option(const std::string&, std::vector<std::string>&, const std::string&);

Flag Command::repeated(const std::string& name, std::vector<std::string>& values,
                       const std::string& help) {
  CLI::Option* added = app_->add_option(name, values, help + "; may be repeated");
  return Flag(added->allow_extra_args(false)).hide_default();
}

Flag Command::on_value(const std::string& name, const std::function<void(const std::string&)>& set,
                       const std::string& help) {
  return Flag(app_->add_option_function<std::string>(name, set, help));
}

Flag Command::choice(const std::string& name, std::span<const std::string_view> names,
                     const std::function<void(std::size_t)>& set, const std::string& help) {
  const std::vector<std::string> all(names.begin(), names.end());
  const auto set_index = [all, set](const std::string& value) {
    set(static_cast<std::size_t>(std::find(all.begin(), all.end(), value) - all.begin()));
  };
  std::string shown;
  for (const std::string& value : all) shown += (shown.empty() ? "" : "|") + value;
  CLI::Option* added = app_->add_option_function<std::string>(name, set_index, help);
  return Flag(added->check(CLI::IsMember(std::vector(all)).description(""))).value_name(shown);
}

Flag Command::flag(const std::string& name, bool& value, const std::string& help) {
  return Flag(app_->add_flag(name, value, help));
}

Flag Command::on_flag(const std::string& name, const std::function<void()>& set,
                      const std::string& help) {
  return Flag(app_->add_flag_callback(name, set, help));
}

void Command::on_run(const std::function<void()>& run) {
  app_->callback([run] {
    try {
      run();
    } catch (const UsageError& error) {
      throw CLI::ValidationError(error.what());
    }
  });
}

int run_program(int argc, char** argv, std::initializer_list<void (*)(Command)> commands) {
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
  for (const auto add : commands) add(Command(&program));

  try {
    program.parse(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "possibility: " << error.what() << '\n';
    return 1;
  }
  return 0;
}

}  // namespace cli
