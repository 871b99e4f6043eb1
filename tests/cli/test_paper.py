"""The paper's experiments and their runner, on generated files."""

import gzip
import json
import math
import os
import random
import signal
import struct
import subprocess

import test_program
from test_program import optimised_only, run, write_idx, write_set


def write_npy(path, shape, values):
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(values))


def write_cifar(path, labels, hundred=False):
    path.parent.mkdir(exist_ok=True)
    pixels = random.Random(1).randbytes
    path.write_bytes(b"".join(bytes([0] * hundred + [y]) + pixels(3072) for y in labels))


def untrained_losses():
    """Each method's formula for ten logits of 0, with the weights of the first epoch."""
    alpha = 1 + math.log(2)
    total = 10 * alpha
    divergence = total * math.log(total) - (total - 1) * math.log(total - 1)
    divergence -= alpha * math.log(alpha) - (alpha - 1) * math.log(alpha - 1)
    squares = 0.9**2 + 9 * 0.1**2
    edl = squares + 0.9 / (total + 1)
    each, whole = (sum((x + n) ** -2 for n in range(100_000)) for x in (alpha, total))  # trigamma
    log_information = 10 * math.log(each) + math.log(1 - 10 * whole / each)
    return {
        **dict.fromkeys(["cross-entropy", "mc-dropout", "ensemble"], math.log(10)),
        **dict.fromkeys(["dappr", "dappr-ensemble"], divergence),
        "edl": edl,
        "i-edl": each * edl - 0.005 * log_information,
        "r-edl": squares,
    }


def without_times(results):
    return [[{**one, "seconds": 0} for one in result["runs"]] for result in results]


