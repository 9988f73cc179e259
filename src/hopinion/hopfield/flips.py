"""Damaged copies of patterns."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hopinion.compiling.calls import kernel
from hopinion.compiling.machine import local_words
from hopinion.compiling.views import Words2
from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.options import given_or_new
from hopinion.hopfield.inputs import STATE_BYTES, as_array, for_users
from hopinion.kernels.streams import START, STREAM, draw_below, generator, seed_stream
from hopinion.parameters import Parameters, Probability, Whole
from hopinion.runs import memory
from hopinion.runs.model import Seed
from hopinion.spins import as_spins, unpack_spins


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

    >>> print(hp.hopfield.damage(np.ones(10), flips=3, seed=1).sum())
    4
    """
    spins = as_spins(as_array(pattern, "pattern", STATE_BYTES), "pattern")
    chosen = to_flip(1, spins.size, share, flips, seed).reshape(spins.shape)
    return for_users(np.where(chosen, -spins, spins))


def to_flip(
    states: int, neurons: int, share: float | None, flips: int | None, seed: int | None
) -> np.ndarray:
    """A mask with as many neurons chosen in each state."""
    asked = _Damage(share=share, flips=flips, seed=given_or_new(seed))
    if (share is None) == (flips is None):
        raise InputError("give either the share of the neurons to flip, or their number as flips")
    count = round((asked.share or 0) * neurons) if asked.flips is None else asked.flips
    if count > neurons:
        raise InputError(f"flips must be at most the {neurons} neurons of the pattern, not {count}")
    memory.require((3 * states + 16) * neurons, "choosing the neurons to flip")
    if states == 1:  # this needs nothing to be compiled
        mask = np.zeros((1, neurons), bool)
        mask[0, generator(asked.seed, 0, START).choice(neurons, count, replace=False)] = True
        return mask
    rows = np.zeros((states, bits.words_for(neurons)), np.uint64)
    flip_at_random(rows, neurons, count, asked.seed, 0)
    return unpack_spins(rows, neurons) > 0


@kernel
def flip_at_random(rows: Words2, neurons: int, flips: int, seed: int, first_sample: int) -> None:
    """Flip exactly so many bits of each sample's row. Any set of them is as likely as any other.

    This is selection sampling: each neuron is chosen with the chance (flips left) / (neurons left).
    """
    stream = local_words(STREAM)
    for row in range(len(rows)):
        seed_stream(stream, seed, first_sample + row, START, 0)
        left = flips
        for neuron in range(neurons):
            chosen = draw_below(stream, neurons - neuron) < left
            rows[row, neuron >> 6] ^= np.uint64(chosen << (neuron & 63))
            left -= chosen
