"""Finding the next moment in a file at which two models disagree."""

from contextlib import closing
from pathlib import Path

import numpy as np

from detector.media.video.file import VideoFile
from detector.ops.boxes import iou
from detector.ops.matching import agree
from detector.pipeline.job import Job
from detector.pipeline.run import run_video
from detector.system.progress import Progress

_SAME_DISPUTE_IOU = 0.3


def next_disagreement(path: Path, after: float, job: Job, progress: Progress) -> float | None:
    """Its time. A dispute that merely goes on from the frame at `after` is passed over."""
    known, plain = None, Job(job.models, job.settings)
    with (
        VideoFile(path) as video,
        closing(run_video(plain, video.frames_from(after))) as stream,
    ):
        for results in stream:
            found = [result.detections for result in results]
            disputed = np.concatenate(
                [each.boxes[only] for each, only in zip(found, agree(*found).only, strict=True)]
            )
            if known is not None and (iou(disputed, known).max(axis=1, initial=0) < _SAME_DISPUTE_IOU).any():
                return results[0].time
            known = disputed
            progress.check_in(results[0].frame, video.frame_count)
    return None
