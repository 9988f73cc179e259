"""How people come by their patterns. Each kind is one file, with its definition and its compiled form."""

from typing import Any

from hopinion.society.memories.base import Memory
from hopinion.society.memories.given import Given
from hopinion.society.memories.random import Random
from hopinion.society.memories.related import Related

# The first that applies gives the patterns. `private.py` and `learning.py` then act on each person's copy.
KINDS: tuple[type[Memory], ...] = (Given, Related, Random)


def memory_of(society: Any) -> Memory:
    return next(kind(society) for kind in KINDS if kind.applies(society))
