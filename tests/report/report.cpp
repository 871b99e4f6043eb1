#include "../../examples/report/page.hpp"

#include <doctest/doctest.h>

namespace {

using report::Values;

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// A plot of the unit square, whose corners are the pixels (66, 294) and (504, 34).
report::Plot unit_plot() { return {"", {.lower = 0, .upper = 1}, {.lower = 0, .upper = 1}}; }

Values ticks(const report::Axis& axis) { return report::Scale(axis, {}, 0, 1).ticks(); }

}  // namespace

TEST_CASE("an axis maps values to pixels and has round ticks") {
  CHECK(report::Scale({.lower = 2, .upper = 4}, {}, 100, 0).pixel(2.5) == 75);
  CHECK(report::Scale({.log = true, .lower = 1, .upper = 1e4}, {}, 0, 100).pixel(10) == 25);
  CHECK(ticks({.lower = -3, .upper = 9}) == Values{-2, 0, 2, 4, 6, 8});
  CHECK(ticks({.log = true, .lower = 0.5, .upper = 2000}) == Values{1, 10, 100, 1000});
  CHECK(ticks({.log = true, .lower = 19, .upper = 42}) == Values{20, 25, 30, 35, 40});
  CHECK_THROWS_AS(ticks({.lower = 1, .upper = 1}), std::invalid_argument);
  CHECK_THROWS_AS(ticks({.log = true, .lower = 0}), std::invalid_argument);
}

TEST_CASE("an axis holds any data inside its ends") {
  for (const Values& data : {Values{0}, {1e300, 1e300}, {-1e-300, 1e-300}, {1e9, 1e9 + 1e-6}}) {
    const report::Scale scale({}, data, 0, 100);
    CHECK(scale.pixel(data.front()) > 0);
    CHECK(scale.pixel(data.back()) < 100);
    CHECK(scale.ticks().size() >= 2);
  }
}

TEST_CASE("series are drawn where their values are, and break at those that cannot be") {
  const double missing = std::nan("");
  CHECK(has(unit_plot().line({0, 0.5, 0.7, 1}, {0, 0.5, missing, 1}).svg(),
            "d='M66,294h0L285,164M504,34h0'"));
  CHECK(has(unit_plot().points({0, 1}, {1, 0}).svg(), "d='M66,34h0M504,294h0'"));
  CHECK(has(unit_plot().band({0, 1}, {0, 0.5}, {0.5, 1}).svg(),
            "d='M66,164h0L504,34L504,164L66,294'"));
  const std::string logarithmic = report::Plot("", {}, {.log = true})
                                      .line({1, 2, 3}, {0, -1, 5})
                                      .histogram({1, 3, missing}, 5)
                                      .histogram({}, 5)
                                      .svg();
  CHECK_FALSE(has(logarithmic, "nan"));
  CHECK_FALSE(has(logarithmic, "inf"));
  CHECK_THROWS_AS(unit_plot().line({0, 1}, {0}), std::invalid_argument);
  CHECK_THROWS_AS(unit_plot().histogram({0, 1}, 0), std::invalid_argument);
}

TEST_CASE("a histogram is a density of all its samples") {
  // Of four samples, one is in the first half (0.5), two in the second (1) and one outside.
  CHECK(has(unit_plot().histogram({0.1, 0.6, 1, 7}, 2).svg(), "M66,164h0L285,164L285,34L504,34L"));
}

TEST_CASE("text stays text wherever it is put") {
  const std::string text = "<i a='b'>&\"\x01", escaped = "&#60;i a=&#39;b&#39;&#62;&#38;&#34; ";
  report::Plot plot(text, {.label = text}, {.label = text});
  plot.line({0}, {0}, {.label = text});
  const std::string html =
      report::Page(text).heading(text).text(text).table({{text}, {text}}).plots({plot}).html();
  CHECK_FALSE(has(html, "<i "));
  int count = 0;
  for (auto at = html.find(escaped); at != std::string::npos; at = html.find(escaped, at + 1)) {
    ++count;
  }
  CHECK(count == 11);
}

TEST_CASE("tables are aligned by characters, and must be rectangular") {
  CHECK(report::markdown({{"a", "b"}, {"1 ± 2", report::fixed(0.126, 2)}}) ==
        "| a     | b    |\n|-------|------|\n| 1 ± 2 | 0.13 |\n");
  CHECK_THROWS_AS(report::Page("").table({{"a", "b"}, {"1"}}), std::invalid_argument);
}
