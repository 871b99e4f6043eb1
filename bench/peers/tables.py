"""`possibility fit` beside scikit-learn's gradient boosting and MLP, all at their defaults.

    python bench/peers/tables.py build/release/possibility --data DIR

Regression uses DIR/uci as `reproduce uci` does, with the first of its standard splits.
Classification uses the tables that scikit-learn ships, in five stratified folds, four times over.
Every method gets the same rows and one thread. The result is Markdown.
"""

import argparse
import io
import os
import pathlib
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import datasets, ensemble, metrics, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

UCI = ["concrete", "energy", "kin8nm", "power", "protein", "wine-red", "yacht"]
SHIPPED = ["iris", "wine", "breast_cancer", "digits"]
METHODS = ["fit", "MLP", "boosting"]

Split = tuple[np.ndarray, np.ndarray]  # training and test rows, with the target last


def uci_splits(folder: pathlib.Path, name: str) -> Iterator[Split]:
    table = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
    for line in (folder / f"{name}.splits.txt").read_text().splitlines():
        test = [int(row) for row in line.split()]
        yield np.delete(table, test, axis=0), table[test]


def shipped_splits(name: str) -> Iterator[Split]:
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    table = np.column_stack([x, y])
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
    for training, test in folds.split(x, y):
        yield table[training], table[test]


def our_answers(program: pathlib.Path, split: Split, classify: bool) -> tuple[np.ndarray, float]:
    """What `predict` writes, and the CPU seconds of `fit`."""

    def run(*arguments: object) -> str:
        command = [str(part) for part in (program, *arguments)]
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        ).stdout

    with tempfile.TemporaryDirectory() as folder:
        training, test, model = (pathlib.Path(folder, name) for name in ("a.csv", "b.csv", "model"))
        np.savetxt(training, split[0], delimiter=",", fmt="%.17g")
        np.savetxt(test, split[1][:, :-1], delimiter=",", fmt="%.17g")
        task = "classification" if classify else "regression"
        target, before = split[0].shape[1], os.times()
        run("fit", training, "--no-header", "--target", target, "--task", task, "--out", model)
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        printed = run("predict", model, test, *(["--probabilities"] if classify else []))
    return np.genfromtxt(io.StringIO(printed), delimiter=",", names=True), seconds


def peer(name: str, classify: bool) -> Any:
    if name == "boosting":
        kind = "Classifier" if classify else "Regressor"
        return getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=0)
    if classify:
        return make_pipeline(StandardScaler(), neural_network.MLPClassifier(random_state=0))
    network = make_pipeline(StandardScaler(), neural_network.MLPRegressor(random_state=0))
    return TransformedTargetRegressor(network, transformer=StandardScaler())


def measure(program: pathlib.Path, split: Split, classify: bool) -> dict[str, float]:
    training, test = split
    y = test[:, -1]
    answers, seconds = our_answers(program, split, classify)
    if classify:
        names = [name for name in answers.dtype.names or () if name.startswith("probability_")]
        shares = np.column_stack([answers[name] for name in names])
        outputs = {"fit": shares / shares.sum(axis=1, keepdims=True)}
    else:
        outputs = {"fit": answers["prediction"]}
    times = {"seconds, fit": seconds}
    for name in METHODS[1:]:
        start = time.process_time()
        model = peer(name, classify).fit(training[:, :-1], training[:, -1])
        times[f"seconds, {name}"] = time.process_time() - start
        outputs[name] = (model.predict_proba if classify else model.predict)(test[:, :-1])

    scores: dict[str, float] = {}
    if classify:
        # Far from its data, our probabilities tie and the prediction stands.
        chosen = {m: outputs[m].argmax(1) for m in METHODS} | {"fit": answers["prediction"]}
        scores |= {f"errors %, {m}": 100 * np.mean(chosen[m] != y) for m in METHODS}
        scores |= {f"log loss, {m}": metrics.log_loss(y, outputs[m]) for m in METHODS}
    else:
        scores |= {f"RMSE, {m}": np.sqrt(np.mean((outputs[m] - y) ** 2)) for m in METHODS}
        covered = (answers["lower"] <= y) & (y <= answers["upper"])
        scores["coverage %"] = 100 * float(np.mean(covered))
    return scores | {"abstained %": 100 * answers["abstain"].mean()} | times


def compare(options: argparse.Namespace, tables: list[str], classify: bool) -> None:
    for name in tables:
        splits = shipped_splits(name) if classify else uci_splits(options.data / "uci", name)
        rows: list[dict[str, float]] = []
        for split in splits:
            rows.append(measure(options.program, split, classify))
            if len(rows) == (options.splits if len(split[0]) < 5000 else options.large_splits):
                break
        if name == tables[0]:
            print("\n| table | splits |", " | ".join(rows[0]), "| splits no worse than the MLP |")
            print("|---|" + "--:|" * (2 + len(rows[0])))
        error = "errors %" if classify else "RMSE"
        wins = sum(row[f"{error}, fit"] <= row[f"{error}, MLP"] for row in rows)
        means = (f"{np.mean([row[key] for row in rows]):.3g}" for key in rows[0])
        print(f"| {name} | {len(rows)} |", " | ".join(means), f"| {wins} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=pathlib.Path)
    parser.add_argument("--data", type=pathlib.Path, help="without it, only classification runs")
    parser.add_argument("--splits", type=int, default=20, help="for tables of under 5,000 rows")
    parser.add_argument("--large-splits", type=int, default=2, help="for the others")
    options = parser.parse_args()
    options.program = options.program.resolve()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        if options.data:
            compare(options, UCI, classify=False)
        compare(options, SHIPPED, classify=True)


if __name__ == "__main__":
    main()
