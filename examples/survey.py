"""Which one belief should a campaign push to move the most others? Writes survey.png.

The answers are those of 944 respondents to the 1996 American National Election Studies (electionstudies.org).
They are in the public domain, and come with statsmodels: pip install statsmodels
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from statsmodels.datasets import anes96

import hopinion as hp

PUSH = 0.25

survey = anes96.load_pandas().data
answers = pd.DataFrame(
    {
        "votes Dole": survey.vote == 1,
        "Republican": survey.PID >= 4,  # or leans so
        "conservative": survey.selfLR >= 5,
        "sees Clinton as liberal": survey.ClinLR <= 3,
        "sees Dole as conservative": survey.DoleLR >= 5,
        "follows TV news": survey.TVnews >= 4,  # days a week
    }
)
mind = hp.Hopfield.fit(answers)
print(mind.report)

society = hp.Beliefs(mind=mind, answers=answers, ties=hp.ties.small_world(2000, degree=10))
campaigns = {"none": 0} | {belief: {belief: PUSH} for belief in mind.names}
over = {"bias": campaigns, "pressure": [0, 0.2]}
result = hp.sweep(society, over, steps=400, average_from=200, samples=20, seed=1, paired=True)

# A change of 1 in activity is 50 people in 100. Samples are paired, so most of their noise cancels.
moved = 50 * (result.activity_mean.drop_sel(bias="none") - result.activity_mean.sel(bias="none", drop=True))
others = (moved * np.sign(moved.mean("sample"))).where(moved.belief != moved.bias).sum("belief")
effects, margins = (
    others.mean("sample").to_pandas(),
    2.09 * others.std("sample", ddof=1).to_pandas() / 20**0.5,
)
print("\nOther beliefs changed for each 100 people:", effects.round(1), "±", margins.round(2), sep="\n")

figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 3.8), width_ratios=[3, 2], layout="constrained")
hp.plot.mind(mind, ax=left)
effects.sort_values(0).plot.barh(xerr=margins, color=["#BBBBBB", "#009E73"], width=0.75, ax=right)
right.set(xlabel="other beliefs changed for each 100 people", ylabel="the belief that is pushed")
right.spines[["top", "right"]].set_visible(False)
right.legend(title="pressure", frameon=False, reverse=True)
hp.plot.save(figure, "survey.png")
