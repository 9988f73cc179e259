"""Whether the samples of two sweeps belong together, and the sweep that holds both."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.results import anchoring_attrs, stored_anchorings
from hopinion.runs.trimming import with_rows_of
from hopinion.sweeps.grid import places_in
from hopinion.sweeps.identity import has_function
from hopinion.sweeps.manifest import ABSENT, Manifest, SweepTable


def difference(stored: Manifest, asked: Manifest) -> str | None:
    """The first reason why the samples of two manifests do not belong together."""
    for name in asked.identity | stored.identity:
        old, new = stored.identity.get(name), asked.identity.get(name)
        is_new_parameter = name not in stored.identity and name in asked.defaults
        if old != new and not is_new_parameter:
            return _told(name, old, new)
    for name, values in asked.values.items():
        for label, value in values.items():
            if stored.values[name].get(label, value)[1] != value[1]:
                return f"its value of {name} named {label} is another"
    try:
        _with_all_rows(stored, asked)
    except InputError as error:
        return str(error)
    return _difference_in_points(stored, asked)


def _difference_in_points(stored: Manifest, asked: Manifest) -> str | None:
    present = asked.keys != ABSENT["key"]
    rows = np.where(present, places_in(stored.keys, asked.keys), -1)
    if (new := present & (rows < 0)).any():
        alike = stored.grid.rows_of(asked.grid)
        for row in np.flatnonzero(new & (alike >= 0) & (stored.keys[alike] != ABSENT["key"]))[:1]:
            engine = stored.points["engine"][alike[row]]
            return f"at {asked.grid.describe(row)} it ran on the {engine} engine in another way"
    for name in sorted(stored.has | asked.has):
        if ((_having(stored, name)[rows] != _having(asked, name)) & (rows >= 0)).any():
            return f"it differs in having the outcome {name}"
    return None


def _having(manifest: Manifest, outcome: str) -> np.ndarray:
    return manifest.has.get(outcome, np.zeros(len(manifest.grid), bool))


def _told(name: str, old: Any, new: Any) -> str:
    if name == "stream version":
        return f"it has stream version {old}, not {new}, so it can be loaded but not continued"
    if has_function(old) and has_function(new):
        return f"one of its functions in {name} has changed, or a value that the function is bound to"
    shown = [value if isinstance(value, str) else json.dumps(value) for value in (old, new)]
    if max(map(len, shown)) > 50 or re.search(r'"(\$|kind of)"', "".join(shown)):
        return f"it differs in {name}"
    return "it has {} {}, not {}".format(name, *(text.replace("null", "none") for text in shown))


def extended(stored: SweepTable, asked: Manifest) -> SweepTable:
    """The stored samples, with room for another manifest of their study, and if possible in its order."""
    old = stored.manifest
    if stored.covers(asked):
        return stored
    new = _with_all_rows(old, asked)
    earlier = {*old.attrs.get("earlier_versions", "").splitlines(), old.attrs["versions"]}
    if earlier := earlier - {new.attrs["versions"]}:
        new.attrs["earlier_versions"] = "\n".join(sorted(earlier))
    if "ties" in old.attrs:  # only the first run may have seen the files that the networks came from
        reports = json.loads(new.attrs.get("ties", "{}")) | json.loads(old.attrs["ties"])
        new.attrs["ties"] = json.dumps(reports, ensure_ascii=False)
    anchorings = stored_anchorings(new.attrs, new.given) | stored_anchorings(old.attrs, old.given)
    new.attrs.update(anchoring_attrs(anchorings, new.given))
    naming = [new.values, *map(new.attrs.get, ("parameters", "plan", "anchorings"))]
    used = set(re.findall(r"given_\w+", json.dumps(naming)))
    grid = new.grid | old.grid
    points = {name: np.full(len(grid), ABSENT[name], column.dtype) for name, column in new.points.items()}
    has = {name: np.zeros(len(grid), bool) for name in new.has | old.has}
    for part in (new, old):
        present = part.keys != ABSENT["key"]
        rows = grid.rows_of(part.grid)[present]
        for name, column in points.items():
            column[rows] = part.points[name][present]
        for name, column in part.has.items():
            has[name][rows] = column[present]
    both = replace(
        new,
        grid=grid,
        samples=max(new.samples, old.samples),
        schema=new.schema | old.schema,
        points=points,
        has=has,
        given={name: array for name, array in new.given.items() if name in used},
    )
    return stored.within(both)


def _with_all_rows(stored: Manifest, asked: Manifest) -> Manifest:
    """The asked manifest with the values of both, and in its tables the rows of the people of both."""
    attrs, given = dict(asked.attrs), asked.given | stored.given
    for name in ("parameters", "plan"):
        data = with_rows_of(json.loads(attrs[name]), json.loads(stored.attrs[name]), given)
        attrs[name] = json.dumps(data, ensure_ascii=False)
    values = {
        name: old
        | {label: with_rows_of(value, old.get(label), given) for label, value in asked.values[name].items()}
        for name, old in stored.values.items()
    }
    return replace(asked, attrs=attrs, values=values, given=given)
