"""The society in one browser tab: its settings, its run, and the calls that repeat it."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

import hopinion as hp
from hopinion.errors import InputError
from hopinion.explorer import pictures
from hopinion.explorer.snippets import Snippet, archive, call, flags
from hopinion.parameters import Number, Parameters, Whole
from hopinion.runs.threads import Progress

MOST_PEOPLE = 101  # the paper's largest committee
SIDES = range(10, 501)
MOST_NEURONS = 2_500_000  # of all people together
MOST_STEPS = 10_000
FRAME_RATE = 30
ENGINE = "packed"  # named, since `simulate` may choose one that keeps no neurons and draws other numbers

_LIVE = ("p", "temperature", "ties", "rule", "zealots", "zealot_opinion")


class Settings(Parameters):
    """What the controls say. `Society` judges whether it makes sense; here are only the page's own limits."""

    people: Whole = 9
    side: Whole = 100
    p: Number = 0.1
    temperature: Number = 0
    ties: Literal["complete", "ring", "star", "lattice", "small_world", "barabasi_albert"] = "complete"
    rule: str = "voter"
    core: Whole = 0
    zealots: Whole = 0
    zealot_opinion: Whole = 1
    seed: Whole = 1

    @model_validator(mode="after")
    def _fit_the_page(self) -> Self:
        beyond = "; Python and the command line go further"
        if self.people > MOST_PEOPLE:
            raise InputError(f"the explorer shows at most {MOST_PEOPLE} people, not {self.people:,}{beyond}")
        if self.side not in SIDES:
            raise InputError(f"the size L must be from {SIDES[0]} to {SIDES[-1]}, not {self.side:,}{beyond}")
        if (total := self.people * self.side**2) > MOST_NEURONS:
            raise InputError(
                f"the explorer shows at most {MOST_NEURONS:,} neurons in all, not {total:,}{beyond}"
            )
        self.society()
        return self

    def society(self) -> hp.Society:
        return hp.Society(**self.arguments())

    def arguments(self) -> dict[str, Any]:
        """Those of `Society`: the size, p, and whatever else is not its default."""
        usual = Settings.model_fields
        others = self.model_dump(exclude={"people", "side", "p", "seed"})
        named = {name: value for name, value in others.items() if value != usual[name].default}
        return {"people": self.people, "neurons": self.side**2, "p": self.p} | named

    def changes_from(self, before: "Settings") -> dict[str, Any]:
        """The parameters that differ."""
        return {name: value for name, value in self if value != getattr(before, name)}


class Preset(NamedTuple):
    settings: dict[str, Any]
    speed: int
    story: str


# Each seed is picked to show its regime clearly. The tests check that, and that the regime is the usual one.
PRESETS = {
    "Chance": Preset(
        {"p": 0.1, "seed": 1},
        3,
        "At p = 0.1 people hardly listen. Each recalls the nearest opinion, so they agree only by chance.",
    ),
    "Deadlock": Preset(
        {"p": 0.6, "seed": 8},
        30,
        "At p = 0.6 people listen too much to make up their minds, and too little to give in. "
        "Raise p to 0.9 to end it.",
    ),
    "Consensus": Preset(
        {"p": 0.97, "seed": 1},
        10,
        "At p = 0.97 people mostly listen. They pool their first leanings, and find one opinion together.",
    ),
    "Committee": Preset(
        {"people": 15, "core": 3, "p": 0.97, "seed": 8},
        10,
        "Only a core of 3 confer. The other 12 decide alone, at random, "
        "so the core's bloc usually wins the vote.",
    ),
}


