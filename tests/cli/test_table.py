"""fit, predict and score, end to end, on generated tables."""

import csv
import datetime
import io
import json
import math
import os
import pathlib
import random
import re
import shlex
import struct
import subprocess
import xml.etree.ElementTree as xml

from test_program import InFolder, optimised_only, run

REFERENCE = pathlib.Path(__file__).resolve().parents[1] / "reference"
ORDER = "pass --dates day-first or --dates month-first"
PREMIUM = {"Oslo": 0, "Zürich": 60, "New York": 120}


def true_price(area, city):
    return 0.1 * area + PREMIUM.get(city, 0)


def houses(count, seed=0):
    """A header and rows. The price has noise of deviation 5. The age is irrelevant, skewed and
    has gaps, and one city is rare."""
    rng = random.Random(seed)
    rows = [["id", "area", "city", "listed", "age", "price"]]
    for i in range(count):
        area, city = rng.randrange(1000, 20000) / 10, rng.choice(list(PREMIUM))
        listed = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        age = "" if i % 7 == 3 else round(rng.lognormvariate(2, 1.5))
        city = "Bern" if i == 5 else city
        price = round(true_price(area, city) + rng.gauss(0, 5), 2)
        rows.append([f"h{i}", area, city, listed, age, price])
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_german_excel(rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,}".translate(str.maketrans(",.", ".,"))
        return re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", str(value)) or "#N/A"

    table = [["Häuser"], [], *([cell(value) for value in row] for row in rows)]
    return as_csv(table, delimiter=";", lineterminator="\r\n")


def parsed(text):
    return list(csv.DictReader(io.StringIO(text)))


class Tables(InFolder):
    def write(self, name, content):
        content = as_csv(content) if isinstance(content, list) else content
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def fit(self, table, *flags, target="price", epochs=1, status=0):
        self.model = self.folder / "model.safetensors"
        fixed = ["--target", target, "--out", self.model, "--epochs", epochs]
        return run("fit", self.write("table.csv", table), *fixed, *flags, status=status)

    def predict(self, table, *flags, status=0):
        return run("predict", self.model, self.write("new.csv", table), *flags, status=status)


