#include "support.hpp"

namespace {

TrainingTable prepared(const std::string& text, const TableFitOptions& choices = {"y"}) {
  Opened file(text, {}, {{choices.target}});
  return {file.reader, choices};
}

Schema learned(const TrainingTable& table) {
  return learn_encoding(table.schema, table.block, all_rows(table.block));
}

const std::string houses = generated("n,store_id,note,same,area,city,sold,y,", 40, [](int i) {
  return join(i + 1, ',', i % 4, ",text ", i, ",7,", i == 3 ? "NA" : join(10 + i % 21), ',',
              i == 0 ? "Bern" : (i % 2 == 0 ? "Oslo" : "Rome"), ",2024-01-", 1 + i % 28, ',',
              i * 1.5, ',');
});

struct EncodedRow {
  std::vector<double> inputs;
  std::string reason;
};

EncodedRow encoded(const Schema& schema, const std::string& text, const ReadOptions& options = {}) {
  Opened file(text, options, expected_table(schema));
  const Positions positions = match_columns(schema, file.reader);
  const Block block =
      parser_for(schema, file.reader, positions).parse_leniently(file.reader.next_block());
  EncodedRow row{std::vector<double>(schema.inputs()), ""};
  const auto cell = Encoder(schema).encode(block, positions, 0, row.inputs.data());
  if (cell) row.reason = cell->text(schema);
  return row;
}

}  // namespace

TEST_CASE("each column gets its kind") {
  const Schema schema = learned(prepared(houses));
  std::vector<ColumnKind> kinds;
  kinds.reserve(schema.columns.size());
  for (const Column& column : schema.columns) kinds.push_back(column.kind);
  CHECK(kinds == std::vector{ColumnKind::ignored, ColumnKind::category, ColumnKind::ignored,
                             ColumnKind::number, ColumnKind::number, ColumnKind::category,
                             ColumnKind::date, ColumnKind::target, ColumnKind::ignored});
  CHECK(schema.columns[3].constant);
  CHECK(schema.columns[5].levels == Cells::value_type{"Rome", "Oslo"});
  CHECK(schema.columns[5].rare == Cells::value_type{"Bern"});
  CHECK(schema.columns[6].periods == std::vector{7.0});

  const Schema asked = prepared(houses, {"y", {}, {"city"}, {"area"}, {"n"}}).schema;
  CHECK(asked.columns[0].kind == ColumnKind::number);
  CHECK(asked.columns[4].kind == ColumnKind::category);
  CHECK(asked.columns[5].kind == ColumnKind::ignored);
  const auto counting = [](int i) { return join(i, ',', i * 0.5); };
  CHECK(prepared(generated("day,y", 20, counting)).schema.columns[0].kind == ColumnKind::number);
  CHECK_ERROR(TableError, "line 22, column 1 (x): 'about 3' is not a finite number",
              prepared(generated("x,y", 20, counting) + "about 3,1\n"));
  CHECK_ERROR(TableError, "line 22, column 1 (x): '1e200' passes the limit",
              prepared(generated("x,y", 20, counting) + "1e200,1\n"));
}

TEST_CASE("the target decides the task") {
  const auto classes = [](const Cells::value_type& labels, std::optional<TableTask> task = {}) {
    const auto row = [&](int i) { return join(i % 7, ',', labels[i % labels.size()]); };
    return prepared(generated("x,y", 60, row), {"y", task}).schema.classes;
  };
  CHECK(classes({"yes", "No", "YES", "yes", "None", "NA"}) ==
        Cells::value_type{"No", "None", "yes"});
  CHECK(classes({"10", "-1", "2"}) == Cells::value_type{"-1", "2", "10"});
  CHECK(classes({"0", "1", "2", "3", "4", "5"}).size() == 6);
  CHECK(classes({"3", "4", "5", "6", "7", "8"}).empty());
  CHECK(classes({"0.5", "1", "2"}).empty());
  CHECK(classes({"0.5", "1", "2"}, TableTask::classification).size() == 3);
  CHECK(classes({"0", "1"}, TableTask::regression).empty());
  CHECK_ERROR(TableError, "has only one value", classes({"a", ""}));
  CHECK_ERROR(TableError, "'a' is not a finite number", classes({"a", "b"}, TableTask::regression));
  CHECK_ERROR(TableError, "has 40 different values in 40 rows", prepared(houses, {"note"}));
  CHECK_ERROR(TableError, "holds dates", prepared(houses, {"sold"}));
  CHECK_ERROR(TableError, "2 rows with a target; expected at least 10",
              prepared("x,y\n1,2\n3,4\n"));
  CHECK_ERROR(TableError, "the limit is 5000", prepared("y" + repeated(",x", limits::inputs)));
}

