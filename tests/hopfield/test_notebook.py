import json
from pathlib import Path

import matplotlib.pyplot as plt


def test_the_worked_notebook_runs_and_its_answers_hold(monkeypatch):
    monkeypatch.setattr(plt, "show", plt.close)
    notebook = json.loads((Path(__file__).parents[2] / "examples/hopfield.ipynb").read_text("utf-8"))
    namespace = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec(compile("".join(cell["source"]), cell["id"], "exec"), namespace)
    assert namespace["capacity"].sizes["load"] == 11
