"""A network of ties, and the sources that stand for one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import PrivateAttr, StrictBool

from hopinion.errors import InputError
from hopinion.parameters import Count, Parameters
from hopinion.ties.labels import digest, pack_cells, spelling, unpack

if TYPE_CHECKING:
    import networkx as nx

    from hopinion.kernels.neighbours import Neighbours


class Source(Parameters):
    """What a model's `ties` holds: a network, or the recipe for one."""

    @property
    @abstractmethod
    def size(self) -> int | None:
        """Its own number of people, or None if it takes the model's."""

    if TYPE_CHECKING:
        fresh: bool = False

    @abstractmethod
    def build(self, people: int | None = None, seed: int = 0, sample: int = 0) -> "Ties":
        """The network of one sample. The seed and the sample matter only if it is `fresh`."""

    def to_networkx(self) -> "nx.Graph":
        """The network as a Graph, or as a DiGraph in which u→v means that u influences v."""
        from hopinion.ties.convert import to_networkx

        return to_networkx(self.build())

    def require_labels_of(self, before: "Source", people: int) -> None:
        """Raise unless these ties can take the place of others during a run."""
        if self is not before and not np.array_equal(self.build(people).names, before.build(people).names):  # type: ignore[arg-type]
            raise InputError("ties that change during a run must keep the same people, with the same labels")

    def require_people(self, people: int | None) -> None:
        """Raise unless these ties can join so many people."""
        if people is not None and self.size not in (None, people):
            raise InputError(f"people is {people:,}, but the ties join {self.size:,}; leave people out")


@dataclass(frozen=True)
class Notes:
    """What came with a network. It changes no run, and results do not store the attributes."""

    origin: str = ""
    dropped: Mapping[str, int] = field(default_factory=dict)
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # in turn order; None if absent