TEST_CASE("text among numbers, and a code for no value, are pointed out") {
  const auto table = [](const std::string& x, const std::string& y,
                        std::optional<TableTask> task = {}) {
    const auto row = [&](int i) { return i % 5 == 0 ? x + ',' + y : join(i % 23, ',', i % 19); };
    return prepared(generated("x,y", 60, row), {"y", task});
  };
  CHECK_ERROR(TableError,
              "'y' has numbers mixed with text, such as 'later' on line 2; pass --missing",
              table("1", "later"));
  CHECK(table("1", "later", TableTask::classification).schema.classes.size() == 20);
  CHECK(table("1", "unknown").rows_without_target == 12);
  CHECK(table("unknown", "1").schema.columns[0].kind == ColumnKind::number);
  CHECK(table("<5", "1").remarks[0] ==
        "numbers mixed with text, such as '<5' on line 2 (--missing sets it aside)");
  CHECK(table("-999", "1").remarks[0] == "if -999 means no value, pass --missing with it");
}

TEST_CASE("categories that hold digits stay categories") {
  const auto kind = [](const auto& cell) {
    return prepared(generated("x,y", 50, [&](int i) { return join(cell(i), ',', i * 0.5); }))
        .schema.columns[0]
        .kind;
  };
  CHECK(kind([](int i) { return join(i % 5, ':', i % 4); }) == ColumnKind::category);
  CHECK(kind([](int i) { return join(18 + i % 7, ':', 10 + i % 3); }) == ColumnKind::category);
  CHECK(kind([](int i) { return i % 5 == 0 ? "Unknown" : join(i % 8); }) == ColumnKind::category);
  CHECK(kind([](int i) { return i % 5 == 0 ? "None" : "1 or more"; }) == ColumnKind::category);
  CHECK(kind([](int i) { return join(i % 14, i == 0 ? " bed house" : " bed flat"); }) ==
        ColumnKind::category);
  CHECK(kind([](int i) { return join(i % 14, " sq ft"); }) == ColumnKind::number);
}

TEST_CASE("totals are known by their numbers") {
  // The columns sum to 57 and 200.
  const std::string rows =
      generated("name;x;y", 20, [](int i) { return join("a;", i % 7, ';', i, ",5"); });
  for (const char* foot :
       {";57;200\n", "Summe;;200,0\nMittel;2,85;10\n", "Total;57;200\nSource: us;;\n"}) {
    Opened file(rows + foot);
    CHECK(TrainingTable(file.reader, {"y"}).targets.size() == 20);
    CHECK(file.noted("line 22: skipped a row of totals"));
  }
  for (const char* real :
       {"a;60;190\n", "Total;3;4,5\n", "sum;3;4,5\n", "a;3;200\n", ";57;200\nb;3;4,5\n"})
    CHECK(prepared(rows + real).targets.size() == 21);
  // One row holds most of each sum.
  CHECK(prepared(rows + "a;900;700\nWorld;957;900\n").targets.size() == 21);
  CHECK(prepared(rows + "Mean;2,85;10\nTotal;57;200\n").targets.size() == 20);
  const std::string body = rows.substr(rows.find('\n') + 1);
  CHECK(prepared(rows + "North;57;200\n" + body + "South;57;200\nAll;114;400\n").targets.size() ==
        40);
  const auto signed_values = [](int i) {
    return join("a,", i % 7, ',', i % 2 == 0 ? 40.25 : -39 + i % 3);
  };
  CHECK(prepared(generated("name,x,y", 12, signed_values) + "Total,,13.5\n").targets.size() == 12);
  const auto events = [](int i) {
    return join('p', i, ',', 30 + i % 9, ',', i < 5 ? 1 : i < 29 ? 0 : 5, ',', "uv"[i % 2]);
  };
  CHECK(prepared(generated("patient,age,events,y", 30, events)).targets.size() == 30);
  const auto ones = [](int i) { return join(i < 12 ? 1 : 12, ',', i % 5 + 1, ',', i * 0.5); };
  CHECK(prepared(generated("n,x,y", 13, ones)).targets.size() == 13);
  const auto doubling = [](int i) { return join(i % 3, ',', 1 << i); };
  CHECK(prepared(generated("x,y", 20, doubling)).targets.size() == 20);
}

