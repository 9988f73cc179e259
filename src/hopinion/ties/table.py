"""Tables with a row for each person."""

from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Any

from hopinion.errors import InputError
from hopinion.ties.header import Layout
from hopinion.ties.labels import from_text, spelling
from hopinion.ties.sheet import Sheet, is_number, is_total, numbers, read_text

_KEYS = ("id", "person", "node", "label", "name")


def read_table(
    path: Path, key: str | None = None, known: Container[str] | None = None
) -> tuple[list[Any], dict[str, list[Any]]]:
    """People's labels, and each column's values, with None for an empty cell.

    The labels are in the `key` column: by default one named id, person, node, label or name, or the first.
    Copies of the header are left out. Given the `known` people, so are totals at the end.
    """
    sheet = Sheet(read_text(path), path.name)
    above = next((place for place, row in enumerate(sheet.head) if len(row.fields) >= sheet.width), 0)
    if sheet.width == 1:  # most cells of the last column may be empty
        above = next((place for place, row in enumerate(sheet.head[:8]) if len(row.fields) > 1), 0)
    if len(sheet.head) < above + 2 or any(map(is_number, sheet.head[above].fields[:1])):
        raise InputError(f"{path.name} needs a header that names its columns, and a row for each person")
    layout = Layout(sheet.head[: above + 1], sheet.head[above].fields, True)
    lowered = [name.casefold() for name in layout.names]
    for name, count in Counter(filter(None, lowered)).most_common(1):
        if count > 1:
            raise InputError(f"{path.name} has two columns named {name!r}")
    place = layout.column(key or next((name for name in _KEYS if name in lowered), 1))
    table = sheet.columns(layout.above[-1], len(layout.names))
    cells = [[cell.strip() for cell in table[column]] for column in table]
    rows = [row for row, fields in enumerate(zip(*cells, strict=True)) if list(fields) != layout.names]
    while known is not None and rows and is_total(last := cells[place][rows[-1]]) and last not in known:
        rows.pop()
    cells = [[column[row] for row in rows] for column in cells]
    labels, seen = from_text(cells[place]), set()
    for row, label in zip(rows, map(spelling, labels), strict=True):
        if not label or label in seen:
            fault = f"repeats {label!r}" if label else "names nobody"
            raise InputError(f"{path.name}: line {sheet.line_of(row, layout.above[-1])} {fault}")
        seen.add(label)
    columns = zip(layout.names, cells, strict=True)
    return labels, {name: _typed(column, path.name) for name, column in columns if name}


def _typed(cells: list[str], origin: str) -> list[Any]:
    """Each cell's number, or else its text."""
    try:
        values = numbers(cells, origin)
    except InputError:  # it matters only if this column is used, and then it is refused as text
        return [cell or None for cell in cells]
    # Among numbers, NA is how R writes a gap; among words it may be one.
    gaps = ("", "na", "n/a", "nan") if any(value is not None for value in values) else ("",)

    def typed(cell: str, value: float | None) -> Any:
        if value is None:
            return None if cell.lower() in gaps else cell
        return int(cell) if cell.isdigit() and len(cell) < 100 else value

    return list(map(typed, cells, values))
