"""Which societies are anchored, on what that depends, and the refusal of those that cannot be."""

import hashlib
import json
import threading
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from hopinion.beliefs.anchoring.adjustment import MOST_STEPS, Adjustment
from hopinion.errors import InputError
from hopinion.parameters import frozen
from hopinion.runs.progress import reporting
from hopinion.runs.provenance import encode
from hopinion.runs.threads import Progress

_MOST_KEPT = 4096
_KEPT: dict[str, np.ndarray | str] = {}  # the anchoring or the refusal of each society, the newest last
_KEEPING = threading.Lock()
_AS_IT_IS = "With anchor=False the mind is taken as it is, and the society leaves the survey"


def anchorings_of(model: Any, known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """See `Model.anchorings`. A society in which nobody feels pressure or copies anyone needs none."""
    ties = model.sample_ties()
    pressure, _, p = model.personal_values(ties)
    if not (pressure.any() or p.any()) or not (ties.degrees.any() or model.ties.fresh):
        return {}
    facts = [model.mind.weights, model.mind.thresholds, model.ties, pressure, p, model.order]
    key = hashlib.sha256(json.dumps(encode(facts, {}), sort_keys=True).encode()).hexdigest()[:16]
    if (found := known.get(key, _KEPT.get(key))) is None:
        found = _anchoring_or_refusal(model)
        with _KEEPING:
            _KEPT[key] = found
            if len(_KEPT) > _MOST_KEPT:
                del _KEPT[next(iter(_KEPT))]
    if isinstance(found, str):
        raise InputError(found)
    return {key: found}


def _anchoring_or_refusal(model: Any) -> np.ndarray | str:
    society = type(model)(**{name: getattr(model, name) for name in model.anchored_on})
    adjustment = Adjustment(model)
    if adjustment.forgets_alone > MOST_STEPS:
        return (
            "this society cannot be anchored at any pressure or p but 0: the mind is so divided that people "
            f"keep their camp for more than {MOST_STEPS:,} steps. Fit fewer of its closely related beliefs. "
            f"{_AS_IT_IS}"
        )
    if (found := adjustment.find(society)) is not None:
        return frozen(found)
    with reporting(True, "Anchoring failed; looking for a pressure that works") as report:
        return _refusal(society, adjustment, report)


def _refusal(society: Any, adjustment: Adjustment, report: Progress | None) -> str:
    """Names about the largest pressure that works; or the largest p, if no pressure does."""
    pressure, _, p = society.personal_values(society.sample_ties())
    if pressure.any() and (not p.any() or adjustment.find(society.replace(pressure=0)) is not None):
        name, values, first = "pressure", pressure, 1 / adjustment.variance
    else:
        name, values, first, society = "p", p, 0.5, society.replace(pressure=0)
    strongest, shared, trials = values[abs(values).argmax()], np.isscalar(getattr(society, name)), count(1)

    def holds(size: float) -> bool:
        if report:
            report(1 - 0.7 ** next(trials))  # four or five are usual
        scaled: Any = np.copysign(size, strongest)
        if not shared:
            scaled = dict(zip(society.sample_ties().labels, values / abs(strongest) * size, strict=True))
        return adjustment.find(society.replace(**{name: scaled}), rough=True) is not None

    limit = np.copysign(_largest(holds, abs(strongest), first), strongest) + 0.0
    whose = "" if shared else " for the person with the strongest"
    without = ", even without pressure" if name == "p" and pressure.any() else ""
    return (
        f"this society cannot be anchored to its survey: its shares stray or tip{without}. The largest "
        f"{name} that works is about {limit:g}{whose}. To go further, start there and raise it in changes. "
        f"{_AS_IT_IS}"
    )


def _largest(holds: Callable[[float], bool], failed: float, first: float) -> float:
    """A size of two digits that holds, within a fifth of one that fails; or 0. `first` is a guess."""
    held, size = 0.0, min(first, failed / 1.2)
    while failed > max(1.25 * held, first / 100):
        size = float(f"{size:.2g}")
        held, failed = (size, failed) if holds(size) else (held, size)
        size = min((held * failed) ** 0.5, 2 * held) if held else failed / 2
    return held
