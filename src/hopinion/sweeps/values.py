"""Take in the values of a design: give each a label, and keep it as the model holds it."""

from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import MOST_STEPS, Model
from hopinion.runs.simulate import make_plan
from hopinion.runs.storing import held
from hopinion.sweeps.designs import LEFT_OUT, Design
from hopinion.sweeps.grid import Grid, label_array
from hopinion.sweeps.identity import canonical, digest
from hopinion.sweeps.labels import Label, label_of, named
from hopinion.sweeps.points import split_values


class SweptValues:
    """The `grid` of a design's labels, and for each parameter the `values` behind them.

    A number that is its own label is not among the values. `steps` is the length that the sweep was given.
    """

    def __init__(self, model: Model, design: Design, steps: int | None) -> None:
        self._model, self._design, self._steps = model, design, steps
        self.values: dict[str, dict[Label, Any]] = {name: {} for name in design.columns}
        self.grid = Grid({name: self._labels(name) for name in design.columns}, design.listed)

    def _labels(self, name: str) -> np.ndarray:
        column = self._design.columns[name]
        if isinstance(column, np.ndarray) or set(map(type, column)) <= {int, float}:
            return label_array(column)
        labels, seen = list[Label](), dict[Any, Label]()
        for row, cell in enumerate(column):
            label, given = named(self._default(name, row) if cell is LEFT_OUT else cell)
            if isinstance(given, int | float) and label in (None, given):
                labels.append(given)
                continue
            if (key := (label, given if isinstance(given, str) else id(given))) not in seen:
                seen[key] = self._enter(name, row, label, given)
            labels.append(seen[key])
        return label_array(labels)

    def _default(self, name: str, row: int) -> Any:
        """The value at a listed point that leaves this parameter out."""
        if "." in name:
            raise InputError(f"give {name} at every point")
        if name != "steps":
            return None if name == "changes" else getattr(self._model, name)
        ties = {part: value for part, value in self._given_at(row).items() if part.split(".")[0] == "ties"}
        return make_plan(self._model.replace(**ties) if ties else self._model, steps=self._steps).steps

    def _given_at(self, row: int) -> dict[str, Any]:
        """What is given for the model at a listed point, or at the first of a grid."""
        columns, listed = self._design
        cells = {name: column[row if listed else 0] for name, column in columns.items()}
        given = {name: named(cell).value for name, cell in cells.items() if cell is not LEFT_OUT}
        return split_values(given)[0]

    def _enter(self, name: str, row: int, label: Label | None, given: Any) -> Label:
        """Take in one value, and return its label."""
        try:
            try:
                value = self._as_held(name, given, {})
            except InputError:  # it may be valid only with the other values of its point
                others = {other: part for other, part in self._given_at(row).items() if "." not in other}
                value = self._as_held(name, given, others)
        except InputError as error:
            raise InputError(f"among the values of {name}: {error}") from None
        label = label_of(given, value) if label is None else label
        known = self.values[name].setdefault(label, value)
        if known is not value and digest(canonical(known)) != digest(canonical(value)):
            raise InputError(f"two values of {name} are both called {label}; name them in a mapping")
        return label

    def _as_held(self, name: str, given: Any, others: dict[str, Any]) -> Any:
        """A file, name or graph as the model holds it: it is read once, and stored by its content."""
        if name == "changes":
            return make_plan(self._model.replace(**others), steps=MOST_STEPS, changes=given).changes
        if isinstance(given, int | float) or name not in type(self._model).model_fields:
            return given
        return held(self._model.replace(**others | {name: given}), name, given)
