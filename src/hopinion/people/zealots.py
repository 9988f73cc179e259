"""Zealots: how they are given, and where they stand in a network."""

import inspect
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import PlainValidator

from hopinion.errors import InputError, counted
from hopinion.kernels.streams import PLACEMENT, generator
from hopinion.parameters import Whole
from hopinion.people.model import OnTies
from hopinion.people.opinions import OpinionRange, whole_opinions
from hopinion.people.values import head_count
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties

ZEALOT_FIELDS = ("zealots", "zealot_opinion", "zealot_place")


def _count_or_opinions(value: Any) -> Any:
    if column := as_column(value, opinions=True):
        return column
    if hasattr(value, "items"):
        return whole_opinions(value)
    return count_of_zealots(value)


def count_of_zealots(value: Any) -> int:
    """Zealots who are not given by label or as a column."""
    if isinstance(value, str) or not np.isscalar(value):
        raise ValueError("must be a count, or map people to their opinions")
    return head_count(value)


class WithZealots(OnTies):
    """A model in which some people may be held on an opinion."""

    changeable: ClassVar[tuple[str, ...]] = ("ties", *ZEALOT_FIELDS)

    zealots: Annotated[Any, PlainValidator(_count_or_opinions)] = 0
    """People who are held on an opinion, such as Ann=1,Bo=-1; a count of them; or a column."""
    zealot_opinion: Whole = 1
    """The opinion of zealots who are given as a count."""
    zealot_place: Literal["random", "hubs"] = "random"
    """Where a count of zealots stands: random (drawn for each sample), or hubs (the most heard)."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Let help texts and reprs show a model's own parameters before inherited ones, and zealots last."""
        below = [parent for parent in cls.__mro__ if parent not in OnTies.__mro__]
        declared = dict.fromkeys(name for parent in below for name in inspect.get_annotations(parent))
        for name in (*declared, *ZEALOT_FIELDS):
            if name in cls.model_fields:
                cls.model_fields[name] = cls.model_fields.pop(name)

    @property
    @abstractmethod
    def opinion_range(self) -> OpinionRange:
        """The opinions on which people can be held."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        self.opinion_range.require(self.zealot_opinion, "zealot_opinion")
        if not isinstance(self.zealots, int):
            place_zealots(self, self.sample_ties(), 0, 0)
        elif self.zealots > self.people:
            there = counted(self.people, "person", "people")
            raise InputError(f"zealots is {self.zealots:,}, but the society has only {there}")

    @property
    def varies(self) -> bool:
        drawn = isinstance(self.zealots, int) and self.zealots > 0 and self.zealot_place == "random"
        return drawn or super().varies


def place_zealots(model: WithZealots, ties: Ties, seed: int, sample: int) -> np.ndarray:
    """The opinion on which each person of a sample is held. The others have the blank of the range."""
    zealots, opinions = model.zealots, model.opinion_range
    held = np.full(ties.people, opinions.blank)
    if isinstance(zealots, Column):
        given = zealots.values(ties, "zealots", opinions.blank)
        opinions.require(given, "zealots", blanks=True)
        held[:] = given
    elif isinstance(zealots, Mapping):
        opinions.require(list(zealots.values()), "zealots")
        held[:] = ties.per_person(zealots, "zealots", opinions.blank)
    elif zealots and model.zealot_place == "random":
        # The head of one permutation, so that a larger count keeps the zealots of a smaller one.
        held[generator(seed, sample, PLACEMENT).permutation(ties.people)[:zealots]] = model.zealot_opinion
    elif zealots:
        held[np.argsort(-ties.audiences, kind="stable")[:zealots]] = model.zealot_opinion
    return held
