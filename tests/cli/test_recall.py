import numpy as np
import pytest
from PIL import Image, ImageSequence

from hopinion.hopfield import letters, read_image
from hopinion.hopfield.files.arrays import read_patterns


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name, letter in zip("abc", letters("ABC"), strict=True):
        Image.fromarray(letter < 0).save(f"in/{name}.png")
    torn = letters("B")[0] < 0
    torn[:10] = True
    Image.fromarray(torn).resize((96, 96)).save("torn.png")


def test_a_part_of_the_cue_can_be_unknown(cli):
    Image.fromarray(np.indices((32, 32))[0] >= 20).save("hidden.png")
    Image.fromarray((letters("B")[0] < 0) | (np.indices((32, 32))[0] < 20)).save("blank.png")
    flags = ("recall", "--store", "in", "--cue", "blank.png", "--tie", "keep", "--seed", 1)
    assert "Found in/b.png, exactly." in cli(*flags, "--unknown", "hidden.png")[1]
    assert "Found in/b.png" not in cli(*flags)[1]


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


@pytest.mark.parametrize("flags", [(), ("--degree", 20), ("--beta", 1), ("--learning", "mpf")])
def test_patterns_from_an_array(cli, flags):
    patterns = letters("ABC", size=12)
    np.save("abc.npy", patterns > 0)
    np.savetxt("b.csv", patterns[1], delimiter=";")
    status, out, _ = cli(
        "recall", "--store", "abc.npy", "--cue", "b.csv", "--noise", 0.03, "--seed", 1, *flags
    )
    assert status == 0
    assert "Found pattern 1 of abc.npy, exactly." in out


def test_more_patterns_than_neurons_are_sent_to_a_dense_memory(cli):
    np.save("many.npy", np.random.default_rng(1).random((100, 16)) < 0.5)
    assert "For more, give --degree." in cli("recall", "--store", "many.npy", "--seed", 1)[1]


def test_real_patterns_and_a_sequence(cli):
    np.save("real.npy", np.random.default_rng(1).normal(size=(5, 50)))
    assert (
        "Found pattern 0 of real.npy"
        in cli("recall", "--store", "real.npy", "--beta", 1, "--seed", 1, "--gif")[1]
    )
    assert "need --beta" in cli("recall", "--store", "real.npy")[2]
    np.save("signs.npy", np.load("real.npy") > 0)
    assert "a 5-cycle" in cli("recall", "--store", "signs.npy", "--learning", "sequence", "--noise", 0)[1]


@pytest.mark.parametrize(
    "text",
    [
        "1,0,0,1,1\n0,1,0,1,0\n",
        "My patterns\n\na;b;c;d;e\r\n1,0;0;0;1;1\r\n;;;;\r\n0;1;0;1;0\r\n",
        ",0,1,2,3,4\n0,1,0,0,1,1\n1,0,1,0,1,0\n",
        "0,1,2,3,4\nTrue,False,False,True,True\nFALSE,TRUE,FALSE,TRUE,FALSE\n",
        "Label,a,b,c,d,e\n7,1,0,0,1,1\n2,0,1,0,1,0\n",
        "cat 1 0 0 1 1\ndog 0 1 0 1 0\n",
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    (tmp_path / "a.csv").write_text(text, newline="")
    assert read_patterns(tmp_path / "a.csv").tolist() == [[1, 0, 0, 1, 1], [0, 1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "1,0,1\n1,,1\n", "value 2 of pattern 2 is missing"),
        ("a.csv", "1,x,1\n1,0,1\n", "value 2 of pattern 1 is 'x'"),
        ("a.csv", "a,b,c\n", "no patterns"),
        ("a.npy", "1,0", "not a NumPy array"),
    ],
)
def test_a_bad_table_is_named(cli, name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    status, _, err = cli("recall", "--store", name)
    assert status == 2
    assert message in err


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
        (("--anneal", "--degree", 3), "needs symmetric weights"),
        (("--learning", "hebb", "--beta", 3), "for a dense memory"),
        (("--store", "torn.png", "a.npy"), "no other file"),
    ],
)
def test_bad_input_gives_one_line(cli, flags, message):
    status, _, err = cli("recall", *flags)
    assert (status, err.count("\n")) == (2, 1)
    assert message in err
