"""A society's parameters for one sample, as the arrays that engines read."""

import math
from typing import NamedTuple

import numpy as np

from hopinion.kernels.compile import expand, inline
from hopinion.kernels.neighbours import Neighbours
from hopinion.society import people
from hopinion.society.model import ORDERS, RULES, Society
from hopinion.ties.zealots import zealots_vary

SEQUENTIAL, SYNCHRONOUS, RANDOM, SHUFFLED = range(len(ORDERS))
VOTER, SZNAJD, AXELROD = range(len(RULES))


class Setting(NamedTuple):
    """All that holds between two changes."""

    neurons: float  # the sum that means an overlap of 1: N, or 1 in the mean-field limit
    order: int
    rule: int  # −1 for a user's function
    agreement: float
    start_noise: float
    p: np.ndarray  # (k,); 0 for zealots, and for those who hear nobody
    temperature: np.ndarray  # (k,)
    bias: np.ndarray  # (k, P), or (1, P) if shared; read it with `bias_of`
    zealot: np.ndarray  # (k,) int64, the signed opinion on which a person is held, or 0
    start: np.ndarray  # (k,) int64, a signed opinion, or 0 for random bits or given states
    core: np.ndarray  # (k,) bool
    ties: Neighbours


def setting_of(society: Society, seed: int, sample: int) -> Setting:
    """Draw what differs between samples (a fresh graph, the places of zealots), and lay out the rest."""
    ties = people.ties_of(society, seed, sample)
    core, zealot = people.core(society, ties), people.zealots(society, ties, seed, sample)
    kept = ties.among(core) if society.core_size else ties
    return Setting(
        neurons=float(society.neurons) if math.isfinite(society.neurons) else 1.0,
        order=ORDERS.index(society.order),
        rule=-1 if callable(society.rule) else RULES.index(society.rule),
        agreement=society.agreement,
        start_noise=society.start_noise,
        p=np.where((kept.degrees > 0) & (zealot == 0), people.each(society, ties, "p"), 0.0),
        temperature=people.each(society, ties, "temperature", 0.0).astype(float),
        bias=people.biases(society, ties),
        zealot=zealot,
        start=people.starts(society, ties),
        core=core,
        ties=kept.neighbours,
    )


def varies(society: Society) -> bool:
    """Whether each sample has its own setting."""
    return society.ties.fresh or zealots_vary(society)


@expand
def bias_of(bias: np.ndarray, person: int) -> np.ndarray:
    """This person's field along each pattern."""
    return bias[min(person, len(bias) - 1)]


@inline
def class_sign(bits: int, pattern: int) -> int:
    """A pattern's value in a class: the neurons where pattern μ is +1 if bit μ of `bits` is set."""
    return 2 * ((bits >> pattern) & 1) - 1


@inline
def class_field(bits: int, sums: np.ndarray, bias: np.ndarray, neurons: float) -> float:
    """The field on a class. The sums are whole numbers, so rounding never decides a zero."""
    remembered = pushed = 0.0
    for pattern in range(len(sums)):
        remembered += class_sign(bits, pattern) * sums[pattern]
        pushed += class_sign(bits, pattern) * bias[pattern]
    return remembered / neurons + pushed
