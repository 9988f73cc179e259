"""What is measured of a classic model."""

from functools import cached_property

import numpy as np

from hopinion.classic.regions import find_regions, unlike_ties
from hopinion.classic.rules import AXELROD, UP, Rule
from hopinion.kernels.neighbours import Neighbours
from hopinion.runs.model import Variable

TIMES = {
    "consensus_step": Variable("the time from which consensus held to the end", summary="time"),
    "frozen_step": Variable("the time from which no update could change anyone", summary="time"),
}


def variables(rule: Rule, people: int) -> dict[str, Variable]:
    """The outcomes that a state has. Each is an attribute of `States`."""
    each = {"person": people}
    discord = Variable("the share of ties whose ends differ", summary="mean")
    if rule.kind == AXELROD:
        return {
            "regions": Variable("the number of connected sets of identical people", np.int64, summary="mean"),
            "largest_cluster": Variable("the share of people in the largest region", summary="mean"),
            "consensus": Variable("whether everyone has the same culture", bool, summary="rate"),
            "discord": discord,
            "region": Variable("each person's region, counted from 1 in turn order", np.int32, each),
            "culture": Variable(
                "each person's traits, counted from 0",
                np.min_scalar_type(-rule.traits),
                each | {"feature": rule.features},
            ),
        }
    return {
        "consensus": Variable("whether everyone has the same opinion", bool, summary="rate"),
        "all_up": Variable("whether everyone is up", bool, summary="rate"),
        "magnetization": Variable("the mean opinion, from -1 to 1", summary="mean"),
        "square_magnetization": Variable("the square of the mean opinion", summary="mean"),
        "discord": discord,
        "largest_cluster": Variable(
            "the share of people in the largest connected set of one opinion", summary="mean"
        ),
        "opinion": Variable("each person's opinion, 1 or -1", np.int8, each),
    }


class States:
    """Rows of states on one network. Each outcome has a row for each, and is computed when asked for."""

    def __init__(self, rule: Rule, ties: Neighbours, rows: np.ndarray) -> None:
        self._rule, self._ties, self._people = rule, ties, len(ties.first)
        self.count, self.names = len(rows), tuple(variables(rule, self._people))
        if rule.kind == AXELROD:
            self._cultures = rows.view(np.uint64).reshape(len(rows), self._people, rule.words)
        else:
            self._cultures = (rows[:, : self._people] & UP)[:, :, None]

    @cached_property
    def _firsts(self) -> np.ndarray:
        return find_regions(self._cultures, self._ties)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """The size of each region, at the place of its first person."""
        apart = self._firsts + self._people * np.arange(self.count)[:, None]
        return np.bincount(apart.ravel(), minlength=apart.size).reshape(apart.shape)

    @cached_property
    def opinion(self) -> np.ndarray:
        return 2 * self._cultures[:, :, 0].view(np.int8) - 1

    @cached_property
    def magnetization(self) -> np.ndarray:
        return (2 * self._cultures.sum(axis=(1, 2), dtype=np.int64) - self._people) / self._people

    @cached_property
    def square_magnetization(self) -> np.ndarray:
        return self.magnetization**2

    @cached_property
    def all_up(self) -> np.ndarray:
        return self.magnetization == 1

    @cached_property
    def consensus(self) -> np.ndarray:
        return (self._cultures == self._cultures[:, :1]).all(axis=(1, 2))

    @cached_property
    def discord(self) -> np.ndarray:
        listed = len(self._ties.sources)
        if not listed:
            return np.full(self.count, np.nan)
        if not self._ties.clique:
            return unlike_ties(self._cultures, self._ties) / listed
        if self._is_one_room:
            return (1 - self.square_magnetization) * listed / (2 * (listed - 1))
        return 1 - (self._sizes * (self._sizes - 1)).sum(axis=1) / (listed * (listed - 1))

    @cached_property
    def largest_cluster(self) -> np.ndarray:
        if self._is_one_room:
            return (1 + abs(self.magnetization)) / 2
        return self._sizes.max(axis=1) / self._people

    @cached_property
    def _is_one_room(self) -> bool:
        """Whether two sides all hear each other, so that their sizes say everything."""
        return self._rule.kind != AXELROD and self._ties.clique and len(self._ties.sources) == self._people

    @cached_property
    def regions(self) -> np.ndarray:
        return (self._firsts == np.arange(self._people)).sum(axis=1)

    @cached_property
    def region(self) -> np.ndarray:
        firsts = self._firsts
        return np.take_along_axis((firsts == np.arange(self._people)).cumsum(axis=1), firsts, axis=1)

    @cached_property
    def culture(self) -> np.ndarray:
        word, place = np.divmod(np.arange(self._rule.features, dtype=np.uint64), 64 // self._rule.bits)
        return (self._cultures[:, :, word] >> place * self._rule.bits) & (1 << self._rule.bits) - 1
