"""States drawn from the Boltzmann distribution, as `Hopfield.sample` gives them."""

from functools import cached_property

import numpy as np

from hopinion.display import html_table
from hopinion.hopfield import bits
from hopinion.hopfield.results.frames import Frames
from hopinion.hopfield.results.recall import brief


class Samples:
    """States drawn at one temperature. For a batch of starts, each attribute starts with the batch's axes."""

    def __init__(self, frames: Frames, seed: int) -> None:
        self._frames = frames
        self.seed = seed
        """The seed that repeats these draws."""

    @cached_property
    def states(self) -> np.ndarray:
        """Each state drawn, as ±1."""
        return self._frames.states()

    @cached_property
    def activity(self) -> np.ndarray:
        """The mean ⟨S[i]⟩ of each neuron over the states drawn."""
        net, rows, arrangement = self._frames
        total = np.zeros((len(rows), net.neurons))
        for block in bits.blocks(rows.shape[1], total.size):
            total += net.to_states(rows[:, block]).sum(1)
        return arrangement.images(total / rows.shape[1])

    @cached_property
    def energy(self) -> np.ndarray:
        """The energy of each state drawn."""
        return self._frames.energies()

    @cached_property
    def overlap(self) -> np.ndarray:
        """The overlap of each state drawn with each stored pattern."""
        return self._frames.overlaps()

    def __repr__(self) -> str:
        chains, count, _ = self._frames.rows.shape
        return f"<Samples: {chains * count:,} states of {self._frames.net.neurons:,} neurons>"

    def _repr_html_(self) -> str:
        facts = {name: brief(getattr(self, name)) for name in ("activity", "energy", "overlap")}
        return html_table(repr(self).strip("<>"), [*facts.items(), ("seed", self.seed)])
