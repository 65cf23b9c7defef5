"""A textured square that goes where a test says, seen by a scripted model."""

import numpy as np

from detector.media.picture import Frame, Still
from detector.pipeline.job import Job
from detector.pipeline.run import run_video
from tests.helpers.support import ScriptedModel

TEXTURE = np.kron(
    np.random.default_rng(0).integers(100, 255, (10, 10, 3), np.uint8), np.ones((4, 4, 1), np.uint8)
)


def follow(xs, y=50, missed=(), see=None, **options):
    """The results for a textured square whose left edge is at each of `xs` in turn."""
    rows = {}

    def frames():
        for index, x in enumerate(xs):
            pixels = np.zeros((200, 400, 3), np.uint8)
            pixels[y : y + 40, x : x + 40] = TEXTURE
            picture = Still(pixels)
            rows[picture] = [] if index in missed else [[x, y, x + 40, y + 40, 0.9, 0]]
            rows[picture] = see(index, rows[picture]) if see else rows[picture]
            yield Frame(picture, index, index / 30, 1 / 30)

    stream = run_video(Job.of([ScriptedModel(rows.get)], **options), frames())
    return [result for (result,) in stream]
