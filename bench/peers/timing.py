"""Times the peers' work and our benchmarks in the same way."""

import json
import pathlib
import subprocess
import time
from collections.abc import Callable

ROUNDS = 5
ROUND_SECONDS = 0.04


def seconds_per_call(work: Callable[[], object]) -> float:
    """The best mean over several rounds, after warming up."""
    for _ in range(3):
        work()
    best = float("inf")
    for _ in range(ROUNDS):
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < ROUND_SECONDS or not calls:
            work()
            calls += 1
        best = min(best, elapsed / calls)
    return best


def our_seconds(program: pathlib.Path, name: str) -> float:
    """The same for the benchmark of `program` whose name starts with `name`."""
    flags = [
        f"--benchmark_filter=^{name}(/|$)",
        f"--benchmark_repetitions={ROUNDS}",
        f"--benchmark_min_time={ROUND_SECONDS}",
        "--benchmark_format=json",
    ]
    output = subprocess.run([str(program), *flags], capture_output=True, check=True).stdout
    units = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
    runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
    return float(min(run["real_time"] * units[run["time_unit"]] for run in runs))
