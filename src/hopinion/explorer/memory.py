"""The single network in one browser tab: what it stores, its state, and the run that is being shown."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import hopinion as hp
from hopinion.errors import InputError
from hopinion.explorer import pictures
from hopinion.explorer.society import FRAME_RATE
from hopinion.explorer.trial import STEPS, Trial

SIDE = 32
SHAPE = (SIDE, SIDE)
MOST_PICTURES = 16
MOST_RANDOM = 400
MOST_UPLOAD = 20 * 10**6  # bytes

_PEN = 1.3  # its radius, in neurons


class Picture(NamedTuple):
    name: str
    pattern: np.ndarray
    own: bool = False  # added by the user


class Moment(NamedTuple):
    step: float
    temperature: float
    energy: float
    overlap: np.ndarray  # with the pictures


class Lab:
    """A network to play with. A run is computed in one call, and then shown frame by frame."""

    def __init__(self) -> None:
        self.pictures: list[Picture] = []
        self.set_aside: list[Picture] = []
        self.learning: Any = "hebb"
        self.random = 0  # the number of random patterns that are stored after the pictures
        self.temperature = 0.0
        self.chosen = 0
        self.state = np.full(SHAPE, -1, np.int8)
        self._seed = 1
        self._film: Iterator[None] | None = None
        self._pen = np.zeros(2)

    def begin(self, learning: str, random: int, letters: str = "") -> None:
        """Store these letters, or else the built-in pictures. The user's own are set aside."""
        built_in = [Picture(name, pictures.picture(name, SIDE)) for name in pictures.NAMES]
        self.learning, self.random, self.temperature, self._seed = learning, random, 0.0, 1
        self.set_aside += [picture for picture in self.pictures if picture.own]
        self._store(_letters(letters) or built_in)
        self.choose(0)

    def configure(self, learning: str, random: int, temperature: float) -> None:
        """Follow the controls. A run goes on at the new temperature."""
        if not 0 <= random <= MOST_RANDOM:
            raise InputError(f"the explorer stores from 0 to {MOST_RANDOM} random patterns, not {random:,}")
        warmed, self.temperature = temperature != self.temperature, temperature
        if (learning, random) != (self.learning, self.random):
            self.learning, self.random = learning, random
            self._store(self.pictures)
        elif warmed and self.playing:
            self.recall()
        elif warmed:
            self.stop()

    def store_state(self) -> None:
        """Store what the canvas shows."""
        taken = {picture.name for picture in self.pictures}
        names = (f"drawing {number}" for number in range(1, MOST_PICTURES + 2))
        self._add([Picture(next(name for name in names if name not in taken), self.state)])

    def store_letters(self, text: str) -> None:
        if not text.strip():
            raise InputError("type some letters first")
        self._add(_letters(text))

    def store_upload(self, name: str, content: bytes) -> None:
        try:
            pattern = hp.hopfield.read_image(content, shape=SHAPE)
        except InputError as error:
            raise InputError(str(error).replace("the picture", name, 1)) from None
        self._add([Picture(name, pattern)])

    def bring_back(self) -> None:
        """Store the pictures that a lesson set aside again: as many as fit, or else say that none does."""
        if self.set_aside:
            room = max(1, MOST_PICTURES - len(self.pictures))
            self._add(self.set_aside[:room])
            del self.set_aside[:room]

    def forget(self) -> None:
        """Remove the chosen picture."""
        if len(self.pictures) == 1:
            raise InputError("the network keeps at least one picture; store another first")
        self._store(self.pictures[: self.chosen] + self.pictures[self.chosen + 1 :])

    def _add(self, new: list[Picture]) -> None:
        if len(self.pictures) + len(new) > MOST_PICTURES:
            raise InputError(f"the explorer stores at most {MOST_PICTURES} pictures; forget some first")
        self._store(self.pictures + [picture._replace(own=True) for picture in new])
        self.choose(len(self.pictures) - 1)

    def _store(self, stored: Sequence[Picture]) -> None:
        noise = np.random.default_rng(0).random((self.random, *SHAPE)) < 0.5
        patterns = [*(picture.pattern > 0 for picture in stored), *noise]
        self.net = hp.Hopfield.store(np.array(patterns), learning=self.learning)
        self.pictures, self.stable = list(stored), self.net.stable
        self.chosen = min(self.chosen, len(stored) - 1)
        self._put(self.state)

    def choose(self, place: int) -> None:
        """Put a stored picture on the canvas."""
        self.chosen = min(place, len(self.pictures) - 1)
        self._put(self.pictures[self.chosen].pattern)

    def damage(self, share: float) -> None:
        """Put the chosen picture on the canvas, with a share of its neurons flipped."""
        self._seed += 1
        self._put(hp.hopfield.damage(self.pictures[self.chosen].pattern, share, seed=self._seed))

    def mix(self) -> None:
        """Put the majority of the first three pictures on the canvas."""
        if len(self.pictures) < 3:
            raise InputError("a mixture needs three pictures; store more")
        self._put(np.sign(sum(picture.pattern for picture in self.pictures[:3])))

    def clear(self) -> None:
        self._put(np.full(SHAPE, -1))

    def draw(self, x: float, y: float, value: int, *, joined: bool) -> None:
        """Set the neurons under the pen, which is at these shares of the width and height, or on its way."""
        here = np.array([y, x]) * SIDE - 0.5
        stroke = np.linspace(self._pen if joined else here, here, SIDE)
        distance = np.linalg.norm(np.indices(SHAPE).transpose(1, 2, 0)[:, :, None] - stroke, axis=-1)
        self._pen = here
        self._put(np.where(distance.min(-1) < _PEN, value, self.state))

    def _put(self, state: np.ndarray) -> None:
        self.state = state.astype(np.int8)
        overlap = self.net.overlap(self.state)[: len(self.pictures)]
        self.history = [Moment(0, self.temperature, self.net.energy(self.state), overlap)]
        self.stop()

    def stop(self) -> None:
        """Keep the state that is shown, as the cue of the next run."""
        self._film, self.ending = None, None
        self.trial = Trial(self.net, self.state, self.temperature, self._seed)

    def halt(self) -> None:
        """Stop if a run is being shown."""
        if self.playing:
            self.stop()

    def recall(self) -> None:
        self._play(self.temperature)

    def anneal(self) -> None:
        self._play(None)

    def _play(self, temperature: float | None) -> None:
        self.trial, self.ending = Trial(self.net, self.state, temperature, self._seed), None
        self._seed += 1
        self._film = self._frames(self.trial.run(), self.trial.temperatures())

    def _frames(self, result: Any, temperatures: np.ndarray) -> Iterator[None]:
        # Only a few runs are kept, so that the curves stay legible and small.
        self.history = [moment for moment in self.history if moment.step > self.history[-1].step - 3 * STEPS]
        began, times, record = self.history[-1].step, result.times, 0
        while True:
            self.state = result.state_history[record]
            temperature = temperatures[min(int(times[record]), STEPS - 1)]
            overlap = result.overlap_history[record, : len(self.pictures)]
            self.history.append(
                Moment(began + times[record], temperature, result.energy_history[record], overlap)
            )
            if record == len(times) - 1:
                break
            yield
            # The first steps, in which most happens, are shown slowly.
            record = min(record + 1 + min(record // 30, 20), len(times) - 1)
        self._film, self.ending = None, result

    @property
    def playing(self) -> bool:
        return self._film is not None

    def tick(self) -> float | None:
        """Move on by one frame. Returns the seconds until the next, or None if nothing is moving."""
        if self._film:
            next(self._film, None)
        return 1 / FRAME_RATE if self.playing else None

    @property
    def confused(self) -> bool:
        """Whether the pictures alone are too alike for the learning rule."""
        return not (self.random or self.stable.all() or self.learning == "pseudo-inverse")

    def report(self) -> str:
        """How well the network holds what it stores."""
        load, capacity = len(self.stable) / self.net.neurons, hp.theory.capacity()
        counts = f"{len(self.stable)} stored, {self.stable.sum()} exactly stable."
        if not self.confused:
            return f"{counts} Load {load:.3f}; Hebb's rule holds random patterns up to {capacity:.3f}."
        return f"{counts} Pictures that resemble each other need the pseudo-inverse."

    def verdict(self) -> tuple[str, str]:
        """A headline, and a line of detail."""
        now = self.history[-1]
        energy = f"Energy {now.energy:,.1f}".replace("-", "−")
        if self.ending is None:
            headline = f"Thinking at T = {now.temperature:.2f}" if self.playing else "Ready to recall"
            return headline, energy
        place = self.ending.pattern
        name = f"“{self.pictures[place].name}”" if place < len(self.pictures) else "a random pattern"
        headline = {
            "pattern": f"Recalled {name}",
            "complement": f"Recalled the negative of {name}",
            "mixture": "Stuck in a mixture",
            "spurious": "Stuck in a spurious state",
            "nothing": f"No pattern after {STEPS} steps",
        }[self.ending.found]
        nearest = name if self.ending.overlap[place] >= 0 else f"the negative of {name}"
        return headline, f"{energy}; {self.ending.distance} neurons differ from {nearest}"


def _letters(text: str) -> list[Picture]:
    text = "".join(text.split())[: MOST_PICTURES + 1]  # enough to be refused
    return [*map(Picture, text, hp.hopfield.letters(text, size=SIDE))] if text else []
