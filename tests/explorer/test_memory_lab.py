from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopinion as hp
from hopinion.explorer import pictures
from hopinion.explorer.desk import MOST_PICTURES, Desk
from hopinion.explorer.lessons import LESSONS, lesson_of
from hopinion.explorer.memory import Lab

STRIPES = np.indices((32, 32))[0] % 2 == 0


def lesson(name, **values):
    (lab := Lab()).edit(LESSONS[name].set_up)
    for control, value in values.items():
        lab.move(control, value)
    return lab


def watch(lab, run=Lab.recall):
    run(lab)
    while lab.tick():
        pass
    return lab.verdict()[0]


def names(lab):
    return [picture.name for picture in lab.desk.store.pictures]


def test_a_damaged_picture_returns_as_the_energy_falls():
    lab = lesson("Repair")
    heart = lab.desk.store.pictures[0].pattern
    assert (lab.desk.state != heart).sum() == 307
    assert watch(lab) == "Recalled “heart”"
    energies = [moment.energy for moment in lab.history]
    assert len(energies) > 20 and np.diff(energies).max() <= 0
    assert energies[-1] == lab.net.energy(heart)


@pytest.mark.parametrize(
    ("name", "values", "recalls"),
    [
        ("Repair", {}, True),
        ("Letters", {}, True),
        ("Letters", {"learning": "hebb"}, False),
        ("Overload", {}, False),
        ("Overload", {"random": 100}, True),
        ("Spurious", {}, False),
        ("Dense", {}, True),
        ("Dense", {"learning": "hebb"}, False),
    ],
)
def test_a_story_holds_for_every_picture_and_other_seeds(name, values, recalls):
    lab = lesson(name, **values)
    assert watch(lab).startswith("Recalled" if recalls else "Stuck")
    for seed in range(16):
        desk = replace(lab.desk, seed=seed).choosing(seed % len(names(lab)))
        desk = {"damaged": desk.damaged(), "mixed": desk.mixed(), "intact": desk}[LESSONS[name].cue]
        ending = lab.net.recall(desk.state, seed=seed)
        assert lesson_of(desk) == name
        assert (ending.found == "pattern" and ending.pattern == desk.chosen) == recalls


def test_alike_pictures_get_advice():
    assert "need the pseudo-inverse" in lesson("Letters", learning="hebb").report()


@pytest.mark.parametrize("values", [{"damage": 0.41}, {"temperature": 0.5}, {"random": 200}])
def test_a_lesson_ends_with_its_settings_and_restores_them(values):
    lab = lesson("Letters", **values)
    assert lesson_of(lab.desk) is None
    lab.edit(LESSONS["Letters"].set_up)
    assert lab.values == lesson("Letters").values


def test_a_lesson_does_not_return_with_the_slider_alone():
    lab = lesson("Letters", damage=0.5)
    lab.edit(Desk.damaged)
    lab.move("damage", 0.3)
    assert lesson_of(lab.desk) is None


def test_heat_frees_a_mixture():
    lab = lesson("Spurious")
    assert watch(lab) == "Stuck in a mixture"
    assert watch(lab, Lab.anneal).startswith("Recalled")
    assert (lab.ending.distance, lab.values["temperature"], lesson_of(lab.desk)) == (0, 0, "Spurious")


def test_heating_and_cooling_by_hand_carries_the_state_on():
    lab = lesson("Spurious", temperature=0.7)
    lab.recall()
    while lab.history[-1].step < 30:
        lab.tick()
    warm = lab.desk.state
    lab.move("temperature", 0)
    np.testing.assert_array_equal(lab.trial.cue, warm)
    assert watch(lab, Lab.tick).startswith("Recalled")


@pytest.mark.parametrize(
    ("name", "values", "run"),
    [
        ("Letters", {"temperature": 0.4}, Lab.recall),
        ("Overload", {}, Lab.recall),
        ("Overload", {}, Lab.anneal),
        ("Dense", {}, Lab.recall),
    ],
)
def test_the_call_and_the_command_end_in_the_state_shown(name, values, run, unpack, python, shell):
    watch(lab := lesson(name, **values), run)
    unpack(lab.trial.data())
    np.testing.assert_array_equal(hp.hopfield.read_image("end.png"), lab.desk.state)
    for program, file in ((python, "repeat.py"), (shell, "repeat.sh")):
        program(Path(file).read_text())
        np.testing.assert_array_equal(hp.hopfield.read_image("repeat.png"), lab.desk.state)
        Path("repeat.png").unlink()
    assert pd.read_csv("energy.csv").energy.iloc[-1] == pytest.approx(lab.history[-1].energy)


