"""Reading and writing photos."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from detector.arrays import Pixels, Size
from detector.errors import UserError
from detector.system.files import atomic

WRITABLE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"})
IMAGE_SUFFIXES = WRITABLE_SUFFIXES | {".jfif", ".heic", ".heif", ".avif", ".ppm", ".pgm"}
MAX_PIXELS = 256_000_000

# Pillow warns at its limit and refuses at twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_image(path: Path) -> bool:
    """By name alone. Hidden files, such as the `._` twins that macOS leaves, are not images."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    import pillow_heif

    pillow_heif.register_heif_opener()
    with path.open("rb") as file:
        try:
            with Image.open(file) as image:
                yield image
        except Image.DecompressionBombError:
            raise UserError(f"{path} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.") from None
        except Image.UnidentifiedImageError:
            raise UserError(f"{path} is not an image. Save it as JPEG, PNG, WebP or HEIC.") from None
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise UserError(f"{path} is damaged ({str(error).strip()}). Use another copy of it.") from None


def read_header(path: Path) -> tuple[Size, int]:
    """The upright size and the EXIF orientation, without decoding the pixels."""
    with _opened(path) as image:
        # The base class reads only what the header held; PNG's override would decode the pixels.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        sideways = orientation in (5, 6, 7, 8) and image.format != "TIFF"  # Pillow turns TIFFs itself.
        return (image.height, image.width) if sideways else image.size, orientation


def read_image(path: Path, shrink: float = 1.0) -> Pixels:
    """Upright 8-bit RGB, as a viewer shows the file. A JPEG may come up to `shrink` times smaller."""
    with _opened(path) as image:
        if shrink >= 2:
            image.draft(None, (int(image.width / shrink) + 1, int(image.height / shrink) + 1))
        image.load()
        return to_rgb(image)


def to_rgb(image: Image.Image) -> Pixels:
    """Applies EXIF rotation, scales 16 bits down and puts transparency on white."""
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


def write_image(path: Path, pixels: Pixels) -> None:
    check_image_name(path)
    with atomic(path) as temporary:
        options = {"quality": 92} if path.suffix.lower() in (".jpg", ".jpeg", ".webp") else {}
        Image.fromarray(pixels).save(temporary, None, compress_level=1, **options)
