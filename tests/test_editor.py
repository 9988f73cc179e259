"""What an editor and `help` know of the public names."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import hopinion as hp
from hopinion.runs.model import MODELS, model_class
from hopinion.ties.generators import GENERATORS

ROOT = Path(__file__).parents[1]
CLASSES = [
    *map(model_class, MODELS),
    *GENERATORS.values(),
    hp.rules.q_voter,
    hp.rules.majority,
    hp.rules.Panel,
]

TYPED = """import hopinion as hp
hp.ties.small_world(100, degree=6, fresh=True)
hp.classic.Voter(people=1e4, ties="small_world"), hp.rules.q_voter(3), hp.ties.ring(10, degree=4)
hp.Society(peple=3)
hp.ties.ring(10, degre=4)
hp.Society(order="shufled")
hp.classic.Deffuant(tolerence=0.3)
"""


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.kind)
def test_the_signature_and_the_docstring_list_every_parameter(cls):
    listed = re.findall(r"(?m)^    (\w+): \S", inspect.getdoc(cls).split("\n\nArgs:\n")[1])
    assert listed == list(inspect.signature(cls).parameters) == list(cls.model_fields)
    assert "0x" not in str(inspect.signature(cls))


def test_a_signature_is_plain_after_use_too():
    hp.ties.ring(5), hp.Society()
    assert str(inspect.signature(hp.ties.ring)) == "(people=None, *, degree=2)"
    assert str(inspect.signature(hp.Society)).startswith("(*, people=4, neurons=10000, patterns=2, p=0.9, ")
    assert hp.Society.__doc__.index("Args:") < hp.Society.__doc__.index(">>>")


def test_a_class_from_a_notebook_keeps_its_docstring_on_a_worker():
    class Own(hp.Society):
        """My society."""

    assert cloudpickle.loads(cloudpickle.dumps(Own)).__doc__.startswith("My society.\n\nArgs:\n    people: ")


def test_pyright_accepts_the_manual_and_finds_misspelt_names(tmp_path):
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        blocks = re.findall(
            r"(?ms)^```python\n(.*?)^```",
            page.read_text(encoding="utf-8"),
        )
        (tmp_path / f"{page.parent.name}-{page.stem}.py").write_text("\n".join(blocks), encoding="utf-8")
    (tmp_path / "typed.py").write_text(TYPED)
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(ROOT / "src")]}))
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    found = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stdout)
    errors = [error for error in found["generalDiagnostics"] if error["severity"] == "error"]
    places = [(Path(error["file"]).name, error["range"]["start"]["line"]) for error in errors]
    assert places == [("typed.py", line) for line in (3, 4, 5, 6)], [error["message"] for error in errors]
