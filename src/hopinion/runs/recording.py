"""The outcomes that a plan adds to any model's own: those of observers, and histories."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.runs.model import Plan, Variable

_RESERVED = ("sample", "person", "step", "done")


def observers(plan: Plan, taken: Collection[str]) -> dict[str, Variable]:
    """A variable for each function in `observe`. `taken` are the names of the model's outcomes and axes."""
    for name in plan.observe or ():
        if name in (*taken, *_RESERVED) or name.endswith("_history") or not name.isidentifier():
            raise InputError(f"observe cannot use the name {name!r}: it must be a new, plain name")
    return dict.fromkeys(plan.observe or (), Variable("an outcome of the user's own", summary="mean"))


def observed(name: str, value: Any) -> float:
    """What an observer returned, as a number."""
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        raise InputError(f"the observer {name!r} must return one number, not {type(value).__name__}")
    return float(value)


def histories(plan: Plan, outcomes: Mapping[str, Variable], usual: str) -> dict[str, Variable]:
    """A variable for each outcome that is recorded over time; the `usual` one if none is named."""
    recorded = {}
    for name in (plan.record or (usual,)) if plan.record_every else ():
        if name not in outcomes:
            raise unknown("outcome to record", name, outcomes)
        sizes = {"step": plan.record_count, **(outcomes[name].sizes or {})}
        recorded[f"{name}_history"] = replace(outcomes[name], sizes=sizes, summary=None)
    return recorded
