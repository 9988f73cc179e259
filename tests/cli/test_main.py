"""The command as a process. What Windows does is mocked."""

import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
import toy

from hopinion.cli import main


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["hopinion", *arguments])
    with pytest.raises(SystemExit) as ending:
        main.main()
    return ending.value.code


@pytest.mark.parametrize("encoding", ["cp1251", "ascii"])
def test_redirected_output_takes_any_letter(encoding, monkeypatch, tmp_path):
    toy.register(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(out := io.BytesIO(), encoding))
    assert run(monkeypatch, "sweep", "--model=toy", "--p=0,1", "--summary=≥.csv") == 0
    assert Path("≥.csv").exists() and b"Summary in" in out.getvalue()


def test_wildcards_are_expanded_where_the_shell_does_not(monkeypatch, tmp_path):
    seen = []
    command = click.Command(
        "a", params=[click.Argument(["names"], nargs=-1)], callback=lambda names: seen.extend(names)
    )
    monkeypatch.setattr(main.hopinion, "get_command", lambda *_: command)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "b.png"):
        Path(name).touch()
    assert run(monkeypatch, "recall", "*.png", "[0.01,0]") == 0
    assert sorted(seen) == ["[0.01,0]", "a.png", "b.png"]
