"""Adjacency matrices in text or in a workbook, with or without names."""

import re
from itertools import islice

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.assemble import RawTies
from hopinion.ties.convert import align, list_entries
from hopinion.ties.labels import from_text
from hopinion.ties.numerals import is_number, numbers
from hopinion.ties.readers.header import are_column_names, named_ends
from hopinion.ties.readers.names import two_modes
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.readers.sheet import HEAD, Sheet

_BLANKS = ("", "NA", "NaN", "nan", "-", "x", "X")  # on the diagonal
_ZERO, _ONE = (
    re.compile(rf"({digit})([.,]0*)?(e\+0+)?").fullmatch for digit in ("|".join(["0", *_BLANKS]), 1)
)


def _margins(sheet: Sheet, header: bool | None) -> tuple[int, list[str], bool]:
    """The row at which the entries begin, the names of the columns, and whether the rows have names."""
    widest = sheet.width if sheet.separator == " " else np.inf  # a title is divided by blanks too
    lengths = [len(row.fields) for row in sheet.head]
    place = next((place for place, n in enumerate(lengths) if max(sheet.width - 1, 2) <= n <= widest), 0)
    first, short = sheet.head[place].fields, sheet.lacks_corner(place)
    labels = [row.fields[0] for row in islice(sheet.rows(sheet.head[place]), len(first) + 1)]
    worded = any(label not in _BLANKS and not is_number(label) for label in labels)
    if header is None:
        counted = first == [str(n) for n in range(len(labels))]  # by pandas
        cornered = not is_number(first[0]) and (first[1:] == labels or (not first[0] and all(first[1:])))
        header = short or counted or cornered or not all(map(is_number, filter(None, first[1:])))
    if not header:
        return place, [], worded
    corner = not short and (worded or not first[0] or len(first) == len(labels) + 1)
    # R writes "Ann Lee" above a column as Ann.Lee, and 7 as X7.
    mangled = {re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", label)): label for label in labels}
    mangled |= {label.upper(): label for label in labels} | {label.lower(): label for label in labels}
    mangled |= {label: label for label in labels}
    return place + 1, [mangled.get(name, name) for name in first[corner:]], corner or short


def is_matrix(sheet: Sheet, header: bool | None) -> bool:
    """Whether the names or the entries of a sheet show that it is no edge list. It raises if in doubt."""
    start, names, labelled = _margins(sheet, header)
    labels = [row.fields[0] for row in sheet.head[start:]]
    rows = [row.fields[labelled:] for row in sheet.head[start:]]
    size = max(map(len, [names, *rows]))
    if min(len(rows), size) < 2 or named_ends(names):
        return False
    square = len(rows) == size or (len(rows) < size and len(sheet.head) == HEAD)
    if labelled and {*labels} <= {*names} and (square or len({*labels}) > 2):
        return True
    top = sheet.head[start - 1].fields if names else [""]
    headers = [*sheet.commented_names(), *[top] * (1 < len(top) < 6 and top[0] != "V1")]
    numeric = all(is_number(cell) or cell in _BLANKS for cell in set().union(*rows))
    if not numeric or any(map(are_column_names, headers)):
        return False
    if names and labelled and len({*labels}) == len(labels) and not any(map(is_number, labels)):
        return size > 2 or not top[0]
    rows = [row + ["0"] * (size - len(row)) for row in rows]
    zero, one = (np.array([[bool(form(cell)) for cell in row] for row in rows]) for form in (_ZERO, _ONE))
    plain = bool(zero.any() and (zero | one).all())
    if size > 3 or (size == 3 and labelled and names):
        column, level = [row[0] for row in rows], zero.diagonal().all() or one.diagonal().all()
        mirrored, fractions = column == rows[0][: len(rows)], isinstance(from_text(column)[0], str)
        sparse = bool(zero[:, :4].mean(axis=0).min() >= 0.25)
        return plain or sparse or (square and (bool(level) or mirrored or fractions))
    if size == 3 and square and (plain or zero.diagonal().all()) and header is not False:
        raise InputError(
            f"{sheet.origin} may be a matrix; give format='matrix' if it is, or format='edges' if line "
            f"{sheet.head[start].line} is a tie between {rows[0][0]} and {rows[0][1]} of weight {rows[0][2]}"
        )
    return False


def list_matrix(sheet: Sheet, options: FileOptions) -> RawTies:
    """The ties of a matrix. An empty cell is no tie."""
    import pandas as pd

    start, names, labelled = _margins(sheet, options.header)
    after = sheet.head[start - 1] if start else None
    size = len(names) or max(len(row.fields) - labelled for row in sheet.head[start:] or sheet.head)
    cells = sheet.columns(after, size + labelled).to_numpy()
    places, texts = pd.factorize(cells[:, labelled:].ravel())
    texts = [text.strip() or "0" for text in texts]
    entries = np.array(numbers(texts, sheet.origin), float)[places].reshape(len(cells), size)
    rows = from_text([cell.strip() for cell in cells[:, 0]]) if labelled else []
    columns = from_text(names)
    if not options.two_mode and {*rows} & {*columns}:
        for name in sorted({*rows} ^ {*columns}, key=str):
            raise InputError(
                f"{sheet.origin}: the matrix has {name!r} as a row or as a column, but not as both"
            )
    for row, column in np.argwhere(np.isnan(entries)):
        own = rows[row] == columns[column] if rows and columns else row == column
        if not (own and cells[row, column + labelled].strip() in _BLANKS):
            cell = cells[row, column + labelled][:30]
            raise InputError(
                f"{sheet.origin}: line {sheet.line_of(row, after)} has {cell!r}, which is not a number"
            )
        entries[row, column] = 0
    if len(cells) != size and not options.two_mode:
        raise InputError(
            f"{sheet.origin} seems a matrix of {len(cells):,} rows and {size:,} columns; give "
            "two_mode=true if they are two sets, such as people and events, or head two columns source and "
            "target if each line is a tie"
        )
    raw = list_entries(entries)
    if options.two_mode:
        weights = raw.weights
        raw = two_modes(rows or range(len(cells)), columns or range(size), raw.speakers, raw.listeners)
        raw.weights = weights
    raw.origin, raw.weight_column = sheet.origin, "the entries"
    if not options.two_mode and (rows or columns):
        align(raw, rows or columns, columns or rows)
    return raw
