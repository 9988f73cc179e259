"""People's labels: their order, their stored form, and finding a person by one."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.storing import tupled

Labels = Sequence[Any] | np.ndarray

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_WRITTEN_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,99})(\.0+)?|[0-9](\.[0-9]+)?[eE]\+[0-9]{2}")


def plain(label: Any) -> Hashable:
    """The label in built-in types."""
    if isinstance(label, str):
        return str(label)
    if isinstance(label, Integral):
        return int(label)
    if isinstance(label, Real) and label == label:
        return int(float(label)) if float(label).is_integer() else float(label)
    if isinstance(label, tuple):
        return tuple(map(plain, label))
    raise InputError(f"a person's label must be a number, text or a tuple of them, not {label!r}")


def in_turn_order(labels: Labels) -> tuple[Labels, np.ndarray]:
    """Distinct labels, sorted, and the place in the given ones from which each came."""
    if not isinstance(labels, np.ndarray):
        labels = [label if type(label) in (int, str) else plain(label) for label in labels]
        if all(type(label) is int for label in labels):
            with suppress(OverflowError):
                labels = np.array(labels, np.int64)
    if isinstance(labels, np.ndarray):
        order = np.argsort(labels)
        return labels[order], order
    keys: Sequence[Any] = labels
    if all(_INTEGER.fullmatch(str(label)) for label in labels):
        keys = [(int(label), repr(label)) for label in labels]
    elif not all(type(label) is str and label.isascii() for label in labels):
        keys = [_rank(label) for label in labels]
    places = sorted(range(len(labels)), key=keys.__getitem__)
    return [labels[place] for place in places], np.array(places, np.int64)


def _rank(label: Any) -> tuple[Any, ...]:
    """Numbers come first, then text, then tuples."""
    if isinstance(label, tuple):
        return 2, tuple(map(_rank, label))
    return (1, unicodedata.normalize("NFC", label), label) if isinstance(label, str) else (0, label)


def pack(labels: Labels) -> np.ndarray | None:
    """Sorted labels as one array: int64, or the bytes of a JSON list. None stands for 0..k-1."""
    if not isinstance(labels, np.ndarray):
        return np.frombuffer(json.dumps(list(labels)).encode(), np.uint8)
    return None if labels[0] == 0 and labels[-1] == len(labels) - 1 else labels.astype(np.int64)


def unpack(packed: np.ndarray) -> tuple[Any, ...]:
    """The labels that `pack` was given."""
    if packed.dtype == np.uint8:
        return tupled(json.loads(packed.tobytes()))
    return tuple(packed.tolist())


def spelling(label: Any) -> str:
    """The label as it would be typed in a flag, a TOML key or a table, where 7 and "7" are one."""
    if type(label) is int or (type(label) is str and label.isascii() and label[:1] != "("):
        return str(label)
    text = unicodedata.normalize("NFC", str(label if isinstance(label, str) else plain(label)))
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return text.replace(", ", ",") if text.startswith("(") else text


def from_text(texts: Sequence[str]) -> list[Any]:
    """Labels as a file spells them: integers if they all are, even if written 1e+05, and else text."""
    if all(map(_WRITTEN_INTEGER.fullmatch, texts)):
        values = [int(text) if text.isdigit() else Decimal(text) for text in texts]
        if all(value == int(value) for value in values):
            return [int(value) for value in values]
    return list(texts)


def pack_cells(labels: Sequence[Any], cells: Sequence[Any], *, gaps: bool = False) -> np.ndarray:
    """People's values of one attribute, as the bytes of a JSON object. `gaps` keeps those who have none."""

    def simple(cell: Any) -> Any:
        return cell.tolist() if isinstance(cell, np.generic | np.ndarray) else str(cell)

    rows = {
        spelling(label): str(cell) if isinstance(cell, dict) else cell
        for label, cell in zip(labels, cells, strict=True)
        if gaps or cell is not None
    }
    return np.frombuffer(json.dumps(rows, sort_keys=True, default=simple).encode(), np.uint8)


def digest(packed: np.ndarray) -> str:
    """A short name for packed values."""
    return hashlib.sha256(packed.data).hexdigest()[:16]
