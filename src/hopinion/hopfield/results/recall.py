"""What `recall` and `anneal` return. Whatever takes work is worked out when it is first asked for."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError, counted
from hopinion.hopfield.cues import AnyNetwork
from hopinion.hopfield.dynamics.options import RunOptions
from hopinion.hopfield.dynamics.trajectories import Trajectories
from hopinion.hopfield.finding import FINDINGS, Finding
from hopinion.hopfield.inputs import Arrangement
from hopinion.hopfield.results.frames import Frames

_STOPS = ("limit", "fixed point", "2-cycle", "cycle")  # by period
_MOST_SHOWN = 16


class Recall:
    """The end of a recall or an annealing. For a batch, each attribute starts with the batch's axes.

    >>> net = hp.Hopfield.store([[1, 1, -1, -1], [1, -1, 1, -1]], scale="1/P")
    >>> result = net.recall([1, 1, 1, -1], order="fixed")
    >>> print(result.state, result.pattern, result.stop)
    [ 1 -1  1 -1] 1 fixed point
    """

    def __init__(
        self, net: AnyNetwork, runs: Trajectories, arrangement: Arrangement, options: RunOptions
    ) -> None:
        self._net, self._runs, self._arrangement = net, runs, arrangement
        self._options = options.replace(progress=None) if callable(options.progress) else options  # to pickle

    @cached_property
    def state(self) -> np.ndarray:
        """The last state, in the shape of the cue."""
        states = self._runs.states  # editing the answer must not change these; ±1 is copied anyway
        return self._arrangement.images(states if states.dtype == np.int8 else states.copy())

    @property
    def stop(self) -> Any:
        """Why it stopped: "fixed point", "2-cycle", a longer "cycle", or "limit" if the steps ran out."""
        return self._arrangement.each(np.array(_STOPS)[np.minimum(self._runs.periods, 3)])

    @property
    def period(self) -> Any:
        """The steps in the cycle in which it ended: 1 at a fixed point, and 0 if the steps ran out."""
        return self._arrangement.each(self._runs.periods)

    @property
    def steps(self) -> Any:
        """The steps made. The one that shows a fixed point to be fixed does not count."""
        return self._arrangement.each(self._runs.steps)

    @property
    def seed(self) -> int:
        """The seed that repeats this run."""
        return self._options.seed

    @cached_property
    def energy(self) -> Any:
        """The energy of the last state."""
        return self._arrangement.each(self._net.energies(self._runs.states))

    @property
    def energy_name(self) -> str | None:
        """As the network's."""
        return self._net.energy_name

    @property
    def pattern_names(self) -> tuple[Any, ...] | None:
        """As the network's."""
        return self._net.pattern_names

    @cached_property
    def best(self) -> Self:
        """The result of the one cue or restart that ended at the lowest energy."""
        if not len(self._runs.states):
            raise InputError("a batch of no cues has no best")
        place = int(np.argmin(self.energy))
        runs = self._runs.part(slice(place, place + 1))
        return type(self)(self._net, runs, Arrangement((), self._arrangement.image), self._options)

    @cached_property
    def overlap(self) -> np.ndarray:
        """The last state's overlap with each stored pattern."""
        return self._arrangement.each(self._net.overlaps(self._net.to_rows(self._runs.states)))

    @property
    def found(self) -> Any:
        """What the last state is: a stored "pattern", its "complement", or a "mixture" of 3, 5 or 7.

        It is the closest of these, if the overlap with that is at least `match`, and the state is nearer to
        it than to all −1 and to all +1. A background that the patterns share does not count: at most
        (1 − `match`) · d neurons may be wrong, where d is the Hamming distance from the nearest pattern to
        the nearest of the other patterns, all −1 and all +1.

        Any other state is "spurious" if the network has settled there, and "nothing" if not or if it stores
        no patterns.
        """
        return self._arrangement.each(FINDINGS[self._finding.kind])

    @property
    def pattern(self) -> Any:
        """The index of the stored pattern that is nearest, or whose complement is; −1 if none is stored."""
        return self._arrangement.each(self._finding.pattern)

    @property
    def pattern_name(self) -> Any:
        """The name of that pattern, if the patterns were given as a mapping; else its index."""
        if not (names := self.pattern_names):
            return self.pattern
        return self._arrangement.each(np.fromiter(names, object)[self._finding.pattern])

    @property
    def distance(self) -> Any:
        """The Hamming distance to that pattern, or to its complement if nearer; −1 if none is stored.

        In a continuous memory it is the Euclidean distance to the pattern.
        """
        return self._arrangement.each(self._finding.distance)

    @property
    def times(self) -> np.ndarray:
        """When each record was taken, in steps: from 0 until the last cue stopped."""
        updates = np.arange(self._frames.rows.shape[1]) * float(self._runs.stride)
        return np.minimum(updates / self._runs.turns, self._runs.steps.max(initial=0))

    @cached_property
    def state_history(self) -> np.ndarray:
        """The state at each of `times`. A cue that has stopped keeps its last."""
        return self._frames.states()

    def states_at(self, records: slice | Sequence[int]) -> np.ndarray:
        """Only these records of `state_history`, which saves memory if there are many."""
        return self._frames.states(records)

    @cached_property
    def energy_history(self) -> np.ndarray:
        """The energy at each of `times`."""
        return self._frames.energies()

    @cached_property
    def overlap_history(self) -> np.ndarray:
        """The overlaps at each of `times`."""
        return self._frames.overlaps()

    @cached_property
    def _frames(self) -> Frames:
        if not self._options.record_every:
            raise InputError("nothing was recorded: pass record_every, the number of steps between records")
        runs, frames = self._runs, self._runs.frames
        ended = -(-runs.steps * runs.turns // runs.stride)  # the first record that shows the last state
        taken = np.minimum(np.arange(ended.max(initial=0) + 1), frames.shape[1] - 1)
        over = np.arange(len(taken)) >= ended[:, None]
        rows = np.where(
            over[..., None], self._net.to_rows(runs.states, runs.has_unknown)[:, None], frames[:, taken]
        )
        return Frames(self._net, rows, self._arrangement)

    @cached_property
    def _finding(self) -> Finding:
        return self._net.find(self._runs.states, self._runs.periods > 0, self._options.match)

    @property
    def caption(self) -> str:
        """What was found, in words, with the number of wrong neurons."""
        if self._arrangement.batch:
            optimised = self.energy_name and len(self._runs.states) and not len(self._net.rows)
            return f"lowest energy {self.best.energy:.6g}" if optimised else _frequencies(self.found)
        if self.pattern < 0:
            return "no stored pattern"
        real = isinstance(self.distance, float)
        nearest = f"{'the complement of ' if not real and self._opposed else ''}pattern {self.pattern_name!r}"
        neurons = counted(self.distance, "neuron")
        if self.found in ("pattern", "complement"):
            return f"{nearest}, at distance {self.distance:.3g}" if real else f"{nearest}, {neurons} wrong"
        kind = {"mixture": "a mixture", "spurious": "a spurious state", "nothing": "no stored pattern"}
        return f"{kind[self.found]}, {f'{self.distance:.3g}' if real else neurons} from {nearest}"

    @property
    def _opposed(self) -> bool:
        pattern = self._net.to_states(self._net.rows[self.pattern])
        return bool(np.vecdot(pattern, self._runs.states[0], dtype=int) < 0)

    def __repr__(self) -> str:
        if self._arrangement.batch:
            return f"<Recall of {len(self._runs.states)} cues: {self.caption}>"
        energy = f"{self.energy_name} {self.energy:.6g}, " if self.energy_name else ""
        stop = f"{self.period}-cycle" if self.period > 1 else self.stop
        return f"<Recall: {self.caption}, {energy}{stop} after {counted(self.steps, 'step')}>"

    def _repr_html_(self) -> str:
        batch = self._arrangement.batch
        facts = {"found": self.caption, "stop": _frequencies(self.stop) if batch else self.stop}
        shown = ("steps", "energy" if self.energy_name else "period", "distance", "overlap", "state")
        facts |= {name: brief(getattr(self, name)) for name in shown}
        title = f"Recall of {len(self._runs.states):,} cues" if batch else "Recall"
        return html_table(title, [*facts.items(), ("seed", self.seed)])


def _frequencies(names: np.ndarray) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names.ravel().tolist()).most_common())


def brief(values: Any) -> Any:
    """A few numbers in full, and of many their shape and range."""
    if np.size(values) > _MOST_SHOWN:
        shape = " × ".join(f"{side:,}" for side in values.shape)
        return f"{shape} values, from {values.min():.4g} to {values.max():.4g}"
    return np.array2string(values, precision=3) if np.ndim(values) else values
