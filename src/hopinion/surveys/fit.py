"""From a survey's answers to a mind and its report."""

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from hopinion.parameters import Parameters, Whole
from hopinion.runs import memory
from hopinion.runs.progress import reporting
from hopinion.runs.provenance import decode, encode
from hopinion.surveys import terms
from hopinion.surveys.answers import Answers
from hopinion.surveys.bootstrap import resample
from hopinion.surveys.coding import Coding
from hopinion.surveys.estimator import Estimator, FitOptions
from hopinion.surveys.report import FAILED, Report
from hopinion.surveys.respondents import Respondents
from hopinion.surveys.support import require_support

_DECIMALS = 6  # kept, so that a processor's way of rounding does not show in a mind


class _Resamples(Parameters):
    bootstrap: Annotated[Whole, Field(ge=0)]


class Origin(NamedTuple):
    """What a fitted mind knows of its survey. One that was fitted to a resample has no report."""

    coding: Coding | None
    report: Report | None
    resample: int | None = None  # its number; a file does not keep it

    def encoded(self, arrays: dict[str, np.ndarray]) -> Any:
        """As JSON data, with its arrays put into `arrays`."""
        return encode({"coding": self.coding, "report": self.report and vars(self.report)}, arrays)

    @classmethod
    def decoded(cls, data: Any, arrays: Mapping[str, np.ndarray]) -> "Origin":
        """The reverse of `encoded`."""
        parts = decode(data, arrays)
        return cls(parts["coding"], parts["report"] and Report(**parts["report"]))


def warn_of_omissions(table: Any, answers: Answers) -> None:
    """Tell the user which columns and rows were left out, unless the table was read beforehand."""
    if table is not answers and (left_out := [note for note in answers.notes if "left out" in note]):
        warnings.warn(". ".join(left_out), stacklevel=3)


def fit(answers: Answers, options: FitOptions, bootstrap: int = 0) -> Report:
    """See `Hopfield.fit`. The report's `point` is the mind."""
    bootstrap, people = _Resamples(bootstrap=bootstrap).bootstrap, Respondents.of(answers)
    count = len(answers.labels)
    require_support(people, answers.labels)
    size = count**2 * (400 + 40 * count * options.sparse) + count * 20 * len(people.rows)
    memory.require(size, f"a fit of {count:,} beliefs")
    memory.require(size + bootstrap * (400 + 30 * count**2), f"a bootstrap of {bootstrap:,} resamples")
    with reporting(not bootstrap and options.progress, "Fitting") as report:  # resamples take far longer
        estimator = Estimator(people, options, report)
    point, moments, converged = estimator.estimate
    if not converged:
        warnings.warn(FAILED, stacklevel=3)
    resamples, parametric = resample(estimator, bootstrap) if bootstrap else ([], False)
    if unconverged := sum(not each.converged for each in resamples):
        warnings.warn(
            f"the fits of {unconverged:,} of {bootstrap:,} resamples did not converge", stacklevel=3
        )
    weighted = bool(np.ptp(people.weights))
    decimals = _decimals(people.total, count) if weighted else _DECIMALS
    covariance = terms.covariance(moments)
    spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    expected = terms.join(moments[:count], covariance / np.outer(spreads, spreads))
    return Report(
        labels=answers.labels,
        rows=people.total,
        rows_with_gaps=int(people.counts[~people.rows.all(axis=1)].sum()),
        effective_rows=round(people.total**2 / (people.counts @ people.weights**2)),
        notes=answers.notes,
        ridge=options.ridge,
        sparse=options.sparse,
        converged=converged,
        parametric=parametric,
        unconverged=unconverged,
        point=point.round(decimals) + 0.0,
        observed=_observed(people).round(decimals if weighted else 15),
        expected=expected.round(decimals),
        resampled_points=np.reshape([each.point for each in resamples], (-1, len(point))).round(decimals)
        + 0.0,
    )


def _decimals(respondents: int, beliefs: int) -> int:
    """An exact sum of known weights tells whose are in it. So a mind keeps fewer digits than its rows."""
    return int(np.clip(0.35 * respondents / (beliefs + 1), 2, _DECIMALS))


def _observed(people: Respondents) -> np.ndarray:
    """Each belief's mean, and each pair's correlation among those who answered both; NaN if it has none."""
    rows, totals = people.rows.astype(float), people.counts * people.weights
    together = people.together(totals)
    means = (rows.T * totals) @ abs(rows) / together  # of the one, among those who answered the other too
    covariances, variances = (rows.T * totals) @ rows / together - means * means.T, 1 - means**2
    spreads = np.sqrt(np.where(variances > 1e-12, variances, np.nan))
    return terms.join(means.diagonal(), covariances / (spreads * spreads.T))