class Ties(Source):
    """Who hears whom, among people in turn order. Get one from `read`, `from_networkx` or `from_matrix`.

    Person j hears sources[offsets[j]:offsets[j + 1]]. Without offsets, all of `sources` hear each other.
    """

    kind: ClassVar[str] = "ties"
    fresh: ClassVar[bool] = False  # type: ignore[misc]

    people: Count
    sources: np.ndarray
    offsets: np.ndarray | None = None
    weights: np.ndarray | None = None
    directed: StrictBool = False
    names: np.ndarray | None = None  # see `labels.pack`
    # A digest of each node attribute. Results store no attribute that was not used, as it may be private.
    digests: dict[str, str] | None = None

    _notes: Notes = PrivateAttr(Notes())

    def model_post_init(self, _: Any) -> None:
        # Kernels check no bounds, and a stored network may be damaged.
        count, offsets = len(self.sources), self.offsets
        sound = not count or 0 <= self.sources.min() <= self.sources.max() < self.people
        if offsets is not None:
            sound &= len(offsets) == self.people + 1 and (offsets[0], offsets[-1]) == (0, count)
            sound &= bool((np.diff(offsets) >= 0).all())
        if not sound or (self.weights is not None and len(self.weights) != count):
            raise InputError("the arrays of these ties do not fit together")
        for array in (self.sources, offsets, self.weights, self.names):
            if array is not None:
                array.flags.writeable = False

    @property
    def size(self) -> int:
        return self.people

    def build(self, people: int | None = None, seed: int = 0, sample: int = 0) -> "Ties":
        self.require_people(people)
        return self

    @property
    def notes(self) -> Notes:
        """Its origin, what was dropped in reading it, and its node attributes."""
        return self._notes

    def noting(self, **notes: Any) -> "Ties":
        """A copy with some of its `notes` replaced."""
        digests = self.digests
        if notes.get("attributes", self._notes.attributes) is not self._notes.attributes:
            digests = {
                name: digest(pack_cells(self.labels, cells)) for name, cells in notes["attributes"].items()
            }
        copy = self.model_copy(update={"digests": digests or None})
        copy._notes = replace(self._notes, **notes)
        return copy

    @cached_property
    def labels(self) -> Sequence[Any]:
        """People's labels in turn order; range(k) where they are 0..k-1."""
        return range(self.people) if self.names is None else unpack(self.names)

    def coordinate(self) -> np.ndarray:
        """The labels as an array."""
        if self.names is None:
            return np.arange(self.people)
        if self.names.dtype == np.int64:
            return self.names.copy()
        return np.fromiter(self.labels, object, self.people)

    def index(self, label: Any) -> int:
        """The place in the turn order of the person with this label, which may be spelled as text."""
        if (place := self.find(label)) is None:
            hint = f"; labels run from {self.labels[0]!r} to {self.labels[-1]!r}"
            if isinstance(label, str) and self.people <= 10_000:
                for close in get_close_matches(label, map(str, self.labels), n=1, cutoff=0.75):
                    hint = f"; did you mean {close!r}?"
            raise InputError(f"there is no person {label!r} among the {self.people:,} people{hint}")
        return place

    def find(self, label: Any) -> int | None:
        """As `index`, but None for a stranger."""
        text = spelling(label)
        if self.names is None:
            known = text.isascii() and text.isdigit() and len(text) < 20 and int(text) < self.people
            return int(text) if known else None
        return self._places.get(label, self._places.get(text))

    @cached_property
    def _places(self) -> dict[Any, int]:
        spelled = {spelling(label): place for place, label in enumerate(self.labels)}
        return spelled | {label: place for place, label in enumerate(self.labels)}

    def per_person(self, value: Any, name: str, default: Any = None) -> np.ndarray:
        """Values in turn order, from a mapping by label or, where labels are 0..k-1, a sequence."""
        from hopinion.ties.values import per_person

        return per_person(self, value, name, default)

    @cached_property
    def degrees(self) -> np.ndarray:
        """How many others each person hears."""
        if self.offsets is None:
            return _fixed(np.bincount(self.sources, minlength=self.people) * (len(self.sources) - 1))
        return _fixed(np.diff(self.offsets))

    @cached_property
    def audiences(self) -> np.ndarray:
        """By how many others each person is heard."""
        return _fixed(np.bincount(self.sources, minlength=self.people)) if self.directed else self.degrees

    @property
    def count(self) -> int:
        """The number of ties. An undirected one counts once."""
        return int(self.degrees.sum()) // (1 if self.directed else 2)

    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """The speaker and the listener of every tie, in the order of `weights`; an undirected one twice."""
        listeners = np.repeat(np.arange(self.people, dtype=np.int32), self.degrees)
        if self.offsets is not None:
            return self.sources, listeners
        others = ~np.eye(len(self.sources), dtype=bool)
        return np.broadcast_to(self.sources, others.shape)[others], listeners

    @cached_property
    def neighbours(self) -> "Neighbours":
        """The ties as compiled code reads them. Equal networks give equal arrays, however they were made."""
        from hopinion.kernels.neighbours import Neighbours

        none = np.empty(0)
        weighted = self.weights is not None and self.weights.min() < self.weights.max()
        hears = self.degrees > 0
        members = int(hears.sum())
        full = not weighted and len(self.sources) == members * (members - 1) and hears[self.sources].all()
        if self.offsets is None or full:
            clique = np.flatnonzero(hears).astype(np.int32)
            return Neighbours(
                np.zeros(self.people, np.int64), hears * np.int64(members), clique, none, none, True
            )
        offsets = self.offsets.astype(np.int64)
        weights = np.array(self.weights, float) if weighted else none
        running = _running_sums(weights, offsets) if weighted else none
        return Neighbours(offsets[:-1], offsets[1:], self.sources.astype(np.int32), weights, running, False)

    def among(self, members: np.ndarray) -> "Ties":
        """The same people, with all ties cut but those among the members, who are marked True."""
        if self.offsets is None:
            return self.replace(sources=self.sources[members[self.sources]]).noting(**vars(self.notes))
        speakers, listeners = self.arcs()
        kept = members[speakers] & members[listeners]
        return self.replace(
            sources=speakers[kept],
            offsets=offsets_of(listeners[kept], self.people),
            weights=self.weights[kept] if self.weights is not None and kept.any() else None,
        ).noting(**vars(self.notes))

    def report(self) -> dict[str, Any]:
        """The numbers of people and ties, of people who hear nobody, and of what was dropped in reading."""
        return {
            "origin": self.notes.origin,
            "people": self.people,
            "ties": self.count,
            "directed": self.directed,
            "weighted": self.weights is not None,
            "hear_nobody": int((self.degrees == 0).sum()),
            "dropped": dict(self.notes.dropped),
        }

    def __repr_args__(self) -> Any:
        yield from (("people", self.people), ("ties", self.count))
        yield from ((name, True) for name in ("directed", "weighted") if self.report()[name])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ties) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in Ties.model_fields.keys() - {"digests"}
        )

    def __hash__(self) -> int:
        return hash((self.people, len(self.sources)))

    def __getstate__(self) -> dict[str, Any]:
        # What is cached would treble the size of a model on its way to a cluster.
        return super().__getstate__() | {
            "__dict__": {name: getattr(self, name) for name in Ties.model_fields}
        }


def offsets_of(listeners: np.ndarray, people: int) -> np.ndarray:
    """Where each person's ties begin, in a list that is sorted by listener."""
    return np.concatenate([[0], np.cumsum(np.bincount(listeners, minlength=people))])


def _fixed(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _running_sums(weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each person's own running sum. Differences of one long sum would lose the small weights."""
    running, degrees = np.empty_like(weights), np.diff(offsets)
    order = np.argsort(degrees, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(degrees[order])) + 1):
        places = offsets[alike, None] + np.arange(degrees[alike[0]])
        running[places] = weights[places].cumsum(axis=1)
    return running
