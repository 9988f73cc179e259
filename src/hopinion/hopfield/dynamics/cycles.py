"""Notice when a deterministic run comes back to a state."""

from typing import Any, NamedTuple, Self

import numpy as np

from hopinion.hopfield import bits
from hopinion.hopfield.bits import pack_state
from hopinion.kernels.compile import helper

_MOST_WORDS = 2**22
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Trail(NamedTuple):
    """A hash table of the states of one run. It needs no clearing: a slot counts if its state points back."""

    states: np.ndarray  # (room, words) uint64
    homes: np.ndarray  # (room,) each state's slot
    slots: np.ndarray  # (a power of two,) the state in each

    @classmethod
    def of(cls, neurons: int, steps: int) -> Self:
        """Room for a run of so many steps. One that would need over 32 MB starts afresh when it is full."""
        words = bits.words_for(neurons)
        room = min(steps + 1, max(8, _MOST_WORDS // words))
        slots = np.zeros(2 << room.bit_length(), np.uint32)
        return cls(np.empty((room, words), np.uint64), np.empty(room, np.uint32), slots)


@helper
def revisit(trail: Trail, state: np.ndarray, steps: int) -> Any:
    """Enter the state after so many steps. Returns the steps since it was last seen, or 0."""
    place, mask, key = steps % len(trail.states), len(trail.slots) - 1, np.uint64(0)
    row = trail.states[place]
    pack_state(state, row)
    for word in row:
        key = (key ^ (key >> np.uint64(32)) ^ word) * _MIXER
    slot = np.int64((key ^ (key >> np.uint64(32))) * _MIXER >> np.uint64(32)) & mask
    while trail.slots[slot] < place and trail.homes[trail.slots[slot]] == slot:
        other, word = trail.states[trail.slots[slot]], 0
        while word < len(row) and row[word] == other[word]:
            word += 1
        if word == len(row):
            return place - np.int64(trail.slots[slot])
        slot = (slot + 1) & mask
    trail.slots[slot], trail.homes[place] = place, slot
    return 0
