"""Contacts from a file or a DataFrame: a time and two people on each line."""

import os
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import StrictBool, StrictInt

from hopinion.errors import InputError
from hopinion.parameters import Parameters
from hopinion.tables.files import FilePath, as_text, read_bytes, suffix_of
from hopinion.tables.numerals import is_number
from hopinion.tables.sheet import HEAD, MOST_TITLES, Row, Sheet
from hopinion.tables.workbooks import WORKBOOKS, workbook_text
from hopinion.ties.assemble import RawTies
from hopinion.ties.labels import pack
from hopinion.ties.layers import in_order, starts_of_runs
from hopinion.ties.network import Notes
from hopinion.ties.readers.contact_columns import ContactColumns, find_columns
from hopinion.ties.readers.edges import Konect, declared_direction, read_rows
from hopinion.ties.readers.header import Header, are_column_names, by_column
from hopinion.ties.readers.times import is_date, read_times
from hopinion.ties.temporal import Contacts, Window

if TYPE_CHECKING:
    import pandas as pd

_TABLE = "the table"


class ContactOptions(Parameters):
    """The options of `contacts`."""

    path: FilePath | None = None
    window: Window
    repeat: StrictBool = False
    time: str | StrictInt | None = None
    source: str | StrictInt | None = None
    target: str | StrictInt | None = None
    directed: StrictBool | None = None
    header: StrictBool | None = None
    ignore_case: StrictBool | None = None
    sheet: str | None = None
    encoding: str | None = None

    @property
    def columns(self) -> dict[str, str | int]:
        """Those that were named."""
        given = {"time": self.time, "source": self.source, "target": self.target}
        return {role: name for role, name in given.items() if name is not None}


