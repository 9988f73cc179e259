"""What models of people on ties have in common."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from hopinion.errors import InputError, unknown
from hopinion.parameters import Count
from hopinion.people.shares import Shares
from hopinion.runs import memory
from hopinion.runs.model import Model
from hopinion.ties.columns import bind_columns
from hopinion.ties.field import COMPLETE, TiesField
from hopinion.ties.generators import Complete
from hopinion.ties.generators.base import MOST_PEOPLE
from hopinion.ties.network import Ties
from hopinion.ties.temporal import Contacts


class OnTies(Model):
    """A model with `people` and `ties`."""

    measures: ClassVar[bool] = True
    changeable: ClassVar[tuple[str, ...]] = ("ties",)
    tunable: ClassVar[tuple[str, ...]] = ()  # numbers that cannot change, yet that only a setting holds
    # Whether ties serve only to draw neighbours from. Then a state that is frozen on all contacts together,
    # and also without ties, is frozen in every window, which spares the test of each.
    only_draws_neighbours: ClassVar[bool] = False
    rewiring: ClassVar[tuple[str, ...]] = ()  # the parameters that move ties, unless they are 0
    colouring: ClassVar[str] = "opinions"  # of people in a picture; see `plot.colouring`

    people: Annotated[Count, Field(le=MOST_PEOPLE)] = 100
    """The number of people. Given ties set it."""
    ties: TiesField = COMPLETE
    """Who listens to whom: complete (the default), another named network such as ring, or a file."""

    @model_validator(mode="before")
    @classmethod
    def _ranges_fit(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A range takes no memory until a validator lists its values."""
        for name, value in given.items():
            if type(value) is range:
                memory.require(50 * len(value[: 2**62]), f"{name} = {value}")
        return given

    def model_post_init(self, _: Any) -> None:
        if "people" not in self.model_fields_set:
            vars(self)["people"] = self.ties.size or self._implied_people() or self.people
        else:  # the default may be replaced, as in a sweep, before the ties are made
            self.ties.require_people(self.people)
        bind_columns(self, self.ties)
        for name in self.rewiring:
            if self.contacts is not None and getattr(self, name):
                raise InputError(
                    f"{name} cannot be used with contacts, which say who meets whom at every step"
                )

    def _replace_inside(self, name: str, values: dict[str, Any], parts: dict[str, Any]) -> Any:
        """`start.1` and `start.2` can be given without shares to begin with."""
        if name == "start" and name in vars(self) and np.isscalar(values.get(name, 0)):
            return Shares().replace(**parts)
        if name == "start" and isinstance(values.get(name), Mapping):  # shares that have just been given
            values = values | {name: self.replace(start=values[name]).start}  # type: ignore[attr-defined]
        return super()._replace_inside(name, values, parts)

    def _implied_people(self) -> int | None:
        return None

    @property
    def varies(self) -> bool:
        """Whether each sample draws its own ties or zealots."""
        return self.ties.fresh

    @property
    def contacts(self) -> Contacts | None:
        """The ties, if they come and go."""
        return self.ties if type(self.ties) is Contacts else None  # pydantic makes `isinstance` slow

    @property
    def usual_steps(self) -> int:
        return self.default_steps if self.contacts is None else self.contacts.steps

    def sample_ties(self, seed: int = 0, sample: int = 0) -> Ties:
        """The ties that one sample is given. Of contacts, these are all together."""
        return self.ties.build(self.people, seed, sample)

    def ties_of_step(self, seed: int, sample: int, step: int) -> Ties:
        """Those that one step is given."""
        return self.sample_ties(seed, sample) if self.contacts is None else self.contacts.at(step)

    def moves_ties(self, ties: Ties) -> bool:
        """Whether the people may rewire these ties as the model runs."""
        return False

    def can_tune(self, name: str) -> bool:
        """A stepper takes in whatever can change. But other ties or another rule may need another job."""
        whole = name.partition(".")[0]
        if isinstance(start := getattr(self, whole, None), Shares):
            # With more opinions, those that divide the rest may lose their proportions.
            return len(start.opinions) <= 3
        return whole in (*self.changeable, *self.tunable) and whole not in ("ties", "rule", "mind")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """The model after a change between two steps, which keeps its people."""
        for name in changes:
            if name.split(".")[0] not in type(self).model_fields:
                raise unknown("parameter", name, self.changeable)
            if name.split(".")[0] not in self.changeable:
                raise InputError(
                    f"{name} cannot change during a run; only {', '.join(self.changeable)} can change"
                )
        after = self.replace(people=self.people, **changes)
        if after.ties is not self.ties and after.sample_ties().labels != self.sample_ties().labels:
            raise InputError("ties that change during a run must keep the same people, with the same labels")
        return after

    @property
    def has_quenched_disorder(self) -> bool:
        return self.varies

    def report_ties(self, seed: int) -> dict[str, Any] | None:
        """Fresh ties are those of sample 0, and of complete ties there is nothing to say."""
        if isinstance(self.ties, Complete):
            return None
        report = (self.contacts or self.sample_ties(seed)).report()
        return report | {"fresh": True} if self.ties.fresh else report
