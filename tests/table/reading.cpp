#include "support.hpp"

TEST_CASE("a table reads the same however it was saved") {
  const Cells clean{{"name", "size"}, {"Zürich", "1"}, {"a,b;c", "2"}, {"two\nlines", "3"}};
  const std::string rows = "Zürich,1\n\"a,b;c\",2\n\"two\nlines\",3\n";
  for (const std::string& text : std::vector<std::string>{
           "name,size\n" + rows,
           "\uFEFFname,size\r\nZürich,1\r\n\"a,b;c\",2\r\n\"two\r\nlines\",3",
           "name;size\rZürich;1\r\"a,b;c\";2\r\"two\rlines\";3\r",
           "name\tsize\nZürich\t1\na,b;c\t2\n\"two\nlines\"\t3\n",
           "sep=^\nname^size\nZürich^1\na,b;c^2\n\"two\nlines\"^3\n",
           "\"name\" , \" size\u00A0\"\n\n  \n" + rows + ",\n\n",
           "Sizes\n\nname,size\n" + rows,
           "Sizes,\nExported by,Ann\nname,size\n" + rows,
           "Size\nname,size\n" + rows,
           "name,size\nZürich,1,\n\"a,b;c\",2,\nname,size\n\"two\nlines\",3,\n",
       }) {
    CAPTURE(text);
    CHECK(Opened(text, {}, {{"SIZE"}}).cells() == clean);
  }
}

TEST_CASE("whatever is skipped is noted") {
  Opened file("Title\na,b\n1,2\n\n3,4\na,b\n5,6\nTotal,12\n\n");
  CHECK(file.cells().size() == 5);
  CHECK(file.notes.str() ==
        "t.csv: skipped what stands above line 2, starting with 'Title'\n"
        "t.csv: line 6: skipped this and any later repeat of the header\n"
        "t.csv: skipped 1 blank row\n");
}

TEST_CASE("a record knows which cells had quotes") {
  RecordParser records("t.csv", ',', "a,\"b,\n\"\"c\",,d, \"e\"\nf,\"\",g");
  CHECK(records.next()->quoted == std::vector{false, true, false, false, true});
  CHECK(records.next()->quoted == std::vector{false, true});
}

TEST_CASE("decimal commas are not taken for separators") {
  CHECK(Opened("a;b\n1,5;2,5\n3,5;4,5\n").cells()[1][0] == "1,5");
  CHECK(Opened("1,5;2,5\n3,5;4,5\n", {.dialect = {.header = false}}).cells()[1][1] == "2,5");
  CHECK(Opened("a\n1,5\n2\n", {}, {{"a"}}).cells() == Cells{{"a"}, {"1,5"}, {"2"}});
  CHECK(Opened("a,b\nx;y,1\nz;w,2\n").cells()[1][0] == "x;y");
  CHECK(Opened("a\n1\n\"\"\n\n2\n").cells() == Cells{{"a"}, {"1"}, {""}, {"2"}});
}

TEST_CASE("runs of spaces separate cells where nothing else does") {
  const Cells clean{{"a", "b"}, {"1.5", "x y"}, {"-2", "3"}};
  CHECK(Opened("a b\n1.5 \"x y\"\n-2 3\n").cells() == clean);
  CHECK(Opened("My sizes today\n   a     b \n 1.5 \"x y\"\n  \n  -2     3", {}, {{"b"}}).cells() ==
        clean);
  CHECK(Opened("a b\n1,5 2,5\n3,5 4,5\n", {}, {{"b"}}).cells()[1][1] == "2,5");
  CHECK_ERROR(
      TableError, "no column 'price' among 'city', 'sale price'",
      Opened("city,sale price\nNew York,1\nSan Jose,2\n", {}, {{"price"}}).reader.require("price"));
  CHECK(Opened("a b,c d\n1 2,3 4\n").cells()[1][1] == "3 4");
  CHECK(Opened("1 234\n2 345\n", {.dialect = {.header = false}}, {.one_column_enough = true})
            .cells() == Cells{{"1"}, {"1 234"}, {"2 345"}});
  CHECK_ERROR(TableError, "line 3: there are 1 cells; expected 2",
              Opened("a b\n1 2\n  4\n5 6\n").cells());
}

TEST_CASE("a flag may list columns with commas, unless that is a column's name") {
  const Opened file("a;b;b,a\n");
  CHECK(file.reader.listed_columns({"a, B", "b,a"}) == Cells::value_type{"a", " B", "b,a"});
  CHECK(file.reader.require(" B") == 1);
}

