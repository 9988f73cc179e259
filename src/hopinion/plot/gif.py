"""Writing an animation as a GIF. What holds still is drawn only once."""

import io
import os
from base64 import b64encode
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from hopinion.errors import InputError
from hopinion.runs.threads import Progress
from hopinion.runs.writing import PICTURE, replacing, require_writable

MOST_FRAMES = 200


class MovingPicture(NamedTuple):
    """A picture of the last step, which can be turned to the others."""

    ax: Axes
    steps: list[int]
    show: Callable[[int], list[Any]]  # turns it to a step; returns the artists that change, the lowest first


class Animation:
    """An animation that a notebook shows. `gif` holds the bytes of its file."""

    def __init__(self, frames: Iterator[Image.Image], milliseconds: float | list[int]) -> None:
        file = io.BytesIO()
        next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)
        self.gif = file.getvalue()

    def save(self, path: str | os.PathLike) -> None:
        """Write it as a GIF."""
        require_gif(path)
        with replacing(path, PICTURE) as draft:
            draft.write_bytes(self.gif)

    def __repr__(self) -> str:
        return f"<Animation, a GIF of {len(self.gif):,} bytes>"

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{b64encode(self.gif).decode()}" alt="animation">'


def require_gif(path: str | os.PathLike) -> None:
    """Raise unless an animation can be written there."""
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"cannot write {path}: the name of an animation ends in .gif")
    require_writable(path, PICTURE)


def frames_of(picture: MovingPicture, progress: Progress | None) -> Iterator[Image.Image]:
    """A frame for each step, in the colours of a GIF."""
    for done, frame in enumerate(_frames(picture), 1):
        if progress:
            progress(done / len(picture.steps))
        # Pillow's own choice of colours, the median cut, takes longer than drawing the frame.
        yield frame.quantize(method=Image.Quantize.FASTOCTREE)


def _frames(picture: MovingPicture) -> Iterator[Image.Image]:
    figure = picture.ax.get_figure(root=True)
    assert figure is not None
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # laid out once, for the last step, so that the animation holds still
    changing = [artist for artist in picture.show(picture.steps[-1]) if artist.get_visible()]
    plt.setp(changing, visible=False)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    plt.setp(changing, visible=True)
    for step in picture.steps:
        canvas.restore_region(background)
        for artist in picture.show(step):
            picture.ax.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
