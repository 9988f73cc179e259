"""A survey's table, column by column, from a file, a DataFrame or an array."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import stacked
from hopinion.surveys.coding import Coding
from hopinion.surveys.options import SurveyOptions
from hopinion.surveys.values import Value, as_value, bare, is_word, key_of
from hopinion.tables.cells import is_gap
from hopinion.tables.files import suffix_of
from hopinion.tables.labelled import LABELLED, Codebook, read_labelled
from hopinion.tables.numerals import numbers
from hopinion.tables.table import TextTable


@dataclass(frozen=True)
class Question:
    """One column by its distinct values, with what the file declares of them."""

    name: Any
    values: list[Value]
    places: np.ndarray  # of each row's value among them
    labels: dict[Value, str] = field(default_factory=dict)
    declared_missing: tuple[Value, ...] = ()

    def word(self, value: Value) -> Value:
        """The value's label, if it has one."""
        return bare(self.labels[value]) if value in self.labels else value

    def is_gap(self, value: Value) -> bool:
        """Whether the value or its label is blank, or a word such as NA."""
        return is_gap(str(self.word(value)))

    def coded(self, values: Iterable[Value]) -> list[Value]:
        """The values of an option, with the codes in place of each label."""
        return [code for value in values for code in _codes_of(value, self.labels) or [value]]

    def recoded(self, labels: dict[Value, str]) -> Self:
        """With the codes that another file gave to the same labels."""
        codes = {
            value: (_codes_of(self.word(value), labels) or [value])[0]
            for value in (*self.values, *self.labels)
        }
        return replace(
            self,
            values=[codes[value] for value in self.values],
            labels=labels | {codes[value]: label for value, label in self.labels.items()},
            declared_missing=tuple(codes.get(value, value) for value in self.declared_missing),
        )


def _codes_of(word: Value, labels: dict[Value, str]) -> list[Value]:
    key = key_of(word)
    return [code for code, label in labels.items() if key in (key_of(label), key_of(bare(label)))]


class SurveyTable(NamedTuple):
    """A table with a row for each respondent."""

    cells: dict[Any, np.ndarray]  # by column
    codebooks: Mapping[Any, Codebook] = {}
    header_rows: int | None = None  # of a text file or a workbook

    def question(self, name: Any) -> Question:
        """The column of this name. Words that compare equal are one value."""
        import pandas as pd

        try:
            places, distinct = pd.factorize(self.cells[name])
        except TypeError:
            raise InputError(f"column {name!r} must hold words or numbers") from None
        cells = distinct.tolist() + [""] * bool((places < 0).any())  # NaN and None have the place −1
        written = numbers(
            [cell.strip() if isinstance(cell, str) else "" for cell in cells], f"column {name!r}"
        )
        values = [
            as_value(cell if number is None else number) for cell, number in zip(cells, written, strict=True)
        ]
        spellings: dict[Value, Value] = {}
        values = [spellings.setdefault(key_of(value), value) for value in values]
        order = {value: place for place, value in enumerate(spellings.values())}
        places = np.array([order[value] for value in values])[places]
        labels, ranges = self.codebooks.get(name, ({}, []))
        labels = {as_value(code): str(as_value(label)) for code, label in labels.items()}
        return Question(name, list(order), places, labels, _within(ranges, [*order, *labels]))


def _within(ranges: list[tuple[Any, Any]], values: list[Value]) -> tuple[Value, ...]:
    """The codes that are declared as missing: single ones, and the values that lie in a range."""
    found = [as_value(low) for low, high in ranges if low == high]
    for low, high in (span for span in ranges if span[0] != span[1]):
        found += [value for value in values if not is_word(value) and low <= value <= high]
    return tuple(dict.fromkeys(found))


def open_survey(table: Any, options: SurveyOptions, own: Coding | None = None) -> SurveyTable:
    """The table's columns. The options, and a mind's `own` coding, tell answers from copies of the header."""
    is_file = isinstance(table, str | os.PathLike)
    is_text = is_file and suffix_of(Path(table)) not in LABELLED
    for option, applies in ("header_rows", is_text), ("sheet", is_text), ("encoding", is_file):
        if getattr(options, option) is not None and not applies:
            raise InputError(f"{option} does not apply to this kind of table")
    if is_text:
        survey = _from_text(Path(table).expanduser(), options, own)
    elif is_file:
        codes, codebooks = read_labelled(Path(table).expanduser(), options.encoding)
        survey = SurveyTable(_columns_of(codes), codebooks)
    else:
        survey = SurveyTable(_columns_of(table))
    if not survey.cells or not all(map(len, survey.cells.values())):
        raise InputError("the table has no rows of answers")
    return survey


def _from_text(path: Path, options: SurveyOptions, own: Coding | None) -> SurveyTable:
    table = TextTable(path, options.header_rows, options.encoding, [options.sheet] if options.sheet else [])
    options = options.among(table.names)
    earlier = {str(belief.name).casefold(): belief for belief in own.beliefs} if own else {}

    def is_answer(name: Any, cell: str) -> bool:
        given, value = options.of(name), as_value(cell)
        named = map(key_of, (*given.yes, *given.no, *(given.scale or ())))
        belief = earlier.get(str(name).casefold())
        return not is_word(value) or key_of(value) in named or bool(belief and belief.meaning(value))

    return SurveyTable(_columns_of(table.rows(is_answer, empty=True)), header_rows=table.header_rows)


def _columns_of(table: Any) -> dict[Any, np.ndarray]:
    import pandas as pd

    if isinstance(table, Mapping):
        try:
            table = pd.DataFrame(table)
        except ValueError:
            raise InputError("the columns of answers must be lists of one length") from None
    if hasattr(table, "columns"):
        if twice := [name for name, count in Counter(map(str, table.columns)).items() if count > 1]:
            raise InputError(f"the table has two columns named {twice[0]!r}")
        return {
            name if isinstance(name, int) else str(name): np.asarray(table[name]) for name in table.columns
        }
    if (array := stacked(table, "the answers")).ndim != 2:
        raise InputError("answers must be a file, a DataFrame, or an array with a row for each respondent")
    return dict(enumerate(np.asfortranarray(array).T))
