"""A video file."""

import contextlib
import itertools
import math
from collections.abc import Generator
from pathlib import Path
from typing import Self

import av

from detector.errors import UserError
from detector.media.picture import Frame, is_large
from detector.media.video.container import open_file
from detector.media.video.decoder import Decoder
from detector.media.video.timeline import Timeline
from detector.system.hardware import inference_threads

_TS_PACKET_SIZES = (188, 192, 204)
_SHORT_BY = 0.5
"""Seconds short of its stated length at which a file counts as cut off."""
_HAIR = 1e-5


class VideoFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()
        container, stream = self._container, self._decoder.stream
        self.rate = self._decoder.rate
        starts = [
            s.start_time * s.time_base
            for s in (stream, *container.streams.audio)
            if s.start_time is not None and s.time_base
        ]
        self.origin = float(min(starts)) if starts else None
        """The timestamp at which playback starts."""
        self.duration = (container.duration or 0) / av.time_base
        if "matroska" in container.format.name:  # It states where it ends, not how long it is.
            self.duration -= self.origin or 0
        self.frame_count = stream.frames or round(self.duration * self.rate)
        """An estimate, for progress bars."""
        self.span: tuple[float, float] | None = None
        """The stretch that is being read, if not all."""
        self.has_subtitles = bool(container.streams.subtitles)
        self.warnings: list[str] = []
        """What is not read. Where the file is damaged or cut off is known only at its end."""
        if self._decoder.picture_streams > 1:
            self.warnings.append(
                f"{path} has {self._decoder.picture_streams} video streams. "
                f"Only stream {stream.index}, which players show, was read."
            )

    def _open(self) -> None:
        self._container = open_file(self.path)
        self._decoder = Decoder(self._container, str(self.path), self.path)
        codec = self._decoder.stream.codec_context
        codec.thread_type = "AUTO"
        if is_large((codec.width, codec.height)):
            codec.thread_count = inference_threads()  # FFmpeg's own choice is up to 16, with a frame each.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def may_jump(self) -> bool:
        """Its clock may start again, as where recordings are joined."""
        return av.format.Flags.ts_discont in av.format.Flags(self._container.format.flags)

    def timeline(self) -> Timeline:
        return Timeline(self.origin, self.may_jump)

    def frames(self) -> Generator[Frame, None, None]:
        """Every frame that can be read. Call it once, on a file just opened."""
        count, stopped = 0, False
        try:
            for frame in self._decoder.frames(self.timeline()):
                count += 1
                yield frame
        except av.FFmpegError:
            stopped = True
        if not count:
            raise UserError(f"{self.path} is damaged: none of its frames can be read. Use another copy.")
        reached, damaged_at = self._decoder.reached, self._decoder.damaged_at
        stop = f"Reading stopped at {reached:.2f} s, after {count} frames."
        if stopped or self._ends_early():
            self.warnings.append(f"{self.path} is cut off or damaged. {stop}")
        elif damaged_at is not None:
            self.warnings.append(f"{self.path} is damaged near {damaged_at:.2f} s. {stop}")

    def stretch(self, start: float, end: float) -> Generator[Frame, None, None]:
        """The frames that show from `start` until `end`, with the times that they have in the whole file."""
        if start or end < math.inf:
            self.span = (start, end)
            self.frame_count = max(0, round((min(end, self.duration) - start) * self.rate))
        return self._frames_between(start, end) if self.span else self.frames()

    def _frames_between(self, start: float, end: float) -> Generator[Frame, None, None]:
        last = None
        for frame in self.frames_from(start):
            if frame.time >= end - _HAIR:
                break
            if self.duration <= start and frame.time + frame.duration <= start:
                break  # Past the end, the last frame stays on show.
            yield (last := frame)
        else:
            if last and self._ends_early():
                self.warnings.append(
                    f"{self.path} is cut off or damaged. Reading stopped at {last.time:.2f} s."
                )
        if last is None:
            raise UserError(f"{self.path} has no frame at {start:g} s. It lasts {self.duration:.2f} s.")
        if self._decoder.damaged_at is not None:
            self.warnings.append(f"{self.path} is damaged near {self._decoder.damaged_at:.2f} s.")

    def _ends_early(self) -> bool:
        stream, name = self._decoder.stream, self._container.format.name
        if name == "mpegts":  # It states no length, but is made of whole packets.
            return all((self._container.size or 0) % size for size in _TS_PACKET_SIZES)
        tick = float(stream.time_base or 0)
        if name == "avi":
            stated = stream.frames * tick
        elif stream.duration:
            stated = stream.duration * tick
        else:
            stated = self._tagged_end() or (0 if self._container.streams.audio else self.duration)
        return self._decoder.reached < stated - _SHORT_BY

    def _tagged_end(self) -> float:
        """Matroska's own end for the picture. The file's is that of the sound, if that runs longer."""
        try:
            hours, minutes, seconds = map(float, self._decoder.stream.metadata.get("DURATION", "").split(":"))
        except ValueError:
            return 0.0
        return 3600 * hours + 60 * minutes + seconds - (self.origin or 0)

    def frames_from(self, time: float) -> Generator[Frame, None, None]:
        """From the frame that shows at `time`. Their indices are estimated from the frame rate."""
        for margin in (0, 1, 4, 16, time + 1):  # Some formats seek past the mark, or to no key frame.
            decoded = self._decoded_near(time - margin)
            showing = next(decoded, None)
            placed = showing and showing[0].best_effort_timestamp is not None and showing[1] <= time + _HAIR
            if placed or margin >= time:
                break
        following = []
        for candidate in decoded:
            if candidate[1] > time + _HAIR:
                following.append(candidate)
                break
            showing = candidate
        if showing:
            remaining = itertools.chain([showing], following, decoded)
            for index, each in enumerate(remaining, start=round(showing[1] * self.rate)):
                yield self._decoder.present(index, *each)

    def _decoded_near(self, time: float) -> Generator[tuple[av.VideoFrame, float, float], None, None]:
        stream = self._decoder.stream
        with contextlib.suppress(av.FFmpegError):
            if time > 0 and self.origin is not None and stream.time_base:
                self._container.seek(round((time + self.origin) / stream.time_base), stream=stream)
            elif time > 0:
                return
            else:  # Any format can be opened again, and not all can seek to their start.
                self._container.close()
                self._open()
            yield from self._decoder.decoded(self.timeline())
