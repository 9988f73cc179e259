from pathlib import Path

import numpy as np
import pytest
import toy
import xarray as xr
from toy import COMPUTED, Toy

import hopinion as hp
from hopinion.runs.model import Plan
from hopinion.sweeps.studyfile import first_model, read_study
from hopinion.sweeps.sweep import Sweep

STUDY = """model = "toy"
samples = 4
seed = 1

[parameters]
people = 3

[over]
p = "0:0.3:0.1"
"""
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))


@pytest.fixture(autouse=True)
def _toy_in_empty_folder(monkeypatch, tmp_path):
    toy.register(monkeypatch)
    monkeypatch.chdir(tmp_path)


def test_flags_a_study_file_and_python_are_one_study(cli):
    expected = hp.sweep(Toy(people=3), {"p": [0, 0.1, 0.2, 0.3]}, samples=4, seed=1)
    assert cli("sweep", "--model=toy", "--people=3", "--p=0:0.2:0.1,0.3", "--samples=4", "--seed=1")[0] == 0
    xr.testing.assert_identical(hp.load("sweep.nc"), expected)
    Path("study.toml").write_bytes(b"\xef\xbb\xbf" + STUDY.replace("\n", "\r\n").encode())
    assert "computed 0 samples" in cli("sweep", "study.toml", "--out", "sweep.nc")[1]
    assert "computed 8 samples" in cli("sweep", "sweep.nc", "--samples", 6)[1]
    assert "computed 24 samples" in cli("sweep", "sweep.nc", "--out", "again.nc")[1]
    xr.testing.assert_identical(hp.load("again.nc").isel(sample=slice(4)), expected)


def test_flags_overrule_a_study(cli):
    Path("study.toml").write_text(STUDY)
    assert cli("sweep", "study.toml", "--model=toy", "--p=0.5", "--people=2,4", "--steps=5:6")[0] == 0
    assert hp.load("study.nc").done.sizes == {"people": 2, "steps": 2, "sample": 4}


def test_lists_names_sides_and_parts_in_flags(cli):
    flags = (
        "--side 3,4 --bias [0.1,0] --zealots 0=1,1=2 --ties ring --people 6 --steps 4 --samples 2 --seed 1"
    )
    over = ["--over", "ties.degree=2,4", "--over", "start={same=1,mixed=[1,2,1,2,1,2]}"]
    assert cli("sweep", *flags.split(), *over, "--record-states=0:4:2", "--changes=2={p=0.2}")[0] == 0
    model = hp.Society(people=6, ties="ring", bias=[0.1, 0], zealots={0: 1, 1: 2})
    grid = {"ties.degree": [2, 4], "start": {"same": 1, "mixed": [1, 2] * 3}, "neurons": [9, 16]}
    expected = hp.sweep(
        model, grid, steps=4, samples=2, seed=1, record_states=[0, 2, 4], changes={2: {"p": 0.2}}
    )
    np.testing.assert_array_equal(hp.load("sweep.nc").state, expected.state)


def test_a_list_in_a_flag_is_not_taken_for_values_to_sweep_if_it_repeats_one(cli):
    assert "goes in brackets: [1,1,2,2]" in cli("sweep", "--start=1,1,2,2", "--p=0.1,0.2")[2]


def test_a_flag_of_another_model_says_which(cli):
    assert "--up needs --model voter or sznajd" in cli("sweep", "--up", "0.1,0.2")[2]


def test_a_study_or_a_result_brings_the_flags_of_its_model(cli):
    Path("study.toml").write_text('model = "voter"\nsteps = 2\nsamples = 2')
    assert "--up" in cli("calibrate", "study.toml", "--help")[1]
    assert "2 points (up)" in cli("sweep", "--paired", "study.toml", "--up=0.1,0.2")[1]
    assert "computed 2 samples" in cli("sweep", "study.nc", "--up", "0.1,0.2,0.3")[1]
    assert "needs --model voter" in cli("sweep", "--out", "study.nc", "--up", "0.1,0.2")[2]
    assert "its model is voter, not sznajd" in cli("sweep", "study.toml", "--model=sznajd")[2]


def test_a_result_is_known_by_its_content(cli):
    assert "1 point (p)" in cli("sweep", "--model=toy", "--p=0.5,", "--samples=2", "--out=curve")[1]
    assert "computed 1 sample\n" in cli("sweep", "curve", "--samples=3")[1]


def test_only_the_names_of_files_are_looked_for_beside_a_study():
    Path("work").mkdir()
    for name in ("friends.csv", "class.csv", "side"):
        Path("work", name).touch()
    ties = "ties = \"friends.csv(people='class.csv')\""
    Path("work/a.toml").write_text(f'record_states = "0:2"\n[parameters]\n{ties}\nstart.column = "side"')
    _, parameters, options = read_study("work/a.toml")
    assert parameters == {
        "ties": {"path": "work/friends.csv", "people": "work/class.csv"},
        "start": {"column": "side"},
    }
    assert options["record_states"] == [0, 1, 2]