@dataclass(frozen=True)
class Recipe:
    """All that it takes to repeat a run."""

    start: Settings
    steps: int = 0
    changes: dict[int, dict[str, Any]] = field(default_factory=dict)

    def snippet(self, waiting: dict[str, Any] | None = None) -> Snippet:
        """The call and the command that end in this state. `waiting` are changes that have yet to act."""
        note = (
            f"\n# From the next step: {', '.join(f'{k}={v}' for k, v in waiting.items())}" if waiting else ""
        )
        python = (
            "import hopinion as hp\n"
            f"society = {call('hp.Society', **self.start.arguments())}\n"
            f"result = {call('hp.simulate', 'society', **self._options())}"
        )
        return Snippet(python + note, f"hopinion run {flags(self.start.arguments() | self._options())}{note}")

    def data(self, progress: Progress | None = None) -> bytes:
        """A zip archive with every step's overlaps, the whole result, and the code."""
        result = hp.simulate(self.start.society(), record_every=1, progress=progress, **self._options())
        overlaps = result["overlap_history"].isel(sample=0, drop=True).rename("overlap").to_dataframe()
        with tempfile.TemporaryDirectory() as folder:
            hp.save(result, path := Path(folder, "run.nc"))
            return archive(self.snippet(), {"overlaps.csv": overlaps.to_csv(), "run.nc": path.read_bytes()})

    def _options(self) -> dict[str, Any]:
        options = {"steps": self.steps, "samples": 1, "seed": self.start.seed, "engine": ENGINE}
        return options | ({"changes": self.changes} if self.changes else {})


class Playback:
    """One run, which follows the controls."""

    def __init__(self) -> None:
        self.playing = False
        self.speed = 10  # steps a second

    def start(self, settings: Settings | None = None) -> None:
        """Go back to step 0, with these settings or the present ones."""
        settings = settings or self.settings
        self.run = hp.Run(settings.society(), seed=settings.seed, engine=ENGINE)
        self.settings: Settings = settings
        self.in_force = settings
        self.recipe = Recipe(settings)
        self.seats = pictures.seating(self.run.patterns, settings.side)
        self.history: list[tuple[int, float, np.ndarray]] = []  # step, p, overlaps
        self._observe()

    def configure(self, values: dict[str, Any]) -> None:
        """Follow the controls. What cannot change in a running society starts a new one."""
        settings = Settings(**values)
        differences = settings.changes_from(self.settings)
        if differences and not (self.run.step and differences.keys() <= set(_LIVE)):
            self.start(settings)
        self.settings = settings

    @property
    def waiting(self) -> dict[str, Any]:
        """Changes wait for the next step, so that a control moved there and back leaves no trace."""
        return self.settings.changes_from(self.in_force)

    @property
    def at_rest(self) -> bool:
        """Whether the society has frozen since its last change, so that steps would change nothing."""
        return self.outcomes["frozen_step"] > max(self.recipe.changes, default=-1) and not self.waiting

    def play(self, playing: bool) -> None:
        self.playing = playing

    def step(self) -> None:
        """Pause, and make one step."""
        self.playing = False
        self.advance(1)

    def advance(self, steps: int) -> None:
        if self.run.step >= MOST_STEPS:
            self.playing = False
            raise InputError(f"the explorer stops after {MOST_STEPS:,} steps; Reset starts again")
        changes = self.recipe.changes
        if waiting := self.waiting:
            self.run.change(**waiting)
            changes, self.in_force = changes | {self.run.step: waiting}, self.settings
        self.run.advance(min(steps, MOST_STEPS - self.run.step))
        self.recipe = replace(self.recipe, steps=self.run.step, changes=changes)
        self._observe()

    def tick(self) -> float | None:
        """Move on by one frame. Returns the seconds until the next, or None if nothing is moving."""
        if not self.playing or self.at_rest:
            return None
        self.advance(max(1, self.speed // FRAME_RATE))
        return 1 / min(self.speed, FRAME_RATE)

    def _observe(self) -> None:
        self.outcomes = self.run.outcomes
        self.faces = self.run.state[:, self.seats] > 0
        self.history.append((self.run.step, self.in_force.p, self.outcomes["overlap"]))

    def verdict(self) -> tuple[str, str]:
        """A headline, and a line of detail."""
        outcomes, votes = self.outcomes, np.bincount(abs(self.outcomes["opinion"]), minlength=3)
        tally = f"{votes[1]} {pictures.NAMES[0]}, {votes[2]} {pictures.NAMES[1]}, {votes[0]} undecided"
        if self.in_force.core:
            return "The core wins the vote" if outcomes["victory"] else "No victory for the core", tally
        if outcomes["consensus"]:
            signs = "unanimous" if outcomes["unanimous"] else "not unanimous: some hold its negative"
            since = f"Since step {outcomes['consensus_step']:,.0f}; {signs}"
            return f"Consensus on the {pictures.NAMES[votes.argmax() - 1]}", since
        return "No consensus", tally
