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
    path: Path, key: str | None = None, known: Sequence[str] = (), only: str | None = None
) -> tuple[list[Any], dict[str, list[Any]]]:
    """People's labels, and the values of each column or of `only` one, with None for a gap.

    The labels are in the `key` column. By default it is the usual one that has most of the `known` people.
    Given those, totals at the end are left out.
    """
    sheet = _sheet(path, ["nodes", "vertices", "people"])
    table, header = _cells(sheet, None)
    if not len(table) or not isinstance(table.columns[0], str) or is_number(table.columns[0]):
        raise InputError(f"{path.name} needs a header that names its columns, and a row for each person")
    names = {name.casefold(): name for name in table}
    for name in (key, only):
        if name is not None and name.casefold() not in names:
            raise InputError(f"{path.name}: {unknown('column', name, table.columns)}")
    if key:
        cells = table[names[key.casefold()]].tolist()
    else:
        cells = _likeliest(
            [table[names[name]] for name in _KEYS if name in names] + [table.iloc[:, 0]], known
        )
    while known and cells and is_total(cells[-1]) and cells[-1] not in known:
        cells.pop()
    labels, seen = from_text(cells), set()
    for row, label in zip(table.index, map(spelling, labels), strict=False):
        if not label or label in seen:
            fault = f"repeats {label!r}" if label else "names nobody"
            raise InputError(f"{path.name}: line {sheet.line_of(row, header)} {fault}")
        seen.add(label)
    wanted = [names[only.casefold()]] if only else filter(None, table)
    return labels, {name: _typed(table[name].tolist()[: len(labels)]) for name in wanted}


def _likeliest(columns: list["pd.Series"], known: Sequence[str]) -> list[str]:
    """The cells of the first column that has most of the known people."""
    candidates = list({column.name: column.tolist() for column in columns}.values())
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda cells: len({*known}.intersection(map(spelling, from_text(cells)))))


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
    distinct = list(dict.fromkeys(cells))
    try:
        values = numbers(distinct, "")
    except InputError:  # it matters only if this column is used, and then it is refused as text
        return [cell or None for cell in cells]
    # Among numbers, NA is how R writes a gap; among words it may be one.
    gaps = ("", "na", "n/a", "nan") if any(value is not None for value in values) else ("",)

    def typed(cell: str, value: float | None) -> Any:
        if value is None:
            return None if cell.lower() in gaps else cell
        return int(cell) if cell.isdigit() and len(cell) < 100 else value

    meanings = dict(zip(distinct, map(typed, distinct, values), strict=True))
    return [meanings[cell] for cell in cells]
