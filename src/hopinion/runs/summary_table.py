"""The table that `summarize` returns."""

from html import escape

import pandas as pd

from hopinion.runs.equal_rows import repeated_outcomes

_MOST_COMPARED_ROWS = 10_000


class SummaryTable(pd.DataFrame):
    """A DataFrame that shows a number only once, if several outcomes have it. It holds all their rows."""

    def _shown(self) -> tuple[pd.DataFrame, list[str]]:
        table = pd.DataFrame(self)
        if (
            len(table) > _MOST_COMPARED_ROWS
            or "outcome" not in table.index.names
            or {"error", "samples"} - {*table}
        ):
            return table, []
        groups = table.groupby(level="outcome", sort=False)
        repeats, notes = repeated_outcomes({name: rows.to_dict("list") for name, rows in groups})
        return table[~table.index.get_level_values("outcome").isin(repeats)], notes

    def __repr__(self) -> str:
        table, notes = self._shown()
        return "\n".join([repr(table), *notes])

    def _repr_html_(self) -> str | None:
        table, notes = self._shown()
        html = table._repr_html_()
        return html and html + "".join(f"<p>{escape(note)}</p>" for note in notes)
