"""Choosing the frames of a video that are worth labelling, and carrying boxes from one to the next."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from detector.arrays import Pixels
from detector.datasets.dataset import VideoTime
from detector.editing.document import Document
from detector.editing.photo import Box, Photo, corners_of
from detector.media.photos import write_image
from detector.media.picture import Frame, spaced
from detector.media.video.file import VideoFile
from detector.system.files import unused_name
from detector.system.progress import Progress
from detector.tracking.flow import THUMBNAIL, changed_share, follow_boxes, in_view

_FEW_FRAMES, _MOST_FRAMES = 40, 200
_LEAST_GAP_SECONDS, _USUAL_GAP_SECONDS = 0.25, 1.0
_SEEK_SECONDS = 4.0
"""Across a longer gap, seeking is quicker than decoding."""
_DIFFERENT_SHARE = 0.002
_CARRY_SECONDS = 10.0


def save_frames(path: Path, document: Document, progress: Progress) -> None:
    """Adds frames from all over the video to the document, but none that is like an earlier one."""
    kept: list[Pixels] = []
    photos, splits = [], document.training_splits
    with VideoFile(path) as video:
        document.claim()
        # In a hidden folder until all are there, so that a kill leaves nothing that looks like a set.
        draft = document.folder / ".frames"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        images = unused_name(document.folder / "images" / f"{path.stem[:60]}-frames".replace(".", "-"))
        try:
            for frame in _spread(video):
                progress.check_in(round(frame.time), round(video.duration))
                thumbnail = frame.picture.grey(THUMBNAIL)
                if all(changed_share(thumbnail, other) > _DIFFERENT_SHARE for other in reversed(kept)):
                    kept.append(thumbnail)
                    name = f"{frame.index:07}.jpg"
                    write_image(draft / name, frame.picture.rgb())
                    moment = VideoTime(path, round(frame.time, 4))
                    photos.append(Photo(images / name, frame.picture.size, splits=splits, video_time=moment))
            images.parent.mkdir(exist_ok=True)
            draft.rename(images)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        document.notes += video.warnings
    document.add(path, photos)
    document.save()


def _spread(video: VideoFile) -> Iterator[Frame]:
    gap = min(max(video.duration / _FEW_FRAMES, _LEAST_GAP_SECONDS), _USUAL_GAP_SECONDS)
    gap = max(gap, video.duration / _MOST_FRAMES)
    if gap < _SEEK_SECONDS:
        with closing(video.frames()) as frames:
            yield from spaced(frames, gap, lambda frame: frame)
        return
    for time in np.arange(_MOST_FRAMES) * gap:
        with closing(video.frames_from(float(time))) as frames:
            yield from islice(frames, 1)


def can_carry(before: Photo, after: Photo) -> bool:
    """From a checked frame to a later one of its video that has no labels yet."""
    first, second = before.video_time, after.video_time
    if not (first and second and before.checked and before.boxes and after.status == "unlabelled"):
        return False
    is_near = first.video == second.video and 0 < second.time - first.time <= _CARRY_SECONDS
    return is_near and first.video.is_file()


def carried_boxes(before: Photo, after: Photo) -> list[Box]:
    """Proposals for `after`, moved there by optical flow through the frames between."""
    assert before.video_time and after.video_time and after.size
    boxes = corners_of(before.boxes)
    with (
        VideoFile(before.video_time.video) as video,
        closing(video.frames_from(before.video_time.time + 1e-3)) as frames,
    ):
        for frame, moved in follow_boxes(boxes, frames):
            boxes = moved
            if frame.time >= after.video_time.time - 1e-3:
                break
    inside, are_visible = in_view(boxes, after.size)
    return [
        Box(tuple(corners), box.label, proposed=True)
        for box, corners, visible in zip(before.boxes, inside.tolist(), are_visible, strict=True)
        if visible
    ]
