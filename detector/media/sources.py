"""Telling what a user means by a source."""

import re
from dataclasses import replace
from pathlib import Path

from detector.arrays import Size
from detector.errors import UserError
from detector.media.photos import is_image
from detector.media.video.camera import DEFAULT_RESOLUTION, Camera, list_cameras
from detector.media.video.stream import SCHEMES, Stream
from detector.system.files import walk

Source = Path | Camera | Stream

SAMPLE = Path(__file__).parent.parent / "assets" / "sample.mp4"
_VIDEO_KINDS = """
    264 3g2 3gp asf avi dav divx dv f4v flv gif h264 h265 hevc m2t m2ts m2v m4v mjpeg mjpg mkv mod mov mp4
    mpeg mpg mts mxf ogv qt rm rmvb tod ts vob webm wmv y4m
"""
VIDEO_SUFFIXES = frozenset(f".{kind}" for kind in _VIDEO_KINDS.split())


def parse_source(given: str | int | Path, resolution: Size = DEFAULT_RESOLUTION) -> Source:
    """A path, `sample`, a stream's address, or a camera's number or name."""
    text = str(given)
    if address := re.match(r"\s*(\w{2,})://(.*?)\s*$", text, re.DOTALL):
        if address[1].lower() not in SCHEMES:
            raise UserError(f"Cannot open {address[1]}:// addresses. Use one of {', '.join(SCHEMES)}.")
        return Stream(f"{address[1].lower()}://{address[2]}")
    if number := re.fullmatch(r"(?:/dev/video)?(\d{1,3})", text):
        return Camera(int(number[1]), resolution=resolution) if not Path(text).is_file() else Path(text)
    path = Path(text).expanduser()
    if text and path.exists():
        return path
    if text == "sample":
        return SAMPLE
    for camera in list_cameras():
        if text.casefold() == camera.name.casefold():
            return replace(camera, resolution=resolution)
    raise UserError(f"There is no file, folder or camera called {text}. Check the name, or try: sample")


def parse_path(given: str | Path) -> Path:
    """For work that needs a source with an end."""
    source = parse_source(given)
    if not isinstance(source, Path):
        raise UserError(f"{source.title} is live, and this needs a file. Record it first.")
    return source


def parse_resolution(text: str | None) -> Size:
    if text is None:
        return DEFAULT_RESOLUTION
    match = re.fullmatch(r"\s*(\d{2,4})\s*[x×]\s*(\d{2,4})\s*", text.lower())
    if not match:
        raise UserError(f"Cannot read the resolution {text!r}. Write it as 1280x720.")
    return int(match[1]), int(match[2])


def media_in(folder: Path, leave_out: Path | None = None) -> list[Path]:
    """The photos and videos in a folder and below it, but for those in `leave_out`."""
    skipped = leave_out.resolve() if leave_out else None
    files = [
        parent / name
        for parent, names in walk(folder, depth=32)
        if not (skipped and parent.resolve().is_relative_to(skipped))
        for name in names
        if is_image(Path(name)) or Path(name).suffix.lower() in VIDEO_SUFFIXES
    ]
    if not files:
        raise UserError(f"{folder} holds no photo or video. Choose another folder.")
    return files
