"""Edge lists: a tie on each line."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopinion.errors import InputError
from hopinion.runs import memory
from hopinion.tables.cells import SPREADSHEET_ERROR, is_gap, is_total
from hopinion.tables.numerals import NUMBER, is_number
from hopinion.tables.sheet import HEAD, Row, Sheet
from hopinion.ties.assemble import RawTies
from hopinion.ties.readers.ends import column_at, find_ends
from hopinion.ties.readers.header import Header, by_column, find_header
from hopinion.ties.readers.meaning import WEIGHT_NAMES, are_times, interpret
from hopinion.ties.readers.names import PERSON_BYTES, distinct_labels, join_modes
from hopinion.ties.readers.options import FileOptions
from hopinion.ties.weights import Columns

if TYPE_CHECKING:
    import pandas as pd


class Konect(NamedTuple):
    """KONECT begins with "% asym posweighted", and then perhaps with the counts of ties and of people."""

    form: str = ""  # sym, asym or bip; empty for other files
    weights: str = ""
    people: int = 0

    @classmethod
    def of(cls, sheet: Sheet) -> "Konect":
        found = re.match(
            r"(sym|asym|bip)[ \t]+(\w+)\s*(?:\d+ +(\d{1,18}) +\d+)?", "\n".join(sheet.comments[:2])
        )
        return cls(found[1], found[2], int(found[3] or 0)) if found else cls()


def without_dictionaries(text: str, options: FileOptions) -> str:
    """NetworkX ends each line with a dictionary such as {'weight': 2}. It becomes a signed weight."""
    if not text[-1000:].rstrip().endswith("}"):
        return text
    name = options.weight if isinstance(options.weight, str) else "weight"
    if name == options.weight and f"'{name}': " not in text:
        raise InputError(f"{options.path.name}: the ties have no {name!r}")
    size = re.compile(rf"'{re.escape(name)}': (?:np\.\w+\()?([^,)}}]+)")
    hostile = re.compile(r"'sign': (np\.\w+\(|')?(-|negative)")

    def weighed(line: re.Match[str]) -> str:
        weight = found[1] if (found := size.search(line[2])) else "1"
        return line[1] + (f"-{weight.lstrip('-')}" if hostile.search(line[2]) else weight)

    return re.sub(r"(?m)^([^{\n]*)(\{(?:'.*)?\})[ \t]*$", weighed, text)


def list_edges(sheet: Sheet, options: FileOptions) -> RawTies:
    """The ties of an edge list."""
    if options.header is None:
        _check_notation(sheet.head[len(sheet.head) // 2], sheet.origin)
    konect = Konect.of(sheet)
    given = False if konect.form and options.header is None else options.header
    header = find_header(sheet, given, counts_repeats=options.repeats == "sum")
    if not (rows := header.rows_below(sheet)):
        raise InputError(f"{sheet.origin} holds no ties")
    width = len(header.names) or max(sheet.width, 2)
    if konect.form and width <= 4 and not header.names:
        header.names = ["source", "target", "weight", "timestamp"][:width]
    sheet.require_distinct([name for name in header.names if name.casefold() in WEIGHT_NAMES])
    if sheet.separator == " " and options.weight and not (header.names or options.source or options.target):
        _check_blanks(rows[0], sheet.origin)
    ends = find_ends(rows, header.names, width, options)
    raw, columns = read_rows(sheet, header, rows, ends, options.ignore_case)
    raw.dropped = {"title lines": header.titles} if header.titles else {}
    if konect.weights == "dynamic" and options.repeats != "sum":
        raise raw.error("it lists ties as they come (+1) and go (-1); repeats='sum' gives those that remain")
    if options.two_mode or (options.two_mode is None and konect.form == "bip"):
        _separate_modes(raw)
    else:
        _add_loners(raw, konect.people or header.people)
        raw.directed = declared_direction(raw, sheet, columns)
    if header.names:
        interpret(raw, columns, _with_weight_among(header.names, options))
    else:
        _interpret_unnamed(raw, columns, ends, options)
    return raw


def _with_weight_among(names: Sequence[Any], options: FileOptions) -> FileOptions:
    """The options, with a column of weights that was given by its number called by its name."""
    if options.weight_name is None:
        return options
    return options.replace(weight=names[column_at([*map(str, names)], len(names), options.weight_name)])


def _interpret_unnamed(raw: RawTies, columns: Columns, ends: tuple[int, int], options: FileOptions) -> None:
    """Columns go by their numbers. After two people, a third and last one holds weights."""
    width, numeric = len(columns) + 2, {place for place, cells in columns.items() if cells.dtype != object}
    usual = 3 if ends == (0, 1) and width == 3 else None
    if isinstance(options.weight, str) and usual:  # the name that it had in NetworkX's dictionaries
        columns = {options.weight: columns[usual]}
    elif options.weight_name is not None:
        options = _with_weight_among(range(1, width + 1), options)
    elif usual in numeric and options.weight and are_times(columns[usual]):
        usual = None
    elif 1 in numeric and (np.diff(columns[1]) >= 0).all():  # times, or the numbers of rows
        columns = {place: cells for place, cells in columns.items() if place != 1}
    elif ends == (0, 1) and width > 3 and not options.weight:
        usual = 3  # for its signs
    interpret(raw, columns, options, usual)


def _check_notation(row: Row, origin: str) -> None:
    """Raise for (1,2) and for Ann: Bo."""
    if re.fullmatch(r"[(\[{][^)\]}]*|.*:", row.fields[0][:200]) and not row.quoted:
        raise InputError(
            f"{origin}: line {row.line} is not two names with a comma, tab or blank between, as in Ann,Bo"
        )


def _check_blanks(row: Row, origin: str) -> None:
    """Raise for Ann Lee Bo Chan."""
    if len(row.fields) > 3 and not row.quoted and not any(map(is_number, row.fields[:4])):
        raise InputError(
            f"{origin}: line {row.line} has {len(row.fields)} columns and no header; quote names that hold a "
            "blank, or head the columns of people source and target"
        )


def read_rows(
    sheet: Sheet, header: Header, rows: list[Row], ends: tuple[int, int], ignore_case: bool | None
) -> tuple[RawTies, dict[Any, np.ndarray]]:
    """The ties, and the other columns by name or number. `rows` are the first of them."""
    width = len(header.names) or max(sheet.width, 2)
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
    _check_labels(raw, sheet, rows[0].quoted)
    names = header.names or range(1, width + 1)
    return raw, {name: cells[place] for place, name in enumerate(names) if name and place not in ends}


def _compact(
    sheet: Sheet, after: Row | None, rows: list[Row], width: int, ends: tuple[int, int]
) -> "pd.DataFrame | None":
    """The table with labels as integers or as bytes of one width, if they all fit that form.

    A Python string for each cell would treble the time that a large file takes.
    """
    seen = by_column(rows, width)
    labels = seen[ends[0]] + seen[ends[1]]
    size = 8 * (max(len(label.encode()) for label in labels) // 8 + 1)
    padded = r"0(?<![\w.:/+-]0)\d"  # 007 is not 7
    numbered = all(map(str.isdigit, labels)) and not re.search(padded, sheet.text)
    numeric = {place: np.dtype(float) for place in range(width) if all(map(_fits_float, seen[place]))}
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


def _fits_float(text: str) -> bool:
    """A time in nanoseconds does not."""
    return bool(NUMBER.fullmatch(text)) and not (text.isdigit() and int(text[:20]) > 2**53)


def _check_labels(raw: RawTies, sheet: Sheet, quoted: bool) -> None:
    """Raise for what is no person: a total, a gap, or a part of a line."""
    if not isinstance(raw.labels[0], str):
        return
    first, second = (raw.labels[end[-1]] for end in (raw.speakers, raw.listeners))
    if is_total(first) and is_number(second) and (raw.speakers == raw.speakers[-1]).sum() == 1:
        raise raw.error(f"the last line, {first!r}, looks like a total and not like a tie; delete it")
    # NA may be a name, but not among numbers, nor bare where R has quoted the names.
    gaps = {label for label in raw.labels if len(label) < 5 and (is_gap(label) or label == "None")}
    others = {*raw.labels} - gaps if gaps else ()
    if not (others and all(map(is_number, others))):
        gaps &= {"NA"} if others and quoted and '"NA"' not in sheet.text else set()
    for place, label in enumerate(raw.labels):
        hashed = label[:1] == "#"
        if not label or label in gaps or "\n" in label or (hashed and SPREADSHEET_ERROR.match(label)):
            tie = int(((raw.speakers == place) | (raw.listeners == place)).argmax())
            raise raw.error(f"line {raw.line_of and raw.line_of(tie)} {_fault(label)}")
        if hashed and sheet.hashed:
            raise raw.error(f"{sheet.hashed[0]!r} may be a comment or a tie; quote labels that start with #")


def _fault(label: str) -> str:
    if "\n" in label:
        return "has a quotation mark that is not closed"
    return f"has the spreadsheet error {label}" if label.startswith("#") else "does not name two people"


def declared_direction(raw: RawTies, sheet: Sheet, columns: dict[Any, np.ndarray]) -> bool | None:
    """By KONECT's first line, Gephi's column Type, or SNAP's first line.

    SNAP calls ties directed that it lists both ways, so then the ties must tell.
    """
    if form := Konect.of(sheet).form:
        return form == "asym"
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
    labels = np.array(raw.labels, object)
    first, raw.speakers = np.unique(raw.speakers, return_inverse=True)
    second, raw.listeners = np.unique(raw.listeners, return_inverse=True)
    join_modes(raw, labels[first].tolist(), labels[second].tolist())


def _add_loners(raw: RawTies, people: int) -> None:
    """Those whom a count announces, where people are numbered from 0 or 1."""
    if people > len(raw.labels) and not isinstance(raw.labels[0], str):
        labels = np.asarray(raw.labels)
        first = min(labels.min(), 1)
        if first >= 0 and labels.max() < first + people:
            memory.require(PERSON_BYTES * people, f"reading {raw.origin}")
            raw.speakers, raw.listeners = labels[raw.speakers] - first, labels[raw.listeners] - first
            raw.labels = np.arange(first, first + people)
