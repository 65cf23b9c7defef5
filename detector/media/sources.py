"""The one place that tells a photo from a video from a live source."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from detector.arrays import Size
from detector.errors import UserError
from detector.media.photos import WRITABLE_SUFFIXES, is_image
from detector.media.video.camera import DEFAULT_RESOLUTION, Camera, list_cameras
from detector.media.video.stream import SCHEMES, Stream
from detector.system.files import user_path, walk
from detector.system.redaction import MASK, redact

_VIDEO_KINDS = """
    264 3g2 3gp asf avi dav divx dv f4v flv gif h264 h265 hevc m2t m2ts m2v m4v mjpeg mjpg mkv mod mov mp4
    mpeg mpg mts mxf ogv qt rm rmvb tod ts vob webm wmv y4m
"""
VIDEO_SUFFIXES = frozenset(f".{kind}" for kind in _VIDEO_KINDS.split())


@dataclass(frozen=True)
class _OnDisk:
    path: Path

    @property
    def title(self) -> str:
        return self.path.name


class Photo(_OnDisk):
    @property
    def copy_suffix(self) -> str:
        """Its own, where lookonce can write that format."""
        return self.path.suffix if self.path.suffix.lower() in WRITABLE_SUFFIXES else ".jpg"


@dataclass(frozen=True)
class Video(_OnDisk):
    start: float = 0.0
    end: float = math.inf
    """The stretch to read, in seconds of playback."""

    @property
    def copy_suffix(self) -> str:
        return self.path.suffix if self.path.suffix.lower() == ".mp4" else ".mp4"


class Folder(_OnDisk):
    def contents(self, leave_out: Path | None = None) -> tuple[list[Photo | Video], list[Path]]:
        """The photos and videos in it and below it, but for those in `leave_out`; and its other files."""
        skipped = leave_out.resolve() if leave_out else None
        media, others = [], []
        for parent, names in walk(self.path):
            if skipped and parent.resolve().is_relative_to(skipped):
                continue
            for path in (parent / name for name in names):
                if is_image(path) or path.suffix.lower() in VIDEO_SUFFIXES:
                    media.append(file_source(path))
                else:
                    others.append(path)
        if not media:
            raise UserError(f"{self.path} holds no photo or video. Choose another folder.")
        return media, others


File = Photo | Video
Live = Camera | Stream
Source = File | Live
"""What gives frames. A `Folder` holds several."""

Kind = TypeVar("Kind", bound=Source | Folder)

SAMPLE = Path(__file__).parent.parent / "assets" / "sample.mp4"


def file_source(path: Path) -> File:
    """FFmpeg tells a video by its content, so any name that is not a photo's may be one."""
    return Photo(path) if is_image(path) else Video(path)


def parse_source_or_folder(given: str | int | Path, resolution: Size = DEFAULT_RESOLUTION) -> Source | Folder:
    """A path, `sample`, a stream's address, or a camera's number or name."""
    text = str(given)
    if address := re.match(r"\s*(\w{2,})://(.*?)\s*$", text, re.DOTALL):
        if address[1].lower() not in SCHEMES:
            raise UserError(f"Cannot open {address[1]}:// addresses. Use one of {', '.join(SCHEMES)}.")
        return Stream(f"{address[1].lower()}://{address[2]}")
    path = user_path(text)
    number = re.fullmatch(r"(?:/dev/video)?(\d{1,3})", text)
    if number and (isinstance(given, int) or not path.is_file()):
        return Camera(int(number[1]), resolution=resolution)
    if text and path.exists():
        return Folder(path) if path.is_dir() else file_source(path)
    if text == "sample":
        return Video(SAMPLE)
    for camera in list_cameras():
        if text.casefold() == camera.name.casefold():
            return replace(camera, resolution=resolution)
    if MASK in redact(text):
        raise UserError(f"{redact(text)} is not an address. Start it with rtsp://, http:// or rtmp://.")
    raise UserError(f"There is no file, folder or camera called {text}. Check the name, or try: sample")


def parse_source(given: str | int | Path, resolution: Size = DEFAULT_RESOLUTION) -> Source:
    source = parse_source_or_folder(given, resolution)
    if isinstance(source, Folder):
        raise UserError(f"{source.path} is a folder. Give one of its files, or use lookonce annotate.")
    return source


def parse_recorded(given: str | Path) -> File | Folder:
    """For work that needs a source with an end."""
    source = parse_source_or_folder(given)
    if isinstance(source, Live):
        raise UserError(f"{source.title} is live, and this needs a file. Record it first.")
    return source


def with_stretch(source: Kind, start: object, end: object) -> Kind | Video:
    """Each is None, seconds, or text such as 1:23.5."""
    if start is None and end is None:
        return source
    if not isinstance(source, Video):
        raise UserError(f"start and end are for one video file, which {source.title} is not. Leave them out.")
    first, last = (
        0.0 if start is None else _seconds("start", start),
        math.inf if end is None else _seconds("end", end),
    )
    if last <= first:
        raise UserError(f"end is {end}, which is not after start. Give a later time.")
    return replace(source, start=first, end=last)


def _seconds(option: str, given: object) -> float:
    match = re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+)s?", str(given).strip())
    if not match:
        raise UserError(f"{option} is {given!r}. Give seconds, such as 83.5, or a time such as 1:23.5.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def path_of(source: Source | Folder | None) -> Path | None:
    return source.path if isinstance(source, _OnDisk) else None


def parse_resolution(text: str | None) -> Size:
    if text is None:
        return DEFAULT_RESOLUTION
    match = re.fullmatch(r"\s*(\d{2,4})\s*[x×]\s*(\d{2,4})\s*", text.lower())
    if not match:
        raise UserError(f"Cannot read the resolution {text!r}. Write it as 1280x720.")
    return int(match[1]), int(match[2])
