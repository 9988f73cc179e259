"""Every state of a small network, and where it ends."""

from functools import cached_property
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.dynamics.options import RunOptions, Tie
from hopinion.hopfield.finding import FINDINGS
from hopinion.hopfield.inputs import for_users
from hopinion.hopfield.names import positions
from hopinion.runs import memory
from hopinion.spins import pack_spins, unpack_spins

MOST_ENUMERATED = 25
_BLOCK = 2**13  # states


class Landscape:
    """Every state of a small network at T = 0. State k has neuron i at +1 if bit i of k is set.

    >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
    >>> landscape = net.landscape()
    >>> print(landscape.basin[landscape.stable])
    [4 4 4 4]
    """

    def __init__(self, net: BinaryNetwork, order: Any, tie: Tie) -> None:
        options = RunOptions(order=positions(order, net.names), tie=tie, steps=1, seed=0)
        options.require_neurons(net.neurons)
        self._net, self._order, self._tie = net, options.order, options.tie
        if self._order in ("random", "replacement"):
            raise InputError(f"order must be 'fixed', 'synchronous' or a list of neurons, not {order!r}")
        if net.neurons > MOST_ENUMERATED:
            limit = f"at most {MOST_ENUMERATED} neurons, not {net.neurons:,}"
            raise InputError(f"all states can be listed for {limit}")
        memory.require(40 * 2**net.neurons, f"the landscape of {net.neurons} neurons")

    def state(self, numbers: Any) -> np.ndarray:
        """The states that have these numbers, as ±1."""
        numbers = np.asarray(numbers)
        count = 2**self._net.neurons
        if numbers.size and not (numbers.dtype.kind in "iu" and 0 <= numbers.min() <= numbers.max() < count):
            raise InputError(f"the states are numbered from 0 to {count - 1}")
        rows = numbers.astype(np.uint64).reshape(-1, 1)
        return for_users(self._net.to_states(rows)).reshape(*numbers.shape, *self._net.shape)

    def found(self, numbers: Any) -> np.ndarray:
        """What the states with these numbers are exactly, in the words of `Recall.found`."""
        states = self.state(numbers).reshape(-1, self._net.neurons).astype(np.int8)
        return FINDINGS[self._net.find(states, np.ones(len(states), bool), 1).kind]

    @cached_property
    def states(self) -> np.ndarray:
        """All 2^N states, as ±1."""
        return self.state(np.arange(2**self._net.neurons, dtype=np.int32))

    def _of_each(self, function: Any, dtype: Any) -> np.ndarray:
        bits.reuse_temporaries()
        values = np.empty(2**self._net.neurons, dtype)
        for first in range(0, len(values), _BLOCK):
            numbers = np.arange(first, min(first + _BLOCK, len(values)), dtype=np.uint64)
            values[first : first + _BLOCK] = function(unpack_spins(numbers[:, None], self._net.neurons))
        return values

    @cached_property
    def energy(self) -> np.ndarray:
        """Each state's energy."""
        return self._of_each(self._net.energies, float)

    @property
    def energy_name(self) -> str | None:
        """As the network's."""
        return self._net.energy_name

    @cached_property
    def _wanted(self) -> np.ndarray:
        """The number of the state that a synchronous step leads to."""
        return self._of_each(lambda states: pack_spins(self._firing(states))[:, 0], np.int32)

    def _firing(self, states: np.ndarray) -> np.ndarray:
        if self._tie == "keep":
            fields = self._net.fields(states)
            return np.where(fields == 0, states, fields) > 0
        return self._net.weights.firing(states, self._net.cutoffs)

    @cached_property
    def following(self) -> np.ndarray:
        """The number of the state that one step leads to."""
        if self._order == "synchronous":
            return self._wanted
        following = np.arange(len(self._wanted), dtype=np.int32)
        for first in range(0, len(following), _BLOCK):
            numbers = following[first : first + _BLOCK]
            for neuron in range(self._net.neurons) if self._order == "fixed" else self._order:
                numbers ^= (numbers ^ self._wanted.take(numbers)) & (1 << neuron)
        return following

    @cached_property
    def stable(self) -> np.ndarray:
        """Whether each state is a fixed point."""
        return self._wanted == np.arange(len(self._wanted), dtype=np.int32)

    @cached_property
    def attractor(self) -> np.ndarray:
        """The number of the state in which each ends; for a cycle, its lowest number."""
        # This is pointer doubling, first along the paths and then around the cycles.
        ends, count = self.following, len(self.following)
        reached = _image(ends)
        while len(reached) < count:  # each round doubles the steps, until only states on cycles are reached
            ends, count = ends[ends], len(reached)
            reached = _image(ends)
        lowest, onward = reached, np.searchsorted(reached, self.following[reached])
        while (lowest > lowest[onward]).any():
            lowest, onward = np.minimum(lowest, lowest[onward]), onward[onward]
        names = np.empty_like(ends)
        names[reached] = lowest
        return names[ends]

    @cached_property
    def basin(self) -> np.ndarray:
        """How many states have each as their attractor."""
        return np.bincount(self.attractor, minlength=len(self.attractor))

    def basin_of(self, attractor: int) -> np.ndarray:
        """The numbers of the states that end in this one."""
        return np.flatnonzero(self.attractor == attractor)

    def __repr__(self) -> str:
        return f"<Landscape: {2**self._net.neurons:,} states of {self._net.neurons} neurons>"


def _image(following: np.ndarray) -> np.ndarray:
    """The states that some state leads to, in ascending order."""
    reached = np.zeros(len(following), bool)
    reached[following] = True
    return np.flatnonzero(reached)
