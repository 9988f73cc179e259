"""A classic model and a plan, checked and ready to run."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from hopinion.classic import crowd, cultures, sides
from hopinion.classic.outcomes import OUTCOMES
from hopinion.errors import InputError
from hopinion.kernels.records import aligned_zeros
from hopinion.kernels.streams import STREAM
from hopinion.runs.model import Plan
from hopinion.runs.outcomes import Outcome
from hopinion.runs.stepping import OutcomeView, SteppedJob, Stepper
from hopinion.ties.measures import new_census
from hopinion.ties.zealots import place_zealots, zealots_vary

_BURST = 2**18  # words of state that updates touch between two looks at the pulse
_MOST_NEAR_TIES = 2**19
_ONE_VOICE = np.array([[0.0, 1.0], [0.0, 1.0]])  # the plain voter as a panel


class ClassicStepper(Stepper):
    """See `runs.stepping.Stepper`."""

    def __init__(
        self, model: Any, outcomes: Mapping[str, Outcome], process: crowd.Crowd, labels: int
    ) -> None:
        self.process, self.outcomes = process, outcomes
        process.set(leave=crowd.leave, enter=crowd.enter, take_step=crowd.take_step)
        process.set(stream=aligned_zeros(STREAM), ahead=aligned_zeros(STREAM + crowd.AHEAD))
        process.set(census=new_census(model.people, labels))

    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        self.ties = model.ties.build(model.people, self.process.seed, sample)
        ties = self.ties.neighbours
        self.process.set(ties=ties, far=len(ties.sources) > _MOST_NEAR_TIES and not ties.clique)

    def view(self) -> "Sample":
        return Sample(self)


class SidesStepper(ClassicStepper):
    def __init__(self, model: Any, outcomes: Mapping[str, Outcome]) -> None:
        hooks = {"begin": sides.begin, "hold": sides.hold, "agrees": sides.agrees, "label": sides.label}
        spins = aligned_zeros(model.people, dtype=np.uint8)
        process = sides.Sides(**hooks, survey=sides.count_ups, spins=spins, up=model.up, burst=_BURST)
        super().__init__(model, outcomes, process, 1)

    def tune(self, model: Any, sample: int, changes: Collection[str] = ()) -> None:
        super().tune(model, sample)
        process = self.process
        process.zealots = np.array(place_zealots(model, self.ties, process.seed, sample), np.int64)
        if not len(process.starts):
            process.starts = model.starts(self.ties).astype(np.int64)
        if model.kind == "sznajd":
            process.set(update=sides.convince, rests=sides.seconders_rest)
        elif model.rule == "voter":
            process.set(update=sides.voting(process.ties, model.noise), table=_ONE_VOICE)
        else:
            process.set(update=sides.voting_by_panel(process.ties), table=model.rule.chances)
        if model.kind == "voter":
            process.set(noise=model.noise, rests=sides.voters_rest)


class CulturesStepper(ClassicStepper):
    def __init__(self, model: Any, outcomes: Mapping[str, Outcome]) -> None:
        bits = max(1, (model.traits - 1).bit_length())
        words = -(-model.features // (64 // bits))
        process = cultures.Cultures(
            begin=cultures.begin,
            update=cultures.imitate,
            hold=cultures.nothing_to_do,
            survey=cultures.nothing_to_do,
            agrees=cultures.agrees,
            rests=cultures.rests,
            label=cultures.label,
            burst=_BURST // words,
            words=aligned_zeros(model.people, words),
            features=model.features,
            traits=model.traits,
            bits=bits,
            in_word=64 // bits,
            tops=sum(1 << place - 1 for place in range(bits, 65, bits)),
        )
        super().__init__(model, outcomes, process, model.people)


class Sample(OutcomeView):
    """What a function in `observe` is given: `step`, `ties`, and each outcome by its name."""

    def __init__(self, stepper: ClassicStepper) -> None:
        super().__init__(stepper)
        self.step, self.ties = stepper.process.step, stepper.ties


class ClassicJob(SteppedJob):
    """See `runs.stepping.SteppedJob`."""

    engine = "compiled"

    def __init__(self, model: Any, plan: Plan) -> None:
        plan.refuse_other_engines(model.kind, self.engine)
        self.features = getattr(model, "features", 0)
        if plan.record_states:
            wanted = "culture" if self.features else "opinion"
            raise InputError(f"the {model.kind} model has no neurons to keep; use record={wanted!r}")
        plan.refuse(model.kind, "record_ties")
        super().__init__(model, plan)
        phases = [model, *self.phases.values()]
        if self.features and any(len(phase.ties.build(model.people, plan.seed).hostile) for phase in phases):
            raise InputError("the axelrod model cannot run on hostile ties, as a culture has no opposite")
        self.working_bytes = model.people * (100 + 20 * self.features)
        self.lay_out(
            OUTCOMES.of(phases, person=model.people, feature=self.features),
            usual="regions" if self.features else "magnetization",
            varies=model.ties.fresh or (not self.features and zealots_vary(model)),
        )

    def labels(self, dim: str) -> Any:
        if dim == "feature":
            return np.arange(self.features) + 1
        return self.model.ties.build(self.model.people).coordinate()

    def stepper(self, threads: int) -> ClassicStepper:
        return (CulturesStepper if self.features else SidesStepper)(self.model, self.known)
