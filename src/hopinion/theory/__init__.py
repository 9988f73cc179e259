"""Closed forms and mean-field equations. Nothing here is random or read from a table."""

from hopinion.theory.network import (
    capacity,
    ground_capacity,
    mixture_overlap,
    mixture_temperature,
    one_step_error,
    overlap,
    retrieval_temperature,
    spin_glass_temperature,
)

__all__ = [
    "capacity",
    "ground_capacity",
    "mixture_overlap",
    "mixture_temperature",
    "one_step_error",
    "overlap",
    "retrieval_temperature",
    "spin_glass_temperature",
]
