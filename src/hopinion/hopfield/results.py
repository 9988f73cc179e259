"""What a run of a network returns. Whatever takes work is worked out when it is first asked for."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics import LIMIT, STOPS
from hopinion.hopfield.memory import Memory
from hopinion.hopfield.running import Ending, Options
from hopinion.runs import memory

FINDINGS = ("pattern", "complement", "mixture", "spurious", "nothing")
PATTERN, COMPLEMENT, MIXTURE, SPURIOUS, NOTHING = range(5)
_LARGEST_MIXTURE = 7
_MOST_SHOWN = 16


class _Finding(NamedTuple):
    kind: np.ndarray
    pattern: np.ndarray
    distance: np.ndarray


class Recall:
    """The end of a recall or an annealing. For a batch, each attribute starts with the batch's axes."""

    def __init__(self, net: Memory, ending: Ending, options: Options) -> None:
        self._net, self._ending, self._layout, self._options = net, ending, ending.layout, options

    @cached_property
    def state(self) -> np.ndarray:
        """The last state, as ±1 in the shape of the cue."""
        return self._layout.images(self._ending.states.copy())  # editing it must not change the rest

    @property
    def stop(self) -> Any:
        """Why it stopped: "fixed point", "2-cycle", or "limit" if the steps ran out first."""
        return self._layout.each(np.array(STOPS)[self._ending.stops])

    @property
    def steps(self) -> Any:
        """The steps made. The one that shows a fixed point to be fixed does not count."""
        return self._layout.each(self._ending.steps)

    @property
    def seed(self) -> int:
        """The seed that repeats this run."""
        return self._options.seed

    @cached_property
    def energy(self) -> Any:
        """The energy of the last state."""
        return self._layout.each(self._net.energies(self._ending.states))

    @property
    def overlap(self) -> np.ndarray:
        """The last state's overlap with each stored pattern."""
        return self._layout.each(self._products / self._net.neurons)

    @property
    def found(self) -> Any:
        """What the last state is: a stored "pattern", its "complement", or a "mixture" of 3, 5 or 7.

        It is the closest of these, if the overlap with that is at least `match`. Any other state is
        "spurious" if the network has settled there, and "nothing" if not or if it stores no patterns.
        """
        return self._layout.each(np.array(FINDINGS)[self._finding.kind])

    @property
    def pattern(self) -> Any:
        """The index of the stored pattern that is nearest, or whose complement is; −1 if none is stored."""
        return self._layout.each(self._finding.pattern)

    @property
    def distance(self) -> Any:
        """The Hamming distance to that pattern, or to its complement if nearer; −1 if none is stored."""
        return self._layout.each(self._finding.distance)

    @property
    def times(self) -> np.ndarray:
        """When each record was taken, in steps: from 0 until the last cue stopped."""
        updates = np.arange(self._frames.shape[1]) * float(self._options.stride(self._net.neurons))
        return np.minimum(updates / self._net.neurons, self._ending.steps.max(initial=0))

    @cached_property
    def state_history(self) -> np.ndarray:
        """The state at each of `times`. A cue that has stopped keeps its last."""
        memory.require(64 * self._frames.size, "state_history", "record less often")
        return self._layout.images(bits.unpack(self._frames, self._net.neurons))

    @cached_property
    def energy_history(self) -> np.ndarray:
        """The energy at each of `times`."""
        return self._layout.each(self._net.energies_of_rows(self._frames))

    @cached_property
    def overlap_history(self) -> np.ndarray:
        """The overlaps at each of `times`."""
        return self._layout.each(self._net.overlaps_of_rows(self._frames))

    @cached_property
    def _frames(self) -> np.ndarray:
        if not self._options.record_every:
            raise InputError("nothing was recorded: pass record_every, the number of steps between records")
        states, _, steps, frames, _ = self._ending
        stride = self._options.stride(self._net.neurons)
        ended = -(-steps * self._net.neurons // stride)  # the first record that shows the last state
        taken = np.minimum(np.arange(ended.max(initial=0) + 1), frames.shape[1] - 1)
        over = np.arange(len(taken)) >= ended[:, None]
        return np.where(over[..., None], bits.pack(states)[:, None], frames[:, taken])

    @cached_property
    def _products(self) -> np.ndarray:
        return bits.products(bits.pack(self._ending.states), self._net.rows, self._net.neurons)

    @cached_property
    def _finding(self) -> _Finding:
        products, neurons = self._products, self._net.neurons
        if not products.shape[1]:
            return _Finding(*(np.full(len(products), value) for value in (NOTHING, -1, -1)))
        nearest = np.argmax(2 * np.abs(products) + (products > 0), axis=1)  # a pattern before a complement
        signed = products[np.arange(len(products)), nearest]
        mixed = np.full(len(products), -neurons)
        inexact = np.flatnonzero(np.abs(signed) < neurons)
        for block in bits.blocks(len(inexact), neurons):
            mixed[inexact[block]] = self._best_mixture(inexact[block])
        kind = np.select(
            [
                np.maximum(np.abs(signed), mixed) / neurons < self._options.match,
                mixed > np.abs(signed),
                signed > 0,
            ],
            [np.where(self._ending.stops == LIMIT, NOTHING, SPURIOUS), MIXTURE, PATTERN],
            COMPLEMENT,
        )
        return _Finding(kind, nearest, (neurons - np.abs(signed)) // 2)

    def _best_mixture(self, cues: np.ndarray) -> np.ndarray:
        """N × the largest overlap with the majority of an odd number of the patterns that are nearest."""
        products, states, neurons = self._products[cues], self._ending.states[cues], self._net.neurons
        votes, best = np.zeros_like(states), np.full(len(cues), -neurons)
        ranked = np.argsort(-np.abs(products), axis=1, kind="stable")[:, :_LARGEST_MIXTURE]
        for count, chosen in enumerate(ranked.T, 1):
            signs = np.where(products[np.arange(len(cues)), chosen] < 0, -1, 1).astype(np.int8)
            votes += signs[:, None] * bits.unpack(self._net.rows[chosen], neurons)
            if count % 2 and count > 1:
                best = np.maximum(best, 2 * np.count_nonzero(votes * states > 0, axis=1) - neurons)
        return best

    def _account(self) -> str:
        """What was found, in words."""
        if self._layout.batch:
            return _census(self.found)
        return {
            "pattern": f"pattern {self.pattern} at distance {self.distance}",
            "complement": f"the complement of pattern {self.pattern} at distance {self.distance}",
            "mixture": "a mixture",
            "spurious": "a spurious state",
            "nothing": "no stored pattern",
        }[self.found]

    def __repr__(self) -> str:
        if self._layout.batch:
            return f"<Recall of {len(self._ending.states)} cues: {self._account()}>"
        steps = f"{self.steps} step{'s' * (self.steps != 1)}"
        return f"<Recall: {self._account()}, energy {self.energy:.6g}, {self.stop} after {steps}>"

    def _repr_html_(self) -> str:
        batch = self._layout.batch
        facts = {"found": self._account(), "stop": _census(self.stop) if batch else self.stop}
        facts |= {name: _brief(getattr(self, name)) for name in ("steps", "energy", "overlap", "state")}
        title = f"Recall of {len(self._ending.states):,} cues" if batch else "Recall"
        return html_table(title, [*facts.items(), ("seed", self.seed)])


def _census(names: np.ndarray) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names.ravel().tolist()).most_common())


