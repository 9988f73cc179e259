"""Ties from NetworkX graphs and matrices, and back."""

from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import StrictBool, StrictInt

from hopinion.errors import InputError, unknown
from hopinion.parameters import Parameters
from hopinion.ties.assemble import Listing, assemble
from hopinion.ties.network import Ties

if TYPE_CHECKING:
    import networkx as nx

WEIGHT_NAMES = ("weight", "weights", "strength", "value", "w")  # in files


class Reading(Parameters):
    """The options of every way to bring a network."""

    directed: StrictBool | None = None
    reverse: StrictBool = False
    largest: StrictBool = False
    weight: StrictBool | str | StrictInt | None = True

    def apply(self, listing: Listing) -> Ties:
        """The ties that a listing stands for under these options."""
        if self.directed is not None:
            listing.directed = self.directed
        if self.reverse and not listing.directed:
            raise listing.error("reverse needs directed ties; an edge list has them with directed=true")
        return assemble(listing, reverse=self.reverse, largest=self.largest)


def from_networkx(
    graph: "nx.Graph",
    *,
    directed: bool | None = None,
    reverse: bool = False,
    largest: bool = False,
    weight: str | bool | None = True,
) -> Ties:
    """The ties of any NetworkX graph, with its node attributes. The options are those of `read`."""
    reading = Reading(directed=directed, reverse=reverse, largest=largest, weight=weight)
    return reading.apply(list_graph(graph, reading))


def list_graph(graph: "nx.Graph", reading: Reading, origin: str = "") -> Listing:
    """The ties of a NetworkX graph, as they stand."""
    place = {label: place for place, label in enumerate(graph)}
    key = "weight" if isinstance(reading.weight, bool | None) else reading.weight
    edges = list(graph.edges(data=key))
    ends = np.fromiter(chain.from_iterable((place[u], place[v]) for u, v, _ in edges), np.int64)
    names = dict.fromkeys(name for _, data in graph.nodes(data=True) for name in data)
    attributes = {str(name): [_known(data.get(name)) for _, data in graph.nodes(data=True)] for name in names}
    listing = Listing(list(graph), ends[::2], ends[1::2], None, graph.is_directed(), attributes, origin)
    if reading.directed and not graph.is_directed():
        raise listing.error("the network is undirected, so directed=true has no directions to follow")
    if reading.weight and any(weight is not None for _, _, weight in edges):
        listing.weights = np.array([_weight(listing, tie, edge[2]) for tie, edge in enumerate(edges)])
    elif key == reading.weight:
        known = {str(name) for _, _, data in graph.edges(data=True) for name in data}
        if known:
            raise listing.error(str(unknown("tie attribute", key, sorted(known))))
        raise listing.error(f"the ties have no attribute {key!r}, nor any other")
    return listing


def _known(value: Any) -> Any:
    """None for the NaN with which pandas fills a gap."""
    return None if isinstance(value, float) and value != value else value


def _weight(listing: Listing, tie: int, weight: Any) -> float:
    if weight is None:
        return 1.0  # as everywhere in NetworkX
    try:
        if isinstance(weight, Real | str | np.bool_):  # files may declare a number to be text
            return float(weight)
    except (ValueError, OverflowError):
        pass
    raise listing.error(f"{listing.name_tie(tie)} has weight {weight!r}, which is not a number")


def from_matrix(
    matrix: Any,
    *,
    directed: bool | None = None,
    reverse: bool = False,
    largest: bool = False,
    weight: bool | None = True,
) -> Ties:
    """The ties of a square matrix, sparse or dense, in which matrix[u, v] is how much u influences v.

    They are directed unless it is symmetric. The options are those of `read`.
    """
    from scipy.sparse import csr_array, issparse

    reading = Reading(directed=directed, reverse=reverse, largest=largest, weight=weight)
    matrix = matrix if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"a matrix of ties must be square and real, not {matrix.dtype} of shape {matrix.shape}"
        )
    # Not summed yet: SciPy would add up a repeated entry, and a repeated tie counts once.
    entries = matrix.tocoo() if issparse(matrix) else csr_array(matrix.astype(float)).tocoo()
    weights = entries.data.astype(float) if weight else (entries.data != 0).astype(float)
    listing = Listing(np.arange(matrix.shape[0]), entries.row, entries.col, weights, directed=True)
    if directed is None and assemble(listing) == assemble(listing, reverse=True):
        upper = entries.row <= entries.col
        return assemble(
            Listing(listing.labels, entries.row[upper], entries.col[upper], weights[upper]), largest=largest
        )
    return reading.apply(listing)
