"""Moved to `hopinion.grammar`."""

from hopinion.grammar import parse

__all__ = ["parse"]
