"""Values in the form in which a result keeps them: a file by its content, and no more of it than was used."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopinion.parameters import Parameters
from hopinion.runs.model import Model, Plan

_DATA = int | float | list | tuple | Mapping | np.ndarray | np.generic | None


def tupled(data: Any) -> Any:
    """JSON data with tuples for its lists."""
    return tuple(map(tupled, data)) if isinstance(data, list) else data


def held(model: Model, name: str, given: Any, *, trim: bool = True) -> Any:
    """What the model made of the value that it was given, such as the ties in a file. Plain data stay.

    A value with a method `needed_by(model)` is trimmed by it, unless other models will use it too.
    """
    if name not in type(model).model_fields:
        return given
    value = getattr(model, name)
    if trim and hasattr(value, "needed_by"):
        return value.needed_by(model)
    return given if isinstance(given, _DATA) and not isinstance(value, Parameters) else value


def trimmed(model: Model) -> Model:
    """The model without what it does not use of its parameters."""
    parts = {name: value.needed_by(model) for name, value in model if hasattr(value, "needed_by")}
    return model.replace(**parts) if parts else model


def with_held_changes(plan: Plan, model: Any, *, trim: bool = True) -> Plan:
    """The plan with `held` values in its changes, so that neither a worker nor a rerun needs a file."""
    if not plan.changes or not hasattr(model, "changed"):
        return plan
    changes = {}
    for step, change in sorted(plan.changes.items()):
        model = model.changed(change)
        changes[step] = {name: held(model, name, given, trim=trim) for name, given in change.items()}
    return plan.replace(changes=changes)
