#pragma once

// One self-contained HTML page: no scripts, and nothing fetched. All text is escaped.
//
//     report::Page page("MNIST");
//     page.heading("Results").table({{"method", "accuracy"}, {"DAPPr", "99.26"}}).plots({plot});
//     possibility::io::write_file("mnist.html", page.html());

#include "plot.hpp"

namespace report {

/// Rows of cells. The first row is the header, and the first column names the rows.
using Table = std::vector<std::vector<std::string>>;

inline void check_table(const Table& table) {
  for (const auto& row : table) {
    if (row.size() == table.front().size()) continue;
    throw std::invalid_argument(
        join("table: a row has ", row.size(), " cells; expected ", table.front().size()));
  }
}

/// The table in Markdown, with its columns aligned so that it also reads well in a terminal.
inline std::string markdown(const Table& table) {
  check_table(table);
  const auto characters = [](const std::string& utf8) {
    return static_cast<std::size_t>(
        std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xC0) != 0x80; }));
  };
  std::string text;
  for (const auto& row : table) {
    std::string rule;
    for (std::size_t k = 0; k < row.size(); ++k) {
      std::size_t width = 0;
      for (const auto& other : table) width = std::max(width, characters(other[k]));
      text += "| " + row[k] + std::string(width - characters(row[k]) + 1, ' ');
      rule += '|' + std::string(width + 2, '-');
    }
    text += &row == &table.front() ? "|\n" + rule + "|\n" : "|\n";
  }
  return text;
}

class Page {
 public:
  explicit Page(std::string_view title) : title_(escape(title)) {}

  Page& heading(std::string_view text) { return add("<h2>", escape(text), "</h2>"); }
  Page& text(std::string_view paragraph) { return add("<p>", escape(paragraph), "</p>"); }

  /// Throws `std::invalid_argument` if the rows differ in length.
  Page& table(const Table& table) {
    check_table(table);
    std::string rows;
    for (const auto& row : table) {
      const char* tag = &row == &table.front() ? "th>" : "td>";
      rows += "<tr>";
      for (const std::string& cell : row) rows += join('<', tag, escape(cell), "</", tag);
      rows += "</tr>\n";
    }
    return add("<div class='scroll'><table>\n", rows, "</table></div>");
  }

  /// Side by side, as far as the window allows.
  Page& plots(const std::vector<Plot>& plots) {
    std::string figures;
    for (const Plot& plot : plots) figures += plot.svg();
    return add("<div class='plots'>\n", figures, "</div>");
  }

  [[nodiscard]] std::string html() const {
    return join("<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n",
                "<meta name='viewport' content='width=device-width, initial-scale=1'>\n<title>",
                title_, "</title>\n<style>", style, "</style>\n<h1>", title_, "</h1>\n", body_,
                "</html>\n");
  }

 private:
  static constexpr const char* style = R"(
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 1060px;
       margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd }
p { max-width: 52em }
.scroll { overflow-x: auto; margin: 1em 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .3em .7em; text-align: right; border-bottom: 1px solid #e8e8e8 }
th { border-color: #666 }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.plots { display: flex; flex-wrap: wrap; gap: 10px; align-items: flex-start }
.plots > svg { max-width: 100%; height: auto }
)";

  Page& add(const char* open, const std::string& content, const char* close) {
    body_ += open + content + close + '\n';
    return *this;
  }

  std::string title_;
  std::string body_;
};

}  // namespace report
