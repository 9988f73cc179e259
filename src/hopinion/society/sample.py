"""One sample in the making, on any engine, and what a user sees of it."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from hopinion.compiling.records import aligned_zeros
from hopinion.kernels.streams import STREAM
from hopinion.people.contacts import follow_contacts
from hopinion.rules.base import Listening
from hopinion.runs import memory
from hopinion.runs.outcomes import Outcome
from hopinion.runs.stepping import OutcomeView, Stepper, read_only
from hopinion.society import opinions, process
from hopinion.society.engines.base import Engine
from hopinion.society.outcomes import OUTCOMES
from hopinion.society.parameters import SocietyParameters
from hopinion.society.parts import PARTS
from hopinion.society.setting import setting_of
from hopinion.society.state import SocietySetting
from hopinion.ties.measures import new_census
from hopinion.ties.network import Ties


def outcomes_of(phases: list[Any], engine: type[Engine]) -> dict[str, Outcome]:
    """The outcomes of a society and all that it changes into."""
    known = OUTCOMES.of(phases, person=phases[0].people, pattern=phases[0].pattern_count)
    return {name: outcome for name, outcome in known.items() if name not in engine.lacks}


class SocietyStepper(Stepper):
    """See `runs.stepping.Stepper`."""

    def __init__(
        self,
        society: SocietyParameters,
        engine: Engine,
        outcomes: Mapping[str, Outcome],
        settings: Callable[[Any, int, int], SocietySetting] = setting_of,
    ) -> None:
        self.society, self.engine, self.outcomes, self._settings = society, engine, outcomes, settings
        self._memories, self._rewired = (society.similarity, society.memory_noise), False
        k, count, self.process = society.people, society.pattern_count, engine.state
        self.process.set(
            begin=process.begin,
            leave=process.leave,
            enter=process.enter,
            take_step=process.take_step,
            tabulate=opinions.tabulate_of_two if count == 2 else opinions.tabulate,
            totals=aligned_zeros(count, dtype=float),
            viewed_sums=aligned_zeros(count, dtype=float),
            sums=aligned_zeros(k, count, dtype=float),
            before=aligned_zeros(k, count, dtype=float),
            order_stream=aligned_zeros(STREAM),
            rewiring=aligned_zeros(STREAM),
            starts=aligned_zeros(k, dtype=np.int64),
            active=aligned_zeros(k, dtype=np.int64),
            turns=aligned_zeros(k, dtype=np.int64),
            status=aligned_zeros(k, dtype=np.uint8),
            census=new_census(k, count),
            votes=aligned_zeros(count + 1, dtype=np.int64),
        )

    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        state, setting = self.process, self._settings(model, self.process.seed, sample)
        carried = changes and self._rewired and not any(name.split(".")[0] == "ties" for name in changes)
        given = follow_contacts(state, model, setting.ties, members=setting.core if model.core_size else None)
        ties = state.listening.ties if carried else given
        listening = Listening(setting.neurons, ties, ties, numbers=model.listening_rule.numbers)
        state.set(
            setting=setting, listening=listening, may_settle=model.self_coupling and setting.has_lone_thinkers
        )
        state.set(at_start=[], before_turn=[], narrow=[], changes_nothing=[])
        for install in PARTS:
            install(state, model)
        if not changes and (memories := (model.similarity, model.memory_noise)) != self._memories:
            self.engine.take_memories(model)
            self._memories = memories
        self.engine.at_start = not changes
        self.engine.tune(model)
        self.society, self._rewired = model, state.listening.ties is not given

    def ties(self) -> Ties:
        """The ties as they are now, before any are cut for a core."""
        given = self.society.ties_of_step(self.process.seed, self.process.sample, self.process.step)
        if not self._rewired:
            return given
        listeners, sources = given.arcs()[1], self.process.listening.ties.sources
        order = np.lexsort((sources, listeners))
        return given.replace(
            sources=sources[order],
            offsets=np.append(0, self.process.listening.ties.last),
            weights=None if given.weights is None else given.weights[order],
            directed=True,
        )

    def working(self, steps: int) -> AbstractContextManager:
        return self.engine.working(steps)

    def view(self) -> "Sample":
        return Sample(self)


class Sample(OutcomeView):
    """A sample as it stands. The functions given to `observe` receive one, and a `Run` is one.

    Each outcome is an attribute, such as `overlap`, of shape (k, P), and `opinion`.
    """

    _stepper: SocietyStepper

    @property
    def society(self) -> Any:
        """The parameters in force."""
        return self._stepper.society

    @property
    def seed(self) -> int:
        """The seed."""
        return self._stepper.process.seed

    @property
    def engine(self) -> str:
        """The name of the engine."""
        return self._stepper.engine.name

    @property
    def step(self) -> int:
        """The number of steps made."""
        return self._stepper.process.step

    @property
    def state(self) -> np.ndarray:
        """Every neuron, as ±1 of shape (k, N)."""
        self._require_room(self.society.people, "the state")
        with self._lock:
            return read_only(self._stepper.engine.read_neurons().astype(np.int32))

    @property
    def patterns(self) -> np.ndarray:
        """The patterns, as ±1 of shape (P, N), or (k, P, N) if each person has their own."""
        with self._lock:
            own, people = "memory_alignment" in self._stepper.outcomes, self.society.people
            self._require_room(self.society.pattern_count * (people if own else 1), "the patterns")
            patterns = self._stepper.engine.read_patterns()
        patterns = np.broadcast_to(patterns, (people, *patterns.shape[1:])) if own else patterns[0]
        return read_only(patterns.astype(np.int32, order="C"))

    @property
    def ties(self) -> Ties:
        """The ties of this sample as they are now, before any are cut for a core."""
        with self._lock:
            return self._stepper.ties()

    @property
    def zealots(self) -> np.ndarray:
        """The signed opinion on which each person is held, or 0."""
        return read_only(self._stepper.process.setting.zealot.copy())

    def _require_room(self, rows: int, what: str) -> None:
        if self._stepper.engine.keeps_neurons:  # as bits, then as bytes, then as int32
            memory.require(5.25 * rows * self.society.neurons, what)
