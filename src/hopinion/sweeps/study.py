"""What a sweep is to compute: a model, how to run it, and the values that it takes at each point."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs import memory
from hopinion.runs.model import Model
from hopinion.runs.provenance import encode
from hopinion.runs.results import anchoring_attrs, provenance
from hopinion.runs.simulate import make_plan
from hopinion.runs.trimming import rows_of, tables_in, trimmed
from hopinion.sweeps.designs import OF_PLAN, as_design
from hopinion.sweeps.identity import at_default, canonical, digest
from hopinion.sweeps.labels import Label
from hopinion.sweeps.manifest import Manifest
from hopinion.sweeps.pieces import Schema
from hopinion.sweeps.points import Points, Template, at_point, split_values
from hopinion.sweeps.table import require_room
from hopinion.sweeps.values import SweptValues
from hopinion.ties.temporal import Contacts
from hopinion.version import STREAM_VERSION

_RESERVED = ("sample", "point", "seed", "engine", "key", "done")  # names in every result

Networks = dict[str, tuple[Model, int]]  # a model and a seed for each, by the swept values that decide it


class Study:
    """A checked sweep. `points` can be computed, and `manifest` lays out the result."""

    def __init__(
        self,
        model: Model,
        over: Any,
        *,
        samples: int,
        paired: bool,
        per_person: bool,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self._steps = options.get("steps")
        make_plan(model, steps=self._steps)  # for its checks
        design = as_design(over, [*type(model).model_fields, *OF_PLAN])
        if "changes" in design.columns and options.get("changes"):
            raise InputError("changes is given twice: put the changes of all points into each swept value")
        self.model, self.samples, self.paired = model, samples, paired
        self._threads = threads
        self._of_network = [name for name in design.columns if name.split(".")[0] in ("ties", "people")]
        swept = SweptValues(model, design, self._steps)
        self.grid, self.values = swept.grid, swept.values
        first = {name: self.values[name].get(label, label) for name, label in self.grid.at(0).items()}
        with at_point(self.grid, 0):
            first_model = model.replace(**split_values(first)[0])
        plan = make_plan(first_model, **options | {name: first[name] for name in first.keys() & {"steps"}})
        self._check(Template(model, plan, per_person, own_steps=self._has_own_steps()))

    def _has_own_steps(self) -> bool:
        """Whether the length is left to contacts that differ between the points."""
        if self._steps is not None or "steps" in self.values or not self._of_network:
            return False
        sources = self.values.get("ties", {}).values() or [getattr(self.model, "ties", None)]
        return any(isinstance(source, Contacts) for source in sources)

    def reseed(self, seed: int) -> None:
        """Become the same study with another seed."""
        template = self.points.template
        self._check(template._replace(plan=template.plan.replace(seed=seed)))

    def require_memory(self) -> None:
        """Raise unless every sample can be computed on this machine."""
        memory.require(self.points.working_bytes, f"one sample at {self.grid.describe(self.points.largest)}")

    def _check(self, template: Template) -> None:
        """Check every point, and work out the manifest."""
        seeds, digests = self.grid.seeds_and_digests(template.plan.seed, self.paired)
        self.points = points = Points(template, self.grid, self.values, seeds, self._threads)
        schema, schemas = Schema((), ()), dict.fromkeys(own for _, own in points.layouts)
        for own in schemas:
            require_room(len(self.grid), self.samples, schema := schema | own)
        self._check_names(schema)
        identity, defaults = self._identity()
        value_digests = {
            name: {label: digest(canonical(value)) for label, value in known.items()}
            for name, known in self.values.items()
        }
        study = digest({name: data for name, data in identity.items() if name not in defaults})
        networks = self._networks()
        engines = np.array([engine for engine, _ in points.layouts], object)
        keys = digests ^ self._group_keys(study, value_digests, networks)[points.groups]
        facts = {"seed": seeds, "engine": engines[points.groups], "key": keys}
        if template.own_steps:
            lengths = [networks[self._network_title(row)][0].usual_steps for row in points.firsts.tolist()]
            facts["steps"] = np.array(lengths)[points.groups]
        record = self._record(networks, value_digests)
        self.manifest = Manifest(
            identity, self.grid, self.samples, schema, facts, self._has(schema), defaults=defaults, **record
        )

    def _network_title(self, row: int) -> str:
        labels = self.grid.at(row)
        return ", ".join(f"{name} = {labels[name]}" for name in self._of_network)

    def _networks(self) -> Networks:
        networks: Networks = {}
        for row in self.points.firsts.tolist() if self._of_network else [0]:
            if (title := self._network_title(row)) not in networks:
                model, plan = self.points.model_and_plan(row)
                networks[title] = model, plan.seed
        return networks

    def _group_keys(self, study: str, digests: dict[str, dict[Label, str]], networks: Networks) -> np.ndarray:
        """For each group of points, a digest of all that decides its samples, apart from its labels."""
        fixed = {name: value for name, value in self.model if name not in self.values}
        tables = [*tables_in(fixed), *tables_in(self.points.template.plan)]
        rows = cache(lambda column, title: digest(rows_of(trimmed(column, networks[title][:1]))))
        keys = []
        for row, (engine, _) in zip(self.points.firsts.tolist(), self.points.layouts, strict=True):
            columns = *tables, *tables_in(self.points.at(row))
            used = sorted(rows(column, self._network_title(row)) for column in columns)
            swept = {name: digests[name].get(label) for name, label in self.grid.at(row).items()}
            keys.append(int(digest([study, engine, swept, used]), 16))
        return np.array(keys, np.uint64)

    def _has(self, schema: Schema) -> dict[str, np.ndarray]:
        """For each outcome, the points that have it."""
        names: Sequence[str] = [outcome.name for outcome in schema.outcomes]
        mask_of = cache(lambda own: np.isin(names, [outcome.name for outcome in own.outcomes]))
        masks = np.array([mask_of(own) for _, own in self.points.layouts])
        return {name: mask[self.points.groups] for name, mask in zip(names, masks.T, strict=True)}

    def _record(self, networks: Networks, digests: dict[str, dict[Label, str]]) -> dict[str, Any]:
        """The fields of the manifest from which the study can be run again."""
        base, models = self._stored_model(), [model for model, _ in networks.values()]
        given: dict[str, Any] = {}
        attrs = provenance(base, self.points.template.plan, given, models)
        attrs |= anchoring_attrs(self.points.anchorings, given)
        if "steps" in self.values or self.points.template.own_steps:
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
        first = self.points.at(0)
        with suppress(InputError):  # it may be valid only with the other values of the point
            return self.model.replace(**{name: first[name] for name in self._of_network})
        return self.points.model_and_plan(0)[0]

    def _identity(self) -> tuple[dict[str, Any], frozenset[str]]:
        """All that must stay the same for samples to belong together, and the names that have defaults."""
        model, plan, per_person, _, own_steps = self.points.template
        fixed = {name: canonical(vars(one)[name]) for one in (model, plan) for name in type(one).model_fields}
        if own_steps:
            fixed["steps"] = None
        if self._of_network and "people" not in model.model_fields_set:
            fixed.pop("people", None)  # it follows the ties
        for name in self.values:
            *outer, last = name.split(".")
            holder = fixed
            for part in outer:
                holder = holder[part] if isinstance(holder.get(part), dict) else {}
            holder.pop(last, None)
        identity = {
            "stream version": STREAM_VERSION,
            "model": model.kind,
            "sweep over": ", ".join(sorted(self.values)),
            "form": "list" if self.grid.listed else "grid",
            **fixed,
            "paired": self.paired,
            "per_person": per_person,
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
