"""Times NumPy on the problems of bench/families.cpp, on one thread, and prints a Markdown table.

    OMP_NUM_THREADS=1 build/release/bench/bench_families --benchmark_format=json > families.json
    python bench/peers/families.py families.json

Each problem has the library's formula and the textbook's, written with whole-array operations.
"""

import argparse
import ctypes
import json
import os
import pathlib
import platform
import timeit
from collections.abc import Callable, Iterator
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Formula = Callable[[Array, Array], Array]
ROWS = 4096


def deficit(shape: Array, rate: Array, x: Array) -> Array:
    excess = (rate * x - shape) / shape
    return shape * (excess - np.log1p(excess))


def log_peak(shape: Array, rate: Array) -> Array:
    return shape * np.log(shape / rate) - shape


def total(a: Array) -> Array:
    """Row sums as a column. BLAS does this faster than `sum` does on short rows."""
    return a @ np.ones((a.shape[1], 1), a.dtype)


def log_normaliser(alpha: Array) -> Array:
    alpha_0 = total(alpha)
    return alpha_0 * np.log(alpha_0) - total(alpha * np.log(alpha))


def dirichlet_log(alpha: Array, p: Array) -> Array:
    return -total(deficit(alpha, total(alpha), p))


def dirichlet_log_textbook(alpha: Array, p: Array) -> Array:
    weighted = np.log(p) @ alpha.T if len(alpha) == 1 else total(alpha * np.log(p))
    return log_normaliser(alpha) + weighted


def dirichlet_divergence(f: Array, g: Array) -> Array:
    mode, rest = f / total(f), f - g
    return total(deficit(g, total(g), mode) + deficit(rest, total(rest), mode))


def dirichlet_divergence_textbook(f: Array, g: Array) -> Array:
    return log_normaliser(f) - log_normaliser(g) - log_normaliser(f - g)


def spread(f: Array, x: Array) -> Array:
    return f[:, 1] / 2 * (x[:, 0] - f[:, 0]) ** 2


def nig_log(f: Array, x: Array) -> Array:
    precision = 1 / x[:, 1]
    return -deficit(f[:, 2], f[:, 3], precision) - spread(f, x) * precision


def nig_log_textbook(f: Array, x: Array) -> Array:
    peak = log_peak(f[:, 2], f[:, 3])
    return -peak - f[:, 2] * np.log(x[:, 1]) - (f[:, 3] + spread(f, x)) / x[:, 1]


def shift(f: Array, g: Array) -> Array:
    return spread(f, g) * g[:, 1] / (f[:, 1] - g[:, 1])


def nig_divergence(f: Array, g: Array) -> Array:
    c, precision = shift(f, g), f[:, 2] / f[:, 3]
    rest = deficit(f[:, 2] - g[:, 2], f[:, 3] - g[:, 3] - c, precision)
    return c * precision + deficit(g[:, 2], g[:, 3], precision) + rest


def nig_divergence_textbook(f: Array, g: Array) -> Array:
    rest = log_peak(f[:, 2] - g[:, 2], f[:, 3] - g[:, 3] - shift(f, g))
    return rest - log_peak(f[:, 2], f[:, 3]) + log_peak(g[:, 2], g[:, 3])


def problems(dtype: type[np.floating]) -> Iterator[tuple[str, Formula, Formula, Array, Array]]:
    random = np.random.default_rng(1)

    def uniform(columns: int, low: float, high: float) -> Array:
        return random.uniform(low, high, (ROWS, columns)).astype(dtype)

    for classes in (10, 100):
        alpha, p = uniform(classes, 1, 20), uniform(classes, 0.1, 1)
        logs = dirichlet_log, dirichlet_log_textbook
        yield "dirichlet_log_points", *logs, alpha[:1], p / total(p)
        yield "dirichlet_log_rows", *logs, alpha, p / total(p)
        f, g = uniform(classes, 2, 20), uniform(classes, 0.1, 1)
        yield "dirichlet_divergence", dirichlet_divergence, dirichlet_divergence_textbook, f, g
    f, x = uniform(4, 2, 4), uniform(2, 0.1, 5)
    yield "nig_log_points", nig_log, nig_log_textbook, f[:1], x
    yield "nig_log_rows", nig_log, nig_log_textbook, f, x
    f = uniform(4, 3, 6)
    f[:, 0] /= 6
    yield "nig_divergence", nig_divergence, nig_divergence_textbook, f, uniform(4, 0.1, 1)


def keep_freed_memory() -> None:
    """Stops glibc returning NumPy's temporaries to the kernel, which can triple its times."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 1 << 25)


def microseconds(formula: Formula, first: Array, second: Array) -> float:
    return min(timeit.repeat(partial(formula, first, second), number=5, repeat=7)) / 5 * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=pathlib.Path, help="the JSON output of bench_families")
    keep_freed_memory()
    runs = json.loads(parser.parse_args().results.read_text())["benchmarks"]

    print("| Problem | K | Type | ns a row | Scalar | NumPy | Textbook scalar | Textbook NumPy |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for precision, dtype in (("float", np.float32), ("double", np.float64)):
        for name, stable, textbook, first, second in problems(dtype):
            np.testing.assert_allclose(stable(first, second), textbook(first, second), atol=1e-2)
            columns = first.shape[1]
            names = (f"{name}/{precision}/method:{m}/columns:{columns}/real_time" for m in range(3))
            ours, scalar, usual = (
                min(r["real_time"] for r in runs if r["name"] == n) for n in names
            )
            others = (
                scalar,
                microseconds(stable, first, second),
                usual,
                microseconds(textbook, first, second),
            )
            ratios = " | ".join(f"{other / ours:.1f}×" for other in others)
            print(f"| `{name}` | {columns} | {precision} | {ours / ROWS * 1e3:.2f} | {ratios} |")


if __name__ == "__main__":
    main()
