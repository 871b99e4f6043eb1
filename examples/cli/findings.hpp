#pragma once

#include <possibility/io/file.hpp>

#include "../report/page.hpp"
#include "console.hpp"
#include "flags.hpp"

#include <nlohmann/json.hpp>

namespace cli {

/// Where an experiment's results go.
struct Destination {
  std::string out;
  bool json = false;

  void add_flags(Command command) {
    const std::string& name = command.name();
    command.option("--out", out, "Folder to write " + name + ".json and " + name + ".html to");
    command.flag("--json", json, "Print JSON");
  }
};

/// An experiment's results: tables for the terminal and the page, plots for the page, and JSON.
class Findings {
 public:
  /// Makes the folder now, so that a bad one is found before the work is done.
  Findings(std::string name, const std::string& title, Destination destination)
      : name_(std::move(name)), destination_(std::move(destination)), page_(title) {
    if (!destination_.out.empty()) std::filesystem::create_directories(destination_.out);
  }

  report::Page& page() { return page_; }

  void table(const std::string& heading, const std::string& note, const report::Table& rows) {
    page_.heading(heading).text(note).table(rows);
    text_ += (text_.empty() ? "" : "\n") + heading + ". " + note + "\n\n" + report::markdown(rows);
  }

  void publish(const nlohmann::ordered_json& json) const {
    const std::string dump =
        json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
    std::cout << (destination_.json ? dump : text_);
    if (destination_.out.empty()) return;
    const std::filesystem::path folder(destination_.out);
    possibility::io::write_file(folder / (name_ + ".json"), dump);
    possibility::io::write_file(folder / (name_ + ".html"), page_.html());
  }

 private:
  std::string name_;
  Destination destination_;
  report::Page page_;
  std::string text_;
};

}  // namespace cli
