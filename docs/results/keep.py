"""Keeps an experiment's figures, seed by seed, as a small file for render.py.

python3 docs/results/keep.py results/mnist.json NAME "mnist --seeds 3" MINUTES
"""

import argparse
import json
import pathlib
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any


def numbers(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from numbers(value, f"{prefix}{key}/")
        elif not isinstance(value, str):
            yield prefix + key, value


def samples(result: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """Each figure of each seed or split, from any of the program's three kinds of report."""
    for run in result.get("runs", []):
        yield from numbers(run["figures"])
        for name, totals in run.get("total_evidence", {}).items():
            yield f"median_evidence/{name}", statistics.median(totals)
    for name, values in result.get("seeds", {}).items():
        yield from ((name, value) for value in values)
    for name, values in result.get("splits", {}).items():
        yield from ((f"{result['data_set']}/{name}", value) for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=pathlib.Path)
    parser.add_argument("name")
    parser.add_argument("command", help="what followed 'reproduce'")
    parser.add_argument("minutes", type=float, help="of processor time")
    given = parser.parse_args()
    report = json.loads(given.report.read_text())
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in report["results"]:
        weight = f", lambda {result['lambda']:g}" if "lambda" in result else ""
        for name, value in samples(result):
            rows[result.get("label", result["method"] + weight)][name].append(float(f"{value:.6g}"))
    published = {row["label"]: dict(numbers(row)) for row in report.get("published", [])}
    kept = {"command": given.command, "minutes": given.minutes, "rows": rows, "cited": published}
    text = json.dumps(kept, separators=(",", ":")).replace("]},", "]},\n")
    pathlib.Path(__file__).with_name(f"{given.name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
