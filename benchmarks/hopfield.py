"""The single network beside its peers, on one core, in one run.

    pip install . hopfieldkit openjij dwave-samplers threadpoolctl
    python benchmarks/hopfield.py [recall] [store] [anneal] [glass] [synchronous]

Each time is the best of a few, after a first call that is not timed. The product is timed through its public
interface, checks of the input included. The annealers are timed without building their model.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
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
    scale = 1e3 if unit == "ms" else 1e-6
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
    cues = np.stack(
        [hp.hopfield.damage(pattern, 0.1, seed=seed) for seed, pattern in enumerate(patterns[:100])]
    )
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


if __name__ == "__main__":
    cases = {case.__name__: case for case in (recall, store, anneal, glass, synchronous)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or cases:
            cases[name]()
