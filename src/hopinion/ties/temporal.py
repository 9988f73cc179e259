"""Contacts: ties with times, of which each step uses those in one window."""

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import PlainValidator, PrivateAttr, StrictBool

from hopinion.errors import InputError, counted, unknown
from hopinion.parameters import Count, whole
from hopinion.runs import memory
from hopinion.ties.layers import ContactLayers, count_repeats, lay_out, sorted_ties, starts_of_runs
from hopinion.ties.network import Notes, Source, Ties, offsets_of
from hopinion.ties.windows import DAY, TICKS, as_window, length_of, seem_seconds, window_numbers

Window = Annotated[Any, PlainValidator(as_window)]

_MOST_WINDOWS = 10**15
_BYTES_PER_CONTACT = 200  # while they are laid out
_MOST_KEPT = 4  # layouts for different windows or cores
_KEEPING = threading.RLock()  # threads that start together must not each lay the contacts out


class Contacts(Source):
    """Who met whom and when. Get them from `hp.ties.contacts`.

    `steps` is the number of windows, `at(step)` gives the ties of one, and `build()` all contacts together.
    `replace(window=...)` divides the same contacts anew.
    """

    kind: ClassVar[str] = "contacts"
    fresh: ClassVar[bool] = False  # type: ignore[misc]

    people: Count
    times: np.ndarray  # rising
    speakers: np.ndarray  # by their places in the turn order
    listeners: np.ndarray  # a contact with oneself is no tie, but its person and its time count
    names: np.ndarray | None = None  # see `labels.pack`
    dated: StrictBool = False  # whether the times were dates, and are now `TICKS` since 1970
    directed: StrictBool = False
    window: Window
    repeat: StrictBool = False

    _notes: Notes = PrivateAttr(Notes())
    _kept: dict[Any, Any] = PrivateAttr(default_factory=dict)  # shared by the copies that `replace` makes

    def model_post_init(self, _: Any) -> None:
        # Kernels check no bounds, and stored contacts may be damaged.
        times, ends = self.times, (self.speakers, self.listeners)
        sound = times.ndim == 1 and len(times) > 0 and (times[1:] >= times[:-1]).all()
        if not sound or not all(
            end.shape == times.shape and end.dtype == np.int32 and 0 <= end.min() <= end.max() < self.people
            for end in ends
        ):
            raise InputError("the arrays of these contacts do not fit together")
        for array in (times, *ends):
            array.flags.writeable = False
        self._check_window()

    def _check_window(self) -> None:
        first, last, window = self.times[0].item(), self.times[-1].item(), self.window
        if isinstance(window, str) and not self.dated and not seem_seconds(first, last, self._length):
            raise InputError(
                f"window={window!r} needs times in seconds, and those from {first} to {last} may be in "
                "another unit; give the window as a number, in the unit of the times"
            )
        if self.dated and length_of(window) < DAY and not (self.times % (DAY * TICKS)).any():
            if not isinstance(window, str):
                raise InputError(f"the times are days, so give the window with its unit, as in '{window}d'")
            raise InputError(
                f"the times are days, so a window of {window!r} is too short; if the contacts have a time of "
                "day, write it after the date, as in 2024-01-31 14:30 or 2024-01-31,14:30"
            )
        if not last - first < min(_MOST_WINDOWS * self._length, 2**63):
            raise InputError(f"window={window!r} makes more than 10^15 windows of these contacts")

    @property
    def _length(self) -> Fraction:
        return length_of(self.window) * (TICKS if self.dated else 1)

    @property
    def size(self) -> int:
        return self.people

    @cached_property
    def steps(self) -> int:
        """The number of windows, from the first contact to the last."""
        return int(window_numbers(self.times[[0, -1]], self._length)[1]) + 1

    def require_steps(self, steps: int) -> None:
        """Raise unless the contacts last for so many steps."""
        if steps > self.steps and not self.repeat:
            raise InputError(
                f"the contacts fill {counted(self.steps, 'window')}, so there is no step {steps:,}; make "
                "fewer steps, or give the contacts repeat=true to start again after the last window"
            )

    def replace(self, **changes: Any) -> Self:
        """The same contacts with another `window` or `repeat`."""
        for name in changes.keys() - {"window", "repeat"}:
            raise unknown("parameter of contacts", name, ["window", "repeat"])
        copy = super().replace(**changes)
        copy._notes, copy._kept = self._notes, self._kept
        return copy

    def build(self, people: int | None = None, seed: int = 0, sample: int = 0) -> Ties:
        """All contacts together. A tie weighs its number of contacts."""
        self.require_people(people)
        return self._keep("overall", lambda: self._as_ties(slice(None)))

    def at(self, step: int) -> Ties:
        """The ties of one step, counted from 1. Step 0, the start, has those of step 1."""
        if whole(step) < 0:
            raise InputError(f"step must be at least 0, not {step}")
        self.require_steps(step)
        window = max(whole(step) - 1, 0) % self.steps
        return self._as_ties(slice(*np.searchsorted(self._window_numbers(), [window, window + 1])))

    @property
    def most_arcs(self) -> int:
        """No window has more ties than this, where an undirected one counts twice."""
        firsts = np.flatnonzero(starts_of_runs(self._window_numbers()))
        return int(np.diff(firsts, append=len(self.times)).max()) * (1 if self.directed else 2)

    def _window_numbers(self) -> np.ndarray:
        return self._keep(("numbers", self._length), lambda: window_numbers(self.times, self._length))

    def _as_ties(self, span: slice) -> Ties:
        apart = self.speakers[span] != self.listeners[span]
        ends = self.listeners[span][apart], self.speakers[span][apart]
        listed = sorted_ties(np.zeros_like(ends[0]), *ends, self.people, self.directed)
        (_, listeners, sources), counts = count_repeats(listed)
        return Ties(
            people=self.people,
            sources=sources,
            offsets=offsets_of(listeners, self.people),
            weights=counts.astype(float) if counts.max(initial=1) > 1 else None,
            directed=self.directed,
            names=self.names,
        ).noting(**vars(self._notes))

    def unweighted(self) -> Ties:
        """Who ever hears whom."""
        return self._keep("unweighted", lambda: self.build().replace(weights=None))

    def layers(self, members: np.ndarray | None = None, weighted: bool = True) -> ContactLayers:
        """The contacts as compiled code reads them; or only those among the members, who are marked True."""

        def make() -> ContactLayers:
            memory.require(_BYTES_PER_CONTACT * len(self.times), "sorting the contacts into windows")
            kept, overall = self.speakers != self.listeners, self.build()
            if members is not None:
                kept &= members[self.speakers] & members[self.listeners]
                overall = overall.among(members)
            windows = window_numbers(self.times, self._length)[kept]
            return lay_out(windows, self.listeners[kept], self.speakers[kept], self.steps, overall, weighted)

        return self._keep(("layers", self._length, weighted, members is None or members.tobytes()), make)

    def _keep(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` gives, made once. Of what depends on the window, only the latest is kept."""
        with _KEEPING:
            if key not in self._kept:
                for old in [each for each in self._kept if isinstance(each, tuple)][: 1 - _MOST_KEPT]:
                    del self._kept[old]
                self._kept[key] = make()
            return self._kept[key]

    def report(self) -> dict[str, Any]:
        """As for other ties, of all contacts together; and the numbers of contacts and windows."""
        contacts = int(np.count_nonzero(self.speakers != self.listeners))
        return self.build().report() | {"contacts": contacts, "windows": self.steps, "window": self.window}

    def __repr_args__(self) -> Any:
        yield from (("people", self.people), ("window", self.window), ("steps", self.steps))
        yield from ((name, True) for name in ("directed", "repeat") if getattr(self, name))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"__pydantic_private__": {"_notes": self._notes, "_kept": {}}}
