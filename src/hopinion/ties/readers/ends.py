"""Which columns of an edge list hold the people."""

import math
from itertools import combinations, takewhile

from hopinion.errors import InputError, unknown
from hopinion.tables.cells import words
from hopinion.tables.numerals import NUMBER, is_number
from hopinion.tables.sheet import Row
from hopinion.ties.readers.header import by_column, named_ends, paired_ends
from hopinion.ties.readers.meaning import TIME_NAMES, TO_CONTACTS, WEIGHT_NAMES, are_times
from hopinion.ties.readers.options import FileOptions

_NOMINATED = {"friend", "alter", "nominee", "contact", "choice"}


def column_at(names: list[str], width: int, name: str | int) -> int:
    """The place of the column with this name, or with this number counted from 1."""
    numbers = [str(place + 1) for place in range(width)]
    for known in ([known.casefold() for known in names], numbers):
        if str(name).casefold() in known:
            return known.index(str(name).casefold())
    raise unknown("column", name, names or numbers)


def find_ends(rows: list[Row], names: list[str], width: int, options: FileOptions) -> tuple[int, int]:
    """Those that were given or are named for it, or else the first two unless the cells speak against it."""
    origin, named, paired = options.path.name, named_ends(names), paired_ends(names)
    leading = [*takewhile(lambda name: name.casefold() in ("", *TIME_NAMES, *WEIGHT_NAMES), names[:-2])]
    usual = named or paired or (len(leading), len(leading) + 1)
    source, target = (
        place if name is None else column_at(names, width, name)
        for name, place in zip((options.source, options.target), usual, strict=True)
    )
    if source == target:
        raise InputError(f"{origin}: source and target are both column {source + 1}")
    if named or options.source is not None or options.target is not None:
        return source, target
    if names[target:] and names[target].casefold() == "weight":
        raise InputError(f"{origin} has only the column 'weight' for people to be tied to")
    columns = by_column(rows, min(width, 12))
    if width == 2 or target >= len(columns):
        return source, target
    if not paired and (other := _likelier(columns, source, target)):
        weight, tie = ", weight=false" if width == 3 and not names else "", [cells[0] for cells in columns]
        advice = TO_CONTACTS if other == (target, target + 1) else ""
        raise InputError(
            f"{origin}: line {rows[0].line} would be a tie between {tie[source]!r} and {tie[target]!r}; "
            f"give source={other[0] + 1}, target={other[1] + 1}{weight} if the people are {tie[other[0]]!r} "
            f"and {tie[other[1]]!r}, or source={source + 1}, target={target + 1} if {tie[source]!r} and "
            f"{tie[target]!r} really are{advice}"
        )
    if names and paired != (len(leading), len(leading) + 1):  # after person1 and person2, a third is a note
        people = {label for label in columns[source] + columns[target] if label and not is_number(label)}
        count = sum(len(people.intersection(cells)) > 1 for cells in columns)
        if not (people and all(map(is_number, columns[len(leading)]))):  # numbers beside names count the rows
            count = max(count, 1 + _count_nominees(names[len(leading) + 1 :]))
        if count > 2:
            raise InputError(
                f"{origin}: {count} columns seem to name people, but a line is one tie; write a line for "
                "each tie, or choose two columns with source and target"
            )
    return source, target


def _count_nominees(names: list[str]) -> int:
    """A questionnaire has a line for each person, with those whom they name: friend1, friend2."""
    return max([*map(words, names)].count([word]) for word in _NOMINATED)


def _likelier(columns: list[list[str]], source: int, target: int) -> tuple[int, int] | None:
    """Two columns that seem to name the same people, if these two hardly do."""
    if 4 * len({*columns[source]} & {*columns[target]}) > len({*columns[source]}):
        return None
    if target + 1 < len(columns):
        first, second, third = columns[source], columns[target], columns[target + 1]
        if all(map(NUMBER.fullmatch, first)) and _lead_ties([*map(float, first)], second, third):
            return target, target + 1
        worded = len({*second}) <= 3 and not any(map(is_number, second)) and _shared(first, third) > 1
        if worded or not any(map(str.isalnum, "".join(second))):  # 1 likes 2, or Ann -> Bo
            return source, target + 1
    texts = [place for place, cells in enumerate(columns) if not all(map(is_number, filter(None, cells)))]
    shared = {(one, other): _shared(columns[one], columns[other]) for one, other in combinations(texts, 2)}
    best = max(shared, key=shared.__getitem__, default=(source, target))
    return best if shared.get(best, 0) > _shared(columns[source], columns[target]) else None


def _lead_ties(numbers: list[float], first: list[str], second: list[str]) -> bool:
    """Whether the numbers seem to be the times or row numbers of ties between these two columns."""
    if not all(map(str.isdecimal, first + second)):
        return not any(map(is_number, first + second))
    if are_times(numbers) and min(numbers) > 1e7 > max(map(float, first + second)):
        return True
    if numbers != sorted(numbers) or len({*numbers}) < 3 or any(map(str.__eq__, first, second)):
        return False
    ticks = all(map(float.is_integer, numbers)) and math.gcd(*(int(n - numbers[0]) for n in numbers)) >= 10
    strangers = {*numbers}.isdisjoint(map(float, first))
    return ticks or (strangers and 2 * _shared(first, second) >= max(len({*first}), len({*second}), 3))


def _shared(first: list[str], second: list[str]) -> int:
    """How many names two columns have in common, unless they often have one in the same row."""
    return 0 if 10 * sum(map(str.__eq__, first, second)) > len(first) else len({*first} & {*second} - {""})
