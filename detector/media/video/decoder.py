"""Decoding an open container's picture, as far as it can be read."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import Flags, InputContainer
from av.stream import Disposition

from detector.errors import UserError
from detector.media.picture import Frame
from detector.media.video.container import fraction
from detector.media.video.timeline import Timeline
from detector.media.video.upright import Uprighter

_USUAL_RATE, _HIGHEST_RATE = Fraction(25), 1000


class Decoder:
    def __init__(self, container: InputContainer, name: str, file: Path | None = None) -> None:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        # FFmpeg plays text files as the output of a terminal.
        if not streams or container.format.name == "tty":
            raise UserError(f"{name} holds no video. Give a video, an image or a folder.")
        best = container.streams.best("video")
        self.stream = stream = next((each for each in streams if each is best), streams[0])
        if stream.codec_context is None:
            raise UserError(f"{name} is in a video format that cannot be read. Convert it to H.264.")
        # PyAV has FFmpeg invent missing timestamps, which puts an AVI's B-frames at each other's times.
        container.flags = (Flags(container.flags) & ~Flags.gen_pts).value  # type: ignore[assignment, unused-ignore]
        self.container, self._file = container, file
        self.picture_streams = len(streams)
        # A bare stream has no clock, and only its headers know its rate.
        is_bare = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
        stated = stream.codec_context.framerate if is_bare else None
        rates = map(fraction, (stated, stream.guessed_rate, stream.average_rate))
        self.rate = next((rate for rate in rates if rate and rate < _HIGHEST_RATE), _USUAL_RATE)
        self.damaged_at: float | None = None
        """The first second at which something could not be read."""
        self.reached = 0.0
        self._upright = Uprighter(fraction(stream.sample_aspect_ratio))

    def decoded(self, timeline: Timeline) -> Iterator[tuple[av.VideoFrame, float, float]]:
        """Raw frames with their time and duration. A bad packet is skipped; an error in reading is raised."""
        tick = float(self.stream.time_base or 0)
        for packet in self.container.demux(self.stream):
            try:
                # The half packet at a file's cut would fail, and take the last whole frames with it.
                frames = [] if packet.is_corrupt and "mp4" in self.container.format.name else packet.decode()
            except av.FFmpegError:
                frames = []
                self._note_damage()
            for frame in frames:
                stamp = frame.best_effort_timestamp
                duration = frame.duration * tick
                if duration < 1 / _HIGHEST_RATE:
                    duration = float(1 / self.rate)
                time = timeline.place(None if stamp is None else stamp * tick, duration)
                if frame.is_corrupt:
                    self._note_damage()
                self.reached = time + duration
                yield frame, time, duration
            if packet.is_corrupt:
                self._note_damage()

    def frames(self, timeline: Timeline) -> Generator[Frame, None, None]:
        for index, decoded in enumerate(self.decoded(timeline)):
            yield self.present(index, *decoded)

    def present(self, index: int, frame: av.VideoFrame, time: float, duration: float) -> Frame:
        return Frame(self._upright(frame), index, time, duration, self._file)

    def _note_damage(self) -> None:
        if self.damaged_at is None:
            self.damaged_at = self.reached
