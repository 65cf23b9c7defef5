"""The images that a program may hand over: paths, Pillow images and arrays."""

import os
from collections.abc import Callable, Iterable

import numpy as np
from PIL import Image

from detector.arrays import Pixels
from detector.errors import UserError
from detector.media.photos import to_rgb
from detector.media.picture import Frame, Still
from detector.media.reader import open_source
from detector.media.sources import VIDEO_SUFFIXES, Photo
from detector.settings import check_switch
from detector.system.files import user_path
from detector.system.redaction import redact

ImageLike = str | os.PathLike[str] | Pixels | Image.Image


def is_one_image(given: object) -> bool:
    """Also true of what is no image at all, so that `as_frame` names the mistake."""
    if isinstance(given, np.ndarray):
        return given.ndim != 4
    return isinstance(given, str | bytes | dict) or hasattr(given, "shape") or not isinstance(given, Iterable)


def as_frame(image: object, bgr: bool, warn: Callable[[str], None], copy: bool = False) -> Frame:
    """`bgr` is about arrays, since a file or a Pillow image knows its own colours."""
    check_switch("bgr", bgr)
    if isinstance(image, np.ndarray):
        return Frame(_from_array(image.copy() if copy else image, bgr))
    if isinstance(image, Image.Image):
        name = getattr(image, "filename", "")
        return Frame(Still(to_rgb(image)), file=user_path(name) if name and isinstance(name, str) else None)
    if not isinstance(image, str | os.PathLike):
        raise _not_an_image(type(image).__name__)
    path = user_path(image)
    if "://" in os.fspath(image) or path.suffix.lower() in VIDEO_SUFFIXES - {".gif"}:
        raise UserError(f"{redact(os.fspath(image))} is not a photo on this computer. Use model.video(...).")
    with open_source(Photo(path)) as reader:
        for warning in reader.warnings:
            warn(warning)
        return next(reader.frames)


def _from_array(pixels: np.ndarray, bgr: bool) -> Still:
    channels = pixels.shape[2:]
    if (
        pixels.dtype != np.uint8
        or not pixels.size
        or pixels.ndim < 2
        or channels not in ((), (1,), (3,), (4,))
    ):
        raise _not_an_image(f"{pixels.dtype} of shape {pixels.shape}")
    if channels == (3,):
        return Still(pixels, bgr)
    return Still(to_rgb(Image.fromarray(pixels[..., 0] if channels == (1,) else pixels)), bgr)


def _not_an_image(kind: str) -> UserError:
    return UserError(
        f"Cannot detect in {kind}. Give a path, a Pillow image, or uint8 of shape (height, width, 3)."
    )
