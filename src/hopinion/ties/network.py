"""A network of ties, and the sources that stand for one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr, StrictBool

from hopinion.errors import InputError
from hopinion.parameters import Count, Parameters, stacked
from hopinion.runs import memory
from hopinion.ties.labels import digest, pack_cells, spelling, unpack

if TYPE_CHECKING:
    import networkx as nx

    from hopinion.kernels.neighbours import Neighbours

NETWORKX_BYTES = 500  # for each person and each tie of a graph


class Source(Parameters):
    """What a model's `ties` holds: a network, or the recipe for one.

    >>> ties = hp.Society(ties="ring(10, degree=4)").ties
    >>> isinstance(ties, hp.ties.Source)
    True
    """

    @property
    @abstractmethod
    def size(self) -> int | None:
        """Its own number of people, or None if it takes the model's."""

    if TYPE_CHECKING:
        fresh = False  # with an annotation, an editor would take it for every network's first parameter

    @abstractmethod
    def build(self, people: int | None = None, seed: int = 0, sample: int = 0) -> "Ties":
        """The network of one sample. The seed and the sample matter only if it is `fresh`."""

    def to_networkx(self) -> "nx.Graph":
        """The network as a Graph, or as a DiGraph in which u→v means that u influences v."""
        import networkx as nx

        ties = self.build()
        memory.require(NETWORKX_BYTES * (ties.people + ties.count), "the NetworkX graph")
        graph, labels = nx.DiGraph() if ties.directed else nx.Graph(), ties.labels
        graph.add_nodes_from(labels)
        for name, values in ties.notes.attributes.items():
            known = {label: value for label, value in zip(labels, values, strict=True) if value is not None}
            nx.set_node_attributes(graph, known, name)
        speakers, listeners = ([labels[person] for person in end.tolist()] for end in ties.arcs())
        if ties.weights is None:
            graph.add_edges_from(zip(speakers, listeners, strict=True))
        else:
            graph.add_weighted_edges_from(zip(speakers, listeners, ties.weights.tolist(), strict=True))
        return graph

    def report(self) -> dict[str, Any]:
        """The numbers of people and ties, of people who hear nobody, and of what was dropped in reading."""
        return self.build().report()

    def require_people(self, people: int | None) -> None:
        """Raise unless these ties can join so many people."""
        if people is not None and self.size not in (None, people):
            raise InputError(f"people is {people:,}, but the ties join {self.size:,}; leave people out")


@dataclass(frozen=True)
class Notes:
    """What came with a network. It changes no run, and results do not store the attributes."""

    origin: str = ""
    weight_column: str = ""  # where in a file the weights stood
    dropped: Mapping[str, int] = field(default_factory=dict)
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # in turn order; None if absent


