"""How many zealots turn a scale-free network? Writes zealots.png."""

import matplotlib.pyplot as plt

import hopinion as hp

PEOPLE = 200
COUNTS = [1, 2, 3, 4, 5, 6, 8, 11, 16, 22, 32, 45, 64, 90]

# Everyone has settled on opinion 1. The zealots hold opinion 2.
society = hp.Society(
    ties=hp.ties.barabasi_albert(PEOPLE, degree=4),
    neurons=512,
    p=0.8,
    start=1,
    zealot_opinion=2,
)
over = {"zealots": COUNTS, "zealot_place": ["hubs", "random"]}
minds = hp.sweep(society, over, steps=300, samples=60, seed=1)

voters = hp.classic.Voter(ties=society.ties, start=1, zealot_opinion=-1)
converted = {"converted": lambda sample: (sample.opinion == -1).mean()}
plain = hp.sweep(voters, over, steps=300, samples=60, seed=1, observe=converted)

figure, (left, right) = plt.subplots(1, 2, figsize=(8.4, 3.3), sharey=True, layout="constrained")
hp.plot.curves(minds, "share[2]", x="zealots", ax=left)
hp.plot.curves(plain, "converted", x="zealots", ax=right)
for ax, title in ((left, "people with minds, p = 0.8"), (right, "classic voters")):
    ax.set(xscale="log", ylabel="share on the zealots' side")
    ax.set_xticks([1, 3, 10, 30, 90], labels=["1", "3", "10", "30", "90"])
    ax.set_title(title, loc="left", fontsize="medium")
    ax.label_outer()
left.get_legend().remove()
hp.plot.save(figure, "zealots.png")
print(minds.share.sel(pattern=2).mean("sample").to_pandas().round(2))
print(plain.converted.mean("sample").to_pandas().round(2))
