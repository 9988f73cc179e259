"""A classic model and a plan, checked and ready to run."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hopinion.classic.base.draws import new_draws
from hopinion.classic.base.moving_ties import BYTES_PER_TIE, as_ties, new_moving_ties, restore
from hopinion.classic.base.state import USUAL_HOOKS, discard_draws
from hopinion.compiling.records import aligned_zeros
from hopinion.errors import InputError
from hopinion.kernels.streams import STREAM
from hopinion.people.contacts import follow_contacts
from hopinion.people.job import JobOnTies
from hopinion.people.tie_records import tie_snapshot
from hopinion.people.zealots import ZEALOT_FIELDS, WithZealots, place_zealots
from hopinion.runs.model import Plan
from hopinion.runs.stepping import OutcomeView, Stepper
from hopinion.ties.measures import new_census
from hopinion.ties.network import Ties


class ClassicJob(JobOnTies):
    """See `people.job.JobOnTies`. A setting is the ties, and the fields of the state that a sample draws."""

    engine = "compiled"

    def __init__(self, model: Any, plan: Plan) -> None:
        plan.refuse_other_engines(model.kind, self.engine)
        super().__init__(model, plan)
        known = model.known_outcomes.of(self.models, person=model.people, **model._axes)
        if plan.record_states:
            personal = [repr(name) for name, outcome in known.items() if "person" in outcome.variable.dims]
            raise InputError(
                f"the {model.kind} model has no neurons to keep; use record={' or '.join(personal)}"
            )
        self.working_bytes = model.people * model.bytes_per_person
        for each in () if model.takes_hostile_ties else self.models:
            ties = each.sample_ties(plan.seed)
            if len(ties.hostile):
                raise InputError(
                    f"the {model.kind} model cannot run on hostile ties, as it knows no opposites"
                )
            self.working_bytes += BYTES_PER_TIE * (ties.count + ties.people) * each.moves_ties(ties)
        snapshots = [tie_snapshot(self.models, plan, ClassicStepper.ties)] if plan.record_ties else []
        self.lay_out(known, usual=model.usual_record, varies=model.varies, snapshots=snapshots)

    def adopt(self, model: Any, plan: Plan) -> None:
        super().adopt(model, plan)
        self._shared: dict[int, tuple[Ties, dict[str, Any]]] = {}

    def labels(self, dim: str) -> Any:
        return np.arange(self.model._axes[dim]) + 1 if dim in self.model._axes else super().labels(dim)

    def new_setting(self, model: Any, seed: int, sample: int) -> tuple[Ties, dict[str, Any]]:
        ties = self._shared[id(model)][0] if id(model) in self._shared else model.sample_ties(seed, sample)
        if not isinstance(model, WithZealots):
            return ties, {}
        return ties, {"zealots": model.opinion_range.as_floats(place_zealots(model, ties, seed, sample))}

    def new_fields(self, model: Any, ties: Ties) -> dict[str, Any]:
        """The other fields of the state, which follow from the parameters and the ties."""
        # The weights of contacts differ by window, so a model must take them from `ClassicState.ties`.
        seen = ties if model.contacts is None else model.contacts.unweighted()
        return model._base_setting() | model.setting(seen)

    def fields(self, model: Any, ties: Ties) -> dict[str, Any]:
        """As `new_fields`. Samples share them and the ties, unless those are fresh."""
        if id(model) in self._shared:
            return self._shared[id(model)][1]
        fields = self.new_fields(model, ties)
        if not model.ties.fresh:
            self._shared[id(model)] = ties, fields
        return fields

    def stepper(self, threads: int) -> "ClassicStepper":
        return ClassicStepper(self)


class ClassicStepper(Stepper):
    """See `runs.stepping.Stepper`."""

    def __init__(self, job: ClassicJob) -> None:
        self.outcomes, self._job = job.known, job
        self.process = state = job.model.new_state()
        state.set(**{name: hook for name, hook in USUAL_HOOKS.items() if getattr(state, name) is None})
        state.stream = aligned_zeros(STREAM)
        state.census = state.census or new_census(job.model.people, 1)
        self._given: Any = None  # the ties, before people moved any
        self._contacts: Any = None
        self._batch: Any = None  # what `state.draws` was made for

    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        state, noise = self.process, self.process.noise
        changed = {name.partition(".")[0] for name in changes} if changes else {"ties"}
        if "ties" in changed or not changed.isdisjoint(ZEALOT_FIELDS):
            ties, drawn = self._job.setting(model, state.seed, sample)
            state.set(**drawn)
            if "ties" in changed:
                self._take_ties(model, ties)
        state.set(**self._job.fields(model, self._given))
        if state.noise != noise:
            state.stale = True
        if model.rewiring and not state.ties_move and model.moves_ties(self._given):
            moving = new_moving_ties(self._given)
            state.set(moving_ties=moving, ties=moving.present, ties_move=True)
            if changes:  # else the start of the sample does it
                restore(moving)
        batch = 0 if state.ties_move else model.neighbours_drawn, self._contacts is not None
        if batch != self._batch:
            self._require_hooks(model.kind)
            state.set(draws=new_draws(model.people, *batch), stale=True)
            self._batch = batch

    def _take_ties(self, model: Any, ties: Ties) -> None:
        state, contacts = self.process, model.contacts
        if ties is not self._given or contacts is not self._contacts or state.ties_move:
            self._given, self._contacts, state.ties_move = ties, contacts, False
            weighted = not model.only_draws_neighbours  # a draw among repeated ties is far quicker
            state.ties = follow_contacts(state, model, ties.neighbours, discard_draws, weighted=weighted)
        state.stale = True

    def _require_hooks(self, kind: str) -> None:
        for hook in ("draw_start", "update", "has_consensus", *["label"] * ("discord" in self.outcomes)):
            if getattr(self.process, hook) is None:  # compiled code would call it all the same
                raise TypeError(f"the {kind} model gives its state no kernel for {hook!r}")

    def ties(self) -> Ties:
        """The ties as they are now."""
        if self._contacts is not None:
            return self._contacts.at(self.process.step)
        return as_ties(self.process.moving_ties, self._given) if self.process.ties_move else self._given

    def view(self) -> "ClassicSample":
        return ClassicSample(self)


class ClassicSample(OutcomeView):
    """What a function in `observe` is given: `step`, `ties`, and each outcome by its name."""

    @property
    def step(self) -> int:
        """The number of steps made."""
        return self._stepper.process.step

    @property
    def ties(self) -> Ties:
        """The ties of this sample, as they are now."""
        return self._stepper.ties()
