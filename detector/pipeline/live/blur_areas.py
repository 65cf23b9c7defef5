"""Following an area that the user drew through the next frames of a file."""

from contextlib import closing
from pathlib import Path

import numpy as np

from detector.arrays import Floats, Size
from detector.media.video.file import VideoFile
from detector.ops.boxes import centres, from_centres, sizes
from detector.system.progress import Progress
from detector.tracking.flow import follow_boxes
from detector.tracking.regions import BlurArea

_GROWTH_A_SECOND, _MOST_GROWTH = 0.1, 0.4
"""Optical flow drifts, and the object may come nearer."""
_STEP_SECONDS = 0.1


def follow_area(
    path: Path, picture: Size, box: Floats, start: float, seconds: float, progress: Progress
) -> BlurArea:
    """`box` is in fractions of the picture, on the frame that shows at `start`."""
    rows: list[tuple[float, ...]] = []
    with VideoFile(path) as video, closing(video.frames_from(start)) as frames:
        scale = np.array(picture * 2)
        for frame, moved in follow_boxes(box[None] * scale, frames):
            boxes = moved / scale
            growth = 1 + min(_GROWTH_A_SECOND * max(frame.time - start, 0), _MOST_GROWTH)
            (grown,) = from_centres(centres(boxes).clip(0, 1), sizes(boxes) * growth)
            if len(rows) > 1 and rows[-1][0] - rows[-2][0] < _STEP_SECONDS:
                rows.pop()
            rows.append((round(frame.time, 4), *grown.round(4).tolist()))
            progress.check_in(round(1000 * (frame.time - start)), round(1000 * seconds))
            if frame.time >= start + seconds:
                break
    return BlurArea(tuple(rows))
