"""Which campaign stops an opinion that is gaining in the polls? Writes polls.png and polls-campaigns.png."""

import matplotlib.pyplot as plt
import pandas as pd
from scipy.linalg import hadamard

import hopinion as hp

# Five made-up waves of 400 respondents each. A step is a month.
polls = pd.DataFrame({"share[2]": [0.25, 0.30, 0.41, 0.45, 0.55]}, index=[2, 4, 6, 8, 10])
error = (polls * (1 - polls) / 400) ** 0.5

# Random patterns would make the samples differ far more than the polls do, however many people there are.
society = hp.Society(
    people=4000,
    ties="small_world(degree=6)",
    patterns=hadamard(32)[1:3],
    temperature=0.3,
    start={1: 0.7, 2: 0.3},
)
fit = hp.calibrate(
    society, polls, priors={"p": (0.2, 0.9), "bias.2": (0, 0.5)}, error=error, draws=400, seed=1
)
print(hp.summarize(fit)[["mean", "low", "high"]].round(3))
hp.plot.save(hp.plot.calibration(fit), "polls.png")

typical = society.replace(**{name: fit[name].median().item() for name in ("p", "bias.2")})
print("spread of samples:", hp.simulate(typical, steps=10, seed=1).share.sel(pattern=2).std().item())

campaigns = {"none": {}, "media": {10: {"bias.1": 0.1}}, "zealots": {10: {"zealots": 400}}}
design = [fit.isel(sample=slice(200)), {"changes": campaigns}]
forecast = hp.sweep(society, design, steps=20, samples=4, paired=True, seed=1)

# There is a difference for each draw. Their spread is what the polls leave open.
# Equal draws share a row, which must then count as often as it was drawn.
table = hp.compare(forecast, "share[1]", along="changes", baseline="none").unstack("changes")
gains = table["difference"].loc[table.index.repeat(table["samples", "media"] // forecast.sizes["sample"])]
gains["zealots - media"] = gains["zealots"] - gains["media"]
print(gains.quantile([0.5, 0.025, 0.975]).round(3))

figure, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
for name in ("media", "zealots"):
    ax.plot(gains.index.get_level_values("p"), gains[name], ".", label=name)
ax.set(xlabel="p", ylabel="gain in the share of opinion 1", ylim=(0, None))
ax.legend(frameon=False)
hp.plot.save(figure, "polls-campaigns.png")
