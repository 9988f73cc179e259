"""Societies that nothing was tuned for, on one core, through `simulate`.

    python benchmarks/wide.py [cases] [auto] [growth]

`cases` gives each one's time for a neuron update as a multiple of the nearest tuned case's. `auto` sets the
engine that it picks against the best exact one. `growth` makes each size ten times larger.
"""

import itertools
import math
import sys
import time

import numpy as np

import hopinion as hp
from hopinion.society.engines.choice import ENGINES

EXACT = ("packed", "small", "counts")
ROUNDS = 3  # a case and its tuned one take turns
SECONDS = 0.02  # each measurement runs at least so long

FEW, MANY = {"people": 4, "neurons": 1e5, "p": 0.3}, {"people": 100, "neurons": 1e4, "p": 0.3}
NETWORK = {"ties": hp.ties.random_regular(2000, degree=10), "neurons": 4096, "p": 0.3}
PRIVATE = np.random.default_rng(1).integers(2, size=(4, 2, 10**5))

# The tuned case; what differs from it; options of `simulate`.
CASES = [
    *((FEW, {"neurons": neurons}, {}) for neurons in (51, 777, 12_345, 3_333_333, 999_999_937)),
    *((FEW, {"people": people}, {}) for people in (2, 3, 7, 23)),
    (FEW, {"people": 1, "temperature": 0.5}, {}),
    *((MANY, {"people": people, "neurons": 1001}, {}) for people in (65, 1000, 100_000)),
    *((FEW, {"patterns": count}, {}) for count in (1, 3, 12, 200)),
    *((FEW, {"patterns": count, "temperature": 0.5}, {}) for count in (2, 5, 12, 200)),
    (FEW, {"patterns": 12, "temperature": 0.3}, {}),
    (FEW, {"patterns": 12, "bias": [0.01] + [0] * 11}, {}),
    (FEW, {"patterns": PRIVATE}, {}),
    *((MANY, {"p": p}, {}) for p in (1e-6, 0.999999, 1)),
    *((MANY, {"order": order}, {}) for order in ("synchronous", "random")),
    *((MANY, {"rule": rule}, {}) for rule in ("sznajd", "axelrod")),
    (MANY, {"zealots": 10}, {}),
    (MANY, {"ties": np.random.default_rng(1).random((100, 100)) * (1 - np.eye(100))}, {}),
    (FEW, {}, {"record_every": 1}),
    (FEW, {}, {"record_states": range(0, 21, 5)}),
    (FEW, {}, {"changes": {step: {"temperature": 1 / step} for step in range(1, 20)}}),
    (NETWORK, {}, {"record_every": 1, "record": ["share", "discord", "largest_cluster"]}),
    (NETWORK, {"neurons": 64}, {}),
    (NETWORK, {"order": "random"}, {}),
    (NETWORK, {"ties": hp.ties.erdos_renyi(2000, degree=10, fresh=True)}, {}),
    (NETWORK, {"ties": hp.ties.erdos_renyi(2000, degree=200)}, {}),
    (NETWORK, {"ties": hp.ties.lattice(45)}, {}),
    (NETWORK, {"ties": hp.ties.star(2000)}, {}),
    (NETWORK, {"ties": hp.ties.star(2000), "rule": "sznajd"}, {}),
    (NETWORK, {"ties": hp.ties.barabasi_albert(2000, degree=10), "rule": "sznajd"}, {}),
]


def step_seconds(society, engine="auto", steps=20, **options):
    """The time for a step that was really made, with the start and the verdict counted in."""
    samples, elapsed = 1, 0.0
    if society.people * society.neurons < 1e8:  # compile what this case uses
        hp.simulate(society, steps=1, samples=1, engine=engine)
    for trial in range(6):
        began = time.perf_counter()
        result = hp.simulate(
            society, steps=steps, samples=samples, seed=1, engine=engine, workers=1, **options
        )
        elapsed = time.perf_counter() - began
        if elapsed > (SECONDS if trial else 1):
            break
        samples = max(1, math.ceil(samples * 1.5 * SECONDS / elapsed))
    return elapsed / float(result.frozen_step.fillna(steps).sum())


def update_seconds(parameters, **options):
    society = hp.Society(**parameters)
    return step_seconds(society, "small" if society.neurons < 400 else "packed", **options) / (
        society.people * society.neurons
    )


def cases():
    for base, change, options in CASES:
        rounds = [(update_seconds(base), update_seconds(base | change, **options)) for _ in range(ROUNDS)]
        times, each = np.median([(own / tuned, own) for tuned, own in rounds], axis=0)
        print(f"{times:6.1f}x {1 / each:9.2e}/s  {hp.Society(**base | change)} {list(options) or ''}")
    began = time.perf_counter()
    hp.simulate(hp.Society(people=2, neurons=9), steps=3, samples=10**6, workers=1)
    print(f"a million tiny samples: {time.perf_counter() - began:.2f} s")


def auto():
    """Around the size at which the choice changes, where it is hardest."""
    kinds = [{}, {"order": "synchronous"}, {"patterns": 5}, {"temperature": 0.5}, {"p": 0.5}, {"p": 0.97}]
    kinds += [{"rule": "sznajd"}, {"rule": "axelrod"}, {"ties": "ring"}]
    kinds += [{"rule": "majority(3)"}, {"tolerance": 0.5}]
    worst = 0
    for people, kind in itertools.product((2, 4, 6, 60), kinds):
        sizes = [hp.Society(people=people, p=0.3, neurons=2**power).replace(**kind) for power in range(3, 31)]
        able = [[name for name in EXACT if not ENGINES[name].obstacle(society)] for society in sizes]
        picks = [
            min(names, key=lambda name, s=s: ENGINES[name].step_cost(s))
            for s, names in zip(sizes, able, strict=True)
        ]
        edges = [place for place in range(1, len(picks)) if picks[place] != picks[place - 1]]
        losses = {}
        for place in sorted({*edges, *(edge - 1 for edge in edges)}):
            times = {name: step_seconds(sizes[place], name, steps=50) for name in able[place]}
            losses[f"{picks[place]} at {sizes[place].neurons}"] = round(
                times[picks[place]] / min(times.values()), 2
            )
        worst = max([worst, *losses.values()])
        print(f"k = {people}, {kind}: {losses} times the best")
    print(f"the worst is {worst:.2f}x the better engine; target 2x")


def growth():
    for name, sizes, base in [
        ("neurons", (1e5, 1e6, 1e7, 1e8), FEW),
        ("people", (100, 1000, 10_000, 100_000), MANY | {"neurons": 2048}),
        ("people", (1000, 10_000, 100_000), {"ties": "ring(degree=6)", "neurons": 2048, "p": 0.3}),
        ("patterns", (10, 100, 1000), FEW),
    ]:
        times = np.array(
            [step_seconds(hp.Society(**base | {name: size}), "packed", steps=5) for size in sizes]
        )
        print(f"{name} {sizes}: each step takes {(times[1:] / times[:-1]).round(1)} times as long")


if __name__ == "__main__":
    for engine in EXACT:
        hp.simulate(hp.Society(neurons=500), steps=1, samples=1, engine=engine)  # compile
    for part in sys.argv[1:] or ["cases", "auto", "growth"]:
        {"cases": cases, "auto": auto, "growth": growth}[part]()
