"""The run as a GIF, a step to a frame."""

from typing import IO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from perceptron_lab.plots.figure import add_legend, caption, draw_points, draw_regions, draw_ring
from perceptron_lab.plots.story import Story

MOST_FRAMES = 60


def write_gif(story: Story, file: IO[bytes]) -> None:
    figure = Figure(figsize=(6.4, 5.6))
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.12, 0.17, 0.84, 0.72))
    add_legend(axes, draw_points(axes, story), "boundary")
    frames = []
    for step in story.some_steps(MOST_FRAMES):
        drawn = draw_regions(axes, story, step) + draw_ring(axes, story, step, "black")
        axes.set_title(f"{caption(step)}\ntraining errors: {step.errors:,}", fontsize=10)
        canvas.draw()  # type: ignore[no-untyped-call]
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))  # type: ignore[no-untyped-call]
        for artist in drawn:
            artist.remove()
    pauses = [900 if len(frames) <= 15 else 250] * (len(frames) - 1) + [2500]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0)