def test_a_quick_stroke_has_no_gaps_and_is_undone_whole():
    (lab := lesson("Repair")).edit(Desk.cleared)
    for across, joined in ((0, False), (0.1, True), (9, True)):
        lab.draw(across, 0.25, joined)
    assert (lab.desk.state[7:9] == 1).all() and (lab.desk.state == 1).sum() == 64
    lab.undo()
    assert (lab.desk.state == -1).all()


ACTIONS = [
    *(lambda lab, change=change: lab.edit(change) for change in (Desk.damaged, Desk.cleared, Desk.mixed)),
    *(lambda lab, change=change: lab.edit(change) for change in (Desk.forgetting, Desk.storing_drawing)),
    lambda lab: lab.edit(Desk.bringing_back),
    lambda lab: lab.edit(LESSONS["Spurious"].set_up),
    lambda lab: lab.draw(0.1, 0.1, False),
    lambda lab: lab.move("learning", "dense"),
    watch,
]


@given(st.lists(st.sampled_from(ACTIONS), max_size=6))
def test_all_work_can_be_undone_and_redone(actions):
    def work():
        return names(lab), lab.desk.state.tolist(), lab.net.learning, len(lab.desk.set_aside)

    lab = lesson("Repair")
    done = [work()]
    for action in actions:
        try:
            action(lab)
        except hp.InputError:
            assert work() == done[-1]
        done.append(work())
    passed = [work()]
    while lab.earlier:
        lab.undo()
        passed.append(work())
    assert passed[-1] == done[0] and all(each in passed for each in done)
    while lab.undone:
        lab.redo()
    assert work() == done[-1]


def test_a_lesson_loses_neither_the_users_pictures_nor_their_rule():
    lab = lesson("Repair", learning="storkey", random=10)
    lab.edit(Desk.storing_file, "stripes.png", pictures.as_png(STRIPES))
    for name in ("Letters", "Overload"):
        lab.edit(LESSONS[name].set_up)
    lab.edit(Desk.storing_letters, "Z")
    lab.edit(Desk.bringing_back)
    assert names(lab) == [*pictures.NAMES, "stripes.png", "Z"]
    assert (lab.net.learning, lab.net.pattern_count, lab.desk.set_aside) == ("storkey", 15, ())
    np.testing.assert_array_equal(lab.net.patterns[3] > 0, STRIPES)


def test_pictures_that_do_not_fit_together_take_turns():
    lab = lesson("Repair")
    lab.edit(Desk.storing_letters, "ABCDEFGHIJKLM")
    lab.edit(LESSONS["Repair"].set_up)
    lab.edit(Desk.storing_letters, "Z")
    for last in "MZ":
        lab.edit(Desk.bringing_back)
        assert names(lab)[-1] == last


def test_refusals_leave_the_store_alone():
    lab = lesson("Repair")
    for message, *edit in (
        (r"“notes\.txt” was not stored: it is not a picture", Desk.storing_file, "notes.txt", b"words"),
        (f"room for {MOST_PICTURES} pictures", Desk.storing_letters, "abcdefghijklmnopqrstuvwxyz" * 10**4),
        (
            "already stored, as “heart”",
            Desk.storing_file,
            "again.png",
            pictures.as_png(lab.net.patterns[0] > 0),
        ),
    ):
        with pytest.raises(hp.InputError, match=message):
            lab.edit(*edit)
    assert len(names(lab)) == len(lab.net.patterns) == 3
    lab.edit(Desk.forgetting)
    with pytest.raises(hp.InputError, match="needs three pictures"):
        lab.edit(Desk.mixed)
    lab.edit(Desk.forgetting)
    with pytest.raises(hp.InputError, match="at least one picture"):
        lab.edit(Desk.forgetting)
    with pytest.raises(hp.InputError, match="too deep"):
        lesson("Dense").anneal()
