"""The possibility program, end to end, on generated files and a server on this machine.

The environment variable POSSIBILITY holds the program's path.
"""

import functools
import gzip
import http.server
import json
import os
import pathlib
import random
import struct
import subprocess
import tempfile
import threading
import unittest
from xml.etree import ElementTree

IMAGES = "train-images-idx3-ubyte"

optimised_only = unittest.skipIf(os.environ.get("POSSIBILITY_CONFIG") == "Debug", "too slow")


def run(*arguments, status=0):
    environment = {**os.environ, "no_proxy": "127.0.0.1"}
    command = [os.environ["POSSIBILITY"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode != status:
        raise AssertionError(f"exit status {done.returncode}: {done.stderr}")
    return done


def write_idx(path, shape, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = bytes([0, 0, 8, len(shape)]) + struct.pack(f">{len(shape)}I", *shape) + bytes(values)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_set(folder, part, count):
    """Images of two classes: a bright top half or a bright bottom half."""
    rng = random.Random(count)
    labels = [i % 2 for i in range(count)]
    pixels = [rng.randrange(64) + 190 * (i // 392 == y) for y in labels for i in range(784)]
    write_idx(folder / f"{part}-images-idx3-ubyte.gz", (count, 28, 28), pixels)
    write_idx(folder / f"{part}-labels-idx1-ubyte", (count,), labels)


class InFolder(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)


class Usage(InFolder):
    def test_verify_holds(self):
        checks = json.loads(run("verify", "--cases", 20, "--json").stdout)["checks"]
        self.assertEqual(checks[0]["cases"], 20)
        self.assertTrue(all(check["worst_gap"] < check["bound"] for check in checks))

    def test_bad_flags_exit_with_2(self):
        self.assertIn("--epochs", run("reproduce", "mnist", "--epochs", 0, status=2).stderr)
        self.assertIn("dappr", run("reproduce", "mnist", "--method", "x", status=2).stderr)

    def test_missing_data_says_what_to_do(self):
        message = run("reproduce", "mnist", "--data", self.folder, status=1).stderr
        self.assertIn(f"mnist/{IMAGES}.gz is missing. Add --download", message)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_inconsistent_files_are_named(self):
        write_set(self.folder / "mnist", "train", 6)
        labels = self.folder / "mnist/train-labels-idx1-ubyte"
        for values, cause in (([0] * 5, "it holds 5 values"), ([0] * 5 + [10], "label 5 is 10")):
            write_idx(labels, (len(values),), values)
            message = run("reproduce", "mnist", "--data", self.folder, status=1).stderr
            self.assertIn(f"{labels}: {cause}", message)


@optimised_only
class Training(InFolder):
    def test_mnist_learns(self):
        write_set(self.folder / "mnist", "train", 160)
        for name in ("mnist", "kmnist", "fashion-mnist"):
            write_set(self.folder / name, "t10k", 20)
        blank = self.folder / "blank.idx"
        write_idx(blank, (5, 28, 28), [0] * 5 * 784)
        flags = ["--data", self.folder, "--epochs", 25, "--seeds", 1, "--ood", f"blank={blank}"]
        done = run("reproduce", "mnist", *flags, "--json", "--out", self.folder / "out")
        (result,) = json.loads(done.stdout)["results"]
        self.assertEqual(result["method"], "dappr")
        self.assertEqual(result["accuracy"], 100)
        self.assertEqual(result["confidence_aupr"], 100)
        self.assertEqual(list(result["ood_aupr"]), ["kmnist", "fashion", "blank"])
        self.assertEqual(result["ood_aupr"]["kmnist"], 50)  # The same images as the test set.
        self.assertEqual(result["ood_aupr"]["blank"], 100)
        self.assertIn(" left", done.stderr)
        self.assertEqual((self.folder / "out/mnist.json").read_text(), done.stdout)
        self.assertIn("Expected time", done.stderr)


@optimised_only
class Demo(InFolder):
    def test_both_methods_learn_and_are_drawn(self):
        done = run("demo", "--generated", "--epochs", 3, "--out", self.folder, "--json")
        results = json.loads(done.stdout)["results"]
        self.assertEqual([result["method"] for result in results], ["cross-entropy", "dappr"])
        self.assertGreater(min(result["accuracy"] for result in results), 80)
        picture = ElementTree.parse(self.folder / "demo.svg")
        titles = [title.text for title in picture.findall(".//{*}title")]
        self.assertEqual(titles, ["cross-entropy", "dappr"])


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Download(InFolder):
    def setUp(self):
        super().setUp()
        self.served, self.data = self.folder / "served", self.folder / "data"
        (self.served / "mnist").mkdir(parents=True)
        handler = functools.partial(QuietHandler, directory=self.served)
        self.server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)

    def fetch(self, name="mnist"):
        mirror = f"http://127.0.0.1:{self.server.server_port}"
        flags = ["--data", self.data, "--download", "--mirror", mirror]
        return run("reproduce", name, *flags, status=1).stderr

    def test_a_missing_file_is_reported(self):
        self.assertRegex(self.fetch(), rf"cannot fetch .*/mnist/{IMAGES}\.gz: .*404")

    def test_a_wrong_or_cut_file_is_not_kept(self):
        for body in (gzip.compress(b"other"), gzip.compress(b"other")[:-3]):
            (self.served / f"mnist/{IMAGES}.gz").write_bytes(body)
            self.assertRegex(self.fetch(), "its SHA-256 is .*; expected ba891046")
            self.assertEqual(list((self.data / "mnist").iterdir()), [])

    def test_a_wrong_archive_is_not_unpacked(self):
        (self.served / "cifar10").mkdir()
        (self.served / "cifar10/cifar-10-binary.tar.gz").write_bytes(gzip.compress(b"other"))
        self.assertRegex(self.fetch("cifar10"), "its SHA-256 is .*; expected c4a38c50")
        self.assertFalse(self.data.exists())


if __name__ == "__main__":
    unittest.main()