TEST_CASE("rows become inputs, and unfamiliar cells are named") {
  const Schema schema = learned(prepared(houses));
  const auto row = [&](const std::string& cells) {
    return encoded(schema, "CITY;extra;Area;store id;sold;same\n" + cells + '\n');
  };
  const EncodedRow plain = row("oslo;x;12,5;1.0;11.01.2024;7");  // 2819 weeks after 1970-01-01
  CHECK(plain.inputs == std::vector<double>{0, 1, 0, 0, 12.5, 0, 0, 1, 0, 19733, 0, 1});
  CHECK(plain.reason.empty());
  CHECK(
      encoded(schema, "99,1,z,7,12.5,Oslo,2024-01-11,\n", {.dialect = {.header = false}}).inputs ==
      plain.inputs);
  const EncodedRow gap = row("Bern;;?;1;2024-01-11;");
  CHECK(gap.inputs == std::vector<double>{0, 1, 0, 0, 20, 1, 0, 0, 1, 19733, 0, 1});
  CHECK(gap.reason.empty());
  CHECK(row("Paris;;12;1;2024-01-11;7").reason == "city is a category never seen");
  CHECK(row(";;12;1;2024-01-11;7").reason == "city was never missing in training");
  CHECK(row("Oslo;;12;1;;7").reason == "sold was never missing in training");
  CHECK(row("Oslo;;30;1;2024-01-11;7").reason.empty());
  CHECK(row("Oslo;;50;1;2024-01-11;7").reason == "area is out of range");
  CHECK(row("Paris;;50;1;2024-01-11;7").reason == "city is a category never seen");
  CHECK(row("Oslo;;51;1;2024-01-11;7").reason == "area is far out of range");
  CHECK(row("Oslo;;12;1;2024-01-11;8").reason == "same is far out of range");
  CHECK_ERROR(TableError, "there is no column 'store_id'", encoded(schema, "city,area,sold\n"));
}

TEST_CASE("a model of one input reads the spaced file that it learned from") {
  const std::string text =
      generated("x y", 20, [](int i) { return join(i % 7 + 3, ' ', i * 0.5); });
  CHECK(encoded(learned(prepared(text)), text).inputs == std::vector{3.0});
}

TEST_CASE("a time of day is a point on the clock") {
  const auto hourly = [](int i) { return join(i % 24, ":30,", i * 0.5); };
  const Schema schema =
      SchemaLoader("m").load(schema_text(learned(prepared(generated("at,y", 30, hourly)))));
  CHECK(clock_text(schema.columns[0].highest) == "23:30");
  for (const char* text : {"at\n18:00\n", "at\n6:00:00 PM\n", "at\n01:00+07\n"}) {
    const std::vector<double> inputs = encoded(schema, text).inputs;
    REQUIRE(inputs.size() == 3);
    CHECK(inputs[0] == 0.75);
    CHECK(inputs[1] == -1);
  }
  CHECK(encoded(schema, "at\n2024-01-31\n").reason ==
        "at: '2024-01-31' is not a time such as 14:30");
  CHECK(encoded(learned(prepared(houses)), "city,area,store_id,sold\nOslo,12,1,18:00\n").reason ==
        "sold: '18:00' is not a date such as 2024-01-31");
}

TEST_CASE("a model reads years of two digits as it did in training") {
  const auto born = [](int i) { return join("06/15/", 40 + i, ',', i % 7 * 0.5); };
  const Schema schema = learned(prepared(generated("born,y", 60, born)));
  CHECK(date_text(encoded(schema, "born\n06/15/50\n").inputs[0]) == "1950-06-15");
  CHECK(date_text(encoded(schema, "born\n06/15/01\n").inputs[0]) == "2001-06-15");

  for (const std::string none : {"12/31/9999", "01/01/1900", "01/01/1970"}) {
    const auto recent = [&](int i) {
      return join(i == 9 ? none : join("03/15/", 18 + i % 7), ',', i * 0.5);
    };
    const Schema stored =
        SchemaLoader("m").load(schema_text(learned(prepared(generated("day,y", 60, recent)))));
    CHECK(date_text(encoded(stored, "day\n06/15/21\n").inputs[0]) == "2021-06-15");
  }
}

