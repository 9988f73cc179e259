"""The line in which a command says what its ties are."""

from collections.abc import Mapping
from typing import Any

from hopinion.errors import counted


def describe(report: Mapping[str, Any]) -> str:
    """That for a `report` of ties or of contacts."""
    kinds = "".join(f"{kind} " for kind in ("directed", "weighted") if report[kind])
    text = f"{counted(report['people'], 'person', 'people')}, {counted(report['ties'], kinds + 'tie')}"
    if "hostile" in report:
        text += f", {report['hostile']:,} of them hostile"
    text += f", {report['hear_nobody']:,} hearing nobody"
    if report.get("fresh"):
        text += " in sample 0"
    if "contacts" in report:
        text += f"; {counted(report['contacts'], 'contact')} in {counted(report['windows'], 'window')}"
        text += f" of {report['window']}"
    if "weights" in report:
        text += "; weights {low:g} to {high:g}, from {column}".format(**report["weights"])
    if report["dropped"]:
        text += "; dropped " + ", ".join(f"{what}: {count:,}" for what, count in report["dropped"].items())
    return f"{report['origin'] or 'ties'}: {text}"
