import pytest
import toy


@pytest.fixture(autouse=True)
def _toy_in_empty_folder(monkeypatch, tmp_path):
    toy.register(monkeypatch)
    monkeypatch.chdir(tmp_path)
