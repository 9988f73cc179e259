import numpy as np
import pytest
from PIL import Image, ImageSequence

from hopinion.hopfield import letters, read_image


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name, letter in zip("abc", letters("ABC"), strict=True):
        Image.fromarray(letter < 0).save(f"in/{name}.png")
    torn = letters("B")[0] < 0
    torn[:10] = True
    Image.fromarray(torn).resize((96, 96)).save("torn.png")


def test_the_demo_replaces_no_file(cli, tmp_path):
    for name in ("recall.png", "recall-2.png", "recall.gif"):
        (tmp_path / name).write_text("mine")
    status, out, _ = cli("recall", "--seed", 1, "--gif")
    assert status == 0
    assert "Saved in recall-3.png, recall-2.gif" in out
    assert (tmp_path / "recall.png").read_text() == (tmp_path / "recall.gif").read_text() == "mine"
    assert "pseudo-inverse rule; 8 of 8 are stable" in out
    assert "Found the letter H, exactly." in out
    with Image.open("recall-3.png") as figure, Image.open("recall-2.gif") as film:
        assert figure.width > 1000
        frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(film)]
    assert len(frames) > 20
    assert np.array_equal(frames[-1][::12, ::12] == 0, letters("H")[0] > 0)


@pytest.mark.parametrize(
    "flags", [("in/a.png", "in/b.png", "in/c.png"), ("in", "--anneal", "--order", "synchronous")]
)
def test_a_torn_picture_is_mended(cli, flags):
    status, out, _ = cli(
        "recall", "--store", *flags, "--cue", "torn.png", "--result", "mended.png", "--seed", 1
    )
    assert status == 0
    assert "Found in/b.png, exactly." in out
    assert np.array_equal(read_image("mended.png"), letters("B")[0])


def test_hebbs_failure_is_explained(cli):
    out = cli("recall", "--learning", "hebb", "--size", 10, "--seed", 1, "--out", "hebb.svg")[1]
    assert "need --learning pseudo-inverse" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--store", "absent.png"), "cannot read absent.png"),
        (("--cue", "torn.png", "--out", "torn.png"), "among the files to read"),
        (("--out", "absent/figure.png"), "no folder"),
        (("--gif", "film.mp4"), "must end in .gif"),
        (("--gif", "a.gif", "b.gif"), "unexpected extra argument"),
        (("--store", "in", "--cue", "torn.png", "in/a.png"), "unexpected extra argument"),
        (("--size", 0), "size must be at least 1"),
        (("--anneal", "--temperature", 1), "not both"),
    ],
)
def test_bad_input_gives_one_line(cli, flags, message):
    status, _, err = cli("recall", *flags)
    assert (status, err.count("\n")) == (2, 1)
    assert message in err
