import pytest

import hopinion as hp


@pytest.fixture
def read(tmp_path):
    def call(text, name="ties.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return hp.ties.read(tmp_path / name, **options)

    return call
