"""What the kernels of the steps are given."""

from typing import NamedTuple

import numpy as np

PERIOD, STEPS = range(2)  # places in a cue's ending


class Settings(NamedTuple):
    """What is the same for every cue. The last value of an array stands for all later ones."""

    bars: np.ndarray  # by row: the sum from which on it fires, in the engine's units
    temperatures: np.ndarray  # by step, in the engine's units
    cold_from: int  # the step from which on the temperature stays 0
    first: int  # the steps that have been made
    last: int  # the steps to have made
    neurons: int
    apart: int  # the rows from one cue's network to the next one's; 0 if they share one
    frame: int  # the first to be taken
    wait: int  # updates before it
    stride: int  # updates between frames
    share: float  # what one cue counts in a report of progress


class Batch(NamedTuple):
    """What each cue has of its own. All but `clamped` is changed in place."""

    states: np.ndarray  # (cues, 64 × words) int8, padded with zeros
    tallies: np.ndarray  # (cues, any)
    clamped: np.ndarray  # (cues or 1, N or 0) bool
    frames: np.ndarray  # (cues, frames or 0, words) uint64; left alone after a cue has stopped
    ends: np.ndarray  # (cues, 2) int64: the period, which is 0 until it has stopped, and the steps made