TEST_CASE("the dialect is told in the words of its flags") {
  const auto flags = [](const std::string& text) { return Opened(text).reader.dialect().flags(); };
  CHECK(
      flags("a,b\n1,2\n") ==
      "--encoding UTF-8 --separator comma --header --first-line 1 --quoting minimal --row-cells 2");
  CHECK(flags("Title\n\n\"a\";\"b\"\n\"x\";2;\n\"y\";3;\n") ==
        "--encoding UTF-8 --separator semicolon --header --first-line 3 --quoting text --row-cells "
        "3");
  CHECK(flags("sep=^\n\"a\"^\"b\"\n\"1\"^\"2\"\n") ==
        "--encoding UTF-8 --separator '^' --header --first-line 2 --quoting all --row-cells 2");
  CHECK(Opened("a,b\n", {.dialect = {.show = true}}).noted("t.csv: read as --encoding UTF-8"));
}

TEST_CASE("each part of the dialect can be overridden, and then binds every row") {
  CHECK(Opened("a^b\n1^2\n", {.dialect = {.separator = '^'}}).cells()[1][1] == "2");
  const std::string titled = "\"broken\" title\nx,y\na,b\n1,2\n";
  CHECK(Opened(titled, {.dialect = {.first_line = 3}}).cells() == Cells{{"a", "b"}, {"1", "2"}});
  CHECK(Opened(titled, {.dialect = {.header = false, .first_line = 4}}).cells() ==
        Cells{{"1", "2"}, {"1", "2"}});
  CHECK(Opened(repeated("a line of a long preamble\n", 5000) + "a,b\n1,2\n",
               {.dialect = {.first_line = 5001}})
            .cells()
            .size() == 2);
  CHECK_ERROR(TableError, "--first-line is 9, but there is no such line",
              Opened(titled, {.dialect = {.first_line = 9}}));

  const std::string ragged = "a,b\n1,2\n3,4\n5,6,\n";
  CHECK_ERROR(TableError, "line 4: there are 3 cells; expected 2", Opened(ragged).cells());
  CHECK(Opened(ragged, {.dialect = {.row_cells = 3}}).cells().size() == 4);
  CHECK_ERROR(TableError, "line 5: there are 3 cells",
              Opened(ragged + "7,8,9\n", {.dialect = {.row_cells = 3}}).cells());

  const auto status_of_na = [](std::optional<Quoting> quoting) {
    Opened file("a,b\nNA,1\n", {.dialect = {.quoting = quoting}});
    return file.reader.missing_rule().status(*file.reader.next_row(), 0);
  };
  CHECK(status_of_na({}) == MissingRule::Status::bare_code);
  CHECK(status_of_na(Quoting::text) == MissingRule::Status::missing);
}

