"""Reading and writing photos."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from detector.arrays import Pixels, Size
from detector.errors import UserError
from detector.system.files import write_bytes

_WRITABLE = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".bmp": "BMP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
WRITABLE_SUFFIXES = frozenset(_WRITABLE)
IMAGE_SUFFIXES = WRITABLE_SUFFIXES | {".jfif", ".heic", ".heif", ".avif", ".ppm", ".pgm"}
MAX_PIXELS = 256_000_000
_LONGEST_SIDES = {"WEBP": 16_383, "JPEG": 65_500}
_JPEG_END = b"\xff\xd9"

# Pillow warns at its limit and refuses at twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_image(path: Path) -> bool:
    """By name alone. Hidden files, such as the `._` twins that macOS leaves, are not images."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


@cache
def _teach_pillow_heic() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


@contextmanager
def _opened(path: Path, for_pixels: bool = True) -> Iterator[Image.Image]:
    _teach_pillow_heic()
    with path.open("rb") as file:
        try:
            with Image.open(_with_end_marker(file) if for_pixels else file) as image:
                yield image
        except Image.DecompressionBombError:
            raise UserError(f"{path} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.") from None
        except Image.UnidentifiedImageError:
            raise UserError(f"{path} is not an image. Save it as JPEG, PNG, WebP or HEIC.") from None
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise UserError(f"{path} is damaged ({str(error).strip()}). Use another copy of it.") from None


def _with_end_marker(file: BinaryIO) -> BinaryIO:
    """Some cameras leave the marker off a JPEG whose pixels are all there, and Pillow refuses it."""
    is_jpeg = file.read(2) == b"\xff\xd8"
    if is_jpeg and file.seek(-2, io.SEEK_END) and file.read() != _JPEG_END:
        file.seek(0)
        content = file.read()
        if _JPEG_END not in content[content.rfind(b"\xff\xda") :] and _reaches_the_last_block(content):
            return io.BytesIO(content + _JPEG_END)
    file.seek(0)
    return file


def _reaches_the_last_block(jpeg: bytes) -> bool:
    """If it does, what follows the data cannot change the pixels."""
    try:
        first, second = (
            Image.open(io.BytesIO(jpeg + filler + _JPEG_END)).tobytes() for filler in (b"", b"\xa5\x5a" * 64)
        )
    except OSError:
        return False
    return first == second


def read_header(path: Path) -> tuple[Size, int]:
    """The upright size and the EXIF orientation, without decoding the pixels."""
    with _opened(path, for_pixels=False) as image:
        if image.format != "TIFF" and not any("exif" in key or "xmp" in key for key in map(str, image.info)):
            return image.size, 1
        # The base class reads only what the header held; PNG's override would decode the pixels.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns TIFFs itself.
        return (image.height, image.width) if sideways else image.size, orientation


def read_image(path: Path, shrink: float = 1.0) -> Pixels:
    """Upright 8-bit RGB, as a viewer shows the file. A JPEG may come up to `shrink` times smaller."""
    return read_first_page(path, shrink)[0]


def read_first_page(path: Path, shrink: float = 1.0) -> tuple[Pixels, int]:
    """`read_image`, and how many pages or frames the file has."""
    with _opened(path) as image:
        if shrink >= 2:
            image.draft(None, (int(image.width / shrink) + 1, int(image.height / shrink) + 1))
        pixels = to_rgb(image)
        # The further pictures in a phone's JPEG are previews and depth maps.
        return pixels, 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def to_rgb(image: Image.Image) -> Pixels:
    """Applies EXIF rotation, scales 16 bits down and puts transparency on white."""
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def check_image_name(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise UserError(f"Cannot write a picture as {path.name}. End the name in .jpg, .png or .webp.")


def encode_image(pixels: Pixels, name: Path) -> bytes:
    """In the format that `name` ends in."""
    check_image_name(name)
    kind = _WRITABLE[name.suffix.lower()]
    if max(pixels.shape) > _LONGEST_SIDES.get(kind, MAX_PIXELS):
        raise UserError(
            f"{name.name} would be {pixels.shape[1]}x{pixels.shape[0]}, and {kind} ends at "
            f"{_LONGEST_SIDES[kind]:,} pixels a side. End the name in .png."
        )
    content = io.BytesIO()
    options = {"quality": 92} if kind in ("JPEG", "WEBP") else {"compress_level": 1}
    Image.fromarray(pixels).save(content, kind, **options)
    return content.getvalue()


def write_image(path: Path, pixels: Pixels) -> None:
    write_bytes(path, encode_image(pixels, path))
