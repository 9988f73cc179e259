"""What a sweep is to compute: a model, how to run it, and the values that it takes at each point."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hopinion.errors import InputError, unknown
from hopinion.runs import memory
from hopinion.runs.model import Job, Model, Plan, Variable
from hopinion.runs.provenance import encode
from hopinion.runs.results import provenance
from hopinion.runs.simulate import make_plan, result_bytes
from hopinion.runs.storing import held, trimmed, with_held_changes
from hopinion.sweeps.fingerprints import digest, fingerprints
from hopinion.sweeps.grid import Address, Grid, Label, choices, label_of, named, swept_names
from hopinion.sweeps.pieces import Layout
from hopinion.sweeps.table import Frame, Point, require_room
from hopinion.version import STREAM_VERSION

_RESERVED = ("sample", "point", "seed", "engine", "key", "done")  # names in every result


@dataclass(frozen=True)
class Recipe:
    """What all points share. With a point's values and seed, it is all that a worker needs."""

    model: Model
    plan: Plan
    per_person: bool

    def job(self, values: Mapping[str, Any], seed: int) -> Job:
        """The job of one point, without the outcomes that are not kept."""
        values = dict(values)
        plan = self.plan.replace(seed=seed, steps=values.pop("steps", self.plan.steps))
        job = self.model.replace(**values).prepare(plan)
        if not self.per_person:
            own = plan.observe or ()
            job.variables = {
                name: kept for name, kept in job.variables.items() if name in own or not _is_personal(kept)
            }
        return job


def _is_personal(variable: Variable) -> bool:
    """Whether it is a final outcome for each person. Recordings are there because they were asked for."""
    return variable.dims[:1] == ("person",) and "neuron" not in variable.dims