TEST_CASE("encodings") {
  const Cells clean{{"é", "b"}, {"€", "1"}};
  CHECK(Opened("\xE9,b\n\x80,1\n", {.dialect = {.encoding = "windows-1252"}}).cells() == clean);
  CHECK(Opened(std::string("\xFF\xFE\xE9\0\t\0b\0\r\0\n\0\xAC\x20\t\0\x31\0", 18)).cells() ==
        clean);
  CHECK_ERROR(TableError, "t.csv: line 2, character 3: this is not UTF-8",
              Opened("a,b\n1,\xE9t\n"));
  CHECK_ERROR(TableError, "line 2, character 3: this is not UTF-8", Opened("a,b\n1,\xC3"));
  CHECK_ERROR(TableError, "there is a zero byte", Opened(std::string("a\0,\0", 4)));
  CHECK_ERROR(TableError, "it is a ZIP archive", Opened("PK\3\4"));
  CHECK_ERROR(TableError, "it is an Excel workbook", Opened("PK\3\4 xl/workbook.xml"));
  CHECK_ERROR(TableError, "it is a NumPy archive", Opened("PK\3\4 arr_0.npy"));
  CHECK_ERROR(TableError, "it is a Parquet file", Opened("PAR1\x15\x04"));
  CHECK(Opened("PAR1,BZh\n1,2\n").cells().size() == 2);
  CHECK_ERROR(TableError, "'klingon' is unknown",
              Opened("a", {.dialect = {.encoding = "klingon"}}));

  // Seven bytes a line put the ends of the reader's pieces inside characters and line ends.
  Opened wide("a,b\r\n" + repeated("€,1\r\n", 70'000));
  const std::vector<Record> rows = wide.reader.remaining_rows();
  CHECK(rows.back().line == 70'001);
  CHECK(std::all_of(rows.begin(), rows.end(), [](const Record& row) { return row[0] == "€"; }));
}

TEST_CASE("broken rows are refused with their place") {
  const auto read = [](const std::string& text) { return Opened(text).cells(); };
  CHECK(read("a,b\n5\" disk,\"say \"\"hi\"\"\"\n")[1] ==
        Cells::value_type{"5\" disk", "say \"hi\""});
  CHECK_ERROR(TableError, "line 3, column 1: text follows the closing quote",
              read("a,b\n1,2\n\"x\" y,1\n\"z\",2\n"));
  CHECK_ERROR(TableError, "line 2, column 2: a quote is never closed", read("a,b\n1,\"2\n3,4\n"));
  CHECK_ERROR(TableError, "line 4: there are 1 cells; expected 2", read("a,b\n\"1\n\",2\n3\n"));
  CHECK_ERROR(TableError, "line 4: there are 3 cells; expected 2",
              read("a,b\nx,2\ny,\nLee, Ann,\n"));
  CHECK_ERROR(TableError, "the rows' names",
              Opened("a\tb\nr1\t1\t2\nr2\t3\t4\n", {}, {{"b"}}).cells());
  CHECK_ERROR(TableError, "the file is empty", read(" \n,,\n"));
  CHECK_ERROR(TableError, "line 1: expected a header", read("1,2\n3,4\n"));
}

TEST_CASE("names match in any case and spacing, unless that is ambiguous") {
  const Opened file("Größe,Sale  Date,X,x,n,n\n");
  CHECK(file.reader.find("GRO\u0308SSE") == 0);
  CHECK(file.reader.find("sale_date ") == 1);
  CHECK(file.reader.find("X") == 2);
  CHECK(file.reader.find("x") == 3);
  CHECK_ERROR(TableError, "line 1: columns 5 and 6 are both named 'n'", file.reader.find("n"));
  CHECK_ERROR(TableError, "no column 'y' among 'Größe', ", file.reader.require("y"));
}

TEST_CASE("a header of numbers") {
  const ExpectedTable logits{{}, true};
  CHECK_FALSE(Opened("-inf,1\n2,3\n", {}, logits).reader.has_header());
  CHECK(Opened(",0,1\n0,2,3\n", {}, logits).reader.has_header());
  CHECK_ERROR(TableError, "could be a header or data", Opened("0,1\n2,3\n", {}, logits));
  CHECK(Opened("2023,2024,y\n1,2,3\n", {}, {{"y"}}).reader.has_header());
  CHECK_ERROR(TableError, "expected a header", Opened("1,2\n2,3\n", {}, {{"2"}}));
}

TEST_CASE("limits of size stop the reading") {
  CHECK_ERROR(TableError, "line 1: the row passes the limit of 500000 cells",
              Opened(std::string(most_row_cells + 1, ',')));
  std::size_t given = 0;
  RecordParser endless("t.csv", ',', "\"", [&](std::string& text) {
    text.append(1 << 16, 'x');
    return (given += 1 << 16) < 2 * limits::row_bytes;
  });
  CHECK_ERROR(TableError, "line 1, column 1: the row passes the limit of 16 MiB", endless.next());
  CHECK(given <= limits::row_bytes + (1 << 16));
  CHECK_ERROR(TableError, "passes the limit of 1 MiB in memory",
              Opened("a,b\n" + repeated("1,2\n", 10'000)).reader.remaining_rows(1 << 20));
}

TEST_CASE("text stays text in a spreadsheet, and numbers stay numbers") {
  CsvWriter csv;
  for (const char* cell : {"=1+1", "@a", "-1+2", "+a,b", "-1", "+2.5e3", "-5%", "-", "a\"b"}) {
    csv.text(cell);
  }
  csv.number(-1.0 / 3).end_row();
  CHECK(csv.take() == "'=1+1,'@a,'-1+2,\"'+a,b\",-1,+2.5e3,-5%,-,\"a\"\"b\",-0.333333\n");
}

TEST_CASE("no part of a cell can run, wherever a spreadsheet splits it") {
  CHECK(with_formulas_escaped("＝1+1") == "'＝1+1");
  CHECK(with_formulas_escaped("+44 20 7946 0958") == "'+44 20 7946 0958");
  CHECK(with_formulas_escaped("x;=1+1;") == "x;'=1+1;");
  CHECK(with_formulas_escaped("x\t \"@a\n-b") == "x\t' \"@a\n'-b");
  CHECK(with_formulas_escaped("a=b;-1;c") == "a=b;-1;c");
  CsvWriter exact(true);
  exact.text("+ve").text("x;=1").end_row();
  CHECK(exact.take() == "+ve,\"x;=1\"\n");
}
