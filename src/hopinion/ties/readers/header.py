"""Where the ties of an edge list begin, and what the lines above them declare."""

import re
from dataclasses import dataclass, field

from hopinion.errors import InputError
from hopinion.tables.cells import SPREADSHEET_ERROR, words
from hopinion.tables.numerals import is_number
from hopinion.tables.sheet import HEAD, MOST_TITLES, Row, Sheet
from hopinion.ties.readers.meaning import TIME_NAMES, WEIGHT_NAMES

_SOURCES = {"source", "src", "from", "sender", "speaker", "origin", "ego"}
_TARGETS = {"target", "tgt", "dst", "dest", "destination", "to", "receiver", "recipient", "listener", "alter"}
_ROLES = {
    *_SOURCES, *_TARGETS, "node", "vertex", "person", "user", "name", "id", "actor", "agent", "character",
    "author", "member", "student", "friend", "neighbour", "neighbor", "follower", "followee", "contact",
    "parent", "child", "head", "tail", "start", "end", "first", "second", "left", "right", "col", "column",
    "who", "whom", "teacher", "pupil", "mentor", "mentee", "partner", "giver", "nominator", "nominee",
}  # fmt: skip
# Whole headers, whose words alone may be names. R writes the first two.
_PAIRS = {
    "v1 v2", "x1 x2", "u v", "i j", "x y", "wer wen", "von nach", "von zu", "quelle ziel", "mann frau",
    "de à", "de vers", "source cible", "van naar", "origen destino", "de para",
    "husband wife", "wife husband", "man woman", "woman man", "boy girl", "girl boy",
}  # fmt: skip


@dataclass
class Header:
    """What stands above the ties."""

    last: Row | None = None  # the row after which they begin
    names: list[str] = field(default_factory=list)  # of the columns, if they have any
    titles: int = 0  # the number of lines that are skipped
    people: int = 0  # as a line of counts gives them

    def rows_below(self, sheet: Sheet) -> list[Row]:
        """The first of the rows that hold ties."""
        return [row for row in sheet.head if not self.last or row.line > self.last.line]


def by_column(rows: list[Row], width: int) -> list[list[str]]:
    """The cells of so many columns. A row that ends early has empty ones."""
    return [[row.fields[place] if place < len(row.fields) else "" for row in rows] for place in range(width)]


def named_ends(names: list[str]) -> tuple[int, int] | None:
    """The columns whose names say that they hold sources and targets."""
    plain = [set(words(name)) if not re.search(r"\d", name) else set() for name in names]
    sources, targets = (
        [place for place, found in enumerate(plain) if found & wanted and found <= _ROLES]
        for wanted in (_SOURCES, _TARGETS)
    )
    if sources and targets and sources[0] != targets[0]:
        return sources[0], targets[0]
    return None


def paired_ends(names: list[str]) -> tuple[int, int] | None:
    """The two columns that are named like id1 and id2, user_a and user_b, or i and j."""
    stems = [[word for word in words(name) if word not in ("a", "b")] for name in names]
    for stem in stems[:12]:
        alike = [place for place, other in enumerate(stems) if other == stem]
        if stem and _ROLES.issuperset(stem) and len(alike) == 2:
            return alike[0], alike[1]
    return (names.index("i"), names.index("j")) if {"i", "j"} <= {*names[:4]} else None


def find_header(sheet: Sheet, given: bool | None, counts_repeats: bool) -> Header:
    """Tell titles and a header from the ties, or raise if that cannot be done."""
    if given is not False and (header := _evident_header(sheet)):
        return header
    rows, titles = sheet.head, 0
    while titles < min(MOST_TITLES, len(rows) - 1) and _is_title(sheet, rows[titles]):
        titles += 1
    above, first, rest = rows[titles - 1] if titles else None, rows[titles], rows[titles + 1 :]
    if given is False:
        return Header(above, [], titles)
    commented = next(filter(are_column_names, sheet.commented_names()), [])
    integers = bool(rest) and all(field.isdecimal() and len(field) < 11 for field in first.fields)
    if integers and (given or not commented) and _is_counts(sheet, first, rest, given):
        return Header(first, commented, titles + 1, int(first.fields[0]))
    if commented:
        return Header(above, commented, titles)
    if integers and given:
        return Header(first, [], titles + 1)
    if not given and _may_number_columns(sheet, first, rest, counts_repeats):
        raise _header_or_tie(sheet, first)
    if given or _is_header(sheet, first, rest):
        return Header(first, first.fields, titles)
    return Header(above, [], titles)


def _evident_header(sheet: Sheet) -> Header | None:
    """One of R's, or one that names a source and a target. Whatever stands above it is a title."""
    for titles, row in enumerate(sheet.head[:MOST_TITLES]):
        if sheet.lacks_corner(titles) and _heads_row_names(row, sheet.head[titles + 1 :]):
            return Header(row, ["", *row.fields], titles)
        ends = named_ends(row.fields)
        if ends and not all(sheet.mentions(row.fields[end], row, ends) for end in ends):
            return Header(row, row.fields, titles)
        if not _stands_apart(sheet, row):
            break
    return None


def _heads_row_names(row: Row, rest: list[Row]) -> bool:
    """Whether the longer rows below begin with R's row names, which are quoted or count from 1."""
    if row.quoted:
        return rest[0].quoted
    names, first, second = ([later.fields[place] for later in rest] for place in range(3))
    people = not is_number(second[0]) or len({*first} & {*second}) > len({*first} & {*names})
    return people and names == [str(count + 1) for count in range(len(rest))] and _has_roles(row.fields)


def _has_roles(names: list[str]) -> bool:
    ends = names[:2]
    return " ".join(ends).casefold() in _PAIRS or all(_ROLES.intersection(words(name)) for name in ends)


