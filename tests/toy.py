"""A model without kernels, whose every number is known, for testing what runs models."""

import time
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from hopinion.errors import InputError
from hopinion.parameters import Count, Number, Probability
from hopinion.pulse import STOP
from hopinion.runs.model import MODELS, Model, Variable

COMPUTED = []  # (p, sample), for every sample that this process has run


class Toy(Model):
    """Coins. A sample takes `pause` seconds, and only models with three or more people have a `majority`."""

    kind: ClassVar[str] = "toy"

    p: Probability = 0.5
    people: Count = 2
    pause: Number = 0
    names: tuple | None = None
    weights: np.ndarray | None = None
    rule: Callable | None = None

    def prepare(self, plan):
        if self.people == 13:
            raise InputError("thirteen people bring bad luck")
        return ToyJob(self, plan)

    def theory(self, x, y):
        if (x, y) == ("p", "all_up"):
            p = np.linspace(0, 1, 50)
            return {"exact": (p, p**self.people), "fair": (0.5, None)}
        return {}


class ToyJob:
    engine = "coins"
    working_bytes = 0

    def __init__(self, model, plan):
        self.model, self.plan = model, plan
        self.variables = {
            "all_up": Variable("every coin shows heads", bool, summary="rate"),
            "draw": Variable("the first random number", summary="mean"),
            "up": Variable("each coin", np.int8, {"person": model.people}),
        }
        if model.people > 2:
            self.variables["majority"] = Variable("the step of a majority", summary="time")
        if plan.record_every:
            sizes = {"step": plan.record_count, "person": model.people}
            self.variables["up_history"] = Variable("the coins times the step", np.int32, sizes)
        self.variables |= {name: Variable("observed", summary="mean") for name in plan.observe or ()}

    def coords(self):
        names = self.model.names or range(self.model.people)
        people = np.fromiter(names, object, len(names)) if self.model.names else np.array(names)
        return {"person": people, "step": self.plan.recorded_steps}

    def run(self, samples, out, pulse, threads=1):
        model, plan = self.model, self.plan
        for row, sample in enumerate(samples):
            if pulse[STOP]:
                return
            time.sleep(model.pause)
            COMPUTED.append((model.p, sample))
            draws = np.random.default_rng([plan.seed, sample]).random(model.people)
            up = draws < model.p
            weight = 1 if model.weights is None else model.weights.sum()
            values = {
                "all_up": up.all(),
                "draw": model.rule(draws[0]) if model.rule else draws[0] * weight,
                "up": up,
                "majority": plan.steps * draws[0] if up.mean() > 0.5 else np.nan,
                "up_history": np.outer(plan.recorded_steps, up),
            } | {name: function(draws) for name, function in (plan.observe or {}).items()}
            for name, rows in out.items():
                rows[row] = values[name]


def register(monkeypatch):
    """Make it a built-in model for one test, and start the log of computed samples afresh."""
    monkeypatch.setitem(MODELS, "toy", "toy:Toy")
    COMPUTED.clear()


def sweep_in_child(model, over, options, file_limit=None):
    """A sweep with frequent checkpoints, for another process. It exits with 3 if the disk is full."""
    import hopinion as hp
    from hopinion.sweeps import checkpoints, recheck, workers

    checkpoints.SECONDS = workers._LOCAL_SECONDS = 0.01
    recheck._MOST = 4
    if file_limit:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        hp.sweep(model, over, **options)
    except OSError as error:
        raise SystemExit(3 if options["out"] in str(error) else 1) from None
