"""A video with something to hide, a model that finds it, and a judge of whether it shows."""

import base64
import io
import re
import time

import av
import numpy as np
from PIL import Image

from tests.helpers.support import ScriptedModel

SIZE, SIDE, RATE, FRAMES = (400, 224), 64, 20, 40
_BLUE, _YELLOW = (0, 0, 255), (255, 255, 0)


def scene(index, appears=0):
    """A blue and yellow chequerboard crosses a grey picture. Blurred, it is grey too."""
    pixels = np.full((SIZE[1], SIZE[0], 3), 128, np.uint8)
    if index >= appears:
        squares = (np.indices((SIDE, SIDE)) // 4).sum(axis=0) % 2
        left = 40 + 2 * index
        pixels[80 : 80 + SIDE, left : left + SIDE] = np.array([_BLUE, _YELLOW])[squares]
    return pixels


def write_video(path, appears=0, rate=RATE):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", rate=rate, width=SIZE[0], height=SIZE[1], options={"crf": "8"})
        for index in range(FRAMES):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(scene(index, appears), "rgb24")))
        video.mux(stream.encode())
    return path


def _blue(pixels):
    pixels = np.asarray(pixels).astype(int)
    return pixels[..., 2] - pixels[..., :2].max(axis=-1) > 115


def shows(pixels):
    return _blue(pixels).sum() > 20


def spotter(seconds=0.0, from_left=0, **info):
    """Finds the chequerboard as a person, but only once its left edge has reached `from_left`."""

    def see(picture):
        time.sleep(seconds)
        rows, columns = np.nonzero(_blue(picture.rgb()))
        if not len(rows) or columns.min() < from_left:
            return []
        return [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.9, 0]]

    return ScriptedModel(see, **info)


def frames_of(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def photos_in(page):
    encoded = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", page.read_text(encoding="utf-8"))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in encoded]
