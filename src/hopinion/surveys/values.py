"""The values in a survey's cells and in the options that name them: numbers and words."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from hopinion.tables.files import normalized
from hopinion.tables.numerals import NUMBER

Value = int | float | str  # a blank cell is ""

# What respondents say in place of an answer. Such words are never read as a gap by themselves.
NO_ANSWER = re.compile(
    r"(?i)\b(do(n'?t| not) know|dk|refus|no (answer|opinion|response)|not (applicable|asked|answered|sure)"
    r"|inap|prefer not|can'?t (say|choose)|unsure|skip|missing)"
)
_MOST_SHOWN = 14


def as_value(cell: Any) -> Value:
    """A number in one type however it was written, or else the word without blanks around it."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if cell is None or isinstance(cell, bool):
        return "" if cell is None else str(cell)
    if not isinstance(cell, int | float):
        cell = normalized(str(cell)).strip().replace("’", "'")
        if len(cell) > 15 or not NUMBER.fullmatch(cell):
            return cell
        cell = float(cell)
    if not abs(cell) < 1e300:
        return "" if cell != cell else "inf"
    return int(cell) if cell == int(cell) else cell


def key_of(value: Value) -> Value:
    """The value in the form in which it is compared: letter case, width and a last dot do not count."""
    if not isinstance(value, str):
        return value
    return unicodedata.normalize("NFKC", value).casefold().rstrip(".") or value


def is_word(value: Value) -> bool:
    """Whether it is no number."""
    return isinstance(value, str)


def in_order(value: Value) -> tuple[bool, Any]:
    """The key that sorts numbers before words."""
    return is_word(value), value


def bare(label: str) -> str:
    """A value label without the code that it may repeat, as in "1. Yes"."""
    return re.sub(r"^[(\[]?-?\d+[.):\]]? +([-=] )?", "", label)


def shown(values: Iterable[Value], labels: dict[Value, str]) -> str:
    """The values as a list in a sentence, each with its label."""
    texts = [
        (f"{value!r:.40}" if isinstance(value, str) else f"{value:.10g}")
        + (f" ({bare(labels[value])})" if value in labels else "")
        for value in values
    ]
    if len(texts) > _MOST_SHOWN:
        texts[4:-4] = ["…"]
    return ", ".join(texts)
