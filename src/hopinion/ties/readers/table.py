"""Tables as people save them: any, and those with a row for each person."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hopinion.errors import InputError, unknown
from hopinion.ties.labels import from_text, spelling
from hopinion.ties.numerals import is_number, numbers
from hopinion.ties.readers.sheet import Row, Sheet, is_total
from hopinion.ties.readers.text import as_text, read_bytes

if TYPE_CHECKING:
    import pandas as pd

_KEYS = ("id", "person", "node", "label", "name", "index")


def read_cells(path: str | os.PathLike[str], header: bool | None = None) -> "pd.DataFrame":
    """A text or Excel table with its cells as text, without titles, comments, empty rows and a total.

    By default its first row is a header unless it holds only numbers. Without one, the columns are 1..n. A
    first column named "" holds the row names that pandas and R write.
    """
    table = _cells(_sheet(Path(path)), header)[0].reset_index(drop=True)
    totals = [is_total(cell) for cell in table.iloc[:, 0]]
    return table[:-1] if totals[-1:] == [True] and sum(totals) == 1 else table


def read_people(
    path: Path, key: str | None = None, known: Sequence[str] = ()
) -> tuple[list[Any], dict[str, list[Any]]]:
    """People's labels, and each column's values, with None for a gap.

    The labels are in the `key` column. By default it is the first of the usual ones that has all the `known`
    people. Given those, totals at the end are left out.
    """
    sheet = _sheet(path, ["nodes", "vertices", "people"])
    table, header = _cells(sheet, None)
    names = [str(name).casefold() for name in table]
    if not len(table) or not isinstance(table.columns[0], str) or is_number(names[0]):
        raise InputError(f"{path.name} needs a header that names its columns, and a row for each person")
    if key is not None and key.casefold() not in names:
        raise InputError(f"{path.name}: {unknown('column', key, table.columns)}")
    places = [
        names.index(name) for name in ([key.casefold()] if key else [*_KEYS, names[0]]) if name in names
    ]
    cells = [table.iloc[:, place].tolist() for place in range(len(names))]
    place = max(places, key=lambda place: len(set(known) & set(map(spelling, from_text(cells[place])))))
    count = len(table)
    while known and count and is_total(last := cells[place][count - 1]) and last not in known:
        count -= 1
    labels, seen = from_text(cells[place][:count]), set()
    for row, label in zip(table.index, map(spelling, labels), strict=False):
        if not label or label in seen:
            fault = f"repeats {label!r}" if label else "names nobody"
            raise InputError(f"{path.name}: line {sheet.line_of(row, header)} {fault}")
        seen.add(label)
    return labels, {name: _typed(column[:count]) for name, column in zip(table, cells, strict=True) if name}


def _sheet(path: Path, wanted: Sequence[str] = ()) -> Sheet:
    sheet = Sheet(as_text(read_bytes(path), path, wanted), path.name)
    if not sheet.head:
        raise InputError(f"{path.name} holds no table")
    return sheet


def _cells(sheet: Sheet, header: bool | None) -> tuple["pd.DataFrame", Row | None]:
    """The table, with each row's place in the sheet as its index, and the row after which it begins."""
    above, names = _find_names(sheet, header)
    sheet.require_distinct(names)
    width = len(names) or max(len(row.fields) for row in sheet.head if not above or row.line > above.line)
    table = sheet.columns(above, width).map(str.strip).astype(object).reset_index(drop=True)
    table.columns = names or range(1, width + 1)
    return table[(table != names).any(axis=1)] if names else table, above  # joined files repeat the header


def _find_names(sheet: Sheet, header: bool | None) -> tuple[Row | None, list[str]]:
    rows = sheet.head
    for place, row in enumerate(rows[:8]):
        if header is not False and row.quoted and sheet.lacks_corner(place):
            return row, ["", *row.fields]
        if sheet.separator == " " and len(row.fields) > sheet.width and not is_number(row.fields[0]):
            continue  # a sentence
        if len(row.fields) >= max(sheet.width, 2):  # more than the width, if most of the last cells are empty
            break
    else:
        place = next(place for place, row in enumerate(rows) if len(row.fields) >= sheet.width)
    first, above = rows[place].fields, rows[place - 1] if place else None
    if header is False:
        return above, []
    for names in sheet.commented_names():
        keyed = [not set(_KEYS).isdisjoint(map(str.casefold, fields)) for fields in (names, first)]
        if is_number(first[0]) or keyed == [True, False]:
            return above, names
    if header is None:
        counted = first[:3] in (["", "0", "1"], ["", "1", "2"])  # by pandas or R
        header = counted or not all(is_number(field) for field in first if field)
    return (rows[place], first) if header else (above, [])


def _typed(cells: list[str]) -> list[Any]:
    """Each cell's number, or else its text."""
    try:
        values = numbers(cells, "")
    except InputError:  # it matters only if this column is used, and then it is refused as text
        return [cell or None for cell in cells]
    # Among numbers, NA is how R writes a gap; among words it may be one.
    gaps = ("", "na", "n/a", "nan") if any(value is not None for value in values) else ("",)

    def typed(cell: str, value: float | None) -> Any:
        if value is None:
            return None if cell.lower() in gaps else cell
        return int(cell) if cell.isdigit() and len(cell) < 100 else value

    return list(map(typed, cells, values))
