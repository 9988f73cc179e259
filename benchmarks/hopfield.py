"""The single network beside its peers, on one core, in one run.

    pip install . hopfieldkit openjij dwave-samplers threadpoolctl
    python benchmarks/hopfield.py [CASE...] [--gset FOLDER] [--baseline SRC]

FOLDER holds G1.txt, G22.txt and G70.txt of the Gset; without it, random graphs of their sizes are cut.
SRC is the src folder of version 0.1.0, against which `experiments` and `first` are timed.

Each time is the best of a few, after a first call that is not timed. The product is timed through its public
interface, checks of the input included. The annealers are timed without building their model.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import hopinion as hp


def best(work: Callable[[], Any], repeats: int = 5) -> tuple[float, Any]:
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times[1:]), result


def compare(work: str, own: float, peer: str, theirs: float, target: float | None, unit: str = "ms") -> None:
    scale = {"ms": 1e3, "µs": 1e6, "MB": 1e-6}[unit]
    verdict = f"target {target:g}x: {'met' if theirs / own >= target else 'MISSED'}" if target else ""
    figures = f"{own * scale:8.3f} {unit}   {peer:<16} {theirs * scale:8.2f} {unit}"
    print(f"{work:<28} {figures} {theirs / own:6.1f}x  {verdict}")


def random_patterns(count: int, neurons: int) -> np.ndarray:
    return 2 * np.random.default_rng(1).integers(0, 2, (count, neurons), np.int8) - 1


def numpy_store(patterns: np.ndarray) -> np.ndarray:
    """Whole numbers in float32, so that the peer's zero fields are exact too."""
    values = patterns.astype(np.float32)
    weights = values.T @ values
    np.fill_diagonal(weights, 0)
    return weights


