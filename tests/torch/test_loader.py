"""The loader, copied to a folder outside the repository."""

import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest

import possibility_torch

CALL = """
import torch, possibility_torch
print(torch.ops.possibility.squared_error_loss(torch.ones(1, 1), torch.tensor([4.0])).item())
"""


class Loader(unittest.TestCase):
    def test_two_files_are_all_that_a_project_needs(self):
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

        def run():
            command = [sys.executable, "-B", "-c", CALL]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True)

        shutil.copy(possibility_torch.__file__, folder)
        self.assertRegex(run().stderr, r"ImportError: .*build it with \./run torch")
        shutil.copy(possibility_torch._library(), folder)
        self.assertEqual(run().stdout, "9.0\n")
