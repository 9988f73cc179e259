"""Where the ties of an edge list begin, and which column is which."""

import re
from dataclasses import dataclass

from hopinion.errors import InputError, unknown
from hopinion.ties.convert import WEIGHT_NAMES
from hopinion.ties.sheet import Row, Sheet, is_number

_SOURCES = {"source", "src", "from", "sender", "speaker", "origin", "ego"}
_TARGETS = {"target", "tgt", "dst", "dest", "destination", "to", "receiver", "recipient", "listener", "alter"}
_ROLES = {
    *_SOURCES, *_TARGETS, "node", "vertex", "person", "user", "name", "id", "actor", "agent", "character",
    "author", "member", "student", "friend", "neighbour", "neighbor", "follower", "followee", "contact",
    "parent", "child", "head", "tail", "start", "end", "first", "second", "left", "right", "col", "column",
    "who", "whom", "teacher", "pupil", "mentor", "mentee", "partner", "giver", "nominator", "nominee",
}  # fmt: skip
# Whole headers, whose words alone may be names. R writes the first.
_PAIRS = {
    "v1 v2", "wer wen", "von nach", "von zu", "quelle ziel", "de à", "de vers", "source cible", "van naar",
    "origen destino", "de para",
}  # fmt: skip
_MOST_TITLES = 8
_FEW_TIES = 20  # among so few, a pair who know nobody else is nothing unusual


@dataclass(frozen=True)
class Layout:
    """The rows above the ties, the last of which may be a header, and the names of the columns."""

    above: list[Row]
    names: list[str]
    headed: bool

    @property
    def last_above(self) -> Row | None:
        """The row after which the ties begin."""
        return self.above[-1] if self.above else None

    def column(self, name: str | int) -> int:
        """The place of the column with this name, or with this number counted from 1."""
        lowered = [known.casefold() for known in self.names]
        if str(name).casefold() in lowered:
            return lowered.index(str(name).casefold())
        if isinstance(name, int) and 1 <= name <= len(self.names):
            return name - 1
        raise unknown("column", name, self.names)

    def ends(self) -> tuple[int, int]:
        """The columns of source and target: those so named, or else the first two."""
        first = int(not self.names[0] and len(self.names) > 2)  # pandas and R write row numbers there
        return _named_ends(self.names) or (first, first + 1)

    def weights(self, sheet: Sheet, ends: tuple[int, int]) -> int | None:
        """The column of weights, where that is beyond doubt."""
        others = [place for place in range(len(self.names)) if place not in ends]
        if not self.headed:
            if len(others) > 1:
                raise InputError(
                    f"{sheet.origin} has {len(self.names)} columns and no header; quote names that hold the "
                    "separator, or give weight=3 for the third column, or weight=false; a matrix goes to "
                    "hp.ties.from_matrix"
                )
            return next(iter(others), None)
        for name in WEIGHT_NAMES:
            for place in others:
                if self.names[place].casefold() == name:
                    return place
        for place in others:
            cells = [row.fields[place] for row in sheet.head[len(self.above) :] if len(row.fields) > place]
            if (
                cells
                and all(map(is_number, cells))
                and _words(self.names[place]) not in ([], ["id"], ["label"])
            ):
                raise InputError(
                    f"{sheet.origin}: if column {self.names[place]!r} holds weights, give "
                    f"weight={self.names[place]!r}; if not, weight=false"
                )
        return None


def find_layout(sheet: Sheet, header: bool | None) -> Layout:
    """Tell titles and a header from the ties, or raise if that cannot be done."""
    rows = sheet.head
    if header is not False:
        for place, row in enumerate(rows[:_MOST_TITLES]):
            ends = _named_ends(row.fields)
            if ends and not all(sheet.mentions(row.fields[end], row, ends) for end in ends):
                if all(_is_title(sheet, title, anyhow=True) for title in rows[:place]):
                    return Layout(rows[: place + 1], row.fields, True)
                break
    place = 0
    while place < min(_MOST_TITLES, len(rows) - 1) and _is_title(sheet, rows[place]):
        place += 1
    if _is_header(sheet, rows[place], rows[place + 1 :]) if header is None else header:
        return Layout(rows[: place + 1], rows[place].fields, True)
    return Layout(rows[:place], [str(number + 1) for number in range(max(sheet.width, 2))], False)


def _words(name: str) -> list[str]:
    """FromNodeId, from_node_id and "from node id" have the same words."""
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][a-z]*", name)]


def _named_ends(names: list[str]) -> tuple[int, int] | None:
    def named(words: set[str]) -> list[int]:
        return [
            place
            for place, name in enumerate(names)
            if words & set(_words(name)) and _ROLES.issuperset(_words(name)) and not re.search(r"\d", name)
        ]

    sources, targets = named(_SOURCES), named(_TARGETS)
    return (sources[0], targets[0]) if sources and targets and sources[0] != targets[0] else None


def _is_title(sheet: Sheet, row: Row, anyhow: bool = False) -> bool:
    names = row.fields[:2] + [field for field in row.fields[2:3] if not is_number(field)]
    if is_number(row.fields[0]) or any(sheet.mentions(field, row) for field in names if field):
        return False
    return anyhow or len(row.fields) == 1 or (len(row.fields) != sheet.width and sheet.separator == " ")


def _is_header(sheet: Sheet, row: Row, rest: list[Row]) -> bool:
    ends, others = row.fields[:2], [field for later in rest for field in later.fields[:2]]
    if len(ends) < 2:
        return False
    # Words such as "student" name a column, unless the people are called Student A and Student B.
    words = [_ROLES.intersection(_words(end)) for end in ends]
    roles = all(words) or " ".join(ends).casefold() in _PAIRS
    in_use = set().union(*words) <= {word for label in others for word in _words(label)}
    seen = [bool(end) and sheet.mentions(end, row) for end in ends]
    if all(seen) or (any(seen) and (in_use or not roles)):
        return False
    if others and all(map(is_number, others)) and is_number(ends[0]) == is_number(ends[1]):
        return not is_number(ends[0])
    if len(row.fields) > 2 and is_number(row.fields[2]) and ends != ["0", "1"]:
        return False
    if len(row.fields) > 2 and row.fields[2].casefold() in WEIGHT_NAMES:
        return True
    symbols = "".join(ends).lower() in ("uv", "ij", "xy")
    alike = set(map(_shape, ends)) <= set(map(_shape, others)) and not symbols
    if roles and not (alike or any(seen) or (all(words) and in_use)):
        return True
    if not roles and (alike or not rest or (len(rest) < _FEW_TIES and _blends_in(ends, others))):
        return False
    raise InputError(
        f"{sheet.origin}: line {row.line} may be a header or a tie between {ends[0]!r} and {ends[1]!r}; "
        "give header=true or header=false, or head the columns source and target"
    )


def _blends_in(ends: list[str], others: list[str]) -> bool:
    """Whether two labels are written like the others, and are not a pair such as Kind A and Kind B."""

    def style(label: str) -> tuple[bool, ...]:
        return label.islower(), label.isupper(), len(label) == 1, "_" in label, any(map(str.isdigit, label))

    return (
        set(map(style, ends)) <= set(map(style, others))
        and min(map(len, ends)) <= max(map(len, others)) + 3
        and (len(ends[0]) < 5 or ends[0][:-1] != ends[1][:-1])
    )


def _shape(label: str) -> str:
    """What n1 has in common with n27, and a with b."""
    return "" if len(label) == 1 and label.isalpha() else re.sub(r"\d+", "0", label)