TEST_CASE("NA is missing among words, and a code among codes") {
  using Names = Cells::value_type;
  const auto classes = [](const Names& cells, const ReadOptions& options = {},
                          const std::string& header = "x,y", const std::string& quote = "") {
    const auto row = [&](int i) { return join(quote, i % 7, quote, ',', cells[i % cells.size()]); };
    Opened file(generated(header, 60, row), options);
    return TrainingTable(file.reader, {"y"}).schema.classes;
  };
  CHECK(classes({"NA", "EU", "APAC"}) == Names{"APAC", "EU", "NA"});
  CHECK(classes({"NA", "EMEA", "N/A", "LATAM", "Other"}) == Names{"EMEA", "LATAM", "NA", "Other"});
  CHECK(classes({"na", "eu"}) == Names{"eu", "na"});
  for (const Names& words : {Names{"cat", "dog"},
                             {"FALSE", "TRUE"},
                             {"NO", "YES"},
                             {"FAIL", "PASS"},
                             {"OFF", "ON"},
                             {"F", "M"}})
    CHECK(classes({words[0], words[1], "NA", "na", "-nan"}) == words);
  CHECK(classes({"NA", "EU", "APAC"}, {.format = {.missing = {"NA"}}}) == Names{"APAC", "EU"});
  CHECK(classes({"null", "other"}, {.format = {.not_missing = {"null"}}}) ==
        Names{"null", "other"});

  const std::string quoted = R"("x","y")";
  CHECK(classes({R"("NA")", "cat"}) == Names{"cat", "NA"});
  CHECK(classes({R"("NA")", "0", "1"}) == Names{"0", "1"});
  CHECK(classes({R"("N/A")", "cat", "dog"}) == Names{"cat", "dog"});
  CHECK(classes({"NA", "EU", "APAC", R"("EU")"}, {}, quoted) == Names{"APAC", "EU", "NA"});
  CHECK(classes({"NA", R"("EU")", R"("APAC")"}, {}, quoted) == Names{"APAC", "EU"});
  CHECK(classes({R"("NA")", R"("cat")", R"("dog")"}, {}, quoted, "\"") == Names{"cat", "dog"});
  const auto both = [](int i) {
    return join(i % 7, ',', std::array{"NA", R"("NA")", R"("EU")"}[i % 3]);
  };
  CHECK(prepared(generated(quoted, 60, both)).rows_without_target == 20);

  const auto regions = [](int i) { return join(i % 2 == 0 ? "NA" : "EU", ',', i * 0.5); };
  const Schema schema = learned(prepared(generated("region,y", 20, regions)));
  CHECK(encoded(schema, "region\nNA\n").inputs == std::vector<double>{0, 1});
  CHECK(encoded(schema, "region\nN/A\n").reason == "region was never missing in training");
}

TEST_CASE("every bad cell is named at once") {
  const auto row = [](int i) {
    return join(i == 3 ? "bhp" : join(i, " bhp"), ',', i == 9 ? "2e200" : join(i % 17), ',',
                i == 20 ? "soon" : join(i * 0.5));
  };
  const std::string message =
      testing::message_of<TableError>([&] { prepared(generated("a,b,y", 40, row)); });
  for (const char* cell : {"line 5, column 1 (a): 'bhp'", "line 11, column 2 (b): '2e200'",
                           "line 22, column 3 (y): 'soon'"})
    CHECK_MESSAGE(message.find(cell) != std::string::npos, message);
}

TEST_CASE("a schema survives storage, and a damaged one is refused") {
  const std::string text = schema_text(learned(prepared(houses)));
  const SchemaLoader loader("m");
  CHECK(schema_text(loader.load(text)) == text);
  const auto patched = [&](const char* path, const nlohmann::json& value) {
    nlohmann::json json = nlohmann::json::parse(text);
    json[nlohmann::json::json_pointer(path)] = value;
    return loader.load(json.dump());
  };
  CHECK_ERROR(TableError, "m: it describes no table", loader.load("my notes"));
  CHECK_ERROR(TableError, "format version 2; this release reads up to 1", patched("/version", 2));
  CHECK_ERROR(TableError, "'colour' is unknown", patched("/columns/1/kind", "colour"));
  CHECK_ERROR(TableError, "damaged", patched("/columns/5/levels", 3));
  CHECK_ERROR(TableError, "figures of 'area' are impossible", patched("/columns/4/lowest", 99));
  CHECK_ERROR(TableError, "figures of 'sold' are impossible", patched("/columns/6/periods/0", 0));
  CHECK_ERROR(TableError, "no name of its own", patched("/columns/4/name", "city"));
  CHECK_ERROR(TableError, "not exactly one target", patched("/columns/0/kind", "target"));
  CHECK_ERROR(TableError, "does not fit the network",
              loader.check_network(loader.load(text), 11, 0));
  CHECK_ERROR(TableError, "does not fit the network",
              loader.check_network(loader.load(text), 12, 2));
  CHECK_ERROR(TableError, "limit of nesting", loader.load(std::string(100'000, '[')));
  CHECK_ERROR(TableError, "limit of size", loader.load(std::string(limits::schema_bytes + 1, ' ')));
}

TEST_CASE("a schema that was stored before trends were optional uses them all") {
  Schema schema = learned(prepared(houses));
  schema.columns[4].trend = schema.columns[6].trend = false;
  nlohmann::json json = nlohmann::json::parse(schema_text(schema));
  json["columns"][6].erase("trend");
  const Schema loaded = SchemaLoader("m").load(json.dump());
  CHECK(loaded.columns[6].trend);
  CHECK_FALSE(loaded.columns[4].trend);
}
