"""Which columns of a list of contacts hold the time and the two people."""

import re
from itertools import pairwise
from typing import NamedTuple

from hopinion.errors import InputError
from hopinion.tables.cells import words
from hopinion.tables.numerals import NUMBER, is_number
from hopinion.ties.readers.ends import column_at
from hopinion.ties.readers.header import named_ends, paired_ends
from hopinion.ties.readers.meaning import TIME_NAMES, WEIGHT_NAMES, are_times
from hopinion.ties.readers.times import CLOCK, is_date

_TIME_WORDS = {*TIME_NAMES, "ts", "unixts", "unixtime", "when", "day", "step"}
_AFTER_CLOCK = re.compile(r"[AP]M|[ap]m|[+-][01]\d:?(00|30|45)")


class ContactColumns(NamedTuple):
    """Places, counted from 0."""

    time: int
    source: int
    target: int
    rest: range  # of a time that is spread over several columns, after its date


def find_columns(
    cells: list[list[str]], names: list[str], given: dict[str, str | int], origin: str
) -> ContactColumns:
    """From the first cells of each column. It raises in a doubt that `given` does not settle."""
    places = {role: column_at(names, len(cells), name) for role, name in given.items()}
    for role, place in places.items():
        if (first := next(other for other in places if places[other] == place)) != role:
            raise InputError(f"{origin}: {first} and {role} are both column {place + 1}")
    if len(cells) < 3:
        raise InputError(
            f"{origin} has only {len(cells)} of the three columns of contacts: a time and two people"
        )
    if named := named_ends(names) or paired_ends(names):
        unclaimed = [place for place in named if place not in places.values()]
        places |= dict(
            zip([end for end in ("source", "target") if end not in places], unclaimed, strict=False)
        )
    free = [place for place in range(len(cells)) if place not in places.values() and any(cells[place])]
    if names[:1] == [""] and len(cells) > 3:  # the row numbers of pandas and R
        free = [place for place in free if place]
    rests = [_rest_of_time(place, free, cells, names) for place in range(len(cells))]
    free = [place for place in free if not any(place in rest for rest in rests)]
    if "time" not in places:
        places["time"] = _time_among(free, cells, names, {"source", "target"} <= places.keys(), origin)
    free = [place for place in free if place != places["time"]]
    if missing := [end for end in ("source", "target") if end not in places]:
        places |= dict(zip(missing, _people_among(free, cells, len(missing), origin), strict=True))
    return ContactColumns(**places, rest=rests[places["time"]])


def _rest_of_time(date: int, free: list[int], cells: list[list[str]], names: list[str]) -> range:
    """The columns that go on with a date: the time of day, and then AM or PM, or the offset from UTC."""
    end = date + 1
    if is_date(cells[date][0]):
        if end in free and ":" not in cells[date][0] and CLOCK.fullmatch(cells[end][0]):
            end += not (names and "duration" in words(names[end]))
        if end in free and ":" in cells[end - 1][0] and all(map(_AFTER_CLOCK.fullmatch, cells[end])):
            end += 1
    return range(date + 1, end)


def _time_among(
    free: list[int], cells: list[list[str]], names: list[str], ends_known: bool, origin: str
) -> int:
    """The one column that is named for times, or holds dates or Unix times, or is all that is left."""
    example = {place: next(filter(None, cells[place])) for place in free}
    numeric = [place for place in free if is_number(example[place])]
    dated = [place for place in free if is_date(example[place])]
    left = numeric if ends_known or len(numeric) == len(free) - 2 else []
    for found in (
        [place for place in numeric + dated if names and _TIME_WORDS.intersection(words(names[place]))],
        dated + [place for place in numeric if _are_unix_times(cells[place])],
        [place for place in left if not names or names[place].casefold() not in WEIGHT_NAMES],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            break
    choices = [
        f"time={names[place] if names and names[place] else place + 1!r} if {example[place]} is one"
        for place in (found or numeric)[:6]
    ]
    if not choices:
        raise InputError(f"{origin} has no column of times, which are numbers or dates such as 2024-01-31")
    raise InputError(f"{origin}: it is not plain which column holds the times; give {', or '.join(choices)}")


def _are_unix_times(cells: list[str]) -> bool:
    values = [float(cell) for cell in cells if NUMBER.fullmatch(cell)]
    return bool(values) and min(values) > 1e7 and are_times(values)


def _people_among(free: list[int], cells: list[list[str]], count: int, origin: str) -> list[int]:
    """The first columns that are left, unless there are more and the cells speak against these."""
    if len(free) < count:
        raise InputError(f"{origin} lacks a column: a contact needs a time and two people")
    if len(free) > count:
        first, second = cells[free[0]], cells[free[1]]
        counts_rows = all(map(str.isdecimal, first)) and {int(b) - int(a) for a, b in pairwise(first)} == {1}
        if count == 1 or counts_rows or {*first}.isdisjoint(second):
            raise InputError(
                f"{origin}: it is not plain which columns hold the people; give source={free[0] + 1}, "
                f"target={free[1] + 1} if {first[0]!r} and {second[0]!r} met, or else the right columns"
            )
    return free[:count]
