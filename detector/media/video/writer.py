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
from detector.media.picture import is_large
from detector.media.video.file import VideoFile
from detector.media.video.sound import Sound
from detector.media.video.yuv import COLOUR_TAGS, YuvPicture
from detector.system.outputs import Output
from detector.system.wording import counted

X264 = {"preset": "superfast", "crf": "23", "b_strategy": "0"}
"""Deciding where B-frames go takes a fifth of the time, and at this preset gains nothing."""
_LARGE_X264 = X264 | {"x264-params": "sliced-threads=1:sync-lookahead=0:bframes=2:b-pyramid=none:weightp=0"}
"""x264 needs 40 MB for each 4K frame that it holds. This halves its memory, and the file grows by a sixth."""
_LIVE_RATE = Fraction(30)
# A live recording cannot be made again, so each frame is written at once, in a form that outlasts a kill.
_LIVE_X264 = X264 | {"tune": "zerolatency"}
_LIVE_MP4 = {"movflags": "hybrid_fragmented+frag_every_frame", "flush_packets": "1"}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".m4v"):
        raise UserError(f"Cannot write video as {path.name}. End the name in .mp4.")


class VideoWriter:
    """Writes an output's partial file. However the block is left, that file is closed so that it plays."""

    def __init__(self, output: Output, source: VideoFile | None = None) -> None:
        """`source` gives the frame rate and the sound. Without one, this is a live recording."""
        self._output = output
        self._source, self._rate = source, source.rate if source else _LIVE_RATE
        self._tick = Fraction(1, self._rate.numerator * math.ceil(90_000 / self._rate.numerator))
        options = {"movie_timescale": "90000", **({"movflags": "faststart"} if source else _LIVE_MP4)}
        self._container = av.open(f"file:{output.partial.resolve()}", "w", "mp4", container_options=options)
        self._stream: VideoStream | None = None
        self._sound: Sound | None = None
        self._last_pts, self._closed = -1, False
        self._first_time = 0.0

    @property
    def left_out(self) -> list[str]:
        """What the source has and the copy lacks."""
        parts = []
        if self._sound and self._sound.unreadable:
            parts.append(f"{counted(self._sound.unreadable, 'sound track')} that cannot be decoded")
        if self._source and self._source.has_subtitles:
            parts.append("its subtitles")
        return parts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError, av.FFmpegError):
            self._close()

    def write(self, picture: YuvPicture, time: float, duration: float) -> None:
        """`picture` is a `copy`, and of the first one's size."""
        with self._naming_the_file():
            stream, frame = self._stream or self._start(picture, time), picture.frame
            time -= self._first_time
            frame.pts = self._last_pts = max(round(time / self._tick), self._last_pts + 1)
            frame.duration, frame.time_base = round(duration / self._tick), self._tick
            self._container.mux(stream.encode(frame))
            if self._sound:
                self._sound.write_until(time)

    def finish(self) -> None:
        with self._naming_the_file():
            if self._sound:
                self._sound.write_rest()
            self._close()

    def _start(self, picture: YuvPicture, time: float) -> VideoStream:
        frame, for_files = picture.frame, _LARGE_X264 if is_large(picture.size) else X264
        self._stream = stream = self._container.add_stream(
            "libx264",
            self._rate,
            for_files if self._source else _LIVE_X264,
            width=frame.width,
            height=frame.height,
        )
        codec = stream.codec_context
        stream.time_base = codec.time_base = self._tick
        codec.thread_type = "FRAME" if self._source else "SLICE"
        codec.sample_aspect_ratio = picture.pixel_aspect
        for tag in COLOUR_TAGS:
            setattr(codec, tag, getattr(frame, tag))
        if self._source:
            self._first_time = time if self._source.span and self._source.span[0] else 0.0
            self._sound = Sound(self._source, self._container, self._first_time)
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
            with self._output.naming_failures():
                yield
        except av.FFmpegError as error:
            raise UserError(
                f"Could not encode {self._output.path}: {error.strerror}. Convert the source to MP4."
            ) from None
