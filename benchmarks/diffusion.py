"""The error of the diffusion engine against the exact ones, and its speed. It prints Markdown tables.

python benchmarks/diffusion.py FOLDER [error] [small] [noise] [speed]

Samples are kept in FOLDER, so it continues if stopped.
"""

import math
import sys
import time
from pathlib import Path

import numpy as np

import hopinion as hp
from hopinion.society.engines.diffusion import engine

SIZES = (10**3, 10**4, 10**5, 10**6)
UPDATES = 2e10  # neuron updates spent on the exact samples of one point
FEWEST, MOST = 32, 10_000  # samples
RECHECKED = {(100, 10**4): 800}  # its first 200 samples were off by 2.4 standard errors


def transition(society, steps, out):
    """Three values of p across the last rise of consensus, as the diffusion engine finds it."""
    over = {"p": np.round(1 - np.geomspace(0.7, 3 / steps, 24), 4)}
    pilot = hp.sweep(society, over, steps=steps, samples=150, seed=0, engine="diffusion", out=out)
    levels = (0.5, 0.7, 0.9) if society.people == 4 else (0.2, 0.4, 0.6)  # four people start from 25/64
    return [round(hp.threshold(pilot, level=level)["threshold"].item(), 4) for level in levels]


def compare(folder, society, label):
    """One row: consensus by both engines across the transition."""
    k, neurons = society.people, society.neurons
    steps, name = 1000 if k == 4 and neurons > 10**4 else 100, f"{label}-{neurons}"
    over = {"p": transition(society, steps, folder / f"{name}-pilot.nc")}
    samples = 2000 if steps == 1000 else int(np.clip(UPDATES / (k * neurons * steps), FEWEST, MOST))
    samples = RECHECKED.get((k, neurons), samples)
    rates = []
    for chosen, count in (("auto", samples), ("diffusion", min(2 * samples + 300, MOST))):
        options = {"steps": steps, "samples": count, "seed": 1 + (chosen == "auto"), "engine": chosen}
        result = hp.sweep(society, over, out=folder / f"{name}-{chosen}.nc", **options)
        rates.append(hp.summarize(result).xs("consensus", level="outcome"))
    exact, near = rates
    errors, spreads = near["mean"] - exact["mean"], np.hypot(near["error"], exact["error"])
    cells = [f"{p}: {exact['mean'][p]:.3f}, {near['mean'][p]:.3f}" for p in over["p"]]
    mean = f"{errors.mean():+.3f} ± {1.96 * np.linalg.norm(spreads) / 3:.3f}"
    print(f"| {label} | {neurons:,} | {steps} | {samples:,} | {' | '.join(cells)} | {mean} |", flush=True)


def heading():
    print(
        "\n| k | N | steps | exact samples | p: exact, diffusion | | | mean error (95%) |\n"
        + "|---" * 8
        + "|"
    )


def error(folder):
    heading()
    for people in (4, 21, 100):
        for neurons in SIZES:
            compare(folder, hp.Society(people=people, neurons=neurons), str(people))


def small(folder):
    """Below the smallest size that the engine takes, and on a star, where it does worst."""
    engine.SMALLEST_CLASS = 1
    heading()
    for neurons in (100, 300):
        compare(folder, hp.Society(people=21, neurons=neurons), "21")
    for neurons in (100, 300, 1000, 10_000):
        compare(folder, hp.Society(people=9, ties="star", neurons=neurons), "9, star")


def noise(folder):
    """The size of a step's noise in a deadlock. A few samples measure it even where rates cost too much."""
    print("\n| k | " + " | ".join(f"N = {neurons:,}" for neurons in SIZES) + " |\n" + "|---" * 5 + "|")
    for people in (4, 21, 100):
        cells = []
        for neurons in SIZES:
            society = hp.Society(people=people, neurons=neurons, p=0.5, start=np.resize([1, -1], people))
            options, squares = {"steps": 60, "record_every": 1, "samples": 400 // people}, []
            for seed, chosen in enumerate(("diffusion", "auto")):
                history = hp.simulate(society, seed=seed, engine=chosen, **options).overlap_history
                squares.append(
                    (history.sel(step=slice(10, None)).diff("step") ** 2).mean(
                        ("sample", "person", "pattern")
                    )
                )
            ratio = float(np.sqrt(squares[0].mean() / squares[1].mean()))
            spread = np.sqrt(sum(float(s.var() / s.size / s.mean() ** 2) for s in squares)) / 2
            cells.append(f"{ratio:.3f} ± {1.96 * spread:.3f}")
        print(f"| {people} | {' | '.join(cells)} |", flush=True)


def speed(folder):
    """One core, in a deadlock, so that no sample ends early."""

    def seconds(society, chosen, steps):
        options = {"engine": chosen, "workers": 1, "seed": 1, "samples": 1}
        hp.simulate(society, steps=1, **options)
        began = time.process_time()
        hp.simulate(society, steps=steps, **options)
        return (time.process_time() - began) * 1000 / steps

    print("\n| society | 1,000 steps | exact engine, N = 10^6 | ratio |\n" + "|---" * 4 + "|")
    for parameters, steps in (
        ({"people": 21}, 10**5),
        ({"people": 100}, 20_000),
        ({"people": 100, "order": "synchronous"}, 4000),
        ({"people": 100, "ties": "ring"}, 20_000),
        ({"people": 1000}, 200),
    ):
        society = hp.Society(neurons=10**6, p=0.5, **parameters)
        near, exact = seconds(society, "diffusion", steps), seconds(society, "auto", 3000 // society.people)
        print(f"| {parameters} | {near * 1000:,.1f} ms | {exact:,.1f} s | {exact / near:,.0f} |", flush=True)
    limit = seconds(hp.Society(people=10**5, neurons=math.inf, p=0.5), "auto", 100)
    print(f"| 100,000 people, neurons=inf | {limit:.1f} s | | |")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for part in sys.argv[2:] or ("error", "small", "noise", "speed"):
        globals()[part](Path(sys.argv[1]))
