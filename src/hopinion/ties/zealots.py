"""Zealots: how they are given, and where they stand in a network."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol

import numpy as np
from pydantic import PlainValidator

from hopinion.errors import InputError
from hopinion.ties.columns import Column, as_column
from hopinion.ties.network import Ties
from hopinion.ties.values import head_count, signed_opinions


def _count_or_opinions(value: Any) -> Any:
    if column := as_column(value, opinions=True):
        return column
    if hasattr(value, "items"):
        return signed_opinions(value)
    if isinstance(value, str) or not np.isscalar(value):
        raise ValueError("must be a count, or map people to signed opinions")
    return head_count(value)


ZealotsField = Annotated[Any, PlainValidator(_count_or_opinions)]
Place = Literal["random", "hubs"]


class HasZealots(Protocol):
    """A model with zealots."""

    zealots: Any
    zealot_opinion: int
    zealot_place: Place


def zealots_vary(model: HasZealots) -> bool:
    """Whether the zealots are drawn for each sample."""
    return isinstance(model.zealots, int) and model.zealots > 0 and model.zealot_place == "random"


def place_zealots(model: HasZealots, ties: Ties, seed: int, sample: int) -> np.ndarray:
    """The signed opinion on which each person is held, or 0. The model checks that it knows them."""
    if isinstance(model.zealots, Column):
        return model.zealots.values(ties, "zealots", 0)
    if isinstance(model.zealots, Mapping):
        if unsigned := [label for label, opinion in model.zealots.items() if opinion == 0]:
            raise InputError(f"zealots gives {unsigned[0]!r} opinion 0, but a zealot needs a signed opinion")
        return ties.per_person(model.zealots, "zealots", 0)
    if model.zealots > ties.people:
        raise InputError(f"zealots is {model.zealots:,}, but there are only {ties.people:,} people")
    held = np.zeros(ties.people, np.int64)
    if zealots_vary(model):
        from hopinion.kernels.streams import PLACEMENT, generator

        # The head of one permutation, so that a larger count keeps the zealots of a smaller one.
        order = generator(seed, sample, PLACEMENT).permutation(ties.people)
        held[order[: model.zealots]] = model.zealot_opinion
    elif model.zealots:
        held[np.argsort(-ties.audiences, kind="stable")[: model.zealots]] = model.zealot_opinion
    return held
