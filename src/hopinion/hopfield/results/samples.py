"""States drawn from the Boltzmann distribution, as `Hopfield.sample` gives them."""

from functools import cached_property
from typing import Any

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError
from hopinion.hopfield import bits, running
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.cues import given_or_random
from hopinion.hopfield.dynamics.options import MOST_STEPS, RunOptions
from hopinion.hopfield.results.frames import Frames
from hopinion.hopfield.results.recall import brief
from hopinion.parameters import Count, Parameters


class _Draws(Parameters):
    samples: Count
    every: Count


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


def draw_samples(
    net: BinaryNetwork, start: Any, clamp: Any, samples: int, every: int, **others: Any
) -> Samples:
    """Run a chain from each start, and record it. The other options are those of `RunOptions`."""
    draws = _Draws(samples=samples, every=every)
    if (steps := draws.samples * draws.every) > MOST_STEPS:
        raise InputError(f"samples × every must be at most {MOST_STEPS:,} steps, not {steps:,}")
    options = RunOptions(steps=steps - draws.every, record_every=draws.every, **others)
    options.require_heat("sampling")
    net.require_energy("sampling")
    if net.pairwise.has_diagonal():
        raise InputError("with self-coupling the firing rule does not sample exp(−E/T); zero the diagonal")
    cues = given_or_random(net, start, options.seed, clamp=clamp)
    return Samples(Frames(net, running.run(net, cues, options).frames, cues.arrangement), options.seed)
