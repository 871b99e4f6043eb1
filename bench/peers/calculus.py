"""Times profile intervals and fuzzy arithmetic beside NumPy, R and scikit-fuzzy, on one thread.

The argument is the folder of our benchmark programs. Needs Rscript with MASS, and
OMP_NUM_THREADS=1. Every peer's interval is checked against ours.
"""

import functools
import json
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import skfuzzy  # type: ignore[import-not-found]
from numpy.typing import NDArray
from timing import our_seconds, seconds_per_call

Array = NDArray[np.float64]
DEPTH = 1.959963984540054**2 / 2
LEVELS = 101


def logistic_data(rows: int, coefficients: int) -> tuple[Array, Array]:
    """The table of bench/calculus.cpp."""
    modulus, state = 2**31 - 1, 1
    uniform = np.empty((rows, coefficients))
    for i in range(uniform.size):
        state = state * 16807 % modulus
        uniform.flat[i] = state / modulus
    design, column = np.ones((rows, coefficients)), np.zeros(rows)
    for k in range(1, coefficients):
        design[:, k] = column = column / 2 + 3 * uniform[:, k - 1] - 1.5
    logits = design.sum(axis=1) / np.sqrt(4 * coefficients)
    return design, (uniform[:, -1] * (1 + np.exp(-logits)) < 1).astype(float)


def newton(design: Array, y: Array, offset: Array, start: Array) -> tuple[Array, float, Array]:
    """The best coefficients, their loss and the residuals."""
    coefficients = start
    while True:
        logits = design @ coefficients + offset
        p = 1 / (1 + np.exp(-logits))
        gradient = design.T @ (y - p)
        step = np.linalg.solve(design.T @ (design * (p * (1 - p))[:, None]), gradient)
        if gradient @ step < 1e-12:
            return coefficients, float(np.sum(np.logaddexp(0, logits) - y * logits)), y - p
        coefficients = coefficients + step


def numpy_interval(design: Array, y: Array) -> list[float]:
    """Newton's method on the profile, from Wald's ends, with each refit started from the last."""
    best, least, residuals = newton(design, y, np.zeros(len(y)), np.zeros(design.shape[1]))
    p = y - residuals
    covariance = np.linalg.inv(design.T @ (design * (p * (1 - p))[:, None]))
    column, others = design[:, 1], np.delete(design, 1, axis=1)
    ends = []
    for sign in (-1, 1):
        wald = best + sign * np.sqrt(2 * DEPTH / covariance[1, 1]) * covariance[1]
        end, rest = float(wald[1]), np.delete(wald, 1)
        while True:
            rest, loss, residuals = newton(others, y, end * column, rest)
            if abs(loss - least - DEPTH) < 1e-10:
                break
            end += (loss - least - DEPTH) / float(column @ residuals)
        ends.append(end)
    return ends


def r_interval(design: Array, y: Array) -> list[float]:
    """The seconds, and then the ends."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as table:
        np.savetxt(table.name, np.column_stack([design, y]), delimiter=",")
        command = ["Rscript", str(pathlib.Path(__file__).with_name("profile.R")), table.name]
        return [float(word) for word in subprocess.check_output(command).split()]


def our_interval(program: pathlib.Path, name: str) -> list[float]:
    flags = [f"--benchmark_filter=^{name}$", "--benchmark_min_time=0", "--benchmark_format=json"]
    run = json.loads(subprocess.check_output([str(program), *flags]))["benchmarks"][0]
    return [run["lower"], run["upper"]]


def profiles(program: pathlib.Path) -> None:
    print("| Rows | Coefficients | Ready-made, ms | Black box, ms | NumPy, ms | R, ms |")
    print("|--:|--:|--:|--:|--:|--:|")
    for rows, coefficients in [(500, 6), (500, 11), (500, 20), (1000, 100), (50000, 20)]:
        design, y = logistic_data(rows, coefficients)
        names = [f"profile_{kind}/{rows}x{coefficients}" for kind in ("ready", "black_box")]
        r_seconds, *r_ends = r_interval(design, y)
        for name in names:
            ours = our_interval(program, name)
            np.testing.assert_allclose(ours, numpy_interval(design, y), atol=1e-7)
            np.testing.assert_allclose(ours, r_ends, atol=1e-4)
        ready, black_box = (our_seconds(program, name) for name in names)
        peers = [seconds_per_call(functools.partial(numpy_interval, design, y)), r_seconds]
        cells = [f"{ready * 1e3:,.2f}", f"{black_box * 1e3:,.0f}"]
        cells += [f"{seconds * 1e3:,.1f} ({seconds / ready:.1f}×)" for seconds in peers]
        print(f"| {rows:,} | {coefficients} |", " | ".join(cells), "|", flush=True)


def arithmetic(program: pathlib.Path) -> None:
    x, y = np.linspace(1, 4, LEVELS), np.linspace(2, 7, LEVELS)
    operands = (x, skfuzzy.trimf(x, [1, 2, 4]), y, skfuzzy.trapmf(y, [2, 3, 4, 7]))
    print("\n| 101 cuts of | Ours, µs | scikit-fuzzy, µs |\n|---|--:|--:|")
    for name, by_cuts, by_points in [
        ("sum", skfuzzy.dsw_add, skfuzzy.fuzzy_add),
        ("product", skfuzzy.dsw_mult, skfuzzy.fuzzy_mult),
    ]:
        peer = min(
            seconds_per_call(functools.partial(by_cuts, *operands, LEVELS)),
            seconds_per_call(functools.partial(by_points, *operands)),
        )
        ours = our_seconds(program, f"{name}_cuts")
        print(f"| a {name} | {ours * 1e6:.1f} | {peer * 1e6:,.0f} ({peer / ours:,.0f}×) |")


def borehole(program: pathlib.Path) -> None:
    print("\n| A cut of the borehole function | ms |\n|---|--:|")
    for name in ("propagate", "generic", "black_box", "enclosed"):
        print(f"| {name} | {our_seconds(program, f'borehole_{name}') * 1e3:.2f} |")


if __name__ == "__main__":
    for table in (profiles, arithmetic, borehole):
        table(pathlib.Path(sys.argv[1]) / "bench_calculus")
