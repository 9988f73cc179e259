"""The outcomes of a society, and the arrays into which the verdict writes them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hopinion.runs.model import Variable
from hopinion.society.model import Society

# The outcomes that are one number, in the order in which `verdict.write` gives them.
NUMBERS = {
    "consensus": Variable("everyone holds the same opinion, or its complement", bool, summary="rate"),
    "unanimous": Variable("everyone holds the same opinion, with the same sign", bool, summary="rate"),
    "conviction": Variable("mean over people of the largest |overlap|", summary="mean"),
    "undecided": Variable("share of people with no opinion", summary="mean"),
    "consensus_step": Variable("step from which the final consensus held", summary="time"),
    "frozen_step": Variable("first step at which nothing could change", summary="time"),
    "victory": Variable("the core's majority is everybody's majority", bool, summary="rate"),
    "core_undecided": Variable("number of undecided core members", np.int32, summary="mean"),
    "discord": Variable("share of ties whose ends differ in opinion", summary="mean"),
    "largest_cluster": Variable("share of people in the largest like-minded cluster", summary="mean"),
}
DISCORD, LARGEST_CLUSTER = (list(NUMBERS).index(name) for name in ("discord", "largest_cluster"))


def outcomes_of(society: Society, lacking: tuple[str, ...]) -> dict[str, Variable]:
    """The outcomes of one sample at one step."""
    person, pattern = {"person": society.people}, {"pattern": society.pattern_count}
    absent = lacking if society.core_size else (*lacking, "victory", "core_undecided")
    return {name: variable for name, variable in NUMBERS.items() if name not in absent} | {
        "share": Variable("share of people who hold each opinion", sizes=pattern, summary="mean"),
        "overlap": Variable("overlap of each person with each pattern", sizes=person | pattern),
        "opinion": Variable("signed number of the pattern held, or 0 if undecided", np.int32, person),
    }


class Ledger(NamedTuple):
    """A slot for each verdict to be written. An outcome that is not wanted has no slots."""

    overlap: np.ndarray  # (slots, k, P)
    opinion: np.ndarray  # (slots, k) int32
    share: np.ndarray  # (slots, P)
    numbers: np.ndarray  # (slots, the number of wanted NUMBERS)
    columns: np.ndarray  # for each of NUMBERS, its column in `numbers`, or −1


def open_ledger(society: Society, out: Mapping[str, np.ndarray]) -> Ledger:
    """A ledger over these C-ordered arrays, whose leading dimensions count as one. See `close_ledger`."""
    k, count = society.people, society.pattern_count
    wanted = [name for name in NUMBERS if name in out]
    return Ledger(
        overlap=out.get("overlap", np.empty(0)).reshape(-1, k, count),
        opinion=out.get("opinion", np.empty(0, np.int32)).reshape(-1, k),
        share=out.get("share", np.empty(0)).reshape(-1, count),
        numbers=np.zeros((out[wanted[0]].size if wanted else 0, len(wanted))),
        columns=np.array([wanted.index(name) if name in out else -1 for name in NUMBERS]),
    )


def close_ledger(ledger: Ledger, out: Mapping[str, np.ndarray]) -> None:
    """Copy the single numbers to their own arrays."""
    for name, column in zip(NUMBERS, ledger.columns, strict=True):
        if column >= 0:
            out[name][...] = ledger.numbers[:, column].reshape(out[name].shape)