def numpy_recall(weights: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """One neuron at a time, in all cues at once. The fields are kept, and a flip adds a row to them."""
    rng, states = np.random.default_rng(1), np.ascontiguousarray(cues.T, np.float32)
    fields = states.T @ weights
    while ((fields.T >= 0) != (states > 0)).any():
        for neuron in rng.permutation(len(weights)):
            flipping = np.flatnonzero((fields[:, neuron] >= 0) != (states[neuron] > 0))
            if flipping.size:
                states[neuron, flipping] *= -1
                fields[flipping] += 2 * states[neuron, flipping, None] * weights[neuron]
    return states.T


def recall() -> None:
    import hopfieldkit

    patterns = random_patterns(400, 4096)
    cues = np.stack([hp.hopfield.damage(each, 0.1, seed=seed) for seed, each in enumerate(patterns[:100])])
    net, weights = hp.Hopfield.store(patterns), numpy_store(patterns)
    kit = hopfieldkit.HopfieldNetwork(4096)
    kit.weights = np.array(net.weights)
    own, states = best(lambda: net.recall(cues, seed=1, workers=1).state)
    plain, plain_states = best(lambda: numpy_recall(weights, cues), 2)
    slow, kit_states = best(lambda: np.stack([kit.recall(cue, seed=1) for cue in cues[:20]]), 1)
    compare("recall, a cue", own / 100, "batched NumPy", plain / 100, 4)
    compare("recall, a cue", own / 100, "hopfieldkit", slow / 20, 70)
    overlaps = (f"{(ends * patterns[: len(ends)]).mean():.4f}" for ends in (states, plain_states, kit_states))
    print("  mean overlaps:", *overlaps)


def store() -> None:
    patterns = random_patterns(400, 4096)
    plain = best(lambda: numpy_store(patterns))[0]
    for engine in ("auto", "packed"):
        own, net = best(lambda engine=engine: hp.Hopfield.store(patterns, engine=engine))
        compare(f"store ({engine}: {net.engine})", own, "NumPy float32", plain, 2)


def against_annealers(
    label: str, net: hp.Hopfield, targets: tuple[float | None, float | None], reads: int
) -> None:
    """Each runs 1,000 sweeps of its own default schedule."""
    import dimod
    import openjij
    from dwave.samplers import SimulatedAnnealingSampler

    model = dimod.BinaryQuadraticModel(np.zeros(net.neurons), -np.triu(net.weights), 0, "SPIN")
    starts = random_patterns(reads + 400, net.neurons)[400:]
    own, ours = best(lambda: net.anneal(starts, steps=1000, seed=1, workers=1).energy, 1)
    jij = openjij.SASampler().sample(model, num_sweeps=1000, num_reads=reads, sparse=False, seed=1)
    wave = SimulatedAnnealingSampler().sample(model, num_sweeps=1000, num_reads=reads, seed=1)
    compare(label, own / reads, "OpenJij dense", jij.info["execution_time"] / 1e6, targets[0])
    compare(
        label, own / reads, "dwave-samplers", wave.info["timing"]["sampling_ns"] / 1e9 / reads, targets[1]
    )
    energies = (ours, jij.record.energy, wave.record.energy)
    print("  mean energies:", *(f"{e.mean():.2f} ± {e.std(ddof=1) / len(e) ** 0.5:.2f} " for e in energies))


def anneal() -> None:
    against_annealers("anneal, a read", hp.Hopfield.store(random_patterns(100, 1000)), (3, 8), 40)


def glass() -> None:
    """Real-valued weights, for which no target is set."""
    couplings = np.triu(np.random.default_rng(1).standard_normal((1000, 1000)), 1) / 1000**0.5
    against_annealers("anneal a spin glass, a read", hp.Hopfield(couplings + couplings.T), (None, None), 20)


def peak_bytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def synchronous() -> None:
    patterns = random_patterns(100, 10**6)
    cue = hp.hopfield.damage(patterns[0], 0.3, seed=1)

    def own_step(net: hp.Hopfield) -> np.ndarray:
        return net.recall(cue, order="synchronous", steps=1, workers=1).state

    def numpy_step(values: np.ndarray) -> np.ndarray:
        state = cue.astype(np.float32)
        return (values @ state) @ values - len(values) * state >= 0

    net, values = hp.Hopfield.store(patterns), patterns.astype(np.float32)
    (own, ours), (plain, theirs) = best(lambda: own_step(net)), best(lambda: numpy_step(values))
    assert np.array_equal(ours > 0, theirs)
    compare("synchronous step", own, "NumPy float32", plain, 4)
    own = peak_bytes(lambda: own_step(hp.Hopfield.store(patterns)))
    plain = peak_bytes(lambda: numpy_step(patterns.astype(np.float32)))
    compare("  memory, storing included", own, "NumPy float32", plain, 10, "MB")


def graph(name: str, nodes: int, edges: int) -> sparse.csr_array:
    if ARGUMENTS.gset:
        ends = np.loadtxt(ARGUMENTS.gset / f"{name}.txt", int, skiprows=1)[:, :2].T - 1
    else:
        first, gap = np.random.default_rng(1).integers([[0], [1]], nodes, (2, edges))
        ends = np.array([first, (first + gap) % nodes])
    half = sparse.csr_array((np.ones(edges), tuple(ends)), (nodes, nodes))
    return half + half.T


def max_cut(name: str, nodes: int, edges: int, reads: int) -> None:
    """The peers run their defaults. Ours is doubled in length until it has the better one's mean."""
    import dimod
    import openjij
    from dwave.samplers import SimulatedAnnealingSampler

    ties = graph(name, nodes, edges)
    upper = sparse.triu(ties).tocoo()
    model = dimod.BQM.from_numpy_vectors(np.zeros(nodes), (upper.row, upper.col, upper.data), 0, "SPIN")
    jij = openjij.SASampler().sample(model, num_reads=reads, sparse=True)
    wave = SimulatedAnnealingSampler().sample(model, num_reads=reads, seed=1)
    theirs = min(jij.info["execution_time"] / 1e6, wave.info["timing"]["sampling_ns"] / 1e9 / reads)
    goal = min(jij.record.energy.mean(), wave.record.energy.mean())
    hp.Hopfield(-ties).anneal(restarts=8, steps=4)
    for steps in (None, 4000, 8000):
        began = time.perf_counter()
        ours = hp.Hopfield(-ties).anneal(restarts=64, steps=steps, seed=1, workers=1).energy
        own = (time.perf_counter() - began) / 64
        if ours.mean() <= goal:
            break
    compare(f"max-cut {name}, {steps or 2000} steps", own, "the faster peer", theirs, 4)
    cuts = (
        f"{(edges - energies.mean()) / 2:,.0f}" for energies in (ours, jij.record.energy, wave.record.energy)
    )
    peak = peak_bytes(lambda: hp.Hopfield(-ties).anneal(restarts=64, steps=20).energy)
    print("  mean cuts (ours, OpenJij, dwave-samplers):", *cuts, f"  our memory: {peak / 1e6:.1f} MB")


def cuts() -> None:
    for problem in (("G1", 800, 19176, 64), ("G22", 2000, 19990, 64), ("G70", 10000, 9999, 16)):
        max_cut(*problem)


def salesman() -> None:
    """Ten problems of ten cities, with the longest distance as the penalty."""
    from dwave.samplers import SimulatedAnnealingSampler

    one, excess = np.eye(10), []
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, 10))], np.int8)
    for seed in range(20, 30):
        cities = np.random.default_rng(seed).random((10, 2))
        distances = np.linalg.norm(cities[:, None] - cities, axis=2)
        once = np.kron(one, 1 - 2 * one) + np.kron(1 - 2 * one, one)
        qubo = np.kron(distances, np.roll(one, 1, 1)) + distances.max() * once
        terms = {pair: value for pair, value in np.ndenumerate(qubo) if value}
        ours = hp.Hopfield.from_qubo(qubo).anneal(restarts=100, seed=1, workers=1).best.energy
        theirs = SimulatedAnnealingSampler().sample_qubo(terms, num_reads=100, seed=1).first.energy
        shortest = distances[tours, np.roll(tours, 1, 1)].sum(1).min()
        excess.append((np.array([ours, theirs]) + 20 * distances.max()) / shortest - 1)
    print(
        "salesman, best of 100 above the optimum: ours {:.1%}, dwave-samplers {:.1%}".format(
            *np.mean(excess, 0)
        )
    )


def softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(1, keepdims=True)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # denormal numbers would slow the peer down
    return scores / scores.sum(1, keepdims=True)


def numpy_dense(
    patterns: np.ndarray, cues: np.ndarray, slope: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The usual form with the derivative of F. Cues that have stopped are left out."""
    states, moving = cues.astype(np.float32), np.arange(len(cues))
    while moving.size:
        new = np.where(slope(states[moving] @ patterns.T) @ patterns >= 0, np.float32(1), np.float32(-1))
        changed = (new != states[moving]).any(1)
        states[moving], moving = new, moving[changed]
    return states


def dense() -> None:
    patterns = random_patterns(5000, 784)
    values = patterns.astype(np.float32)
    for kind, slope in (({"degree": 3}, np.square), ({"beta": 1}, softmax)):
        net = hp.DenseMemory(patterns, **kind)
        cues = net.damage(patterns[:100], 0.1, seed=1)
        plain, theirs = best(partial(numpy_dense, values, cues, slope), 3)
        for order, target in (("synchronous", 3), ("random", 1)):
            own, ours = best(partial(net.recall, cues, order=order, seed=1, workers=1))
            compare(f"{net.learning}, {order}", own, "NumPy float32", plain, target)
            assert np.array_equal(ours.state, theirs)


def dense_hard() -> None:
    """One synchronous step where no pattern leads, and one with unknown neurons."""
    for count, unknown in ((50_000, None), (5000, np.arange(784) < 392)):
        patterns = random_patterns(count, 784)
        net, values = hp.DenseMemory(patterns), patterns.astype(np.float32)
        cues = net.damage(patterns[:100], 0.35 if unknown is None else 0, seed=1)
        known = (cues if unknown is None else cues * ~unknown).astype(np.float32)
        own = best(partial(net.recall, cues, unknown=unknown, order="synchronous", steps=1, workers=1), 2)[0]
        plain = best(lambda x=values, s=known: np.square(s @ x.T) @ x >= 0, 2)[0]
        label = f"{count:,} dense, {'35% flipped' if unknown is None else 'half unknown'}"
        compare(label, own, "NumPy float32", plain, 2)


def dense_field() -> None:
    """The peer is in float64, in which these fields are exact, as ours are."""
    patterns = random_patterns(4000, 784)
    net, values = hp.DenseMemory(patterns), patterns.astype(float)
    cues = net.damage(patterns[:300], 0.1, seed=1)

    def numpy_field() -> np.ndarray:
        products = cues @ values.T
        return (3 * products * products + 4) @ values - 6 * cues * products.sum(1, keepdims=True)

    (own, ours), (plain, theirs) = best(lambda: net.field(cues)), best(numpy_field)
    assert np.array_equal(ours, theirs)
    compare("dense fields, degree 3", own, "NumPy float64", plain, 2)


def training_step(neurons: int, chains: int, sweeps: int) -> None:
    """New weights, and then some sweeps of each chain, as in a round of Boltzmann learning."""
    rng, starts = np.random.default_rng(1), random_patterns(chains, neurons)
    upper = np.triu(rng.normal(0, neurons**-0.5, (neurons, neurons)), 1)
    weights = upper + upper.T

    def own_round() -> np.ndarray:
        return hp.Hopfield(weights).sample(starts, temperature=1, samples=1, burn_in=sweeps, seed=1).states

    def numpy_round() -> np.ndarray:
        states = starts.astype(float)
        for uniforms in rng.random((sweeps, neurons, chains)):
            for neuron in rng.permutation(neurons):
                chances = 1 / (1 + np.exp(-2 * (states @ weights[neuron])))
                states[:, neuron] = np.where(uniforms[neuron] < chances, 1, -1)
        return states

    label = f"N = {neurons}, {chains} chains × {sweeps}"
    compare(label, best(own_round, 50)[0], "NumPy", best(numpy_round, 50)[0], 2, "µs")


def training() -> None:
    for sizes in ((16, 100, 1), (16, 100, 10), (64, 100, 1), (64, 100, 10), (16, 1, 100)):
        training_step(*sizes)


def continuous() -> None:
    for count, neurons, beta in ((5000, 784, 0.005), (5000, 784, 1), (10**6, 64, 1)):
        patterns = np.random.default_rng(1).standard_normal((count, neurons), np.float32)
        first, second = patterns[np.random.default_rng(2).choice(count, (2, 100))]
        net, cues = hp.DenseMemory(patterns, beta=beta), first + second / 2
        own = best(partial(net.recall, cues, steps=1), 2)[0]
        plain = best(lambda x=patterns, s=cues, beta=beta: softmax(beta * s @ x.T) @ x, 2)[0]
        compare(f"{count:,} real, beta {beta}", own, "NumPy float32", plain, 1)
    print(f"  memory of the last: {peak_bytes(lambda: net.recall(cues, steps=1).found) / 1e6:.1f} MB")


def in_both(code: str, **environment: str) -> list[np.ndarray]:
    """What a program prints last, under this version and under the baseline."""
    figures = []
    for source in (Path(hp.__file__).parents[1], ARGUMENTS.baseline.resolve()):
        with tempfile.TemporaryDirectory() as folder:
            given = os.environ | environment | {"PYTHONPATH": str(source), "OMP_NUM_THREADS": "1"}
            printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=given, text=True)
        figures.append(np.array(printed.splitlines()[-1].split(), float))
    return figures


EXPERIMENTS = {
    "neurons=50, learning='storkey'": (2000, 10),
    "neurons=50, learning='pseudo-inverse'": (2000, 10),
    "neurons=50": (50_000, None),
    "neurons=1000": (3000, None),
    "neurons=1000, order='synchronous'": (3000, None),
    "neurons=2000, temperature=0.5": (20, None),
    "neurons=3001, learning='storkey'": (1, None),
    "neurons=16384, patterns=200, learning='pseudo-inverse'": (1, None),
}


def experiments() -> None:
    code = "import timeit, hopinion as hp\ntimes = []\n"
    for parameters, (samples, _) in EXPERIMENTS.items():
        call = f"hp.simulate(hp.hopfield.Retrieval({parameters}), samples={samples}, seed=1, workers=1)"
        code += f"times.append(min(timeit.repeat(lambda: {call}, number=1, repeat=2)) / {samples})\n"
    for (parameters, (_, target)), own, old in zip(
        EXPERIMENTS.items(), *in_both(code + "print(*times)"), strict=True
    ):
        compare(f"{parameters}\n{'':28}", own, "version 0.1.0", old, target, "µs")


# With one sample a point, so that the time of the sweeps does not blur the difference.
BRIEF_LECTURE = """from hopinion.paper import lecture
studies = lecture.studies(False).items()
lecture.section({name: hp.sweep(s.model, s.over, samples=1, seed=1, **s.options) for name, s in studies})"""
FIRST_RUNS = {
    "hopinion recall": ("execute(['recall'])", 2.5),
    "Retrieval": ("hp.simulate(hp.hopfield.Retrieval(), samples=2)", 2.5),
    "reproduce lecture": (BRIEF_LECTURE, 3),
}


def first() -> None:
    """The processor time that an empty cache adds to a first run."""
    for name, (call, target) in FIRST_RUNS.items():
        code = f"import time, hopinion as hp\nfrom hopinion.cli.main import execute\n{call}\n"
        code, times = code + "print(time.process_time())", []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                times.append([in_both(code, NUMBA_CACHE_DIR=cache) for _ in ("cold", "warm")])
        own, old = np.subtract(*np.min(times, axis=0)).ravel()
        compare(f"compiling for {name}", own, "version 0.1.0", old, target)


if __name__ == "__main__":
    alone = (
        recall,
        store,
        anneal,
        glass,
        synchronous,
        cuts,
        salesman,
        dense,
        dense_hard,
        dense_field,
        training,
        continuous,
    )
    cases = {case.__name__: case for case in (*alone, experiments, first)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--gset", type=Path, metavar="FOLDER")
    parser.add_argument("--baseline", type=Path, metavar="SRC")
    ARGUMENTS = parser.parse_args()
    with threadpool_limits(1):
        for name in ARGUMENTS.cases or list(cases)[: None if ARGUMENTS.baseline else len(alone)]:
            cases[name]()
