"""What a result knows of one sample at each step: its opinions, its ties and its zealots."""

import json
import math
from typing import Any

import numpy as np
import xarray as xr

from hopinion.analysis.points import Phases, StoredValues, phases_at
from hopinion.classic.base.model import Classic
from hopinion.errors import InputError
from hopinion.people.tie_records import KeptTies
from hopinion.people.zealots import place_zealots
from hopinion.plot.colouring import colouring_of
from hopinion.plot.selection import one_sample, require_step
from hopinion.runs.summary import require_samples
from hopinion.society import people
from hopinion.sweeps.repeats import pooled
from hopinion.ties.network import Ties, offsets_of


class Timeline:
    """One sample. Ties are built again from the parameters, until people may have moved them."""

    def __init__(self, result: xr.Dataset, sample: int, belief: Any = None) -> None:
        require_samples(result := pooled(result), "a picture")
        if "pooled" in result.attrs and sample:  # its seed, and so its ties, may be those of any repeat
            raise InputError(f"this point has repeats; to draw sample {sample}, choose one of them with isel")
        if result.attrs.get("model") == "hopfield":
            raise InputError("the hopfield model has no people and ties to draw")
        self._sample, self.colouring = sample, colouring_of(result, belief)
        self.no_records = f"no step was recorded; run it with {self.colouring.recording}"
        self._by_step = self.colouring.by_step(result, sample)
        self._at_end = self.colouring.at_end(result, sample)
        if "tie_person" in result:
            one_sample(result, "tie_person", sample, "record_ties")  # for its checks of the point and sample
        elif self._by_step is None and self._at_end is None:
            raise InputError(f"the result has no {self.colouring.name}; run it with per_person=True")
        self._kept = KeptTies(result, sample) if "tie_speaker" in result else None
        self._phases, self.last = _phases(result)
        if "stop_step" in result:
            self.last = math.ceil(np.fmin(self.last, result["stop_step"].sel(sample=sample).item()))
        self._seed = int(result["seed"].item() if "seed" in result else result.attrs["seed"])
        self._built: dict[int, tuple[Ties, Ties]] = {}
        self.first = self.ties(0)
        self.kept = self._kept.steps if self._kept else []
        self.recorded = [] if self._by_step is None else self._by_step["step"].values.tolist()

    def model(self, step: int) -> Any:
        """A change at a step acts on the following ones."""
        return self._phases[max(start for start in self._phases if start < step)][0]

    def has_moved(self, step: int) -> bool:
        """Whether the ties may be others than the parameters give."""
        moved = False
        for start, (model, change) in self._phases.items():
            replaced_at_once = start < 0 and 0 in self._phases
            if max(start, 0) < step and not replaced_at_once:
                gives_ties = any(name.split(".")[0] == "ties" for name in change)
                moved = model.moves_ties(self._given_ties(model)[0]) or (moved and not gives_ties)
        return moved

    def steps(self) -> list[int]:
        """The steps of the opinions' records, or else of the ties', at which the ties are known."""
        if not self.recorded:
            return self.kept
        kept = set(self.kept)
        return [step for step in self.recorded if step in kept or not self.has_moved(step)]

    def shown_step(self, asked: int | None) -> int:
        """That step, if there is something to show of it. By default the end, or else the last record."""
        records = {*self.recorded, *self.kept}
        known = sorted(records if self._at_end is None else records | {self.last})
        if not known or (not records and asked not in (None, self.last)):
            raise InputError(self.no_records)
        require_step(asked, known)
        return known[-1] if asked is None else asked

    def ties(self, step: int) -> Ties:
        """Who hears whom after this step."""
        if not self.has_moved(step):
            return self._given_ties(self.model(step))[1]
        if not self._kept or step not in self.kept:
            option = "record_ties=True" if step == self.last else "record_ties at that step"
            raise InputError(f"the ties move, but those of step {step} were not kept; run it with {option}")
        speakers, listeners, weights = self._kept.arcs(step)
        count = self.first.people
        return Ties(
            people=count,
            sources=speakers,
            offsets=offsets_of(listeners, count),
            weights=weights,
            directed=not isinstance(self.model(step), Classic),  # in a society, one unfollows alone
        )

    def contacts(self, step: int) -> Ties | None:
        """On contacts, those of this step. `ties` then gives all of them together."""
        model = self.model(step)
        if model.contacts is None or step == 0:
            return None
        met = model.contacts.at(step)
        return met.among(people.core(model, met)) if getattr(model, "core", 0) else met

    def _given_ties(self, model: Any) -> tuple[Ties, Ties]:
        """A phase's ties, before and after they are cut for a core."""
        if id(model) not in self._built:
            ties = model.sample_ties(self._seed, self._sample)
            cut = ties.among(people.core(model, ties)) if getattr(model, "core", 0) else ties
            self._built[id(model)] = ties, cut
        return self._built[id(model)]

    def opinions(self, steps: list[int]) -> dict[int, np.ndarray]:
        """What colours each person, in turn order, at those of the steps where it is known."""
        found = {}
        if self._at_end is not None and self.last in steps:
            found[self.last] = self._in_turn_order(self._at_end)
        if self._by_step is not None:
            history = self._in_turn_order(self._by_step.transpose("person", "step", ...))
            found |= {step: history[:, place] for place, step in enumerate(self.recorded) if step in steps}
        return found

    def _in_turn_order(self, values: xr.DataArray) -> np.ndarray:
        places = [self.first.index(label) for label in values["person"].values]
        if len(places) != self.first.people:
            raise InputError("a picture of the network needs the opinions of all its people")
        return values.transpose("person", ...).values[np.argsort(places)]

    def zealots(self, step: int) -> np.ndarray:
        """Who is held."""
        model = self.model(step)
        if not getattr(model, "zealots", 0):
            return np.zeros(self.first.people, bool)
        held = place_zealots(model, self._given_ties(model)[0], self._seed, self._sample)
        return model.opinion_range.is_given(held)


def _phases(result: xr.Dataset) -> tuple[Phases, int]:
    """Those of the one point, and its last step."""
    steps = json.loads(result.attrs["plan"])["steps"]
    if "steps" in result.coords:
        steps = StoredValues(result).of("steps", result["steps"].item())
    elif "steps" in result and "sample" not in result["steps"].dims:  # each point has its own
        steps = int(result["steps"].item())
    return next(phases_at(result, [{}])), steps
