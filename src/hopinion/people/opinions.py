"""The opinions that people can be given, as a start or as zealots."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import frozen, whole


@dataclass(frozen=True)
class OpinionRange:
    """The opinions of a model: all numbers from `low` to `high`, or the whole ones among them except 0."""

    low: int
    high: int
    whole: bool = True

    @property
    def blank(self) -> Any:
        """What stands for a person who is given no opinion."""
        return 0 if self.whole else np.nan

    def is_given(self, opinions: np.ndarray) -> np.ndarray:
        """Which of these are not `blank`."""
        return opinions != 0 if self.whole else ~np.isnan(opinions)

    def as_floats(self, opinions: np.ndarray) -> np.ndarray:
        """The opinions with NaN for each blank."""
        return np.where(opinions, opinions, np.nan) if self.whole else opinions.astype(float)

    def require(self, opinions: Any, name: str, *, blanks: bool = False) -> None:
        """Raise unless the parameter of this name holds only opinions, and perhaps blanks."""
        opinions = np.asarray(opinions)
        if opinions.ndim > 1:
            raise InputError(f"{name} needs one opinion for each person")
        known = (self.low <= opinions) & (opinions <= self.high) & ((opinions % 1 == 0) | (not self.whole))
        wrong = np.where(self.is_given(opinions), ~known, not blanks)
        if wrong.any():
            raise InputError(f"{name} has opinion {opinions[wrong][0]:g}, but the opinions are {self}")

    def __str__(self) -> str:
        if self.whole and self.low < 0:
            return "1 and -1" if self.high == 1 else f"1 to {self.high}, or their negatives"
        return f"{self.low} to {self.high}"


SIDES = OpinionRange(-1, 1)


def whole_opinions(value: Any) -> int | dict[Any, int] | np.ndarray:
    """A whole opinion for all, or one for each person, by label or in turn order."""
    if hasattr(value, "items"):  # a pandas Series too
        return {label: _whole(one) for label, one in value.items()}
    if not np.iterable(value):
        return whole(value)
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "i":  # as a model holds them
        return frozen(value.astype(np.int64, copy=False))
    try:
        return frozen(np.fromiter(map(_whole, value), np.int64))
    except OverflowError:
        raise ValueError("must hold signed opinions") from None


def _whole(value: Any) -> int:
    return value if type(value) is int else whole(value)  # which takes twenty times as long
