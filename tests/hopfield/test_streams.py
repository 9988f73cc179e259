"""The same seed gives the same results. If these change on purpose, the stream version must rise."""

import hashlib
import itertools

import numpy as np
import pytest
from plain_network import spins

import hopinion as hp

OUTCOMES = (
    "retrieved",
    "stable",
    "overlap",
    "one_step_error",
    "persistence",
    "settled_step",
    "overlap_history",
)
ORDERS = ("random", "fixed", "synchronous")


def digest(arrays):
    """Of rounded values, so that it holds on other processors."""
    rounded = [np.nan_to_num(np.asarray(array, float), nan=-9).round(6) + 0.0 for array in arrays]
    return hashlib.sha256(b"".join(array.tobytes() for array in rounded)).hexdigest()[:12]


# The first three are also those of version 0.1.0.
@pytest.mark.parametrize(
    ("options", "orders", "expected"),
    [
        ({"learning": "hebb"}, ORDERS, "24fb328793b3"),
        ({"learning": "storkey"}, ORDERS, "1673f8ba2b76"),
        ({"learning": "pseudo-inverse"}, ORDERS, "e38d1026da94"),
        ({"learning": "hebb"}, ["replacement"], "deb0c40e7f5a"),
        ({"learning": "covariance", "activity": 0.2}, ORDERS, "2dd8ea93379f"),
        ({"learning": "sequence"}, ["synchronous"], "f3a738d4336b"),
        ({"learning": "mpf"}, ["random"], "1b4fa5b2fbda"),
        ({"degree": 3}, ORDERS, "393d90c6f69b"),
        ({"beta": 0.05}, ORDERS, "2a3c05b1b97e"),
    ],
)
def test_retrieval(options, orders, expected):
    arrays = []
    for order, temperature in itertools.product(orders, [0, 0.4]):
        model = hp.hopfield.Retrieval(
            neurons=70, patterns=12, noise=0.2, order=order, temperature=temperature, **options
        )
        result = hp.simulate(model, steps=11, samples=40, seed=1, record_every=4)
        arrays += [result[name] for name in OUTCOMES]
    assert digest(arrays) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"learning": "hebb"}, "0fa9295cfa45"),
        ({"learning": "storkey"}, "ab12ba3bc1b7"),
        ({"learning": "pseudo-inverse"}, "428b24e9251e"),
        ({"learning": "covariance"}, "92dfc35886e0"),
        ({"learning": "sequence"}, "893ba3720319"),
        ({"learning": "mpf"}, "81299c36d3a4"),
        ({"degree": 3}, "674a14d0a9c1"),
        ({"beta": 0.05}, "145249056cc5"),
    ],
)
def test_recall(options, expected):
    net, arrays = (
        (hp.Hopfield.store if "learning" in options else hp.DenseMemory)(spins(1, 12, 70), **options),
        [],
    )
    for order, temperature in itertools.product(ORDERS, [0, 0.4]):
        result = net.recall(
            spins(2, 20, 70), order=order, temperature=temperature, steps=11, seed=1, record_every=2
        )
        arrays += [result.state_history, result.steps, result.stop == "limit"]
    if "learning" in options and net.energy_name:
        arrays += [
            net.anneal(spins(2, 5, 70), steps=30, seed=1, keep_cue=keep).state for keep in (False, True)
        ]
        arrays.append(net.sample(temperature=0.5, samples=9, seed=1).states)
    assert digest(arrays) == expected
