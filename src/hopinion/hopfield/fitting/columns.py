"""What the cells of one column of a survey mean."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import field_validator

from hopinion.errors import InputError
from hopinion.parameters import Number, Parameters
from hopinion.ties.numerals import numbers

YES, NO = ("yes", "y", "true", "t"), ("no", "n", "false", "f")
_GAPS = ("", "na", "n/a", "#n/a", "nan", "null", ".")
_ID = re.compile(r"(?i:|unnamed: 0|index|(.*[\W_])?id|(case|person|respondent|response|subject|user)id)")
_SURELY_AN_ID = 30  # rows in which no two labels are alike
_MOST_SHOWN = 8


class Coding(Parameters):
    """Which columns to take, and how to read them. See `read_answers`."""

    columns: tuple[Any, ...] | None = None
    ignore: tuple[Any, ...] = ()
    cut: Any = None
    yes: tuple[Any, ...] = ()
    no: tuple[Any, ...] = ()
    missing: tuple[Any, ...] = ()

    @field_validator("columns", "ignore", "yes", "no", "missing", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return (value,) if np.isscalar(value) else tuple(value) if np.iterable(value) else value

    @field_validator("cut")
    @classmethod
    def _numbers(cls, cut: Any) -> Any:
        if isinstance(cut, Mapping):
            return {name: _Cut(cut=value).cut for name, value in cut.items()}
        return cut if cut is None else _Cut(cut=cut).cut

    def model_post_init(self, _: Any) -> None:
        given = [_spelled(cell) for cell in (*self.yes, *self.no, *self.missing)]
        for twice in (cell for cell in given if given.count(cell) > 1):
            raise InputError(f"{twice!r} stands twice among yes, no and missing")

    def meanings(self) -> dict[Any, int]:
        """1 for yes, −1 for no and 0 for a gap, for the words and numbers that need no cut."""
        kinds = (YES, 1), (NO, -1), (_GAPS, 0), (self.yes, 1), (self.no, -1), (self.missing, 0)
        return {_spelled(cell): meaning for cells, meaning in kinds for cell in cells}


class _Cut(Parameters):
    cut: Number


class Read(NamedTuple):
    """A column as 1, −1 and 0 for a gap."""

    answers: np.ndarray
    cut: str = ""  # in words, if it was cut


class Cells:
    """A column by its distinct cells, which are numbers or words in lower case."""

    def __init__(self, name: Any, column: Any, coding: Coding) -> None:
        import pandas as pd

        try:
            self._codes, distinct = pd.factorize(column)  # NaN and None get the code −1
        except TypeError:
            raise InputError(f"column {name!r} must hold words or numbers") from None
        self.name, self._meanings = name, coding.meanings()
        texts = [cell for cell in map(_spelled, distinct.tolist()) if isinstance(cell, str)]
        values = dict(zip(texts, numbers(texts, f"column {name!r}"), strict=True))
        self._cells: list[Any] = [
            cell if values.get(cell) is None else values[cell] for cell in map(_spelled, distinct.tolist())
        ]
        self._open = list(dict.fromkeys(cell for cell in self._cells if cell not in self._meanings))

    def is_id(self) -> bool:
        """Whether it labels the rows: by its name, or as no two are alike and none is a fraction."""
        if self._is_binary():
            return False
        labels = all(isinstance(cell, str) or cell.is_integer() for cell in self._open)
        all_differ = labels and len(self._open) == len(self._codes) >= _SURELY_AN_ID
        return all_differ or (isinstance(self.name, str) and bool(_ID.fullmatch(self.name)))

    def _is_binary(self) -> bool:
        return set(self._open) <= {0, 1} or set(self._open) <= {-1, 1}

    def read(self, cut: float | None, own_cut: bool) -> Read:
        """A cut for the whole table leaves yes-or-no columns alone; a column's `own_cut` always applies."""
        words = sorted(cell for cell in self._open if isinstance(cell, str))
        if words:
            raise InputError(
                f"column {self.name!r} holds {_shown(words)}: say which is yes, no or missing, or ignore it"
            )
        values, note = sorted(self._open), ""
        if self._is_binary() and not own_cut:
            cut = 1
        elif cut is None:
            raise InputError(
                f"column {self.name!r} holds {_shown(values)}, not just yes and no: give a cut, from "
                "which on an answer is yes; or name the missing codes, or ignore it"
            )
        else:
            sides = [value for value in values if value < cut], [value for value in values if value >= cut]
            note = "no: {}; yes: {}".format(*map(_shown, sides))
        meanings = self._meanings | {value: 1 if value >= cut else -1 for value in values}
        return Read(np.array([*map(meanings.get, self._cells), 0], np.int8)[self._codes], note)


def _spelled(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, int | float) and abs(cell) < 1e300:
        return float(cell)
    text = str(cell).strip().casefold()
    return float(text) if re.fullmatch(r"[+-]?\d{1,15}", text, re.ASCII) else text


def _shown(cells: list[Any]) -> str:
    texts = [f"{cell!r:.30}" if isinstance(cell, str) else f"{cell:g}" for cell in cells]
    if len(texts) > _MOST_SHOWN:
        texts[3:-1] = ["…"]
    return ", ".join(texts) or "none"
