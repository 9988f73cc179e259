"""Speed on networks, on one core, beside graph-tool.

    python benchmarks/networks.py GRAPH_TOOL_PYTHON [society] [classic] [living] [small] [measuring] [file]
        [contacts] [contact_file]

graph-tool is not on PyPI; the first argument is an interpreter that has it (conda-forge: graph-tool-base).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import hopinion as hp
from hopinion.runs.model import Model

PEOPLE, DEGREE, NEURONS = 10_000, 10, 4096
ROUNDS, P = 5, 0.47  # p = 0.5 needs just one random bit for a neuron, so it would flatter

PEER = """
import json, os, sys, time
os.environ["OMP_NUM_THREADS"] = "1"
import graph_tool, numpy as np
from graph_tool.dynamics import AxelrodState, MajorityVoterState, VoterState

graph = graph_tool.Graph(directed=False)
graph.add_edge_list(np.load(sys.argv[1]))

def rate(state, updates):
    began = time.process_time()
    state.iterate_async(niter=updates)
    return updates / (time.process_time() - began)

print(json.dumps({
    "version": graph_tool.__version__.split()[0],
    "voter": max(rate(VoterState(graph, q=2), 10**7) for _ in range(3)),
    "majority": max(rate(MajorityVoterState(graph, q=2, r=0.2), 3 * 10**6) for _ in range(3)),
    "axelrod": max(rate(AxelrodState(graph, f=10, q=10), 3 * 10**6) for _ in range(3)),
}))
"""


def time_peer(python: str, graph: nx.Graph, folder: Path) -> dict:
    """graph-tool's best updates a second."""
    np.save(folder / "ties.npy", np.array(graph.edges))
    done = subprocess.run([python, "-c", PEER, folder / "ties.npy"], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def rates(model: Model, steps: int, samples: int = 1, **options) -> Iterator[float]:
    """In each round, the updates really made in a second, through `simulate`, start and outcomes included."""
    hp.simulate(model, steps=steps, samples=1, seed=0, **options)  # compile
    for seed in range(ROUNDS):
        began = time.process_time()
        result = hp.simulate(model, steps=steps, samples=samples, seed=seed, workers=1, **options)
        elapsed = time.process_time() - began
        made = result.frozen_step.fillna(steps).sum() if "frozen_step" in result else steps * samples
        yield model.people * float(made) / elapsed


def rate(model: Model, steps: int) -> float:
    return float(np.median(list(rates(model, steps))))


def faster(one: Iterator[float], other: Iterator[float]) -> float:
    """The median ratio of two rates. They take turns, so that a busy spell of the machine slows both."""
    return float(np.median([first / second for first, second in zip(one, other, strict=True)]))


def show(work: str, measured: str, target: str, met: bool) -> None:
    print(f"{work:<46} {measured:<38} target {target:<14} {'met' if met else 'MISSED'}", flush=True)


def society(graph: nx.Graph, peer: dict) -> None:
    base = hp.Society(ties=graph, neurons=NEURONS, p=P)
    plain = NEURONS * rate(base, 30)
    ratio = plain / peer["voter"]
    show("society", f"{plain:.2e} neuron updates/s, {ratio:.1f}x", "25x", ratio >= 25)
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
        compare(f"society, {name}", faster(rates(base, 30), rates(base.replace(**changes), 30)), 4)


def classic(graph: nx.Graph, peer: dict) -> None:
    # Axelrod's pace depends on how alike people have grown, so both programs make the same 300 steps.
    for model, steps in (
        (hp.classic.Voter(ties=graph), 1000),
        (hp.classic.Axelrod(ties=graph, features=10), 300),
    ):
        ours = rate(model, steps)
        ratio = ours / peer[model.kind]
        show(f"classic {model.kind}", f"{ours:.2e} updates/s, {ratio:.1f}x", "3x", ratio >= 3)
    for rule in ("majority(3)", "q_voter(4)"):
        ours = rate(hp.classic.Voter(ties=graph, rule=rule, noise=0.2), 300)
        ratio = ours / peer["majority"]
        show(f"classic {rule}", f"{ours:.2e} updates/s, {ratio:.1f}x", "5x", ratio >= 5)


def compare(work: str, times: float, most: float, unit: str = "times as long") -> None:
    show(work, f"{times:.2f} {unit}", f"{most}", times <= most)


def living(graph: nx.Graph, peer: dict) -> None:
    graph = nx.random_regular_graph(DEGREE, 1000, seed=0)
    base = hp.Society(ties=graph, neurons=NEURONS, p=P)
    nx.set_edge_attributes(graph, {(u, v): -1 if (u + v) % 3 == 0 else 1 for u, v in graph.edges}, "weight")
    for name, changes, most in [
        ("signs", {"ties": graph}, 1.3),
        ("similarity", {"similarity": 0.2}, 1.3),
        ("no self-coupling", {"self_coupling": False}, 1.3),
        ("tolerance with unfollowing", {"tolerance": 0.55, "unfollow": 0.1}, 2),
        ("private memories that learn", {"memory_noise": 0.1, "plasticity": 0.01}, 2),
        ("q_voter(2)", {"rule": "q_voter(2)"}, 2),
        ("majority(5)", {"rule": "majority(5)"}, 5),
    ]:
        compare(
            f"1,000 people, {name}", faster(rates(base, 20, 5), rates(base.replace(**changes), 20, 5)), most
        )


def small(graph: nx.Graph, peer: dict) -> None:
    voter, uneven = hp.classic.Voter(ties=graph), hp.ties.erdos_renyi(PEOPLE, degree=DEGREE).build()
    for name, ties in (("regular", hp.ties.from_networkx(graph)), ("random", uneven)):
        for neurons, temperature, most in ((32, 0, 6), (64, 0, 6), (32, 0.3, 10), (64, 0.3, 10), (65, 0, 12)):
            society = hp.Society(ties=ties, neurons=neurons, p=P, temperature=temperature)
            times = faster(rates(voter, 1000), rates(society, 150))
            compare(f"{name}, N = {neurons}, T = {temperature}", times, most, "voter updates")
    crowd = hp.Society(people=100, neurons=50, p=0.2)
    ratio = faster(rates(crowd, 100, 100), rates(crowd, 100, 20, engine="packed"))
    show("100 people of 50 neurons, complete", f"{ratio:.1f}x the packed engine", "6x", ratio >= 6)


def measuring(graph: nx.Graph, peer: dict) -> None:
    ties = hp.ties.from_networkx(graph)
    for name, model, steps, never in [
        ("voter", hp.classic.Voter(ties=ties), 1000, "magnetization > 0.9"),
        ("32 neurons", hp.Society(ties=ties, neurons=32, p=0.3), 200, "share[2] > 0.99"),
        ("4,096 neurons", hp.Society(ties=ties, neurons=NEURONS, p=0.3), 12, "share[2] > 0.99"),
    ]:
        for options in ({"until": "consensus"}, {"until": never}, {"average_from": 0}):
            compare(f"{name}, {options}", faster(rates(model, steps), rates(model, steps, **options)), 1.15)


def random_contacts(people: int, in_window: int, windows: int) -> pd.DataFrame:
    """A window lasts 20 s."""
    ends = np.random.default_rng(0).integers(people, size=(2, in_window * windows))
    return pd.DataFrame(
        {"t": 1_300_000_000 + 20 * np.arange(windows).repeat(in_window), "i": ends[0], "j": ends[1]}
    )


def contacts(graph: nx.Graph, peer: dict) -> None:
    """Against the first window as fixed ties, which cost far less than all contacts together."""
    weights = np.random.default_rng(0).normal(0, 0.1, (10, 10))
    models = {
        "voter": (hp.classic.Voter(noise=0.01), 1),
        "Deffuant": (hp.classic.Deffuant(rate=1e-6, tolerance=1), 1),
        "64 neurons": (hp.Society(neurons=64, p=P, temperature=0.3), 10),
        "4,096 neurons": (hp.Society(neurons=NEURONS, p=P, temperature=0.3), 200),
        "10 beliefs": (
            hp.Beliefs(mind=hp.Hopfield(np.triu(weights, 1) + np.triu(weights, 1).T), pressure=0.3),
            10,
        ),
    }
    for people, in_window, windows in ((75, 5, 17_000), (300, 300, 2000), (PEOPLE, 50_000, 40)):
        met = hp.ties.contacts(random_contacts(people, in_window, windows), 20, repeat=True)
        for name, (model, cost) in models.items():
            steps = 5 * 10**6 // (people * cost)
            fixed, moving = (durations(model.replace(ties=ties), steps) for ties in (met.at(1), met))
            compare(f"{people:,} people, {in_window:,} contacts a step, {name}", faster(moving, fixed), 2)


def durations(model: Model, steps: int) -> Iterator[float]:
    """In each round, how much longer a run takes than one of no steps."""
    hp.simulate(model, steps=2, samples=1, seed=0)  # compile
    for seed in range(ROUNDS):
        clock = [time.process_time()]
        for length in (0, steps):
            hp.simulate(model, steps=length, samples=1, seed=seed, workers=1)
            clock.append(time.process_time())
        yield np.diff(clock, 2).item()


def contact_file(folder: Path) -> None:
    path = folder / "contacts.txt"
    for people, in_words in ((100, False), (300, False), (10**6, False), (3000, True)):
        table = random_contacts(people, 100, 10 if people == 100 else 10**5)
        if in_words:  # at its hardest, as each contact has a time of its own
            table["t"] = np.datetime_as_string(np.datetime64("2024-01-01T00:00:00") + np.arange(len(table)))
            names = np.array([f"person{number}" for number in range(people)], object)
            table["i"], table["j"] = names[table["i"]], names[table["j"]]
        table.to_csv(path, sep=" ", header=False, index=False)
        took, size = first_step(f"contacts({path},window=300)")
        if people > 100:  # the first only compiles
            work = f"{len(table):,} contacts of {people:,} people{', names and dates' * in_words}"
            show(work, f"{took:.1f} s, {size:.2f} GB", "15 s", took <= 15)


def first_step(path: Path | str) -> tuple[float, float]:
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
    parser.add_argument("parts", nargs="*", help="by default all")
    arguments = parser.parse_args()
    on_graph, on_files = (society, classic, living, small, measuring, contacts), (file, contact_file)
    parts = arguments.parts or [part.__name__ for part in (*on_graph, *on_files)]
    graph = nx.random_regular_graph(DEGREE, PEOPLE, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        peer = {}
        if {"society", "classic"} & set(parts):
            peer = time_peer(arguments.python, graph, Path(folder))
            print("graph-tool {version}: voter {voter:.2e}, Axelrod {axelrod:.2e} updates/s".format(**peer))
        for part in on_graph:
            if part.__name__ in parts:
                part(graph, peer)
        for reading in on_files:
            if reading.__name__ in parts:
                reading(Path(folder))


if __name__ == "__main__":
    main()
