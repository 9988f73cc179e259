import numpy as np
import pandas as pd
import pytest

import hopinion as hp
from hopinion.explorer import pictures
from hopinion.explorer.lessons import LESSONS
from hopinion.explorer.memory import MOST_PICTURES, Lab


def lesson(name):
    LESSONS[name].set_up(lab := Lab(), 0.3)
    return lab


def watch(lab, run=Lab.recall):
    run(lab)
    while lab.tick():
        pass
    return lab.verdict()[0]


def test_a_damaged_picture_returns_as_the_energy_falls():
    lab = lesson("Repair")
    assert (lab.state != lab.pictures[0].pattern).sum() == 307
    assert watch(lab) == "Recalled “heart”"
    energies = [moment.energy for moment in lab.history]
    assert len(energies) > 20 and np.diff(energies).max() <= 0
    assert energies[-1] == lab.net.energy(lab.pictures[0].pattern)


def test_letters_need_the_pseudo_inverse():
    assert watch(lesson("Letters")) == "Recalled “H”"
    (lab := lesson("Letters")).configure("hebb", 0, 0)
    assert watch(lab).startswith("Stuck")
    assert "need the pseudo-inverse" in lab.report()


def test_an_overloaded_network_loses_an_intact_picture():
    assert watch(lesson("Overload")) == "Stuck in a spurious state"
    (lab := lesson("Overload")).configure("hebb", 100, 0)
    assert watch(lab) == "Recalled “heart”"


def test_heat_frees_a_mixture():
    lab = lesson("Spurious")
    assert watch(lab) == "Stuck in a mixture"
    assert watch(lab, Lab.anneal).startswith("Recalled")
    assert lab.ending.distance == 0


def test_heating_and_cooling_by_hand_carries_the_state_on():
    lab = lesson("Spurious")
    lab.configure("hebb", 0, 0.7)
    lab.recall()
    while lab.history[-1].step < 30:
        lab.tick()
    warm = lab.state
    lab.configure("hebb", 0, 0)
    np.testing.assert_array_equal(lab.trial.cue, warm)
    assert watch(lab, Lab.tick).startswith("Recalled")


@pytest.mark.parametrize(
    ("name", "temperature", "run"),
    [("Letters", 0.4, Lab.recall), ("Overload", 0, Lab.recall), ("Overload", 0, Lab.anneal)],
)
def test_the_call_and_the_command_end_in_the_state_shown(name, temperature, run, unpack, python, shell):
    lab = lesson(name)
    lab.configure(lab.learning, lab.random, temperature)
    watch(lab, run)
    unpack(lab.trial.data())
    np.testing.assert_array_equal(python(lab.trial.snippet().python).state, lab.state)
    shell(lab.trial.snippet().command, "--result", "found.png")
    for file in ("found.png", "end.png"):
        np.testing.assert_array_equal(hp.hopfield.read_image(file), lab.state)
    assert pd.read_csv("energy.csv").energy.iloc[-1] == pytest.approx(lab.history[-1].energy)


def test_a_quick_stroke_has_no_gaps():
    (lab := lesson("Repair")).clear()
    lab.draw(0, 0.25, 1, joined=False)
    lab.draw(1, 0.25, 1, joined=True)
    assert (lab.state[7:9] == 1).all() and (lab.state == 1).sum() == 64


def test_a_lesson_does_not_lose_the_users_pictures():
    lab, stripes = lesson("Repair"), np.indices((32, 32))[0] % 2 == 0
    lab.store_upload("stripes.png", pictures.as_png(stripes))
    for name in ("Letters", "Overload"):
        LESSONS[name].set_up(lab, 0.3)
    lab.bring_back()
    assert [picture.name for picture in lab.pictures] == [*pictures.NAMES, "stripes.png"]
    np.testing.assert_array_equal(lab.net.patterns[3] > 0, stripes)


def test_refusals_leave_the_store_alone():
    lab = lesson("Repair")
    with pytest.raises(hp.InputError, match=r"notes\.txt is not a picture"):
        lab.store_upload("notes.txt", b"words")
    with pytest.raises(hp.InputError, match=f"at most {MOST_PICTURES} pictures"):
        lab.store_letters("x" * 10**6)
    assert len(lab.pictures) == len(lab.net.patterns) == 3
    lab.forget()
    with pytest.raises(hp.InputError, match="needs three pictures"):
        lab.mix()
    lab.forget()
    with pytest.raises(hp.InputError, match="at least one picture"):
        lab.forget()
