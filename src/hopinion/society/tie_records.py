"""Ties that move: how a result keeps them, and how they come back as a graph."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import InputError
from hopinion.runs.model import Plan, Variable
from hopinion.runs.stepping import Snapshot
from hopinion.society import people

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


def tie_snapshot(phases: list[Any], plan: Plan) -> Snapshot:
    """The ties as three columns, which are long enough for those of every phase and sample."""
    room, steps = 1, tie_steps(plan)
    for society in phases:
        count = int(people.ties_of(society, plan.seed).degrees.sum())
        # A fresh network's number of ties varies by about its root, and the room is far beyond that.
        room = max(room, count + society.ties.fresh * int(20 * math.sqrt(count) + 60))
    sizes = {"tie_step": len(steps), "tie": room}
    floats = plan.until and plan.record_ties is not True
    variables = {
        name: Variable(text, float if floats else dtype, sizes) for name, (text, dtype, _) in _COLUMNS.items()
    }

    def take(stepper: Any) -> dict[str, np.ndarray]:
        ties, society = stepper.ties(), stepper.society
        ties = ties.among(people.core(society, ties)) if society.core_size else ties
        speakers, listeners = ties.arcs()
        columns = speakers, listeners, np.ones(len(speakers)) if ties.weights is None else ties.weights
        return {
            name: np.append(column, np.full(room - len(column), filler))
            for (name, (_, _, filler)), column in zip(_COLUMNS.items(), columns, strict=True)
        }

    return Snapshot(variables, take, () if plan.record_ties is True else steps)


def ties_at(result: "xr.Dataset", step: int | None = None, sample: int = 0) -> "nx.DiGraph":
    """The ties that `record_ties` kept, as a DiGraph in which u→v means that v hears u.

    Args:
        result: That of `simulate`, or one point of a sweep.
        step: One of the kept steps; by default the last that the sample reached.
        sample: The sample's number.
    """
    import networkx as nx

    if "tie_speaker" not in result:
        raise InputError("the result holds no ties; run it with record_ties=True, or with a list of steps")
    columns = result[list(_COLUMNS)]
    if "sample" in columns.dims:
        if sample not in result["sample"]:
            raise InputError(f"the result has no sample {sample}")
        columns = columns.sel(sample=sample)
    if others := sorted(map(str, set(columns.dims) - {"tie_step", "tie"})):
        raise InputError(f"choose one point of the sweep first, as in result.sel({others[0]}=...)")
    kept = columns["tie_step"].values[columns["tie_speaker"].notnull().any("tie").values].tolist()
    if not kept or step not in (None, *kept):
        raise InputError(f"the ties of sample {sample} were kept at the steps {kept}")
    speakers, listeners, weights = (
        columns[name].sel(tie_step=kept[-1] if step is None else step).values for name in _COLUMNS
    )
    labels, real = result["person"].values, ~np.isnan(weights)
    graph = nx.DiGraph()
    graph.add_nodes_from(labels.tolist())
    ends = (labels[column[real].astype(int)].tolist() for column in (speakers, listeners))
    graph.add_weighted_edges_from(zip(*ends, weights[real].tolist(), strict=True))
    return graph
