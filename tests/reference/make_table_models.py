"""make_table_models.py PROGRAM FOLDER: fits a few messy tables with a release's program.

For each NAME it saves NAME.safetensors, some new rows as NAME.new.csv, and what `predict` says of
them as NAME.answers.csv. Every later release must give those answers.
"""

import datetime
import pathlib
import random
import subprocess
import sys

program, folder = sys.argv[1], pathlib.Path(sys.argv[2])
rng = random.Random(1)
START = datetime.date(2021, 1, 1)


def visit(i):
    """Classes, from two-digit years, categories with rare ones and gaps, and a skewed number."""
    day, spend = START + datetime.timedelta(rng.randrange(700)), rng.lognormvariate(3, 1.5)
    plan = rng.choice(["basic", "Plus", "plus", "Na", "NA"]) if i % 97 else f"trial {i}"
    label = "stays" if spend > 20 else rng.choice(["leaves", "pauses"] if day.month < 7 else ["-1"])
    return f"v{i},{day:%m/%d/%y},{plan},{f'${spend:.2f}' if i % 9 else ''},7,{label}"


def reading(i):
    """A number with a trend, in a German file with times of day and a unit."""
    day, hour, heat = START + datetime.timedelta(i), rng.randrange(24), rng.gauss(10, 5)
    load = 0.05 * i + abs(hour - 12) - 0.3 * heat + rng.gauss(0, 1)
    return f"{day:%d.%m.%Y};{hour}:15;" + f"{heat:.1f} °C;{load:.2f}".replace(".", ",")


def claim(i):
    """An amount that is often 0, with no header, a code for no value, and a date with no trend."""
    day, age = START + datetime.timedelta(i), rng.randrange(18, 70)
    amount = 0 if rng.random() < 0.4 else round(rng.gauss(10 * age, 30))
    return f"{day},{age if i % 11 else -99},{rng.choice(['EU', 'APAC', 'NA'])},{amount}"


TABLES = {
    "visits": (
        ["id,day,plan,spend,shop,y"],
        visit,
        ["--target", "y"],
        ["v,03/15/22,gold,$5,7,", "v,,basic,$5,7,", "v,03/15/45,Na,$5,8,", "v,03/15/22,NA,$9e4,7,"],
    ),
    "readings": (
        ["day;time;heat;load"],
        reading,
        ["--target", "load"],
        ["15.03.2021;;9,5 °C;", "15.03.2031;8:00;9,5 °C;", "15.03.2021;8:00;40 °C;"],
    ),
    "claims": (
        [],
        claim,
        ["--no-header", "--target", "4", "--missing", "-99"],
        ["2021-03-15,-99,NA,", "2021-03-15,95,EU,", "2021-03-15,30,LATAM,"],
    ),
}

for name, (header, row, flags, unusual) in TABLES.items():
    model, new = folder / f"{name}.safetensors", folder / f"{name}.new.csv"
    table = "\n".join([*header, *map(row, range(400))]) + "\n"
    subprocess.run([program, "fit", "-", "--out", model, *flags], input=table.encode(), check=True)
    new.write_text("\n".join([*header, *map(row, range(1, 500, 60)), *unusual]) + "\n")
    answers = folder / f"{name}.answers.csv"
    subprocess.run([program, "predict", model, new, "--out", answers], check=True)
