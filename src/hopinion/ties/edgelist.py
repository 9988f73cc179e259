"""Edge lists: a tie on each line."""

import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.assemble import Listing
from hopinion.ties.header import Layout, find_layout
from hopinion.ties.labels import Labels, from_text
from hopinion.ties.sheet import Sheet, numbers

if TYPE_CHECKING:
    import pandas as pd

    from hopinion.ties.files import FileReading


def list_edges(text: str, origin: str, reading: "FileReading") -> Listing:
    """The ties of an edge list."""
    if text.startswith("%%MatrixMarket"):
        raise InputError(f"{origin} is a matrix, not an edge list; pass scipy.io.mmread(path) as the ties")
    sheet = Sheet(_without_dictionaries(text, reading.weight), origin)
    if not sheet.head:
        raise InputError(f"{origin} holds no ties")
    layout = find_layout(sheet, reading.header)
    if len(layout.above) == len(sheet.head):
        raise InputError(f"{origin} holds no ties")
    ends, weight = _choose_columns(sheet, layout, reading)
    after = layout.above[-1] if layout.above else None
    table = _numbered(sheet, layout, ends, weight)
    if table is None:
        table = sheet.columns(after, max(len(layout.names), 2))
    rows = _rows_of_ties(table, layout, ends)
    labels, places = _people(np.concatenate([table[end].to_numpy()[rows] for end in ends]))
    listing = Listing(labels, *np.split(places, 2), origin=origin)
    listing.line_of = partial(_line_of, sheet, layout, rows)
    _check_labels(listing, sheet)
    if weight is not None:
        listing.weights = _weights(listing, table[weight].to_numpy()[rows])
    if titles := len(layout.above) - layout.headed:
        listing.dropped = {"title lines": titles}
    return listing


def _without_dictionaries(text: str, weight: Any) -> str:
    """NetworkX ends each line with a dictionary such as {'weight': 2}. Only the weight is kept."""
    if not text.rstrip().endswith("}"):
        return text
    name = re.compile(
        rf"'{re.escape(weight if isinstance(weight, str) else 'weight')}': (?:np\.\w+\()?([^,)}}]+)"
    )
    return re.sub(r"(?m)\{('.*)?\}[ \t]*$", lambda data: (name.search(data[0]) or ["", "1"])[1], text)


def _choose_columns(
    sheet: Sheet, layout: Layout, reading: "FileReading"
) -> tuple[tuple[int, int], int | None]:
    source, target = (
        usual if name is None else layout.column(name)
        for name, usual in zip((reading.source, reading.target), layout.ends(), strict=True)
    )
    if source == target:
        raise InputError(f"{sheet.origin}: source and target are both column {layout.names[source]!r}")
    if reading.weight is True or (not layout.headed and sheet.width == 3 and isinstance(reading.weight, str)):
        return (source, target), layout.weights(sheet, (source, target))
    return (source, target), layout.column(reading.weight) if reading.weight else None


def _numbered(
    sheet: Sheet, layout: Layout, ends: tuple[int, int], weight: int | None
) -> "pd.DataFrame | None":
    """The table, if its people are plain integers. This saves most of the time and memory of large files."""
    body = sheet.head[len(layout.above) :]
    if all(len(row.fields) > end and row.fields[end].isdigit() for row in body for end in ends):
        kinds: dict[int, type] = dict.fromkeys(ends, np.int64) | ({} if weight is None else {weight: float})
        padded = re.search(r"0(?<![\w.:/+-]0)\d", sheet.text)  # 007 is a label of its own
        with suppress(ValueError, OverflowError), np.errstate(all="raise"), suppress(FloatingPointError):
            table = None if padded else sheet.columns(([None, *layout.above])[-1], len(layout.names), kinds)
            if table is not None and all(table[end].dtype == np.int64 for end in ends):
                return table
    return None


def _rows_of_ties(table: "pd.DataFrame", layout: Layout, ends: tuple[int, int]) -> np.ndarray | slice:
    """All rows but copies of the header, which are left where files were joined."""
    if not layout.headed or table[ends[0]].dtype != object:
        return slice(None)
    first, second = (table[end].to_numpy() != layout.names[end] for end in ends)
    return np.flatnonzero(first | second)


def _line_of(sheet: Sheet, layout: Layout, rows: np.ndarray | slice, tie: int) -> int:
    return sheet.line_of(tie if isinstance(rows, slice) else rows[tie], ([None, *layout.above])[-1])


def _people(ends: np.ndarray) -> tuple[Labels, np.ndarray]:
    """The distinct labels, and each end's place among them."""
    import pandas as pd

    places, labels = pd.factorize(ends)
    if ends.dtype == object:
        merged, labels = pd.factorize(np.array(from_text([label.strip() for label in labels]), object))
        return labels.tolist(), merged[places]
    return labels, places


def _check_labels(listing: Listing, sheet: Sheet) -> None:
    if isinstance(listing.labels, np.ndarray):
        return
    for place, label in enumerate(listing.labels):
        if isinstance(label, str) and (not label or "\n" in label):
            tie = int(((listing.speakers == place) | (listing.listeners == place)).argmax())
            fault = "has a quotation mark that is not closed" if label else "does not name two people"
            raise listing.error(f"line {listing.line_of and listing.line_of(tie)} {fault}")
        if sheet.hashed and str(label).startswith("#"):
            raise listing.error(
                f"{sheet.hashed[0]!r} may be a comment or a tie; quote labels that start with #"
            )


def _weights(listing: Listing, column: np.ndarray) -> np.ndarray:
    import pandas as pd

    if column.dtype != object:
        return column
    places, texts = pd.factorize(column)
    values = numbers([text.strip() for text in texts], listing.origin)
    if None in values:
        text = texts[values.index(None)].strip()
        fault = f"has weight {text!r}, which is not a number" if text else "has no weight"
        raise listing.error(f"{listing.name_tie(int((places == values.index(None)).argmax()))} {fault}")
    return np.array(values)[places]