def contacts(
    path: "str | os.PathLike[str] | pd.DataFrame",
    window: float | str | timedelta | None = None,
    *,
    repeat: bool = False,
    time: str | int | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    directed: bool | None = None,
    header: bool | None = None,
    ignore_case: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Contacts:
    """Read who met whom and when, as SocioPatterns and SNAP publish it. Each step uses one window of time.

    Within a window, a tie weighs its number of contacts. Further columns are not used.

    Args:
        path: A text file, a workbook or a DataFrame, with a time and two people in each row. The times are
            numbers, or dates such as 2024-01-31 14:30:00.
        window: The time that one step covers: a number in the unit of the times, which for dates is seconds;
            or a duration such as "5min", "2h" or "1d", for dates and for times in seconds.
        repeat: Start again after the last window. Without it, there are at most as many steps as windows.
        time: The column of times, by name or counted from 1; needed only where that is not plain.
        source: The column of the one person, who influences the other if the contacts are `directed`.
        target: The column of the other.
        directed: By default the file decides, and one that does not say is undirected.
        header: Whether the first line is no contact; needed only where that cannot be told.
        ignore_case: Whether Ann and ANN in a file are one person; needed only if it has such a pair.
        sheet: The sheet of a workbook; by default its only one, or one named contacts, edges or ties.
        encoding: That of the file, such as "cp1252"; by default UTF-8.

    Returns:
        The contacts, for a model's `ties`. Their `steps` is the number of windows, `at(step)` gives the ties
        of one step, and `build()` those of all steps together.

    >>> met = pd.DataFrame({"time": [0, 20, 400], "source": [1, 2, 1], "target": [2, 3, 3]})
    >>> hp.classic.Voter(ties=hp.ties.contacts(met, window="5min"))
    """
    return read_contacts(dict(locals()))


def read_contacts(given: dict[str, Any]) -> Contacts:
    """As `contacts`, from its arguments by name."""
    if given.get("path") is None:
        raise InputError("contacts need a file, as in contacts(ward.dat, window=300)")
    if given.get("window") is None:
        raise InputError("contacts need a window, the time that one step covers: window=300 or window='5min'")
    if hasattr(given["path"], "columns"):
        options = ContactOptions(**{name: value for name, value in given.items() if name != "path"})
        return _assemble(*_list_table(given["path"], options), options)
    options = ContactOptions(**given)
    return _assemble(*_list_file(options), options)


def _list_file(options: ContactOptions) -> tuple[RawTies, Any]:
    """The people of each contact, and the cells of the times."""
    sheet = _open(options)
    header = _find_header(sheet, options.header)
    if not (rows := header.rows_below(sheet)):
        raise InputError(f"{sheet.origin} holds no contacts")
    width = max(len(header.names), sheet.width)
    cells = by_column(rows, width)
    found = find_columns(cells, header.names, options.columns, sheet.origin)
    names = [name or f"column {place + 1}" for place, name in enumerate(header.names or [""] * width)]
    sheet.require_distinct([name for name in names if name == names[found.time]])
    raw, columns = read_rows(
        sheet, replace(header, names=names), rows, (found.source, found.target), options.ignore_case
    )
    raw.directed = declared_direction(raw, sheet, {})
    raw.dropped = {"title lines": header.titles, "columns": _unused(found, cells)}
    times = columns[names[found.time]]
    for part in (columns[names[place]] for place in found.rest):  # an offset such as +0100 came as a number
        times = times + " " + (part if part.dtype == object else np.char.mod("%+05.0f", part).astype(object))
    return raw, times


def _open(options: ContactOptions) -> Sheet:
    assert options.path is not None
    content, name = read_bytes(options.path), options.path.name
    if suffix_of(options.path) in WORKBOOKS:
        text = workbook_text(
            content, name, [options.sheet] if options.sheet else ["contacts", "edges", "ties"]
        )
    elif options.sheet is not None:
        raise InputError(f"{name}: sheet does not apply to this kind of file")
    else:
        text = as_text(content, name, options.encoding)
    if not (sheet := Sheet(text, name)).head:
        raise InputError(f"{name} holds no contacts")
    return sheet


def _is_time(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _find_header(sheet: Sheet, given: bool | None) -> Header:
    """A header has words where the rows below it have numbers or dates."""
    rows, titles = sheet.head, 0
    while titles < min(MOST_TITLES, len(rows) - 1) and _is_title(sheet, rows[titles]):
        titles += 1
    above, first, rest = rows[titles - 1] if titles else None, rows[titles], rows[titles + 1 :]
    below = [place for place, cells in enumerate(by_column(rest, sheet.width)) if all(map(_is_time, cells))]
    alike = [
        _is_time(cell) for place, cell in enumerate(first.fields) if cell and (place in below or not below)
    ]
    numbers_columns = first.fields == [str(place) for place in range(sheet.width)] and sheet.separator != " "
    if given is None and (numbers_columns or (any(alike) and not all(alike) and rest and below)):
        raise InputError(
            f"{sheet.origin}: line {first.line} may be a header or a contact; give header=true or false"
        )
    if given and all(map(_is_time, first.fields)):
        return Header(first, [], titles + 1)
    if given or (given is None and not any(alike)):
        corner = [""] * sheet.lacks_corner(titles)
        return Header(
            first, corner + first.fields + [""] * (sheet.width - len(corner + first.fields)), titles
        )
    if Konect.of(sheet).form and sheet.width == 4:
        return Header(above, ["source", "target", "weight", "time"], titles)
    return Header(above, next(filter(are_column_names, sheet.commented_names()), []), titles)


def _is_title(sheet: Sheet, row: Row) -> bool:
    """Whether a row is unlike the others, and names nobody who comes later."""
    if len(row.fields) >= 3 and (sheet.separator != " " or len(row.fields) == sheet.width):
        return False
    if _is_time(row.fields[0]) or (len(row.fields) >= 3 and sheet.lacks_corner(sheet.head.index(row))):
        return False
    names = [field for field in row.fields[:2] if field and not _is_time(field)]
    return not any(sheet.mentions(name, row, range(sheet.width)) for name in names)


def _list_table(table: "pd.DataFrame", options: ContactOptions) -> tuple[RawTies, Any]:
    import pandas as pd

    for name in ("header", "ignore_case", "sheet", "encoding"):
        if getattr(options, name) is not None:
            raise InputError(f"{name} applies only to a file")
    if not len(table):
        raise InputError(f"{_TABLE} holds no contacts")
    columns = [table.iloc[:, place] for place in range(table.shape[1])]
    names = list(map(str, table.columns))
    if table.index.dtype.kind in "Mm" or table.index.name is not None:
        columns, names = [*columns, table.index.to_series()], [*names, str(table.index.name or "time")]
    columns = [column.dt.total_seconds() if column.dtype.kind == "m" else column for column in columns]
    cells = [list(map(str, column.iloc[:HEAD])) for column in columns]
    found = find_columns(cells, names, _by_name(options.columns, names), _TABLE)
    ends = pd.concat([columns[found.source], columns[found.target]], ignore_index=True)
    places, labels = pd.factorize(ends)
    if places.min() < 0:
        raise InputError(
            f"{_TABLE}: row {(np.flatnonzero(places < 0) % len(table)).min() + 1} lacks a person"
        )
    raw = RawTies(labels.tolist(), places[: len(table)], places[len(table) :], origin=_TABLE)
    raw.dropped = {"columns": _unused(found, cells)}
    times = columns[found.time]
    for place in found.rest:
        times = times.astype(str) + " " + columns[place].astype(str)
    return raw, times


def _by_name(given: dict[str, str | int], names: list[str]) -> dict[str, str | int]:
    """Where pandas has numbered the columns from 0, a number may be a column's name or its count from 1."""
    numbers = {role: name for role, name in given.items() if isinstance(name, int) and str(name) in names}
    if numbers and len(names) in given.values() and str(len(names)) not in names:
        return given | {role: names[name - 1] for role, name in numbers.items()}
    for role, name in numbers.items() if 0 not in given.values() else ():
        if names[name - 1 : name] not in ([], [str(name)]):
            raise InputError(
                f"{role}={name} may be the column named {name}, or the one named {names[name - 1]} if "
                f"they are counted from 1; give the name as text, as in {role}='{name}'"
            )
    return given


def _unused(found: ContactColumns, cells: list[list[str]]) -> int:
    return sum(any(column) for place, column in enumerate(cells) if place not in (*found[:3], *found.rest))


def _assemble(raw: RawTies, cells: Any, options: ContactOptions) -> Contacts:
    """Sort people by label and contacts by time, so that the order of the rows does not matter."""
    times, dated = read_times(cells, raw)
    raw.directed = raw.directed is not False if options.directed is None else options.directed
    labels, _, speakers, listeners = raw.in_turn_order(np.int32)
    if (times[1:] < times[:-1]).any():
        order = np.argsort(times)
        times, speakers, listeners = times[order], speakers[order], listeners[order]
    _, listeners, speakers = in_order(starts_of_runs(times).cumsum(), listeners, speakers, len(labels))
    made = Contacts(
        people=len(labels),
        times=np.array(times),
        speakers=speakers,
        listeners=listeners,
        names=pack(labels),
        dated=dated,
        directed=raw.directed,
        window=options.window,
        repeat=options.repeat,
    )
    dropped = {**raw.dropped, "self-loops": int(np.count_nonzero(speakers == listeners))}
    made._notes = Notes(raw.origin, dropped={what: count for what, count in dropped.items() if count})
    return made
