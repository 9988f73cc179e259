"""The rule for writers. What Windows does is mocked."""

import errno
import os
from pathlib import Path

import pytest

from hopinion import InputError
from hopinion.runs import writing
from hopinion.runs.writing import ANYTHING, PICTURE, replacing, require_writable, unused

PNG = b"\x89PNG and so on"


@pytest.fixture(autouse=True)
def _in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def write(name, *rule):
    with replacing(name, *rule) as draft:
        draft.write_bytes(PNG + b", new")


def test_a_name_that_we_chose_is_one_that_nothing_has():
    assert unused("a.png") == Path("a.png")
    Path("a.png").touch()
    Path("a-2.png").mkdir()
    assert unused("a.png") == Path("a-3.png")


@pytest.mark.parametrize("old", [PNG, b""])
def test_a_given_name_replaces_its_own_kind(old):
    Path("a.PNG").write_bytes(old)
    write("a.PNG", PICTURE)
    assert Path("a.PNG").read_bytes().endswith(b"new") and len(list(Path().iterdir())) == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private():
    Path("a").touch(0o600)
    with replacing("a", ANYTHING) as draft:
        draft.write_text("new")
    assert Path("a").stat().st_mode & 0o777 == 0o600


def test_a_given_name_replaces_no_other_kind():
    Path("a.png").write_text("notes")
    with pytest.raises(InputError, match=r"a\.png: it is not a picture"):
        write("a.png", PICTURE)
    assert Path("a.png").read_text() == "notes"


def test_an_input_is_never_replaced_under_any_name():
    Path("a.png").write_bytes(PNG)
    os.link("a.png", "b.png")
    with pytest.raises(InputError, match="among the files to read"):
        write("b.png", ANYTHING, ["absent.png", "x" * 5000, "a.png"])
    assert Path("b.png").read_bytes() == PNG


def test_a_folder_that_refuses_is_tried_once(monkeypatch):
    def refuse(name, *_):
        tried.append(name)
        raise PermissionError(errno.EACCES, "Access is denied")

    tried = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr("tempfile.TemporaryFile", pytest.fail)  # which retries for hours on Windows
        with pytest.raises(InputError, match="Access is denied"):
            require_writable("a.nc", ANYTHING)
    assert len(tried) == 1


@pytest.mark.parametrize(("refusals", "replaced"), [(3, True), (100, False)])
def test_a_reader_that_holds_the_file_is_waited_for(refusals, replaced, monkeypatch):
    def held(draft, target):
        if next(turns, None) is not None:
            raise PermissionError(errno.EACCES, "it is being used by another process")
        os.replace(draft, target)  # noqa: PTH105

    turns = iter(range(refusals))
    Path("a.png").write_bytes(PNG)
    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(writing, "_PAUSES", [0] * 5)
    if replaced:
        write("a.png", PICTURE)
    else:
        with pytest.raises(PermissionError, match=r"a\.png"):
            write("a.png", PICTURE)
    assert Path("a.png").read_bytes().endswith(b"new") == replaced and len(list(Path().iterdir())) == 1
