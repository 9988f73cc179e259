"""GraphML, GML and Pajek files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.runs import memory
from hopinion.ties.assemble import Listing
from hopinion.ties.convert import WEIGHT_NAMES, list_graph
from hopinion.ties.labels import from_text
from hopinion.ties.sheet import is_number

if TYPE_CHECKING:
    import networkx as nx

    from hopinion.ties.files import FileReading

_PERSON_BYTES = 400


def list_graphml(content: bytes, origin: str, reading: "FileReading") -> Listing:
    """The ties of a GraphML file. People are labelled by their ids."""
    import networkx as nx

    graph = _parsed(
        lambda: nx.read_graphml(io.BytesIO(content.lstrip()), force_multigraph=True), origin, "GraphML"
    )
    for part, items in (("node", graph.nodes(data=True)), ("edge", graph.edges(data=True))):
        for *_, data in items:  # NetworkX reads the file's defaults, but does not apply them
            data.update(graph.graph.get(f"{part}_default", {}) | data)
    return _labelled(_list(graph, origin, reading), reading.label or "id")


def list_gml(text: str, origin: str, reading: "FileReading") -> Listing:
    """The ties of a GML file. People keep their labels if each has a different one, and else their ids."""
    import networkx as nx

    # NetworkX refuses a repeated tie, except in a multigraph.
    text = re.sub(r"(?m)^[^#\"\n]*?\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    graph = _parsed(lambda: nx.parse_gml(text, label=None), origin, "GML")
    return _labelled(_list(graph, origin, reading), reading.label)


def _parsed(parse: Callable[[], "nx.Graph"], origin: str, form: str) -> "nx.Graph":
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except MemoryError:
        raise
    except Exception as error:  # NetworkX lets all kinds through for a damaged file
        raise InputError(f"{origin} is not valid {form}: {' '.join(str(error).split())[:200]}") from None


def _list(graph: "nx.Graph", origin: str, reading: "FileReading") -> Listing:
    if reading.weight is True:
        found = {name.casefold(): name for _, _, data in graph.edges(data=True) for name in data}
        reading = reading.replace(weight=next((found[name] for name in WEIGHT_NAMES if name in found), False))
    return list_graph(graph, reading, origin)


def _labelled(listing: Listing, attribute: str | None) -> Listing:
    """Label people by a node attribute; by default by "label", if that tells them all apart."""
    attributes = {"id": list(listing.labels), **listing.attributes}
    if attribute is not None and attribute not in attributes:
        raise listing.error(str(unknown("node attribute", attribute, attributes)))
    for name in (attribute or "label", "id"):
        given = attributes.get(name, [None])
        labels = from_text([str(label) for label in given])
        if None not in given and len(set(labels)) == len(labels):
            listing.labels, listing.attributes = labels, attributes
            return listing
        if attribute:
            break
    raise listing.error(f"the node attribute {name!r} does not give each person a label of their own")


def list_pajek(text: str, origin: str, reading: "FileReading") -> Listing:
    """The ties of a Pajek file. NetworkX's reader would miss all but the first section of ties."""
    if not isinstance(reading.weight, bool | None):
        raise InputError(f"{origin}: the weights of a Pajek file have no name; give weight=true or false")
    names: list[str | None] = []
    ties: list[tuple[int, int, float, int]] = []
    both_ways: list[bool] = []
    for section, row, line, words in _pajek_lines(text):
        try:
            if section == "*vertices" and row < 0:
                memory.require(_PERSON_BYTES * int(words[1]), f"reading {origin}")
                names = [None] * int(words[1])
            elif section == "*vertices":
                names[_vertex(words[0], names)] = words[1] if len(words) > 1 else words[0]
            elif row >= 0 and section not in ("*network", "*partition", "*vector"):
                found = list(_pajek_ties(section, row, words, names))
                ties += [(*tie, line) for tie in found]
                both_ways += [section.startswith("*edges")] * len(found)
        except (ValueError, IndexError) as error:
            cause = error if isinstance(error, InputError) else "this is not a line of a Pajek file"
            raise InputError(f"{origin}, line {line}: {cause}") from None
    directed = not all(both_ways)
    if directed:
        ties += [
            (v, u, w, at) for (u, v, w, at), edge in zip(ties, both_ways, strict=True) if edge and u != v
        ]
    table = np.array(ties, float).reshape(-1, 4)
    speakers, listeners, lines = (table[:, column].astype(np.int64) for column in (0, 1, 3))
    numbers = list(range(1, len(names) + 1))
    labels = [name or number for name, number in zip(names, numbers, strict=True)]
    weights = table[:, 2] if reading.weight else None
    listing = Listing(numbers, speakers, listeners, weights, directed, {"label": labels}, origin, lines.item)
    return _labelled(listing, reading.label)


def _pajek_lines(text: str) -> Iterator[tuple[str, int, int, list[str]]]:
    """Section, row in the section (−1 for its heading), line number and words."""
    section, row, people = "", 0, False
    for line, content in enumerate(text.split("\n"), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', content)]
        if not words or content.lstrip().startswith(("%", "#")):
            continue
        if words[0].startswith("*"):
            section, row = words[0].lower(), -1
            if people and section in ("*vertices", "*network", "*partition", "*vector"):
                return  # a project file goes on with other things
            people |= section == "*vertices"
        if section:
            yield section, row, line, words
        row += 1


def _pajek_ties(
    section: str, row: int, words: list[str], names: list[Any]
) -> Iterator[tuple[int, int, float]]:
    if section in ("*edges", "*arcs"):
        styled = len(words) > 3 and words[2].isalpha() and len(words[2]) <= 2  # as in: 1 2 c Blue
        weight = "1" if len(words) < 3 or styled else words[2]
        yield _vertex(words[0], names), _vertex(words[1], names), _weight(weight)
    elif section in ("*edgeslist", "*arcslist"):
        yield from ((_vertex(words[0], names), _vertex(word, names), 1.0) for word in words[1:])
    elif section == "*matrix" and len(words) == len(names) > row:
        yield from ((row, column, _weight(word)) for column, word in enumerate(words) if _weight(word))
    else:
        raise ValueError


def _vertex(word: str, names: list[Any]) -> int:
    if not 1 <= int(word) <= len(names):
        raise InputError(f"there is no vertex {word} among the {len(names):,} that *Vertices announces")
    return int(word) - 1


def _weight(word: str) -> float:
    if not is_number(word) or "," in word:
        raise InputError(f"the weight {word!r} is not a number")
    return float(word)
