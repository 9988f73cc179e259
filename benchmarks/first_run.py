"""The first result with an empty cache of kernels, beside another version of hopinion.

    python benchmarks/first_run.py OTHER_SRC [CASE ...]

OTHER_SRC is the `src` folder of a checkout of version 0.1.0, against which the targets are set.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OURS = Path(__file__).parents[1] / "src"
RUN = "-m hopinion run --samples 4 --steps 20 --seed 1"

# What Python is given, and the target as a share of the other's time.
CASES = {name: (f"{RUN} --engine {name}", 0.4) for name in ("packed", "counts", "diffusion", "plain")} | {
    "small": (f"{RUN} --neurons 50 --people 20", 0.4),
    "voter": (f"{RUN} --model voter", 0.4),
    "reproduce": ("-m hopinion reproduce --out {folder}/report", 1 / 3),
}


def seconds(source, arguments, cache):
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": cache}
        began = time.perf_counter()
        command = [sys.executable, *arguments.format(folder=folder).split()]
        subprocess.run(command, env=environment, capture_output=True, check=True)
        return time.perf_counter() - began


def first_run(source, case):
    """The time of the first run; for the replication, only what it takes longer than the second."""
    with tempfile.TemporaryDirectory() as cache:
        first = seconds(source, CASES[case][0], cache)
        if case != "reproduce":
            return first
        second = seconds(source, CASES[case][0], cache)
        print(f"the replication takes {second:.0f} s once compiled, from {source}")
        return first - second


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        ours, theirs, target = first_run(OURS, case), first_run(sys.argv[1], case), CASES[case][1]
        verdict = "met" if ours <= target * theirs else "MISSED"
        print(
            f"{case:<10} {ours:5.1f} s, {ours / theirs:.0%} of {theirs:.1f} s; target {target:.0%} {verdict}"
        )
