"""A pulse is a small array that a running kernel shares with its caller, for progress and for Ctrl-C."""

import numpy as np

STOP, DONE = 16, 17  # places in a pulse
IN_PYTHON = 18  # the place at which a job may add up the CPU seconds that it spends between kernels
PAUSE, ABANDON = 1, 2  # values at STOP: return with a whole state, or at once


def new_pulse() -> np.ndarray:
    """A pulse, with margins so that it shares no cache line with another array."""
    return np.zeros(35)
