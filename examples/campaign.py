"""Does the change last when the zealots leave? Writes campaign.png and campaign.gif."""

import matplotlib.pyplot as plt

import hopinion as hp

society = hp.Society(
    ties=hp.ties.barabasi_albert(200, degree=4),
    neurons=512,
    p=0.8,
    start=1,
    zealots=8,
    zealot_opinion=2,
    zealot_place="hubs",
)

figure, ax = plt.subplots(figsize=(6, 3.3), layout="constrained")
for length, colour in zip((4, 6, 8, 10, 12), plt.cm.viridis([0, 0.25, 0.45, 0.65, 0.85]), strict=True):
    leave = {length: {"zealots": 0}}
    result = hp.simulate(
        society, steps=300, samples=100, seed=1, changes=leave, record_every=2, record="share"
    )
    share = result.share_history.sel(pattern=2)
    ax.plot(share.step, share.mean("sample"), color=colour, label=f"{length} steps")
    ax.plot(length, share.sel(step=length).mean(), "o", color=colour)
    won = (share.sel(step=300) > 0.5).mean()
    print(f"after {length} steps: share {share.sel(step=length).mean():.2f}, wins {won:.2f}")
ax.set(xlabel="step", ylabel="share on opinion 2")
ax.legend(title="the zealots leave after", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
hp.plot.save(figure, "campaign.png")

leave = {12: {"zealots": 0}}
recorded = hp.simulate(society, steps=60, samples=1, seed=1, changes=leave, record_every=4, record="opinion")
hp.plot.animate(recorded, "campaign.gif", fps=4)
