import io
import shlex
import zipfile

import pytest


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
