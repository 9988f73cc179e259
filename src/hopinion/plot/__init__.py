"""Pictures of results. Each function draws on the Matplotlib axes `ax`, or on new ones, and returns them."""

from hopinion.plot.choice import auto
from hopinion.plot.estimates import curves, heatmap, outcomes
from hopinion.plot.recordings import animate, states, trajectories
from hopinion.plot.style import save

__all__ = ["animate", "auto", "curves", "heatmap", "outcomes", "save", "states", "trajectories"]
