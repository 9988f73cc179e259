"""The classic models, in which a person is one value and has no mind."""

from hopinion.classic.models import Axelrod, Sznajd, Voter

__all__ = ["Axelrod", "Sznajd", "Voter"]
