"""Writing a film as a GIF. What holds still is drawn only once."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from hopinion.runs.writing import PICTURE, replacing

MOST_FRAMES = 200


class Film(NamedTuple):
    """A picture of the last step, which can be turned to the others."""

    ax: Axes
    steps: list[int]
    show: Callable[[int], list[Any]]  # turns it to a step; returns the artists that change, the lowest first


def write_gif(film: Film, path: str | os.PathLike, fps: float) -> None:
    """Write a frame for each step."""
    # Pillow's own choice of colours, the median cut, takes longer than drawing the frame.
    frames = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in _frames(film))
    with replacing(path, PICTURE) as draft:
        next(frames).save(draft, "GIF", save_all=True, append_images=frames, duration=1000 / fps, loop=0)


def _frames(film: Film) -> Iterator[Image.Image]:
    figure = film.ax.get_figure(root=True)
    assert figure is not None
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # laid out once, for the last step, so that the film holds still
    changing = [artist for artist in film.show(film.steps[-1]) if artist.get_visible()]
    plt.setp(changing, visible=False)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    plt.setp(changing, visible=True)
    for step in film.steps:
        canvas.restore_region(background)
        for artist in film.show(step):
            film.ax.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
