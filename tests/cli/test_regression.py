"""The regression experiments, end to end, on generated files."""

import json
import os
import random
import re
import statistics
import unittest
import xml.etree.ElementTree as xml

from test_program import InFolder, run


class Reports(InFolder):
    def check_report(self, name, printed, plots):
        self.assertEqual((self.folder / "out" / f"{name}.json").read_text(), printed)
        html = (self.folder / "out" / f"{name}.html").read_text()
        figures = re.findall(r"^<svg.*</svg>$", html, re.MULTILINE)
        self.assertEqual(len([xml.fromstring(figure) for figure in figures]), plots)
        self.assertNotRegex(html, r"\bnan\b|src=|href=")


@unittest.skipIf(os.environ.get("POSSIBILITY_CONFIG") == "Debug", "too slow unoptimised")
class Gap(Reports):
    def test_report(self):
        flags = ["--seeds", 1, "--epochs", 1, "--json", "--out", self.folder / "out"]
        printed = run("reproduce", "gap", *flags).stdout
        results = json.loads(printed)["results"]
        self.assertEqual(
            [row.get("lambda") for row in results], [None, None, *[0, 0.001, 0.01, 0.1] * 2]
        )
        self.assertEqual(
            len({row["rmse_data"] for row in results}), 9
        )  # Projection leaves the mean.
        self.assertGreater(results[0]["half_width_gap"], results[1]["half_width_gap"])
        self.check_report("gap", printed, plots=25)

    def test_only_projection_doubts_the_gap(self):
        flags = ["--method", "projected,unprojected", "--seeds", 1, "--epochs", 20, "--json"]
        projected, plain = json.loads(run("reproduce", "gap", *flags).stdout)["results"]
        self.assertGreater(projected["epistemic_gap_over_data"], 3)
        self.assertLess(plain["epistemic_gap_over_data"], 3)
        self.assertGreater(projected["abstained_gap"], 0.9)

    def test_the_cubic_is_doubted_beyond_its_data(self):
        flags = ["--method", "projected", "--seeds", 1, "--epochs", 20, "--json"]
        (result,) = json.loads(run("reproduce", "cubic", *flags).stdout)["results"]
        self.assertGreater(result["abstained_beyond"], 0.9)
        self.assertLess(result["abstained_data"], 0.2)


class Uci(Reports):
    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        self.rows = [f"{x},{100 * x + rng.gauss(0, 5)}" for x in (i / 60 for i in range(60))]
        self.splits = "0 9 20 31 40 55\n1 12 25 33 47 58\n"
        (self.folder / "uci").mkdir()

    def uci(self, *flags, table=None, splits=None, name="line", epochs=2, status=0):
        table = "x,y\n" + "\n".join(self.rows) + "\n" if table is None else table
        (self.folder / "uci" / f"{name}.csv").write_bytes(table.encode())
        (self.folder / "uci" / f"{name}.splits.txt").write_text(splits or self.splits)
        fixed = ["--data", self.folder, "--sets", name, "--method", "possibilistic"]
        return run("reproduce", "uci", *fixed, "--epochs", epochs, *flags, status=status)

    def scores(self, *flags, **files):
        return json.loads(self.uci("--json", *flags, **files).stdout)["results"][0]

    def test_report(self):
        printed = self.uci("--json", "--out", self.folder / "out", epochs=40).stdout
        result = json.loads(printed)["results"][0]
        each = result["splits"]["rmse"]
        self.assertLess(result["rmse"], 10)
        self.assertAlmostEqual(result["rmse"], statistics.mean(each))
        self.assertAlmostEqual(result["standard_error"]["rmse"], statistics.stdev(each) / 2**0.5)
        self.check_report("uci", printed, plots=1)

    def test_a_gap_is_the_middle_third_of_an_input(self):
        self.rows[20:40] = [f"{i / 60},1000" for i in range(20, 40)]
        (error,) = self.scores("--gaps")["splits"]["rmse"]
        self.assertAlmostEqual(error, 950, delta=30)

    def test_validation_leaves_the_test_rows_unused(self):
        flags = ["--validation", "--splits", 1]
        before = self.scores(*flags)
        self.rows[9] = "1e6,-1e6"
        self.assertEqual(self.scores(*flags), before)
        self.assertGreater(self.scores("--splits", 1)["rmse"], 1e5)

    def test_a_spreadsheet_file_gives_the_same_result(self):
        rows = [f'"{row.replace(",", chr(34) + ", ")}' for row in self.rows]
        table = '\ufeff"x, in m",y\r\n\r\n' + "\r\n".join(rows) + "\r\n,\r\n"
        self.assertEqual(self.scores(table=table), self.scores())

    def test_bad_files_are_named_with_line_and_cause(self):
        for files, message in (
            ({"table": ""}, "line.csv: the file is empty"),
            ({"table": "x\n1\n"}, "line.csv: line 1: expected a header"),
            ({"table": "1,2\n3,4\n"}, "line.csv: line 1: expected a header"),
            ({"table": "x,y\n1,2\n\n3"}, "line.csv: line 4: there are 1 cells; expected 2"),
            ({"table": "x,y\n1,nan\n"}, "line.csv: line 2, column 2 (y): 'nan' is not a finite"),
            ({"table": "x,y\n1,2\n"}, "splits.txt: line 1: '9' is not one of the table's 1 rows"),
            ({"splits": "1 2\n3 3\n"}, "splits.txt: line 2: row 3 is listed twice"),
            ({"splits": "1 2\n3\n"}, "splits.txt: line 2: there are 1 test rows; expected 2"),
            ({"splits": " ".join(map(str, range(40)))}, "line 1: 40 of 60 rows are test rows"),
            ({"name": "power", "table": "a;b;c;d;pe\n1;2;3;4;5\n"}, "the benchmark's 9568"),
            ({"name": "power", "table": "PE,a\n1,2\n"}, "is 'a'; expected the target, 'PE'"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.uci(status=1, **files).stderr)
        missing = run("reproduce", "uci", "--data", self.folder, status=1)
        self.assertIn("concrete.csv: No such file", missing.stderr)
