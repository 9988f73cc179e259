"""Pictures of results. Each function draws on the Matplotlib axes `ax`, or on new ones, and returns them."""

from hopinion.plot.style import save

__all__ = ["save"]
