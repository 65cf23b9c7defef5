"""Reading any source as frames, and saying what of it was left out."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from detector.media.photos import read_first_page
from detector.media.picture import Frame, Still
from detector.media.sources import Photo, Source, Video
from detector.media.video.file import VideoFile
from detector.media.video.reconnect import live_frames
from detector.system.progress import Progress


@dataclass(frozen=True)
class Reader:
    frames: Generator[Frame, None, None]
    warnings: list[str] = field(default_factory=list)
    """It grows while the frames are read."""
    frame_count: int | None = None
    """An estimate, for progress bars."""
    video: VideoFile | None = None


@contextmanager
def open_source(source: Source, progress: Progress | None = None, lag: float = 0.0) -> Iterator[Reader]:
    """A live source runs until `progress` stops it, and drops the frames that are over `lag` seconds old."""
    if isinstance(source, Photo):
        pixels, pages = read_first_page(source.path)
        warnings = (
            [f"{source.path} has {pages} pages or frames. Only the first was read."] if pages > 1 else []
        )
        yield Reader((frame for frame in [Frame(Still(pixels), file=source.path)]), warnings, 1)
    elif isinstance(source, Video):
        with VideoFile(source.path) as video, closing(video.stretch(source.start, source.end)) as frames:
            yield Reader(frames, video.warnings, video.frame_count, video)
    else:
        with closing(live_frames(source, progress or Progress(), lag)) as frames:
            yield Reader(frames)