class Fit(Tables):
    @optimised_only
    def test_regression_learns_and_its_intervals_cover(self):
        result = json.loads(self.fit(houses(600), "--json", epochs=60).stdout)
        kinds = [column["used_as"] for column in result["columns"]]
        self.assertEqual(kinds, ["ignored", "number", "category", "date", "number", "target"])
        self.assertEqual((result["rows_in_model"], result["held_out"]["rows"]), (600, 600))
        self.assertLess(result["held_out"]["model"]["rmse"], 8)
        self.assertGreater(result["held_out"]["baseline"]["rmse"], 60)
        new = houses(1000, seed=1)
        answers = parsed(self.predict(new, "--keep", "price").stdout)
        inside = [float(a["lower"]) <= float(a["price"]) <= float(a["upper"]) for a in answers]
        self.assertTrue(900 < sum(inside) < 995, sum(inside))
        self.assertLess(sum(a["abstain"] == "1" for a in answers), 100)

    @optimised_only
    def test_default_flags_learn_both_tasks(self):
        def rows(count, seed):
            header, *body = houses(count, seed)
            return [[*header, "dear"], *([*row, "yes" if row[5] > 160 else "no"] for row in body)]

        self.model, table = self.folder / "model", self.write("table.csv", rows(400, 0))
        new = rows(1000, 1)
        run("fit", table, "--target", "price", "--ignore", "dear", "--out", self.model)
        answers = parsed(self.predict(new, "--keep", "price").stdout)
        squares = [(float(a["prediction"]) - float(a["price"])) ** 2 for a in answers]
        self.assertLess(math.sqrt(sum(squares) / 1000), 7)  # The noise alone is 5.
        inside = [float(a["lower"]) <= float(a["price"]) <= float(a["upper"]) for a in answers]
        self.assertTrue(900 < sum(inside) < 995, sum(inside))
        run("fit", table, "--target", "dear", "--ignore", "price", "--out", self.model)
        answers = parsed(self.predict(new, "--keep", "dear").stdout)
        self.assertGreater(sum(a["prediction"] == a["dear"] for a in answers), 930)

    @optimised_only
    def test_quality_is_measured_on_unseen_rows(self):
        rng = random.Random(2)
        noise = [[*(rng.random() for _ in range(20)), rng.choice("ab")] for _ in range(200)]
        table = [[*(f"x{k}" for k in range(20)), "y"], *noise]
        result = json.loads(self.fit(table, "--json", target="y", epochs=200).stdout)
        self.assertLess(result["held_out"]["model"]["accuracy"], 0.62)

    @optimised_only
    def test_a_large_table_is_fitted_once(self):
        table = [["x", "y"], *([i % 97, i % 97 // 50] for i in range(20_000))]
        result = json.loads(self.fit(table, "--json", target="y").stdout)
        self.assertEqual((result["rows_in_model"], result["held_out"]["rows"]), (18_000, 2_000))
        answers = parsed(self.predict(table, "--keep", "y").stdout)
        self.assertEqual(len(answers), 20_000)
        self.assertGreater(sum(a["prediction"] == a["y"] for a in answers), 19_000)

    @optimised_only
    def test_later_rows_are_doubted_only_if_time_matters(self):
        def later_abstentions(drift):
            rng = random.Random(3)
            rows = [["day", "unix", "x", "y"]]
            for i in range(1200):
                day, x = datetime.date(2020, 1, 1) + datetime.timedelta(i), rng.gauss(0, 1)
                rows.append([day, 1577836800 + 86400 * i, x, x + drift * i + rng.gauss(0, 0.3)])
            details = self.fit(rows[:801], target="y", epochs=40).stdout
            self.assertEqual(
                details.count("later rows will be doubted" if drift else "no trend"), 2
            )
            return sum(
                a["abstain"] == "1" for a in parsed(self.predict(rows[:1] + rows[801:]).stdout)
            )

        self.assertLess(later_abstentions(0), 60)
        self.assertGreater(later_abstentions(0.002), 300)

    def test_an_input_that_the_file_is_sorted_by_is_not_taken_for_time(self):
        rows = [["area", "x", "y"], *([40 + 3 * i, i % 7, i % 5 + 0.5] for i in range(15))]
        self.assertEqual(self.fit(rows, target="y").stderr, "Trained 6 models\n")

    def test_the_smallest_table(self):
        rows = houses(10)
        result = json.loads(self.fit(rows, "--json", "--report", self.folder / "r.html").stdout)
        self.assertEqual((result["task"], result["held_out"]["rows"]), ("regression", 10))
        self.assertIn("<svg", (self.folder / "r.html").read_text())
        for answer in parsed(self.predict(rows).stdout):
            self.assertLess(float(answer["lower"]), float(answer["upper"]))

    @optimised_only
    def test_labels_come_back_as_written_and_stay_text(self):
        labels = ["-1", "=1+1", "<b>,</b>"]
        table = [["<i>", "y"], *([10 * (i % 3) + i / 50, labels[i % 3]] for i in range(45))]
        table += [[7, "once"], [8, "?"]]
        done = self.fit(table, "--report", self.folder / "r.html", target="y", epochs=60)
        self.assertIn("left out 1 row with no target, starting on line 48", done.stderr)
        self.assertIn("too few to learn well: 'once'", done.stderr)
        html = (self.folder / "r.html").read_text()
        self.assertNotRegex(html, "<[bi]>")
        self.assertIn("&#60;b&#62;", html)
        xml.fromstring(re.search(r"^<svg.*</svg>$", html, re.MULTILINE)[0])
        new = "<i>,note\n0.4,@a\n10.4,b\n20.4,c\n"
        answers = parsed(self.predict(new, "--probabilities", "--keep", "note").stdout)
        self.assertEqual([a["prediction"] for a in answers], ["-1", "'=1+1", "<b>,</b>"])
        self.assertEqual(answers[0]["note"], "'@a")
        self.assertEqual(answers[0]["probability"], answers[0]["probability_-1"])
        shares = [float(answers[0][f"probability_{label}"]) for label in [*labels, "once"]]
        self.assertAlmostEqual(sum(shares), 1, places=4)

    @optimised_only
    def test_a_spreadsheet_file_gives_the_same_result(self):
        rows = houses(40)
        clean = self.fit(rows).stdout, self.predict(rows).stdout
        german = as_german_excel(rows)
        for table, flags in (
            (german.encode("utf-16"), []),
            (german.encode("cp1252"), ["--encoding", "windows-1252"]),
        ):
            self.assertEqual(self.predict(table, *flags).stdout, clean[1])
        self.assertEqual(self.predict([row[4:0:-1] for row in rows]).stdout, clean[1])
        self.assertEqual(self.predict(rows[1:], "--no-header").stdout, clean[1])
        self.assertEqual((self.fit(german).stdout, self.predict(rows).stdout), clean)
        self.fit(rows[1:], "--no-header", target="6")
        self.assertEqual(self.predict([row[:5] for row in rows[1:]]).stdout, clean[1])
        self.fit(rows, "--seed", 1)
        self.assertNotEqual(self.predict(rows).stdout, clean[1])

    def test_mistakes_are_named_and_write_nothing(self):
        rows = houses(40)
        for flags, message in (
            (["--ignore", "colour"], "line 1: there is no column 'colour' among 'id', 'area'"),
            (["--number", "city"], "line 2, column 3 (city): "),
            (["--report", self.folder / "table.csv"], "this command also uses that file"),
            (["--report", self.folder / "absent" / "r.html"], "No such file"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.fit(rows, *flags, status=1).stderr)
        self.fit(rows, "--task", "guess", status=2)
        self.fit(rows, epochs=0, status=2)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["table.csv"])


class StoredModel(Tables):
    """The file was written by `fit` from houses(600), and must go on giving these answers."""

    HEADER = "area,city,listed,age\n"

    def setUp(self):
        super().setUp()
        self.model = REFERENCE / "table-1.safetensors"

    def test_version_1_predicts(self):
        stored = {
            "500,Oslo,2024-03-14,30": (52.492, 37.971, 67.013),
            "1500,Zürich,2024-10-02,": (205.194, 191.837, 218.552),
            "900,Bern,2024-06-01,2": (144.31, -7.33, 295.951),
        }
        answers = parsed(self.predict(self.HEADER + "\n".join(stored)).stdout)
        for answer, (row, values) in zip(answers, stored.items(), strict=True):
            area, city, *_ = row.split(",")
            truth = true_price(float(area), city)
            self.assertTrue(float(answer["lower"]) < truth < float(answer["upper"]))
            for name, value in zip(("prediction", "lower", "upper"), values, strict=True):
                self.assertAlmostEqual(float(answer[name]), value, delta=0.05)

    def test_the_models_that_release_0_3_0_stored_give_its_answers(self):
        for name in ("visits", "readings", "claims"):
            base = REFERENCE / "0.3.0" / name
            found = parsed(run("predict", f"{base}.safetensors", f"{base}.new.csv").stdout)
            wanted = parsed(base.with_suffix(".answers.csv").read_text())
            for row, stored in zip(found, wanted, strict=True):
                for column, text in stored.items():
                    with self.subTest(name, column=column, row=stored):
                        if re.fullmatch(r"[-+.e\d]+", text):
                            bound = 1e-3 * max(abs(float(text)), 1e-3)
                            self.assertAlmostEqual(float(row[column]), float(text), delta=bound)
                        else:
                            self.assertEqual(row[column], text)

    def test_unfamiliar_rows_are_uncertain(self):
        cases = {
            "500,Oslo,2024-03-14,30": "",
            "3500,Oslo,2024-03-14,30": "area is out of range",
            "500,Paris,2024-03-14,30": "city is a category never seen",
            ",Oslo,2024-03-14,30": "area was never missing in training",
            "50000,Oslo,2024-03-14,30": "area is far out of range",
            "-1e308,Oslo,2024-03-14,30": "area is far out of range",
        }
        done = self.predict(self.HEADER + "\n".join(cases))
        self.assertIn("abstained on 5 of 6 rows", done.stderr)
        usual, *others = answers = parsed(done.stdout)
        self.assertEqual([answer["reason"] for answer in answers], list(cases.values()))
        for answer in others:
            self.assertEqual(answer["abstain"], "1")
            self.assertTrue(10 * float(usual["epistemic"]) < float(answer["epistemic"]) < math.inf)
        # The second is left to the model. The rest add the price's own deviation, which is 72.
        widths = [float(answer["upper"]) - float(answer["lower"]) for answer in answers]
        self.assertGreater(widths[1], 2 * widths[0])
        self.assertGreater(min(widths[2:]), 2 * 1.96 * 72)

    def test_the_dialect_that_is_shown_can_be_given_back(self):
        table = as_german_excel(houses(20)).encode("utf-16")
        done = self.predict(table, "--show-dialect")
        flags = shlex.split(re.search("read as (.*)", done.stderr)[1])
        self.assertEqual(flags[:4], ["--encoding", "UTF-16", "--separator", "semicolon"])
        self.assertEqual(self.predict(table, *flags).stdout, done.stdout)
        self.assertIn(
            "no column 'area'", self.predict(table, "--first-line", 4, "--header", status=1).stderr
        )
        self.assertEqual(
            self.predict(as_csv(houses(20), delimiter="^"), "--separator", "^").stdout, done.stdout
        )
        self.predict(table, "--separator", "caret", status=2)

    def test_a_pipe_gives_the_same_result(self):
        rows = as_csv(houses(20))
        command = [os.environ["POSSIBILITY"], "predict", self.model, "-"]
        piped = subprocess.run(command, input=rows.encode(), capture_output=True, check=True)
        self.assertEqual(piped.stdout.decode(), self.predict(rows).stdout)

    def test_a_failure_leaves_the_old_output(self):
        out = self.write("out.csv", "old")
        done = self.predict(self.HEADER + "500,Oslo,2024-03-14,30\n500\n", "--out", out, status=1)
        self.assertIn("new.csv: line 3: there are 1 cells; expected 4", done.stderr)
        self.assertEqual(out.read_text(), "old")

    def test_a_bad_cell_costs_only_its_own_row(self):
        rows = houses(20)
        clean = parsed(self.predict(rows).stdout)
        for column, cell, reason in (
            (1, "big", "area: 'big' is not a finite number"),
            (1, "1e999", "area: '1e999' is not a finite number"),
            (1, "90 m2", "area: '90 m2' has the unit 'm2', but in training the column has no unit"),
            (
                1,
                "90,5",
                "area: '90,5' has a decimal comma, but line 3 was read with a decimal point",
            ),
            (
                3,
                "01/02/2024",
                "listed: '01/02/2024' could have the day first or the month first; " + ORDER,
            ),
            (3, "2024-02-30", "listed: '2024-02-30' is not a date such as 2024-01-31"),
        ):
            first = [*rows[1][:column], cell, *rows[1][column + 1 :]]
            done = self.predict([rows[0], first, *rows[2:]])
            bad, *others = parsed(done.stdout)
            self.assertEqual((bad["abstain"], bad["reason"]), ("1", reason))
            self.assertEqual(others, clean[1:])
            self.assertIn(f"line 2, column {column + 1}", done.stderr)

    def test_every_row_with_content_is_answered(self):
        rows = [f"{name},500,Oslo,2024-03-14,30" for name in ("mean", "max", "min", "Total")]
        answers = parsed(
            self.predict("kind," + self.HEADER + "\n".join(rows), "--keep", "kind").stdout
        )
        self.assertEqual([a["kind"] for a in answers], ["mean", "max", "min", "Total"])

    def test_a_program_can_have_the_exact_text(self):
        table = "phone," + self.HEADER + "+44 20 7946 0958,500,Oslo,2024-03-14,30\n"
        done = self.predict(table, "--keep", "phone")
        self.assertEqual(parsed(done.stdout)[0]["phone"], "'+44 20 7946 0958")
        self.assertIn("--exact-text", done.stderr)
        done = self.predict(table, "--keep", "phone", "--exact-text")
        self.assertEqual((parsed(done.stdout)[0]["phone"], done.stderr), ("+44 20 7946 0958", ""))


class Score(Tables):
    LOGITS = [[9.0, -4.0, -5.0], [-3.0, -2.0, -math.inf]]

    def npy(self, code, rows, shape):
        size = struct.calcsize(code)
        header = f"{{'descr': '<f{size}', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
        values = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        return self.write("z", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values)

    def test_an_identifier_is_not_taken_for_a_class(self):
        table = self.write("z.csv", [["ID", "cat", "dog"], [7, 1.5, 0.5]])
        self.assertIn("(ID): this column has only whole", run("score", table, status=1).stderr)
        self.assertEqual(parsed(run("score", table, "--keep", "id").stdout)[0]["class"], "cat")
        table = self.write("z.csv", [["target", "clutter"], [1.5, 0.5]])
        self.assertEqual(parsed(run("score", table).stdout)[0]["class"], "target")
        rng = random.Random(4)
        rows = [[rng.gauss(0, 1), rng.gauss(0, 1), i % 2] for i in range(10)]
        refusal = run("score", self.write("z.csv", [["cat", "dog", "truth"], *rows]), status=1)
        self.assertIn("column 3 (truth): this column has only whole numbers", refusal.stderr)
        named = self.write("z.csv", "row_id,name,10,20\n7,x,0.5,1.5\n")
        self.assertIn("(row_id)", run("score", named, "--keep", "name", status=1).stderr)
        self.assertEqual(
            parsed(run("score", named, "--keep", "row_id,name").stdout)[0]["class"], "20"
        )
        masked = [["logit_en", "logit_id", "x"], *([*row[:2], -100 - row[2]] for row in rows)]
        for logits in (masked, [[*row[:2], 0] for row in rows], [[i, 5, -i] for i in range(10)]):
            self.assertEqual(len(parsed(run("score", self.write("z.csv", logits)).stdout)), 10)

    def test_scores_follow_the_formulas(self):
        printed = run("score", self.write("z.csv", self.LOGITS), "--probabilities").stdout
        for logits, answer in zip(self.LOGITS, parsed(printed), strict=True):
            alpha = [math.log1p(math.exp(z)) + 1 for z in logits]
            p = [a / sum(alpha) for a in alpha]
            expected = {
                "prediction": p.index(max(p)),
                "probability": max(p),
                "aleatoric": 1 - max(p),
                "epistemic": 3 / sum(alpha),
                "entropy": -sum(q * math.log(q) for q in p),
                "probability_2": p[2],
            }
            for name, value in expected.items():
                self.assertAlmostEqual(float(answer[name]), value, places=7)
        spaced = self.write("z.txt", as_csv(self.LOGITS, delimiter=" "))
        self.assertEqual(run("score", spaced, "--probabilities").stdout, printed)
        for code in "efd":
            array = self.npy(code, self.LOGITS, (2, 3))
            self.assertEqual(run("score", array, "--probabilities").stdout, printed)

    def test_a_header_names_the_classes(self):
        table = self.write("z.csv", ";id;cat;dog\n0;a7;0,5;2,5\n")
        answer = parsed(run("score", table, "--keep", "id").stdout)[0]
        self.assertEqual((answer["id"], answer["prediction"], answer["class"]), ("a7", "1", "dog"))

    def test_bad_logits_are_named(self):
        def refusal(path):
            return run("score", path, status=1).stderr

        self.assertIn("line 2, column 2: 'nan'", refusal(self.write("z.csv", "1,2\n3,nan\n")))
        self.assertIn("1 column of logits", refusal(self.write("z.csv", "1\n2\n")))
        self.assertIn("[1, 0] is inf", refusal(self.npy("f", [[1, 2], [math.inf, 0]], (2, 2))))
        self.assertIn("1 dimension; expected 2", refusal(self.npy("f", [[1, 2]], (2,))))
        self.assertIn("as probabilities do", refusal(self.npy("f", [[0.2, 0.8]] * 3, (3, 2))))