class Study:
    """A checked sweep. `frame` lays out its result, and `working_bytes` is what its largest sample needs."""

    def __init__(
        self, model: Model, over: Any, *, samples: int, paired: bool, per_person: bool, **options: Any
    ) -> None:
        names = swept_names(over)
        base_plan = make_plan(model, steps=options.get("steps"))
        for name in names:
            if name.split(".")[0] not in (known := [*type(model).model_fields, "steps"]):
                raise unknown("parameter to sweep", name, known)
        self._of_network = [name for name in names if name.split(".")[0] in ("ties", "people")]
        self.model = model if self._of_network else trimmed(model)
        self.samples, self.paired = samples, paired
        self.values: dict[str, dict[Label, Any]] = {name: {} for name in names}
        self.grid = self._grid(over) if isinstance(over, Mapping) else self._list(over, base_plan.steps)
        if "steps" in names:
            options["steps"] = next(iter(self.values["steps"].values()))
        self.recipe = Recipe(self.model, self._plan(options), per_person)
        self.working_bytes = 0
        self.frame = self._survey()

    def reseed(self, seed: int) -> None:
        """Become the same study with another seed."""
        self.recipe = replace(self.recipe, plan=self.recipe.plan.replace(seed=seed))
        self.frame = self._survey()

    def at(self, address: Address) -> dict[str, Any]:
        """The values of a point."""
        return {name: self.values[name][label] for name, label in self.grid.labels(address).items()}

    def _model_at(self, address: Address) -> Model:
        return self.model.replace(**{name: v for name, v in self.at(address).items() if name != "steps"})

    def _plan(self, options: dict[str, Any]) -> Plan:
        plan, first = make_plan(self.model, **options), next(iter(self.grid))
        with self._naming(first):
            return with_held_changes(plan, self._model_at(first), trim=not self._of_network)

    @contextmanager
    def _naming(self, address: Address) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"at {self.grid.describe(address)}: {error}") from None

    def _grid(self, over: Mapping[str, Any]) -> Grid:
        axes = {name: choices(name, values) for name, values in over.items()}
        Grid({name: (0,) * len(pairs) for name, pairs in axes.items()})  # refuses a vast one at once
        first = {name: pairs[0].value for name, pairs in axes.items()}
        for name, pairs in axes.items():
            for label, value in pairs:
                self._enter(name, label, first | {name: value})
        return Grid({name: tuple(values) for name, values in self.values.items()})

    def _list(self, points: list[Mapping[str, Any]], steps: int) -> Grid:
        listed = []
        for point in points:
            given = {name: self._default(name, steps) for name in self.values if name not in point}
            pairs = {name: named(value) for name, value in (given | dict(point)).items()}
            values = {name: pair.value for name, pair in pairs.items()}
            listed.append(tuple(self._enter(name, pairs[name].label, values) for name in sorted(pairs)))
        axes = {name: tuple(values) for name, values in self.values.items()}
        return Grid(axes, tuple(dict.fromkeys(listed)))

    def _default(self, name: str, steps: int) -> Any:
        """The value at a listed point that leaves this parameter out."""
        if "." in name:
            raise InputError(f"give {name} at every point")
        return steps if name == "steps" else getattr(self.model, name)

    def _enter(self, name: str, label: Label | None, point: dict[str, Any]) -> Label:
        """Take in the value that a point has for one parameter, and return its label."""
        given, known = point[name], self.values[name]
        if label is None and isinstance(given, str) and given in known:
            return given
        value = self._as_held(name, point)
        label = label_of(given, value) if label is None else label
        if label in known and _signature(known[label], {}) != _signature(value, {}):
            raise InputError(
                f"two values of {name} are both called {label}; give a mapping of names to values"
            )
        known.setdefault(label, value)
        return label

    def _as_held(self, name: str, point: dict[str, Any]) -> Any:
        """A file, name or graph as the model holds it: it is read once, and stored by its content."""
        given = point[name]
        if isinstance(given, int | float) or name not in type(self.model).model_fields:
            return given
        others = {key: value for key, value in point.items() if key != "steps" and "." not in key}
        try:
            with suppress(InputError):  # it may be valid only with the other values of a point
                return held(self.model.replace(**{name: given}), name, given, trim=not self._of_network)
            return held(self.model.replace(**others), name, given, trim=not self._of_network)
        except InputError as error:
            raise InputError(f"among the values of {name}: {error}") from None

    def _survey(self) -> Frame:
        """Prepare every point, so that none can turn out invalid in the night."""
        given: dict[str, np.ndarray] = {}
        attrs = provenance(self.model, self.recipe.plan, given)
        if "steps" in self.values:
            del attrs["steps"]
        identity = self._identity(attrs)
        values = {
            name: {label: _signature(value, given) for label, value in known.items()}
            for name, known in self.values.items()
        }
        digests = {
            name: {label: digest(data) for label, data in known.items()} for name, known in values.items()
        }
        study, points = digest(identity), {}
        layouts: dict[Layout, frozenset[str]] = {}
        whole = Layout((), ())
        for address in self.grid:
            labels = self.grid.labels(address)
            seed = self._seed(labels)
            job = self._job(address, seed)
            if (outcomes := layouts.get(layout := Layout.of(job))) is None:
                outcomes = layouts[layout] = frozenset(job.variables)
                require_room(len(self.grid), self.samples, whole := whole | layout)
            key = digest(
                [study, job.engine, [[label, digests[name][label]] for name, label in labels.items()]]
            )
            points[address] = Point(key, seed, job.engine, outcomes)
        self._check_names(whole)
        if reports := self._report_ties():
            attrs["ties"] = json.dumps(reports, ensure_ascii=False)
        explicit = sorted(self.model.model_fields_set)
        return Frame(identity, self.grid, self.samples, whole, points, values, explicit, attrs, given)

    def _report_ties(self) -> dict[str, Any]:
        """The report of the one network; or, if it is swept, of each by the values that decide it."""
        names, reports = self._of_network, {}
        for address in self.grid:
            labels = self.grid.labels(address)
            if (title := ", ".join(f"{name} = {labels[name]}" for name in names)) not in reports:
                reports[title] = self._model_at(address).report_ties(self._seed(labels))
        return {title: found for title, found in reports.items() if found} if names else reports[""] or {}

    def _seed(self, labels: dict[str, Label]) -> int:
        """48 bits, like a drawn seed."""
        seed = self.recipe.plan.seed
        return seed if self.paired else int(digest([seed, labels])[:12], 16)

    def _job(self, address: Address, seed: int) -> Job:
        with self._naming(address):
            job = self.recipe.job(self.at(address), seed)
            # Before its layout is made, which holds a label for each recorded step.
            memory.require(result_bytes(job, 1), "the result of one sample", "ask for fewer recordings")
        if job.working_bytes > self.working_bytes:
            self.working_bytes, self.largest = job.working_bytes, address
        return job

    def require_memory(self) -> None:
        """Raise unless every sample can be computed on this machine."""
        if self.working_bytes:
            memory.require(self.working_bytes, f"one sample at {self.grid.describe(self.largest)}")

    def _identity(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """All that must stay the same for samples to belong together, under the names that users know."""
        parameters, plan = json.loads(attrs["parameters"]), json.loads(attrs["plan"])
        for name in self.values:
            *outer, last = name.split(".")
            holder = plan if name == "steps" else parameters
            for part in outer:
                holder = holder.get(part, {})
            holder.pop(last, None)
        fixed = {name: getattr(self.model, name) for name in parameters if name != "$"}
        return {
            "stream version": STREAM_VERSION,
            "model": parameters.pop("$"),
            "sweep over": ", ".join(sorted(self.values)),
            "form": "list" if self.grid.listed else "grid",
            **parameters,
            **{name: value for name, value in plan.items() if name != "$"},
            "paired": self.paired,
            "per_person": self.recipe.per_person,
            "functions": fingerprints(fixed) + fingerprints(self.recipe.plan),
        }

    def _check_names(self, layout: Layout) -> None:
        taken = [outcome.name for outcome in layout.outcomes]
        for name in taken:
            if name in (*_RESERVED, *self.values):
                raise InputError(f"this sweep cannot have an outcome named {name}: the name is taken")
        for name in self.values:
            if name in (*_RESERVED, *layout.labels):
                raise InputError(f"{name} cannot be swept: a part of the result has that name")


def _signature(value: Any, given: dict[str, np.ndarray]) -> list[Any]:
    return [encode(value, given), fingerprints(value)]
