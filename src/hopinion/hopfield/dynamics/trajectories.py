"""How states are to move, and the arrays that a network fills as they do."""

from typing import Any, NamedTuple, Self

import numpy as np

NEVER = 2**62
NONE_CLAMPED = np.zeros((1, 0), bool)


class Dynamics(NamedTuple):
    """In which order, at which temperatures and for how long neurons are updated."""

    order: Any  # a name, or the neurons in their turns
    temperatures: tuple[float] | np.ndarray  # by step; the last stands for all later ones, and is no repeat
    most_steps: int
    keeps_ties: bool = False  # whether at T = 0 a neuron in a zero field keeps its value

    @property
    def listed(self) -> bool:
        """Whether every step has the same turns, one after another."""
        return self.order not in ("random", "replacement", "synchronous")

    def turns(self, neurons: int) -> int:
        """The updates in a step."""
        return neurons if isinstance(self.order, str) else len(self.order)


class Trajectories(NamedTuple):
    """The runs of some states. A *frame* is a recorded state, kept as a network keeps its patterns."""

    states: np.ndarray  # (count, N); they are run in place
    clamped: np.ndarray  # (count or 1, N or 0) bool
    periods: np.ndarray  # as `Recall.period`
    steps: np.ndarray  # as `Recall.steps`
    frames: np.ndarray  # (count, frames or 0, any); left alone after a state has stopped
    numbers: range  # with the seed, each state's number keys its random streams
    has_unknown: bool  # whether any neuron started unknown
    dynamics: Dynamics
    together: int  # the states that run side by side, and count as one in a report of progress
    seed: int
    turns: int  # updates in a step
    wait: int  # updates before the first frame; if there are none, it is taken already
    stride: int  # updates between frames

    def part(self, part: slice) -> Self:
        """Some of the runs, as views of the same arrays."""
        if part.stop - part.start >= len(self.states):
            return self
        own = {
            name: getattr(self, name)[part] for name in ("states", "periods", "steps", "frames", "numbers")
        }
        return self._replace(**own, clamped=self.clamped[part] if len(self.clamped) > 1 else self.clamped)
