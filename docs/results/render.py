"""Writes the manual's tables of results from the files beside this one; --check only compares.

A page asks for a table with a comment, and closes its place with another:

    <!-- table
    from FILE [where REGEX] [under PREFIX] [as LABEL]
    column HEADING = FIGURE [DECIMALS] [error|range]
    -->
    <!-- end -->

Each `from` adds the rows whose labels match, with PREFIX before each figure's name and LABEL before
each row's. A cell is the mean and standard deviation, or standard error, or the median and range.
"""

import json
import pathlib
import re
import statistics
import sys

FOLDER = pathlib.Path(__file__).resolve().parent
REQUEST = re.compile(r"(<!-- table\n(.*?)-->\n).*?(?=<!-- end -->)", re.DOTALL)
SOURCE = re.compile(r"^from (\S+)(?: where (.+?))?(?: under (\S+))?(?: as (.+))?$", re.MULTILINE)
COLUMN = re.compile(r"^column (.+) = (.+?)(?: (\d))?(?: (error|range))?$", re.MULTILINE)


def cell(values: list[float], decimals: str, style: str) -> str:
    form = f".{decimals or 2}f"
    if len(values) < 2:
        return "".join(format(value, form) for value in values)
    if style == "range":
        return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
    spread = statistics.stdev(values) / (len(values) ** 0.5 if style == "error" else 1)
    return f"{statistics.mean(values):{form}} ± {spread:{form}}"


def cited_cell(figures: dict[str, float], name: str) -> str:
    parts = (figures.get(name), figures.get(f"deviation/{name}"))
    return " ± ".join(f"{part:g}" for part in parts if part is not None)


def table(request: str) -> str:
    columns = COLUMN.findall(request)
    lines = [["", *(column[0] for column in columns)], ["---", *["--:"] * len(columns)]]
    commands = {}
    for source, pattern, prefix, lead in SOURCE.findall(request):
        kept = json.loads((FOLDER / f"{source}.json").read_text())
        commands[kept["command"]] = kept["minutes"]
        for label, figures in (kept["rows"] | kept["cited"]).items():
            if not re.search(pattern, label):
                continue
            cells = [
                cell(figures.get(prefix + name, []), decimals, style)
                if label in kept["rows"]
                else cited_cell(figures, name)
                for _, name, decimals, style in columns
            ]
            if any(cells):
                lines.append([f"{lead} {label}".strip(), *cells])
    runs = "; ".join(f"`reproduce {text}`, {minutes:g} min" for text, minutes in commands.items())
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\nFrom {runs}.\n"


def main() -> None:
    for page in sorted(FOLDER.parent.glob("*.md")):
        old = page.read_text()
        new = REQUEST.sub(lambda found: found[1] + table(found[2]), old)
        if new != old and "--check" in sys.argv:
            sys.exit(f"{page.name} differs from its results; run docs/results/render.py")
        if new != old:
            page.write_text(new)


if __name__ == "__main__":
    main()
