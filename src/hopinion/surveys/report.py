"""What was done in a fit, how well the mind matches the answers, and how sure its couplings are."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from hopinion.errors import counted
from hopinion.surveys import terms
from hopinion.surveys.enumeration import MOST_ENUMERATED

if TYPE_CHECKING:
    import pandas as pd

FAILED = (
    "the fit did not converge: this mind's means and correlations may differ from the survey's by more than "
    "the survey's standard errors. Leave out questions that few answered, or take fewer beliefs, a larger "
    "ridge or sparse=True"
)

_LISTED = 15  # couplings
_ENDS = 0.025, 0.975
_FEWEST_RANKED = 39  # resamples; the least and the greatest of fewer cover less than 95%


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The account of a fit, which `print` shows. Of the answers it keeps only means and correlations."""

    labels: tuple[Any, ...]
    """The beliefs' names, or else their places from 0."""
    rows: int
    """The number of respondents."""
    rows_with_gaps: int
    """Those of them who left out some answer."""
    effective_rows: int
    """The number of respondents of equal weight who would give as exact a mean."""
    notes: tuple[str, ...]
    """What was done in reading the table."""
    ridge: float
    """The penalty on squared couplings and thresholds."""
    sparse: bool
    """Whether only some couplings were kept."""
    converged: bool
    """Whether the fit reached its goal."""
    parametric: bool
    """Whether the resamples' answers were drawn from the mind, so as not to expose a respondent."""
    unconverged: int
    """The number of resamples whose fit did not reach its goal."""
    point: np.ndarray
    """The mind as one array: −θ for each belief, and then the coupling of each pair i < j."""
    resampled_points: np.ndarray
    """The same for each resample."""
    observed: np.ndarray
    """In the same order, the means and then the correlations of the answers."""
    expected: np.ndarray
    """Those of the mind."""

    def __post_init__(self) -> None:
        shape = (len(self.labels) * (len(self.labels) + 1) // 2,)
        shapes = self.point.shape, self.observed.shape, self.expected.shape, self.resampled_points.shape[1:]
        if {*shapes} != {shape}:
            raise ValueError("the arrays of this report do not fit together")

    @property
    def exact(self) -> bool:
        """Whether the fit summed over all states, as it does for up to 20 beliefs, or sampled them."""
        return len(self.labels) <= MOST_ENUMERATED

    @property
    def resamples(self) -> int:
        """The number of the bootstrap's resamples."""
        return len(self.resampled_points)

    @property
    def means(self) -> "pd.DataFrame":
        """Each belief's mean, from −1 to 1, in the `answers` that were given and in the `fitted` mind."""
        return by_belief(self.labels, answers=self.observed, fitted=self.expected)

    @property
    def correlations(self) -> "pd.DataFrame":
        """Each pair's correlation in the `answers` to both and in the `fitted` mind, and its `coupling`."""
        return by_pair(self.labels, answers=self.observed, fitted=self.expected, coupling=self.point)

    @property
    def couplings(self) -> "pd.DataFrame":
        """Each pair's `weight`, with the `low` and `high` end of its 95% interval; NaN without a bootstrap.

        A sparse fit with a bootstrap also gives the share of the resamples that `kept` the coupling.
        """
        kept = {"kept": (self.resampled_points != 0).mean(axis=0)} if self.sparse and self.resamples else {}
        return by_pair(self.labels, weight=self.point, **self._intervals(1), **kept)

    @property
    def thresholds(self) -> "pd.DataFrame":
        """Each belief's `threshold`, with the `low` and `high` end of its 95% interval."""
        return by_belief(self.labels, threshold=0 - self.point, **self._intervals(-1))

    def _intervals(self, sign: int) -> dict[str, np.ndarray]:
        from scipy import special

        if self.resamples >= _FEWEST_RANKED:
            ends = np.quantile(sign * self.resampled_points, _ENDS, axis=0, method="weibull") + 0.0
        elif self.resamples > 1:
            spreads = self.resampled_points.std(axis=0, ddof=1)
            ends = sign * self.point + np.outer(special.stdtrit(self.resamples - 1, _ENDS), spreads)
        else:
            ends = np.full((2, len(self.point)), np.nan)
        return {"low": ends[0], "high": ends[1]}

    def __str__(self) -> str:
        parts = self._method(), self._match(), self._strongest()
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def __repr__(self) -> str:
        return str(self)

    def _method(self) -> list[str]:
        beliefs = counted(len(self.labels), "belief")
        how = "exactly" if self.exact else "by sampling"
        lines = [f"{beliefs} fitted to {self.rows:,} rows {how}, with a ridge of {self.ridge:g}"]
        if not self.converged:
            lines.append(FAILED)
        if self.effective_rows < self.rows:
            lines.append(f"with their weights, the rows are worth {self.effective_rows:,} of equal weight")
        if self.rows_with_gaps:
            lines.append(f"{self.rows_with_gaps:,} rows have gaps, and count with the answers that they give")
        if self.sparse:
            weights = self.couplings.weight
            lines.append(f"{np.count_nonzero(weights):,} of {len(weights):,} couplings are kept")
        return [*lines, *self.notes]

    def _match(self) -> list[str]:
        means, pairs = self.means, self.correlations
        lines = [aligned(means.rename_axis("mean, from -1 to 1")), "", _differences("means", means)]
        if len(pairs):
            lines.append(_differences("correlations", pairs))
        lines.append(f"chance alone moves the survey's own values by about {self.effective_rows**-0.5:.3f}")
        if self.rows_with_gaps:
            lines.append("the fitted values stand for everyone, and the survey's only for those who answered")
        return lines

    def _strongest(self) -> list[str]:
        if self.resamples < 2 or len(self.labels) < 2:
            return []
        table = self.couplings
        clear = int(((table.low > 0) | (table.high < 0)).sum())
        lines = [f"by {self.resamples:,} resamples, {clear:,} of {len(table):,} intervals (95%) exclude 0"]
        if self.parametric:
            lines.append(
                "their answers were drawn from the mind, as resampling these respondents could expose one"
            )
        if self.unconverged:
            lines.append(f"the fits of {self.unconverged:,} of them did not converge")
        if len(table) > _LISTED:
            lines.append(f"the {_LISTED} strongest are:")
        return [*lines, aligned(table.sort_values("weight", key=abs, ascending=False)[:_LISTED])]


def by_belief(labels: tuple[Any, ...], **columns: np.ndarray) -> "pd.DataFrame":
    """A table of the first terms, which are the beliefs."""
    import pandas as pd

    kept = {name: values[: len(labels)] for name, values in columns.items()}
    return pd.DataFrame(kept, pd.Index(labels, name="belief"))


def by_pair(labels: tuple[Any, ...], /, **columns: np.ndarray) -> "pd.DataFrame":
    """A table of the other terms, which are the pairs i < j."""
    import pandas as pd

    names = [[labels[place] for place in ends] for ends in terms.pairs_of(len(labels))]
    kept = {name: values[len(labels) :] for name, values in columns.items()}
    return pd.DataFrame(kept, pd.MultiIndex.from_arrays(names, names=["belief", "other"]))


def label_of(key: Any) -> str:
    """A belief or a pair, in words."""
    return " with ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def aligned(table: "pd.DataFrame") -> str:
    """The table as text, with three decimals."""
    names = [table.index.name or "coupling", *map(label_of, table.index)]
    width, sizes = max(map(len, names)), [max(7, len(str(column))) for column in table.columns]
    cells = [table.columns, *([f"{value:z.3f}" for value in row] for row in table.to_numpy())]
    return "\n".join(
        "  ".join([name.ljust(width), *(f"{cell!s:>{size}}" for cell, size in zip(row, sizes, strict=True))])
        for name, row in zip(names, cells, strict=True)
    )


def _differences(what: str, table: "pd.DataFrame") -> str:
    sizes = (table.fitted - table.answers).abs().fillna(0)
    if sizes.max() < 0.0005:
        return f"{what} agree to three decimals"
    typical, worst = (sizes**2).mean() ** 0.5, label_of(sizes.idxmax())
    return f"{what} differ by {typical:.3f} (root mean square), and most for {worst}: {sizes.max():.3f}"
