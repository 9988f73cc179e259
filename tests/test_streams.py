"""A seed's numbers are pinned. If a change moves one of these digests, raise `STREAM_VERSION`."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import hopinion as hp
from hopinion.version import STREAM_VERSION

PINNED = json.loads(Path(__file__).with_name("streams.json").read_text())
WEIGHTS = (np.add.outer(3 * np.arange(6), np.arange(6)) % 4) * (1 - np.eye(6))
SIGNED = np.where(WEIGHTS == 2, -2, WEIGHTS)
TIES = {"complete": "complete", "ring": "ring", "weighted": WEIGHTS}
RULES = ("voter", "sznajd", "axelrod")


def society(engine, **parameters):
    usual = {"people": 6, "neurons": {"diffusion": 2000, "small": 50}.get(engine, 700), "p": 0.7}
    return hp.Society(**usual | parameters), engine, "overlap"


def beliefs(count, **parameters):
    weights = (np.multiply.outer(np.arange(count), np.arange(count)) % 7 - 3) * (1 - np.eye(count)) / 20
    return (
        hp.Beliefs(mind=hp.Hopfield(weights, thresholds=0.1), pressure=0.5, **parameters),
        "auto",
        "activity",
    )


def cases():
    for engine in ("packed", "counts", "small", "plain", "diffusion"):
        for order in ("shuffled", "sequential", "synchronous", "random"):
            yield f"{engine} {order}", society(engine, order=order, zealots=1, start_noise=0.1)
        for rule in RULES[: 1 if engine == "diffusion" else None]:
            for name, ties in TIES.items():
                yield f"{engine} {rule} {name}", society(engine, rule=rule, ties=ties)
        yield f"{engine} warm core", society(engine, temperature=0.4, core=3, bias=[0.1, 0])
        if engine != "diffusion":
            living = {"tolerance": 0.5, "similarity": 0.2, "self_coupling": False, "ties": SIGNED}
            yield f"{engine} panel", society(engine, rule="majority(3)", **living)
        if engine not in ("diffusion", "counts"):
            moving = {"tolerance": 0.4, "unfollow": 0.5, "memory_noise": 0.1, "plasticity": 0.1}
            yield f"{engine} moving", society(engine, ties="ring", **moving)
    yield "panel", (hp.classic.Voter(ties=SIGNED, rule="q_voter(2)", noise=0.1), "auto", "opinion")
    for rule in RULES:
        yield f"packed {rule} hub", society("packed", rule=rule, people=150, neurons=40, ties="star")
    for count in (5, 30, 120):
        for temperature in (0, 0.3):
            yield (
                f"packed {count} at {temperature}",
                society("packed", patterns=count, temperature=temperature),
            )
    yield "small words", society("small", neurons=150, temperature=0.4)
    yield "packed blocks", society("packed", people=2, neurons=40_000)
    for name, ties in TIES.items():
        yield f"voter {name}", (hp.classic.Voter(people=6, ties=ties), "auto", "opinion")
        yield f"noisy voter {name}", (hp.classic.Voter(people=6, ties=ties, noise=0.2), "auto", "opinion")
        yield f"sznajd {name}", (hp.classic.Sznajd(people=6, ties=ties, zealots=1), "auto", "opinion")
        yield f"axelrod {name}", (hp.classic.Axelrod(people=6, ties=ties, traits=3), "auto", "culture")
    for order in ("shuffled", "sequential", "synchronous", "random"):
        yield f"beliefs {order}", beliefs(20, order=order, ties=WEIGHTS, p=0.2, zealots=1)
    yield "beliefs wide", beliefs(70, people=20)
    yield "beliefs answers", beliefs(3, people=30, answers=np.tri(4, 3, -1))
    yield "one belief", beliefs(1, people=600, p=0.2)
    yield "one belief lattice", beliefs(1, ties="lattice(25)")


CASES = dict(cases())


def digest(model, engine, outcome, seed=1):
    result = hp.simulate(model, steps=5, samples=3, seed=seed, engine=engine, record_every=1, record=outcome)
    rounded = np.rint(result[f"{outcome}_history"].values * 1e6).astype("<i8")  # as on any processor
    return hashlib.sha256(rounded.tobytes()).hexdigest()[:12]


@pytest.mark.parametrize("name", CASES)
def test_a_seed_gives_the_pinned_numbers(name):
    assert (STREAM_VERSION, digest(*CASES[name])) == (PINNED["stream version"], PINNED[name])


def test_twin_another_seed_moves_the_digest():
    assert digest(*CASES["packed shuffled"], seed=2) != PINNED["packed shuffled"]
