"""Compares the filter with its peers, and prints a Markdown table.

    OMP_NUM_THREADS=1 python bench/peers/filter.py build/release/bench

The peers in Eigen are in bench/filter.cpp. FilterPy gets models of the same shapes and kind.
"""

import argparse
import os
import pathlib

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from filterpy.kalman import KalmanFilter
from timing import our_seconds, seconds_per_call

SHAPES = [(4, 1), (4, 2), (40, 1), (40, 20)]


def filterpy_seconds(size: int, rows: int) -> float:
    random = np.random.default_rng(1)

    def dense(count: int, cols: int) -> np.ndarray:
        return random.normal(size=(count, cols)) / np.sqrt(cols)

    def covariance(count: int) -> np.ndarray:
        root = dense(count, count)
        return root @ root.T + np.eye(count)

    peer = KalmanFilter(size, rows)
    peer.F, peer.Q = 0.7 * np.eye(size) + 0.2 * dense(size, size), 0.1 * covariance(size)
    peer.H, peer.R = dense(rows, size), covariance(rows)
    reading = random.normal(size=(rows, 1))

    def step() -> None:
        peer.predict()
        peer.update(reading)

    return seconds_per_call(step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=pathlib.Path, help="the folder of benchmark programs")
    program = parser.parse_args().programs / "bench_filter"

    def row(work: str, name: str, plain: str, python: float | None) -> None:
        ours = our_seconds(program, f"{name}/possibility")
        eigen = our_seconds(program, f"{name}/{plain}")
        cells = [work, f"{ours * 1e6:.3g}", f"{eigen * 1e6:.3g}", f"{ours / eigen:.2f}"]
        cells += [f"{python * 1e6:.3g}", f"{python / ours:.3g}"] if python else ["", ""]
        print("|", " | ".join(cells), "|")

    print("| Work | Ours, µs | Eigen, µs | Ours / Eigen | FilterPy, µs | FilterPy / ours |")
    print("|---|--:|--:|--:|--:|--:|")
    for size, rows in SHAPES:
        work = f"a step, {size} states and {rows} measured"
        row(work, f"step/{size}x{rows}", "joseph", filterpy_seconds(size, rows))
    row("a range-and-bearing update", "range_and_bearing", "iterated_ekf", None)


if __name__ == "__main__":
    main()
