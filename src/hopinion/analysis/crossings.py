"""Where a noisy curve rises through zero, with a bootstrap interval."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy import special

from hopinion.parameters import Count, Parameters
from hopinion.runs.intervals import Quantile, student
from hopinion.runs.model import Seed

_MOST_WEIGHTS = 2**22  # resamples × samples, or × points, in memory at once
_MOST_REASONS = 5


class NoCrossingWarning(UserWarning):
    """Says why a curve has no clear crossing."""


class Resamples:
    """Some resamples of a curve. Each row of `weights` says how often each sample was drawn."""

    def __init__(self, number: int, points: int, samples: int, rng: np.random.Generator) -> None:
        self.weights = rng.multinomial(samples, np.full(samples, 1 / samples), number).astype(float)
        self._points, self._rng = points, rng

    @cached_property
    def half_samples(self) -> np.ndarray:
        """Two weights for each resample and point, each that of half a sample on average."""
        return self._rng.standard_gamma(0.5, (2, len(self.weights), self._points))


class Bootstrap(Parameters):
    """How to draw the samples anew."""

    resamples: Annotated[Count, Field(ge=100, le=10**6)]
    seed: Seed

    @cached_property
    def _kept(self) -> dict[tuple[int, int], list[Resamples]]:
        return {}

    def batches(self, points: int, samples: int) -> Iterable[Resamples]:
        """All resamples of a curve. Drawing them takes most of the time, so the next curve may reuse them."""
        if (points, samples) in self._kept:
            return self._kept[points, samples]
        parts = np.array_split(
            range(self.resamples), 1 + self.resamples * max(points, samples) // _MOST_WEIGHTS
        )
        rng = np.random.default_rng(self.seed)
        drawn = (Resamples(len(part), points, samples, rng) for part in parts)
        self._kept.clear()
        return drawn if len(parts) > 1 else self._kept.setdefault((points, samples), list(drawn))


class Crossing(NamedTuple):
    """By default, one that was not found."""

    place: float = np.nan
    low: float = np.nan
    high: float = np.nan
    found: float = 0.0  # the share of resamples that cross

    def mirrored(self) -> "Crossing":
        """The same along −x."""
        return Crossing(-self.place, -self.high, -self.low, self.found)


def say_why(what: str, reasons: list[tuple[dict[str, Any], str]]) -> None:
    """Warn of the curves that have no crossing. Each comes as its labels, and the reason."""
    lines = []
    for labels, reason in reasons[:_MOST_REASONS]:
        where = ", ".join(f"{name} = {label}" for name, label in labels.items())
        lines.append(f"{what} at {where}: {reason}" if where else f"{what}: {reason}")
    if len(reasons) > _MOST_REASONS:
        lines.append(f"nor for {len(reasons) - _MOST_REASONS:,} more curves")
    if lines:
        warnings.warn("\n".join(lines), NoCrossingWarning, stacklevel=3)


def beyond_chance(points: int) -> Quantile:
    """The t that none of so many points exceeds by chance, but in 2.5% of all curves."""
    return lambda freedom: special.stdtrit(freedom, 1 - 0.025 / points)


def clear_sides(curve: np.ndarray, verdicts: Mapping[int, np.ndarray]) -> np.ndarray:
    """1 or −1 for the points of a curve that are clearly above or below zero, and else 0.

    Neighbours can be clear together where none is alone; the furthest of them then stands for all. `verdicts`
    gives, by rising width, the side of each block of so many points.
    """
    sides = np.zeros(len(curve), int)
    for width, blocks in verdicts.items():
        for first, side in zip(range(0, len(curve), width), blocks, strict=True):
            if side and not sides[(block := slice(first, first + width))].any():
                sides[first + (side * curve[block]).argmax()] = side
    return sides


def rise(
    x: np.ndarray,
    curve: np.ndarray,
    sides: np.ndarray,
    resampled: Callable[[Resamples], np.ndarray],
    samples: np.ndarray,
    bootstrap: Bootstrap,
) -> Crossing:
    """The last rise of a curve before its highest point, from clearly below zero to clearly above.

    Args:
        x: Ascending places.
        curve: The values there.
        sides: What `clear_sides` gives.
        resampled: Gives the curve of each resample.
        samples: By point and sample, whether it has been run.
        bootstrap: The resamples.
    """
    above, below = np.flatnonzero(sides > 0), np.flatnonzero(sides < 0)
    peak = max(above[::-1], key=curve.__getitem__, default=-1)
    if not (below := below[below < peak]).size:
        return Crossing()
    earlier_hump = above[above < below[-1]].max(initial=-1)
    slope = slice(below[below > earlier_hump][0], peak + 1)

    curves = map(resampled, bootstrap.batches(*samples.shape))
    drawn = np.concatenate([_places(x[slope], some[:, slope]) for some in curves])
    # Resamples of few samples scatter too little, by as much as the normal law falls short of Student's.
    fewest = max(samples[slope].sum(1).min(), 2)
    tail = special.ndtr(-np.sqrt(fewest / (fewest - 1)) * student(np.array(fewest - 1)))
    place = _places(x[slope], curve[None, slope])[0]
    low, high = np.quantile(drawn, [tail, 1 - tail], method="nearest")
    place, low, high = (
        end if np.isfinite(end) else np.nan for end in (place, min(low, place), max(high, place))
    )
    return Crossing(place, low, high, np.isfinite(drawn).mean())


def _places(x: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Where each curve rises through zero; inf if it stays below, and −inf if above.

    Noise can make several rises. The one where the running sum is least is that of the best rising fit to the
    curve, whereas the first or the last would be biased.
    """
    sums = np.cumsum(np.pad(curves, ((0, 0), (1, 0))), axis=1)
    after = sums.argmin(1)  # the first point past the crossing
    inside, rows = np.clip(after, 1, len(x) - 1), np.arange(len(curves))
    below, above = curves[rows, inside - 1], curves[rows, inside]
    with np.errstate(divide="ignore", invalid="ignore"):
        places = x[inside - 1] + np.clip(below / (below - above), 0, 1) * (x[inside] - x[inside - 1])
    return np.select([after == 0, after == len(x)], [-np.inf, np.inf], places)
