"""Before a study is continued, run some of its stored samples again.

Nothing else can tell whether a user's code still acts as it did: it may read any module, file or variable.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import MODELS
from hopinion.runs.provenance import decode, versions
from hopinion.sweeps.grid import Address, Grid
from hopinion.sweeps.identity import has_function
from hopinion.sweeps.pieces import Piece
from hopinion.sweeps.schedule import Schedule
from hopinion.sweeps.study import Study
from hopinion.sweeps.table import Table
from hopinion.sweeps.workers import Workers

_ROUND, _MOST, _SECONDS = 4, 64, 3  # samples at a time; no round starts after so many, or after so long


def recheck(
    study: Study, table: Table, start_workers: Callable[[int], AbstractContextManager[Workers]]
) -> str | None:
    """How a stored sample differs from what the study gives now, if one is found to."""
    frame, model = table.frame, type(study.model)
    if not table.done.any() or not (
        has_function([frame.identity, frame.values])
        or f"{model.__module__}:{model.__name__}" not in MODELS.values()
        or frame.attrs["versions"] != versions()
        or "earlier_versions" in frame.attrs
    ):
        return None
    values = {name: dict(known) for name, known in study.values.items()}
    for name, known in values.items():
        for label in frame.values[name].keys() - known.keys():
            with suppress(InputError):  # a function that is not swept this time
                known[label] = decode(frame.values[name][label][0], frame.given)
    addresses, began, pieces = list(frame.grid), time.monotonic(), list[Piece]()
    with start_workers(_ROUND) as workers:
        schedule = Schedule(study.recipe, frame, values, workers)
        for chosen in _rounds(table, addresses, values):
            schedule.run(
                [(addresses[row], range(sample, sample + 1)) for row, sample in chosen], pieces.extend
            )
            while pieces:
                piece = pieces.pop()
                if outcome := _differing(table, address := addresses[table.rows[piece.key]], piece):
                    where = f"sample {piece.samples.start} at {frame.grid.describe(address)}"
                    return f"{where} now gives another {outcome}: one of its functions or libraries changed"
            if time.monotonic() - began > _SECONDS:
                break
    return None


def _rounds(table: Table, addresses: list[Address], values: dict[str, dict]) -> list[set[tuple[int, int]]]:
    """Rows and samples from all over the table. The first round has one for each swept function."""
    done, of_functions = table.done.copy(), dict[tuple, tuple[int, int]]()
    for row in np.flatnonzero(done.any(axis=1)).tolist():
        labels = table.frame.grid.labels(addresses[row]).items()
        if all(label in values[name] for name, label in labels):
            first = row, int(done[row].argmax())
            of_functions |= {(name, label): first for name, label in labels if callable(values[name][label])}
        else:
            done[row] = False
    places = np.flatnonzero(done)
    drawn = np.random.default_rng(0).choice(places, min(_MOST, len(places)), replace=False).tolist()
    pairs = [divmod(place, table.frame.samples) for place in drawn]
    rounds = [set(pairs[first : first + _ROUND]) for first in range(0, len(pairs), _ROUND)]
    return [rounds[0] | set(of_functions.values()), *rounds[1:]] if rounds else []


def _differing(table: Table, address: Address, piece: Piece) -> str | None:
    """An outcome in which a piece of one sample differs from the table, by more than machines round."""
    alone = Table(replace(table.frame, grid=Grid(table.frame.grid.axes, (address,)), samples=1))
    alone.put(piece._replace(samples=range(1)))
    for name, array in table.arrays.items():
        stored = array[table.rows[piece.key], piece.samples.start]
        if not np.allclose(alone.arrays[name][0, 0], stored, rtol=1e-9, atol=0, equal_nan=True):
            return name
    return None
