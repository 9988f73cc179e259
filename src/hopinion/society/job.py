"""A society and a plan, checked and ready to run."""

from typing import Any

import numpy as np

from hopinion.runs.model import Plan, Variable
from hopinion.runs.outcomes import recorded
from hopinion.runs.stepping import Snapshot, SteppedJob
from hopinion.society import people
from hopinion.society.engines.choice import choose, working_bytes
from hopinion.society.parameters import SocietyParameters
from hopinion.society.sample import SocietyStepper, outcomes_of
from hopinion.society.setting import setting_of, varies
from hopinion.society.tie_records import tie_snapshot, tie_steps
from hopinion.society.world import Setting


class SocietyJob(SteppedJob):
    """See `runs.stepping.SteppedJob`."""

    def __init__(self, society: SocietyParameters, plan: Plan) -> None:
        super().__init__(society, plan)
        phases, states = [society, *self.phases.values()], bool(plan.record_states)
        self._engine = choose(plan.engine, phases, states=states, hands_on=bool(plan.observe))
        self.engine, self.working_bytes = self._engine.name, working_bytes(self._engine, phases)
        self._settings: dict[int, Setting] = {}
        known = outcomes_of(phases, self._engine)
        snapshots = self._neuron_snapshots(phases) if states else []
        snapshots += [tie_snapshot(phases, plan)] if plan.record_ties else []
        self.lay_out(known, usual="overlap", varies=varies(society), snapshots=snapshots)

    def _neuron_snapshots(self, phases: list[SocietyParameters]) -> list[Snapshot]:
        society, plan, steps = self.model, self.plan, self.plan.record_states
        person, neuron = {"person": society.people}, {"neuron": society.neurons}
        owner = person if any(phase.has_own_memories for phase in phases) else {}
        state = Variable("every neuron of every person", np.int8, person | neuron)
        sizes = owner | {"pattern": society.pattern_count} | neuron
        patterns = Variable("the patterns, as they were at the step or else at the end", np.int8, sizes)
        self.working_bytes += 2 * max(state.nbytes, patterns.nbytes)

        def snapshot(name: str, variable: Variable, taken: str, at: tuple = ()) -> Snapshot:
            kept = recorded(plan, variable, state_step=len(at)) if at else variable
            return Snapshot({name: kept}, lambda stepper: {name: getattr(stepper.view(), taken)}, at)

        snapshots = [
            snapshot("state", state, "state", steps),
            snapshot("stored_pattern", patterns, "patterns"),
        ]
        if any(phase.plasticity for phase in phases):
            snapshots.append(snapshot("learned_pattern", patterns, "patterns", steps))
        return snapshots

    def labels(self, dim: str) -> Any:
        match dim:
            case "pattern":
                return np.arange(1, self.model.pattern_count + 1)
            case "person":
                return people.ties_of(self.model, self.plan.seed).coordinate()
            case "state_step":
                return np.array(self.plan.record_states)
            case "tie_step":
                return np.array(tie_steps(self.plan))
        return None

    def stepper(self, threads: int) -> SocietyStepper:
        return SocietyStepper(self.model, self._engine(self.model, threads), self.known, self._setting)

    def _setting(self, society: SocietyParameters, seed: int, sample: int) -> Setting:
        """Samples share a phase's setting where they can."""
        if varies(society):
            return setting_of(society, seed, sample)
        if id(society) not in self._settings:
            self._settings[id(society)] = setting_of(society, seed, sample)
        return self._settings[id(society)]
