"""Where does group pressure give way to independence, in voters and between minds? Writes q_voter.png."""

import matplotlib.pyplot as plt
import numpy as np

import hopinion as hp


def independence(m, q, temperature=np.inf):
    """The share of updates without a panel at which m is steady, among infinitely many people."""
    up = (1 + m) / 2
    pressure = 2 * ((1 - up) * up**q - up * (1 - up) ** q)
    return pressure / (pressure + m - np.tanh(m / temperature))


figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
m, run = np.linspace(1e-4, 1, 400), {"steps": 200, "average_from": 100, "samples": 3, "seed": 1}

voters = hp.classic.Voter(people=5000, rule=hp.rules.q_voter(2), start=1)
classic = hp.sweep(voters, {"noise": np.arange(1, 21) / 50, "rule.q": [2, 4, 7]}, **run)
for q, colour in zip([2, 4, 7], hp.plot.style.COLOURS, strict=False):
    left.plot(independence(m, q), m, color=colour, lw=1)
    left.plot(
        classic.noise, classic.m_mean.sel({"rule.q": q}).mean("sample"), "o", c=colour, ms=4, label=f"q = {q}"
    )

minds = hp.Society(people=1000, neurons=128, patterns=1, rule=hp.rules.q_voter(4), start=1)
thinking = hp.sweep(minds, {"p": np.arange(2, 20) / 20, "temperature": [1e6, 2, 1.25]}, **run)
for temperature, colour in zip(thinking.temperature.values, hp.plot.style.COLOURS[1:], strict=False):
    right.plot(independence(m, 4, temperature), m, color=colour, lw=1)
    found = thinking.m_mean.sel(temperature=temperature).mean("sample")
    right.plot(1 - found.p, found, "o", c=colour, ms=4, label=f"T = {temperature:,.7g}")

left.set(title="classic voters", xlabel="noise", ylabel="magnetization")
right.set(title="minds, q = 4", xlabel="share of neurons that think, 1 − p")
for ax in (left, right):
    ax.legend(frameon=False)
hp.plot.save(figure, "q_voter.png")

run = {"steps": 3000, "average_from": 500, "samples": 20, "seed": 1}
near = hp.sweep(voters, {"noise": np.arange(30, 38) / 100, "people": [400, 1600]}, **run)
print(hp.critical_point(near, along="noise").round(4), f"\nclosed form: {independence(1e-4, 2):.4f}")

warm = hp.simulate(minds.replace(p=0.6, temperature=2), steps=400, average_from=200, samples=40, seed=1)
print(hp.summarize(warm).loc["m_mean", ["mean", "error"]])
print(f"closed form: {np.interp(-0.4, -independence(m, 4, 2), m):.4f}")
