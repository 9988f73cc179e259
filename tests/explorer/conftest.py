import io
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hopinion as hp


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpacks a download into an empty folder, which is the current one."""
    monkeypatch.chdir(tmp_path)
    return lambda data: zipfile.ZipFile(io.BytesIO(data)).extractall()


@pytest.fixture
def python():
    """Runs a listing, and returns its `result`."""

    def run(code):
        exec(code, names := {})
        return names["result"]

    return run


@pytest.fixture
def shell(cli):
    """Runs a command as a shell would split it, and returns what it prints."""

    def run(command, *more):
        program, *arguments = shlex.split(command, comments=True)
        status, out, err = cli(*arguments, *more)
        assert (program, status) == ("hopinion", 0), err
        return out

    return run


@pytest.fixture
def repeats(python, shell):
    """Checks that both programs of an unpacked download write its histories of these outcomes."""

    def check(names):
        for run, file in ((python, "repeat.py"), (shell, "repeat.sh")):
            run(Path(file).read_text())
            written, shown = hp.load("repeat.nc"), hp.load("run.nc")
            for name in names:
                np.testing.assert_array_equal(written[f"{name}_history"], shown[f"{name}_history"])
                assert Path(f"repeat_{name}s.csv").read_text() == Path(f"{name}s.csv").read_text()
            Path("repeat.nc").unlink()

    return check
