"""Speed on networks, on one core, beside graph-tool.

    python benchmarks/networks.py GRAPH_TOOL_PYTHON [society] [classic] [file]

graph-tool is not on PyPI; the first argument is an interpreter that has it (conda-forge: graph-tool-base).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
from llvmlite.binding import get_host_cpu_features

import hopinion as hp
from hopinion.runs.model import Model

PEOPLE, DEGREE, NEURONS = 10_000, 10, 4096
REPEATS = 3

PEER = """
import json, os, sys, time
os.environ["OMP_NUM_THREADS"] = "1"
import graph_tool, numpy as np
from graph_tool.dynamics import AxelrodState, VoterState

graph = graph_tool.Graph(directed=False)
graph.add_edge_list(np.load(sys.argv[1]))

def rate(state, updates):
    began = time.process_time()
    state.iterate_async(niter=updates)
    return updates / (time.process_time() - began)

print(json.dumps({
    "version": graph_tool.__version__.split()[0],
    "voter": max(rate(VoterState(graph, q=2), 10**7) for _ in range(3)),
    "axelrod": max(rate(AxelrodState(graph, f=10, q=10), 3 * 10**6) for _ in range(3)),
}))
"""


def time_peer(python: str, graph: nx.Graph, folder: Path) -> dict:
    """graph-tool's best updates a second."""
    np.save(folder / "ties.npy", np.array(graph.edges))
    done = subprocess.run([python, "-c", PEER, folder / "ties.npy"], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def rate(model: Model, steps: int) -> float:
    """The best updates of people a second, through `simulate`, with its start and outcomes counted in."""
    hp.simulate(model, steps=1, samples=1, seed=0)  # compile
    times = []
    for seed in range(REPEATS):
        began = time.process_time()
        result = hp.simulate(model, steps=steps, samples=1, seed=seed, workers=1)
        times.append(time.process_time() - began)
        assert result.frozen_step.isnull().all(), "a run that froze made fewer steps"
    return model.people * steps / min(times)


def show(work: str, measured: str, target: str, met: bool) -> None:
    print(f"{work:<46} {measured:<38} target {target:<14} {'met' if met else 'MISSED'}", flush=True)


def society(graph: nx.Graph, peer: dict) -> None:
    base = hp.Society(ties=graph, neurons=NEURONS, p=0.5)
    plain = NEURONS * rate(base, 30)
    wanted = 25 if get_host_cpu_features().get("avx512f") else 25 / 3
    ratio = plain / peer["voter"]
    show("society", f"{plain:.2e} neuron updates/s, {ratio:.1f}x", f"{wanted:.1f}x", ratio >= wanted)
    weighted = graph.copy()
    weights = np.random.default_rng(0).uniform(0.1, 1, len(graph.edges))
    nx.set_edge_attributes(weighted, dict(zip(graph.edges, weights, strict=True)), "weight")
    variants = {
        "scale-free": {"ties": hp.ties.barabasi_albert(PEOPLE, degree=DEGREE)},
        "weights": {"ties": weighted},
        "T = 0.3": {"temperature": 0.3},
        "sznajd": {"rule": "sznajd"},
        "axelrod": {"rule": "axelrod"},
    }
    for name, changes in variants.items():
        other = NEURONS * rate(base.replace(**changes), 15)
        measured = f"{other:.2e} neuron updates/s, {plain / other:.2f}x"
        show(f"society, {name}", measured, "4x as long", plain / other <= 4)


def classic(graph: nx.Graph, peer: dict) -> None:
    # Axelrod's pace depends on how alike people have grown, so both programs make the same 300 steps.
    for model, steps in (
        (hp.classic.Voter(ties=graph), 1000),
        (hp.classic.Axelrod(ties=graph, features=10), 300),
    ):
        ours = rate(model, steps)
        ratio = ours / peer[model.kind]
        show(f"classic {model.kind}", f"{ours:.2e} updates/s, {ratio:.1f}x", "3x", ratio >= 3)


def first_step(path: Path) -> tuple[float, float]:
    """The wall time and the peak GB of a fresh command that reads the file and makes one step."""
    flags = f"run --neurons 64 --steps 1 --samples 1 --workers 1 --ties {path}".split()
    began = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "hopinion", *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def file(folder: Path) -> None:
    path, draws = folder / "ties.txt", np.random.default_rng(0)
    for people, prefix in ((100, ""), (250_000, ""), (10**6, ""), (10**6, "user")):
        with path.open("w") as text:
            for _ in range(50):
                text.writelines(
                    f"{prefix}{u} {prefix}{v}\n"
                    for u, v in draws.integers(people, size=(people // 10, 2)).tolist()
                )
        seconds, size = first_step(path)
        if people > 100:  # the first only compiles
            work = f"{people:,} people, {5 * people:,} ties, {'named' if prefix else 'numbered'}"
            show(work, f"{seconds:.1f} s, {size:.2f} GB", "15 s, 2 GB", seconds <= 15 and size <= 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="an interpreter that has graph-tool")
    parser.add_argument("parts", nargs="*", help="society, classic or file; by default all")
    arguments = parser.parse_args()
    parts = arguments.parts or ["society", "classic", "file"]
    graph = nx.random_regular_graph(DEGREE, PEOPLE, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        if parts != ["file"]:
            peer = time_peer(arguments.python, graph, Path(folder))
            print("graph-tool {version}: voter {voter:.2e}, Axelrod {axelrod:.2e} updates/s".format(**peer))
        for part in (society, classic):
            if part.__name__ in parts:
                part(graph, peer)
        if "file" in parts:
            file(Path(folder))


if __name__ == "__main__":
    main()
