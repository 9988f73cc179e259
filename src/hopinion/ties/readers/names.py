"""From the cells that name people to one label for each person."""

import re
import unicodedata

import numpy as np

from hopinion.errors import InputError
from hopinion.ties.assemble import RawTies
from hopinion.ties.labels import Labels, from_text

PERSON_BYTES = 400  # while a network is read

_ROUNDED = re.compile(r"\d\.\d{1,5}E\+(1[1-9]|[2-9]\d)")  # as Excel saves a number of twelve digits or more
_THOUSANDS = re.compile(r"\d{1,3}([.,' ]\d{3})*")


def distinct_labels(ends: np.ndarray, ignore_case: bool | None, origin: str) -> tuple[Labels, np.ndarray]:
    """The distinct labels, and each end's place among them."""
    import pandas as pd

    places, labels = _factorize_bytes(ends) if ends.dtype.kind == "S" else pd.factorize(ends)
    if ends.dtype.kind == "i":
        return labels, places
    texts = [label.strip() for label in labels]
    _check_numbers(texts, origin)
    if ignore_case is not False:
        texts = _in_one_case(texts, bool(ignore_case), origin)
    merged, labels = pd.factorize(np.array(from_text(texts), object))
    return labels.tolist(), merged[places]


def _factorize_bytes(ends: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Number the labels by their first eight bytes, then tell them apart by each further eight."""
    import pandas as pd

    words = ends.view(np.uint64).reshape(len(ends), -1).T
    places = pd.factorize(words[0])[0]
    for word in filter(np.any, words[1:]):
        further, distinct = pd.factorize(word)
        places = pd.factorize(places * len(distinct) + further)[0]
    example = np.empty(places.max() + 1, np.int64)
    example[places] = np.arange(len(ends))
    return places, [label.decode() for label in ends[example].tolist()]


def _check_numbers(texts: list[str], origin: str) -> None:
    """Raise where a spreadsheet has formatted people's numbers, so that two could be taken for one."""
    if rounded := next(filter(_ROUNDED.fullmatch, texts), None):
        raise InputError(f"{origin}: a spreadsheet has rounded a person to {rounded}; save them as text")
    if all(map(_THOUSANDS.fullmatch, texts)) and len({*map(str.isdigit, texts)}) == 2:
        marked = next(text for text in texts if not text.isdigit())
        raise InputError(f"{origin}: write a person such as {marked!r} without its mark")


def _in_one_case(texts: list[str], merge: bool, origin: str) -> list[str]:
    """Labels that differ only in case, width, blanks or a last dot get one spelling, or an error."""
    folded = [unicodedata.normalize("NFKC", text).casefold() for text in texts]
    folded = [text.replace("  ", " ").rstrip(".") or text for text in folded]
    if len(set(folded)) == len(texts):
        return texts
    spelled: dict[str, str] = {}
    for key, text in zip(folded, texts, strict=True):
        other = spelled.setdefault(key, text)
        if other != text and len(text) > 1 and not merge:
            raise InputError(
                f"{origin}: {other!r} and {text!r} may be one person or two; give ignore_case=true or false"
            )
        spelled[key] = min(other, text, key=lambda name: (not name.istitle(), name))
    return [spelled[key] for key in folded] if merge else texts


def join_modes(raw: RawTies, first: Labels, second: Labels) -> None:
    """Make one people of two sets, where speakers are places in the first and listeners in the second.

    If their labels clash, the second's numbers follow on, or text gets its mode.
    """
    labels = [*first, *second]
    if len(set(labels)) < len(labels) and any(isinstance(label, str) for label in labels):
        labels = [f"{label} ({1 + (place >= len(first))})" for place, label in enumerate(labels)]
    elif len(set(labels)) < len(labels):
        shift = max(first) + 1 - min(1, *second)
        labels = [*first, *(label + shift for label in second)]
    raw.labels, raw.listeners, raw.directed = labels, raw.listeners + len(first), False
    raw.attributes = {"mode": [1] * len(first) + [2] * len(second)}
