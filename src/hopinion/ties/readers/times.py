"""The times of contacts: numbers, or dates and times as ISO 8601 writes them."""

import re
import reprlib
from contextlib import suppress
from typing import Any

import numpy as np

from hopinion.tables.numerals import is_number, numbers
from hopinion.ties.assemble import RawTies

ISO_DATE = re.compile(r"\d{4}([-/])\d\d?\1\d\d?([T ].*)?|\d{8}T\d.*")
CLOCK = re.compile(r"\d\d?:\d\d.*")
_OTHER_DATE = re.compile(r"\d\d?([-/.])\w{1,9}\1\d{2,4}([T ,].*)?|\d{4}\.\d\d?\.\d\d?.*")
_ZONE = re.compile(r"[T ]\d.*(Z|[+-]\d\d(:?\d\d)?)\s*$")
_DIGITS_ONLY = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # Unix times have 10 or 13


def is_date(text: str) -> bool:
    """Whether it looks like a date, even in a form that is not read."""
    return bool(ISO_DATE.fullmatch(text) or _OTHER_DATE.fullmatch(text))


def read_times(cells: Any, raw: RawTies) -> tuple[np.ndarray, bool]:
    """A column, or an array, as int64 or float64; and whether these are microseconds since 1970."""
    import pandas as pd

    texts = None
    if cells.dtype.kind not in "iufM":
        texts = np.fromiter(map(str, np.asarray(cells, object)), object, len(cells))
        cells = _numbers(texts, raw) if is_number(texts[0].strip()) else _dates(texts, raw)
    if (unread := np.asarray(pd.isna(cells))).any():
        raise _no_time(raw, int(unread.argmax()), "" if texts is None else texts[unread.argmax()].strip())
    if cells.dtype.kind == "M":
        return _as_ticks(cells), True
    return _from_numbers(np.asarray(cells), raw)


def _from_numbers(times: np.ndarray, raw: RawTies) -> tuple[np.ndarray, bool]:
    import pandas as pd

    if not (sound := abs(times.astype(float)) < 2.0**62).all():
        raise _no_time(raw, int(sound.argmin()), str(times[sound.argmin()]))
    if (times != (whole := times.astype(np.int64))).any():
        return times.astype(str).astype(float) if times.itemsize < 8 else times, False
    for digits, form in _DIGITS_ONLY.items():
        if 1900 <= whole.min() // 10 ** (digits - 4) <= whole.max() // 10 ** (digits - 4) <= 2100:
            dates, places = np.unique(whole, return_inverse=True)
            with suppress(ValueError):
                return _as_ticks(pd.to_datetime(dates.astype(str), format=form))[places], True
    return whole, False


def _as_ticks(dates: Any) -> np.ndarray:
    import pandas as pd

    return pd.DatetimeIndex(dates).as_unit("us").to_numpy("datetime64[us]").view(np.int64)


def _numbers(texts: np.ndarray, raw: RawTies) -> np.ndarray:
    """NaN for what is no number."""
    import pandas as pd

    with suppress(ValueError, OverflowError):
        return texts.astype(np.int64)  # a float would round nanoseconds
    places, distinct = pd.factorize(texts)
    return np.array(numbers([text.strip() for text in distinct], raw.origin), float)[places]


def _dates(texts: np.ndarray, raw: RawTies) -> Any:
    """NaT for what is no date."""
    import pandas as pd

    long = np.fromiter(map(len, texts), np.int64, len(texts)) > 7  # pandas would read "now" and "2024"
    given = pd.Index(np.where(long, texts, ""), dtype=object)
    with suppress(ValueError):  # if the time zones differ
        if (dates := pd.to_datetime(given, format="ISO8601")).dtype.kind == "M":
            return dates
    by_ending = {text[-6:]: text for text in texts}  # an example of each ending, where a zone would stand
    zoned = {bool(_ZONE.search(text)): text for text in by_ending.values() if ISO_DATE.fullmatch(text)}
    if len(zoned) > 1:
        raise raw.error(
            f"the time {zoned[True]} has a time zone, but {zoned[False]} has none; give all or none"
        )
    return pd.to_datetime(given, format="ISO8601", utc=True, errors="coerce")


def _no_time(raw: RawTies, contact: int, text: str) -> Exception:
    where = f"line {raw.line_of(contact)}" if raw.line_of else f"row {contact + 1}"
    if text in ("", "nan", "None", "NaT", "<NA>"):
        return raw.error(f"{where} has no time")
    return raw.error(
        f"{where} has the time {reprlib.repr(text)}, but the times must be all numbers, or all dates that "
        "are written like 2024-01-31 or 2024-01-31 14:30:00"
    )
