"""Ties from a file."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, StrictBool, StrictInt

from hopinion.errors import InputError
from hopinion.ties.assemble import Listing
from hopinion.ties.convert import Reading
from hopinion.ties.edgelist import list_edges
from hopinion.ties.formats import list_gml, list_graphml, list_pajek
from hopinion.ties.labels import spelling
from hopinion.ties.network import Ties
from hopinion.ties.sheet import read_bytes, read_text
from hopinion.ties.table import read_table

_FORMATS = {".graphml": "graphml", ".xml": "graphml", ".gml": "gml", ".net": "pajek", ".paj": "pajek"}


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise ValueError("must be the name of a file")
    return Path(os.path.expanduser(value))  # noqa: PTH111, as Path raises for an unknown user


FilePath = Annotated[Path, BeforeValidator(_path)]


class FileReading(Reading):
    """The options of `read`."""

    path: FilePath
    format: Literal["edges", "graphml", "gml", "pajek"] | None = None
    header: StrictBool | None = None
    ignore_case: StrictBool | None = None
    source: str | StrictInt | None = None
    target: str | StrictInt | None = None
    label: str | None = None
    people: FilePath | None = None

    def read(self) -> Ties:
        """Read the file."""
        path, origin = self.path, self.path.name
        form = self.format or _FORMATS.get(Path(origin.lower().removesuffix(".gz")).suffix, "edges")
        if form == "edges" and self.label is not None and not self.people:
            raise InputError(f"{origin}: label does not apply to an edge list without a table of people")
        for option in ("header", "source", "target", "ignore_case") if form != "edges" else ():
            if getattr(self, option) is not None:
                raise InputError(f"{origin}: {option} does not apply to this kind of file")
        if form == "graphml":
            listing = list_graphml(read_bytes(path), origin, self)
        else:
            reader = {"edges": list_edges, "gml": list_gml, "pajek": list_pajek}[form]
            listing = reader(read_text(path), origin, self)
        if self.people:
            _add_people(listing, self.people, self.label if form == "edges" else None)
        return self.apply(listing)


def read(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    reverse: bool = False,
    largest: bool = False,
    weight: bool | str | int | None = True,
    people: str | os.PathLike[str] | None = None,
    label: str | None = None,
    header: bool | None = None,
    ignore_case: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    format: str | None = None,
) -> Ties:
    """Read an edge list (text or CSV), or a GraphML, GML or Pajek file. Any of them may end in .gz.

    Args:
        path: The file, in UTF-8.
        directed: True makes a line "u v" of an edge list mean that u influences v. False ignores direction.
            By default an edge list is undirected, and other files say what they are.
        reverse: Turn each tie around, as where u→v records that u follows or reads v.
        largest: Keep only the largest component, ignoring direction.
        weight: The column or tie attribute that holds weights; True finds it, and False ignores weights.
        people: A table with a row for each person. It adds node attributes, and those who have no tie.
        label: The node attribute that labels people; for an edge list, that column of the `people` table.
        header: Whether an edge list starts with a header; needed only where that cannot be told.
        ignore_case: Whether Ann and ANN in an edge list are one person; needed only if it has such a pair.
        source: The column of an edge list, by name or counted from 1, at which ties start.
        target: The column at which they end.
        format: "edges", "graphml", "gml" or "pajek", if the name of the file does not tell.

    Returns:
        The ties. Their `report()` counts the people and ties, and what was dropped.
    """
    return FileReading(**locals()).read()


def _add_people(listing: Listing, path: Path, key: str | None) -> None:
    """Replace the listing's people by the table's, who must include them."""
    known = [spelling(label) for label in listing.labels]
    labels, columns = read_table(path, key, known)
    rows = {spelling(label): row for row, label in enumerate(labels)}
    for stranger in (label for label in known if label not in rows):
        raise listing.error(f"{stranger!r} has no row in {path.name}")
    place = np.array([rows[label] for label in known], np.int64)
    for name, values in listing.attributes.items():
        by_row = dict(zip(place.tolist(), values, strict=True))
        columns.setdefault(name, [by_row.get(row) for row in range(len(labels))])
    listing.labels, listing.attributes = labels, columns
    listing.speakers, listing.listeners = place[listing.speakers], place[listing.listeners]
