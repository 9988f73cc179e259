"""What a rule is, and what each engine hands it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hopinion.compiling.records import Record
from hopinion.compiling.views import Floats, Floats2, Ints, Words, Words2
from hopinion.kernels.neighbours import Neighbours
from hopinion.kernels.tally import Tally


class Neighbourhood(NamedTuple):
    """One person's turn, in NumPy."""

    own: np.ndarray  # (N,)
    seen: np.ndarray  # (d, N), what the person sees of the tolerated neighbours
    chances: np.ndarray  # (d,)
    rng: np.random.Generator
    # For a neighbour: what the person sees of the others whom that one hears, and their chances.
    beyond: Callable[[int], tuple[np.ndarray, np.ndarray]]

    def draw(self) -> tuple[np.ndarray, np.ndarray]:
        """For each neuron: the place of a neighbour in `seen`, and that one's value."""
        partner = self.rng.choice(len(self.seen), len(self.own), p=self.chances)
        return partner, self.seen[partner, np.arange(len(self.own))]


class Listening(Record, fixed=True):
    """All that a compiled rule may ask about the people."""

    neurons: float
    ties: Neighbours
    tolerated: Neighbours  # those among whom the person whose turn it is draws: the ties, or the tolerated
    likeness: Floats  # by person, to the one whose turn it is; empty unless the rule `compares`
    numbers: Floats2  # the rule's own


class Turn(NamedTuple):
    """One person's turn in one block of neurons, which are bits."""

    listening: Listening
    person: int
    p: float
    chunks: int
    stream: Words
    seen: Words2  # everyone's row, as the turn began
    tally: Tally  # on complete ties
    tail: Words  # the bits of the last chunk that are neurons
    thought: Words  # what thinking gives; the rule may write over it
    spare: Words2
    row: Words  # for the result: what is heard with probability p, and else the thought; it may be in `seen`


class WordTurn(NamedTuple):
    """One person's turn in one word of neurons."""

    listening: Listening
    person: int
    word: int
    bits: int  # that are neurons
    listeners: np.uint64
    stream: Words  # a `COIN_STREAM`
    seen: Words2
    tally: Words  # see `drawing.draw_in_word`


class WordTurns(NamedTuple):
    """Consecutive turns in one word of neurons."""

    listening: Listening
    people: Ints
    word: int
    bits: int
    listeners: Words  # by turn
    thoughts: Words
    stream: Words
    seen: Words2
    rows: Words2  # for the results; the same array as `seen`, but in synchronous order
    together: bool  # whether that is the order


class ListeningRule(ABC):
    """A way to listen. An engine refuses a rule that lacks its form, and each form is a kernel.

    on_ties(turn): for the packed engine.
    on_tally(turn): optional, and faster on complete ties.
    on_words(turns): for the small engine.
    on_columns(listening, places, person, chances): for the counts engine. In a column, person a has the value
        of bit places[a]. It sets chances[column], the probability that a neuron which listens there is +1.
    """

    name: ClassVar[str]
    on_ties: ClassVar[Any] = None
    on_tally: ClassVar[Any] = None
    on_words: ClassVar[Any] = None
    on_columns: ClassVar[Any] = None
    compares: ClassVar[bool] = False  # whether it reads `Listening.likeness`

    @abstractmethod
    def listen(self, neighbourhood: Neighbourhood) -> np.ndarray:
        """The definition: what each neuron takes if it listens."""

    @property
    def numbers(self) -> np.ndarray:
        """For `Listening.numbers`."""
        return np.empty((0, 0))

    @property
    def draws(self) -> int:
        """Its cost, in draws of a neighbour."""
        return 2

    def draws_alone(self, tallied: bool) -> bool:
        """Whether `on_words` goes neuron by neuron, with or without a tally."""
        return False

    @property
    def keeps_agreement(self) -> bool:
        """Whether a neuron that equals all its neighbours stays as it is, so that a society can freeze."""
        return True

    @property
    def phrase(self) -> str:
        """Its name within a sentence."""
        return f"the {self.name} rule"
