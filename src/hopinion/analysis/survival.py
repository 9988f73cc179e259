"""How long samples last: the share that is still running, by step."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from hopinion.analysis.points import indexed, labels_of, outcomes_in, require_samples, rows
from hopinion.errors import InputError, unknown
from hopinion.runs.intervals import of_rate
from hopinion.runs.summary import done_samples, frozen_samples, last_steps


def survival(result: xr.Dataset, outcome: str = "stop_step") -> pd.DataFrame:
    """The share of samples that are still running after each step, and their median lifetime.

    Samples that were still running when the steps ran out count as such. So there is no mean: that of the
    finished samples alone would be too short.

    Args:
        result: What `simulate` or `sweep` returned, usually with `until`.
        outcome: The time at which a sample ends, such as "frozen_step".

    Returns:
        For each point, a row for step 0, for each `step` at which a sample ended, and for the last. `running`
        holds from there to the next row, and has the 95% interval from `low` to `high`. The other columns are
        the same in all rows of a point: `samples`; `never`, the share that froze without ending; and the
        `median`, with its 95% interval from `median_low` to `median_high`. A time past the last step is NaN.

    >>> survival(simulate(Society(people=2, p=0.93), steps=10**5, until="consensus"))
    """
    times = _times(result, outcome)
    labels = labels_of(times)
    arrays = times, done_samples(result, outcome), frozen_samples(result), last_steps(result)
    tables = [
        _curve(ends[done], frozen[done], last[0]).assign(_point=point)
        for point, (ends, done, frozen, last) in enumerate(
            zip(*(rows(a, times) for a in arrays), strict=True)
        )
        if done.any()
    ]
    if not tables:
        raise InputError("no sample of this result has been run yet")
    table = pd.concat(tables).join(labels, on="_point").drop(columns="_point")
    return indexed(table, [*labels, "step"])


def _times(result: xr.Dataset, outcome: str) -> xr.DataArray:
    require_samples(result, "survival")
    times = [name for name in outcomes_in(result) if result[name].attrs.get("summary") == "time"]
    if outcome == "stop_step" and outcome not in times:
        other = f", or name another time, such as {times[0]!r}" if times else ""
        raise InputError(f"the result has no stop_step; run it with until{other}")
    if outcome not in times:
        raise unknown("time", outcome, times or ["none"])
    if "stop_step" in times and (result["stop_step"].notnull() & result[outcome].isnull()).any():
        raise InputError(f"until ended samples before their {outcome}, so its survival is not known")
    return result[outcome]


def _curve(ends: np.ndarray, frozen: np.ndarray, last: float) -> pd.DataFrame:
    """All samples have the same length, so the plain share is Kaplan and Meier's estimate."""
    count, ordered = len(ends), np.sort(ends)  # NaN comes last
    steps = np.unique([0, *ordered, last])
    steps = steps[np.isfinite(steps)]
    running = 1 - np.searchsorted(ordered, steps, side="right") / count
    low, high = of_rate(running, np.array(count))
    # The median lies between the rank-th sample from either end, unless fair coins fall so unevenly.
    rank = int(stats.binom.ppf(0.025, count, 0.5))
    return pd.DataFrame({"step": steps, "running": running, "low": low, "high": high}).assign(
        samples=count,
        never=(np.isnan(ends) & frozen).mean(),
        median=ordered[[(count - 1) // 2, count // 2]].mean(),
        median_low=np.fmin(ordered[rank - 1], last) if rank else 0.0,
        median_high=ordered[count - rank] if rank else np.nan,
    )
