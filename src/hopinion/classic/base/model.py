"""What a classic model says of itself, which is all that the rest of the package knows of it."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import PlainValidator

from hopinion.classic.base.job import ClassicJob
from hopinion.classic.base.state import ClassicState
from hopinion.people.model import OnTies
from hopinion.people.opinions import whole_opinions
from hopinion.people.shares import Shares, shares_of_whole_opinions
from hopinion.people.zealots import WithZealots
from hopinion.runs.model import Job, Plan
from hopinion.runs.outcomes import Outcomes
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties


class Classic(OnTies):
    """A model whose step is k updates, each of a person drawn with replacement."""

    default_steps: ClassVar[int] = 10_000
    known_outcomes: ClassVar[Outcomes]
    usual_record: ClassVar[str]  # the outcome that `record_every` records unless it is told others
    takes_hostile_ties: ClassVar[bool] = False
    neighbours_drawn: ClassVar[int] = 1  # ahead of each update, into `draws.heard`
    bytes_per_person: ClassVar[int] = 100  # in one sample

    @abstractmethod
    def new_state(self) -> ClassicState:
        """Allocate the state of one sample. Each thread has its own, and uses it for sample after sample."""

    def setting(self, ties: Ties) -> dict[str, Any]:
        """The fields of the state that follow from the parameters, and are set anew after each change.

        All samples share these values, so no kernel may write them.
        """
        return {}

    def _base_setting(self) -> dict[str, Any]:
        """The same for the parameters of the base classes, such as those that are `tunable`."""
        return {}

    @property
    def _axes(self) -> dict[str, int]:
        """The lengths of the outcomes' axes other than `person`. They are labelled from 1."""
        return {}

    def prepare(self, plan: Plan) -> Job:
        return ClassicJob(self, plan)


def _start(value: Any) -> Any:
    if found := shares_of_whole_opinions(value) or as_column(value, opinions=True):
        return found
    if isinstance(value, str):
        if value != "random":
            raise ValueError("must be 'random', shares, or an opinion for all or for each person")
        return value
    return whole_opinions(value)


class OneOpinion(Classic, WithZealots):
    """A classic model in which each person has one opinion. Its state has `starts` and `zealots`."""

    state_class: ClassVar[type[ClassicState]]

    start: Annotated[Any, PlainValidator(_start)] = "random"
    """random; shares such as 1=0.7,-1=0.3; or an opinion, for all or for each person. Those whom a mapping
    leaves out start at random."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if isinstance(self.start, Shares):
            self.start.require(self.opinion_range)
        elif not np.isscalar(self.start):
            self._starts()
        elif self.start != "random":
            self.opinion_range.require(self.start, "start")

    def _implied_people(self) -> int | None:
        return len(self.start) if isinstance(self.start, np.ndarray) else None

    def _starts(self) -> np.ndarray:
        """Each person's opinion at the start, or the blank of the range if it is drawn."""
        start, opinions = self.start, self.opinion_range
        if isinstance(start, Shares):
            return np.full(self.people, opinions.blank)
        if np.isscalar(start):
            return np.full(self.people, opinions.blank if start == "random" else start)
        if isinstance(start, Column):
            given = start.values(self.sample_ties(), "start")
            opinions.require(given, "start", blanks=True)
            return given
        # A blank is refused here, lest a list of 0 and 1 start half of the people at random.
        opinions.require(list(start.values()) if isinstance(start, Mapping) else start, "start")
        return self.sample_ties().per_person(start, "start", opinions.blank)

    def _base_setting(self) -> dict[str, Any]:
        if not isinstance(self.start, Shares):
            return {}
        return {"shares": self.start.table(np.nan if self.opinion_range.whole else 0)}

    def new_state(self) -> ClassicState:
        return self.state_class(starts=self.opinion_range.as_floats(self._starts()))
