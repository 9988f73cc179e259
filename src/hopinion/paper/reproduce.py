"""Compute the figures' sweeps, and write their pictures, data and report into a folder."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

import hopinion as hp
from hopinion.errors import InputError, unknown
from hopinion.paper import FIGURES, ON_REQUEST
from hopinion.paper.parts import Section, Study
from hopinion.paper.report import claim_rows, report
from hopinion.runs.model import Plan
from hopinion.runs.simulate import Effort
from hopinion.runs.threads import Progress
from hopinion.runs.writing import replacing, require_writable

REPORT, CLAIMS = "report.html", "claims.csv"
_MARK = ".hopinion-reproduce"  # says that the files of our names in this folder are ours


def reproduce(
    figures: Iterable[str] = (),
    *,
    out: str | os.PathLike,
    full: bool = False,
    seed: int = 1,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Section]:
    """Make these figures, by default all of the paper's, computing only the samples that `out` lacks."""
    modules = {name: import_module(f"hopinion.paper.{name}") for name in _chosen(figures)}
    # Both are checked before anything is written.
    seed, workers = Plan(steps=0, seed=seed).seed, Effort(workers=workers).threads
    folder = Path(out)
    _claim_folder(folder, modules, overwrite)
    plans = {name: module.studies(full) for name, module in modules.items()}
    pace = _Pace(sum(_work(study) for plan in plans.values() for study in plan.values()), progress)
    sections = {}
    for figure, plan in plans.items():
        options = {"seed": seed, "workers": workers, "overwrite": overwrite}
        results = {
            name: _compute(study, folder / "data" / f"{figure}-{name}", pace.next(_work(study)), options)
            for name, study in plan.items()
        }
        sections[figure] = modules[figure].section(results)
        _write_section(sections[figure], folder, figure)
    _write_rows(claim_rows(sections), folder / CLAIMS)
    with replacing(folder / REPORT) as draft:
        draft.write_text(report(sections, folder, full=full, seed=seed), encoding="utf-8")
    return sections


def _chosen(figures: Iterable[str]) -> list[str]:
    """In the order of the report. "1", "Fig1" and "fig.1" all mean fig1."""
    names = {f"fig{name}" if name.isdigit() else name.lower().replace(".", "") for name in figures}
    for name in sorted(names - FIGURES.keys()):
        raise unknown("figure", name, FIGURES)
    return [name for name in FIGURES if (name in names if names else name not in ON_REQUEST)]


def _claim_folder(folder: Path, figures: Iterable[str], overwrite: bool) -> None:
    if not (overwrite or (folder / _MARK).exists()):
        ours = [REPORT, CLAIMS, *(f"{place}{name}-*" for name in figures for place in ("", "data/"))]
        for path in (path for pattern in ours for path in folder.glob(pattern)):
            raise InputError(f"{path} might be replaced; choose another folder, or pass --overwrite")
    try:
        (folder / "data").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder / 'data'}: {error.strerror}") from None
    require_writable(folder / REPORT)
    (folder / _MARK).touch()


def _work(study: Study) -> float:
    over = study.over
    points = math.prod(map(len, over.values())) if isinstance(over, Mapping) else len(over)
    return points * study.samples * study.seconds


class _Pace:
    """Turns the progress of one sweep after another into that of the whole."""

    def __init__(self, total: float, progress: Progress | None) -> None:
        self.total, self.progress, self.planned = total, progress, 0.0

    def next(self, work: float) -> Progress | None:
        before, whole = self.planned, self.progress
        self.planned += work
        return whole and (lambda share: whole((before + share * work) / self.total))


def _compute(study: Study, stem: Path, progress: Progress | None, options: dict[str, Any]) -> xr.Dataset:
    options = {**options, **study.options, "samples": study.samples, "out": stem.with_suffix(".nc")}
    result = hp.sweep(study.model, study.over, progress=progress, **options)
    with replacing(stem.with_suffix(".csv")) as draft:
        hp.summarize(result).to_csv(draft)
    return result


def _write_section(section: Section, folder: Path, figure: str) -> None:
    for picture in section.pictures:
        for suffix in ("png", "pdf"):
            hp.plot.save(picture.figure, folder / f"{figure}-{picture.name}.{suffix}")
    for table in section.tables:
        _write_rows(table.rows, folder / f"{figure}-{table.name}.csv")


def _write_rows(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    with replacing(path) as draft:
        pd.DataFrame(rows).to_csv(draft, index=False, encoding="utf-8-sig")  # the mark is for spreadsheets
