"""Ties from NetworkX graphs and from matrices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import StrictBool, StrictInt

from hopinion.errors import InputError, unknown
from hopinion.parameters import Parameters
from hopinion.runs import memory
from hopinion.ties.assemble import RawTies, assemble
from hopinion.ties.labels import spelling
from hopinion.ties.network import Ties
from hopinion.ties.weights import column_of, weigh

if TYPE_CHECKING:
    import networkx as nx

Edges = Sequence[tuple[Any, Any, Mapping[Any, Any]]]  # the ends of each tie, and its attributes

_PERSON_BYTES = 48  # while numbered people are assembled


class TieOptions(Parameters):
    """The options of every way to bring a network."""

    directed: StrictBool | None = None
    reverse: StrictBool = False
    largest: StrictBool = False
    weight: StrictBool | str | StrictInt | None = True
    signed: StrictBool | None = None
    repeats: Literal["once", "sum"] = "once"

    @property
    def weight_name(self) -> str | int | None:
        """The column or attribute of weights, if it was named."""
        return None if isinstance(self.weight, bool) else self.weight

    def apply(self, raw: RawTies) -> Ties:
        """The network that raw ties stand for under these options."""
        if raw.weights is not None and not self.weight:
            raw.weights = np.where(raw.weights < 0, -1.0, 1.0)
        if raw.weights is not None and self.signed is False:
            raw.weights = abs(raw.weights)
        if raw.mutual is not None and raw.mutual.all():
            raw.directed = False
        elif raw.mutual is not None and self.directed is not False:
            raw.mirror(raw.mutual)
        if self.directed is not None:
            raw.directed = self.directed
        if self.reverse and raw.directed is False:
            raise raw.error("reverse needs directed ties; an edge list has them with directed=true")
        return assemble(raw, reverse=self.reverse, largest=self.largest, add_repeats=self.repeats == "sum")


def from_networkx(
    graph: "nx.Graph",
    *,
    directed: bool | None = None,
    reverse: bool = False,
    largest: bool = False,
    weight: str | bool | None = True,
    signed: bool | None = None,
    repeats: str = "once",
) -> Ties:
    """The ties of any NetworkX graph, with its node attributes. The options are those of `read`.

    >>> import networkx as nx
    >>> hp.ties.from_networkx(nx.karate_club_graph(), weight=False).report()["ties"]
    78
    """
    options = TieOptions(**{name: value for name, value in locals().items() if name != "graph"})
    if not hasattr(graph, "is_multigraph"):
        raise InputError(f"expected a NetworkX graph, not {type(graph).__name__}")
    if directed and not graph.is_directed():
        raise InputError("the network is undirected, so directed=true has no directions to follow")
    edges = list(iter(graph.edges(data=True)))  # the view would count them first
    raw = list_records(graph.nodes, edges, "")
    raw.directed = graph.is_directed()
    known = {name for _, _, data in edges for name in data}
    name: Any = "weight" if options.weight_name is None else options.weight_name
    if name not in known and name == options.weight:
        if known:
            raise unknown("tie attribute", name, sorted(map(str, known)))
        raise InputError(f"the ties have no attribute {name!r}, nor any other")
    columns = {key: column_of([data.get(key) for _, _, data in edges]) for key in known & {name, "sign"}}
    name = name if name in known else None
    weigh(raw, columns, name, sizes=bool(options.weight), signs=options.signed is not False)
    return options.apply(raw)


def list_records(nodes: Mapping[Any, Mapping[Any, Any]], edges: Edges, origin: str) -> RawTies:
    """People with their attributes, and the ends of their ties."""
    place = {label: place for place, label in enumerate(nodes)}
    ends = np.fromiter(chain.from_iterable((place[u], place[v]) for u, v, _ in edges), np.int64)
    names = dict.fromkeys(name for data in nodes.values() for name in data)
    attributes = {str(name): [_known(data.get(name)) for data in nodes.values()] for name in names}
    return RawTies(list(nodes), ends[::2], ends[1::2], None, True, attributes, origin)


def _known(value: Any) -> Any:
    """None for the NaN with which pandas fills a gap."""
    return None if isinstance(value, float) and value != value else value


def from_matrix(
    matrix: Any,
    *,
    directed: bool | None = None,
    reverse: bool = False,
    largest: bool = False,
    weight: bool | None = True,
    signed: bool | None = None,
) -> Ties:
    """The ties of a square matrix, in which matrix[u, v] is how much u influences v.

    It may be sparse, dense, or a DataFrame, whose names label the people. The ties are directed unless it is
    symmetric. The options are those of `read`.

    >>> print(hp.ties.from_matrix([[0, 2], [0, 0]]).to_networkx().edges)
    [(0, 1)]
    """
    from scipy.sparse import issparse

    options = TieOptions(directed=directed, reverse=reverse, largest=largest, weight=weight, signed=signed)
    names = (list(matrix.index), list(matrix.columns)) if hasattr(matrix, "columns") else ()
    if names and {"source", "target"} <= {str(name).casefold() for name in names[1]} - {*names[0]}:
        raise InputError(
            "this table is a list of ties, not a matrix; pass networkx.from_pandas_edgelist(it), or "
            "hp.ties.contacts(it, window=...) if the ties have times"
        )
    if names and all(kind.kind in "biuf" for kind in matrix.dtypes):
        matrix = matrix.to_numpy(float, na_value=np.nan)
    try:
        matrix = matrix if issparse(matrix) else np.asarray(matrix)
    except ValueError:
        raise InputError("a matrix of ties must be square, but its rows differ in length") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"a matrix of ties must be square and real, not {matrix.dtype} of shape {matrix.shape}"
        )
    memory.require(_PERSON_BYTES * matrix.shape[0], f"a network of {matrix.shape[0]:,} people")
    raw = list_entries(matrix)
    if names:
        align(raw, *names)
    return options.apply(raw)


def list_entries(matrix: Any) -> RawTies:
    """The entries that are not zero, among people who are numbered from 0."""
    from scipy.sparse import coo_array, issparse

    # Not summed yet: SciPy would add up a repeated entry, and a repeated tie counts once.
    entries = matrix.tocoo() if issparse(matrix) else coo_array(matrix.astype(float, copy=False))
    raw = RawTies(np.arange(matrix.shape[0]), entries.row, entries.col, entries.data.astype(float), None)
    raw.select(np.flatnonzero(entries.data))
    return raw


def align(raw: RawTies, rows: Sequence[Any], columns: Sequence[Any]) -> None:
    """Label people by the names of a matrix, whose columns may be in another order than its rows."""
    down, across = ([*map(spelling, names)] for names in (rows, columns))
    if repeated := [name for name, count in (Counter(down) | Counter(across)).items() if count > 1]:
        raise raw.error(f"the matrix has {repeated[0]!r} twice among its names")
    place, raw.labels = {name: place for place, name in enumerate(down)}, rows
    if place.keys() == set(across):
        raw.listeners = np.array([place[name] for name in across], np.int64)[raw.listeners]
        return
    # One side may only be counted, as pandas and R do where they were given no names.
    counted = [
        [f"{mark}{n + first}" for n in range(len(down))]
        for mark, first in (("", 0), ("", 1), ("V", 1), ("X", 1))
    ]
    apart = place.keys().isdisjoint(across) and not all(map(str.isdigit, down + across))
    if not (apart and (down in counted or across in counted)):
        stranger = next(name for name in across if name not in place)
        raise raw.error(
            f"the matrix has a column {stranger!r}, but no such row; both must name the same people"
        )
    raw.labels = rows if across in counted else columns