def test_a_study_finds_its_files_and_its_points(cli):
    Path("work").mkdir()
    Path("work/friends.csv").write_text("Ann,Bo\nBo,Cy\n")
    points = '[[points]]\nties = "friends.csv"\n[[points]]\nties = "ring"\np = 0.5\n'
    Path("work/study.toml").write_text(f"steps = 3\nsamples = 2\n[changes.2]\ntemperature = 1\n{points}")
    assert cli("sweep", "work/study.toml", "--engine=plain", "--neurons=16")[0] == 0
    result = hp.load("work/study.nc")
    assert (result.ties.values.tolist(), result.p.values.tolist()) == (["friends.csv", "ring"], [0.9, 0.5])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("samples", "sampels", "unknown key 'sampels': did you mean 'samples'"),
        ("people", "peple", "unknown parameter 'peple'"),
        ("seed = 1", "people = 2", "'people' belongs under [parameters]"),
        ("people = 3", "seed = 3", "'seed' stands under [parameters]"),
        ("people = 3", "p = 1", "p stands under both"),
        ("samples = 4", 'samples = "many"', "samples must be a number, not 'many'"),
        ("samples = 4", "samples = true", "samples must be a number"),
        ("seed = 1", "paired = 1", "paired must be a valid boolean"),
        ('"0:0.3:0.1"', "0.5", "p under [over] must be a list"),
        ('"0:0.3:0.1"', "[0.5, 2]", "at p = 2: p must be at most 1"),
        ('"0:0.3:0.1"', '"1:0:0.1"', "never gets from 1 to 0"),
        ('"0:0.3:0.1"', "0:0.3:0.1", "line 9"),
        ("[over]", "[over", "line 8"),
        ('p = "0:0.3:0.1"', "", "nothing to sweep"),
    ],
)
def test_a_bad_study_gets_one_line_with_the_file_and_the_cause(cli, old, new, message):
    Path("study.toml").write_text(STUDY.replace(old, new))
    status, _, err = cli("sweep", "study.toml")
    assert status == 2 and err.startswith("hopinion: study.toml: ") and err.count("\n") == 1
    assert message in err and not COMPUTED


def test_a_summary_is_only_replaced_by_its_own_study(cli):
    Path("study.toml").write_text(STUDY)
    assert cli("sweep", "study.toml", "--summary=a.csv")[0] == 0
    assert cli("sweep", "study.toml", "--summary=a.csv", "--samples=5")[0] == 0
    before = Path("a.csv").read_text()
    assert ",5," in before
    assert "--overwrite" in cli("sweep", "study.toml", "--summary=a.csv", "--seed=2", "--out=b.nc")[2]
    assert Path("a.csv").read_text() == before and not Path("b.nc").exists()


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("a.csv", lambda text: text + "my note\n"),
        ("a.csv", lambda text: text.replace("\n", ",7\n")),
        ("a.csv", lambda text: text + text.splitlines()[1] + "\n"),
        ("a.csv", lambda text: text.replace(",,", ",see me,", 1)),
        ("a.json", lambda text: text.replace("{", '{"note": 1,', 1)),
        ("a.json", lambda text: text.replace('"outcome"', '"note": 1, "outcome"', 1)),
    ],
)
def test_a_summary_that_was_added_to_is_kept(cli, name, edit):
    Path("study.toml").write_text(STUDY)
    for more in ("--p=0:1", "--samples=5", "--p=0.7,"):
        assert cli("sweep", "study.toml", "--summary", name, more)[0] == 0
    Path(name).write_text(edited := edit(Path(name).read_text()))
    assert "not an untouched summary" in cli("sweep", "study.toml", "--summary", name)[2]
    assert Path(name).read_text() == edited
    assert cli("sweep", "study.toml", "--summary", name, "--overwrite")[0] == 0


@pytest.mark.parametrize("output", ["--summary=a.csv", "--summary=b.csv", "--out=c.txt", "--out=study.toml"])
def test_no_input_is_overwritten(cli, output):
    files = {"a.csv": "Ann,Bo\n", "b.csv": "id,x\nAnn,1\nBo,2\n", "c.txt": "Ann Bo\n"}
    files["study.toml"] = """engine = "plain"\n[over]\nties = ["a.csv(people='b.csv')", "c.txt"]"""
    for name, text in files.items():
        Path(name).write_text(text)
    assert "among the files to read" in cli("sweep", "study.toml", "--overwrite", output)[2]
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_a_picture_replaces_only_a_picture_that_was_named(cli):
    hp.sweep(Toy(), {"p": [0.2, 0.8]}, samples=3, out="a.nc")
    Path("a.png").write_text("notes")
    assert cli("plot", "a.nc")[1] == "Saved in a-2.png\n"
    assert cli("plot", "a.nc", "--out=a-2.png")[0] == 0
    assert "not a picture" in cli("plot", "a.nc", "--out=a.png")[2]
    assert Path("a.png").read_text() == "notes"


def test_every_field_of_a_plan_is_a_flag_and_a_key(cli):
    usage = cli("sweep", "--help")[1]
    for name in Plan.model_fields.keys() - {"observe"}:
        assert usage.count(f"  --{name.replace('_', '-')} ") == 1
        Path("a.toml").write_text(f'{name} = "1:2"')
        assert read_study("a.toml")[2][name] == [1, 2]


def test_a_dry_run_adds_up_the_times_of_points_and_writes_nothing(cli, monkeypatch):
    monkeypatch.setattr(
        "hopinion.sweeps.forecast._time", lambda job, samples: (job.model.p * len(samples), True)
    )
    status, out, _ = cli("sweep", "--model=toy", "--p=0:1:0.001", "--samples=360", "--workers=2", "--dry-run")
    assert status == 0 and not list(Path().iterdir())
    assert "1,001 points" in out and "coins at 1,001 points" in out and "360,360 samples" in out
    assert float(out.partition("about ")[2].partition(" h ")[0]) == pytest.approx(25, rel=0.02)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_every_point_of_an_example_is_valid(path):
    kind, parameters, options = read_study(path)
    sweep = Sweep(first_model(kind, parameters, options["over"]), **options | {"out": None})
    assert len(sweep.study.grid) > 10
