"""Cameras and videos on the network."""

import time
from collections.abc import Generator
from dataclasses import dataclass, field, replace

import av

from detector.errors import UserError
from detector.media.picture import Frame
from detector.media.video.decoder import Decoder
from detector.media.video.timeline import Timeline
from detector.system.redaction import redact

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps")
TIMEOUT_SECONDS = 5.0

_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "analyzeduration": "1000000",
    "protocol_whitelist": ",".join((*SCHEMES, "tcp", "tls", "rtp", "udp", "crypto")),
}
_UNSTAMPED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")
_RESYNC_SECONDS = 1.0


@dataclass(frozen=True)
class Stream:
    url: str = field(repr=False)

    @property
    def title(self) -> str:
        return redact(self.url)

    def frames(self) -> Generator[Frame, None, None]:
        """One connection's frames. It ends only if the video has an end; any other stop is a UserError."""
        try:
            with av.open(
                self.url, container_options=_OPTIONS, timeout=TIMEOUT_SECONDS, metadata_errors="ignore"
            ) as container:
                decoder, kind = Decoder(container, self.title), container.format.name
                frames = decoder.frames(Timeline(origin=None, may_jump=True))
                if kind in _UNSTAMPED_FORMATS:
                    frames = _stamped_on_arrival(frames)
                elif container.duration or kind == "hls":  # These arrive in bursts.
                    frames = _paced(frames)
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
    if isinstance(error, av.error.ExitError | TimeoutError):
        return f"Nothing came for {TIMEOUT_SECONDS:g} s. Check the camera and the network"
    return f"{error.strerror}. Check the address, and that the camera is on"


def _stamped_on_arrival(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    start = None
    for frame in frames:
        start = start or time.monotonic()
        yield replace(frame, time=time.monotonic() - start)


def _paced(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    start = time.monotonic()
    for frame in frames:
        early = start + frame.time - time.monotonic()
        if abs(early) > _RESYNC_SECONDS:
            start -= early
        elif early > 0:
            time.sleep(early)
        yield frame
