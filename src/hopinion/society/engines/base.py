"""What a sample asks of its engine."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from hopinion.errors import InputError
from hopinion.society.driver import Course, Rota
from hopinion.society.model import Society
from hopinion.society.setting import Setting
from hopinion.society.verdict import Book


class Engine(ABC):
    """The state of one sample at a time. The class itself says which societies it takes, and at what cost."""

    name: ClassVar[str]
    keeps_neurons: ClassVar[bool] = False
    lacks: ClassVar[tuple[str, ...]] = ()  # outcomes that it cannot give

    @classmethod
    def obstacle(cls, society: Society) -> str | None:
        """Why this engine cannot run the society, as the end of "it cannot run ...", if it cannot."""
        if math.isinf(society.neurons):
            return "infinitely many neurons"
        return "a rule of your own" if callable(society.rule) else None

    @classmethod
    def step_cost(cls, society: Society) -> float:
        """Roughly the nanoseconds that a step takes. It ranks the engines, and never looks at the machine."""
        return math.inf

    @classmethod
    @abstractmethod
    def working_bytes(cls, society: Society) -> int:
        """The memory of one sample."""

    @abstractmethod
    def __init__(self, society: Society, threads: int) -> None:
        """Allocate the state."""

    @abstractmethod
    def tune(self, society: Society, setting: Setting) -> None:
        """Take a new setting, which holds for the calls of `drive` that follow."""

    @abstractmethod
    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        """Do what `driver.drive` says."""

    def states(self) -> np.ndarray:
        """Every neuron, as ±1 of shape (k, N)."""
        raise self._no_neurons()

    def patterns(self) -> np.ndarray:
        """The patterns, as ±1 of shape (P, N) or (k, P, N)."""
        raise self._no_neurons()

    def _no_neurons(self) -> InputError:
        return InputError(f"the {self.name} engine keeps no single neurons; use engine='packed' to see them")
