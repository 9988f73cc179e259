"""The plain engine: the model in one page of NumPy, neuron by neuron. The others are tested against it."""

import math

import numpy as np

from hopinion.errors import InputError
from hopinion.kernels.streams import NOISE, ORDER, PATTERNS, START, generator
from hopinion.pulse import ABANDON, STOP
from hopinion.society.driver import BEGIN, Course, Rota, take_stock
from hopinion.society.engines.base import Engine
from hopinion.society.model import Society
from hopinion.society.setting import Setting
from hopinion.society.verdict import Book
from hopinion.spins import as_spins


class Minds:
    """The neurons of one sample. It shares no arithmetic with the engines that it checks."""

    def __init__(self, society: Society, setting: Setting, seed: int, sample: int) -> None:
        k, n = society.people, society.neurons
        self.turn_order, self.noise = generator(seed, sample, ORDER), generator(seed, sample, NOISE)
        self.patterns = society.given_patterns
        if self.patterns is None:
            self.patterns = _fair_bits(generator(seed, sample, PATTERNS), society.patterns, n)
        self.memory = np.broadcast_to(self.patterns, (k, society.pattern_count, n))
        rng = generator(seed, sample, START)
        self.state = _fair_bits(rng, k, n) if society.given_states is None else society.given_states.copy()
        self.adopt(setting.start)
        for state in self.state:
            state[rng.random(n) < society.start_noise] *= -1

    def adopt(self, opinions: np.ndarray) -> None:
        for j in np.flatnonzero(opinions):
            self.state[j] = np.sign(opinions[j]) * self.memory[j, abs(opinions[j]) - 1]

    def tune(self, society: Society, setting: Setting) -> None:
        self.order, self.rule, self.setting = society.order, society.rule, setting
        self.bias = np.broadcast_to(setting.bias, self.memory.shape[:2])
        self.adopt(setting.zealot)

    def sums(self, j: int) -> np.ndarray:
        return self.memory[j] @ self.state[j].astype(np.int64)

    def neighbours(self, j: int, without: int = -1) -> tuple[np.ndarray, np.ndarray]:
        """Those whom j hears, and the probability of each."""
        ties = self.setting.ties
        span = slice(ties.first[j], ties.last[j])
        others = ties.sources[span]
        weights = ties.weights[span] if len(ties.weights) else np.ones(len(others))
        kept = (others != j) & (others != without)
        return others[kept], weights[kept] / weights[kept].sum()

    def think(self, j: int) -> np.ndarray:
        field = self.sums(j) @ self.memory[j] / self.state.shape[1] + self.bias[j] @ self.memory[j]
        if (temperature := self.setting.temperature[j]) == 0:
            return np.where(field >= 0, 1, -1)
        return np.where(self.noise.random(len(field)) < (1 + np.tanh(field / temperature)) / 2, 1, -1)

    def listen(self, j: int, seen: np.ndarray) -> np.ndarray:
        own, neurons = seen[j].copy(), np.arange(seen.shape[1])
        others, chances = self.neighbours(j)
        if callable(self.rule):
            return _checked(self.rule(own, seen[others], chances, self.noise), own)
        partner = self.noise.choice(others, len(own), p=chances)
        heard = seen[partner, neurons]
        convinced = np.full(len(own), self.rule == "voter")
        for a in np.unique(partner) if self.rule != "voter" else ():
            mine = neurons[partner == a]
            if self.rule == "axelrod":
                convinced[mine] = self.noise.random(len(mine)) < np.mean(own == seen[a])
            elif len((seconds := self.neighbours(a, without=j))[0]):
                convinced[mine] = (
                    seen[self.noise.choice(seconds[0], len(mine), p=seconds[1]), mine] == heard[mine]
                )
        return np.where(convinced, heard, own)

    def step(self, pulse: np.ndarray) -> None:
        k, n = self.state.shape
        seen = self.state.copy() if self.order == "synchronous" else self.state
        turns = self.turn_order.choice(k, k) if self.order == "random" else np.arange(k)
        if self.order == "shuffled":
            self.turn_order.shuffle(turns)
        for j in np.ravel(turns).tolist():
            if not self.setting.zealot[j] and pulse[STOP] != ABANDON:
                new, p = self.think(j), self.setting.p[j]
                self.state[j] = np.where(self.noise.random(n) < p, self.listen(j, seen), new) if p else new

    def frozen(self) -> bool:
        for j in np.flatnonzero(self.setting.zealot == 0).tolist():
            p, own = self.setting.p[j], self.state[j]
            if p < 1 and (self.setting.temperature[j] > 0 or (self.think(j) != own).any()):
                return False
            # A user's rule may change a person who equals all their neighbours.
            if p > 0 and (callable(self.rule) or (self.state[self.neighbours(j)[0]] != own).any()):
                return False
        return True


def _fair_bits(rng: np.random.Generator, rows: int, neurons: int) -> np.ndarray:
    return 2 * rng.integers(2, size=(rows, neurons), dtype=np.int8) - 1


def _checked(answer: np.ndarray, own: np.ndarray) -> np.ndarray:
    if np.shape(answer) != own.shape:
        raise InputError(f"a rule must return one value for each neuron, not shape {np.shape(answer)}")
    return as_spins(answer, "the values that a rule returns")


class PlainEngine(Engine):
    """Runs `Minds` from Python. It alone takes a rule that is a function."""

    name = "plain"
    keeps_neurons = True

    @classmethod
    def obstacle(cls, society: Society) -> str | None:
        return super().obstacle(society) if math.isinf(society.neurons) else None

    @classmethod
    def working_bytes(cls, society: Society) -> int:
        return society.neurons * (4 * society.people + 9 * society.pattern_count + 80)

    def __init__(self, society: Society, threads: int) -> None:
        self.minds: Minds

    def tune(self, society: Society, setting: Setting) -> None:
        self.society, self.setting = society, setting

    def drive(self, book: Book, rota: Rota, course: Course, pulse: np.ndarray) -> None:
        for row in range(course.first_row, course.last_row):
            if course.entry == BEGIN:
                self.minds = Minds(self.society, self.setting, course.seed, course.origin + row)
                book.marks[:] = 0
            self.minds.tune(self.society, self.setting)
            moved = course.entry == BEGIN
            while True:
                book.sums[:] = [self.minds.sums(j) for j in range(len(book.sums))]
                if not take_stock(self.setting, book, course, row, moved, self.minds.frozen(), pulse):
                    break
                self.minds.step(pulse)
                moved = True
            if pulse[STOP]:
                return

    def states(self) -> np.ndarray:
        return self.minds.state.copy()

    def patterns(self) -> np.ndarray:
        return np.array(self.minds.patterns)
