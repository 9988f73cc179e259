"""What a sweep is to compute: a model, how to run it, and the values that it takes at each point."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from hopinion.errors import InputError, unknown
from hopinion.runs import memory
from hopinion.runs.model import Job, Model, Plan, Variable
from hopinion.runs.provenance import encode
from hopinion.runs.results import provenance
from hopinion.runs.simulate import make_plan, result_bytes
from hopinion.runs.storing import held, with_held_changes
from hopinion.runs.tables import rows_of, tables_in, trimmed
from hopinion.sweeps.grid import Address, Grid, Label, choices, label_of, named, swept_names
from hopinion.sweeps.identity import at_default, digest, essence
from hopinion.sweeps.pieces import Schema
from hopinion.sweeps.table import Frame, Point, require_room
from hopinion.version import STREAM_VERSION

_RESERVED = ("sample", "point", "seed", "engine", "key", "done")  # names in every result

Networks = dict[str, tuple[Model, int]]  # a model and a seed for each, by the swept values that decide it


class Recipe(NamedTuple):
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
            own = [*(plan.observe or ()), *(f"{name}_mean" for name in plan.average or ())]
            job.variables = {
                name: kept for name, kept in job.variables.items() if name in own or not _is_personal(kept)
            }
        return job


def _is_personal(variable: Variable) -> bool:
    """Whether it is a final outcome for each person. Recordings are there because they were asked for."""
    return variable.dims[:1] == ("person",) and "neuron" not in variable.dims


def _alike(one: Any, other: Any) -> bool:
    return one is other or (one == other if callable(one) else encode(one, {}) == encode(other, {}))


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
        self.model, self.samples, self.paired = model, samples, paired
        self.values: dict[str, dict[Label, Any]] = {name: {} for name in names}
        self.grid = self._grid(over) if isinstance(over, Mapping) else self._list(over, base_plan.steps)
        if "steps" in names:
            options["steps"] = next(iter(self.values["steps"].values()))
        plan, first = make_plan(model, **options), next(iter(self.grid))
        with self._naming(first):
            self.recipe = Recipe(model, with_held_changes(plan, self._model_at(first)), per_person)
        self.working_bytes = 0
        self.frame = self._survey()

    def reseed(self, seed: int) -> None:
        """Become the same study with another seed."""
        self.recipe = self.recipe._replace(plan=self.recipe.plan.replace(seed=seed))
        self.frame = self._survey()

    def at(self, address: Address) -> dict[str, Any]:
        """The values of a point."""
        return {name: self.values[name][label] for name, label in self.grid.labels(address).items()}

    def _model_at(self, address: Address) -> Model:
        return self.model.replace(**{name: v for name, v in self.at(address).items() if name != "steps"})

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
        if not _alike(known.setdefault(label, value), value):
            raise InputError(f"two values of {name} are both called {label}; name them in a mapping")
        return label

    def _as_held(self, name: str, point: dict[str, Any]) -> Any:
        """A file, name or graph as the model holds it: it is read once, and stored by its content."""
        given = point[name]
        if isinstance(given, int | float) or name not in type(self.model).model_fields:
            return given
        others = {key: value for key, value in point.items() if key != "steps" and "." not in key}
        try:
            with suppress(InputError):  # it may be valid only with the other values of a point
                return held(self.model.replace(**{name: given}), name, given)
            return held(self.model.replace(**others), name, given)
        except InputError as error:
            raise InputError(f"among the values of {name}: {error}") from None

    def _survey(self) -> Frame:
        """Prepare every point, so that none can turn out invalid in the night."""
        identity, defaults = self._identity()
        study = digest({name: data for name, data in identity.items() if name not in defaults})
        digests = {
            name: {label: digest(essence(value)) for label, value in known.items()}
            for name, known in self.values.items()
        }
        fixed = {name: value for name, value in self.model if name not in self.values}
        tables = [*tables_in(fixed), *tables_in(self.recipe.plan)]
        networks: Networks = {}
        rows = cache(lambda column, title: digest(rows_of(trimmed(column, networks[title][:1]))))
        points, outcomes, schema = {}, dict[Schema, frozenset[str]](), Schema((), ())
        for address in self.grid:
            labels = self.grid.labels(address)
            job = self._job(address, seed := self._seed(labels))
            if (own := Schema.of(job)) not in outcomes:
                outcomes[own] = frozenset(job.variables)
                require_room(len(self.grid), self.samples, schema := schema | own)
            if (title := ", ".join(f"{name} = {labels[name]}" for name in self._of_network)) not in networks:
                networks[title] = self._model_at(address), seed
            used = sorted(rows(column, title) for column in (*tables, *tables_in(self.at(address))))
            swept = [[label, digests[name][label]] for name, label in labels.items()]
            points[address] = Point(digest([study, job.engine, swept, used]), seed, job.engine, outcomes[own])
        self._check_names(schema)
        record = self._record(networks, digests)
        return Frame(identity, self.grid, self.samples, schema, points, defaults=defaults, **record)

    def _record(self, networks: Networks, digests: dict[str, dict[Label, str]]) -> dict[str, Any]:
        """The fields of the frame from which the study can be run again."""
        base, models = self._stored_model(), [model for model, _ in networks.values()]
        given: dict[str, Any] = {}
        attrs = provenance(trimmed(base, models), trimmed(self.recipe.plan, models), given)
        if "steps" in self.values:
            del attrs["steps"]
        reports = {title: model.report_ties(seed) for title, (model, seed) in networks.items()}
        if reports := {title: report for title, report in reports.items() if report}:
            attrs["ties"] = json.dumps(reports.get("", reports), ensure_ascii=False)
        values: dict[str, dict[Label, Any]] = {name: {} for name in self.values}
        for name, known in self.values.items():
            for label, value in known.items():
                values[name][label] = [encode(trimmed(value, models), given), digests[name][label]]
        return {"values": values, "explicit": sorted(base.model_fields_set), "attrs": attrs, "given": given}

    def _stored_model(self) -> Model:
        """The model on the first point's network. Its own may be one that no point has, and private."""
        first = self.at(address := next(iter(self.grid)))
        with suppress(InputError):  # it may be valid only with the other values of the point
            return self.model.replace(**{name: first[name] for name in self._of_network})
        return self._model_at(address)

    def _seed(self, labels: dict[str, Label]) -> int:
        """48 bits, like a drawn seed."""
        seed = self.recipe.plan.seed
        return seed if self.paired else int(digest([seed, labels])[:12], 16)

    def _job(self, address: Address, seed: int) -> Job:
        with self._naming(address):
            job = self.recipe.job(self.at(address), seed)
            # Before its schema is made, which holds a label for each recorded step.
            memory.require(result_bytes(job, 1), "the result of one sample", "ask for fewer recordings")
        if job.working_bytes > self.working_bytes:
            self.working_bytes, self.largest = job.working_bytes, address
        return job

    def require_memory(self) -> None:
        """Raise unless every sample can be computed on this machine."""
        if self.working_bytes:
            memory.require(self.working_bytes, f"one sample at {self.grid.describe(self.largest)}")

    def _identity(self) -> tuple[dict[str, Any], frozenset[str]]:
        """All that must stay the same for samples to belong together, and the names that have defaults."""
        model, plan = self.model, self.recipe.plan
        fixed = {name: essence(vars(one)[name]) for one in (model, plan) for name in type(one).model_fields}
        if self._of_network and "people" not in model.model_fields_set:
            fixed.pop("people", None)  # it follows the ties
        for name in self.values:
            *outer, last = name.split(".")
            holder = fixed
            for part in outer:
                holder = holder.get(part) or {}
            holder.pop(last, None)
        identity = {
            "stream version": STREAM_VERSION,
            "model": model.kind,
            "sweep over": ", ".join(sorted(self.values)),
            "form": "list" if self.grid.listed else "grid",
            **fixed,
            "paired": self.paired,
            "per_person": self.recipe.per_person,
        }
        return identity, frozenset(at_default(model) | at_default(plan))

    def _check_names(self, schema: Schema) -> None:
        taken = [outcome.name for outcome in schema.outcomes]
        for name in taken:
            if name in (*_RESERVED, *self.values):
                raise InputError(f"this sweep cannot have an outcome named {name}: the name is taken")
        for name in self.values:
            if name in (*_RESERVED, *schema.labels):
                raise InputError(f"{name} cannot be swept: a part of the result has that name")
