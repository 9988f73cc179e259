"""Classes: the neurons that have the same value in every pattern. See `setting.class_sign`."""

import numpy as np

from hopinion.kernels.binomial import draw_binomial
from hopinion.kernels.compile import inline
from hopinion.society.setting import class_sign


def class_sizes(patterns: np.ndarray) -> np.ndarray:
    """The number of neurons in each class of patterns of shape (P, N)."""
    bits = sum((pattern > 0).astype(np.int32) << place for place, pattern in enumerate(patterns))
    return np.bincount(bits, minlength=2 ** len(patterns))


@inline
def split_classes(sizes: np.ndarray, neurons: float, stream: np.ndarray) -> None:
    """Draw the sizes of the classes of random patterns."""
    sizes[0], known = int(neurons), 1
    while known < len(sizes):  # each pattern halves every class so far
        for bits in range(known):
            sizes[known + bits] = draw_binomial(stream, int(sizes[bits]), 0.5)
            sizes[bits] -= sizes[known + bits]
        known *= 2


@inline
def opinion_chance(opinion: int, bits: int, noise: float) -> float:
    """The chance of +1 in a class, for someone set on a signed opinion; 0 stands for random bits."""
    if opinion == 0:
        return 0.5
    return 1 - noise if class_sign(bits, abs(opinion) - 1) * opinion > 0 else noise