def _brief(values: Any) -> Any:
    """A few numbers in full, and of many their shape and range."""
    if np.size(values) > _MOST_SHOWN:
        shape = " × ".join(f"{side:,}" for side in values.shape)
        return f"{shape} values, from {values.min():.4g} to {values.max():.4g}"
    return np.array2string(values, precision=3) if np.ndim(values) else values


class Samples:
    """States drawn at one temperature. For a batch of starts, each attribute starts with the batch's axes."""

    def __init__(self, net: Memory, ending: Ending, seed: int) -> None:
        self._net, self._frames, self._layout = net, ending.frames, ending.layout
        self.seed = seed

    @cached_property
    def states(self) -> np.ndarray:
        """Each state drawn, as ±1."""
        memory.require(64 * self._frames.size, "states", "draw fewer samples")
        return self._layout.images(bits.unpack(self._frames, self._net.neurons))

    @cached_property
    def activity(self) -> np.ndarray:
        """The mean ⟨S[i]⟩ of each neuron over the states drawn."""
        chains, count, _ = self._frames.shape
        total = np.zeros((chains, self._net.neurons))
        for block in bits.blocks(count, total.size):
            total += bits.unpack(self._frames[:, block], self._net.neurons).sum(1)
        return self._layout.images(total / count)

    @cached_property
    def energy(self) -> np.ndarray:
        """The energy of each state drawn."""
        return self._layout.each(self._net.energies_of_rows(self._frames))

    @cached_property
    def overlap(self) -> np.ndarray:
        """The overlap of each state drawn with each stored pattern."""
        return self._layout.each(self._net.overlaps_of_rows(self._frames))

    def __repr__(self) -> str:
        chains, count, _ = self._frames.shape
        return f"<Samples: {chains * count:,} states of {self._net.neurons:,} neurons>"

    def _repr_html_(self) -> str:
        facts = {name: _brief(getattr(self, name)) for name in ("activity", "energy", "overlap")}
        return html_table(repr(self).strip("<>"), [*facts.items(), ("seed", self.seed)])
