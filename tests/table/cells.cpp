#include "support.hpp"

namespace {

bool reads_as(const Readings& cell, double first, double second) {
  const auto same = [](double a, double b) {
    return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= 1e-14 * std::abs(b);
  };
  return same(cell.value[0], first) && same(cell.value[1], second);
}

/// The first column's values; the second is parsed too.
std::vector<double> first_column(Opened& file, bool date,
                                 const std::optional<Notation>& trained = {}) {
  return ValueParser(file.reader, {{0, date}, {1, date}}, "", trained)
      .parse(file.reader.remaining_rows())
      .values[0];
}

}  // namespace

TEST_CASE("a number has a reading for each decimal mark") {
  const double no = no_value;
  for (const auto& row : std::vector<std::tuple<std::string, double, double, std::string>>{
           {"-12", -12, -12, ""},
           {"+1.5e3", 1500, no, ""},
           {"1.5e3", 1500, no, ""},
           {"1,5E-1", no, 0.15, ""},
           {"1.234", 1.234, 1234, ""},
           {"1,234", 1234, 1.234, ""},
           {"0.234", 0.234, no, ""},
           {"1234,567", no, 1234.567, ""},
           {"1,234.5", 1234.5, no, ""},
           {"1.234.567", no, 1234567, ""},
           {"1\u202F234,5", no, 1234.5, ""},
           {"1'234", 1234, 1234, ""},
           {"12,34,567", 1234567, no, ""},
           {"−3", -3, -3, ""},
           {"($1,200.00)", -1200, no, "$"},
           {"-£ 5", -5, -5, "£"},
           {"9,99\u00A0€", no, 9.99, "€"},
           {"12.5%", 12.5, no, "%"},
           {"3 km/h", 3, 3, "km/h"},
           {"94 sq ft", 94, 94, "sq ft"},
           {"$ -", 0, 0, "$"},
           {"1e-400", 0, 0, ""},
           {"-2,5e-400", no, 0, ""},
       }) {
    CAPTURE(std::get<0>(row));
    const Readings cell = read_number(std::get<0>(row));
    CHECK(reads_as(cell, std::get<1>(row), std::get<2>(row)));
    CHECK(cell.unit == std::get<3>(row));
  }
  for (const char* text : {"", "-", ".", "inf", "1e999", "+1e999", "1,2,3", "1 23", "1.234 567",
                           "--1", "(-1)", "A1", "<5", "1-2", "0x10", "$5%", "1/2"}) {
    CAPTURE(text);
    CHECK_FALSE(read_number(text).valid());
  }
}

TEST_CASE("a date has a reading for each order") {
  const double day = 19753;  // `date -ud 2024-01-31 +%s` / 86400
  for (const char* text :
       {"2024-01-31", "2024/1/31", "20240131", "31.01.2024", "31.01.24", "31 Jan 2024", "31-JAN-24",
        "January 31, 2024", "2024-01-31T00:00:00Z", "2024-01-31 12:00 AM",
        "2024-01-30 18:30:00.000-05:30", "20240131T000000", "20240131T010000+01", "20240131 00:00",
        "Wednesday, January 31, 2024", "Wed, 31 Jan 2024 00:00:00 GMT",
        "2024/01/31 1:00:00 AM GMT+1", "2024-01-31 00:00:00,000"}) {
    CAPTURE(text);
    CHECK(reads_as(read_date(text), day, day));
  }
  CHECK(date_text(day + 0.9) == "2024-01-31");
  for (const char* month : {"2024-02", "02/2024", "Feb 2024"})
    CHECK(reads_as(read_date(month), day + 1, day + 1));
  CHECK(reads_as(read_date("31/1/2024 6:00 PM"), day + 0.75, no_value));
  CHECK(reads_as(read_date("1/31/24"), no_value, day));
  CHECK(reads_as(read_date("01/02/2024"), day + 1, day - 29));
  for (const char* text : {"", "2024", "2023-02-29", "13/13/2024", "1.2.10", "1.234.567",
                           "12345678", "2024-01-31 25:00", "2024-01-31 x", "1 2 2024", "May",
                           "Feb-23", "1.2024", "13/2024", "Model 2024", "20240131-7", "Wed"}) {
    CAPTURE(text);
    CHECK_FALSE(read_date(text).valid());
  }
}

TEST_CASE("every format of the table reads its own example, in either order") {
  for (const DateFormat& format : date_formats()) {
    for (const char* separator : {" ", "-", ", "}) {
      for (const Convention order : {day_first, month_first}) {
        std::string text = format.pattern;
        // Such a pattern starts with %d, a separator and %m.
        if (order == month_first && format.caveat == DateFormat::either_order)
          std::swap(text[1], text[4]);
        for (const auto& [field, value] :
             std::vector<std::pair<std::string, std::string>>{{"%Y", "1987"},
                                                              {"%y", "87"},
                                                              {"%m", "3"},
                                                              {"%2m", "03"},
                                                              {"%b", "March"},
                                                              {"%d", "1"},
                                                              {"%2d", "01"},
                                                              {"~", separator},
                                                              {"~", separator}}) {
          if (const std::size_t at = text.find(field); at != std::string::npos)
            text.replace(at, field.size(), value);
        }
        CAPTURE(text);
        CHECK(read_date(text).value[order] == 6268);  // `date -ud 1987-03-01 +%s` / 86400
      }
    }
  }
}

