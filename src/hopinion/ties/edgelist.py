"""Edge lists: a tie on each line."""

import re
import unicodedata
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.assemble import Listing
from hopinion.ties.header import Layout, find_layout
from hopinion.ties.labels import Labels, from_text
from hopinion.ties.sheet import Sheet, is_number, is_total, numbers

if TYPE_CHECKING:
    import pandas as pd

    from hopinion.ties.files import FileReading

# The fields, joined by tabs, of (Ann, Bo), of Ann -> Bo, of Ann-Bo, and of Ann: Bo, Cy.
_NOTATION = re.compile(
    r"[(\[{][^\t)\]}]*\t.*|[^\t]+\t(<?[-–—=]+>?|[→↔&]|and)\t[^\t\d].*|\d+\t<?-+>?\t.*|[^\t]+[-–>→][^\t]+"
    r"|[^\t]+:\t.*|[^\t:]+: [^\t:]+(\t[^:]*)?"
)


def list_edges(text: str, origin: str, reading: "FileReading") -> Listing:
    """The ties of an edge list."""
    if text.startswith("%%MatrixMarket"):
        raise InputError(f"{origin} is a matrix, not an edge list; pass scipy.io.mmread(path) as the ties")
    sheet = Sheet(_without_dictionaries(text, reading.weight), origin)
    if not sheet.head:
        raise InputError(f"{origin} holds no ties")
    if reading.header is None:
        _refuse_other_notations(sheet)
    layout = find_layout(sheet, reading.header)
    if len(layout.above) == len(sheet.head):
        raise InputError(f"{origin} holds no ties")
    ends, weight = _choose_columns(sheet, layout, reading)
    table = _compact(sheet, layout, ends, weight)
    if table is None:
        table = sheet.columns(layout.last_above, max(len(layout.names), 2))
    rows = _rows_of_ties(table, layout, ends)
    cells = np.concatenate([table[end].to_numpy()[rows] for end in ends])
    if not len(cells):
        raise InputError(f"{origin} holds no ties")
    labels, places = _people(cells, reading.ignore_case, origin)
    speakers, listeners = np.split(places, 2)
    listing = Listing(labels, speakers, listeners, origin=origin)
    listing.line_of = partial(_line_of, sheet, layout, rows)
    _check_labels(listing, sheet)
    if weight is not None:
        listing.weights = _weights(listing, table[weight].to_numpy()[rows])
    if titles := len(layout.above) - layout.headed:
        listing.dropped = {"title lines": titles}
    return listing


def _refuse_other_notations(sheet: Sheet) -> None:
    """Raise for what is no edge list, but could be read as one."""
    rows = [row.fields for row in sheet.head]
    if len(rows) == 3 and all(len(row) == 3 and {*row} <= {"0", "1"} for row in rows):
        raise InputError(f"{sheet.origin} may be a matrix; give it to hp.ties.from_matrix, or header=false")
    strange = [row for row in sheet.head if _NOTATION.fullmatch("\t".join(row.fields)[:200])]
    if 2 * len(strange) > len(rows):
        raise InputError(
            f"{sheet.origin}: line {strange[0].line} is not two names with a comma, tab or blank between "
            "them; write each tie like Ann,Bo, or give header=false if these are the names"
        )


def _without_dictionaries(text: str, weight: Any) -> str:
    """NetworkX ends each line with a dictionary such as {'weight': 2}. Only the weight is kept."""
    if not text.rstrip().endswith("}"):
        return text
    name = re.compile(
        rf"'{re.escape(weight if isinstance(weight, str) else 'weight')}': (?:np\.\w+\()?([^,)}}]+)"
    )
    line = re.compile(r"(?m)^([^{\n]*)(\{(?:'.*)?\})[ \t]*$")
    return line.sub(lambda parts: parts[1] + (name.search(parts[2]) or ["", "1"])[1], text)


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


