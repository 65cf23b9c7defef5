"""Finding the next moment in a file at which two models disagree."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from detector.boxes import iou
from detector.evaluation.agreement import agree
from detector.models.protocol import Model
from detector.sequence import detect_frames
from detector.settings import Settings
from detector.video.file import VideoFile
from detector.watcher import Watcher

_SAME_DISPUTE_IOU = 0.3


def next_disagreement(
    path: Path, after: float, models: Sequence[Model], settings: Settings, watcher: Watcher
) -> float | None:
    """Its time. A dispute that merely goes on from the frame at `after` is passed over."""
    known = None
    with (
        VideoFile(path) as video,
        closing(detect_frames(models, video.frames_from(after), settings)) as stream,
    ):
        for results in stream:
            found = [result.detections for result in results]
            disputed = np.concatenate(
                [each.boxes[only] for each, only in zip(found, agree(*found).only, strict=True)]
            )
            if known is not None and (iou(disputed, known).max(axis=1, initial=0) < _SAME_DISPUTE_IOU).any():
                return results[0].time
            known = disputed
            watcher.check_in(results[0].frame, video.frame_count)
    return None
