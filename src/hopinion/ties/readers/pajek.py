"""Pajek's networks and projects. NetworkX's reader would miss all but the first section of ties."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.runs import memory
from hopinion.ties.assemble import RawTies
from hopinion.ties.numerals import NUMBER
from hopinion.ties.readers.meaning import choose_relations
from hopinion.ties.readers.names import PERSON_BYTES
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.readers.records import label_by
from hopinion.ties.readers.text import as_text

_ARC, _EDGE, _ENTRY = range(3)
_OF_PEOPLE = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


class _Section(NamedTuple):
    kind: str
    heading: str
    line: int
    body: str

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, text in enumerate(self.body.split("\n"), self.line):
            if text.strip() and not text.lstrip().startswith(("%", "#")):
                yield line, [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', text)]


class _Network(NamedTuple):
    title: str
    labels: list[Any]
    first_mode: int  # how many of the people are in the first of two sets, or 0


def list_pajek(content: bytes, options: FileOptions) -> RawTies:
    """Each network of a project counts as a relation. Partitions and vectors become node attributes."""
    origin = options.path.name
    if options.weight_name is not None:
        raise InputError(f"{origin}: the weights of a Pajek file have no name; give weight=true or false")
    networks, ties, relations, attributes = _parse(as_text(content, options.path), origin)
    table = np.array(ties, float).reshape(-1, 7)
    speakers, listeners, kinds, lines, network, relation = table[:, :6].astype(np.int64).T
    parts, places = np.unique(network << 32 | relation, return_inverse=True)
    titles = [_title(networks, relations, *divmod(part, 2**32)) for part in parts.tolist()]
    kept = choose_relations(np.array(titles, object)[places], options, relations)
    _, labels, first_mode = networks[network[kept[0]] if len(kept) else 0]
    if any(networks[other].labels != labels for other in np.unique(network[kept])):
        raise InputError(f"{origin}: the networks asked for do not have the same people")
    attributes = {name: values for name, values in attributes.items() if len(values) == len(labels)}
    if first_mode:
        attributes["mode"] = [1] * first_mode + [2] * (len(labels) - first_mode)
    raw = RawTies(list(range(1, len(labels) + 1)), speakers, listeners, table[:, 6], origin=origin)
    raw.directed, raw.mutual = True if (kinds[kept] == _ARC).any() else None, kinds == _EDGE
    raw.attributes, raw.line_of, raw.weight_column = attributes | {"label": labels}, lines.item, "the values"
    raw.select(kept)
    return label_by(raw, options.label)


def _parse(text: str, origin: str) -> tuple[list[_Network], list[Any], dict[str, str], dict[str, list[Any]]]:
    """The networks, all their ties, the names of numbered relations, and the partitions and vectors."""
    networks: list[_Network] = []
    ties: list[Any] = []
    relations, attributes, owner = {}, {}, _Section("", "", 0, "")
    for section in _sections(text):
        if section.kind in ("*network", *_OF_PEOPLE):
            owner = section
        elif section.kind != "*vertices":
            number, name = re.findall(r'^(?::(\d+))?\s*(?:"(.*)")?', section.heading)[0]
            if number and name:
                relations[number] = name
            ties += _ties(section, networks, number, origin)
        elif owner.kind in ("*partition", "*vector"):
            name = re.sub(r"\.(clu|vec)$", "", owner.heading.strip('"')) or owner.kind[1:]
            attributes[name] = [_value(words[0]) for _, words in section.rows()]
        elif owner.kind not in _OF_PEOPLE:
            taken = owner.heading in ("", *(network.title for network in networks))
            networks.append(_network(section, str(len(networks) + 1) if taken else owner.heading, origin))
    if not networks:
        raise InputError(
            f"{origin} has no line *Vertices, and so no people; an edge list needs format='edges'"
        )
    return networks, ties, relations, attributes


def _title(networks: list[_Network], relations: dict[str, str], network: int, relation: int) -> str:
    name = relations.get(str(relation), str(relation))
    if len(networks) == 1:
        return name
    return f"{networks[network].title}: {name}" if relation else networks[network].title


def _sections(text: str) -> Iterator[_Section]:
    before, *parts = re.split(r"(?m)^[ \t]*(\*[A-Za-z]+)(.*)", text)
    line = before.count("\n") + 1
    for kind, heading, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield _Section(kind.lower(), heading.strip(), line, body)
        line += body.count("\n")


@contextmanager
def _at(origin: str, line: list[int]) -> Iterator[None]:
    """Errors name the line that was being read."""
    try:
        yield
    except (ValueError, IndexError) as error:
        cause = error if isinstance(error, InputError) else "this is not a line of a Pajek file"
        raise InputError(f"{origin}, line {line[0]}: {cause}") from None


def _network(section: _Section, title: str, origin: str) -> _Network:
    with _at(origin, line := [section.line]):
        people, *first_mode = map(int, section.heading.partition("%")[0].split())
        memory.require(PERSON_BYTES * people, f"reading {origin}")
        labels: list[Any] = list(range(1, people + 1))
        for line[0], words in section.rows():
            labels[_vertex(words[0], people)] = "".join(words[1:2]).strip() or words[0]
    return _Network(title, labels, first_mode[0] if first_mode and 0 < first_mode[0] < people else 0)


def _ties(
    section: _Section, networks: list[_Network], relation: str, origin: str
) -> Iterator[tuple[Any, ...]]:
    """Speaker, listener, kind, line, network, relation and weight."""
    with _at(origin, line := [section.line]):
        _, labels, first_mode = networks[-1]
        people, rows, cells = len(labels), first_mode or len(labels), 0
        kind = {"*arcs": _ARC, "*edge": _EDGE}.get(section.kind[:5], _EDGE if first_mode else _ENTRY)
        for line[0], words in section.rows():
            number = int(words.pop(0)[:-1] if words[0].endswith(":") else relation or 0) % 2**31
            if section.kind in ("*edges", "*arcs"):
                styled = len(words) > 3 and words[2].isalpha() and len(words[2]) <= 2  # as in: 1 2 c Blue
                weight = "1" if len(words) < 3 or styled or words[2].startswith("[") else words[2]
                found = [(_vertex(words[0], people), _vertex(words[1], people), _weight(weight))]
            elif section.kind in ("*edgeslist", "*arcslist"):
                found = [(_vertex(words[0], people), _vertex(word, people), 1.0) for word in words[1:]]
            elif section.kind == "*matrix" and cells + len(words) <= rows * (people - first_mode):
                entries = (
                    (*divmod(cell, people - first_mode), _weight(word))
                    for cell, word in enumerate(words, cells)
                )
                found = [(row, first_mode + column, weight) for row, column, weight in entries if weight]
                cells += len(words)
            else:
                raise ValueError
            yield from ((u, v, kind, line[0], len(networks) - 1, number, weight) for u, v, weight in found)
        if section.kind == "*matrix" and cells < rows * (people - first_mode):
            raise InputError(
                f"rows are missing: the matrix ends after {cells // (people - first_mode):,} of {rows:,}"
            )


def _vertex(word: str, people: int) -> int:
    if not 1 <= int(word) <= people:
        raise InputError(f"there is no vertex {word} among the {people:,} that *Vertices announces")
    return int(word) - 1


def _weight(word: str) -> float:
    if not NUMBER.fullmatch(word):
        raise InputError(f"the weight {word!r} is not a number")
    return float(word)


def _value(word: str) -> Any:
    if not NUMBER.fullmatch(word):
        return word
    return int(float(word)) if float(word).is_integer() else float(word)
