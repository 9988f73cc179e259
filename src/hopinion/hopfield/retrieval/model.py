"""The experiment behind capacity, basins and the phase diagram, as a model for `simulate` and `sweep`."""

from typing import ClassVar

from hopinion.hopfield.retrieval.job import RetrievalJob
from hopinion.hopfield.retrieval.parameters import RetrievalParameters
from hopinion.runs.model import Job, Plan


class Retrieval(RetrievalParameters):
    """Store fresh random patterns, damage one, and see whether the network gets it back.

    Sweep `load` for the capacity, `noise` for the basins of attraction, and `load` with `temperature` for the
    phase diagram.

    >>> experiment = hp.hopfield.Retrieval(neurons=400)
    >>> hp.summarize(hp.sweep(experiment, {"load": [0.06, 0.14, 0.22]}, seed=1))
    """

    kind: ClassVar[str] = "hopfield"
    measures: ClassVar[bool] = True
    default_steps: ClassVar[int] = 100

    def can_tune(self, name: str) -> bool:
        return name in ("load", "patterns", "noise", "temperature", "match", "thresholds")

    def prepare(self, plan: Plan) -> Job:
        plan.refuse(self.kind, "record_states", "record_ties", "changes", "observe")
        return RetrievalJob(self, plan)

    def theory(self, x: str, y: str) -> dict[str, tuple]:
        """What theory says of `y`, an outcome or a second parameter, against the parameter `x`.

        Each label has (xs, ys), (x, None) for a vertical line, or (None, y) for a horizontal one.
        """
        from hopinion.hopfield.retrieval.predictions import predictions  # which loads SciPy

        return predictions(self, x, y)
