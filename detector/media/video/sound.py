"""Carrying a file's sound tracks into its annotated copy."""

import contextlib
import math
from collections.abc import Iterator
from fractions import Fraction

import av
import av.filter
from av.audio.stream import AudioStream
from av.container import OutputContainer

from detector.media.video.container import open_file
from detector.media.video.file import VideoFile
from detector.media.video.timeline import Timeline

_AAC_RATES = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000)
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 7: "5.1", 8: "5.1"}
_BITS_A_CHANNEL = 80_000
_LEAD_SECONDS, _PRIMING_SECONDS = 1.0, 0.15
"""A decoder needs a little from before the first sample that is heard."""


class Sound:
    """Reads the file a second time, so that sound follows the picture however the two are interleaved."""

    def __init__(self, source: VideoFile, output: OutputContainer, start: float = 0.0) -> None:
        """`start` is the time in the source at which the copy begins."""
        self._input, self._output = open_file(source.path), output
        if start > _LEAD_SECONDS and source.origin is not None and not source.may_jump:
            with contextlib.suppress(av.FFmpegError):
                self._input.seek(round((source.origin + start - _LEAD_SECONDS) * av.time_base))
        self._tracks: dict[int, _Copied | _Converted] = {}
        self.unreadable = 0
        """Tracks in a format that FFmpeg cannot decode."""
        for stream in self._input.streams.audio:
            codec = stream.codec_context
            if codec is None or not codec.rate or not codec.channels:
                self.unreadable += 1
                continue
            plays_anywhere = codec.name == "aac" and codec.profile in ("LC", "HE-AAC", "HE-AACv2")
            # Other containers may leave gaps in the sound, or count its time too coarsely for MP4.
            copied = plays_anywhere and "mp4" in self._input.format.name
            track = self._tracks[stream.index] = (_Copied if copied else _Converted)(
                stream, output, source.timeline(), start
            )
            track.output.disposition = stream.disposition
            for key in stream.metadata.keys() & {"language", "title"}:
                track.output.metadata[key] = stream.metadata[key].encode(errors="replace").decode()
        self._packets = self._read()
        self._written = 0.0
        self._length = source.span[1] - start if source.span else math.inf

    def _read(self) -> Iterator[av.Packet]:
        # Damage ends the sound, and reading the picture reports it.
        with contextlib.suppress(av.FFmpegError):
            for packet in (
                self._input.demux([self._input.streams[index] for index in self._tracks])
                if self._tracks
                else ()
            ):
                yield from self._tracks[packet.stream_index].convert(packet)
        for track in self._tracks.values():
            yield from track.finish()

    def write_until(self, time: float) -> None:
        while self._written <= time and (packet := next(self._packets, None)) is not None:
            self._written = float((packet.pts or 0) * packet.time_base)
            if self._written < self._length:
                self._output.mux(packet)

    def write_rest(self) -> None:
        self.write_until(self._length + _LEAD_SECONDS)  # Tracks are interleaved only roughly.

    def close(self) -> None:
        self._input.close()


class _Copied:
    def __init__(
        self, stream: AudioStream, output: OutputContainer, timeline: Timeline, start: float
    ) -> None:
        self.output = output.add_stream_from_template(stream)
        self._timeline, self._start = timeline, start

    def convert(self, packet: av.Packet) -> Iterator[av.Packet]:
        if packet.size and packet.pts is not None:
            time = self._timeline.place(
                float(packet.pts * packet.time_base), float((packet.duration or 0) * packet.time_base)
            )
            if time < self._start - _PRIMING_SECONDS:
                return
            packet.pts = packet.dts = round((time - self._start) / packet.time_base)
            packet.stream = self.output
            yield packet

    def finish(self) -> Iterator[av.Packet]:
        return iter(())


class _Converted:
    """To AAC. Gaps become silence, because players run sound without a pause whatever its timestamps say."""

    def __init__(
        self, stream: AudioStream, output: OutputContainer, timeline: Timeline, start: float
    ) -> None:
        codec = stream.codec_context
        self._rate = codec.rate if codec.rate in _AAC_RATES else _AAC_RATES[-1]
        self._layout = _AAC_LAYOUTS.get(codec.channels, "stereo")
        self.output = output.add_stream("aac", self._rate, {"aac_coder": "fast"}, layout=self._layout)
        encoder = self.output.codec_context
        encoder.bit_rate = min(_BITS_A_CHANNEL, 4 * self._rate) * encoder.channels
        self._timeline, self._start = timeline, start
        self._graph: av.filter.Graph | None = None
        self._kind: tuple[object, ...] = ()
        self._samples = 0

    def convert(self, packet: av.Packet) -> Iterator[av.Packet]:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            return
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            time = self._timeline.place(frame.time, frame.samples / frame.rate) - self._start
            if time < -_PRIMING_SECONDS:
                continue
            kind = (frame.rate, frame.format.name, frame.layout.name)
            if kind != self._kind or self._graph is None:
                yield from self._push(None)
                self._kind, self._graph = kind, self._resampler(frame)
            frame.pts, frame.time_base = round(time * frame.rate), Fraction(1, frame.rate)
            yield from self._push(frame)

    def finish(self) -> Iterator[av.Packet]:
        yield from self._push(None)
        yield from self.output.encode(None)

    def _resampler(self, frame: av.AudioFrame) -> av.filter.Graph:
        graph = av.filter.Graph()
        first = round(self._samples * frame.rate / self._rate)
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=frame.rate,
                format=frame.format,
                layout=frame.layout,
                time_base=Fraction(1, frame.rate),
            ),
            graph.add("aresample", f"{self._rate}:async=1:min_hard_comp=0.015:first_pts={first}"),
            graph.add("aformat", f"sample_fmts=fltp:channel_layouts={self._layout}"),
            graph.add("abuffersink"),
        ).configure()
        return graph

    def _push(self, frame: av.AudioFrame | None) -> Iterator[av.Packet]:
        if self._graph is None:
            return
        self._graph.push(frame)
        with contextlib.suppress(av.BlockingIOError, av.EOFError):
            while isinstance(resampled := self._graph.pull(), av.AudioFrame):
                resampled.pts, resampled.time_base = self._samples, Fraction(1, self._rate)
                self._samples += resampled.samples
                yield from self.output.encode(resampled)
