"""The society's engines and the command, beside the paper's Fortran listing.

    python benchmarks/society.py LISTING [listing] [counts] [memory] [cores] [command]

LISTING is a text file that ends with the program of Stauffer, Grabowicz and Hołyst, "Opinion Dynamics with
Hopfield Neural Networks". It is built with gfortran, changed only in its parameters. Only steps that were
really made are counted, on both sides.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hopinion as hp

FLAGS = ["-O3", "-march=native", "-fwrapv", "-std=legacy", "-mcmodel=medium"]
COMMAND = [sys.executable, "-m", "hopinion"]
TYPICAL = np.arange(7, 100, 10) / 100  # p = 0.5 needs just one random bit for a neuron, so it would flatter
ROUNDS = 7  # the two sides take turns, so that a busy spell of the machine slows both


def seconds(function, *arguments, **options):
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def show(work, measured, target="", met=None):
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{work:<46} {measured:<62} {target:<12} {verdict}".rstrip(), flush=True)


def listing_rates(text, people, side, p):
    """Neuron updates a second, over about 6·10^7 of them, in each round."""
    steps = 3 * 10**7 // (people * side**2)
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
        for _ in range(ROUNDS):
            began = time.perf_counter()
            done = subprocess.run([Path(folder, "listing")], capture_output=True, text=True, check=True)
            elapsed = time.perf_counter() - began
            rows = [line.split() for line in done.stdout.splitlines()]
            yield sum(min(int(row[1]), steps) for row in rows if len(row) == 4) * people * side**2 / elapsed


def timed_run(society, samples, engine, workers=1, steps=1000):
    """Seconds, and the neuron updates made in them."""
    hp.simulate(society, steps=1, samples=1, engine=engine)  # compile
    began = time.perf_counter()
    result = hp.simulate(society, steps=steps, samples=samples, seed=1, engine=engine, workers=workers)
    elapsed = time.perf_counter() - began
    return elapsed, float(result.frozen_step.fillna(steps).sum()) * society.people * society.neurons


def race_the_listing(path):
    def race(people, side, p):
        society = hp.Society(people=people, neurons=side**2, p=p, order="sequential")
        rounds = []
        for theirs in listing_rates(path.read_text(encoding="utf-8"), people, side, p):
            elapsed, updates = timed_run(society, 4, "packed")
            rounds.append((updates / elapsed, updates / elapsed / theirs))
        return np.median(rounds, axis=0)

    for people, side, values, target in [
        (2, 1000, TYPICAL, 350),
        (100, 100, TYPICAL, 80),
        (100, 100, [0.95], 45),
    ]:
        rates, ratios = np.transpose([race(people, side, p) for p in values])
        spread = f"{min(ratios):.0f} to {max(ratios):.0f}"
        measured = f"{np.median(rates):.2e}/s; {np.median(ratios):.0f}x the listing ({spread})"
        at = "the median p" if len(values) > 1 else f"p = {values[0]}"
        show(
            f"packed, k = {people}, N = {side**2:,}, {at}",
            measured,
            f"{target}x",
            np.median(ratios) >= target,
        )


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
    for arguments, target in [("--help", 0.3), ("run --samples 20", 1.5)]:
        call = [*COMMAND, *arguments.split()]
        median = float(
            np.median([seconds(subprocess.run, call, capture_output=True, check=True) for _ in range(5)])
        )
        show(f"hopinion {arguments}", f"{median:.2f} s", f"{target} s", median <= target)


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
