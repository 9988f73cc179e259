"""Ready-made experiments with the single network."""

from typing import NamedTuple

from hopinion.explorer.memory import Lab


class Lesson(NamedTuple):
    learning: str
    random: int
    letters: str
    cue: str  # "damaged", "intact" or "mixed"
    story: str

    def set_up(self, lab: Lab, damage: float) -> None:
        lab.begin(self.learning, self.random, self.letters)
        if self.cue == "damaged":
            lab.damage(damage)
        elif self.cue == "mixed":
            lab.mix()


LESSONS = {
    "Repair": Lesson(
        "hebb",
        0,
        "",
        "damaged",
        "Press Recall: neurons flip one at a time, each flip lowers the energy, and the picture returns.",
    ),
    "Letters": Lesson(
        "pseudo-inverse",
        0,
        "HOPFIELD",
        "damaged",
        "Letters resemble each other. The pseudo-inverse rule recalls them, but Hebb's rule fails.",
    ),
    "Overload": Lesson(
        "hebb",
        300,
        "",
        "intact",
        "Among 300 random patterns, even the intact heart falls apart on Recall. "
        "Set 100, and click the heart to try again.",
    ),
    "Spurious": Lesson(
        "hebb",
        0,
        "",
        "mixed",
        "This mixture was never stored, yet Recall cannot leave it. Heat and cool shakes the network out.",
    ),
}
