"""Ties that move: how a result keeps them, and how they come back as a graph."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import Plan, Variable
from hopinion.runs.stepping import Snapshot
from hopinion.ties.network import Ties

if TYPE_CHECKING:
    import networkx as nx
    import xarray as xr

_COLUMNS = {
    "tie_speaker": ("the place among the people of the one who is heard; -1 past the last tie", np.int32, -1),
    "tie_listener": ("the place among the people of the one who hears; -1 past the last tie", np.int32, -1),
    "tie_weight": ("the weight of each tie, with its sign", float, np.nan),
}


def tie_steps(plan: Plan) -> tuple[int, ...]:
    """The steps at which ties are kept. True means the last state, also of a sample that stops early."""
    return (plan.steps,) if plan.record_ties is True else plan.record_ties


def tie_snapshot(phases: list[Any], plan: Plan, ties_of: Callable[[Any], Ties]) -> Snapshot:
    """The ties as three columns, which are long enough for those of every phase and sample.

    `ties_of` is given a stepper, and returns its present ties.
    """
    room, steps = 1, tie_steps(plan)
    for model in phases:
        count = int(model.sample_ties().degrees.sum())  # for all seeds alike, which a sweep relies on
        if model.contacts is not None:
            count = min(count, model.contacts.most_arcs)
        # A fresh network's number of ties varies by about its root, and the room is far beyond that.
        room = max(room, count + model.ties.fresh * int(20 * math.sqrt(count) + 60))
    sizes = {"tie_step": len(steps), "tie": room}
    floats = plan.until and plan.record_ties is not True  # steps after a stop must hold NaN
    variables = {
        name: Variable(text, float if floats else dtype, sizes) for name, (text, dtype, _) in _COLUMNS.items()
    }
    variables["tie_person"] = Variable(
        "the place by which the ties name each person",
        float if floats else np.int32,
        {"tie_step": len(steps), "person": phases[0].people},
    )

    def take(stepper: Any) -> dict[str, np.ndarray]:
        ties = ties_of(stepper)
        speakers, listeners = ties.arcs()
        columns = speakers, listeners, np.ones(len(speakers)) if ties.weights is None else ties.weights
        return {"tie_person": np.arange(ties.people)} | {
            name: np.append(column, np.full(room - len(column), filler))
            for (name, (_, _, filler)), column in zip(_COLUMNS.items(), columns, strict=True)
        }

    return Snapshot(variables, take, () if plan.record_ties is True else steps)


class KeptTies:
    """The ties that a result holds of one sample."""

    def __init__(self, result: "xr.Dataset", sample: int | None) -> None:
        if not hasattr(result, "data_vars"):
            raise InputError(f"expected the result of simulate, sweep or load, not {type(result).__name__}")
        if "tie_speaker" not in result:
            raise InputError(
                "the result holds no ties; run it with record_ties=True, or with a list of steps"
            )
        record = result[[name for name in (*_COLUMNS, "tie_person", "stop_step") if name in result]]
        record = record.expand_dims([dim for dim in ("sample", "tie_step") if dim not in record.dims])
        if sample is not None and sample not in record["sample"].values:
            raise InputError(f"the result has no sample {sample}")
        record = record.isel(sample=0) if sample is None else record.sel(sample=sample)
        swept = [str(dim) for dim in record.dims if dim not in ("tie_step", "tie", "person")]
        if varied := [dim for dim in swept if record.sizes[dim] > 1]:
            raise InputError(f"choose one point of the sweep first, as in result.sel({{{varied[0]!r}: ...}})")
        record = record.squeeze(swept)
        self._record = record = record.isel(tie_step=(record["tie_person"] >= 0).any("person"))
        # `record_ties=True` keeps the last state under the plan's last step, even if the sample stops sooner.
        stop = float(record.get("stop_step", np.nan))
        self.steps = np.fmin(record["tie_step"].values, stop).astype(int).tolist()

    def labels(self) -> np.ndarray:
        """People's labels by place. A sweep's `person` also holds those of its other points, in any order."""
        places = self._record["tie_person"].isel(tie_step=0)
        places = places[places >= 0]
        highest = max(self._record[name].max() for name in ("tie_person", "tie_speaker", "tie_listener"))
        if highest >= len(places):
            raise InputError("the ties need all their people, but some were taken out of the result")
        return places["person"].values[np.argsort(places.values)]

    def arcs(self, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The speaker, the listener and the weight of every tie, sorted by listener."""
        record = self._record.isel(tie_step=self.steps.index(step))
        real = record["tie_weight"].notnull().values
        speakers, listeners, weights = (record[name].values[real] for name in _COLUMNS)
        return speakers.astype(np.int32), listeners.astype(np.int32), weights


def ties_at(result: "xr.Dataset", step: int | None = None, sample: int | None = None) -> "nx.DiGraph":
    """The ties that `record_ties` kept, as a DiGraph in which u→v means that v hears u.

    Args:
        result: That of `simulate`, or one point of a sweep.
        step: One of the kept steps; by default the last that the sample reached.
        sample: The sample's number; by default the first in the result.

    >>> society = hp.Society(ties="ring(20)", neurons=256, tolerance=0.3, unfollow=0.5)
    >>> result = hp.simulate(society, steps=20, samples=1, seed=1, record_ties=True)
    >>> hp.ties_at(result).number_of_edges()
    40
    """
    import networkx as nx

    kept = KeptTies(result, sample)
    if not kept.steps:
        raise InputError("that sample has no ties, as it stopped before their first record or was not run")
    if step not in (None, *kept.steps):
        known = ", ".join(map(str, kept.steps[:20]))
        raise InputError(f"the ties of step {step!r} were not kept; choose among {known}")
    graph, labels = nx.DiGraph(), kept.labels()
    speakers, listeners, weights = kept.arcs(kept.steps[-1] if step is None else step)
    graph.add_nodes_from(labels.tolist())
    graph.add_weighted_edges_from(
        zip(labels[speakers].tolist(), labels[listeners].tolist(), weights.tolist(), strict=True)
    )
    return graph
