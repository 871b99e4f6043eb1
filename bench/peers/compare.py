"""Times our benchmarks beside PyTorch, JAX and scikit-learn, and prints the ratios as Markdown.

Needs Linux. For each number of threads it starts itself again on that many cores, since JAX sizes
its thread pool by those.
"""

import argparse
import os
import pathlib
import re
import subprocess
import sys

from timing import our_seconds, seconds_per_call


def compare(programs: pathlib.Path, pattern: str, threads: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    import jax
    import torch
    from torch._inductor.cpu_vec_isa import pick_vec_isa
    from workloads import workloads

    if not pick_vec_isa():
        sys.exit("torch.compile would emit scalar code: put libsleef.so in LD_PRELOAD")
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    for work in workloads():
        if work.threads != threads or not re.search(pattern, work.name):
            continue
        torch.compiler.reset()
        times = {name: seconds_per_call(call) for name, call in work.peers().items()}
        ours = our_seconds(programs / f"bench_{work.program}", work.ours)
        best = min(times, key=lambda name: times[name])
        ratio = times[best] / ours
        verdict = f"{work.target:g}" + ("" if ratio >= work.target else ", missed")
        cells = [work.name, str(threads), f"{ours * 1e6:,.2f}", f"{times[best] * 1e6:,.1f}"]
        print("|", " | ".join([*cells, best, f"{ratio:.1f}", verdict]), "|", flush=True)
        print("   ", {name: round(t * 1e6, 1) for name, t in times.items()}, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=pathlib.Path, help="the folder of our benchmark programs")
    parser.add_argument("--filter", default="", help="a regular expression for the work's name")
    parser.add_argument("--threads", type=int, help="only the work for this many threads")
    arguments = parser.parse_args()
    if arguments.threads:
        compare(arguments.programs, arguments.filter, arguments.threads)
        return

    environment = dict(os.environ)
    # The peers allocate their results. These keep that memory from going back to the system.
    environment["MALLOC_MMAP_MAX_"] = "0"
    environment["MALLOC_TRIM_THRESHOLD_"] = str(2**34)
    # Without it, conda-forge's torch.compile silently falls back to scalar code.
    if (sleef := pathlib.Path(sys.prefix, "lib/libsleef.so")).exists():
        environment["LD_PRELOAD"] = str(sleef)
    print("| work | threads | ours, µs | best peer, µs | which | ratio | target |")
    print("|---|--:|--:|--:|---|--:|---|", flush=True)
    for threads in ("1", "2"):
        command = [sys.executable, *sys.argv, "--threads", threads]
        subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
