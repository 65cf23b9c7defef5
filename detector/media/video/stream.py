"""Cameras and videos on the network."""

import threading
import time
from collections.abc import Generator
from dataclasses import dataclass, field, replace

import av

from detector.errors import UserError
from detector.media.picture import Frame
from detector.media.video.container import open_container
from detector.media.video.decoder import Decoder
from detector.media.video.timeline import Timeline
from detector.system.redaction import redact

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps")
TIMEOUT_SECONDS = 5.0

_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "tls_verify": "0",  # Cameras sign their own certificates.
    "analyzeduration": "1000000",
    "protocol_whitelist": ",".join((*SCHEMES, "tcp", "tls", "rtp", "udp", "crypto")),
}
_UNSTAMPED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")
_RESYNC_SECONDS = 1.0
_WINDOWS_TIMEOUT = 138


@dataclass(frozen=True)
class Stream:
    url: str = field(repr=False)

    @property
    def title(self) -> str:
        return redact(self.url)

    def frames(self, stop: threading.Event) -> Generator[Frame, None, None]:
        """One connection's frames. It ends only if the video has an end; any other stop is a UserError."""
        try:
            with open_container(self.url, _OPTIONS, TIMEOUT_SECONDS) as container:
                decoder, kind = Decoder(container, self.title), container.format.name
                frames = decoder.frames(Timeline(origin=None, may_jump=True))
                if kind in _UNSTAMPED_FORMATS:
                    frames = _stamped_on_arrival(frames)
                elif container.duration or kind == "hls":  # These arrive in bursts.
                    frames = _paced(frames, stop)
                yield from frames
                if container.duration:
                    return
            reason = "The other end closed the connection"
        except av.FFmpegError as error:
            reason = _explain(error)
        # Raised out here so that FFmpeg's error, which quotes the address, is not its context.
        raise UserError(f"{self.title}: {reason}.")


def _explain(error: av.FFmpegError) -> str:
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return "The user name or password was refused. Check them, and percent-encode any / ? or #"
    number = abs(error.errno or 0)
    if isinstance(error, av.error.ExitError | TimeoutError) or number == _WINDOWS_TIMEOUT:
        return f"Nothing came for {TIMEOUT_SECONDS:g} s. Check the camera and the network"
    cause = error.strerror
    if not cause or cause.startswith("Error number"):  # Windows' C library has no words for network errors.
        cause = "The connection was refused or lost"
    return f"{cause}. Check the address, and that the camera is on"


def _stamped_on_arrival(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    start = None
    for frame in frames:
        start = start or time.perf_counter()
        yield replace(frame, time=time.perf_counter() - start)


def _paced(frames: Generator[Frame, None, None], stop: threading.Event) -> Generator[Frame, None, None]:
    start = time.perf_counter()
    for frame in frames:
        early = start + frame.time - time.perf_counter()
        if abs(early) > _RESYNC_SECONDS:
            start -= early
        elif early > 0:
            stop.wait(early)
        yield frame
