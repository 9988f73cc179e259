"""What runs and their results ask of a network, whether its neurons are ±1 or real numbers."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from hopinion.errors import InputError
from hopinion.hopfield import bits
from hopinion.hopfield.dynamics.runs import Drive
from hopinion.hopfield.finding import Finding
from hopinion.hopfield.inputs import Arrangement


class Task(NamedTuple):
    """States to run in place. With the seed, each one's number keys its random streams."""

    states: np.ndarray
    seed: int
    numbers: range
    clamped: np.ndarray  # (states or 1, N or 0) bool
    steps: int
    frames: np.ndarray  # (states, frames or 0, any) rows; left alone after a state has stopped
    wait: int  # updates before the first frame
    stride: int  # updates between frames
    periods: np.ndarray  # zeros, to be filled as `Recall.period`
    made: np.ndarray  # and as `Recall.steps`


class Contents(ABC):
    """States are checked (count, N) arrays. *Rows* are states or patterns as they are kept."""

    shape: tuple[int, ...]
    names: tuple[Any, ...] | None
    rows: np.ndarray  # the patterns; there may be none

    @property
    def neurons(self) -> int:
        return math.prod(self.shape)

    @property
    @abstractmethod
    def usual_order(self) -> str:
        """The order of updates where the user gives none."""

    @property
    @abstractmethod
    def energy_name(self) -> str | None:
        """What `energies` gives, in words; None if there is no energy."""

    def require_energy(self, purpose: str) -> None:
        if not self.energy_name:
            raise InputError(f"{purpose} needs symmetric weights; asymmetric ones have no energy")

    @abstractmethod
    def as_states(self, values: Any, name: str) -> tuple[np.ndarray, Arrangement]:
        """A fresh array from what a user gave."""

    @abstractmethod
    def to_rows(self, states: np.ndarray) -> np.ndarray:
        """The states as they are kept."""

    @abstractmethod
    def to_states(self, rows: np.ndarray) -> np.ndarray:
        """A fresh array from rows along the last axis."""

    def opposite(self, states: np.ndarray) -> np.ndarray:
        """With every neuron flipped."""
        return -states

    @abstractmethod
    def with_more(self, patterns: Any) -> Self:
        """As if these patterns, as a user gave them, had been stored with the rest."""

    @abstractmethod
    def energies(self, states: np.ndarray) -> np.ndarray:
        """Of each state."""

    @abstractmethod
    def overlaps(self, rows: np.ndarray) -> np.ndarray:
        """(count, P), of (count, any) rows."""

    @abstractmethod
    def stable(self) -> np.ndarray:
        """Whether each pattern is a fixed point."""

    @abstractmethod
    def find(self, states: np.ndarray, settled: np.ndarray, match: float) -> Finding:
        """Name the last states of runs, of which some had stopped by themselves."""

    @abstractmethod
    def together(self, drive: Drive, count: int) -> int:
        """How many of so many states are best run in one task. It refuses a drive that it does not take."""

    @abstractmethod
    def relax(self, task: Task, drive: Drive, pulse: np.ndarray) -> None:
        """Run a task on this thread."""

    def energy_history(self, frames: np.ndarray) -> np.ndarray:
        """The energies of rows along the last axis."""
        flat = frames.reshape(-1, frames.shape[-1])
        energies = np.empty(len(flat))
        for block in bits.blocks(len(flat), self.neurons):
            energies[block] = self.energies(self.to_states(flat[block]))
        return energies.reshape(frames.shape[:-1])

    def overlap_history(self, frames: np.ndarray) -> np.ndarray:
        """The overlaps of rows along the last axis."""
        return self.overlaps(frames.reshape(-1, frames.shape[-1])).reshape(*frames.shape[:-1], len(self.rows))