def _compact(
    sheet: Sheet, layout: Layout, ends: tuple[int, int], weight: int | None
) -> "pd.DataFrame | None":
    """The table with labels as integers or as bytes of one width, if they all fit that form.

    A Python string for each cell would treble the time that a large file takes.
    """
    seen = [
        row.fields[end] for row in sheet.head[len(layout.above) :] for end in ends if end < len(row.fields)
    ]
    width = 8 * (max((len(label.encode()) for label in seen), default=0) // 8 + 1)
    padded = r"0(?<![\w.:/+-]0)\d"  # 007 is not 7
    numbered = all(map(str.isdigit, seen)) and not re.search(padded, sheet.text)
    forms = ["i8"] if numbered else [f"S{size}" for size in (width, 2 * width) if size <= 64]
    for kind in map(np.dtype, forms):
        kinds = dict.fromkeys(ends, kind) | ({} if weight is None else {weight: np.dtype(float)})
        try:
            with np.errstate(all="raise"):
                table = sheet.columns(layout.last_above, len(layout.names), kinds)
        except (ValueError, OverflowError, FloatingPointError):
            return None
        columns = [table[end].to_numpy() for end in ends]
        if any(column.dtype != kind or (not numbered and (column == b"").any()) for column in columns):
            return None
        if numbered or all(np.strings.str_len(column).max() < kind.itemsize for column in columns):
            return table  # no label was cut short
    return None


def _rows_of_ties(table: "pd.DataFrame", layout: Layout, ends: tuple[int, int]) -> np.ndarray | slice:
    """All rows but copies of the header, which are left where files were joined."""
    kind = table[ends[0]].dtype.kind
    if not layout.headed or kind == "i":
        return slice(None)
    names = [name.encode() if kind == "S" else name for name in layout.names]
    first, second = (table[end].to_numpy() != names[end] for end in ends)
    return np.flatnonzero(first | second)


def _line_of(sheet: Sheet, layout: Layout, rows: np.ndarray | slice, tie: int) -> int:
    return sheet.line_of(tie if isinstance(rows, slice) else rows[tie], layout.last_above)


def _people(ends: np.ndarray, ignore_case: bool | None, origin: str) -> tuple[Labels, np.ndarray]:
    """The distinct labels, and each end's place among them."""
    import pandas as pd

    places, labels = _factorize_bytes(ends) if ends.dtype.kind == "S" else pd.factorize(ends)
    if ends.dtype.kind == "i":
        return labels, places
    texts = [label.strip() for label in labels]
    if ignore_case is not False:
        texts = _in_one_case(texts, bool(ignore_case), origin)
    merged, labels = pd.factorize(np.array(from_text(texts), object))
    return labels.tolist(), merged[places]


def _factorize_bytes(ends: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Number the labels by their first eight bytes, then tell them apart by each further eight."""
    import pandas as pd

    words = ends.view(np.uint64).reshape(len(ends), -1).T
    places = pd.factorize(words[0])[0]
    for word in filter(np.any, words[1:]):
        further, distinct = pd.factorize(word)
        places = pd.factorize(places * len(distinct) + further)[0]
    example = np.empty(places.max() + 1, np.int64)
    example[places] = np.arange(len(ends))
    return places, [label.decode() for label in ends[example].tolist()]


def _in_one_case(texts: list[str], merge: bool, origin: str) -> list[str]:
    """Labels that differ only in case, width or a last dot get one spelling, or an error."""
    folded = [unicodedata.normalize("NFKC", text).casefold().rstrip(".") or text for text in texts]
    if len(set(folded)) == len(texts):
        return texts
    spelled: dict[str, str] = {}
    for key, text in zip(folded, texts, strict=True):
        other = spelled.setdefault(key, text)
        if other != text and len(text) > 1 and not merge:
            raise InputError(
                f"{origin}: {other!r} and {text!r} may be one person or two; give ignore_case=true or false"
            )
        spelled[key] = min(other, text, key=lambda name: (not name.istitle(), name))
    return [spelled[key] for key in folded] if merge else texts


def _check_labels(listing: Listing, sheet: Sheet) -> None:
    if isinstance(listing.labels, np.ndarray):
        return
    first, second = (str(listing.labels[end[-1]]) for end in (listing.speakers, listing.listeners))
    if is_total(first) and is_number(second) and (listing.speakers == listing.speakers[-1]).sum() == 1:
        raise listing.error(f"the last line, {first!r}, looks like a total and not like a tie; delete it")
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
