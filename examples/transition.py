"""At what temperature do small minds on a lattice lose their order? Writes transition.png."""

import numpy as np

import hopinion as hp

society = hp.Society(ties="lattice", neurons=8, patterns=1, p=0.5, start=1)
over = {"ties.side": [6, 10, 16], "temperature": np.arange(70, 85, 2) / 100}
result = hp.sweep(society, over, steps=6000, average_from=1000, samples=20, seed=1)

print(hp.critical_point(result, along="temperature").round(3))
# The exponents are those of the Ising model in two dimensions.
hp.plot.save(hp.plot.scaling(result, nu=1, beta=1 / 8, gamma=7 / 4), "transition.png")
