"""Edge lists: a tie on each line."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs import memory
from hopinion.ties.assemble import RawTies
from hopinion.ties.numerals import NUMBER, is_number
from hopinion.ties.readers.ends import column_at, find_ends
from hopinion.ties.readers.header import Header, find_header
from hopinion.ties.readers.meaning import are_times, interpret
from hopinion.ties.readers.names import PERSON_BYTES, distinct_labels, two_modes
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.readers.sheet import HEAD, Row, Sheet, is_total

if TYPE_CHECKING:
    import pandas as pd


def without_dictionaries(text: str, weight: Any) -> str:
    """NetworkX ends each line with a dictionary such as {'weight': 2}. Only the weight is kept."""
    if not text[-1000:].rstrip().endswith("}"):
        return text
    name = re.compile(
        rf"'{re.escape(weight if isinstance(weight, str) else 'weight')}': (?:np\.\w+\()?([^,)}}]+)"
    )
    line = re.compile(r"(?m)^([^{\n]*)(\{(?:'.*)?\})[ \t]*$")
    return line.sub(lambda parts: parts[1] + (name.search(parts[2]) or ["", "1"])[1], text)


def list_edges(sheet: Sheet, options: FileOptions) -> RawTies:
    """The ties of an edge list."""
    # KONECT begins with "% asym posweighted", and then perhaps with the counts of ties and of people.
    konect = re.match(r"(sym|asym|bip)[ \t]+(\w+)\s*(\d+ +(\d+) +(\d+))?", "\n".join(sheet.comments[:2]))
    header = find_header(sheet, False if konect and options.header is None else options.header)
    rows = [row for row in sheet.head if not header.last or row.line > header.last.line]
    if not rows:
        raise InputError(f"{sheet.origin} holds no ties")
    width = len(header.names) or max(sheet.width, 2)
    if konect and width <= 4 and not header.names:
        header.names = ["source", "target", "weight", "timestamp"][:width]
    _check_notation(rows[0], sheet, header, options)
    ends = find_ends(rows, header.names, width, options)
    raw, columns = _read(sheet, header, rows, width, ends, options.ignore_case)
    _check_labels(raw, sheet)
    raw.dropped = {"title lines": header.titles} if header.titles else {}
    if konect and konect[2] == "dynamic" and options.repeats != "sum":
        raise raw.error("it lists ties as they come (+1) and go (-1); repeats='sum' gives those that remain")
    if options.two_mode or (options.two_mode is None and konect and konect[1] == "bip"):
        _separate_modes(raw)
    else:
        _add_loners(raw, int(konect[4]) if konect and konect[4] and len(konect[4]) < 19 else header.people)
        raw.directed = konect[1] == "asym" if konect else _declared_direction(raw, sheet, columns)
    usual = 3 if not header.names and width == 3 and ends == (0, 1) else None
    if isinstance(options.weight, str) and usual:  # NetworkX's dictionaries had it
        columns = {options.weight: columns[usual]}
    elif options.weight_name is not None:
        place = column_at(header.names, width, options.weight_name)
        options = options.replace(weight=header.names[place] if header.names else place + 1)
    elif usual and options.weight and columns[usual].dtype != object and are_times(columns[usual]):
        usual = None
    elif (
        not header.names and min(ends) > 0 and columns[1].dtype != object and (np.diff(columns[1]) >= 0).all()
    ):
        del columns[1]  # times, or the numbers of rows
    elif not header.names and width > 3 and ends == (0, 1) and not options.weight:
        usual = 3  # for its signs
    interpret(raw, columns, options, usual)
    return raw


def _check_notation(row: Row, sheet: Sheet, header: Header, options: FileOptions) -> None:
    fields, where = row.fields, f"{sheet.origin}: line {row.line}"
    if options.header is None and re.fullmatch(r"[(\[{][^)\]}]*|.*:", fields[0][:200]) and not row.quoted:
        raise InputError(f"{where} is not two names with a comma, tab or blank between; write it like Ann,Bo")
    spaced = sheet.separator == " " and len(fields) > 3 and not any(map(is_number, fields[:4]))
    if spaced and not (header.names or row.quoted or options.source or options.target) and options.weight:
        raise InputError(
            f"{where} has {len(fields)} columns and no header; quote names that hold a blank, or head the "
            "columns of people source and target"
        )


def _read(
    sheet: Sheet, header: Header, rows: list[Row], width: int, ends: tuple[int, int], ignore_case: bool | None
) -> tuple[RawTies, dict[Any, np.ndarray]]:
    """The ties, and the other columns by name or number."""
    table = _compact(sheet, header.last, rows, width, ends)
    table = sheet.columns(header.last, width) if table is None else table
    cells, kept = [table[place].to_numpy() for place in range(width)], None
    if header.names and (kind := cells[ends[0]].dtype.kind) != "i":  # joined files repeat the header
        first, second = (
            cells[end] != (header.names[end].encode() if kind == "S" else header.names[end]) for end in ends
        )
        if not (first | second).all():
            kept = np.flatnonzero(first | second)
            cells = [column[kept] for column in cells]
    if not len(cells[0]):
        raise InputError(f"{sheet.origin} holds no ties")
    labels, places = distinct_labels(np.concatenate([cells[end] for end in ends]), ignore_case, sheet.origin)
    raw = RawTies(labels, places[: len(cells[0])], places[len(cells[0]) :], origin=sheet.origin)
    raw.line_of = lambda tie: sheet.line_of(tie if kept is None else kept[tie], header.last)
    names = header.names or range(1, width + 1)
    return raw, {name: cells[place] for place, name in enumerate(names) if name and place not in ends}


def _compact(
    sheet: Sheet, after: Row | None, rows: list[Row], width: int, ends: tuple[int, int]
) -> "pd.DataFrame | None":
    """The table with labels as integers or as bytes of one width, if they all fit that form.

    A Python string for each cell would treble the time that a large file takes.
    """
    seen = [[row.fields[place] if place < len(row.fields) else "" for row in rows] for place in range(width)]
    labels = seen[ends[0]] + seen[ends[1]]
    size = 8 * (max(len(label.encode()) for label in labels) // 8 + 1)
    padded = r"0(?<![\w.:/+-]0)\d"  # 007 is not 7
    numbered = all(map(str.isdigit, labels)) and not re.search(padded, sheet.text)
    numeric = {place: np.dtype(float) for place in range(width) if all(map(NUMBER.fullmatch, seen[place]))}
    for kind in map(np.dtype, ["i8"] if numbered else [f"S{n}" for n in (size, 2 * size) if n <= 64]):
        try:
            with np.errstate(all="raise"):
                table = sheet.columns(after, width, numeric | dict.fromkeys(ends, kind))
        except (ValueError, OverflowError, FloatingPointError):
            return None
        columns = [table[end].to_numpy() for end in ends]
        if any(column.dtype != kind or (not numbered and (column == b"").any()) for column in columns):
            return None
        if numbered or all(np.strings.str_len(column).max() < kind.itemsize for column in columns):
            return table  # no label was cut short
    return None


def _check_labels(raw: RawTies, sheet: Sheet) -> None:
    if isinstance(raw.labels, np.ndarray):
        return
    first, second = (str(raw.labels[end[-1]]) for end in (raw.speakers, raw.listeners))
    if is_total(first) and is_number(second) and (raw.speakers == raw.speakers[-1]).sum() == 1:
        raise raw.error(f"the last line, {first!r}, looks like a total and not like a tie; delete it")
    for place, label in enumerate(raw.labels):
        if isinstance(label, str) and (not label or "\n" in label):
            tie = int(((raw.speakers == place) | (raw.listeners == place)).argmax())
            fault = "has a quotation mark that is not closed" if label else "does not name two people"
            raise raw.error(f"line {raw.line_of and raw.line_of(tie)} {fault}")
        if sheet.hashed and str(label).startswith("#"):
            raise raw.error(f"{sheet.hashed[0]!r} may be a comment or a tie; quote labels that start with #")


def _declared_direction(raw: RawTies, sheet: Sheet, columns: dict[Any, np.ndarray]) -> bool | None:
    """By Gephi's column Type, or by SNAP's first line, which calls ties directed that it lists both ways."""
    for name, cells in columns.items():
        if str(name).casefold() == "type" and cells.dtype == object:
            kinds = {kind: kind.strip().casefold() for kind in set(cells)}
            if "directed" in kinds.values():
                raw.mutual = np.isin(
                    cells, [kind for kind in kinds if kinds[kind] in ("undirected", "mutual")]
                )
                return True
    said = (
        re.match(r"(?i)directed (\w+ ){0,4}(graph|network)", comment) for comment in sheet.comments[:HEAD]
    )
    return None if any(said) else False


def _separate_modes(raw: RawTies) -> None:
    (first, speakers), (second, listeners) = (
        np.unique(end, return_inverse=True) for end in (raw.speakers, raw.listeners)
    )
    labels = np.array(raw.labels, object)
    apart = two_modes(labels[first].tolist(), labels[second].tolist(), speakers, listeners)
    raw.labels, raw.listeners, raw.attributes = apart.labels, apart.listeners, apart.attributes
    raw.speakers = speakers


def _add_loners(raw: RawTies, people: int) -> None:
    """Those whom a count announces, where people are numbered from 0 or 1."""
    if people > len(raw.labels) and not isinstance(raw.labels[0], str):
        labels = np.asarray(raw.labels)
        first = min(labels.min(), 1)
        if first >= 0 and labels.max() < first + people:
            memory.require(PERSON_BYTES * people, f"reading {raw.origin}")
            raw.speakers, raw.listeners = labels[raw.speakers] - first, labels[raw.listeners] - first
            raw.labels = np.arange(first, first + people)
