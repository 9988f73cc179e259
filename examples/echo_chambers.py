"""For which tolerance does unfollowing split a network? Writes echo_chambers.png and echo_chambers.gif."""

import matplotlib.pyplot as plt
import numpy as np

import hopinion as hp

society = hp.Society(ties=hp.ties.random_regular(100, degree=6), neurons=512, tolerance=0.3, unfollow=0.5)
over = {"tolerance": np.arange(82, 103) / 200, "neurons": [128, 512, 4096]}
result = hp.sweep(society, over, steps=300, samples=50, seed=1)
# Several opinions are held, and hardly a tie joins two of them.
result["split"] = (~result.unanimous & (result.discord < 0.05)).assign_attrs(summary="rate")
print(hp.threshold(result, "split", along="tolerance", edge="fall").round(4))
print("neither split nor unanimous:", (~result.split & ~result.unanimous).mean().item())

control = hp.sweep(society, {"unfollow": [0, 0.5]}, steps=300, samples=50, seed=1)
print(hp.summarize(control).query("outcome in ['discord', 'largest_cluster']")[["mean", "low", "high"]])

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), width_ratios=(5, 4), layout="constrained")
hp.plot.curves(result, "split", x="tolerance", ax=left).set_ylabel("share of samples that split")
steps = range(0, 241, 8)
one = hp.simulate(society, steps=240, samples=1, seed=1, record_at=steps, record="opinion", record_ties=steps)
hp.plot.network(one, ax=right).set_title("tolerance 0.3, step 240", fontsize="medium")
hp.plot.save(figure, "echo_chambers.png")
hp.plot.animate(one, "echo_chambers.gif")
