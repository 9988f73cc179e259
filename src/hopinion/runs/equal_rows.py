"""Outcomes that have the same numbers, which a printed summary shows only once."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def repeated_outcomes(rows: Mapping[str, Mapping[str, Any]]) -> tuple[set[str], list[str]]:
    """The rows that only repeat an earlier one, and a note for each such group. A row is its columns by name.

    Rows without spread, and two slices of one outcome, may well agree by chance, so they stay.
    """
    groups: dict[str, list[str]] = {}
    for name, row in rows.items():
        if np.array(row["error"], float).any() and np.max(row["samples"]) > 1:
            group = groups.setdefault(repr(row), [])
            if all(name.partition("[")[0] != other.partition("[")[0] for other in group):
                group.append(name)
    notes = [
        f"Not shown, as equal to {first}: {', '.join(others)}."
        for first, *others in groups.values()
        if others
    ]
    return {name for group in groups.values() for name in group[1:]}, notes
