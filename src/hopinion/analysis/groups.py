"""Whether the minds of two groups of respondents differ."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hopinion.errors import InputError
from hopinion.hopfield import Hopfield
from hopinion.parameters import Count, Parameters
from hopinion.runs import memory
from hopinion.runs.threads import Progress
from hopinion.surveys.answers import Answers
from hopinion.surveys.estimator import RIDGE, FitOptions
from hopinion.surveys.fit import warn_of_omissions
from hopinion.surveys.permutation import permutation_test
from hopinion.surveys.reading import read_groups
from hopinion.surveys.report import aligned
from hopinion.surveys.respondents import Respondents

PERMUTATIONS = 1000

_LEVEL = 0.05
_LISTED = 10  # couplings


class _Permutations(Parameters):
    permutations: Count


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GroupComparison:
    """What `compare_groups` found, which `print` shows."""

    minds: dict[Any, Hopfield]
    """The mind of each of the two groups, with its `report`."""
    p: float
    """The p-value of the hypothesis that both groups have one mind: the same couplings and thresholds."""
    p_couplings: float
    """That of the hypothesis that they have the same couplings. They may differ in how often they say yes."""
    couplings: pd.DataFrame
    """A row for each pair i < j: its weight in the `first` and in the `second` group; their `difference`, the
    second less the first; `p`, which is corrected for the many tests; and `p_uncorrected`."""
    permutations: int
    """Their number. No p-value is below 1 / (1 + permutations)."""

    def __str__(self) -> str:
        first, second = (
            f"{group} ({mind.report.rows:,} rows)" for group, mind in self.minds.items() if mind.report
        )
        table, differing = self.couplings, int((self.couplings.p <= _LEVEL).sum())
        lines = [
            f"first: {first}; second: {second}; {self.permutations:,} permutations",
            f"p = {self.p:.3g} for a difference between the minds, in couplings or in shares of yes",
            f"p = {self.p_couplings:.3g} for a difference in their couplings",
            "",
            f"{differing:,} of {len(table):,} couplings have p ≤ {_LEVEL}, corrected for the many tests",
        ]
        shown = table.sort_values(["p", "p_uncorrected"], kind="stable")[: max(differing, _LISTED)]
        if len(shown) < len(table):
            lines.append(f"the {len(shown):,} with the least p are:")
        return "\n".join([*lines, aligned(shown)])

    def __repr__(self) -> str:
        return str(self)


def compare_groups(
    table: Any,
    *,
    by: Any,
    groups: Sequence[Any] | None = None,
    permutations: int = PERMUTATIONS,
    ridge: float = RIDGE,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | bool = True,
    **coding: Any,
) -> GroupComparison:
    """Fit a mind to each of two groups of respondents, and test by permutation whether they differ.

    Args:
        table: A survey, as `Hopfield.fit` takes it.
        by: The column that says to which group each respondent belongs.
        groups: The two groups to compare, in this order; by default, the only two that there are.
        permutations: How often the respondents are dealt into groups at random.
        ridge, seed, workers, progress: As in `Hopfield.fit`.
        coding: The options of `hopfield.read_answers`, such as `cut` and `weights`.

    >>> chance = np.random.default_rng(1).random((2, 1000))
    >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
    >>> table["age"] = ["young", "old"] * 500
    >>> print(hp.compare_groups(table, by="age", permutations=100, seed=1).p < 0.05)
    False
    """
    chosen = read_groups(table, by, groups, **coding)
    comparison = compare_answers(
        chosen, permutations, ridge=ridge, seed=seed, workers=workers, progress=progress
    )
    warn_of_omissions(table, next(iter(chosen.values())))
    return comparison


def compare_answers(
    groups: dict[Any, Answers], permutations: int = PERMUTATIONS, **given: Any
) -> GroupComparison:
    """`compare_groups` for two groups that are read already."""
    options, count = FitOptions(**given), _Permutations(permutations=permutations).permutations
    one, other = groups.values()
    if (beliefs := len(one.labels)) < 2:
        raise InputError("to compare couplings, the survey needs at least two beliefs")
    memory.require(count * (300 + 25 * beliefs**2), f"a test with {count:,} permutations")
    minds = {group: _fitted(group, answers, options) for group, answers in groups.items()}
    found = permutation_test(Respondents.of(one), Respondents.of(other), count, options)
    if found.unconverged:
        warnings.warn(f"the fits of {found.unconverged:,} permutations did not converge", stacklevel=3)
    first, second = (mind.report.couplings.weight for mind in minds.values() if mind.report)
    columns = {"first": first, "second": second, "difference": np.round(second - first, 6)}
    couplings = pd.DataFrame(columns).assign(p=found.corrected, p_uncorrected=found.alone)
    return GroupComparison(minds, found.overall, found.couplings, couplings, count)


def _fitted(group: Any, answers: Answers, options: FitOptions) -> Hopfield:
    try:
        return Hopfield.fit(answers, ridge=options.ridge, seed=options.seed, progress=False)
    except InputError as error:
        raise InputError(f"in group {group!r}, {error}") from None
