"""The training example, in one process and in two."""

import os
import pathlib
import re
import socket
import subprocess
import sys
import tempfile
import unittest

import torch

SCRIPT = pathlib.Path(__file__).resolve().parents[2] / "examples" / "torch" / "train.py"
LOOPBACK = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))


class Training(unittest.TestCase):
    def train(self, processes):
        """The first process's report and weights."""
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        command = [sys.executable, "-B", SCRIPT, "--save", folder / "weights.pt"]
        command += ["--init-method", (folder / "store").as_uri()]
        shared = {"WORLD_SIZE": str(processes), "OMP_NUM_THREADS": "1"}
        children = []
        for rank in range(processes):
            environment = {
                **os.environ,
                **shared,
                "RANK": str(rank),
                "GLOO_SOCKET_IFNAME": LOOPBACK,
            }
            children.append(
                subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            )
            self.addCleanup(children[-1].kill)
        reports = [child.communicate(timeout=120)[0] for child in children]
        self.assertEqual([child.returncode for child in children], [0] * processes)
        return reports[0], torch.load(folder / "weights.pt")

    def test_it_learns_and_two_processes_match_one(self):
        report, alone = self.train(1)
        self.assertGreater(float(re.search(r"accuracy (\S+)", report)[1]), 0.9)
        _, together = self.train(2)
        gap = max((alone[name] - together[name]).abs().max().item() for name in alone)
        print(f"\nthe weights from one process and from two differ by {gap:.1e}")
        self.assertLess(gap, 1e-5)
