"""Which societies the diffusion engine takes, and its arrays."""

import math

import numpy as np

from hopinion.kernels.chunks import aligned_zeros
from hopinion.kernels.streams import STREAM
from hopinion.society import people
from hopinion.society.driver import Course, Rota
from hopinion.society.engines.base import Engine
from hopinion.society.engines.classes import class_sizes
from hopinion.society.engines.diffusion import hooks
from hopinion.society.engines.diffusion.moments import Moments
from hopinion.society.model import Society
from hopinion.society.setting import Setting
from hopinion.society.verdict import Book

SMALLEST_CLASS = 500  # neurons, with the mirror image; docs/diffusion.md has the errors that set it
MOST_PATTERNS = 22


def _merged_sizes(patterns: np.ndarray) -> np.ndarray:
    """The neurons of each class of given patterns, with those of its mirror image."""
    sizes = class_sizes(patterns)
    return (sizes + sizes[::-1])[: len(sizes) // 2]


def _size_obstacle(society: Society) -> str | None:
    count, given = society.pattern_count, society.given_patterns
    if count > MOST_PATTERNS:
        return f"more than {MOST_PATTERNS} patterns"
    if given is None and society.neurons < (fewest := SMALLEST_CLASS * 2 ** (count - 1)):
        return f"{society.neurons:,} neurons: with {count} patterns it is accurate only from {fewest:,} on"
    if given is not None and (smallest := min(filter(None, _merged_sizes(given)))) < SMALLEST_CLASS:
        return (
            f"these patterns: one combination of their values has only {smallest:,} neurons, "
            f"and it is accurate only from {SMALLEST_CLASS} on"
        )
    return None


def _limit_obstacle(society: Society) -> str | None:
    if society.pattern_count > 2:
        return "infinitely many neurons with more than two patterns: that limit is not defined"
    return None


def undefined_start(society: Society) -> bool:
    """Whether infinitely many warm neurons have only the vanishing noise of a random start to follow."""
    if math.isfinite(society.neurons):
        return False
    ties = people.ties_of(society)
    led = people.starts(society, ties).any() and society.start_noise != 0.5
    warm = bool(people.each(society, ties, "temperature", 0.0).all())
    return warm and not (led or society.zealots or people.biases(society, ties).any())


class DiffusionEngine(Engine):
    name = "diffusion"
    lacks = ("frozen_step",)

    @classmethod
    def obstacle(cls, society: Society) -> str | None:
        if society.rule != "voter":
            return "a rule of your own" if callable(society.rule) else f"the {society.rule} rule, only voter"
        if society.given_states is not None:
            return "a start that is given neuron by neuron"
        if society.given_patterns is not None and society.given_patterns.ndim == 3:
            return "private patterns"
        return _limit_obstacle(society) if math.isinf(society.neurons) else _size_obstacle(society)

    @classmethod
    def working_bytes(cls, society: Society) -> int:
        classes, g = 2 ** (society.pattern_count - 1), society.talkers * math.isfinite(society.neurons)
        return 8 * (
            (classes + (society.order == "synchronous")) * g * (g + 2) + (classes + 4) * society.people
        )

    def __init__(self, society: Society, threads: int) -> None:
        k, classes, given = society.people, 2 ** (society.pattern_count - 1), society.given_patterns
        noisy = math.isfinite(society.neurons)
        paired = society.talkers * noisy
        self.moments = Moments(
            sizes=np.full(classes, 1 / classes) if given is None else _merged_sizes(given).astype(float),
            given_patterns=given is not None,
            noisy=noisy,
            seat=aligned_zeros(k, dtype=np.int64),
            talkers=aligned_zeros(society.talkers, dtype=np.int64),
            all_hear_all=False,
            means=aligned_zeros(classes, k, dtype=float),
            pairs=aligned_zeros(classes, paired, paired, dtype=float),
            mean_total=aligned_zeros(classes, dtype=float),
            row_totals=aligned_zeros(classes, paired, dtype=float),
            pair_total=aligned_zeros(classes, dtype=float),
            thought=aligned_zeros(k, dtype=float),
            heard=aligned_zeros(k, dtype=float),
            echoes=aligned_zeros(paired if society.order == "synchronous" else 1, paired, dtype=float),
            stream=aligned_zeros(STREAM),
        )

    def tune(self, society: Society, setting: Setting) -> None:
        moments, ties = self.moments, setting.ties
        seated = np.argsort(~setting.core, kind="stable")
        moments.seat[seated] = np.arange(len(seated))
        moments.talkers[:] = seated[: len(moments.talkers)]
        all_hear_all = bool(ties.clique) and len(ties.sources) == len(moments.talkers)
        self.moments, self.setting = moments._replace(all_hear_all=all_hear_all), setting

    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        hooks.drive(self.moments, self.setting, book, rota, course, pulse)