TEST_CASE("names, widths and times at the edges of the formats") {
  const double day = 19969;  // 2024-09-03
  for (const char* text : {"3 Sept 2024", "03SEP2024", "Sep. 3, 2024", "Tues, 3 september 24",
                           "Tue 2024-09-03", "2024 Sep 3", "3. 9. 2024", "2024-09-02 24:00",
                           "2024-09-03 2:00 +0200", "2024-09-03, 12:00:00am UTC"}) {
    CAPTURE(text);
    CHECK(reads_as(read_date(text), day, day));
  }
  CHECK(reads_as(read_date("2024-09-03 00:00:21.600"), day + 0.00025, day + 0.00025));
  CHECK(date_text(read_date("0001-01-01").either()) == "1-01-01");
  CHECK(date_text(read_date("29.02.00", 1950).either()) == "2000-02-29");
  CHECK_FALSE(read_date("29.02.00", 1900).valid());
  for (const char* text :
       {"1/2/3", "1/2/202", "1/2/20245", "2024-9", "2024-09 10:00", "3/9-2024", "-2024-09-03",
        "3 Marsh 2024", "Sum 3 Sep 2024", "18000903", "2024-09-03 10:60", "2024-09-03 10:00:61",
        "2024-09-03 13:00 PM", "2024-09-03 10:00 CET", "2024-09-03 10:00+", "2024-09-03T1000",
        "2024-09-03 10:00:999999999999999999"}) {
    CAPTURE(text);
    CHECK_FALSE(read_date(text).valid());
  }
}

TEST_CASE("an ambiguous cell is settled by its column, its file, training or a flag") {
  const auto number = [](const std::string& text, const ReadOptions& options = {},
                         const std::optional<Notation>& trained = {}) {
    Opened file(text, options);
    return first_column(file, false, trained)[0];
  };
  CHECK(number("a;b\n1.234;1\n2,5;1\n") == 1234);
  CHECK(number("a;b\n1.234;1,5\n2.5;1\n") == 1.234);
  CHECK(number("a;b\n1.234;1,5\n") == 1234);
  CHECK(number("a,b\n1.234,1\n") == 1.234);
  CHECK(number("a;b\n1.234;1\n", {.format = {.decimal = ps::DecimalMark::comma}}) == 1234);
  CHECK(number("a;b\n1.234;1\n", {}, Notation{';', decimal_comma}) == 1234);
  CHECK_ERROR(TableError,
              "line 2, column 1 (a): '1.234' could have a decimal point or a decimal comma",
              number("a;b\n1.234;1\n", {}, Notation{',', decimal_point}));
  CHECK_ERROR(TableError,
              "line 4, column 1 (a): '2.5' has a decimal point, but line 2 was read with a",
              number("a;b\n1,5;1\n3,5;1\n2.5;1\n"));
  CHECK_ERROR(TableError, "'1.234' has two readings, and its column uses both",
              number("a;b\n1.234;1\n1,5;1\n2.5;1\n"));
  CHECK_ERROR(TableError, "'5%' has the unit '%', but the column has no unit",
              number("a,b\n5%,1\n"));

  const std::string dates = "a,b\n01/02/2024,2024-01-01\n";
  Opened alone(dates), trained(dates), told(dates + "01/13/2024,\n");
  CHECK_ERROR(TableError, "pass --dates day-first or --dates month-first",
              first_column(alone, true));
  CHECK(date_text(first_column(trained, true, Notation{';', {}, day_first})[0]) == "2024-02-01");
  CHECK(trained.noted("with the day first, as in training"));
  CHECK(date_text(first_column(told, true, Notation{',', {}, day_first})[0]) == "2024-01-02");
}

TEST_CASE("a later block cannot change a column's convention") {
  Opened file("a,b\n1.234,1\n\"2,5\",1\n");
  ValueParser parser(file.reader, {{0}}, "");
  CHECK(parser.parse(file.reader.next_block(1)).values[0][0] == 1.234);
  CHECK_ERROR(TableError, "line 2 was read with a decimal point",
              parser.parse(file.reader.next_block(1)));
}

TEST_CASE("spellings of a category") {
  CHECK(category_key("NEW  York") == category_key("new york"));
  CHECK(category_key("Zu\u0308rich") == category_key("ZÜRICH"));
  CHECK(category_key("007") == category_key("7.0"));
  CHECK(category_key("-1.0") == category_key("-1"));
  CHECK(category_key("a") != category_key("A"));
  CHECK(category_key("1.1") != category_key("1.10"));
}

TEST_CASE("years of two digits fall in the century that their column shows") {
  const auto years = [](int first, int last, const ReadOptions& options = {},
                        const std::string& more = "") {
    const auto row = [&](int i) { return join("06/15/", two_digits((first + i) % 100), ','); };
    Opened file(generated("a,b", last - first + 1, row) + more, options);
    const std::vector<double> days = first_column(file, true);
    return date_text(days.front()).substr(0, 5) + date_text(days[last - first]).substr(0, 4);
  };
  CHECK(years(1940, 1999) == "1940-1999");
  CHECK(years(1928, 2024) == "1928-2024");
  CHECK(years(1995, 2005) == "1995-2005");
  CHECK(years(2024, 2054) == "2024-2054");
  CHECK(years(2024, 2024, {}, "12/31/9999,\n") == "2024-2024");
  CHECK(years(1914, 1918, {}, "06/15/1919,\n") == "1914-1918");
  CHECK(years(1914, 1918, {.format = {.years_from = 1900}}) == "1914-1918");
  CHECK_ERROR(TableError, "do not show where a century begins; pass", years(1925, 2024));
}