def are_column_names(names: list[str]) -> bool:
    """Whether these words are such as head an edge list."""
    known = {*WEIGHT_NAMES, *TIME_NAMES, "sign", "rating"}.intersection(map(str.casefold, names[2:]))
    return bool(named_ends(names) or paired_ends(names) or known or _has_roles(names))


def _stands_apart(sheet: Sheet, row: Row) -> bool:
    """Whether a row begins with words that name nobody further down."""
    names = row.fields[:2] + [field for field in row.fields[2:3] if not is_number(field)]
    return not is_number(row.fields[0]) and not any(sheet.mentions(name, row) for name in names if name)


def _is_title(sheet: Sheet, row: Row) -> bool:
    misfit = len(row.fields) == 1 or (len(row.fields) != sheet.width and sheet.separator == " ")
    return misfit and _stands_apart(sheet, row)


def _is_counts(sheet: Sheet, row: Row, rest: list[Row], given: bool | None) -> bool:
    """Whether a row of integers counts the people and ties below it. It raises if it may as well be a tie."""
    people, *counts = map(int, row.fields)
    pairs = {tuple(later.fields[:2]) for later in rest}
    labels, goes_on = {label for pair in pairs for label in pair}, len(sheet.head) == HEAD
    numbered = all(label.isdecimal() and len(label) < 19 and int(label) <= people for label in labels)
    fits = len(labels) == people or (len(labels) < people and (numbered or goes_on))
    if fits and counts:
        ties, lines = counts[-1], sheet.text.count("\n")
        both_ways = ties > HEAD or pairs == {pair[::-1] for pair in pairs}
        near = lines / 4 - 250 <= ties <= lines  # which spares most large files the exact count
        fits = near and sheet.count_rows(row) in ((ties, 2 * ties) if both_ways else (ties,))
    most_have_ties = goes_on or 3 * len(labels) > 2 * people
    if len(row.fields) != len(rest[0].fields) == len(rest[-1].fields):
        fits = fits and (bool(counts) or most_have_ties)  # a number alone may be a title
        if not fits and not given and len(row.fields) < sheet.width:
            raise InputError(
                f"{sheet.origin}: line {row.line} has fewer fields than the ties, and does not count them; "
                "complete it, or give header=true if it is no tie"
            )
        return fits
    if len(counts) == 1 and not given:
        if fits and most_have_ties:
            raise InputError(
                f"{sheet.origin}: line {row.line} would be a tie between {people} and {counts[0]}, but may "
                "count the people and ties; give header=true if it does, or header=false if it is a tie"
            )
        return False
    return fits and counts[:-1] in ([], [people])  # a matrix's rows, columns and entries


def _is_header(sheet: Sheet, row: Row, rest: list[Row]) -> bool:
    """Whether a first row is a header, though its words are not known. It raises if it may be a tie."""
    ends = row.fields[:2]
    others = [field for later in rest for field in later.fields[:2] if not SPREADSHEET_ERROR.match(field)]
    if len(ends) < 2 or (len(row.fields) > sheet.width and sheet.mentions(row.fields[-1], row)):
        return False
    if not ends[0] and len(row.fields) > 2 and all(others[::2]):  # pandas and R write row numbers below
        return True
    # Words such as "student" name a column, unless the people are called Student A and Student B.
    roles, own = _has_roles(ends) or bool(paired_ends(row.fields)), words(" ".join(ends))
    used = {word for label in others for word in words(label)}
    seen = [bool(end) and sheet.mentions(end, row) for end in ends]
    if all(seen) or (any(seen) and (not roles or _ROLES.intersection(own) <= used)):
        return False
    if all(map(is_number, others or ends)) and is_number(ends[0]) == is_number(ends[1]):
        return not is_number(ends[0])
    for name, *cells in zip(row.fields, *(later.fields for later in rest), strict=False):
        if cells and name != "NA" and not is_number(name) and all(map(is_number, cells)):
            return True  # a word above numbers
    if any(
        is_number(cell) or sheet.mentions(cell, row, range(sheet.width)) for cell in row.fields[2:] if cell
    ):
        return False  # a weight, or a value that comes again
    alike = set(map(_shape, ends)) <= set(map(_shape, others))
    if roles and not any(seen) and not alike and used.isdisjoint(own):
        return True
    if not roles and (not rest or (alike and (len(ends[0]) > 1 or ends[0] <= others[0]))):
        return False  # as n1,n2 or a,b above c,d
    raise _header_or_tie(sheet, row)


def _may_number_columns(sheet: Sheet, row: Row, rest: list[Row], counts_repeats: bool) -> bool:
    """Whether it may be the 0,1 that pandas writes above nameless columns, and that would matter."""
    if row.fields != [str(place) for place in range(sheet.width)] or not rest or sheet.comments:
        return False
    if not counts_repeats and any(later.fields == row.fields for later in rest):
        return False
    # Between blanks it is how NetworkX begins a list of numbered people.
    blanks = sheet.separator == " " and "0\t1" not in sheet.text[: row.end]
    return not (blanks and (is_number(rest[0].fields[0]) or sheet.mentions("0", row)))


def _header_or_tie(sheet: Sheet, row: Row) -> InputError:
    return InputError(
        f"{sheet.origin}: line {row.line} may be a header or a tie between {row.fields[0]!r} and "
        f"{row.fields[1]!r}; give header=true or header=false, or head the columns source and target"
    )


def _shape(label: str) -> str:
    """What n1 has in common with n27, and a with b."""
    return "" if len(label) == 1 and label.isalpha() else re.sub(r"\d+", "0", label)
