import dataclasses
import re
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import hopinion as hp
from hopinion.paper import FIGURES, ON_REQUEST, fig1, fig2, fig3, listing

MODULES = {name: import_module(f"hopinion.paper.{name}") for name in FIGURES if name not in ON_REQUEST}


def shrink(monkeypatch, module, samples):
    """Make a figure's quick run smaller still."""
    studies = {
        name: dataclasses.replace(study, samples=samples) for name, study in module.studies(False).items()
    }
    monkeypatch.setattr(module, "studies", lambda full: studies)


def compute(study, samples, **changed):
    return hp.sweep(study.model.replace(**changed), study.over, samples=samples, seed=1, **study.options)


def points(study):
    over = study.over
    return (
        set(pd.MultiIndex.from_product(over.values()))
        if isinstance(over, dict)
        else {tuple(p.values()) for p in over}
    )


def test_a_full_run_has_the_papers_samples_and_25_points_a_curve():
    papers = {"k2-L100": 1000, "k4-L100": 1000, "k2-L1000": 100, "k4-L1000": 100, "L100": 100, "L1000": 100}
    studies = fig1.studies(True) | fig2.studies(True) | fig3.studies(True)
    for name, samples in (papers | {"3of15": 1000, "21of101": 1000}).items():
        assert studies[name].samples == samples
        assert len(points(studies[name])) >= 25


@pytest.mark.parametrize("module", MODULES.values())
def test_a_full_run_only_adds_to_a_quick_one(module):
    full = module.studies(True)
    for name, quick in module.studies(False).items():
        assert (quick.model, quick.options) == (full[name].model, full[name].options)
        assert points(quick) <= points(full[name])
        assert quick.samples <= full[name].samples


def test_the_command_makes_every_figure(cli, tmp_path, monkeypatch):
    for name, module in MODULES.items():
        shrink(monkeypatch, module, 1 if name == "fig2" else 3)

    def sketch(figure, path):
        figure.set_layout_engine("none")  # which takes longer than the drawing
        return figure.savefig(path, dpi=20) if path.suffix == ".png" else path.touch()

    monkeypatch.setattr(hp.plot, "save", sketch)
    status, out, _ = cli("reproduce", "--out", tmp_path)
    assert status == 0
    page, claims = (tmp_path / "report.html").read_text(), pd.read_csv(tmp_path / "claims.csv")
    assert page.count('src="data:image/png') == len(MODULES) == len(re.findall(r"(src|href)=", page))
    assert len(claims) == 11
    assert all(statement in out for statement in claims["Claim"])
    assert hp.load(tmp_path / "data" / "fig2-L1000.nc").engine.values.tolist()[0] == "diffusion"
    assert {"p", "outcome", "mean", "low", "high"} <= set(pd.read_csv(tmp_path / "data" / "fig1-k2-L100.csv"))


def test_it_continues_and_keeps_other_files(cli, tmp_path, monkeypatch):
    shrink(monkeypatch, MODULES["phases"], 2)
    (tmp_path / "report.html").write_text("mine")
    status, _, err = cli("reproduce", "phases", "--out", tmp_path)
    assert (status, (tmp_path / "report.html").read_text()) == (2, "mine")
    assert "--overwrite" in err

    assert cli("reproduce", "Phases", "--out", tmp_path, "--overwrite")[0] == 0
    assert (tmp_path / "phases-plane.pdf").read_bytes().startswith(b"%PDF")
    stamp = (tmp_path / "data" / "phases-plane.nc").stat().st_mtime_ns
    assert cli("reproduce", "phases", "--out", tmp_path)[0] == 0
    assert "seed 1, not 2" in cli("reproduce", "phases", "--out", tmp_path, "--seed", 2)[2]
    assert (tmp_path / "data" / "phases-plane.nc").stat().st_mtime_ns == stamp


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["fig4"], "unknown figure"), (["--seed", "x"], "seed"), (["--workers", "0"], "workers")],
)
def test_bad_input_is_named_before_anything_is_written(cli, tmp_path, arguments, cause):
    status, _, err = cli("reproduce", "--out", tmp_path / "new", *arguments)
    assert status == 2
    assert cause in err
    assert not (tmp_path / "new").exists()


def test_verdicts_follow_the_data():
    studies = fig1.studies(False)

    def verdicts(**changed):
        results = {name: compute(studies[name], 100, **changed) for name in ("k2-L100", "k2-L1000")}
        return [claim(results).verdict for claim in (fig1._half_agree, fig1._jump, fig1._all_agree)]

    assert verdicts() == ["holds"] * 3
    assert verdicts(start=1) == ["does not hold", "does not hold", "holds"]
    assert verdicts(neurons=1e11)[2] == "does not hold"
    assert fig1._overlap(compute(studies["overlaps"], 40)).verdict == "holds in part"
    assert fig1._overlap(compute(studies["overlaps"], 40, p=0.9)).verdict == "does not hold"


@given(arrays(float, (3, 2), elements=st.sampled_from([0, 0.49, -0.52, 0.5, 0.9, -0.99, 1])))
def test_the_listings_test_pair_by_pair(m):
    def close(a, b):
        return abs(a) + abs(b) > 1 and abs(abs(b) - abs(a)) < 0.1 * abs(b)

    plain = all(any(map(close, m[j], m[i])) for j in range(3) for i in range(j))
    assert listing.passes(xr.DataArray(m, {"person": range(3)}, ("person", "pattern"))) == plain


def test_our_rates_agree_with_the_listings_under_its_test_alone(monkeypatch):
    studies = {
        name: dataclasses.replace(study, over={"p": list(printed)})
        for (name, study), (_, printed) in zip(
            listing.studies(False).items(), listing.PRINTED.values(), strict=True
        )
    }
    results = {name: compute(study, 60 if name.startswith("k4") else 400) for name, study in studies.items()}
    assert {row["Agrees"] for row in listing.comparison(results)} == {"yes"}
    monkeypatch.setattr(
        listing, "passes", lambda overlap: np.ptp(abs(overlap.values).argmax(-1), axis=-1) == 0
    )
    assert "no" in {row["Agrees"] for row in listing.comparison(results)}
