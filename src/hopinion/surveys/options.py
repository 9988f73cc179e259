"""What a user can say of a survey."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainValidator

from hopinion.errors import InputError, unknown
from hopinion.parameters import Parameters, Whole
from hopinion.surveys.values import Value, as_value, key_of

BY_COLUMN = ("scale", "cut", "yes", "no", "missing")
OTHERS = "*"  # in a mapping by column, the key for all columns that it does not name

_MOST_LISTED = 100_000


def listed(value: Any) -> tuple[Any, ...]:
    """One value or several, as a tuple."""
    if np.isscalar(value) or not np.iterable(value):
        return (value,)
    if len(values := tuple(islice(value, _MOST_LISTED + 1))) > _MOST_LISTED:
        raise InputError(
            f"an option can list at most {_MOST_LISTED:,} values; give a long scale by its two ends"
        )
    return values


def _values(given: Any) -> tuple[Value, ...]:
    return tuple(map(as_value, listed(given)))


def _cut(given: Any) -> Value | None:
    if given is not None and (not np.isscalar(given) or isinstance(given, bool) or as_value(given) == ""):
        raise ValueError("must be a number, or one of the words of the scale")
    return None if given is None else as_value(given)


def _scale(given: Any) -> tuple[Value, ...] | None:
    if given is None:
        return None
    answers = _values(given)
    if isinstance(given, set | frozenset) or not 2 <= len(answers) == len({*map(key_of, answers)}):
        raise ValueError(
            "must be the lowest and the highest number, or list different answers in their order"
        )
    return answers


def _column_name(name: Any) -> Any:
    if name is not None and (isinstance(name, bool) or not isinstance(name, str | int)):
        raise ValueError("must name a column of the table")
    return name


def _by_column(check: Callable[[Any], Any]) -> PlainValidator:
    """For one value that holds for all columns, or a mapping from some columns to their own."""

    def checked(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: check(item) for name, item in value.items()}
        return check(value)

    return PlainValidator(checked)


class ColumnOptions(NamedTuple):
    """The options that hold for one column."""

    scale: tuple[Value, ...] | None = None
    cut: Value | None = None
    yes: tuple[Value, ...] = ()
    no: tuple[Value, ...] = ()
    missing: tuple[Value, ...] = ()
    own: frozenset[str] = frozenset()  # the options that were given for it by name

    @property
    def own_scale(self) -> bool:
        """Whether its scale or its cut was given by name."""
        return bool(self.own & {"scale", "cut"})


class SurveyOptions(Parameters):
    """The options of `read_answers`."""

    scale: Annotated[Any, _by_column(_scale)] = None
    cut: Annotated[Any, _by_column(_cut)] = None
    yes: Annotated[Any, _by_column(_values)] = ()
    no: Annotated[Any, _by_column(_values)] = ()
    missing: Annotated[Any, _by_column(_values)] = ()
    columns: Annotated[Any, PlainValidator(lambda names: None if names is None else listed(names))] = None
    ignore: Annotated[Any, PlainValidator(listed)] = ()
    weights: Annotated[Any, PlainValidator(_column_name)] = None
    header_rows: Annotated[Whole, Field(ge=0, le=100)] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def among(self, known: Iterable[Any]) -> Self:
        """With each column called as the table calls it. Raises for one that the table lacks."""
        known = list(known)
        changes = {"ignore": find_columns(self.ignore, known)}
        for option in BY_COLUMN:
            if isinstance(value := getattr(self, option), Mapping):
                names = find_columns(value, [*known, OTHERS] if OTHERS in value else known)
                changes[option] = dict(zip(names, value.values(), strict=True))  # type: ignore[assignment]
        if self.columns is not None:
            changes["columns"] = find_columns(self.columns, known)
        if self.weights is not None:
            changes["weights"] = find_columns([self.weights], known)[0]
        return self.replace(**changes)

    def by_column(self, option: str) -> dict[Any, Any]:
        """An option as a new mapping, to which a column's own value can be added."""
        value = getattr(self, option)
        if isinstance(value, Mapping):
            return dict(value)
        return {} if value in (None, ()) else {OTHERS: value}

    def of(self, column: Any) -> ColumnOptions:
        """The options for a column. Its own scale or cut sets aside the yes and no of the whole table."""
        found, own = {}, set()
        for option in BY_COLUMN:
            value = getattr(self, option)
            if not isinstance(value, Mapping):
                found[option] = value
            elif value.get(column) is not None:
                found[option] = value[column]
                own.add(option)
            elif OTHERS in value:
                found[option] = value[OTHERS]
        if own & {"scale", "cut"}:
            found |= {side: ("",) * ("" in found.get(side, ())) for side in {"yes", "no"} - own}
        return ColumnOptions(**found, own=frozenset(own))


def find_columns(names: Iterable[Any], known: Iterable[Any]) -> list[Any]:
    """The columns of these names, in which case counts only if it must."""
    known = list(known)
    spellings = {str(name).casefold(): name for name in known} | {str(name): name for name in known}
    found = []
    for name in names:
        if (spelling := str(name) if str(name) in spellings else str(name).casefold()) not in spellings:
            raise unknown("column", name, map(str, known))
        found.append(spellings[spelling])
    return found
