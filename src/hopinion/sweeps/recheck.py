"""Before a study is continued, run some of its stored samples again.

Nothing else can tell whether a user's code still acts as it did: it may read a file, or use a newer library.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import MODELS
from hopinion.runs.provenance import decode, versions
from hopinion.sweeps.grid import Grid
from hopinion.sweeps.identity import has_function
from hopinion.sweeps.labels import Label
from hopinion.sweeps.manifest import SweepTable
from hopinion.sweeps.points import Points
from hopinion.sweeps.schedule import one_sample_each
from hopinion.sweeps.study import Study
from hopinion.sweeps.workers import Workers

_ROUND, _MOST, _SECONDS = 4, 64, 3  # samples at a time; no round starts after so many, or after so long


def recheck(
    study: Study, table: SweepTable, start_workers: Callable[[int], AbstractContextManager[Workers]]
) -> str | None:
    """How a stored sample differs from what the study gives now, if one is found to."""
    manifest, model = table.manifest, type(study.model)
    if not table.done.any() or not (
        has_function([manifest.identity, manifest.values])
        or f"{model.__module__}:{model.__name__}" not in MODELS.values()
        or manifest.attrs["versions"] != versions()
        or "earlier_versions" in manifest.attrs
    ):
        return None
    values = {name: dict(known) for name, known in study.values.items()}
    for name, known in values.items():
        for label in manifest.values[name].keys() - known.keys():
            with suppress(InputError):  # a function that is not swept this time
                known[label] = decode(manifest.values[name][label][0], manifest.given)
    began = time.monotonic()
    with start_workers(_ROUND) as workers:
        for chosen in _rounds(table, values):
            rows, samples = np.array(sorted(chosen)).T
            grid = Grid({name: column[rows] for name, column in manifest.grid.columns.items()}, listed=True)
            points = Points(study.points.template, grid, values, manifest.points["seed"][rows])
            again = one_sample_each(points, samples, table.schema, workers)
            for name, array in table.arrays.items():
                # Machines may round differently.
                alike = np.isclose(again[name], array[rows, samples], 1e-9, 0, equal_nan=True)
                for place, *_ in np.argwhere(~alike):
                    where = f"sample {samples[place]} at {grid.describe(place)}"
                    return f"{where} now gives another {name}: one of its functions or libraries changed"
            if time.monotonic() - began > _SECONDS:
                break
    return None


def _rounds(table: SweepTable, values: dict[str, dict[Label, Any]]) -> list[set[tuple[int, int]]]:
    """Rows and samples from all over the table. The first round has one for each swept function."""
    done, columns = table.done.copy(), table.manifest.grid.columns
    for name, stored in table.manifest.values.items():
        for label in stored.keys() - values[name].keys():
            done[columns[name] == label] = False
    places = np.flatnonzero(done)
    drawn = np.random.default_rng(0).choice(places, min(_MOST, len(places)), replace=False).tolist()
    pairs = [divmod(place, table.samples) for place in drawn]
    rounds = [set(pairs[first : first + _ROUND]) for first in range(0, len(pairs), _ROUND)]
    for name, stored in table.manifest.values.items():
        for label in [label for label, value in stored.items() if has_function(value)]:
            for row in np.flatnonzero((columns[name] == label) & done.any(axis=1))[-1:].tolist():
                rounds[0].add((row, int(done[row].argmax())))
    return rounds
