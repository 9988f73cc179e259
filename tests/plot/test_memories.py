import matplotlib.pyplot as plt
import numpy as np
import pytest
from plain_network import spins

import hopinion as hp


def test_flat_patterns_are_folded_and_long_lists_are_cut():
    ax = hp.plot.patterns(spins(1, 70, 7))
    assert len(ax.images) == 64
    assert "64 of 70" in ax.get_title("right")
    assert np.array_equal(ax.images[3].get_array().compressed(), spins(1, 70, 7)[3])
    plt.close()


def test_an_energy_curve_for_each_cue():
    net = hp.Hopfield.store(spins(1, 2, 100))
    result = net.recall(spins(2, 3, 100), record_every=0.1, seed=1)
    assert np.array_equal([line.get_ydata() for line in hp.plot.energy(result).lines], result.energy_history)
    plt.close()
    with pytest.raises(hp.InputError, match="one cue"):
        hp.plot.recall(net, result)
