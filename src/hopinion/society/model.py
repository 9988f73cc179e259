"""The society, as users and `simulate` know it."""

from typing import Any

from hopinion.runs.model import Job, Plan
from hopinion.society import people
from hopinion.society.parameters import SocietyParameters
from hopinion.ties.report import report_of


class Society(SocietyParameters):
    """People who are Hopfield networks, and who convince each other neuron by neuron.

    On a person's turn, each neuron listens to a neighbour with probability `p`, and otherwise follows the
    person's own memory of the patterns, which are the possible opinions. A society is immutable: `replace`
    gives a changed copy. docs/model.md defines every parameter.

    >>> Society(people=2, neurons=1e11, p=0.97)
    """

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        people.check(self)

    def theory(self, x: str, y: str) -> dict[str, tuple]:
        """The lines that theory draws over a sweep of x against y."""
        from hopinion.theory.society import lines

        return lines(self, x, y)

    def report_ties(self, seed: int) -> dict[str, Any] | None:
        return report_of(self.ties, self.people, seed)

    def prepare(self, plan: Plan) -> Job:
        from hopinion.society.job import SocietyJob

        return SocietyJob(self, plan)