class Ties(Source):
    """Who hears whom, among people in turn order. Get one from `read`, `from_networkx` or `from_matrix`.

    Person j hears sources[offsets[j]:offsets[j + 1]]. Without offsets, all of `sources` hear each other.
    A tie of negative weight is hostile.

    >>> ties = hp.ties.from_matrix([[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    >>> ties.report()["ties"]
    2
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

    def replace(self, **changes: Any) -> Self:
        """The same people with other ties. They keep their notes."""
        copy = super().replace(**changes)
        copy._notes = self._notes
        return copy

    def noting(self, **notes: Any) -> "Ties":
        """A copy with some of its `notes` replaced."""
        digests = {
            name: digest(pack_cells(self.labels, cells))
            for name, cells in notes.get("attributes", {}).items()
        }
        copy = self.model_copy(update={"digests": digests or self.digests})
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
        text = spelling(label)
        if self.names is None:
            if text.isascii() and text.isdigit() and len(text) < 20 and int(text) < self.people:
                return int(text)
        elif (place := self._places.get(label, self._places.get(text))) is not None:
            return place
        hint = f"; labels run from {self.labels[0]!r} to {self.labels[-1]!r}"
        if isinstance(label, str) and self.people <= 10_000:
            for close in get_close_matches(label, map(str, self.labels), n=1, cutoff=0.75):
                hint = f"; did you mean {close!r}?"
        raise InputError(f"there is no person {label!r} among the {self.people:,} people{hint}")

    @cached_property
    def _places(self) -> dict[Any, int]:
        spelled = {spelling(label): place for place, label in enumerate(self.labels)}
        return spelled | {label: place for place, label in enumerate(self.labels)}

    def per_person(self, value: Any, name: str, default: Any = None) -> np.ndarray:
        """Values in turn order, with shape (k, ...). Whom a mapping leaves out gets the default."""
        if isinstance(value, Mapping) or hasattr(value, "to_dict"):
            value = self._in_turn_order(value, name, default)
        elif self.names is not None:
            raise InputError(
                f"{name} must be given by label, as in {{{self.labels[0]!r}: ...}}, since the people are not "
                f"numbered 0 to {self.people - 1}"
            )
        array = stacked(value, name)
        if array.shape[:1] != (self.people,):
            given = len(array) if array.ndim else 1
            raise InputError(
                f"{name} needs a value for each of the {self.people:,} people, but has {given:,}"
            )
        return array

    def _in_turn_order(self, values: Any, name: str, default: Any) -> np.ndarray:
        found, exact = {}, {} if self.names is None else self._places
        for label, value in values.items():
            try:
                place = exact[label] if label in exact else self.index(label)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            if place in found:
                raise InputError(f"{name} names person {label!r} twice")
            found[place] = value
        given = list(found.values())
        if len(found) < self.people:
            if default is None:
                missing = next(label for place, label in enumerate(self.labels) if place not in found)
                raise InputError(f"{name} has no value for person {missing!r}")
            given.append(default)
        rows = np.full(self.people, len(found))
        rows[list(found)] = np.arange(len(found))
        return stacked(given, name)[rows]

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
    def hostile(self) -> np.ndarray:
        """Which ties have a negative weight, in the order of `neighbours.sources`; empty if none has."""
        negative = np.empty(0, bool) if self.weights is None else self.weights < 0
        return _fixed(negative if negative.any() else np.empty(0, bool))

    @cached_property
    def neighbours(self) -> "Neighbours":
        """The ties as compiled code reads them. Equal networks give equal arrays, however they were made."""
        from hopinion.ties.neighbours import as_clique, as_neighbours

        if self.offsets is None:
            return as_clique(self.degrees > 0)
        return as_neighbours(self.offsets, self.sources, self.weights, self.hostile)

    def among(self, members: np.ndarray) -> "Ties":
        """The same people, with all ties cut but those among the members, who are marked True."""
        if self.offsets is None:
            return self.replace(sources=self.sources[members[self.sources]])
        speakers, listeners = self.arcs()
        kept = members[speakers] & members[listeners]
        return self.replace(
            sources=speakers[kept],
            offsets=offsets_of(listeners[kept], self.people),
            weights=self.weights[kept] if self.weights is not None and kept.any() else None,
        )

    def report(self) -> dict[str, Any]:
        report = {
            "origin": self.notes.origin,
            "people": self.people,
            "ties": self.count,
            "directed": self.directed,
            "weighted": self.weights is not None,
            "hear_nobody": int((self.degrees == 0).sum()),
            "dropped": dict(self.notes.dropped),
        }
        if len(self.hostile):
            report["hostile"] = int(self.hostile.sum()) // (1 if self.directed else 2)
        if self.weights is not None and self.notes.weight_column:
            low, high = float(self.weights.min()), float(self.weights.max())
            report["weights"] = {"column": self.notes.weight_column, "low": low, "high": high}
        return report

    def __repr_args__(self) -> Any:
        yield from (("people", self.people), ("ties", self.count))
        yield from ((name, True) for name in ("directed", "weighted") if self.report()[name])

    def __str__(self) -> str:
        return f"{self.notes.origin}: {self!r}" if self.notes.origin else repr(self)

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
