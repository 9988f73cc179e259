"""The society's engines and the command, beside the paper's Fortran listing.

    python benchmarks/society.py LISTING [listing] [counts] [memory] [cores] [command]

LISTING is a text file that ends with the program of Stauffer, Grabowicz and Hołyst, "Opinion Dynamics with
Hopfield Neural Networks". It is built with gfortran, changed only in its parameters. Only steps that were
really made are counted, on both sides.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from llvmlite.binding import get_host_cpu_features

import hopinion as hp
from hopinion.kernels.chunks import BITS, LANES, repeat, store
from hopinion.kernels.calls import kernel
from hopinion.kernels.machine import local_words
from hopinion.kernels.streams import WIDE_STREAM, draw_chunk, seed_stream

FLAGS = ["-O3", "-march=native", "-fwrapv", "-std=legacy", "-mcmodel=medium"]
SHARE_OF_TARGET = 1 if get_host_cpu_features().get("avx512f") else 1 / 3
COMMAND = [sys.executable, "-m", "hopinion"]

# People, side, p, samples, the target ratio with AVX-512, and the random chunks drawn for 512 updates.
RACES = [
    (2, 1000, 0.5, 20, 200, 1),
    (2, 1000, 0.97, 8, None, 8),
    (100, 100, 0.5, 5, 25, 15),
    (100, 100, 0.95, 20, 25, 29),
]


def seconds(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def show(work, measured, target="", met=None):
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{work:<46} {measured:<62} {target:<12} {verdict}".rstrip(), flush=True)


def listing_rate(text, people, side, p):
    """Neuron updates a second, over about 2·10^8 of them."""
    steps = 10**8 // (people * side**2)
    program = text[text.index("      program ") :] + "\n"
    for old, new in {
        r"\(L=[^)]*\)": f"(L={side},n=L*L,k={people})",
        r"nrun/\d+/,max/\d+/": f"nrun/2/,max/{steps}/",
        r"ipr=.*": f"ipr={round(100 * p)},{round(100 * p)}",
    }.items():
        program, found = re.subn(old, new, program, count=1)
        if not found:
            sys.exit(f"the listing has no {old}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "listing.f").write_text(program)
        subprocess.run(["gfortran", *FLAGS, "listing.f", "-o", "listing"], cwd=folder, check=True)
        began = time.perf_counter()
        printed = subprocess.run([Path(folder, "listing")], capture_output=True, text=True, check=True).stdout
        elapsed = time.perf_counter() - began
    made = sum(min(int(line.split()[1]), steps) for line in printed.splitlines() if len(line.split()) == 4)
    return made * people * side**2 / elapsed


def timed_run(society, samples, engine, workers=1, steps=1000):
    """Seconds, and the neuron updates made in them."""
    hp.simulate(society, steps=1, samples=1, engine=engine)  # compile
    began = time.perf_counter()
    result = hp.simulate(society, steps=steps, samples=samples, seed=1, engine=engine, workers=workers)
    elapsed = time.perf_counter() - began
    return elapsed, float(result.frozen_step.fillna(steps).sum()) * society.people * society.neurons


@kernel
def draw_only(out: np.ndarray, chunks: int) -> None:
    wide, mixed = local_words(WIDE_STREAM), repeat(0)
    seed_stream(out, 1, 0, 0, 0)
    for place in range(WIDE_STREAM):
        wide[place] = out[place]
    for _ in range(chunks):
        mixed ^= draw_chunk(wide)
    store(out, 0, mixed)


def race_the_listing(path):
    out = np.zeros(WIDE_STREAM, np.uint64)
    draw_only(out, 1)
    each_draw = seconds(draw_only, out, 10**8) / 10**8
    show("random words", f"{LANES / each_draw:.2e} a second")
    for people, side, p, samples, target, draws in RACES:
        theirs = listing_rate(path.read_text(encoding="utf-8"), people, side, p)
        elapsed, updates = timed_run(hp.Society(people=people, neurons=side**2, p=p), samples, "packed")
        ours, floor = updates / elapsed, BITS / (draws * each_draw)
        measured = (
            f"{ours:.2e}/s = {ours / theirs:.0f}x the listing's {theirs:.2e}; {floor / ours:.1f}x the floor"
        )
        aim = (
            (f"{target * SHARE_OF_TARGET:.0f}x", ours / theirs >= target * SHARE_OF_TARGET) if target else ()
        )
        show(f"packed, k = {people}, N = {side**2:,}, p = {p}", measured, *aim)


def counts(_):
    for neurons in (1e8, 1e11):
        societies = [hp.Society(people=2, neurons=neurons, p=p) for p in (0.1, 0.5, 0.97)]
        each = np.mean([timed_run(society, 1000, "counts")[0] for society in societies])
        show(f"counts, k = 2, N = {neurons:.0e}", f"{each:.2f} ms a sample", "0.5 ms", each <= 0.5)


def memory(_):
    code = """
import resource, hopinion as hp
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
hp.simulate(hp.Society(), steps=1, samples=1, engine="packed")
before = peak()
hp.simulate(hp.Society(people=2, neurons=1e9), steps=3, samples=1, engine="packed")
print(peak() - before)
"""
    hp.simulate(hp.Society(), steps=1, samples=1, engine="packed")  # so that the child need not compile
    extra = float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    show("packed, k = 2, N = 1e9", f"{extra:.2f} GB above the interpreter's", "0.5 GB", extra < 0.5)


def cores(_):
    for work, society, samples, engine, steps in [
        ("packed", hp.Society(people=4, p=0.5), 1500, "packed", 1000),
        ("counts", hp.Society(people=2, neurons=1e11), 20_000, "counts", 1000),
        ("one sample of 1e8 neurons", hp.Society(people=2, neurons=1e8, p=0.97), 1, "packed", 400),
    ]:
        one, two = (timed_run(society, samples, engine, workers, steps)[0] for workers in (1, 2))
        show(f"two cores against one, {work}", f"{one / two:.2f}x", "1.8x", one / two >= 1.8)


def command(_):
    def call(*arguments, **environment):
        return seconds(
            subprocess.run,
            [*COMMAND, *arguments],
            env=os.environ | environment,
            capture_output=True,
            check=True,
        )

    for arguments, target in [("--help", 0.3), ("run --samples 20", 1.5)]:
        median = float(np.median([call(*arguments.split()) for _ in range(5)]))
        show(f"hopinion {arguments}", f"{median:.2f} s", f"{target} s", median <= target)
    for engine in ("packed", "counts"):
        with tempfile.TemporaryDirectory() as empty:
            first = call("run", "--engine", engine, NUMBA_CACHE_DIR=empty)
        show(f"the very first hopinion run, {engine}", f"{first:.1f} s", "30 s", first <= 30)


PARTS = {"listing": race_the_listing, "counts": counts, "memory": memory, "cores": cores, "command": command}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("listing", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    chosen = parser.parse_args()
    for part in chosen.parts:
        PARTS[part](chosen.listing)
