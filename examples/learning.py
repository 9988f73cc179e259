"""Do strangers come to share a memory, and does learning end a deadlock? Writes learning.png."""

import matplotlib.pyplot as plt

import hopinion as hp


def shared(sample):
    """The mean over ties of the largest |overlap| between any memories of the two, whatever their numbers."""
    speaker, listener = (sample.patterns[people].astype(float) for people in sample.ties.arcs())
    return abs(speaker @ listener.mT).max(axis=(1, 2)).mean() / sample.society.neurons


over = {"plasticity": [0, 0.01, 0.1, 1]}
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")

strangers = hp.Society(ties=hp.ties.random_regular(20, degree=4), neurons=1024, p=0.6, memory_noise=0.5)
options = {"record_at": "log(25)", "record": "shared", "observe": {"shared": shared}}
met = hp.sweep(strangers, over, steps=20_000, samples=20, seed=1, **options)
hp.plot.curves(met, "shared_history", ax=left).set_ylabel("overlap of the most alike memories")
print(
    hp.summarize(met).query("outcome in ['shared', 'alignment', 'memory_alignment', 'consensus']")[
        ["mean", "low", "high"]
    ]
)

# From a random start, a quarter of the pairs agree at once, and the others pull against each other.
pair = hp.Society(people=2, p=0.8)
timed = hp.sweep(pair, over, steps=10_000, samples=300, seed=1, until="alignment >= 0.99")
hp.plot.survival(timed, ax=right).set(
    xscale="log", xlim=(1, 10_000), ylabel="share of pairs that still differ"
)
print(hp.survival(timed).xs(0, level="step")[["median", "median_low", "median_high"]])
print(hp.summarize(timed).query("outcome in ['stop_step', 'consensus']").to_string())
figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
for ax in (left, right):
    ax.get_legend().remove()
hp.plot.save(figure, "learning.png")
