"""The manual against the repository: its C++ is compiled, and its links lead somewhere."""

import pathlib
import re
import subprocess
import sys
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def squeezed(text):
    return re.sub(r"\s+", "", text)


class Manual(unittest.TestCase):
    def test_every_snippet_is_part_of_an_example(self):
        examples = [squeezed(path.read_text()) for path in ROOT.glob("examples/**/*.cpp")]
        for page in PAGES:
            for snippet in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL):
                with self.subTest(page=page.name, snippet=snippet):
                    self.assertTrue(any(squeezed(snippet) in example for example in examples))

    def test_every_local_link_exists(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text()):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())

    def test_the_tables_are_those_of_the_kept_results(self):
        subprocess.run([sys.executable, ROOT / "docs/results/render.py", "--check"], check=True)
