"""Do two communities stay polarised? Writes communities.png."""

import matplotlib.pyplot as plt
import numpy as np

import hopinion as hp

# Each community has settled on its own opinion.
society = hp.Society(
    ties=hp.ties.communities(100, degree=10, fresh=True),
    neurons=512,
    start=hp.ties.column("community", mapping={1: 1, 2: 2}),
)
mixing = np.arange(1, 13) / 25
result = hp.sweep(society, {"ties.mixing": mixing, "p": [0.7, 0.8, 0.9]}, steps=300, samples=50, seed=1)

figure, (left, right) = plt.subplots(1, 2, figsize=(8.4, 3.5), width_ratios=(3, 2), layout="constrained")
hp.plot.curves(result, "consensus", x="ties.mixing", ax=left).set_xlabel(
    "share of ties between the communities"
)
hp.plot.network(hp.simulate(society.replace(p=0.8), steps=300, samples=1, seed=1), ax=right)
right.set_title("mixing 0.1, p = 0.8, step 300", fontsize="medium")
hp.plot.save(figure, "communities.png")
print(result.consensus.mean("sample").to_pandas().round(2))