@optimised_only
class Paper(test_program.InFolder):
    def setUp(self):
        super().setUp()
        write_set(self.folder / "mnist", "train", 160)
        for name in ("mnist", "kmnist", "fashion-mnist"):
            write_set(self.folder / name, "t10k", 20)
        self.out = self.folder / "out"
        self.common = ["--data", self.folder, "--out", self.out, "--json"]

    def reproduce(self, name, *flags, epochs=2, seeds=1):
        done = run("reproduce", name, *self.common, "--epochs", epochs, "--seeds", seeds, *flags)
        return json.loads(done.stdout)

    def test_every_method_learns(self):
        methods = ["cross-entropy", "mc-dropout", "ensemble", "dappr-ensemble"]
        methods += ["edl", "i-edl", "r-edl", "projected"]
        report = self.reproduce("mnist", "--method", ",".join(methods), "--members", 2, epochs=25)
        self.assertEqual([result["method"] for result in report["results"]], methods)
        for result in report["results"]:
            with self.subTest(result["method"]):
                self.assertEqual(result["accuracy"], 100)
                members = len(result["runs"][0]["curves"])
                self.assertEqual(members, 2 if "ensemble" in result["method"] else 1)
        # Smoothed labels cannot be fitted better than their own entropy.
        last = {r["method"]: r["runs"][0]["curves"][0]["loss"][-1] for r in report["results"]}
        entropy = -0.91 * math.log(0.91) - 9 * 0.01 * math.log(0.01)
        self.assertTrue(entropy < last["projected"] < entropy + 0.1, last)
        self.assertLess(last["cross-entropy"], 0.1)

    def test_every_method_trains_with_its_own_loss(self):
        # One batch, so that the first epoch's loss is the untrained network's. Its logits are near
        # 0, and with every class present their errors cancel.
        write_idx(self.folder / "mnist/train-images-idx3-ubyte.gz", (70, 28, 28), bytes(70 * 784))
        write_idx(self.folder / "mnist/train-labels-idx1-ubyte", (70,), [*range(10)] * 7)
        expected = untrained_losses()
        report = self.reproduce("mnist", "--method", ",".join(expected), "--members", 2, epochs=1)
        for result, loss in zip(report["results"], expected.values(), strict=True):
            with self.subTest(result["method"]):
                for curve in result["runs"][0]["curves"]:
                    self.assertAlmostEqual(curve["loss"][0], loss, delta=0.01 * loss)

    def test_the_false_positive_rate_is_openoods(self):
        # Of 400 unknown images, 380 are blank and 20 are the known ones. Flagging 95% of them costs
        # no known image; passing 95% of the known ones lets 19 through.
        clean = gzip.decompress((self.folder / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())[16:]
        write_npy(self.folder / "mixed.npy", (400, 28, 28), clean + bytes(19 * len(clean)))
        flags = ["--method", "projected", "--ood", f"mixed={self.folder}/mixed.npy"]
        decisions = self.reproduce("mnist", *flags, epochs=10)["results"][0]["decisions"]
        self.assertEqual(decisions["fpr_at_95"]["mixed"], 0)
        self.assertAlmostEqual(decisions["fpr_at_95_known_positive"]["mixed"], 100 * 19 / 400)
        self.assertIn("OpenOOD", (self.out / "mnist.html").read_text())

    def test_projected_evidence_has_its_own_epochs_and_rejects_blank_images(self):
        write_npy(self.folder / "blank.npy", (3, 28, 28), bytes(3 * 784))
        flags = ["--method", "projected", "--seeds", 1, "--ood", f"blank={self.folder}/blank.npy"]
        report = json.loads(run("reproduce", "mnist", *self.common, *flags).stdout)
        (result,) = report["results"]
        self.assertEqual(report["settings"]["epochs"], 10)
        self.assertEqual(result["ood_aupr"], {"kmnist": 50, "fashion": 50, "blank": 100})
        self.assertEqual(result["decisions"]["fpr_at_95"]["blank"], 0)
        self.assertLess(result["decisions"]["brier"], 0.1)
        self.assertIn("Risk against coverage", (self.out / "mnist.html").read_text())

    def test_detectors_score_a_class_that_was_held_out(self):
        for result in self.reproduce("detectors", "--held-out", 1, epochs=25)["results"]:
            self.assertEqual(result["accuracy"], 100)
            self.assertEqual(result["ood_aupr"]["held_out"]["projected"], 100)
        done = run("reproduce", "detectors", *self.common, "--held-out", "0,1", status=2)
        self.assertIn("no class to learn", done.stderr)

    def test_an_interrupted_run_resumes_and_refuses_other_settings(self):
        whole = self.reproduce("mnist", epochs=30, seeds=2)["results"]
        flags = ["reproduce", "mnist", *self.common, "--seeds", 2, "--epochs"]
        command = [os.environ["POSSIBILITY"], *map(str, [*flags, 30])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            next(line for line in process.stderr if b"seed 1: epoch 2/" in line)
            process.send_signal(signal.SIGSTOP)
            try:
                self.assertIn("another run is using it", run(*flags, 30, status=1).stderr)
            finally:
                process.kill()
        self.assertIn("epochs = 30, and this run has 31", run(*flags, 31, status=1).stderr)
        done = run(*flags, 30)
        self.assertNotIn("seed 0:", done.stderr)
        self.assertNotIn("epoch 1/", done.stderr)
        self.assertEqual(without_times(json.loads(done.stdout)["results"]), without_times(whole))
        self.assertEqual(sorted(p.name for p in self.out.iterdir()), ["mnist.html", "mnist.json"])

    def test_a_name_stays_text(self):
        name, images = "<b>a/0", self.folder / "own.npy"
        write_npy(images, (3, 28, 28), [9] * 3 * 784)
        report = self.reproduce("mnist", "--ood", f"{name}={images}", "--ood", f"7={images}")
        self.assertEqual(list(report["results"][0]["ood_aupr"]), ["kmnist", "fashion", name, "7"])
        self.assertNotIn("<b>", (self.out / "mnist.html").read_text())

    def test_the_penalty_grows_with_lambda(self):
        results = self.reproduce("lambda", epochs=1)["results"]
        self.assertEqual([r["lambda"] for r in results], [0, 1e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02])
        losses = [result["runs"][0]["curves"][0]["loss"][0] for result in results]
        self.assertEqual(losses, sorted(set(losses)))

    def test_a_borrowed_penalty_starts_when_its_weight_does(self):
        results = self.reproduce("regulariser")["results"]
        bare, with_kl, with_r, _ = (result["runs"][0]["curves"][0]["loss"] for result in results)
        self.assertEqual(with_kl[0], bare[0])
        self.assertGreater(with_kl[1], bare[1])
        self.assertGreater(with_r[0], bare[0])

    def test_data_size_stops_at_the_data_there_is(self):
        write_set(self.folder / "mnist", "train", 1250)
        results = self.reproduce("data-size", "--method", "dappr")["results"]
        self.assertEqual([result["training_images"] for result in results], [500, 1000])
        self.assertGreater(results[0]["mean_epistemic"], results[1]["mean_epistemic"])

    def test_shift_takes_files_or_says_that_it_generates(self):
        (generated,) = self.reproduce("shift", "--method", "dappr", epochs=25)["results"]
        self.assertIn("generated", generated["label"])
        self.assertGreater(generated["aupr"]["severity_5"], 50)
        # Blank images fill the last severity, and the clean test set the others.
        clean = gzip.decompress((self.folder / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())[16:]
        write_npy(self.folder / "fog.npy", (100, 28, 28), clean * 4 + bytes(len(clean)))
        write_npy(self.folder / "labels.npy", (100,), bytes(100))
        flags = ["--method", "dappr", "--corrupted", self.folder]
        (given,) = self.reproduce("shift", *flags, epochs=25)["results"]
        self.assertEqual(list(given["aupr"].values()), [50, 50, 50, 50, 100])

    def test_leave_one_out_compares_its_runs(self):
        (result,) = self.reproduce("leave-one-out")["results"]
        losses = result["runs"][0]["losses_with_random_labels"]
        change = max(abs(loss - result["loss_on_others"]) for loss in losses)
        self.assertEqual(result["largest_change"], change)
        self.assertGreater(change, 0)
        self.assertGreater(result["largest_change_by_order"], 0)

    def test_cifar(self):
        for batch in range(1, 6):
            write_cifar(self.folder / f"cifar10/data_batch_{batch}.bin", range(10))
        write_cifar(self.folder / "cifar10/test_batch.bin", range(4))
        write_cifar(self.folder / "cifar-100-binary/train.bin", range(80, 100), hundred=True)
        write_cifar(self.folder / "cifar-100-binary/test.bin", range(4), hundred=True)
        report = self.reproduce(
            "cifar10", "--imbalance", 0.1, "--method", "dappr,projected", epochs=1
        )
        self.assertEqual(list(report["results"][0]["ood_aupr"]), ["cifar100"])
        self.assertEqual(report["published"][0]["accuracy"], 86.37)
        # Five images of each class, times 0.1^(j/9), rounded down.
        self.assertEqual(report["settings"]["training_images"], 5 + 3 + 2 + 2 + 1 + 1 + 1)
        self.assertIn("cifar10", self.reproduce("cifar100", epochs=1)["results"][0]["ood_aupr"])

    def test_images_of_another_size_are_refused(self):
        write_idx(self.folder / "small", (2, 8, 8), [0] * 128)
        done = run("reproduce", "mnist", *self.common, "--ood", f"a={self.folder}/small", status=1)
        self.assertIn("small: its shape is [2,8,8]", done.stderr)
