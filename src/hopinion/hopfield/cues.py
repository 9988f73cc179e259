"""Damaged copies of patterns."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hopinion.errors import InputError
from hopinion.hopfield.running import given_or_new
from hopinion.kernels.streams import START, generator
from hopinion.parameters import Parameters, Probability, Whole
from hopinion.runs.model import Seed
from hopinion.spins import as_spins


class _Damage(Parameters):
    share: Probability | None
    flips: Annotated[Whole, Field(ge=0)] | None
    seed: Seed


def damage(
    pattern: Any, share: float | None = None, *, flips: int | None = None, seed: int | None = None
) -> np.ndarray:
    """A copy of one pattern, as ±1, in which neurons chosen at random are flipped.

    The whole array counts as one pattern. For a batch, use a network's `damage`.

    Args:
        pattern: ±1, 0/1 or booleans, of any shape.
        share: The share of the neurons to flip. It is rounded to a whole number of them.
        flips: Their number, in place of `share`.
        seed: Makes the choice repeatable.
    """
    spins = as_spins(pattern, "pattern")
    return damage_each(spins.reshape(1, -1), share, flips, seed).reshape(spins.shape)


def damage_each(states: np.ndarray, share: float | None, flips: int | None, seed: int | None) -> np.ndarray:
    """Flip as many neurons in each of (count, N) states, in place."""
    asked, neurons = _Damage(share=share, flips=flips, seed=given_or_new(seed)), states.shape[1]
    if (share is None) == (flips is None):
        raise InputError("give either the share of the neurons to flip, or their number as flips")
    count = round((asked.share or 0) * neurons) if asked.flips is None else asked.flips
    if count > neurons:
        raise InputError(f"flips must be at most the {neurons} neurons of the pattern, not {count}")
    chooser = generator(asked.seed, 0, START)
    for state in states:
        state[chooser.choice(neurons, count, replace=False)] *= -1
    return states
