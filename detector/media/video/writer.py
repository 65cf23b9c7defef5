"""Writing H.264 MP4."""

import contextlib
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.stream import VideoStream

from detector.errors import UserError
from detector.media.video.file import VideoFile
from detector.media.video.sound import Sound
from detector.media.video.yuv import COLOUR_TAGS, YuvPicture
from detector.system.files import commit, partial_path

X264 = {"preset": "superfast", "crf": "23"}
_LIVE_RATE = Fraction(30)


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".m4v"):
        raise UserError(f"Cannot write video as {path.name}. End the name in .mp4.")


class VideoWriter:
    """Writes under a partial name, and takes the real one only at `finish`.

    Leaving the block any other way closes the partial file so that it plays.
    """

    def __init__(self, path: Path, source: VideoFile | None = None) -> None:
        """`source` gives the frame rate and the sound."""
        check_video_name(path)
        self.path, self.partial = path, partial_path(path)
        self._source, self._rate = source, source.rate if source else _LIVE_RATE
        self._tick = Fraction(1, self._rate.numerator * math.ceil(90_000 / self._rate.numerator))
        # A live recording cannot be made again, so it is written in fragments that survive a crash.
        flags = "faststart" if source else "hybrid_fragmented+frag_keyframe"
        options = {"movflags": flags, "movie_timescale": "90000"}
        self._container = av.open(f"file:{self.partial.resolve()}", "w", "mp4", container_options=options)
        self._stream: VideoStream | None = None
        self._sound: Sound | None = None
        self._last_pts, self._closed = -1, False

    @property
    def lost_sound_tracks(self) -> int:
        return self._sound.unreadable if self._sound else 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError, av.FFmpegError):
            self._close()

    def write(self, picture: YuvPicture, time: float, duration: float) -> None:
        """`picture` is a `copy`, and of the first one's size."""
        with self._naming_the_file():
            stream, frame = self._stream or self._start(picture), picture.frame
            frame.pts = self._last_pts = max(round(time / self._tick), self._last_pts + 1)
            frame.duration, frame.time_base = round(duration / self._tick), self._tick
            self._container.mux(stream.encode(frame))
            if self._sound:
                self._sound.write_until(time)

    def finish(self) -> None:
        with self._naming_the_file():
            if self._sound:
                self._sound.write_until(math.inf)
            self._close()
            commit(self.partial, self.path)

    def _start(self, picture: YuvPicture) -> VideoStream:
        frame = picture.frame
        self._stream = stream = self._container.add_stream(
            "libx264", self._rate, X264, width=frame.width, height=frame.height
        )
        codec = stream.codec_context
        stream.time_base = codec.time_base = self._tick
        codec.thread_type, codec.sample_aspect_ratio = "FRAME", picture.pixel_aspect
        for tag in COLOUR_TAGS:
            setattr(codec, tag, getattr(frame, tag))
        if self._source:
            self._sound = Sound(self._source, self._container)
        return stream

    def _close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            if self._stream:
                self._container.mux(self._stream.encode(None))
        finally:
            if self._sound:
                self._sound.close()
            self._container.close()

    @contextlib.contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(
                f"Could not write {self.path}: {error.strerror}. Make room, or choose another folder."
            ) from None
        except av.FFmpegError as error:
            raise UserError(
                f"Could not encode {self.path}: {error.strerror}. Convert the source to MP4."
            ) from None
