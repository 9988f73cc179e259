"""A custom model and a plan, with the user's functions compiled."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hopinion.classic.base.job import ClassicJob, ClassicStepper
from hopinion.classic.custom.kernels import UPDATE, Compiled, compile_function, is_whole
from hopinion.classic.custom.state import opinion
from hopinion.compiling.records import aligned_zeros
from hopinion.compiling.user_functions import packed
from hopinion.errors import InputError
from hopinion.runs.model import Plan
from hopinion.runs.outcomes import Outcome, Outcomes
from hopinion.ties.network import Ties

_FIELDS = {"f": "reals", "i": "wholes", "b": "truths"}  # of the state, by the kind of the start's dtype


class CustomJob(ClassicJob):
    """See `ClassicJob`. The start of sample 0 gives the state its shape and its dtype."""

    def __init__(self, model: Any, plan: Plan) -> None:
        self.start = model._start_of(plan.seed, 0)
        if callable(model.start) and not np.array_equal(self.start, model._start_of(plan.seed, 0)):
            raise InputError(
                "start gives other values each time, so no seed could fix the run; "
                "draw only from the generator that it is given"
            )
        self.compiled: dict[str, Compiled] = {}
        first = 0
        for role, values in model._arguments().items():
            function = model.update if role == UPDATE else model.outcomes[role]
            self.compiled[role] = compile_function(role, function, self.start, values, first)
            first += sum(1 + value.ndim for value in values.values())
        super().__init__(model, plan)
        self.working_bytes += 3 * 8 * self.start.size

    def adopt(self, model: Any, plan: Plan) -> None:
        super().adopt(model, plan)
        # Compiled code has only the addresses of these arrays.
        self._arguments = {id(each): list(self._converted(each)) for each in self.models}

    def _converted(self, model: Any) -> Iterator[np.ndarray]:
        for role, values in model._arguments().items():
            for name, (dtype, axes) in self.compiled[role].forms.items():
                value = values[name]
                if value.ndim != axes or (dtype.kind == "b" and value.dtype != bool):
                    raise InputError(f"parameters.{name} must stay the same kind of value during a run")
                if dtype.kind == "i" and not is_whole(value):
                    raise InputError(f"parameters.{name} must be whole, as it is used as a count or an index")
                yield value.astype(dtype, copy=False)

    def lay_out(self, known: Mapping[str, Outcome], **options: Any) -> None:
        """The user's outcomes come first. Their own `consensus` replaces ours, and its time."""
        own = Outcomes()
        for name in self.model.outcomes:
            kernel, _, dtype = self.compiled[name]
            own.add(dtype, "rate" if dtype is bool else "mean", cheap=True)(kernel)
        sizes = dict(zip(("person", "column"), self.start.shape, strict=False))
        own.add(float if self.start.dtype == float else np.int64, dims=tuple(sizes))(opinion)
        ours = {} if "consensus" in self.model.outcomes else known
        outcomes = own.of(self.models, **sizes)
        super().lay_out(outcomes | {name: ours[name] for name in ours if name not in outcomes}, **options)

    @property
    def _stops_at_consensus(self) -> bool:
        return "consensus" not in self.model.outcomes and super()._stops_at_consensus

    def labels(self, dim: str) -> Any:
        return np.arange(self.start.shape[1]) if dim == "column" else super().labels(dim)

    def new_setting(self, model: Any, seed: int, sample: int) -> tuple[Ties, dict[str, Any]]:
        ties = model.sample_ties(seed, sample)
        if model is not self.model:  # after a change
            return ties, {}
        start = model._start_of(seed, sample)
        if start.shape != self.start.shape or not np.can_cast(start.dtype, self.start.dtype):
            first, other = (f"{each.dtype} of shape {each.shape}" for each in (self.start, start))
            raise InputError(f"start must give the same kind of array each time, not {first} and {other}")
        return ties, {"starts": start.astype(float).ravel()}

    def new_fields(self, model: Any, ties: Ties) -> dict[str, Any]:
        return super().new_fields(model, ties) | {"arguments": packed(self._arguments[id(model)])}

    def stepper(self, threads: int) -> ClassicStepper:
        stepper, people = super().stepper(threads), len(self.start)
        values = aligned_zeros(people, self.start.size // people, dtype=self.start.dtype)
        stepper.process.set(**{_FIELDS[values.dtype.kind]: values})
        stepper.process.set(update=self.compiled[UPDATE].kernel, ones=np.ones(people))
        return stepper
