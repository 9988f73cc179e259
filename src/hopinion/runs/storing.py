"""Values in the form in which a result keeps them: a file by its content."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopinion.parameters import Parameters
from hopinion.runs.model import Model, Plan

_DATA = int | float | list | tuple | Mapping | np.ndarray | np.generic | None


def tupled(data: Any) -> Any:
    """JSON data with tuples for its lists."""
    return tuple(map(tupled, data)) if isinstance(data, list) else data


def held(model: Model, name: str, given: Any) -> Any:
    """What the model made of the value that it was given, such as the ties in a file. Plain data stay."""
    if name not in type(model).model_fields:
        return given
    value = getattr(model, name)
    return given if isinstance(given, _DATA) and not isinstance(value, Parameters) else value


def with_held_changes(plan: Plan, model: Any) -> Plan:
    """The plan with `held` values in its changes, so that neither a worker nor a rerun needs a file."""
    if not plan.changes or not hasattr(model, "changed"):
        return plan
    changes = {}
    for step, change in sorted(plan.changes.items()):
        model = model.changed(change)
        changes[step] = {name: held(model, name, given) for name, given in change.items()}
    return plan.replace(changes=changes)
