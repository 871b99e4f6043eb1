"""Checks that the headers keep to the order of folders in docs/architecture.md."""

import pathlib
import re
import sys
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parents[1]
HEADERS = ROOT / "include" / "possibility"
TOP = "top level"

first_table = (
    (ROOT / "docs" / "architecture.md").read_text().split("| Folder |")[1].split("\n\n")[0]
)
ORDER = [name.strip("`/") for name in re.findall(r"^\| (.+?) \|", first_table, re.MULTILINE)]


def folder_of(header: str) -> str:
    """A header that has a row of its own counts as a folder."""
    return header.split("/")[0] if "/" in header or header in ORDER else TOP


def faults(header: str, text: str) -> Iterator[str]:
    own = folder_of(header)
    if own not in ORDER:
        yield "its folder is not in docs/architecture.md"
        return
    for included in re.findall(r'#include [<"](.+)[>"]', text):
        if included.startswith("."):
            yield f"it includes {included} by a relative path"
        other = folder_of(included.removeprefix("possibility/"))
        if included.startswith("possibility/") and other not in ORDER[: ORDER.index(own) + 1]:
            yield f"it includes {included}, from a folder below its own"
    if own != "simd" and re.search(r"xsimd::|<xsimd/|<omp\.h>|#pragma omp", text):
        yield "it uses xsimd or OpenMP, which only simd/ may"
    if own == "detail" and re.search(r"^namespace possibility \{", text, re.MULTILINE):
        yield "it opens the public namespace"


messages = [
    f"{path.relative_to(ROOT)}: {fault}"
    for path in sorted(HEADERS.rglob("*.hpp"))
    for fault in faults(path.relative_to(HEADERS).as_posix(), path.read_text())
]
sys.exit("\n".join(messages) or 0)
