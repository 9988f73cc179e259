"""One sample in the making, on any engine."""

from typing import Any

import numpy as np

from hopinion.runs import memory
from hopinion.society import people
from hopinion.society.driver import BEGIN, CHANGE, CONTINUE, Course, new_rota
from hopinion.society.engines.base import Engine
from hopinion.society.model import Society
from hopinion.society.outcomes import close_ledger, open_ledger, outcomes_of
from hopinion.society.setting import Setting
from hopinion.society.verdict import STEP, new_book, write_now


class Sample:
    """A sample as it stands. The functions given to `observe` receive one, and a `Run` is one."""

    def __init__(self, society: Society, engine: type[Engine], seed: int, threads: int) -> None:
        self._society, self._seed, self._number = society, seed, 0
        self._engine = engine(society, threads)
        self._book = new_book(society.people, society.pattern_count)
        self._rota = new_rota(society.people, society.pattern_count)
        nowhere = open_ledger(society, {})
        self._course = Course(BEGIN, seed, 0, 0, 1, 0, 2**62, 0, 0, nowhere, nowhere)

    @property
    def society(self) -> Society:
        """The parameters in force."""
        return self._society

    @property
    def seed(self) -> int:
        """The seed."""
        return self._seed

    @property
    def engine(self) -> str:
        """The name of the engine."""
        return self._engine.name

    @property
    def step(self) -> int:
        """The number of steps made."""
        return int(self._book.marks[STEP])

    @property
    def overlap(self) -> np.ndarray:
        """Each person's overlap with each pattern, of shape (k, P)."""
        return self._outcomes("overlap")["overlap"]

    @property
    def opinion(self) -> np.ndarray:
        """Each person's signed opinion, or 0 if undecided."""
        return self._outcomes("opinion")["opinion"]

    @property
    def outcomes(self) -> dict[str, Any]:
        """All that `simulate` would report if the run ended here."""
        values = self._outcomes(*outcomes_of(self._society, self._engine.lacks))
        return {name: value if value.ndim else value.item() for name, value in values.items()}

    @property
    def state(self) -> np.ndarray:
        """A copy of every neuron, as ±1 of shape (k, N)."""
        self._require_room(self._society.people, "the state")
        return self._engine.states()

    @property
    def patterns(self) -> np.ndarray:
        """A copy of the patterns, as ±1 of shape (P, N), or (k, P, N) if private."""
        self._require_room(self._society.pattern_count, "the patterns")
        return self._engine.patterns()

    @property
    def ties(self) -> Any:
        """The ties of this sample, before any are cut for a core."""
        return people.ties_of(self._society, self._seed, self._number)

    @property
    def zealots(self) -> np.ndarray:
        """The signed opinion on which each person is held, or 0."""
        return self._setting.zealot.copy()

    def _require_room(self, rows: int, what: str) -> None:
        if self._engine.keeps_neurons:
            memory.require(1.25 * rows * self._society.neurons, what)

    def _outcomes(self, *names: str) -> dict[str, np.ndarray]:
        known = outcomes_of(self._society, self._engine.lacks)
        out = {name: np.zeros(known[name].shape, known[name].dtype) for name in names}
        ledger = open_ledger(self._society, out)
        write_now(self._setting, self._book, ledger, 0)
        close_ledger(ledger, out)
        return out

    def _tune(self, society: Society, setting: Setting) -> None:
        self._engine.tune(society, setting)
        self._society, self._setting = society, setting

    def _drive(self, entry: int, until: int, pulse: np.ndarray) -> None:
        self._engine.drive(self._book, self._rota, self._course._replace(entry=entry, until=until), pulse)

    def _begin(
        self, society: Society, setting: Setting, course: Course, until: int, pulse: np.ndarray
    ) -> None:
        """Start the samples of a course, and bring each to a step."""
        self._course, self._number = course, course.origin + course.first_row
        self._tune(society, setting)
        self._drive(BEGIN, until, pulse)

    def _change(self, society: Society, setting: Setting, until: int, pulse: np.ndarray) -> None:
        self._tune(society, setting)
        self._drive(CHANGE, until, pulse)

    def _advance(self, until: int, pulse: np.ndarray) -> None:
        self._drive(CONTINUE, until, pulse)
